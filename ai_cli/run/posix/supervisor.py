"""A process that supervises a command: it enforces the time limit and collects the output.

It alone holds the clock and reads the output, so both work the same whether the command is watched,
confined, both or neither.
"""

import os
import select
import signal
import time
from contextlib import suppress
from typing import NoReturn

from ai_cli.core.errors import INTERRUPTED
from ai_cli.core.formatting import size_text
from ai_cli.run.executor import shell_status

TIMED_OUT = 124
KEPT_AT_EACH_END = 512 << 10
_MARGIN = 16 << 10
_TICK_SECONDS = 0.2
_ENDING = (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP)


def fork_supervised(seconds: float, kept: int, notes: int) -> None:
    """Returns only in the child. Its output ends up in the file `kept`, and why it was ended in `notes`."""
    (output, commands_end), (signals, wakeup) = os.pipe(), os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, *_ENDING):
        signal.signal(number, lambda *_: None)
    if command := os.fork():
        os.close(commands_end)
        _supervise(command, output, signals, seconds, kept, notes)
    signal.set_wakeup_fd(-1)
    os.setsid()
    os.dup2(commands_end, 1)
    os.dup2(commands_end, 2)


def keep_only_output() -> None:
    """Gives the command no input and closes our descriptors. Call it just before the command starts."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))


def note(notes: int, what: str) -> None:
    os.write(notes, os.fsencode(what) + b"\0")


def _supervise(command: int, output: int, signals: int, seconds: float, kept: int, notes: int) -> NoReturn:
    ends, deadline = _Ends(), time.monotonic() + seconds
    listening, status = [output, signals], None
    while status is None:
        ready = select.select(listening, [], [], _TICK_SECONDS)[0]
        if output in ready and not ends.read(output):
            listening.remove(output)
        is_told_to_end = signals in ready and not set(_ENDING).isdisjoint(os.read(signals, 256))
        if is_told_to_end or not _is_locked(notes):
            note(notes, "interrupt")
            status = INTERRUPTED
        elif (ended := os.waitpid(command, os.WNOHANG))[0]:
            status = shell_status(os.waitstatus_to_exitcode(ended[1]))
        elif time.monotonic() > deadline:
            note(notes, "time")
            status = TIMED_OUT
    _end_group(command)
    deadline = time.monotonic() + 1  # what has left the group may write for ever
    while time.monotonic() < deadline and select.select([output], [], [], 0)[0] and ends.read(output):
        pass
    with open(kept, "wb") as file:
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
        if not self._dropped:
            return bytes(self._kept)
        # Half a secret would not be recognised, so the cut falls between lines where it can.
        head, tail = self._kept[:KEPT_AT_EACH_END], self._kept[KEPT_AT_EACH_END:]
        end, start = head.rfind(b"\n", -_MARGIN), tail.find(b"\n", 0, _MARGIN) + 1
        gap = f"\n[{size_text(self._dropped)} of output were not kept]\n"
        return bytes(head[:end] + gap.encode() + tail[start:])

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
