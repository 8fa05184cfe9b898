"""A helper process that passes a command's output on, and keeps its start and its end."""

import os
import select
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from ai_cli.core.formatting import OUTPUT_GAP
from ai_cli.run.posix.helper import Helper

if TYPE_CHECKING:
    from ai_cli.run.posix.terminal_link import TerminalLink

HEAD = TAIL = 4 << 10
_CHUNK = 1 << 16
_BACKLOG = 1 << 20  # bytes: more than a pipe holds, and an end to waiting for a job that never falls silent
_SOONEST, _LATEST = 0.0005, 0.03  # seconds between looks at a terminal, whose modes often change after output


def start_relay(target: int, is_linked: bool) -> tuple[int, Callable[[], bytes]]:
    """Gives a descriptor to write to in place of `target`, and a function that fetches what was kept.

    If a terminal `is_linked`, its modes, size and keys are passed on too.
    """
    link = None
    if not os.isatty(target):
        source, sink = os.pipe()
    elif is_linked:
        from ai_cli.run.posix.terminal_link import TerminalLink

        source, sink = _terminal_like(target)
        link = TerminalLink(target, source, os.ttyname(sink))
    else:
        source, sink = _terminal_like(target)
    (asked, asking), (answered, answering) = os.pipe(), os.pipe()
    Helper(lambda _: _Relay(source, target, link).run(asked, answering)).close()
    os.close(source)
    os.close(answering)

    def finish() -> bytes:
        os.write(asking, b"?")
        os.close(asked)
        os.close(asking)
        with open(answered, "rb") as answer:
            return answer.read()

    return sink, finish


def written_to(stream: int, start: int) -> bytes:
    """What a relay would have kept of a file, from `start` on. Raises `OSError`."""
    with open(f"/dev/fd/{stream}", "rb") as file:
        rest = max(start + HEAD, os.fstat(stream).st_size - TAIL)
        head, tail = os.pread(file.fileno(), HEAD, start), os.pread(file.fileno(), TAIL, rest)
    return _both_ends(head, tail, rest > start + HEAD)


def _both_ends(head: bytes, tail: bytes, is_cut: bool) -> bytes:
    """Cuts at line ends, since half a secret would escape masking."""
    return (
        head.rpartition(b"\n")[0] + OUTPUT_GAP.encode() + tail.partition(b"\n")[2] if is_cut else head + tail
    )


def _terminal_like(terminal: int) -> tuple[int, int]:
    import termios

    modes, size = termios.tcgetattr(terminal), termios.tcgetwinsize(terminal)
    modes[1] &= ~termios.OPOST  # the real terminal turns newlines
    reading, writing = os.openpty()
    termios.tcsetattr(writing, termios.TCSANOW, modes)
    termios.tcsetwinsize(writing, size)
    return reading, writing


class _Relay:
    def __init__(self, source: int, target: int, link: "TerminalLink | None") -> None:
        self._source, self._target, self._link = source, target, link
        self._head = self._tail = b""
        self._count = 0
        self._is_open = True

    def run(self, asked: int, answering: int) -> None:
        """Stays for as long as any background job can write, and holds nothing else open meanwhile."""
        os.setsid()
        os.chdir("/")
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {
            self._source,
            self._target,
            asked,
            answering,
        }:
            with suppress(OSError):
                os.close(descriptor)
        self._follow(asked)
        limit = self._count + _BACKLOG
        while self._is_open and self._count < limit and select.select([self._source], [], [], 0)[0]:
            self._pass_on()
        if self._link:
            self._link.finish()
        with suppress(BrokenPipeError), open(answering, "wb") as answer:
            answer.write(_both_ends(self._head, self._tail, self._count > HEAD + TAIL))
        self._link = None  # the terminal is the next program's now
        while self._is_open:
            self._pass_on()

    def _follow(self, asked: int) -> None:
        """Until the command has ended, or its output's reader has."""
        link, seconds = self._link, _SOONEST
        # The writing end of a pipe turns readable when its reader leaves.
        gone = [self._target] if _is_write_only_pipe(self._target) else []
        while self._is_open:
            keys = [self._target] if link and link.wants_keys() else []
            ready = select.select([self._source, asked, *gone, *keys], [], [], seconds if link else None)[0]
            seconds = _SOONEST if ready else min(2 * seconds, _LATEST)
            if asked in ready:
                return
            if self._source in ready:
                self._pass_on()
            elif link:
                link.update()
            if self._target in ready and link:
                link.pass_keys()
            elif self._target in ready:
                self._is_open = False

    def _pass_on(self) -> None:
        try:
            data = rest = os.read(self._source, _CHUNK)
            if self._link:
                self._link.update()
            self._count += len(data)
            room = HEAD - len(self._head)
            self._head += data[:room]
            self._tail = (self._tail + data[max(room, len(data) - TAIL) :])[-TAIL:]
            while rest:
                select.select([], [self._target], [])
                rest = rest[os.write(self._target, rest) :]
        except OSError:  # as a pseudo-terminal reports its end
            data = b""
        self._is_open = bool(data)


def _is_write_only_pipe(descriptor: int) -> bool:
    import fcntl

    is_write_only = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_WRONLY
    return is_write_only and stat.S_ISFIFO(os.fstat(descriptor).st_mode)
