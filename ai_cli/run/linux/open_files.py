"""Finds out whether another program writes a file while the command has it open.

Plain writes are not stopped, since that would slow every command. But each of the command's opens is
known, so a close beyond their number is someone else's, and so is a writer that was there first or stays.
"""

import os
from contextlib import suppress

from ai_cli.run.linux.close_events import NO_WATCH, OVERFLOW, CloseEvents
from ai_cli.undo.authorship import Authorship, Claim
from ai_cli.undo.leases import is_lease_refused
from ai_cli.undo.state import FileState, Inode, state_of


class OpenFile:
    __slots__ = (
        "closes_to_come",
        "descriptor",
        "folder_watches",
        "has_other_writer",
        "inode",
        "is_exact",
        "is_locked",
        "watch",
    )

    def __init__(self, descriptor: int, inode: Inode, watch: int) -> None:
        self.descriptor = descriptor  # ours, for reading: it follows the file through renames
        self.inode = inode
        self.watch = watch
        self.folder_watches: set[int] = set()
        self.closes_to_come = 0
        self.has_other_writer = False
        self.is_exact = True  # each write is stopped, so its state says who wrote it
        self.is_locked = False  # as a database is, so no one else writes it during a write of ours

    def state(self) -> FileState:
        return state_of(os.fstat(self.descriptor))

    def path(self) -> str:
        return os.readlink(f"/proc/self/fd/{self.descriptor}").removesuffix(" (deleted)")


class OpenFiles:
    def __init__(self, authorship: Authorship, closes: CloseEvents) -> None:
        self._authorship = authorship
        self._closes = closes
        self._files: dict[Inode, OpenFile] = {}
        self._by_watch: dict[int, OpenFile] = {}
        self._due: set[OpenFile] = set()  # the command has closed these, as far as is known
        self._folder_watches: set[int] = set()

    def follow(self, source: str, path: str, is_open_already: bool = False) -> OpenFile | None:
        """Starts following the file at `path`, which `source` opens. Returns `None` if it can't be read."""
        try:
            descriptor = os.open(source, os.O_RDONLY | os.O_NONBLOCK)
        except OSError:
            return None
        found = os.fstat(descriptor)
        if file := self._files.get(inode := (found.st_dev, found.st_ino)):
            os.close(descriptor)
        else:
            file = OpenFile(descriptor, inode, self._closes.watch(source))
            self._files[inode] = self._by_watch[file.watch] = file
            self._due.add(file)
            file.has_other_writer = not is_open_already and bool(is_lease_refused(descriptor))
        file.folder_watches.add(watch := self._closes.watch(os.path.dirname(path) or "/", is_folder=True))
        self._folder_watches.add(watch)
        return file

    def get(self, inode: Inode) -> OpenFile | None:
        return self._files.get(inode)

    def count_open(self, file: OpenFile, change: int = 1) -> None:
        file.closes_to_come += change
        if file.closes_to_come > 0 and file.watch != NO_WATCH:
            self._due.discard(file)
        else:
            self._due.add(file)
        file.has_other_writer |= file.closes_to_come < 0
        if not file.is_exact:
            self.allow_unseen_writes(file)

    def allow_unseen_writes(self, file: OpenFile) -> None:
        file.is_exact = False
        if file.has_other_writer:
            self._authorship.lose(file.inode, file.path())
        else:
            self._authorship.claim_open(file.inode, file.watch, file.closes_to_come)

    def look(self) -> None:
        """Claims the files that are closed now. No open of the command's may be under way."""
        if not self._files:
            return
        heard = self._count(self._closes.read())
        if closed := [(file, state) for file in self._due if (state := self._state_if_closed(file))]:
            heard += self._count(self._closes.read())  # of whoever wrote before that state was read
            for file, state in closed:
                self._release(file, state)
        for file in heard:
            if not file.is_exact and self._files.get(file.inode) is file and file.state().links:
                self.allow_unseen_writes(file)
        self._closes.done()

    def drop_idle_watches(self) -> None:
        """Removes unused inotify watches, since the user's other programs share the same limit."""
        in_use = {watch for file in self._files.values() for watch in file.folder_watches}
        for watch in self._folder_watches - in_use:
            self._closes.unwatch(watch)
        self._folder_watches &= in_use

    def paths(self) -> list[str]:
        """The paths of the files that the command may still be writing unseen."""
        return [file.path() for file in self._files.values() if not file.is_exact]

    def end(self) -> None:
        """Releases all files once the command has ended. Whatever still holds one is another program."""
        self.look()
        for file in list(self._files.values()):
            file.has_other_writer |= bool(is_lease_refused(file.descriptor))
            self._release(file, file.state())

    def _state_if_closed(self, file: OpenFile) -> FileState | None:
        state, is_refused = file.state(), is_lease_refused(file.descriptor)
        if is_refused or (is_refused is None and file.closes_to_come > 0):
            return None
        return state if file.closes_to_come <= 0 or state == file.state() else None

    def _count(self, watches: list[int]) -> list[OpenFile]:
        """Returns the files that were closed."""
        if OVERFLOW in watches:
            for file in self._files.values():
                file.has_other_writer = True
        closed = [self._by_watch[watch] for watch in watches if watch in self._by_watch]
        for file in closed:
            file.closes_to_come -= 1
            file.has_other_writer |= file.closes_to_come < 0
            if file.closes_to_come <= 0:
                self._due.add(file)
        return closed

    def _release(self, file: OpenFile, state: FileState) -> None:
        if file.has_other_writer and not (file.is_exact and file.is_locked):
            self._authorship.lose(file.inode, file.path())
        elif not state.links:  # its number may go to a new file
            self._authorship.drop_claim(state._replace(links=1))
        elif not file.is_exact:
            self._authorship.claim(file.inode, Claim.of(state))
        del self._files[file.inode]
        self._by_watch.pop(file.watch, None)
        self._due.discard(file)
        self._closes.unwatch(file.watch)
        with suppress(OSError):
            os.close(file.descriptor)
