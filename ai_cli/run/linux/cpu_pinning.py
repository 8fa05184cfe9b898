"""Pins the tracer and a process that it stops often to the same CPU core.

The two only ever take turns, and waking another core for each turn can take longer than all their work.
The command must not find out, or `make -j$(nproc)` would run one job: a process gets all its cores back
before it asks for them, and so do its children.
"""

import os
from contextlib import suppress

from ai_cli.run.linux import kernel
from ai_cli.run.linux.seccomp import TRACE, Rule, native

_SET_CORES, _GET_CORES = (203, 122), (204, 123)  # sched_setaffinity and sched_getaffinity
_SETTING, _GETTING = native(_SET_CORES), native(_GET_CORES)
_CALLS_IN_A_ROW = 8

CORE_RULES = [Rule(_SET_CORES, TRACE), Rule(_GET_CORES, TRACE)]


class CpuPinning:
    """For a command under `CORE_RULES`. Call `unpin` now and then, since its calls may have ended."""

    def __init__(self) -> None:
        self._all_cores = os.sched_getaffinity(0)
        self._caller, self._calls = 0, 0
        self._has_shared = False
        self._command_chooses = False  # it sets its cores itself, so they are left alone

    def before_call(self, pid: int, number: int | None) -> None:
        if pid != self._caller or number in (_SETTING, _GETTING):
            self.unpin()
            self._caller = pid
            self._command_chooses |= number == _SETTING
            return
        self._calls += 1
        if self._calls == _CALLS_IN_A_ROW and not self._command_chooses:
            self._has_shared = True
            _confine({kernel.libc.sched_getcpu()}, 0, pid)

    def unpin(self) -> None:
        if self._calls >= _CALLS_IN_A_ROW and not self._command_chooses:
            _confine(self._all_cores, 0, self._caller)
        self._calls = 0

    def before_start(self, pid: int) -> None:
        """Gives all cores back to a new process, thread or program, which may have inherited just one."""
        if self._has_shared and not self._command_chooses:
            _confine(self._all_cores, pid)


def _confine(cores: set[int], *pids: int) -> None:
    for pid in pids:
        with suppress(OSError):  # it may have ended
            os.sched_setaffinity(pid, cores)
