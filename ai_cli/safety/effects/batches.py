"""Regular files of one folder fare alike, so a long row of them is judged by its first."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from ai_cli.core.records import Step, Target
from ai_cli.safety.effects.disk import join, parent_of
from ai_cli.safety.effects.ledger import Ledger
from ai_cli.safety.effects.scope import Scope
from ai_cli.safety.effects.values import is_known

_FEWEST = 5  # words, from which on it pays to list their folders


@contextmanager
def likewise(ledger: Ledger, names: list[str]) -> Iterator[None]:
    """What the block does to one file is also done to these in the same folder, each under its own name."""
    events = ledger.journal.events
    first_target, first_step, first_event = len(ledger.targets), len(ledger.steps), len(events)
    yield
    noted = {event.step.target: event for event in events[first_event:] if event.step}
    applied = {step.target: step for step in ledger.steps[first_step:]}
    for target in ledger.targets[first_target:] if names else ():
        path, act, tree, source = target
        start, origin = join(parent_of(path), ""), source and join(parent_of(source), "")
        targets = [Target(start + name, act, tree, origin and origin + name) for name in names]
        ledger.targets += targets
        event = noted.get(target)
        _, is_folder, size, mode = applied.get(target) or (event and event.step) or Step(target)
        steps = [Step(each, is_folder, size, mode) for each in targets]
        if event:
            placed = enumerate(steps, len(ledger.disk.log))
            events += (event._replace(path=step.target.path, step=step, position=at) for at, step in placed)
        if target in applied:
            ledger.steps += steps
            ledger.disk.apply_all(steps)
            if path in ledger.disk.doubtful:
                ledger.disk.doubtful.update(each.path for each in targets)


def representatives(
    ledger: Ledger, words: list[str], scope: Scope, into: str | None = None, in_place: bool = False
) -> Iterator[str]:
    """The words that must be judged. The others are noted meanwhile, each like the word before it.

    With `into`, the files go to that folder, where a taken name is a case of its own. So is a file
    with other hard links, if the files are changed `in_place`.
    """
    if len(words) < _FEWEST or not is_known("".join(words)):
        yield from words
        return
    for start, row in groupby(words, lambda word: word[: word.rfind("/") + 1]):
        names = [word[len(start) :] for word in row]
        are_distinct = 1 < len(names) == len(set(names) - {"", ".", ".."})  # and none is the folder itself
        folder = ledger.path(start or ".", scope) if are_distinct else None
        alike = ledger.disk.regular_among(folder, names) if folder else set()
        if into is not None:
            alike = ledger.disk.free_among(into, alike)
        if in_place:
            alike = {name for name in alike if not ledger.has_other_names(os.path.join(folder or "", name))}
        for is_alike, group in groupby(names, alike.__contains__):
            first, *others = group
            with likewise(ledger, others if is_alike else []):
                yield start + first
            yield from () if is_alike else (start + name for name in others)
