"""Finds the files in which a project keeps its secrets, and notices when they change."""

import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_cli.agent.decoding import decoded
from ai_cli.safety.effects.secret_files import keeps_secrets

TOOLS_FOLDERS = {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", "venv", ".tox", ".mypy_cache"}
TOOLS_FOLDERS |= {".pytest_cache", ".ruff_cache", "site-packages"}
_MOST_FOLDERS = 20_000  # the nearest, since they are looked at around every step
_LARGEST = 1 << 20
_SETTLED_NS = 2 * 10**9  # a change this soon after another may leave a coarse clock's time as it was

_Stamp = tuple[int, int, int] | None


class _Listing(NamedTuple):
    stamp: _Stamp
    folders: list[str]
    files: list[str]


class SecretFiles:
    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._stamps: dict[str, _Stamp] = {}

    def below(self, folders: Iterable[str], is_hidden: Callable[[str], bool]) -> Iterator[str]:
        """Yields the files below `folders` that may hold secrets.

        Costs one `stat` for a folder that has not changed.
        """
        pending = deque(folders)
        for _ in range(_MOST_FOLDERS):
            if not pending:
                return
            with suppress(OSError):
                folder = pending.popleft()
                stamp, listing = _stamp(os.stat(folder)), self._listings.get(folder)
                if not (stamp and listing and listing.stamp == stamp):
                    listing = self._listings[folder] = _listing(folder, stamp, is_hidden)
                pending += listing.folders
                yield from listing.files

    def changed(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The path and the text of each that is new, or may have changed since it was last given."""
        for path in paths:
            with suppress(OSError):
                found = os.stat(path)
                if (stamp := _stamp(found)) and self._stamps.get(path) == stamp:
                    continue
                self._stamps[path] = stamp
                if stat.S_ISREG(found.st_mode):
                    with open(path, "rb") as file:
                        text = decoded(file.read(_LARGEST))
                    if "\0" not in text:
                        yield path, text


def _listing(folder: str, stamp: _Stamp, is_hidden: Callable[[str], bool]) -> _Listing:
    listing = _Listing(stamp, [], [])
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                listing.files.extend(filter(keeps_secrets, [entry.path]))
            elif entry.name == ".git":
                listing.files.append(os.path.join(entry.path, "config"))  # a remote's address may hold one
            elif entry.name not in TOOLS_FOLDERS and not is_hidden(entry.path):
                listing.folders.append(entry.path)
    return listing


def _stamp(found: os.stat_result) -> _Stamp:
    is_settled = time.time_ns() - found.st_ctime_ns > _SETTLED_NS
    return (found.st_ino, found.st_size, found.st_ctime_ns) if is_settled else None
