"""Follows a process and all its descendants, and lets their filtered calls through one at a time.

One at a time is what makes a journal exact: nothing else can change a path between the look at it
and the call. Seccomp's user notification is quicker, but can't tell when a call has ended.
"""

import ctypes
import errno
import os
import signal
import struct
import time
from collections import deque
from collections.abc import Callable, Sequence

from ai_cli.run.linux import kernel, registers, seccomp
from ai_cli.run.linux.cpu_pinning import CpuPinning
from ai_cli.run.linux.injection import Injection
from ai_cli.run.linux.leak_checks import LEAK_CHECK_CALLS, LeakChecks
from ai_cli.run.linux.listener import ASK_AGAIN, DONE, GO, GO_ALONE, STOP_AT_WRITES, Listener
from ai_cli.run.linux.tracee import Tracee

_CONT, _SYSCALL, _GETEVENTMSG = 7, 24, 0x4201
_SEIZE, _LISTEN, _GET_SYSCALL_INFO = 0x4206, 0x4208, 0x420E
# TRACESYSGOOD, FORK, VFORK, CLONE, EXEC, SECCOMP; and EXITKILL, or a stopped call would go on unsaved.
_OPTIONS = 0x01 | 0x02 | 0x04 | 0x08 | 0x10 | 0x80 | 0x100000
_FORK_EVENTS = (1, 2, 3)
_EVENT_EXEC, _EVENT_SECCOMP, _EVENT_STOP = 4, 7, 128
_AT_A_CALL = _EVENT_SECCOMP << 16 | signal.SIGTRAP << 8 | 0x7F
_CALL_ENDED = signal.SIGTRAP | 0x80
_STOPPING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
_WAIT_FOR_THREADS_TOO = 0x40000000
_ENTRY = struct.Struct("4xI16xQ6Q")  # of ptrace_syscall_info: architecture, number and arguments
_EXIT = struct.Struct("24xq")

_ptrace = kernel.libc.ptrace


