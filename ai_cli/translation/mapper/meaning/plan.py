"""A request as typed steps: what each does, to which files, and what it leaves for the next to refer to."""

from typing import NamedTuple

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Action
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Path, Reading, edits_its_file, listed, only, paths_in


class Clause(NamedTuple):
    """One step of a plan."""

    reading: Reading
    env: Environment  # as the steps before it leave it

    @property
    def action(self) -> Action:
        return "edit" if edits_its_file(self.reading) else self.reading.pattern.does.action

    @property
    def sources(self) -> list[Path]:
        """The named paths that it takes. Where the pattern doesn't say which, all that it names."""
        does, slots = self.reading.pattern.does, self.reading.slots
        if not does.sources:
            return [path for path in paths_in(slots) if path != self.destination]
        return only(Path, *map(slots.get, does.sources))

    @property
    def selection(self) -> Selection | None:
        """The set of files that it takes."""
        return next((value for value in self.reading.slots.values() if isinstance(value, Selection)), None)

    @property
    def destination(self) -> Path | None:
        """The path that it writes, or the folder that it fills."""
        does = self.reading.pattern.does
        value = listed(self.reading.slots.get(does.to or does.into))[0]
        return value if isinstance(value, Path) else None


class Parse(NamedTuple):
    """One way to read a whole request."""

    clauses: list[Clause]
    cost: int = 0
    notes: tuple[str, ...] = ()  # what the user should be told of the reading


class Antecedent(NamedTuple):
    """A path that "it" may stand for, and the actions for which it can."""

    path: Path
    actions: frozenset[str]


class Earlier(NamedTuple):
    """What "it", "them", "the copy" or "the output" can refer to, after the clauses so far."""

    referent: Path | tuple[Path, ...] | Selection | None = None  # what it was about
    output: Reading | None = None
    original: Path | None = None  # the one path that it made something new of, and left in place
    result: Path | None = None  # the one path that it made
    named: tuple[Path, ...] = ()  # its paths that are still there
    it: tuple[Antecedent, ...] = ()  # the likeliest first
    taken: Selection | None = None  # the files that "the rest" are not
    is_gone: bool = False  # those have been moved or deleted
