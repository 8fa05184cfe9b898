"""A helper process that passes a command's standard error on, and keeps its start and its end."""

import os
import select
from contextlib import suppress

HEAD, TAIL = 1 << 10, 3 << 10
_CHUNK = 1 << 16
_BACKLOG = 16  # chunks: more than a pipe holds, and an end to waiting for a job that never falls silent


def terminal_like(terminal: int) -> tuple[int, int]:
    import termios
    import tty

    reading, writing = os.openpty()
    tty.setraw(writing)  # the real terminal turns newlines
    termios.tcsetwinsize(writing, termios.tcgetwinsize(terminal))
    return reading, writing


def relay(source: int, asked: int, answering: int) -> None:
    """Stays for as long as any background job can write, and holds nothing else open meanwhile."""
    os.setsid()
    os.chdir("/")
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {2, source, asked, answering}:
        with suppress(OSError):
            os.close(descriptor)
    extract, is_open = _Extract(), True
    while is_open and asked not in select.select([source, asked], [], [])[0]:
        is_open = extract.pass_on(source)
    for _ in range(_BACKLOG):
        is_open = is_open and (not select.select([source], [], [], 0)[0] or extract.pass_on(source))
    with suppress(BrokenPipeError), open(answering, "wb") as answer:
        answer.write(extract.whole())
    while is_open:
        is_open = extract.pass_on(source)


class _Extract:
    def __init__(self) -> None:
        self._head = self._tail = b""
        self._is_cut = False

    def pass_on(self, source: int) -> bool:
        """Copies one chunk to stderr.

        Returns False at the end, which a pseudo-terminal reports as an error.
        """
        try:
            data = rest = os.read(source, _CHUNK)
            while rest:
                select.select([], [2], [])
                rest = rest[os.write(2, rest) :]
        except OSError:
            return False
        room = HEAD - len(self._head)
        self._head += data[:room]
        tail = self._tail + data[room:]
        self._tail, self._is_cut = tail[-TAIL:], self._is_cut or len(tail) > TAIL
        return bool(data)

    def whole(self) -> bytes:
        """The start and end that were kept, cut at line ends, since half a secret would escape masking."""
        if not self._is_cut:
            return self._head + self._tail
        return self._head.rpartition(b"\n")[0] + b"\n[...]\n" + self._tail.partition(b"\n")[2]
