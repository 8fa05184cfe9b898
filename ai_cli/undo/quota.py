"""Keeps one run's backups within the quota and the disk, by dropping the oldest entries."""

import errno
from collections.abc import Callable

from ai_cli.undo.entry import Entry
from ai_cli.undo.store import Store

_ATTEMPTS = 5  # another ai-cli that makes room goes for the same entries


class Quota:
    """`free` is the bytes that fit as it is. `may_exceed` is asked once, when no entry can make room."""

    def __init__(self, store: Store, free: float, may_exceed: Callable[[], bool] = lambda: False) -> None:
        self.dropped = 0  # entries
        self._store = store
        self._free = free
        self._may_exceed = may_exceed

    def take(self, size: int) -> None:
        if size and size > self._free:
            self._free += self._drop_oldest(size - self._free)
        if size and size > self._free:
            ask, self._may_exceed = self._may_exceed, lambda: False
            if not ask():
                raise OSError(errno.EDQUOT, "it is more than the backup quota can hold")
            self._free = float("inf")
        self._free -= size

    def stop_asking(self) -> None:
        """From now on it is exceeded where no room can be made, since the changes have happened."""
        self._may_exceed = lambda: True

    def release(self, size: int) -> None:
        self._free += size

    def clear_disk_for(self, size: int) -> bool:
        """Whether dropping entries has freed any of the disk that a copy of `size` bytes just filled."""
        freed = self._drop_oldest(max(1, size - self._store.free_on_disk()))
        self._free += freed
        return bool(freed)

    def _drop_oldest(self, size: float) -> int:
        freed = 0
        for _ in range(_ATTEMPTS):
            for holder in (oldest := self._store.oldest_holding(size - freed)):
                held = holder.size
                if holder.purge():
                    self.dropped += isinstance(holder, Entry)
                    freed += held
            if freed >= size or not oldest:
                break
        return freed


class NoQuota(Quota):
    """For an undo: a limit must never stand between the user and their files, nor cost them an entry."""

    def __init__(self, store: Store) -> None:
        super().__init__(store, float("inf"))

    def clear_disk_for(self, size: int) -> bool:
        return False
