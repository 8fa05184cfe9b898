"""Gives a command's effects a level, with reasons."""

import os
from collections.abc import Iterator
from itertools import chain

from ai_cli.core.formatting import counted, size_text, some_of
from ai_cli.core.records import Act, Change, Concern, Coverage, Effects, Place, Risk, Verdict
from ai_cli.safety.effects.changes import only_mode, survey
from ai_cli.safety.effects.real_files import real_files
from ai_cli.safety.effects.roles import ELSEWHERE
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.risk.places import Places

IMPACT_LIMIT = 200_000  # folder entries looked at to count what is hit
SEVERAL_LOSSES = "may delete or overwrite several files"
_WRITING = (Act.CREATE, Act.WRITE, Act.APPEND)
_MAX_PLACES = 3  # weighty paths named at each level


def classify(effects: Effects, undo: Coverage, place: Place, walk_limit: int = IMPACT_LIMIT) -> Verdict:
    """Rates a command's risk from its effects.

    `undo` is how much of the command's changes to files can be taken back.
    With a `walk_limit` of 0, the files that it hits are not counted.
    """
    places = Places(place, effects.overwritten)
    concerns = list(_concerns(effects, undo, places))
    risk = max((concern.risk for concern in concerns), default=Risk.LOW)
    impact, counts = None, []
    if effects.targets and walk_limit and risk < Risk.CRITICAL:  # a refused command needs no count
        changes, complete = survey(effects, walk_limit)
        concerns[:0] = counts = _impact(effects, changes, complete, places, risk)
        impact = changes if complete else None
        if real_files().is_unmeasured and only_mode(effects.steps or ()):
            concerns.append(Concern(Risk.MEDIUM, "the count includes files that have this mode already"))
    if impact is not None and risk is Risk.HIGH and not any(c.risk is risk and c.reason for c in concerns):
        concerns.append(Concern(risk, SEVERAL_LOSSES))
    concerns.sort(key=lambda concern: -concern.risk)
    reasons = tuple(dict.fromkeys(concern.reason for concern in concerns if concern.reason))
    if risk and not reasons:
        reasons = (*effects.unforeseen, *effects.beyond_files) or ("may change files",)
    return Verdict(risk, reasons, impact, tuple(count.reason for count in counts))


def _concerns(effects: Effects, undo: Coverage, places: Places) -> Iterator[Concern]:
    yield from _weighty_places(effects, places)
    yield from _losses(effects, places)
    for concern in effects.concerns:
        if concern.unknown_code and undo is not Coverage.FULL:
            yield Concern(Risk.HIGH, f"{concern.reason}, and undo can't cover all it may do")
        else:
            yield concern
    if secrets := [path for call in effects.calls for path in call.reads if is_secret(path)]:
        names = list(dict.fromkeys(places.name(path.replace("/./", "/")) for path in secrets))
        yield Concern(Risk.MEDIUM, f"reads what may hold keys or credentials: {some_of(names)}")
    if effects.elevated and (private := [p for call in effects.calls for p in call.reads if _is_private(p)]):
        yield Concern(Risk.MEDIUM, f"reads what only another user may read: {some_of(private)}")
    for remote in effects.elsewhere:
        changes = remote.changes_files or remote.beyond_files
        for risk, reason, _ in _concerns(remote, Coverage.NONE, Places(ELSEWHERE, local=False)):
            yield Concern(max(risk, Risk.HIGH) if changes else risk, reason and f"there, {reason}")
    if effects.changes_files or effects.beyond_files:
        yield Concern(Risk.MEDIUM, "")
        if effects.elevated:
            yield Concern(Risk.HIGH, "makes changes with another user's rights")


def _is_private(path: str) -> bool:
    """Logs aside, which are the usual thing to read with `sudo`."""
    return not path.startswith("/var/log/") and not os.access(path, os.R_OK) and not _is_missing(path)


def _is_missing(path: str) -> bool:
    try:
        os.stat(path)
    except (OSError, ValueError) as error:
        return not isinstance(error, PermissionError)
    return False


def _weighty_places(effects: Effects, places: Places) -> list[Concern]:
    found: dict[Risk, dict[Concern, None]] = {Risk.CRITICAL: {}, Risk.HIGH: {}}
    for listed, targets in ((False, effects.reaches), (True, places.worth_weighing(effects.targets))):
        for target in targets:
            if (concern := places.weigh(target, listed)) and len(found[concern.risk]) < _MAX_PLACES:
                found[concern.risk][concern] = None
    return [*found[Risk.CRITICAL]] or [*found[Risk.HIGH]]


def _losses(effects: Effects, places: Places) -> Iterator[Concern]:
    deleted = [target for target in effects.targets if target.act is Act.DELETE]
    if trees := list(dict.fromkeys(places.name(target.path) for target in deleted if target.tree)):
        yield Concern(Risk.HIGH, f"removes {some_of(trees)} with all that is inside")
    written = {target.path for target in effects.targets if target.act in _WRITING} if deleted else set()

    def lost() -> Iterator[str]:
        # One that the command itself creates is temporary.
        paths = (t.path for t in deleted if t.path not in written or os.path.lexists(t.path))
        return chain(
            (path for path in paths if not os.path.isdir(path) or os.path.islink(path)), effects.overwritten
        )

    first = next(lost(), None)
    if any(path != first for path in lost()):
        named = not trees and not any(map(os.path.lexists, lost()))
        yield Concern(Risk.HIGH, "deletes several files" if named else "")


def _impact(
    effects: Effects, changes: tuple[Change, ...], complete: bool, places: Places, risk: Risk
) -> list[Concern]:
    overwritten = set(effects.overwritten)
    groups: dict[str, list[Change]] = {
        "deletes": [],
        "overwrites": [],
        "moves": [],
        "changes": [],
        "creates": [],
    }
    # What an earlier step makes and a later one moves is new, and not moved.
    files, moving = real_files(), Act.MOVE
    moved = {each.path for each in effects.targets if each.act is moving and files.entry(each.path)}
    arrived = {target.path for target in effects.targets if target.source in moved} if moved else set()
    for change in changes:
        if change.kind == "deleted":
            groups["moves" if moved and _under(change.path, moved) else "deletes"].append(change)
        elif change.kind == "modified":
            groups["overwrites" if change.path in overwritten else "changes"].append(change)
        elif not _under(change.path, arrived):
            groups["creates"].append(change)
    impact = [
        Concern(
            risk if verb in ("deletes", "overwrites") else Risk.MEDIUM, _sum_up(verb, hit, places, complete)
        )
        for verb, hit in groups.items()
        if hit
    ]
    return impact or (
        [] if effects.unforeseen else [Concern(Risk.MEDIUM, "changes nothing as the files are now")]
    )


def _under(path: str, folders: set[str]) -> bool:
    while path and folders and path not in folders:
        path = path.rpartition("/")[0]
    return path in folders


def _sum_up(verb: str, changes: list[Change], places: Places, complete: bool) -> str:
    folders = sum(change.is_folder for change in changes)
    files = sum(change.stands_for for change in changes) - folders
    amounts = [counted(count, noun) for count, noun in ((files, "file"), (folders, "folder")) if count]
    text = f"{verb} {'' if complete else 'more than '}{' and '.join(amounts)}"
    if verb == "deletes" and files and not real_files().is_unmeasured:
        text += f" ({size_text(sum(change.size for change in changes))})"
    return (
        f"{text}: {some_of([places.name(change.path) for change in changes[:3]])}"
        if files + folders <= 3
        else text
    )
