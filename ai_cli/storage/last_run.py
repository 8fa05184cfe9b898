"""The last command that ran, and what it printed."""

from typing import NamedTuple

GAP = "\n[...]\n"  # stands for the middle of a long output


class LastRun(NamedTuple):
    command: str
    status: int
    output: str = ""

    @property
    def is_cut(self) -> bool:
        return GAP in self.output
