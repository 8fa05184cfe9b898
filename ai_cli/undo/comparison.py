"""Turns two versions of each path into the changes that the user is shown."""

import os
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from ai_cli.core.records import Change
from ai_cli.undo.state import FileState, alike, is_folder, read_xattrs

DIFF_FILE_LIMIT = 256 << 10
DIFF_COUNT_LIMIT = 200
_CHUNK = 1 << 20


class Piece(NamedTuple):
    """`length` bytes of the file at `path`, from `start` on."""

    path: str
    length: int
    start: int = 0


class Version(NamedTuple):
    state: FileState | None
    pieces: tuple[Piece, ...] = ()

    @classmethod
    def at(cls, path: str, state: FileState | None) -> "Version":
        return cls(state, (Piece(path, state.size),) if state and state.is_file else ())

    def chunks(self) -> Iterator[bytes]:
        """Yields the content in chunks of equal length, but for the last."""
        chunk = bytearray()
        for path, length, start in self.pieces:
            with open(path, "rb") as file:
                file.seek(start)
                while length and (part := file.read(min(length, _CHUNK - len(chunk)))):
                    length -= len(part)
                    chunk += part
                    if len(chunk) == _CHUNK:
                        yield bytes(chunk)
                        chunk.clear()
        yield bytes(chunk)


def same(one: Version, other: Version) -> bool:
    if not alike(one.state, other.state):
        return False
    if not one.state or not other.state or not one.state.is_file or one.pieces == other.pieces:
        return True
    if (one.state.inode, one.state.ctime) == (other.state.inode, other.state.ctime):
        return True
    return _same_bytes(one, other)


def _same_bytes(one: Version, other: Version) -> bool:
    try:
        return all(a == b for a, b in zip_longest(one.chunks(), other.chunks()))
    except OSError:
        return False


def same_xattrs(state: FileState | None, path: str) -> bool:
    return not state or state.xattrs == read_xattrs(path)


def list_changes(pairs: Iterable[tuple[str, Version, Version]], diffs: bool = False) -> tuple[Change, ...]:
    """Lists what differs. `pairs` holds each path with its version before and after."""
    files: list[Change] = []
    folders: list[Change] = []
    for path, before, after in pairs:
        if same(before, after):
            continue
        old, new = (Version(None) if is_folder(version.state) else version for version in (before, after))
        if state := new.state or old.state:
            diff = _diff(old, new) if diffs and len(files) < DIFF_COUNT_LIMIT else ""
            files.append(Change(path, _kind(old, new), state.size, False, diff))
        else:
            folders.append(Change(path, _kind(before, after), is_folder=True))
    listed_below = folders_above(change.path for change in files + folders) if folders else set()
    return tuple(sorted(files + [folder for folder in folders if folder.path not in listed_below]))


def folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _kind(before: Version, after: Version) -> Literal["created", "modified", "deleted"]:
    return "created" if not before.state else "modified" if after.state else "deleted"


def _diff(before: Version, after: Version) -> str:
    import difflib

    old, new = _lines(before), _lines(after)
    if old is None or new is None:
        return ""
    hunks = list(difflib.unified_diff(old, new, n=2))[2:]
    if before.state and after.state and before.state.mode != after.state.mode:
        hunks.insert(0, f"mode {before.state.mode & 0o7777:o} -> {after.state.mode & 0o7777:o}\n")
    return "".join(line if line.endswith("\n") else line + "\n" for line in hunks)


def _lines(version: Version) -> list[str] | None:
    """`None` for what is not text, or is too long to show."""
    if version.state and version.state.target:
        return [f"-> {version.state.target}\n"]
    if version.state and version.state.size > DIFF_FILE_LIMIT:
        return None
    try:
        data = b"".join(version.chunks())
    except OSError:
        return None
    return None if b"\0" in data else [os.fsdecode(line) for line in data.splitlines(keepends=True)]
