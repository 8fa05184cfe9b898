"""Finds the archives whose every file lies unpacked beside them, with the same content."""

import hashlib
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from lzma import LZMAError
from typing import IO

from ai_cli.core.files import has_content
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Path
from ai_cli.translation.mapper.render import ranking

_MOST_READ = 8 << 30  # bytes
_CHUNK = 1 << 20
_TAR_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
# A damaged archive; `RuntimeError` is for a password or an unknown compression.
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    LZMAError,
)


def among(selection: Selection, env: Environment) -> tuple[Path, ...]:
    paths = None if selection.order else ranking.matches(selection, env)
    if paths is None:
        raise Declined("I can't list those archives beforehand. Name one folder, in a request of its own.")
    archives = [path for path in sorted(paths) if path.lower().endswith((".zip", *_TAR_ENDINGS))]
    if sum(map(os.path.getsize, filter(has_content, archives))) > _MOST_READ:
        raise Declined("There is too much here to compare. Name a subfolder, or a kind of archive.")
    found = [path for path in archives if env.once(("unpacked", path), partial(_is_unpacked, path))]
    if not found:
        raise Declined("I found no zip or tar archive whose files all lie unchanged beside it.", "no-files")
    return tuple(ranking.as_written(path, selection, env) for path in found)


def _is_unpacked(archive: str) -> bool:
    """Whether its files are in its own folder, or in one that is named after it."""
    folders = [os.path.dirname(archive), os.path.splitext(archive)[0].removesuffix(".tar")]
    has_files = False
    try:
        for name, size, member in _members(archive) if has_content(archive) else ():
            folders = [folder for folder in folders if _size_of(f"{folder}/{name}") == size]
            if not (folders and member):
                return False
            digest, has_files = _digest(member), True
            folders = [folder for folder in folders if _digest(io.FileIO(f"{folder}/{name}")) == digest]
    except _UNREADABLE:
        return False
    return has_files and bool(folders)


def _members(archive: str) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each entry but folders, with its size. A link or a device has no content to compare."""
    if archive.lower().endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not (entry.is_dir() or entry.filename.startswith("__MACOSX/")):  # Finder's metadata
                    yield entry.filename, entry.file_size, zipped.open(entry)
    else:
        with tarfile.open(archive) as tarred:
            for item in tarred:
                if not item.isdir():
                    yield item.name, item.size, tarred.extractfile(item) if item.isfile() else None


def _size_of(path: str) -> int | None:
    return os.path.getsize(path) if os.path.isfile(path) and not os.path.islink(path) else None


def _digest(stream: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    with stream:
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
    return digest.digest()
