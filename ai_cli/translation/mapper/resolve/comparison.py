"""Compares what several readings of a request would do to the files."""

from collections.abc import Mapping

from ai_cli.translation.mapper.meaning.plan import Parse
from ai_cli.translation.mapper.meaning.values import Glob, NewPath, paths_in
from ai_cli.translation.mapper.resolve import disk
from ai_cli.translation.mapper.resolve.proposal import resolved

_WHOLE_FILES = ("copy", "move", "delete", "query")  # the simulation tells all that these do


def change_same_files(one: Parse, other: Parse) -> bool:
    return _changes(one)[0] == _changes(other)[0]


def missing_paths(parse: Parse) -> int:
    """How many of the paths that it takes to exist don't."""
    return sum(
        not (isinstance(path, (NewPath, Glob)) or env.exists(path))
        for reading, env in parse.clauses
        for path in paths_in(reading.slots)
    )


def end_alike(parses: list[Parse]) -> bool:
    """Whether they surely leave the same disk. Changing nothing doesn't count, as the command is then all."""
    if any(clause.action not in _WHOLE_FILES for parse in parses for clause in parse.clauses):
        return False
    first, *others = map(_changes, parses)
    return all(first) and all(other == first for other in others)


def _changes(parse: Parse) -> tuple[Mapping[str, object], bool]:
    """What would be at each changed path, and whether that is certain."""
    simulation = disk.after(resolved(parse.clauses)[-1]).simulation
    return (simulation.disk.changes, simulation.is_complete) if simulation else ({}, True)
