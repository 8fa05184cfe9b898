"""Turns two versions of each path into the changes that the user is shown."""

import os
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from ai_cli.core.records import Change, without_holders
from ai_cli.undo.state import FileState, alike, is_folder, read_xattrs

DIFF_FILE_LIMIT = 256 << 10
DIFF_COUNT_LIMIT = 200
_CHUNK = 1 << 20
_CONTROL_BYTES = bytes((*range(8), *range(14, 27), *range(28, 32)))  # all but spacing and Escape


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
    changed = {path: (before, after) for path, before, after in pairs if not same(before, after)}
    changes = sorted(_change(path, *versions) for path, versions in changed.items())
    if any(new.state for _, new in changed.values()) and any(old.state for old, _ in changed.values()):
        from ai_cli.core.moves import mark_moves
        from ai_cli.undo.move_matching import find_sources

        changes = mark_moves(changes, find_sources(changed))
    if any(".git/" in path for path in changed):
        from ai_cli.undo.git_comparison import compare_repositories

        found = compare_repositories(changed)
        changes = [c._replace(repository=tuple(found[c.path])) if c.path in found else c for c in changes]
    changes = without_holders(changes)
    return tuple(_with_diffs(changes, changed) if diffs else changes)


def _change(path: str, before: Version, after: Version) -> Change:
    old, new = _as_file(before), _as_file(after)
    if state := new.state or old.state:
        return Change(path, _kind(old, new), state.size)
    return Change(path, _kind(before, after), is_folder=True)


def _as_file(version: Version) -> Version:
    return Version(None) if is_folder(version.state) else version


def _with_diffs(changes: list[Change], changed: dict[str, tuple[Version, Version]]) -> Iterator[Change]:
    """Git's own records get none, nor does a file that has only moved."""
    from ai_cli.core.git_changes import git_record

    vacated, left = {change.moved_from for change in changes if change.move}, DIFF_COUNT_LIMIT
    for change in changes:
        has_only_moved = (
            change.kind == "created" if change.move else change.kind == "deleted" and change.path in vacated
        )
        if left and not (change.is_folder or has_only_moved or git_record(change.path)):
            left -= 1
            old, new = map(_as_file, changed[change.path])
            yield change._replace(diff=_diff(Version(None) if change.path in vacated else old, new))
        else:
            yield change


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
    return None if _is_binary(data) else [os.fsdecode(line) for line in data.splitlines(keepends=True)]


def _is_binary(data: bytes) -> bool:
    """Text in an old encoding isn't UTF-8 either, but has no control bytes."""
    has_controls = data.translate(None, _CONTROL_BYTES) != data
    return b"\0" in data or (has_controls and data.decode(errors="ignore").encode() != data)
