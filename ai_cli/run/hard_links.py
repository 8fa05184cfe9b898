"""Finds the files inside a fence that have another name outside it, which a write would change too."""

import os
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ai_cli.core import locations
from ai_cli.run.fence import Fence


class HardLinks:
    """The folders are walked once, and only when a file with several names is asked about."""

    def __init__(self, fence: Fence) -> None:
        self._fence = fence

    def lead_outside(self, path: str) -> bool:
        try:
            found = os.stat(path)
        except OSError:
            return False
        return _is_linked(found) and (found.st_dev, found.st_ino) in self._shared

    @cached_property
    def _shared(self) -> set[tuple[int, int]]:
        """A name that undo's backups hold is not the user's. That of a hook or a key counts as outside."""
        fence, missing = self._fence, Counter[tuple[int, int]]()
        inside = dict(each for folder in fence.folders for each in _linked_files(folder))
        for path, found in inside.items():
            is_open = fence.holds(path) and not fence.guard_over(path)
            missing.setdefault((found.st_dev, found.st_ino), found.st_nlink)
            missing[found.st_dev, found.st_ino] -= is_open
        for _, found in _linked_files(locations.backup_dir()):
            missing[found.st_dev, found.st_ino] -= 1
        return set(+missing)


def _linked_files(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                if _is_linked(found := os.lstat(path)):
                    yield path, found


def _is_linked(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and found.st_nlink > 1
