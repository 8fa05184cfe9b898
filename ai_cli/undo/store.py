"""The backup directory: its entries, its quota and their expiry."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ai_cli.locations import make_private
from ai_cli.portable import lock
from ai_cli.undo.entry import BusyError, Entry, Label
from ai_cli.undo.state import names_in

_DAY = 24 * 60 * 60


class Store:
    def __init__(self, folder: str, quota: int, keep_days: int) -> None:
        self.folder = os.path.realpath(folder)
        self.quota = quota
        self.keep_days = keep_days

    def entries(self) -> list[Entry]:
        """Newest first."""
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

    def size(self) -> int:
        return sum(entry.size for entry in self.entries())

    def room(self) -> int:
        """The bytes that the quota still allows, once what has expired is gone."""
        return max(0, self.quota - sum(entry.size for entry in self.entries() if not self._expired(entry)))

    def obstacle(self) -> str | None:
        """Why nothing can be saved here, found without writing anything."""
        nearest = self.folder
        while not os.path.exists(nearest):
            nearest = os.path.dirname(nearest)
        if os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK):
            return None
        return f"the backup directory {self.folder} can't be written"

    def begin(self, label: Label) -> Entry:
        make_private(self.folder)
        os.chmod(self.folder, 0o700)
        return Entry.create(self.folder, label)

    def expire(self) -> None:
        for name in self._names():
            # Going by the name alone also sweeps away what a kill left half made or half deleted.
            entry = Entry(os.path.join(self.folder, name), Label("", "", "", ""))
            if self._expired(entry):
                self.purge(entry)

    def purge(self, entry: Entry) -> bool:
        """Deletes an entry and frees its space, unless its command is still running."""
        try:
            with suppress(FileNotFoundError):
                entry.lock()
        except BusyError:
            return False
        entry.delete()
        return True

    @contextmanager
    def one_restorer(self) -> Iterator[None]:
        """Two entries may share files, so a second terminal's undo waits for the first."""
        with open(os.path.join(self.folder, "restore.lock"), "wb") as file:
            lock(file.fileno(), wait=True)
            yield

    def _expired(self, entry: Entry) -> bool:
        return entry.created < time.time() - self.keep_days * _DAY

    def _names(self) -> list[str]:
        return sorted((name for name in names_in(self.folder) if name[:20].isdigit()), reverse=True)
