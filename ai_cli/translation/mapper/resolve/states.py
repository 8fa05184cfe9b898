"""State other than files, such as the current branch: patterns declare what they set and can't follow."""

from ai_cli.translation.mapper.meaning.patterns import FILES_CHANGED
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Declined


def check(clauses: list[Clause]) -> None:
    """A state holds until a step clears it, whatever steps come between."""
    states: set[str] = set()
    for (pattern, _), _ in clauses:
        for state in states.intersection(pattern.not_after):
            raise Declined(pattern.not_after[state], state)
        states = states.difference(pattern.clears).union(pattern.sets)
        if pattern.does.action not in ("query", "opaque"):
            states.add(FILES_CHANGED)
