"""State other than which files exist, such as the current branch or a file's line numbers.

Patterns declare what they set and can't follow, each as `STATE [of SLOT] [if SLOT…]`. With `of`, the state
belongs to that slot's file. With `if`, the declaration counts only where one of those slots is filled.
"""

from collections.abc import Iterator

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import EDITED, FILES_CHANGED
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.values import Declined, Path, Reading, Slots, all_slots, only


def with_states(clauses: list[Clause]) -> Iterator[Clause]:
    """Each step, with a slot for each state that holds and that a way of it has in `when`.

    Declines a step that can't follow a state. A state holds until a step clears it.
    """
    held: set[tuple[str, str]] = set()
    for clause in clauses:
        (pattern, slots), env = clause
        for declared, question in pattern.not_after.items():
            for state, _ in held & _states(declared, slots, env):
                raise Declined(question, state)
        wanted: Slots = {state: state for state, _ in held if any(state in way.when for way in pattern.ways)}
        yield Clause(Reading(pattern, slots | wanted), env)
        edited = [
            f"{EDITED} of {slot}" for slot in pattern.does.sources or ("in",) if clause.action == "edit"
        ]
        edited += [f"{EDITED} of {pattern.does.to}"] * (clause.action == "write" and bool(pattern.does.to))
        held = held.difference(*(_states(declared, slots, env) for declared in pattern.clears))
        held = held.union(*(_states(declared, slots, env) for declared in (*pattern.sets, *edited)))
        if clause.action not in ("query", "opaque"):
            held.add((FILES_CHANGED, ""))


def _states(declared: str, slots: Slots, env: Environment) -> set[tuple[str, str]]:
    """Each state that a declaration stands for in this step, with the real path of its file, if any."""
    declared, _, needed = declared.partition(" if ")
    state, _, slot = declared.partition(" of ")
    if needed and all_slots(slots).keys().isdisjoint(needed.split()):
        return set()
    files = only(Path, slots.get(slot))
    return {(state, env.real(path)) for path in files} if slot else {(state, "")}
