"""Decides, for each stopped call, what the journal must hold before it may go on."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ai_cli.core.errors import NO_SPACE, describe
from ai_cli.core.paths import is_within
from ai_cli.run.linux import injection
from ai_cli.run.linux.attribution import Attribution
from ai_cli.run.linux.background_jobs import BackgroundJobs
from ai_cli.run.linux.bulk_removal import BulkRemoval
from ai_cli.run.linux.calls import FAR, READERS, WRITING, Do, Request
from ai_cli.run.linux.listener import GO, GO_ALONE, GO_AND_TELL, STOP_AT_WRITES
from ai_cli.run.linux.privileges import loses_rights
from ai_cli.run.linux.tracee import OpaqueError, Tracee, Where
from ai_cli.run.report import Shredded, is_watched
from ai_cli.undo.databases import is_database
from ai_cli.undo.recorder import END, Recorder
from ai_cli.undo.state import WHOLE_DIGEST_LIMIT, FileState, Inode, is_folder, observe, read_state

_MAX_REFUSALS = 20
_SHREDDERS = {"shred", "gshred", "srm", "wipe", "scrub"}
_UNSAVABLE = {Do.EVADE: "changed how it sees the file system", Do.DROP_VOLUME: "deleted a btrfs subvolume"}
_IN_PLACE = (Do.WRITE, Do.WRITE_UNSEEN, Do.MAP_TO_READ, Do.REMAP, Do.HAND_OVER)


class Saver:
    def __init__(
        self, recorder: Recorder, entry_folder: str, attribution: Attribution, background_jobs: BackgroundJobs
    ) -> None:
        self.refused: list[str] = []
        self.setuid_programs: set[str] = set()
        self.debuggers: set[str] = set()
        self.shredded: dict[str, Shredded] = {}
        self._recorder = recorder
        self._entry_folder = entry_folder
        self._store_folder = os.path.dirname(entry_folder) + "/"
        self._attribution = attribution
        self._background_jobs = background_jobs
        self._shredders: set[int] = set()
        self._late_gaps: dict[str, None] = {}
        self._saved_at_writes: set[Inode] = set()  # opened, with nothing saved at that time
        self._has_mappings = False
        self._on_success: Callable[[], None] | None = None
        self._saved_in_case: set[str] = set()
        self.bulk_removal = BulkRemoval(recorder, attribution.authorship, os.path.dirname(entry_folder))

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        request = None
        try:
            if number is None:
                return self._allow_unsaved(f"{tracee.program} is built for another architecture")
            reader = READERS.get(number)  # the command may have a filter of its own that stops others
            request = reader(tracee, arguments) if reader else None
            return self._save(tracee, request) if request else GO
        except OpaqueError:
            return self._allow_unsaved(f"{tracee.program} hides its memory, so what it changed is not known")
        except OSError as error:
            self._recorder.cancel()
            self._attribution.after(False)
            if request and self._background_jobs.is_serving and error.errno in NO_SPACE:
                # Someone is working in that session, and can't be told of a refusal.
                self.note_gap_later("there was no room to save all that a session or server changed")
                return GO
            if request:
                self._note_refusal(request, error)
            return error.errno or errno.EIO

    def after_call(self, error: int | None) -> None:
        on_success, self._on_success = self._on_success, None
        if on_success and error == 0:
            on_success()
        if error is None:
            self._attribution.after(self._recorder.conclude())
            return
        if error:
            self._recorder.cancel()
        else:
            self._recorder.commit()
        self._attribution.after(not error)

    def on_exec(self, tracee: Tracee) -> None:
        name = tracee.program
        (self._shredders.add if name in _SHREDDERS else self._shredders.discard)(tracee.pid)
        if _has_lost_rights(tracee):
            self.setuid_programs.add(name)
        if removed := self.bulk_removal.on_exec(tracee):
            self._background_jobs.note(tracee.pid, *removed)
        with suppress(OSError):
            if name.endswith(".exe") and os.readlink(f"/proc/{tracee.pid}/exe") == "/init":  # WSL's bridge
                self.note_gap_later(f"{name} ran on Windows, where its changes can't be seen")

    def note_gap_later(self, what: str) -> None:
        """Queues a gap in the journal for `finish` to record, since a call may be half recorded now."""
        self._late_gaps[what] = None

    def finish(self) -> None:
        """Completes the journal once the last process has ended."""
        for gap in self._late_gaps:
            self._allow_unsaved(gap)
        for path in self._saved_in_case:
            self._recorder.trim_patch(path)

    def _save(self, tracee: Tracee, request: Request) -> int:
        do, where, other, number, _ = request
        if do is Do.REMOVE:
            return self._save_removal(tracee, where)
        # A shell tries the terminal as it starts, and may be told to drop a command's errors.
        self.bulk_removal.is_possible &= where.path in ("/dev/tty", os.devnull)
        if do in _IN_PLACE:
            return self._save_in_place(tracee, request)
        if do is Do.PAIR:
            self._on_success = partial(self._background_jobs.note_pair, tracee, number)
            return GO_AND_TELL
        if do is Do.DEBUG:
            if not number or Tracee(number).is_traced_by_us():
                self.debuggers.add(tracee.program)
            return GO
        if do in _UNSAVABLE:
            self._recorder.note_gap(f"{tracee.program} {_UNSAVABLE[do]}")
            return GO_ALONE
        if do is Do.OPEN and not number & WRITING:
            return GO
        self._attribution.open_files.look()
        if do in (Do.RENAME, Do.EXCHANGE):
            return _go(self._save_rename(tracee, do, where, other))
        if do is Do.LINK:
            return _go(self._save_link(tracee, where, other))
        if do is Do.OPEN:
            return self._save_open(tracee, where, number)
        return _go(self._save_change(request)) if self._is_journalled(tracee, where) else GO

    def _save_removal(self, tracee: Tracee, where: Where) -> int:
        self._attribution.open_files.look()
        if not self._is_journalled(tracee, where):
            return GO
        if state := read_state(where.path):
            self._attribution.before_remove(where.path, state)
            self._recorder.before_remove(where.path, state)
        return GO_ALONE

    def _save_change(self, request: Request) -> bool:
        do, (path, _), _, number, end = request
        attribution, recorder = self._attribution, self._recorder
        if do is Do.OVERWRITE:
            must_see_end = attribution.before_resize(path, end)
            recorder.before_write(path, number)
            recorder.commit()  # such a call can fail with half its work done
        elif do is Do.PUNCH:
            must_see_end = attribution.before_resize(path, end)
            recorder.before_patch(path, number, end)
        elif do is Do.CREATE:
            must_see_end = attribution.before_create(path)
            recorder.before_create(path)
        else:
            must_see_end = attribution.before_attributes(path, do is Do.TIMES)
            recorder.before_attributes(path)
        return must_see_end

    def _save_open(self, tracee: Tracee, where: Where, flags: int) -> int:
        path, opened = where
        if not self._is_journalled(tracee, where):
            return GO_AND_TELL if opened and self._attribution.before_reopen(opened, flags) else GO
        state = read_state(path)
        if state and not (state.is_file or is_folder(state) or state.target):
            return GO  # opening a FIFO waits for its other end, which may be in the queue behind it
        if not state or not state.is_file:
            if not state and not flags & os.O_CREAT:
                return GO_ALONE
            if not state:
                self._recorder.before_filling(path)
            return _go(self._attribution.before_open(tracee, path, "", flags, is_exact=False))
        if flags & os.O_CREAT and flags & os.O_EXCL:
            return GO_ALONE
        return self._save_open_of_file(tracee, path, state, flags)

    def _save_open_of_file(self, tracee: Tracee, path: str, state: FileState, flags: int) -> int:
        if tracee.pid in self._shredders and flags & os.O_ACCMODE and os.access(path, os.W_OK):
            self._give_up(tracee, path, state)
        can_wait = self._can_wait_for_writes(tracee, path, state, flags)
        if can_wait and tracee.stops_at_writes is None:
            return STOP_AT_WRITES
        is_exact = can_wait and bool(tracee.stops_at_writes)
        must_see_end = self._attribution.before_open(tracee, path, path, flags, is_exact)
        if is_exact:
            self._saved_at_writes.add(state.inode)
        elif flags & os.O_TRUNC:
            self._recorder.before_write(path)
        elif _only_appends(flags):
            self._recorder.before_write(path, END)
        elif flags & os.O_ACCMODE and not (state.size > WHOLE_DIGEST_LIMIT and _is_touch(tracee)):
            self._recorder.before_write(path)
        return _go(must_see_end)

    def _can_wait_for_writes(self, tracee: Tracee, path: str, state: FileState, flags: int) -> bool:
        """Stopping each write slows a process for good, so a small file is simply saved when it is opened."""
        return (
            injection.IS_SUPPORTED
            and bool(flags & os.O_ACCMODE)
            and not (flags & os.O_TRUNC or _only_appends(flags))
            and (self._recorder.needs_saving(path, state) or state.inode in self._saved_at_writes)
            and (state.size > WHOLE_DIGEST_LIMIT or is_database(path))
            and not _is_touch(tracee)
        )

    def _save_in_place(self, tracee: Tracee, request: Request) -> int:
        do, where, _, start, end = request
        if do is Do.HAND_OVER:
            files = tracee.files_for_writing()
        elif do is Do.REMAP:
            files = tracee.shared_mappings(start, end - start) if self._has_mappings else []
        elif where.opened not in self._saved_at_writes:
            return GO
        elif do is Do.MAP_TO_READ:
            self._has_mappings = True
            return GO
        elif do is Do.WRITE_UNSEEN:
            self._save_for_unseen_writes(tracee, where, start, end)
            return GO
        elif self._is_journalled(tracee, where):
            self._attribution.adopt(where.path)  # and again after the saving, which may take long
            self._recorder.before_patch(where.path, start, end)
            return _go(self._attribution.before_resize(where.path, end))
        else:
            return GO
        for file in files:
            if (state := observe(file.path)) and state.inode in self._saved_at_writes:
                self._save_for_unseen_writes(tracee, file, 0, FAR)
        return GO

    def _save_for_unseen_writes(self, tracee: Tracee, where: Where, start: int, end: int) -> None:
        if self._is_journalled(tracee, where):
            self._has_mappings = True
            self._attribution.before_unseen_writes(where.path)
            self._recorder.before_patch(where.path, start, end, in_case=True)
            self._saved_in_case.add(where.path)

    def _save_link(self, tracee: Tracee, source: Where, destination: Where) -> bool:
        self._is_journalled(tracee, source)
        if not self._is_journalled(tracee, destination):
            return False
        self._recorder.before_create(destination.path)
        return self._attribution.before_link(source.path, destination.path)

    def _save_rename(self, tracee: Tracee, do: Do, source: Where, destination: Where) -> bool:
        if any(end.path and is_within(self._entry_folder, end.path) for end in (source, destination)):
            raise PermissionError(errno.EPERM, "it holds the backups of this very command")
        if not (self._is_journalled(tracee, source) | self._is_journalled(tracee, destination)):
            return False
        must_see_end = self._attribution.before_rename(source.path, destination.path, do is Do.EXCHANGE)
        if do is Do.RENAME:
            self._recorder.before_rename(source.path, destination.path)
        else:
            self._recorder.before_exchange(source.path, destination.path)
        return must_see_end

    def _is_journalled(self, tracee: Tracee, where: Where) -> bool:
        path, opened = where
        if opened:
            if opened in self._attribution.inherited:  # the redirect of whoever called us
                return False
            self._recorder.before_reaching_deleted(opened)
        if not path:
            return False
        if is_watched(path) and not path.startswith(self._store_folder):
            self._background_jobs.note(tracee.pid, path)
            return True
        if is_within(path, self._entry_folder):
            raise PermissionError(errno.EPERM, "it holds the backups of this very command")
        return False

    def _give_up(self, tracee: Tracee, path: str, state: FileState) -> None:
        """Stops saving a file that is being shredded, since a copy would defeat that."""
        is_temporary = self._recorder.is_new(path, state) and not self._recorder.has_backup_of(path)
        if tracee.program in _SHREDDERS and not is_temporary:
            self.shredded.setdefault(path, Shredded(path, state.inode, state.mtime))
            self._recorder.give_up(path, state)

    def _allow_unsaved(self, why: str) -> int:
        try:
            self._recorder.note_gap(why)
            self._recorder.commit()
        except OSError as error:
            self._recorder.cancel()
            return error.errno or errno.EIO
        return GO

    def _note_refusal(self, request: Request, error: OSError) -> None:
        path = request.where.path
        if request.do is Do.RENAME and error.errno != errno.EPERM:
            path = request.other.path
        needed = path if request.do is Do.OPEN and os.path.lexists(path) else os.path.dirname(path)
        rights = os.W_OK if needed == path else os.W_OK | os.X_OK
        would_fail_anyway = error.errno == errno.EACCES and not os.access(needed, rights)
        if not would_fail_anyway and len(self.refused) < _MAX_REFUSALS:
            self.refused.append(describe(OSError(error.errno, error.strerror, path)))


def _go(must_see_end: bool) -> int:
    return GO_AND_TELL if must_see_end else GO_ALONE


def _has_lost_rights(tracee: Tracee) -> bool:
    try:
        return loses_rights(tracee.executable(), tracee.pid)
    except OSError as error:  # hardly any but a setuid program may be run and not read
        return isinstance(error, PermissionError) and bool(os.geteuid())


def _only_appends(flags: int) -> bool:
    return flags & (os.O_ACCMODE | os.O_APPEND) == os.O_WRONLY | os.O_APPEND


def _is_touch(tracee: Tracee) -> bool:
    """touch opens a file for writing only to set its times, which is a call of its own."""
    return os.readlink(f"/proc/{tracee.pid}/exe") in ("/usr/bin/touch", "/bin/touch")
