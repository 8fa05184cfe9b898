"""What an interactive shell has that a freshly started one lacks, as its hook reports it on Ctrl-G."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Report = Mapping[str, Sequence[tuple[str, str]]]  # each action's names and values


class ShellState(NamedTuple):
    options: frozenset[str]  # those that are on, and those of the shell's variables that act as options
    aliases: Mapping[str, str]
    functions: frozenset[str]
    global_aliases: frozenset[str]  # expanded in any place; also fish's abbreviations

    @classmethod
    def of(cls, report: Report) -> "ShellState | None":
        """Reads a hook's report. Returns `None` if it reports no state."""
        if "option" not in report:
            return None
        return cls(
            frozenset(name for name, value in report["option"] if value not in ("", "off")),
            dict(report.get("alias", ())),
            frozenset(name for _, names in report.get("functions", ()) for name in names.split("\n")),
            frozenset(name for name, _ in report.get("global", ())),
        )