class Tracer:
    """It reaps every child of this process, so it needs a process of its own.

    Unless the listener `needs_results`, a process that is alone isn't stopped again as a call ends.
    Nothing can overtake it, and its next stop shows that the call is over.
    """

    def __init__(
        self,
        listener: Listener,
        child_main: Callable[[], object],
        needs_results: bool = True,
        core: CpuPinning | None = None,
        write_rules: Sequence[seccomp.Rule] = (),
    ) -> None:
        self._write_rules = write_rules
        self._injections: dict[int, Injection] = {}
        self._injecting: Injection | None = None
        self._needs_results = needs_results
        self._core = core
        self.status: int | None = None  # the first process's, once it has ended
        self.is_idle = False  # a signal's handler may look at the listener
        self._listener = listener
        self._waiting: deque[int] = deque()
        self._put_off: list[int] = []
        self._leak_checks = LeakChecks()
        self._in_call: int | None = None
        self._tracee = self._caller = Tracee(0)
        self._info = ctypes.create_string_buffer(88)
        self._first = _start(child_main)
        self.alive = {self._first}
        self.creators: dict[int, int] = {}  # of each process and thread but the first

    def follow_first(self) -> int:
        while self.status is None:
            self._step(may_block=True)
        return self.status

    def follow_rest(self, seconds: float | None = None) -> bool:
        """Whether the last descendant ended in time."""
        deadline = None if seconds is None else time.monotonic() + seconds
        try:
            while deadline is None or time.monotonic() < deadline:
                self._step(may_block=deadline is None)
        except ChildProcessError:
            return True
        return False

    def _step(self, may_block: bool) -> None:
        released = self._leak_checks.released
        pid, status = released.pop() if released else self._wait(may_block and not self._put_off)
        if pid:
            self._handle(pid, status)
        if self._put_off:
            self._waiting += self._put_off
            self._put_off.clear()
        while self._waiting and self._in_call is None:
            self._admit(self._waiting.popleft())

    def _wait(self, may_block: bool) -> tuple[int, int]:
        self.is_idle = True
        try:
            found = os.waitpid(-1, _WAIT_FOR_THREADS_TOO | (0 if may_block else os.WNOHANG))
            if not found[0]:
                time.sleep(0.001)
            return found
        finally:
            self.is_idle = False

    def _handle(self, pid: int, status: int) -> None:
        stop, event = (status >> 8) & 0xFF, status >> 16
        is_stopped = status & 0xFF == 0x7F
        self.alive.add(pid)
        if pid == self._in_call:
            self._end_call(self._result(pid) if is_stopped and stop == _CALL_ENDED else None)
        if not is_stopped:
            self.alive.discard(pid)
            self._forget(pid)
            if pid == self._first and self.status is None:
                self.status = os.waitstatus_to_exitcode(status)
        elif pid in self._leak_checks.held:
            self._leak_checks.held[pid] = status
        elif event == _EVENT_SECCOMP:
            self._waiting.append(pid)
        elif event == _EVENT_STOP and stop in _STOPPING:
            _ptrace(_LISTEN, pid, 0, 0)  # Ctrl-Z: it stays stopped until SIGCONT
        else:
            if event in _FORK_EVENTS:
                self.alive.add(child := _new_child_of(pid))
                self.creators[child] = pid
                self._leak_checks.note_fork(child, pid)
            elif event == _EVENT_EXEC:
                self._forget(pid)
                self._listener.on_exec(self._tracee_of(pid))
            if self._core and event in (_EVENT_STOP, _EVENT_EXEC):
                self._core.before_start(pid)
            _ptrace(_CONT, pid, 0, 0 if event or stop == _CALL_ENDED else stop)

    def _admit(self, pid: int) -> None:
        if pid in self._leak_checks.held:
            self._leak_checks.held[pid] = _AT_A_CALL
            return
        if _ptrace(_GET_SYSCALL_INFO, pid, len(self._info), self._info) < 0:
            os.kill(pid, signal.SIGKILL)  # it is dying already, or this kernel can't show us the call
            return
        entry = _ENTRY.unpack_from(self._info)
        number = entry[1] if entry[0] == seccomp.ARCHITECTURE else None
        if self._core:
            self._core.before_call(pid, number)
        self._caller = tracee = self._tracee_of(pid)
        tracee.stops_at_writes = self._injections[pid].succeeded if pid in self._injections else None
        answer = (
            self._leak_checks.before_call(tracee, number, entry[2:]) if number in LEAK_CHECK_CALLS else None
        )
        if answer is None:
            answer = self._listener.before_call(tracee, number, entry[2:])
        if answer == ASK_AGAIN:
            self._put_off.append(pid)
            return
        if answer == DONE or answer > GO:
            registers.skip_call(pid, -answer if answer > GO else tracee.result or 0)
            answer = GO
        if answer == STOP_AT_WRITES:
            self._injecting = self._injections.setdefault(pid, Injection(pid, self._write_rules))
            self._injecting.begin_turn()
        if answer < GO:
            self._in_call = pid
        awaits_end = answer < GO and (answer != GO_ALONE or self._needs_results or self.alive != {pid})
        if _ptrace(_SYSCALL if awaits_end else _CONT, pid, 0, 0) < 0 and answer < GO:
            self._end_call(-errno.EINTR)  # it was killed as it waited, so the call is never made

    def _end_call(self, result: int | None) -> None:
        injection, self._injecting, self._in_call = self._injecting, None, None
        if not injection:
            self._caller.result = result
            self._listener.after_call(result and max(0, -result))
        elif result is not None:
            injection.end_turn(result)

    def _result(self, pid: int) -> int | None:
        if _ptrace(_GET_SYSCALL_INFO, pid, len(self._info), self._info) < 0:
            return None
        result: int = _EXIT.unpack_from(self._info)[0]
        return result

    def _tracee_of(self, pid: int) -> Tracee:
        if self._tracee.pid != pid:
            self._tracee.close()
            self._tracee = Tracee(pid)
        return self._tracee

    def _forget(self, pid: int) -> None:
        self._injections.pop(pid, None)
        self._leak_checks.forget(pid)
        if self._tracee.pid == pid:
            self._tracee.close()
        for queue in (self._waiting, self._put_off):
            if pid in queue:
                queue.remove(pid)


def _start(child_main: Callable[[], object]) -> int:
    """Forks a child that does nothing until it is traced."""
    gate, opener = os.pipe()
    pid = os.fork()
    if not pid:
        try:
            os.close(opener)
            if os.read(gate, 1):
                child_main()
        except OSError as error:
            os.write(2, os.fsencode(f"ai-cli: the command could not be started: {error}\n"))
        finally:
            os._exit(126)
    os.close(gate)
    with open(opener, "wb", buffering=0) as go:
        _seize(pid)
        go.write(b"!")
    return pid


def _new_child_of(pid: int) -> int:
    child = ctypes.c_ulong()
    _ptrace(_GETEVENTMSG, pid, 0, ctypes.byref(child))
    return child.value


def _seize(pid: int) -> None:
    if _ptrace(_SEIZE, pid, 0, _OPTIONS) < 0:
        raise OSError(ctypes.get_errno(), "ptrace is not allowed here")
