"""The backup directory: its entries, its quota and their expiry."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from heapq import merge

from ai_cli.core.locations import make_private
from ai_cli.core.portable import IS_WINDOWS, lock
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.expiry import DAY
from ai_cli.undo.size_cache import read_sizes, write_sizes
from ai_cli.undo.state import names_in

_MOST_UNCACHED = 16  # labels that are read for their sizes, before the cache is brought up to date


class Store:
    def __init__(self, folder: str, quota: int, keep_days: int) -> None:
        self.folder = os.path.realpath(folder)
        self.quota = quota
        self.keep_days = keep_days

    def entries(self, on_unreadable: Callable[[str], object] = lambda _: None) -> Iterator[Entry]:
        """Newest first, each read when it is reached.

        `on_unreadable` gets each folder whose label is damaged or of a newer format. Those are left alone.
        """
        for name in sorted(self._names(), reverse=True):
            if entry := self.find(name):
                yield entry
            elif os.path.exists(f"{self.folder}/{name}/entry.json") and not self.find(name):
                on_unreadable(os.path.join(self.folder, name))

    def find(self, name: str) -> Entry | None:
        try:
            return Entry.load(f"{self.folder}/{name}")
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None

    def checkpoints(self) -> list[CheckpointFolder]:
        return CheckpointFolder.all_in(self.folder)

    def size(self) -> int:
        return sum(self._sizes().values()) + sum(checkpoint.size for checkpoint in self.checkpoints())

    def room_for_checkpoint(self, root: str) -> int:
        """It is made just in case, so it displaces no recent entry, and leaves room on the disk."""
        yesterday = f"{time.time_ns() - DAY * 10**9:020}"
        recent = sum(size for name, size in self._sizes().items() if name > yesterday)
        on_disk = CheckpointFolder.of(self.folder, root).size + self.free_on_disk() // 2
        return max(0, min(self.quota // 2, self.quota - recent, on_disk))

    def _sizes(self) -> dict[str, int]:
        """Of each entry, by its name."""
        names, cached = self._names(), read_sizes(self.folder)
        sizes = {name: cached[name] for name in names if name in cached}
        if len(names) - len(sizes) > _MOST_UNCACHED:
            sizes = self._update_size_cache(names) or sizes
        uncached = filter(None, (self.find(name) for name in names if name not in sizes))
        return sizes | {entry.name: entry.size for entry in uncached}

    def _update_size_cache(self, names: list[str]) -> dict[str, int] | None:
        """Returns what it now holds, or `None` while an undo is running."""
        with suppress(OSError), self.restore_lock(wait=False):
            cached = read_sizes(self.folder)
            sizes = {name: cached[name] for name in names if name in cached}
            for entry in filter(None, (self.find(name) for name in names if name not in cached)):
                if entry.label.files is not None and entry.label.size is not None:
                    sizes[entry.name] = entry.label.size
            if sizes != cached:
                write_sizes(self.folder, sizes)
            return sizes
        return None

    def forget_size(self, entry: Entry) -> None:
        """Call it under `restore_lock`, before any of a finished entry's backups go."""
        if entry.name in (cached := read_sizes(self.folder)):
            write_sizes(self.folder, {name: size for name, size in cached.items() if name != entry.name})

    def has_entry_after(self, name: str) -> bool:
        return max(self._names(), default="") > name

    def room(self) -> int:
        """The bytes that the quota allows without dropping an entry."""
        return self.quota - self.size()

    def oldest_holding(self, size: float) -> list[CheckpointFolder | Entry]:
        """The oldest entries and checkpoints that hold `size` bytes; none if all idle ones hold less."""
        oldest: list[CheckpointFolder | Entry] = []
        entries = filter(None, map(self.find, sorted(self._names())))
        holders: Iterable[CheckpointFolder | Entry] = merge(self.checkpoints(), entries, key=_age)
        for holder in holders:
            if not holder.is_running:
                oldest.append(holder)
                if (size := size - holder.size) <= 0:
                    return oldest
        return []

    def oldest_time(self) -> float | None:
        return int(min(names)[:20]) / 1e9 if (names := self._names()) else None

    def free_on_disk(self) -> int:
        return shutil.disk_usage(self._nearest_folder()).free

    def device(self) -> int:
        return os.stat(self._nearest_folder()).st_dev

    def obstacle(self) -> str | None:
        """Why nothing can be saved here, found without writing anything."""
        nearest = self._nearest_folder()
        if os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK):
            return None
        return f"the backup directory {self.folder} can't be written"

    def begin(self, label: Label) -> Entry:
        make_private(self.folder)
        os.chmod(self.folder, 0o700)
        return Entry.create(self.folder, label)

    @contextmanager
    def restore_lock(self, wait: bool = True) -> Iterator[None]:
        """Holds the lock that lets only one undo run at a time, since two entries may share files."""
        # The folder itself can be locked on a full disk too, but not on Windows.
        path, flags = (f"{self.folder}/restore.lock", os.O_CREAT) if IS_WINDOWS else (self.folder, 0)
        descriptor = os.open(path, os.O_RDONLY | flags)
        try:
            lock(descriptor, wait)
            yield
        finally:
            os.close(descriptor)

    def _nearest_folder(self) -> str:
        """The backup directory or, until that is made, the nearest folder above it."""
        nearest = self.folder
        while not os.path.exists(nearest):
            nearest = os.path.dirname(nearest)
        return nearest

    def _names(self) -> list[str]:
        return [name for name in names_in(self.folder) if name[:20].isdigit()]


def _age(holder: CheckpointFolder | Entry) -> float:
    """A checkpoint can be made again, so it counts as a week older.

    If it always went first, two projects would take turns to delete each other's.
    """
    return holder.created if isinstance(holder, Entry) else holder.last_used - 7 * DAY
