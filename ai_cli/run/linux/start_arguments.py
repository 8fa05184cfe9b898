"""Takes arguments away from a program that is stopped at its start, before it has read them."""

import errno
import os
from array import array
from collections.abc import Container

from ai_cli.run.linux import kernel
from ai_cli.run.linux.tracee import Tracee

_STACK_START, _ARGUMENTS_START = 25, 45  # places in `stat_of`
_WORD = 8


class StartArguments:
    """The stack begins with their count, their addresses, the environment's, and the auxiliary vector.

    Nothing points into that table, so its rest can move up. Raises `OSError` unless it can be written.
    """

    def __init__(self, tracee: Tracee, count: int, variables: int) -> None:
        fields = kernel.stat_of(tracee.pid)
        with open(f"/proc/{tracee.pid}/auxv", "rb") as file:
            auxiliary = file.read()
        self._tracee, self._address = tracee, int(fields[_STACK_START])
        table = tracee.read(self._address, (count + variables + 3) * _WORD + len(auxiliary))
        self._words = array("Q", table)
        if list(self._words[:2]) != [count, int(fields[_ARGUMENTS_START])] or not table.endswith(auxiliary):
            raise OSError(errno.EFAULT, os.strerror(errno.EFAULT))
        self.drop(())

    def drop(self, positions: Container[int]) -> None:
        """The program's own name is at position 0."""
        count = self._words[0]
        kept = [address for n, address in enumerate(self._words[1 : count + 1]) if n not in positions]
        table = array("Q", [len(kept), *kept]) + self._words[count + 1 :]
        self._tracee.write(self._address, table.tobytes())
