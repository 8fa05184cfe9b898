"""Lists the files that a command's steps would leave different."""

import os
from collections.abc import Iterator

from ai_cli.core.records import Act, Change, Effects, Step
from ai_cli.safety.effects.disk import Disk, Entry, join, parent_of

LIST_LIMIT = 1_000_000  # folder entries looked at for one list


def survey(effects: Effects, limit: int) -> tuple[tuple[Change, ...], bool]:
    """The net changes that a walk of `limit` entries finds, sorted by path, and whether those are all."""
    before, after = Disk(limit), Disk(limit)
    for step in map(Step, effects.targets) if effects.steps is None else effects.steps:
        path, act, tree, _ = step.target
        below = (
            [inner for inner, entry in after.walk(path) if not entry.link]
            if tree and act is Act.ATTRIBUTES
            else []
        )
        for each in [step, *(Step(step.target._replace(path=inner)) for inner in below)]:
            after.apply(each)
    changes = {change.path: change for change in _differences(before, after)}
    holders: set[str] = set()
    for path in changes:
        while (path := parent_of(path)) not in holders:
            holders.add(path)
    listed = [c for path, c in sorted(changes.items()) if not (c.is_folder and path in holders)]
    return tuple(listed), not (before.exhausted or after.exhausted)


def _differences(before: Disk, after: Disk) -> Iterator[Change]:
    pending, seen = list(after.changes), set(after.changes)
    while pending:
        path = pending.pop()
        old, new = before.real(path), after.peek(path)
        if old and new and new.origin != path and before.resolve(path, follow=False) != path:
            old = None  # it was found under another spelling
        was_folder, is_folder = (entry is not None and entry.kind == "folder" for entry in (old, new))
        if was_folder and is_folder and new and new.origin == path:
            yield from [Change(path, "modified", is_folder=True)] if new.changed else []
            continue
        if was_folder or is_folder:
            inside = {join(path, name) for name in before.names(path) + after.names(path)} - seen
            seen |= inside
            pending += inside
        if old and (new is None or (is_folder and not was_folder)):
            yield Change(path, "deleted", _size(old), was_folder)
        elif new and (old is None or (was_folder and not is_folder)):
            yield Change(path, "created", _size(new), is_folder)
        elif new and new != old and not is_folder:
            yield Change(path, "modified", _size(new))


def _size(entry: Entry) -> int:
    if entry.kind == "folder" or entry.origin is None:
        return entry.size
    try:
        return os.lstat(entry.origin).st_size
    except OSError:
        return 0
