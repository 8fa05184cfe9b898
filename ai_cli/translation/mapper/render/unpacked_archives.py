"""Looks into the archives of a set: which lie unpacked beside themselves, and which hold their own folder."""

import hashlib
import io
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from lzma import LZMAError
from typing import IO, cast

from ai_cli.core.files import has_content
from ai_cli.shell.powershell import quoting as powershell
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import UNPACKED, Selection, Test, fits, leaves, negated
from ai_cli.translation.mapper.meaning.values import Declined, Path, ShellText, Slots, Value
from ai_cli.translation.mapper.render import commands, ranking, views

_MOST_READ = 8 << 30  # bytes
_LARGEST_TAR = 256 << 20  # it has no index, so all of it is read for its names
_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_NOTE = "an archive counts as unpacked if all its files lie unchanged beside it"
_COMMANDS = {
    "zip": "unzip{clash|unzip} {archive}{[ -d {to}]}",
    "tar": "{[mkdir -p {to} && ]}tar -x{clash|untar}f {archive}{[ -C {to}]}",
    "": "echo 'not unpacked:' {archive}",
}
_PWSH_COMMANDS = {
    "zip": "Expand-Archive -LiteralPath {0} -DestinationPath {1}{force}",
    "tar": "New-Item -ItemType Directory -Force -Path {1} | Out-Null; tar -x{keep}f {0} -C {1}",
    "": "Write-Output 'not unpacked:' {0}",
}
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


def named(selection: Selection, env: Environment) -> Selection:
    """The selection with the paths of the unpacked archives in place of that condition."""
    if not any(fits(f"a{ending}", selection.globs) for ending in _ENDINGS):
        raise Declined('Which files are meant? For the archives, say "zips" or "archives".', "missing-value")
    tests, exclusions = (
        tuple(test for test in each if UNPACKED not in leaves((test,)))
        for each in (selection.tests, selection.exclusions)
    )
    wider = selection._replace(tests=tests, exclusions=exclusions)
    if (paths := ranking.matches(views.outside_git(views.visible(wider, env)), env)) is None:
        raise Declined("I can't list those archives beforehand. Name one folder, in a request of its own.")
    archives = [path for path in sorted(paths) if path.lower().endswith(_ENDINGS)]
    if sum(map(os.path.getsize, filter(has_content, archives))) > _MOST_READ:
        raise Declined("There is too much here to compare. Name a subfolder, or a kind of archive.")
    found = [path for path in archives if env.once(("unpacked", path), partial(_is_unpacked, path))]
    unpacked = Test("at", tuple(ranking.as_written(path, selection, env) for path in found))
    said = {*selection.tests, *map(negated, selection.exclusions)} - {*tests, *map(negated, exclusions)}
    wider = wider._replace(notes=(*wider.notes, _NOTE))
    if said == {negated(UNPACKED)}:
        if paths and found == sorted(paths):
            raise Declined("There is nothing to do: each of those archives is unpacked already.", "no-files")
        return wider._replace(tests=(*tests, negated(unpacked))) if found else wider
    if said != {UNPACKED}:
        raise Declined("Ask for the unpacked archives in a request of its own.")
    if not found:
        raise Declined("I found no zip or tar archive whose files all lie unchanged beside it.", "no-files")
    return wider._replace(tests=(*tests, unpacked))


def unpackings(selection: Selection, clash: Value, env: Environment) -> Slots:
    """A command for each archive, if one holds a folder of its name and so needs no other around that."""
    paths = [] if selection.order or env.has_samples else sorted(ranking.matches(selection, env) or ())
    wrapped = [
        path
        for path in paths[: ranking.MOST_NAMED]
        if env.once(("wrapped", path), partial(_is_wrapped, path))
    ]
    if not wrapped or len(paths) > ranking.MOST_NAMED:
        return {"unpackings": None}
    steps, pwsh_steps, replaces = [], [], commands.as_text(clash, env) == "replace"
    for path in paths:
        archive = ranking.as_written(path, selection, env)
        folder = os.path.dirname(archive) if path in wrapped else _stem(archive)
        kind = "zip" if path.lower().endswith(".zip") else "tar" if path.lower().endswith(_ENDINGS) else ""
        slots: Slots = {"archive": archive, "to": Path(folder) if folder else None, "clash": clash}
        steps.append(commands.fill(_COMMANDS[kind], slots, env))
        names = map(powershell.quote_path, (archive, folder or "."))
        pwsh_steps.append(
            _PWSH_COMMANDS[kind].format(*names, force=" -Force" * replaces, keep="" if replaces else "k")
        )
    return {"unpackings": ShellText(" && ".join(steps)), "pwsh_unpackings": ShellText("; ".join(pwsh_steps))}


def _stem(archive: str) -> str:
    stem = os.path.splitext(archive)[0]
    return stem[:-4] if stem.lower().endswith(".tar") else stem


def _is_wrapped(archive: str) -> bool:
    if not (archive.lower().endswith(_ENDINGS) and has_content(archive)):
        return False
    if not archive.lower().endswith(".zip") and os.path.getsize(archive) > _LARGEST_TAR:
        return False
    start = os.path.basename(_stem(archive)) + "/"
    try:
        inside = (os.path.normpath(name).startswith(start) for name, _, _ in _members(archive))
        return next(inside, False) and all(inside)
    except _UNREADABLE:
        return False


def _is_unpacked(archive: str) -> bool:
    """Whether its files are in its own folder, or in one that is named after it."""
    folders = [os.path.dirname(archive), _stem(archive)]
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
    with stream:
        return hashlib.file_digest(cast(io.BufferedIOBase, stream), "sha256").digest()
