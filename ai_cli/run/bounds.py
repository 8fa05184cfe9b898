"""Runs a command that nobody attends: no input, no terminal, a time limit, and bounded output.

A supervisor stands between the command and whoever forked it. It alone holds the clock and reads the
output, so both work the same whether the command is watched, confined, both or neither.
"""

from __future__ import annotations

import os
import select
import signal
import sys
import tempfile
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple, NoReturn

from ai_cli.errors import INTERRUPTED, AiCliError
from ai_cli.run.executor import Launch, become, leaving_interrupts_to_the_command, shell_status
from ai_cli.run.fence import Fence
from ai_cli.wording import size_text

if TYPE_CHECKING:
    from ai_cli.run.linux.tracer import Listener

TIMED_OUT = 124
KEPT_AT_EACH_END = 512 << 10
_NOT_STARTED = 126
_TICK_SECONDS = 0.2
if sys.platform != "win32":
    _ENDING = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


class Captured(NamedTuple):
    output: str  # standard output and error, in the order written
    ended_by: Literal["", "time", "interrupt"] = ""
    guards_met: tuple[str, ...] = ()


def has_sandbox() -> bool:
    if sys.platform != "linux":
        return False
    from ai_cli.run.linux.confinement import can_confine

    return can_confine()


class Bounds:
    """For one run. Unless it `may_write`, a sandbox leaves it only the temporary folder."""

    def __init__(self, fence: Fence, seconds: float, may_write: bool = True) -> None:
        self._fence = fence if may_write else fence._replace(folders=())
        self._seconds = seconds
        self._output, self._notes = _scratch_file(), _scratch_file()
        if sys.platform != "win32":
            # No fork inherits this lock, and it goes when its owner dies, reaped or not.
            os.lockf(self._notes, os.F_LOCK, 0)

    def run(self, launch: Launch) -> int:
        """With no journal."""
        if sys.platform == "win32":
            raise AiCliError("the agent can't run commands on Windows; it can in WSL")
        argv = launch.argv()
        with leaving_interrupts_to_the_command():
            if sys.platform == "linux" and self._fence.has_sandbox:
                from ai_cli.run.linux.confinement import run_guarded

                return run_guarded(self.enter, lambda: become(launch, argv), self.guard(None))
            if not (supervisor := os.fork()):
                try:
                    self.enter()
                    become(launch, argv)
                finally:
                    os._exit(_NOT_STARTED)
            return shell_status(os.waitstatus_to_exitcode(os.waitpid(supervisor, 0)[1]))

    def enter(self) -> None:
        """Makes a forked process the supervisor. Returns in a descendant, which is to become the command."""
        (output, commands_end), (signals, wakeup) = os.pipe(), os.pipe()
        os.set_blocking(wakeup, False)
        signal.set_wakeup_fd(wakeup)
        for number in (signal.SIGCHLD, *_ENDING):
            signal.signal(number, lambda *_: None)
        if command := os.fork():
            os.close(commands_end)
            self._supervise(command, output, signals)
        signal.set_wakeup_fd(-1)
        os.setsid()
        os.dup2(commands_end, 1)
        os.dup2(commands_end, 2)
        if sys.platform == "linux" and self._fence.has_sandbox:
            from ai_cli.run.linux.confinement import confine

            confine(self._fence)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))

    def guard(self, saver: Listener | None) -> Listener:
        from ai_cli.run.linux.confinement import Guard

        return Guard(self._fence, saver, self._note)

    def collect(self) -> Captured:
        """Once, when the run is over."""
        output, notes = _drain(self._output), os.fsdecode(_drain(self._notes)).split("\0")
        guards = tuple(dict.fromkeys(note for note in notes if os.path.isabs(note)))
        text = output.decode(errors="replace")
        return Captured(
            text, "time" if "time" in notes else "interrupt" if "interrupt" in notes else "", guards
        )

    def _note(self, what: str) -> None:
        os.write(self._notes, os.fsencode(what) + b"\0")

    def _supervise(self, command: int, output: int, signals: int) -> NoReturn:
        ends, deadline = _Ends(), time.monotonic() + self._seconds
        listening, status = [output, signals], None
        while status is None:
            ready = select.select(listening, [], [], _TICK_SECONDS)[0]
            if output in ready and not ends.read(output):
                listening.remove(output)
            is_told_to_end = signals in ready and not set(_ENDING).isdisjoint(os.read(signals, 256))
            if is_told_to_end or not _is_locked(self._notes):
                self._note("interrupt")
                status = INTERRUPTED
            elif (ended := os.waitpid(command, os.WNOHANG))[0]:
                status = shell_status(os.waitstatus_to_exitcode(ended[1]))
            elif time.monotonic() > deadline:
                self._note("time")
                status = TIMED_OUT
        _end_group(command)
        deadline = time.monotonic() + 1  # what has left the group may write for ever
        while time.monotonic() < deadline and select.select([output], [], [], 0)[0] and ends.read(output):
            pass
        with open(self._output, "wb") as file:
            file.write(ends.joined())
        os._exit(status)


class _Ends:
    """The head and the tail of a stream."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._dropped = 0

    def read(self, descriptor: int) -> bool:
        chunk = os.read(descriptor, 1 << 16)
        self._kept += chunk
        if len(self._kept) > 4 * KEPT_AT_EACH_END:
            self._drop_middle()
        return bool(chunk)

    def joined(self) -> bytes:
        self._drop_middle()
        gap = f"\n[{size_text(self._dropped)} of output were not kept]\n" if self._dropped else ""
        return bytes(self._kept[:KEPT_AT_EACH_END] + gap.encode() + self._kept[KEPT_AT_EACH_END:])

    def _drop_middle(self) -> None:
        self._dropped += max(0, len(self._kept) - 2 * KEPT_AT_EACH_END)
        del self._kept[KEPT_AT_EACH_END:-KEPT_AT_EACH_END]


def _end_group(leader: int) -> None:
    with suppress(ChildProcessError):
        if not os.waitpid(leader, os.WNOHANG)[0]:
            os.kill(leader, signal.SIGKILL)  # it may not have made its group yet
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    with suppress(ChildProcessError):
        os.waitpid(leader, 0)


def _is_locked(descriptor: int) -> bool:
    try:
        os.lockf(descriptor, os.F_TLOCK, 0)
    except OSError:
        return True
    return False


def _scratch_file() -> int:
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _drain(descriptor: int) -> bytes:
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read()
