"""The files that a command would change: rehearsed where that is safe, and else predicted."""

import os
import sys
import time
from typing import Literal, NamedTuple

from ai_cli.core.records import Act, Change, Effects, Place, Rehearsal
from ai_cli.run.executor import KILLED, Launch
from ai_cli.run.report import KERNEL_FOLDERS
from ai_cli.safety.effects.changes import LIST_LIMIT, only_mode, survey

_ATTEMPTS = 3  # each adds overlays on the folders that the one before found read-only
_SIGNAL = "a signal to processes"


class Preview(NamedTuple):
    kind: Literal["rehearsed", "predicted"]
    changes: tuple[Change, ...]
    doubts: tuple[str, ...] = ()  # why the real run may change other files
    status: int = 0
    passes_quota: bool = False
    errors: str = ""  # what a rehearsal that failed printed on standard error


def predict(effects: Effects, limit: int = LIST_LIMIT) -> Preview:
    changes, complete = survey(effects, limit)
    cut_short = () if complete else (f"only {limit:,} files were looked at",)
    return Preview("predicted", changes, (*effects.unforeseen, *cut_short))


def _reaches_kernel_folder(effects: Effects, place: Place) -> bool:
    """/dev/shm holds ordinary files, but a rehearsal has an empty one of its own."""
    paths = (place.cwd + os.sep, *(target.path for target in (*effects.targets, *effects.reaches)))
    return any(path.startswith(KERNEL_FOLDERS) for path in paths)


def _goes_beyond_files(effects: Effects) -> bool:
    """A script's signals stay in the sandbox and are noted there, and nothing else would list its files."""
    return any(what != _SIGNAL or not effects.unforeseen for what in effects.beyond_files)


def preview(
    command: str, effects: Effects, place: Place, seconds: float, foreseen: Preview | None = None
) -> Preview:
    """Rehearses or predicts the command's changes. Never call it for a critical command.

    `foreseen` is its whole prediction, where it goes through so many files that a rehearsal is slow.
    """
    if foreseen and only_mode(effects.steps or ()):
        return foreseen  # an overlay would copy each file to change its mode
    removed = {change.path for change in foreseen.changes if change.kind == "deleted"} if foreseen else set()
    if not effects.changes_files or not (
        rehearsal := _rehearse_removing(command, effects, place, seconds, removed)
    ):
        return foreseen or predict(effects)
    doubts = rehearsal.doubts
    if rehearsal.status and effects.unforeseen and not doubts:
        doubts = (f"in the rehearsal it ended with status {rehearsal.status}, which the real run may not",)
    if doubts and not effects.unforeseen:
        return foreseen or predict(effects)  # which in this case is whole
    errors = os.fsdecode(rehearsal.errors) if rehearsal.status not in (0, KILLED) else ""
    return Preview("rehearsed", rehearsal.changes, doubts, rehearsal.status, errors=errors)


def _rehearse_removing(
    command: str, effects: Effects, place: Place, seconds: float, removed: set[str]
) -> Rehearsal | None:
    """A removal is traced only to learn why it fails. So if all of `removed` go, none needed to be."""
    if removed and not any(target.tree and target.act is Act.MOVE for target in effects.targets):
        rehearsal = try_rehearsal(command, effects, place, seconds, traces_removals=False)
        if (
            not rehearsal
            or rehearsal.doubts
            or removed <= {c.path for c in rehearsal.changes if c.kind == "deleted"}
        ):
            return rehearsal
    return try_rehearsal(command, effects, place, seconds)


def try_rehearsal(
    command: str, effects: Effects, place: Place, seconds: float, traces_removals: bool = True
) -> Rehearsal | None:
    """Runs it in the sandbox, where there is one that can hold it. Never call it for a critical command."""
    if sys.platform != "linux" or effects.elevated:
        return None
    if _goes_beyond_files(effects) or _reaches_kernel_folder(effects, place):
        return None
    from ai_cli.run.linux.rehearsal import SandboxError, rehearse

    folders = {place.cwd, place.env.get("HOME", place.cwd), place.env.get("TMPDIR", "/tmp"), "/tmp"}
    folders = {folder for folder in folders if os.path.isabs(folder)}
    folders |= {os.path.dirname(target.path) for target in effects.targets[:1000]}
    deadline = time.monotonic() + seconds
    try:
        rehearsal = rehearse(Launch(command, place), folders, seconds, traces_removals)
        for _ in range(_ATTEMPTS - 1):
            if folders.issuperset(rehearsal.read_only) or time.monotonic() >= deadline:
                break
            folders.update(rehearsal.read_only)
            rehearsal = rehearse(Launch(command, place), folders, seconds, traces_removals)
    except SandboxError:
        return None
    unwritable = [folder for folder in sorted(rehearsal.read_only) if os.access(folder, os.W_OK)]
    doubts = (*rehearsal.doubts, *(f"a rehearsal can't write in {folder}" for folder in unwritable))
    return rehearsal._replace(doubts=doubts)
