"""ai-cli on a real pseudo-terminal."""

import os
import shlex
import time

import pexpect
import pyte
from driving import PROGRAM

PROMPT = "ai-cli>"
UP, TAB, CLEAR_LINE = "\x1b[A", "\t", "\x15"


class Terminal:
    """Reads the screen as a user does, through a terminal emulator."""

    def __init__(self, *arguments, env=None, columns=200, program=PROGRAM):
        self.raw = b""
        self._screen = pyte.Screen(columns, 300)
        self._stream = pyte.ByteStream(self._screen)
        self._seen = 0
        environment = os.environ | {"TERM": "xterm"} | (env or {})
        self.child = pexpect.spawn(
            program[0], [*program[1:], *arguments], env=environment, dimensions=(300, columns)
        )
        self.child.delaybeforesend = None
        self._screen.write_process_input = self.child.send

    @classmethod
    def in_shell(cls):
        """An interactive bash, in which `ai` is ai-cli."""
        terminal = cls("--norc", "-i", program=["bash"], env={"PS1": "shell$ "})
        terminal.expect("shell$")
        return terminal.enter(f'ai() {{ {shlex.join(PROGRAM)} "$@"; }}', then="shell$")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def text(self):
        """Without the prompt's toolbar, which would show a command before it is proposed."""
        return self._parts[0]

    @property
    def toolbar(self):
        return self._parts[1]

    @property
    def _parts(self):
        rows = (self._screen.buffer[y] for y in range(max(self._screen.buffer, default=0) + 1))
        lines = ("".join(row[x].data for x in range(max(row, default=0) + 1)).rstrip() for row in rows)
        whole = "\n".join(lines).rstrip()
        above, _, last = whole.rpartition("\n")
        is_toolbar = whole.count("\n") == self._screen.lines - 1 > self._screen.cursor.y
        return (above.rstrip(), last) if is_toolbar else (whole, "")

    def expect(self, wanted):
        """Waits for `wanted` to appear after what was last waited for."""
        deadline = time.monotonic() + 90  # a spinner never falls silent
        while (found := self.text.find(wanted, self._seen)) < 0:
            assert time.monotonic() < deadline, f"{wanted!r} is not coming:\n{self.text}"
            assert self._read(), f"{wanted!r} never came:\n{self.text}"
        self._seen = found + len(wanted)
        return self

    def type(self, keys, then=None):
        self.child.send(keys)
        return self.expect(then) if then else self

    def enter(self, line="", then=None):
        return self.type(line + "\r", then)

    def status(self):
        while self._read():
            pass
        self.child.close()
        assert "Traceback" not in self.text, self.text
        return self.child.exitstatus

    def _read(self):
        try:
            data = self.child.read_nonblocking(65536, timeout=30)
        except (pexpect.EOF, pexpect.TIMEOUT):
            return False
        self.raw += data
        self._stream.feed(data)
        return True
