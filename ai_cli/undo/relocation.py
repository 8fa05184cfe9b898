"""Finds the folder in which a command ran, after it or a folder above it has been renamed."""

import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress

from ai_cli.core.paths import is_within
from ai_cli.undo.joining import Contents, States
from ai_cli.undo.journal import Op
from ai_cli.undo.state import names_in, observe

_GET_GENERATION = 0x80087601  # FS_IOC_GETVERSION


def identity_of(folder: str) -> tuple[int, ...]:
    """Values that identify a folder across renames. The inode alone won't do, since inodes are reused."""
    try:
        found = os.stat(folder)
    except OSError:
        return ()
    generation = int(getattr(found, "st_birthtime", 0) * 1e6)
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                (generation,) = struct.unpack("Q", fcntl.ioctl(descriptor, _GET_GENERATION, bytes(8)))
            finally:
                os.close(descriptor)
    return found.st_dev, found.st_ino, generation


def find_renamed(folder: str, identity: tuple[int, ...], cwd: str) -> tuple[str, str] | None:
    """The old and new path of what was renamed, sought at and above `cwd` and beside its old place."""
    if not identity or identity_of(folder) == identity:
        return None
    gone = _topmost_missing(folder)
    candidates = _beside(gone, folder)
    while cwd not in candidates:
        candidates.append(cwd)
        cwd = os.path.dirname(cwd)
    for found in candidates:
        if (
            (state := observe(found))
            and state.inode == identity[:2]
            and identity_of(found) == identity
            and os.path.realpath(found) == os.path.normpath(found)
        ):
            while folder != gone and os.path.basename(folder) == os.path.basename(found):
                folder, found = os.path.dirname(folder), os.path.dirname(found)
            return folder, found
    return None


def find_renamed_below(missing: Iterable[str], left: States) -> list[tuple[str, str]]:
    """Finds other renamed folders of a journal, beside their old place, by inode and time."""
    renames = {}
    for folder in missing:
        gone, old = _topmost_missing(folder), left.get(folder)
        for found in _beside(gone, folder) if old and gone not in renames else ():
            if old and (state := observe(found)) and (state.inode, state.mtime) == (old.inode, old.mtime):
                renames[gone] = found[: len(found) - len(folder[len(gone) :])]
    return list(renames.items())


def _topmost_missing(path: str) -> str:
    while not os.path.lexists(parent := os.path.dirname(path)) and parent != path:
        path = parent
    return path


def _beside(gone: str, folder: str) -> list[str]:
    """Where `folder` would be, if `gone` had the name of each of its neighbours."""
    parent = os.path.dirname(gone)
    return [os.path.join(parent, name) + folder[len(gone) :] for name in names_in(parent)]


def renamed(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if is_within(path, old) else path


def with_renamed(contents: Contents, old: str, new: str) -> Contents:
    steps = {
        index: record._replace(
            path=renamed(record.path, old, new),
            other=renamed(record.other, old, new) if record.op is Op.MOVED else record.other,
        )
        for index, record in contents.steps.items()
    }
    return contents._replace(steps=steps, left={renamed(p, old, new): s for p, s in contents.left.items()})
