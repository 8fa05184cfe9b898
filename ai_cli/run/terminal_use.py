"""Whether a command has read from its terminal, which makes it an interactive one."""

import os
import stat
from contextlib import suppress

_STEP = 16 * 10**9  # Linux moves a terminal's atime only in steps of eight seconds


class TerminalUse:
    """`terminal` is a descriptor or a path. What is no terminal is never read from."""

    def __init__(self, terminal: int | str) -> None:
        self._terminal = terminal
        self._last_read: int | None = None
        with suppress(OSError, NotImplementedError):
            found = os.stat(terminal)
            if stat.S_ISCHR(found.st_mode) and not os.path.samestat(found, os.stat(os.devnull)):
                self._last_read = found.st_atime_ns
                os.utime(terminal, ns=(found.st_mtime_ns - _STEP, found.st_mtime_ns))
                self._last_read = os.stat(terminal).st_atime_ns

    @property
    def has_been_read(self) -> bool:
        with suppress(OSError):
            return self._last_read not in (None, os.stat(self._terminal).st_atime_ns)
        return False
