"""The backup directory: its entries, its quota and their expiry."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from heapq import merge

from ai_cli.core.locations import make_private
from ai_cli.core.portable import IS_WINDOWS, lock
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.expiry import DAY
from ai_cli.undo.state import names_in

_sizes: dict[tuple[str, int, int], int] = {}


class Store:
    def __init__(self, folder: str, quota: int, keep_days: int) -> None:
        self.folder = os.path.realpath(folder)
        self.quota = quota
        self.keep_days = keep_days

    def entries(self) -> list[Entry]:
        """All entries, newest first."""
        return [entry for name in self._names() if (entry := self.find(name))]

    def unreadable(self) -> list[str]:
        """Folders whose label is damaged or of a newer format. They are left as they are."""
        folders = (os.path.join(self.folder, name) for name in self._names() if not self.find(name))
        return [folder for folder in folders if os.path.exists(os.path.join(folder, "entry.json"))]

    def find(self, name: str) -> Entry | None:
        try:
            return Entry.load(os.path.join(self.folder, name))
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None

    def checkpoints(self) -> list[CheckpointFolder]:
        return CheckpointFolder.all_in(self.folder)

    def size(self) -> int:
        entries = (self._size_of(name) for name in self._names())
        return sum(entries) + sum(checkpoint.size for checkpoint in self.checkpoints())

    def room_for_checkpoint(self, root: str) -> int:
        """It is made just in case, so it displaces no recent entry, and leaves room on the disk."""
        yesterday = f"{time.time_ns() - DAY * 10**9:020}"
        recent = sum(self._size_of(name) for name in self._names() if name > yesterday)
        on_disk = CheckpointFolder.of(self.folder, root).size + self.free_on_disk() // 2
        return max(0, min(self.quota // 2, self.quota - recent, on_disk))

    def _size_of(self, name: str) -> int:
        """A process that lives on, as the hook's helper does, reads each label once until it changes."""
        try:
            label = os.stat(f"{self.folder}/{name}/entry.json")
        except OSError:
            return 0
        if (key := (name, label.st_ino, label.st_mtime_ns)) in _sizes:
            return _sizes[key]
        entry = self.find(name)
        if entry and entry.label.size is not None:
            _sizes[key] = entry.label.size
        return entry.size if entry else 0

    def has_entry_after(self, name: str) -> bool:
        return max(self._names(), default="") > name

    def room(self) -> int:
        """The bytes that the quota allows without dropping an entry."""
        return self.quota - self.size()

    def oldest_holding(self, size: float) -> list[CheckpointFolder | Entry]:
        """The oldest entries and checkpoints that hold `size` bytes; none if all idle ones hold less."""
        oldest: list[CheckpointFolder | Entry] = []
        entries = filter(None, map(self.find, reversed(self._names())))
        holders: Iterable[CheckpointFolder | Entry] = merge(self.checkpoints(), entries, key=_age)
        for holder in holders:
            if not holder.is_running:
                oldest.append(holder)
                if (size := size - holder.size) <= 0:
                    return oldest
        return []

    def oldest_time(self) -> float | None:
        return next((int(name[:20]) / 1e9 for name in reversed(self._names())), None)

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
    def one_restorer(self) -> Iterator[None]:
        """Holds the lock that lets only one undo run at a time, since two entries may share files."""
        # The folder itself can be locked on a full disk too, but not on Windows.
        path, flags = (f"{self.folder}/restore.lock", os.O_CREAT) if IS_WINDOWS else (self.folder, 0)
        descriptor = os.open(path, os.O_RDONLY | flags)
        try:
            lock(descriptor, wait=True)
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
        return sorted((name for name in names_in(self.folder) if name[:20].isdigit()), reverse=True)


def _age(holder: CheckpointFolder | Entry) -> float:
    """A checkpoint can be made again, so it counts as a week older.

    If it always went first, two projects would take turns to delete each other's.
    """
    return holder.created if isinstance(holder, Entry) else holder.last_used - 7 * DAY
