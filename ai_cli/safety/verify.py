"""Finds steps that are each right, and together would lose files or miss their aim.

It goes by the simulated effects of each call, so neither a command's source nor its wording matters.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Act, Place
from ai_cli.safety.effects.disk import Disk, lineage
from ai_cli.safety.hazard_rules import Finding, Review
from ai_cli.safety.simulation import Outcome, simulate

WALK_LIMIT = 50_000  # folder entries looked at for one step
# For each code, gravest first: what goes wrong, and what the user can do about it.
_MESSAGES = {
    "skipped-then-lost": (
        "there is already {1}, so {0} would be skipped and then lost",
        "Use another name or folder.",
    ),
    "skipped-then-used": (
        "there is already {1}, so {0} would be skipped and a later step would use the old file",
        "Use another name or folder.",
    ),
    "left-behind": (
        "that would also delete {0}, which no earlier step copies, moves or packs",
        'Say "everything in {1}" in the earlier step, or name what is to be deleted.',
    ),
    "result-deleted": (
        "that would delete {0}, which an earlier step just put there",
        "Name what is to be deleted.",
    ),
    "result-overwritten": (
        "that would overwrite {0}, which an earlier step just wrote",
        "Use another name, or append to it.",
    ),
    "link-only": ("a later step removes {1}, and {0} is only a link to it", "Name {1} in its place."),
    "used-after-removal": ("an earlier step deletes {0}, so a later one can't use it", "Change their order."),
    "used-after-move": (
        "an earlier step moves {0} to {1}, so a later one can't use it",
        "Give its new path.",
    ),
    "unverified": (
        "it can't be checked beforehand that the deletion in {0} loses nothing",
        "Ask for the steps one at a time.",
    ),
    "outside-named": (
        "that would also change {0}, which the request doesn't name",
        "Give each path in full.",
    ),
    "only-shows": (
        "that would change {0}, though the request only asks to see something",
        "Say what is to be changed.",
    ),
}


class Step(NamedTuple):
    command: str
    named: tuple[str, ...] | None = None  # absolute files and folders; if given, it may change only these
    only_shows: bool = False


class Hazard(NamedTuple):
    code: str
    message: str
    paths: tuple[str, ...]  # absolute; those that the message names first
    fault: str = ""  # for a model's command: ends the sentence "The command …", and gives no advice


def hazards(steps: Sequence[Step], place: Place, walk_limit: int | None = None) -> list[Hazard]:
    """What would go wrong if the steps ran in order: one hazard of each kind, the gravest first."""
    walk_limit = walk_limit or WALK_LIMIT
    outcomes = simulate([step.command for step in steps], place, walk_limit).outcomes
    found: dict[str, list[Finding]] = defaultdict(list)
    for finding in (*Review(outcomes, walk_limit).findings(), *_out_of_bounds(steps, outcomes)):
        found[finding.code].append(finding)

    def names(paths: Iterable[str]) -> str:
        return some_of([relative(path, place.cwd) for path in dict.fromkeys(paths)])

    result = []
    for code in filter(found.__contains__, _MESSAGES):
        _, paths, others = zip(*sorted(found[code]), strict=True)
        values = names(paths), names(filter(None, others)) if any(others) else ""
        problem, advice = (text.format(*values) for text in _MESSAGES[code])
        message = f"{problem[0].upper()}{problem[1:]}. {advice}"
        fault = f"has steps that go wrong together: {problem}"
        result.append(Hazard(code, message, tuple(dict.fromkeys(paths)), fault))
    return result


def _out_of_bounds(steps: Sequence[Step], outcomes: Sequence[Outcome]) -> Iterator[Finding]:
    disk = Disk()
    for step, outcome in zip(steps, outcomes, strict=True):
        if step.only_shows:
            yield from (Finding("only-shows", target.path) for target in outcome.effects.targets)
        named = {disk.resolve(path, follow) for path in step.named or () for follow in (True, False)}
        for change in outcome.effects.steps or ():
            path, act, _, source = change.target
            is_parent = act is Act.CREATE and any(is_within(each, path) for each in named)
            is_backup = source in named and path.startswith(f"{source}") and path.endswith("~")
            if step.named is not None and named.isdisjoint(lineage(path)) and not (is_parent or is_backup):
                yield Finding("outside-named", path)
        for event in outcome.events:
            if event.kind == "change" and event.step:
                disk.apply(event.step, event.link)
