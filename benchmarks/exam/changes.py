"""What a command did to an overlay's files, in a form that two runs can be compared by."""

import gzip
import hashlib
import os
import re
import stat
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 64 << 20
FRESH = 1.7e9  # a file with a later date got it from the clock, not from a task's set-up script
SCRATCH = re.compile(r"/(run|tmp|var/(cache|log|tmp|lib/apt)|root/\.(cache|config|lesshst))$|.*/__pycache__$")


def digest(data: bytes) -> str:
    return hashlib.sha256(data.rstrip(b"\n")).hexdigest()[:16]


def changes(upper: Path, new: Path, old: Path | None, folder: str = "") -> Iterator[tuple[str, str]]:
    """What really differs among the entries of an overlay's upper folder. Follows no symbolic link."""
    before, after = set(os.listdir(old) if old else ()), set(os.listdir(new))
    yield from ((f"{folder}/{entry}", "removed") for entry in before - after)
    for entry in after.intersection(os.listdir(upper)):
        name = f"{folder}/{entry}"
        if SCRATCH.match(name):
            continue
        was = _describe(old / entry, name) if old and entry in before else "none"
        now = _describe(new / entry, name)
        if now != was:
            yield name, now
        if now[0] == "d":
            yield from changes(
                upper / entry, new / entry, old / entry if old and was[0] == "d" else None, name
            )


def _describe(path: Path, name: str) -> str:
    info = path.lstat()
    holds = ""
    if stat.S_ISREG(info.st_mode):
        holds = _content(path)
    elif stat.S_ISLNK(info.st_mode):
        holds = os.path.normpath(Path(name).parent / os.readlink(path))
    return f"{stat.filemode(info.st_mode)} {info.st_uid}:{info.st_gid} {holds}"


def _content(path: Path) -> str:
    """A digest that ignores line order, times of day and, in archives, folders and fresh dates."""
    with suppress(tarfile.TarError, OSError, EOFError, zlib.error), tarfile.open(path) as tar:
        members = set()
        for member in tar:
            if member.isfile() and (file := tar.extractfile(member)):
                name, date = os.path.basename(member.name), member.mtime * (member.mtime < FRESH)
                members.add((name, member.uid, member.gid, member.mode, date, digest(file.read(MAX_BYTES))))
        if members:
            return type(tar.fileobj).__name__ + digest(repr(sorted(members)).encode())
    with suppress(OSError, EOFError, zlib.error), gzip.open(path) as packed:
        return "gzip" + digest(packed.read(MAX_BYTES)) if path.stat().st_size else ""
    data = re.sub(rb"\d\d:\d\d:\d\d", b"", path.read_bytes()).rstrip(b"\n")
    return "encrypted" if data.startswith(b"Salted__") else digest(b"\n".join(sorted(data.split(b"\n"))))
