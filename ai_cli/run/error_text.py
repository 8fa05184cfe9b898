"""Keeps the start and the end of what a command writes to standard error, while all of it passes through.

On a terminal the copy goes through a pseudo-terminal, so colours and progress bars stay. A pager or a shell
would take that one for the keyboard, so there only programs that are known never to start one are overheard.
"""

import os
import re
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ai_cli.records import Call, Effects
from ai_cli.run.executor import Launch

HEAD, TAIL = 1 << 10, 3 << 10
_CHUNK = 1 << 16
_BACKLOG = 16  # chunks: more than a pipe holds, and an end to waiting for a job that never falls silent
_PLAIN = """: [ awk base64 basename bunzip2 bzip2 cat cc cd chgrp chmod chown clang cmp comm cp curl cut
    date df diff dirname du echo exit export false file find g++ gcc grep gunzip gzip head id install jq
    kill ln ls md5sum mkdir mv nl paste printf ps pwd readlink realpath rg rm rmdir rsync scp sed seq
    sha256sum sleep sort stat tac tail tar tee test touch tr true uniq unzip wc wget which xargs xz zip"""
_PLAIN_GIT = "add checkout clone fetch init mv push restore rm switch"
_CONTROLS = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|[\x00-\x08\x0b\x0c\x0e-\x1f]"


class Heard:
    text = ""  # once the command has ended


@contextmanager
def overhearing(effects: Effects, launch: Launch) -> Iterator[Heard]:
    """Points this process's standard error at a relay, which whatever is started meanwhile inherits."""
    heard = Heard()
    if not (ends := _ends(effects, launch)):
        yield heard
        return
    from ai_cli.run.linux.helper import Helper

    (source, sink), (asked, asking), (answered, answering) = ends, os.pipe(), os.pipe()
    Helper(lambda _: _relay(source, asked, answering)).close()
    original = os.dup(2)
    os.dup2(sink, 2)
    for descriptor in (source, sink, answering):
        os.close(descriptor)
    try:
        yield heard
    finally:
        os.dup2(original, 2)
        os.write(asking, b"?")
        for descriptor in (original, asked, asking):
            os.close(descriptor)
        with open(answered, "rb") as answer:
            heard.text = _as_read(answer.read())


def _ends(effects: Effects, launch: Launch) -> tuple[int, int] | None:
    if sys.platform == "win32":
        return None
    with suppress(OSError):
        if not os.isatty(2):
            # In one file, the two streams must stay in their order.
            return None if os.path.sameopenfile(2, launch.streams.stdout) else os.pipe()
        is_plain = effects.calls and all(map(_leaves_the_keyboard_alone, effects.calls))
        if is_plain and not effects.unknown_programs and launch.place.shell != "pwsh":
            return _terminal_like(2)
    return None


def _leaves_the_keyboard_alone(call: Call) -> bool:
    if call.program == "git":
        is_plain = not call.flags & {"-p", "--paginate", "-e", "--edit", "--help"}
        return is_plain and bool(call.words) and call.words[0] in _PLAIN_GIT.split()
    return not call.program or call.program in _PLAIN.split()


def _terminal_like(terminal: int) -> tuple[int, int]:
    import termios
    import tty

    reading, writing = os.openpty()
    tty.setraw(writing)  # the real terminal turns newlines
    termios.tcsetwinsize(writing, termios.tcgetwinsize(terminal))
    return reading, writing


def _relay(source: int, asked: int, answering: int) -> None:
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
        """False at the end, which a pseudo-terminal gives as an error."""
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
        """Cut at line ends, since half of a secret would not be known for one."""
        if not self._is_cut:
            return self._head + self._tail
        return self._head.rpartition(b"\n")[0] + b"\n[...]\n" + self._tail.partition(b"\n")[2]


def _as_read(data: bytes) -> str:
    """Without colours, and of a line that was redrawn only its last state."""
    if not data:
        return ""
    lines = re.sub(_CONTROLS, "", data.decode(errors="replace")).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip()
