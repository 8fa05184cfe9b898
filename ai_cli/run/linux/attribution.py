"""Updates `Authorship` before and after each system call that the command makes."""

import os
from collections.abc import Callable
from functools import partial

from ai_cli.run.linux.calls import ANY_SIZE, FAR
from ai_cli.run.linux.close_events import CloseEvents
from ai_cli.run.linux.open_files import OpenFiles
from ai_cli.run.linux.tracee import Tracee
from ai_cli.undo.authorship import Authorship, Claim
from ai_cli.undo.databases import is_database
from ai_cli.undo.state import HIDDEN, FileState, Inode, is_folder, observe, state_of


class Attribution:
    """A `before_…` returns true if the call's end must be seen at once. `after` must follow."""

    def __init__(self, authorship: Authorship, closes: CloseEvents, inherited: set[Inode]) -> None:
        self.authorship = authorship
        self.open_files = OpenFiles(authorship, closes)
        self.is_opening = False
        self.inherited = inherited
        self._on_success: Callable[[], object] | None = None
        self._on_failure: Callable[[], object] | None = None

    def before_open(self, tracee: Tracee, path: str, source: str, flags: int, is_exact: bool) -> bool:
        """Notes an open.

        `source` opens the file, if there is one. With `is_exact`, each write to it will be stopped.
        """
        state, file = observe(path) if source else None, None
        if state and flags & os.O_TRUNC:
            self.authorship.check(path, state)
            self.authorship.destroying(path, state)
        if flags & os.O_ACCMODE:
            if source and (file := self.open_files.follow(source, path)):
                state = file.state()
                if not is_exact:
                    self.adopt(path)
                    file.is_exact = False
                file.is_locked = is_exact and is_database(path)
                self.open_files.count_open(file)
                self._on_failure = partial(self.open_files.count_open, file, -1)
            elif state:
                self.adopt(path)
                self.authorship.claim(state.inode, Claim())
            self._on_success = partial(self._after_open, tracee, path, file.inode if file else None, state)
            self.is_opening = True
            return True
        if state:
            return bool(flags & os.O_TRUNC) and self.before_resize(path, 0)
        return self.before_create(path)

    def before_reopen(self, inode: Inode, flags: int) -> bool:
        """Notes that a deleted file is reopened through /proc. Its closes are still being counted."""
        if not (flags & os.O_ACCMODE and (file := self.open_files.get(inode))):
            return False
        self.open_files.count_open(file)
        self._on_failure = partial(self.open_files.count_open, file, -1)
        self.is_opening = True
        return True

    def before_create(self, path: str) -> bool:
        if observe(path):
            return False
        self._on_success = partial(self._after_create, path)
        return True

    def before_link(self, source: str, path: str) -> bool:
        if state := self.adopt(source):
            self._on_success = partial(self.authorship.created, path, state)
        return False

    def before_remove(self, path: str, state: FileState) -> None:
        if state.is_shared:  # it lives on under another name
            self.adopt(path)
            if file := self.open_files.get(state.inode):  # and may be written with no name to tell
                self.open_files.allow_unseen_writes(file)
        self.authorship.check(path, state)
        self.authorship.destroying(path, state)
        self._on_success = partial(self.authorship.removed, path, state)

    def before_rename(self, source: str, destination: str, is_exchange: bool) -> bool:
        moved, replaced = self.adopt(source), self.adopt(destination)
        if moved and not (replaced and replaced.inode == moved.inode):
            moves = {source: destination, destination: source} if is_exchange else {source: destination}

            def note() -> None:
                self.authorship.moved(moves, is_folder(moved) or is_folder(replaced))
                if replaced and not is_exchange:
                    self.authorship.drop_claim(replaced)

            self._on_success = note
        return False

    def before_attributes(self, path: str, sets_times: bool) -> bool:
        state = self.adopt(path)
        if not state or not state.is_file or self._is_written_unseen(state.inode):
            return False
        if not sets_times:
            self.authorship.claim(state.inode, Claim(state.size, state.mtime))
            return False
        self.authorship.claim(state.inode, Claim(state.size))
        self._on_success = self._on_failure = partial(self._claim_anew, path, state.size, state.size)
        return True

    def before_resize(self, path: str, end: int) -> bool:
        """Notes a call that leaves the size between what it is and `end`, unless that is `ANY_SIZE`."""
        state = self.adopt(path)
        if not state or not state.is_file or self._is_written_unseen(state.inode):
            return False
        file = self.open_files.get(state.inode)
        if file:
            self.authorship.claim_open(state.inode, file.watch, file.closes_to_come)
        else:
            self.authorship.claim(state.inode, Claim())
        sizes = (0, FAR) if end == ANY_SIZE else sorted((state.size, end))
        self._on_success = self._on_failure = partial(self._claim_anew, path, *sizes)
        return True

    def before_unseen_writes(self, path: str) -> None:
        if (state := self.adopt(path)) and (file := self.open_files.get(state.inode)):
            self.open_files.allow_unseen_writes(file)
        elif state:
            self.authorship.claim(state.inode, Claim())

    def after(self, succeeded: bool) -> None:
        effect = self._on_success if succeeded else self._on_failure
        self._on_success = self._on_failure = None
        self.is_opening = False
        if effect:
            effect()

    def adopt(self, path: str) -> FileState | None:
        """Checks what is at `path`, and claims it as it is."""
        state = observe(path) if path else None
        if not state or state is HIDDEN:
            return None
        if state.inode in self.inherited:  # the redirect of whoever called us, written with no call
            self.authorship.claim(state.inode, Claim())
        elif not is_folder(state):
            self.authorship.adopt(path, state, is_open=self._is_written_unseen(state.inode))
        return state

    def _is_written_unseen(self, inode: Inode) -> bool:
        file = self.open_files.get(inode)
        return inode in self.inherited or bool(file and not file.is_exact)

    def _claim_anew(self, path: str, least_size: int, most_size: int) -> None:
        if (state := observe(path)) and state.is_file:
            if least_size <= state.size <= most_size:
                self.authorship.claim(state.inode, Claim.of(state))
            else:
                self.authorship.lose(state.inode, path)

    def _after_create(self, path: str) -> None:
        if (state := observe(path)) and state is not HIDDEN:
            self._note_new(path, state)

    def _after_open(self, tracee: Tracee, path: str, followed: Inode | None, old: FileState | None) -> None:
        source = path if tracee.result is None else tracee.link_of(tracee.result)
        try:
            state = state_of(os.stat(source))
        except OSError:
            return
        if not state.is_file or state.inode == (followed or (old and old.inode)):
            return
        file = self.open_files.follow(source, path, is_open_already=True)
        self._note_new(path if state.links else "", file.state() if file else state)
        if file:
            file.is_exact = False
            self.open_files.count_open(file)
        else:
            self.authorship.claim(state.inode, Claim())

    def _note_new(self, path: str, state: FileState) -> None:
        if path:
            self.authorship.created(path, state)
        if state.is_file and state.size:  # the command has had no time to write it
            self.authorship.lose(state.inode, path)
        elif not is_folder(state):
            self.authorship.claim(state.inode, Claim.of(state), is_new=True)
