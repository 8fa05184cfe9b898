"""Keeps a relay's pseudo-terminal in step with the real one, for a pager or an editor that a script starts.

The command's standard input stays the real terminal. But curses sets its modes through standard output, and
less reads its keys from standard error.
"""

import os
import signal
import termios
from contextlib import suppress


class TerminalLink:
    def __init__(self, real: int, master: int, name: str) -> None:
        self._real, self._master, self._name = real, master, name
        self._owner, self._group = os.getpid(), os.getpgrp()  # the command runs in this group
        self._first_modes = self._modes = termios.tcgetattr(master)  # the latter as last passed on
        self._has_set_modes = False
        self._size = termios.tcgetwinsize(master)
        self._turns_newlines = termios.tcgetattr(real)[1] & termios.OPOST

    def update(self) -> None:
        """Modes go from the command to the terminal, and the size goes the other way."""
        with suppress(OSError, termios.error):
            if (modes := termios.tcgetattr(self._master)) != self._modes:
                self._modes = modes if self._is_in_front() else []
                if self._modes:
                    output = modes[1] | self._turns_newlines
                    termios.tcsetattr(self._real, termios.TCSANOW, [modes[0], output, *modes[2:]])
                    self._has_set_modes = True
            if (size := termios.tcgetwinsize(self._real)) != self._size:
                self._size = size
                termios.tcsetwinsize(self._master, size)
                os.killpg(self._group, signal.SIGWINCH)  # the terminal's own came before the new size

    def finish(self) -> None:
        """Sets the last modes again, since a program that began before they came may have put back others."""
        if self._has_set_modes:
            self._modes = []
        self.update()

    def wants_keys(self) -> bool:
        """Whether a program is waiting to read the pseudo-terminal. Linux then refuses even an empty read."""
        if self._modes == self._first_modes or not self._is_in_front():
            return False
        try:
            with open(os.open(self._name, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as probe:
                os.read(probe.fileno(), 0)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def pass_keys(self) -> None:
        with suppress(OSError):
            os.write(self._master, os.read(self._real, 1024))

    def _is_in_front(self) -> bool:
        """Not after Ctrl-Z. The relay is in another session, to which the terminal itself would not tell."""
        with suppress(OSError), open(f"/proc/{self._owner}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[5]) == self._group
        return False
