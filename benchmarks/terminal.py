"""A program on a real pseudo-terminal, with the screen that a user would see."""

import os
import time
from collections.abc import Callable, Sequence

import pexpect
import pyte


class Terminal:
    def __init__(
        self,
        argv: Sequence[str],
        rows: int = 24,
        columns: int = 100,
        replacing: tuple[bytes, bytes] = (b"", b""),
    ) -> None:
        self._replacing = replacing
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.started = time.perf_counter()
        self._child = pexpect.spawn(
            argv[0], list(argv[1:]), env=os.environ | {"TERM": "xterm-256color"}, dimensions=(rows, columns)
        )
        self._child.delaybeforesend = self._child.delayafterread = None
        self.screen.write_process_input = self._child.send

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.close(force=True)

    @property
    def text(self) -> str:
        rows = (self.screen.buffer[y] for y in sorted(self.screen.buffer))
        return "\n".join(
            "".join(row[x].data for x in range(max(row, default=0) + 1)).rstrip() for row in rows
        ).rstrip()

    @property
    def line(self) -> str:
        """The one that the cursor is on."""
        row = self.screen.buffer[self.screen.cursor.y]
        return "".join(row[x].data for x in range(self.screen.cursor.x)).rstrip()

    def until(self, is_shown: Callable[[str], bool], keys: str = "") -> float:
        """Types the keys and waits for the screen. Returns when its last bytes came, by `perf_counter`."""
        self._child.send(keys)
        arrived = time.perf_counter()
        while not is_shown(self.text):
            data = self._child.read_nonblocking(1 << 16, timeout=60)
            arrived = time.perf_counter()
            self._stream.feed(data.replace(*self._replacing))
        return arrived
