"""Lets LeakSanitizer, which ends every program built with `-fsanitize=address`, work under a tracer.

It starts a task that attaches to each thread, reads its registers, and detaches. A thread has only one
tracer, and to let go of it would leave its calls unsaved, so those requests are carried out for the task.
"""

import errno
import os
import signal
import struct
from contextlib import suppress

from ai_cli.run.linux import kernel, registers
from ai_cli.run.linux.listener import ASK_AGAIN, DONE, GO
from ai_cli.run.linux.seccomp import TRACE, Rule, When, native
from ai_cli.run.linux.tracee import OpaqueError, Tracee

PTRACE, _CLONE, _WAIT = (101, 117), (56, 220), (61, 260)
ATTACH, _GET_REGISTERS, _DETACH, _INTERRUPT = 16, 12, 17, 0x4207
_SHARING_MEMORY, _UNTRACED = 0x100, 0x800000
_ANY_CHILD = 0x40000000
_STOPPED = struct.pack("i", signal.SIGSTOP << 8 | 0x7F)

LEAK_CHECK_CALLS = {native(numbers) for numbers in (PTRACE, _CLONE, _WAIT)}
LEAK_CHECK_RULES = [
    Rule(_CLONE, TRACE, When(0, _UNTRACED)),
    Rule(_WAIT, TRACE, When(2, value=_ANY_CHILD)),
    *(Rule(PTRACE, TRACE, When(0, value=n)) for n in (ATTACH, _GET_REGISTERS, registers.GET_SET, _DETACH)),
]


class LeakChecks:
    """The tracer leaves a `held` thread's next stop here, and handles it once that is `released`."""

    def __init__(self) -> None:
        self.held: dict[int, int | None] = {}  # each thread's status, once it has stopped
        self.released: list[tuple[int, int]] = []
        self._starting: set[int] = set()
        self._checked: dict[int, int] = {}  # for each checking task, the thread that started it
        self._attached: dict[int, dict[int, int]] = {}  # and its threads, by the ids that it knows

    def note_fork(self, pid: int, creator: int) -> None:
        if creator in self._starting:
            self._starting.remove(creator)
            self._checked[pid], self._attached[pid] = creator, {}

    def forget(self, pid: int) -> None:
        self._starting.discard(pid)
        self.held.pop(pid, None)
        if self._checked.pop(pid, None):
            for thread in self._attached.pop(pid).values():
                self._release(thread)

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int | None:
        """As a listener's, or `None` for a call that is no part of a check."""
        if number == native(_CLONE) and arguments[0] & _UNTRACED:
            registers.set_first_argument(tracee.pid, arguments[0] & ~_UNTRACED)
            if arguments[0] & _SHARING_MEMORY:
                self._starting.add(tracee.pid)
            return GO
        if tracee.pid not in self._checked or number == native(_CLONE):
            return None
        try:
            if number == native(_WAIT):
                return self._wait(tracee, arguments[0] & 0xFFFFFFFF, arguments[1])
            return self._request(tracee, arguments[0], arguments[1] & 0xFFFFFFFF, *arguments[2:4])
        except OpaqueError:
            return errno.EPERM
        except OSError as error:
            return error.errno or errno.EIO

    def _wait(self, task: Tracee, known_as: int, status_at: int) -> int | None:
        if known_as not in self._attached[task.pid]:
            return None
        if status_at:
            task.write(status_at, _STOPPED)
        task.result = known_as
        return DONE

    def _request(self, task: Tracee, request: int, known_as: int, kind: int, address: int) -> int | None:
        attached = self._attached[task.pid]
        task.result = 0
        if request == ATTACH:
            return self._attach(task.pid, known_as)
        if not (thread := attached.get(known_as)):
            return None
        if request == _DETACH:
            self._release(attached.pop(known_as))
        elif request == _GET_REGISTERS:
            task.write(address, registers.read(thread, registers.GENERAL))
        elif request == registers.GET_SET:
            start, size = struct.unpack("QQ", task.read(address, 16).ljust(16, b"\0"))
            task.write(start, values := registers.read(thread, kind, size))
            task.write(address, struct.pack("QQ", start, len(values)))
        else:
            return None
        return DONE

    def _attach(self, task: int, known_as: int) -> int:
        attached = self._attached[task]
        if known_as not in attached:
            if not (thread := _living_thread(self._checked[task], known_as)):
                return errno.ESRCH
            kernel.ptrace(_INTERRUPT, thread)
            attached[known_as], self.held[thread] = thread, None
        if (thread := attached[known_as]) in self.held and self.held[thread] is not None:
            return DONE
        if thread in self.held and _is_alive(thread):
            return ASK_AGAIN
        self._release(attached.pop(known_as))
        return errno.ESRCH

    def _release(self, thread: int) -> None:
        if (status := self.held.pop(thread, None)) is not None:
            self.released.append((thread, status))


def _living_thread(sibling: int, known_as: int) -> int | None:
    """In a sandbox, a thread knows itself by another id."""
    threads = sorted(map(int, os.listdir(f"/proc/{sibling}/task")), key=lambda thread: thread != known_as)
    for thread in threads:
        with suppress(OSError):
            if int(kernel.status_of(thread)["NSpid"].split()[-1]) == known_as:
                return thread if _is_alive(thread) else None
    return None


def _is_alive(thread: int) -> bool:
    """A first thread that has ended stays as a zombie, and never stops."""
    with suppress(OSError):
        return kernel.status_of(thread)["State"][0] not in "ZX"
    return False
