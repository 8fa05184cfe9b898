"""Decides, for each stopped call, what the journal must hold before it may go on."""

import errno
import os
import stat
from contextlib import suppress

from ai_cli.errors import describe
from ai_cli.run.linux.calls import READERS, WRITING, Do, Request
from ai_cli.run.linux.tracee import OpaqueError, Tracee, Where
from ai_cli.run.linux.tracer import GO, GO_ALONE
from ai_cli.run.report import NOT_WATCHED
from ai_cli.undo.recorder import END, Recorder
from ai_cli.undo.state import WHOLE_DIGEST_LIMIT, Inode, is_folder, observe, read_state
from ai_cli.undo.vigil import Vigil
from ai_cli.wording import is_within

_MAX_REFUSALS = 20


class Saver:
    def __init__(self, recorder: Recorder, entry_folder: str, inherited: set[Inode]) -> None:
        self.refused: list[str] = []
        self.setuid_programs: set[str] = set()
        self.vigil = Vigil()
        self._recorder = recorder
        self._entry_folder = entry_folder
        self._inherited = inherited
        self._ignored = (*NOT_WATCHED, os.path.dirname(entry_folder) + "/")

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        request = None
        try:
            if number is None:
                return self._let_escape(f"{tracee.program} is built for another architecture")
            reader = READERS.get(number)  # the command may have a filter of its own that stops others
            request = reader(tracee, arguments) if reader else None
            return self._save(tracee, request) if request else GO
        except OpaqueError:
            return self._let_escape(f"{tracee.program} hides its memory, so what it changed is not known")
        except OSError as error:
            self._recorder.cancel()
            if request:
                self._note_refusal(request, error)
            return error.errno or errno.EIO

    def after_call(self, error: int | None) -> None:
        if error is None:
            self._recorder.conclude()
        elif error:
            self._recorder.cancel()
        else:
            self._recorder.commit()

    def on_exec(self, tracee: Tracee) -> None:
        with suppress(OSError):
            program = os.stat(f"/proc/{tracee.pid}/exe")
            if program.st_mode & stat.S_ISUID and os.geteuid() not in (0, program.st_uid):
                self.setuid_programs.add(tracee.program)

    def _save(self, tracee: Tracee, request: Request) -> int:
        do, where, other, number = request
        if do is Do.EVADE:
            self._recorder.note_gap(f"{tracee.program} changed how it sees the file system")
        elif do in (Do.RENAME, Do.EXCHANGE):
            self._save_rename(do, where, other)
        elif do is Do.LINK:
            self._counts(where)
            if self._counts(other):
                self._recorder.before_create(other.path)
        elif (do is Do.OPEN and not number & WRITING) or not self._counts(where):
            return GO
        elif do is Do.OPEN:
            return self._save_open(tracee, where.path, number)
        elif do is Do.OVERWRITE:
            self._recorder.before_write(where.path, number)
            self._recorder.commit()  # such a call can fail with half its work done
        elif do is Do.REMOVE:
            self._recorder.before_remove(where.path)
        elif do is Do.CREATE:
            self._recorder.before_create(where.path)
        else:
            self._recorder.before_attributes(where.path)
        return GO_ALONE

    def _save_open(self, tracee: Tracee, path: str, flags: int) -> int:
        state = read_state(path)
        if not state:
            if flags & os.O_CREAT:
                self._recorder.before_filling(path)
        elif not state.is_file:
            # Opening a FIFO waits for its other end, which may be in the queue behind it.
            return GO_ALONE if is_folder(state) or state.target else GO
        elif flags & os.O_CREAT and flags & os.O_EXCL:
            pass
        elif flags & os.O_TRUNC:
            self._recorder.before_write(path)
        elif flags & os.O_ACCMODE == os.O_WRONLY and flags & os.O_APPEND:
            self._recorder.before_write(path, END)
        elif flags & os.O_ACCMODE and not (state.size > WHOLE_DIGEST_LIMIT and _is_touch(tracee)):
            self._recorder.before_write(path)
        return GO_ALONE

    def _save_rename(self, do: Do, source: Where, destination: Where) -> None:
        if any(end.path and is_within(self._entry_folder, end.path) for end in (source, destination)):
            raise PermissionError(errno.EPERM, "it holds the backups of this very command")
        if not (self._counts(source) | self._counts(destination)):
            return
        if is_folder(observe(source.path)) or do is Do.EXCHANGE:
            self.vigil.forget()
        if do is Do.RENAME:
            self._recorder.before_rename(source.path, destination.path)
        else:
            self._recorder.before_exchange(source.path, destination.path)

    def _counts(self, where: Where) -> bool:
        path, opened = where
        if opened:
            if opened in self._inherited:  # the redirect of whoever called us, not the command's
                return False
            self._recorder.before_reaching_deleted(opened)
        if not path:
            return False
        if not path.startswith(self._ignored):
            self.vigil.before_change(path)
            return True
        if is_within(path, self._entry_folder):
            raise PermissionError(errno.EPERM, "it holds the backups of this very command")
        return False

    def _let_escape(self, why: str) -> int:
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
        would_fail_anyway = error.errno == errno.EACCES and not os.access(needed, os.W_OK | os.F_OK)
        if not would_fail_anyway and len(self.refused) < _MAX_REFUSALS:
            self.refused.append(describe(OSError(error.errno, error.strerror, path)))


def _is_touch(tracee: Tracee) -> bool:
    """touch opens a file for writing only to set its times, which is a call of its own."""
    return os.readlink(f"/proc/{tracee.pid}/exe") in ("/usr/bin/touch", "/bin/touch")
