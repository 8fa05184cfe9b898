"""Reads the statuses of a project's files, and sums each folder up in a number that changes with them."""

import os
import time
import zlib
from collections import deque
from collections.abc import Callable, Collection
from contextlib import suppress
from operator import attrgetter
from stat import S_ISDIR, S_ISREG
from typing import NamedTuple

from ai_cli.core.formatting import size_text
from ai_cli.core.paths import is_within
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.undo.checkpoints.projects import CACHES, is_named, is_rebuildable, is_transient
from ai_cli.undo.state import JUNCTION, FileState, names_in, observe

MOST_FILES = 200_000
MOST_BYTES = 1 << 30
MOST_SECONDS = 5
_LARGEST_FILES = (128 << 20, 16 << 20, 1 << 20)  # the first at which the project fits

Listing = dict[str, os.stat_result]
_ONLY_TO_LOOK_IN = getattr(os, "O_PATH", 0)
_STATUS = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")


class Bounds(NamedTuple):
    """What one run's checkpoint holds."""

    root: str
    own_folder: str  # ours, which it passes over in silence
    largest: int  # of a larger file it has only the status
    left_out: dict[str, list[int]]  # folders, each with its inode number and mtime

    def holds(self, path: str, state: FileState | None) -> bool:
        is_too_large = state and state.is_file and state.size > self.largest
        if is_too_large or not is_within(path, self.root) or is_within(path, self.own_folder):
            return False
        while len(path) > len(self.root) and path not in self.left_out:
            path = path.rpartition("/")[0]
        return path not in self.left_out


class Survey(NamedTuple):
    bounds: Bounds
    signatures: dict[str, int]
    size: int  # of the files that it holds
    has_larger_files: bool


class TooLargeError(Exception):
    """The message says which limit was met."""


def survey(root: str, command: str, own_folder: str, most_bytes: int) -> Survey:
    """Leaves out `own_folder`, other file systems, and rebuildable folders that `command` doesn't name."""
    left_out: dict[str, list[int]] = {}
    has_named = False

    def is_left_out(folder: str, status: os.stat_result, names: Collection[str] | None) -> bool:
        nonlocal has_named
        is_spare = names is not None and folder != root and is_rebuildable(folder, names)
        if is_spare and is_named(folder, command):
            has_named = True
        elif is_spare or names is None:
            left_out[folder] = [status.st_ino, status.st_mtime_ns]
        return folder in left_out or folder == own_folder

    try:
        signatures, sizes = scan(root, is_left_out, MOST_FILES, MOST_SECONDS)
        if root not in signatures:
            raise TooLargeError("can't be read")
        for largest in _LARGEST_FILES:
            if (size := sum(filter(largest.__ge__, sizes))) <= most_bytes:
                return Survey(
                    Bounds(root, own_folder, largest, left_out), signatures, size, max(sizes) > largest
                )
        raise TooLargeError(f"needs more than the {size_text(most_bytes)} that there is room for")
    except TooLargeError:
        if not has_named:
            raise
    return survey(root, "", own_folder, most_bytes)


def scan(
    root: str,
    is_left_out: Callable[[str, os.stat_result, Collection[str] | None], bool],
    most_files: float = float("inf"),
    seconds: float = float("inf"),
) -> tuple[dict[str, int], list[int]]:
    """Each folder's signature, from the one above `root` down, and the files' sizes.

    `is_left_out` gets no names for a folder that can't be read or is on another file system.
    """
    above = root.rpartition("/")[0]
    top, deadline = listing(above, root) or {}, time.monotonic() + seconds
    signatures, sizes, count = {above: signature(top)}, [0], 0
    pending = deque((root, status) for status in top.values() if S_ISDIR(status.st_mode))
    device = pending[0][1].st_dev if pending else 0
    while pending:
        folder, status = pending.popleft()
        found = listing(folder, root) if status.st_dev == device else None
        if is_left_out(folder, status, found) or found is None:
            continue
        if (count := count + len(found)) > most_files:
            raise TooLargeError(f"has more than {most_files:,} files")
        if time.monotonic() > deadline:
            raise TooLargeError(f"takes more than {seconds} s to look through")
        signatures[folder] = signature(found)
        regular = [each.st_size for each in found.values() if S_ISREG(each.st_mode)]
        sizes += regular
        if len(regular) < len(found):
            pending += [(f"{folder}/{name}", each) for name, each in found.items() if _is_folder(each)]
    return signatures, sizes


def has_changed(top: str, since: int, most_files: int) -> bool:
    """Whether a folder or anything below it has, as far as its first `most_files` show."""
    pending = deque([top.rpartition("/")[0]])
    while pending and most_files >= 0:
        found = listing(folder := pending.popleft(), top) or {}
        most_files -= len(found)
        for name in found.keys() - CACHES:
            if changed_at(found[name]) >= since:
                return True
            if _is_folder(found[name]):
                pending.append(f"{folder}/{name}")
    return False


def _is_folder(status: os.stat_result) -> bool:
    """A junction of Windows' is a link, and may lead out of the project or round in a circle."""
    return S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != JUNCTION


def changed_at(status: os.stat_result) -> int:
    return status.st_mtime_ns if IS_WINDOWS else status.st_ctime_ns


def listing(folder: str, root: str) -> Listing | None:
    """The statuses in a folder, or `None` if it can't be read. The one above `root` lists only that."""
    try:
        return _listing(folder, root)
    except PermissionError:
        names_in(folder)  # these open the user's own closed folder, where that is allowed
        observe(f"{folder}/.")
    except OSError:
        return None
    with suppress(OSError):
        return _listing(folder, root)
    return None


def _listing(folder: str, root: str) -> Listing:
    names = os.listdir(folder) if len(folder) >= len(root) else [root.rpartition("/")[2]]
    if "/.git" in folder:
        names = [name for name in names if not is_transient(folder, name)]
    found, lstat = {}, os.lstat
    # By a descriptor, the kernel needn't follow the folder's path again for each name.
    within = os.open(folder or "/", _ONLY_TO_LOOK_IN) if _ONLY_TO_LOOK_IN else None
    try:
        for name in names:
            try:  # noqa: SIM105 (`suppress` would add a fifth to a scan)
                found[name] = lstat(f"{folder}/{name}") if within is None else lstat(name, dir_fd=within)
            except FileNotFoundError:
                pass
    finally:
        if within is not None:
            os.close(within)
    return found


def signature(found: Listing) -> int:
    # The hash of a string differs from process to process; that of numbers doesn't.
    return hash((zlib.crc32(os.fsencode("/".join(found))), *map(_STATUS, found.values())))


def stamp(status: os.stat_result, largest: int) -> int:
    """As a signature, for one file. It also changes when the file comes within `largest`."""
    return hash((_STATUS(status), status.st_dev, status.st_size <= largest))
