"""Works out which steps of an entry an undo will take back, given its conflicts. No file is touched."""

import os
import time
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Change
from ai_cli.core.spelling import other_spellings
from ai_cli.undo.backups import OTHER_DISK_FROM
from ai_cli.undo.conflicts import Conflict, Inspection, held_steps, is_a_tools_own
from ai_cli.undo.databases import files_with
from ai_cli.undo.entry import Entry
from ai_cli.undo.joining import Contents
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.recorder import count_not_carried_out
from ai_cli.undo.relocation import find_renamed_below
from ai_cli.undo.repositories import Repositories, with_its_repository
from ai_cli.undo.rewind import Rewind
from ai_cli.undo.selection import steps_for
from ai_cli.undo.state import (
    Inode,
    observe,
    seeing_into_closed_folders,
)
from ai_cli.undo.verification import Wanted, wanted_by

_MOST_NAMED = 3


class OnConflict(Enum):
    STOP = auto()
    SKIP = auto()
    FORCE = auto()


class Restored(NamedTuple):
    changes: tuple[Change, ...]  # what the undo itself did
    skipped: list[Conflict]
    replaced: list[Conflict]  # forced; a redo brings these back
    not_restored: tuple[str, ...]  # what lay beyond the journal
    was_interrupted: bool
    has_redo: bool = True


class ConflictError(AiCliError):
    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__("nothing of this change was touched, because files have changed since")
        self.conflicts = conflicts


class RestorePlan(NamedTuple):
    """What an undo is going to do, once all has been checked."""

    steps: dict[int, Record]
    goal: list[Wanted]
    untouched_twins: set[str]
    relinked: dict[Inode, str]
    leaves_steps: bool
    outcome: Restored
    all_steps: int
    checked: int  # when the check began
    redo_size: int
    disputed: tuple[str, ...]  # conflicts that it passes over
    is_of_paths: bool


@seeing_into_closed_folders()
def plan_restore(entry: Entry, on_conflict: OnConflict, paths: Sequence[str]) -> RestorePlan:
    checked, contents = time.time_ns(), entry.read()
    trusted_until = max(0 if contents.sealed else entry.last_alive, entry.last_undone)
    if void := _moves_not_in_effect(entry, contents):
        entry.retire([(index, contents.steps.pop(index)) for index in void], must_note=False)
    repositories = Repositories(max(entry.last_written, trusted_until))
    for index in repositories.objects_to_keep(contents.steps):
        del contents.steps[index]
    inspection = Inspection(entry, contents, trusted_until, repositories)
    missing = [node.site for node in inspection.rewind.missing_folders if not node.found]
    if renames := find_renamed_below(missing, contents.left):
        entry.label = entry.label._replace(renames=(*entry.label.renames, *renames))
        return plan_restore(entry, on_conflict, paths)
    not_restored, elsewhere = [*entry.label.beyond, *contents.gaps], []
    chosen = steps_for(paths, contents.steps, entry.label.cwd) if paths else set()
    others = [step for index, step in contents.steps.items() if index not in chosen] if paths else []
    if paths:
        not_restored, elsewhere = [], inspection.conflicts()
        contents = contents._replace(steps={index: contents.steps[index] for index in chosen})
        inspection = Inspection(entry, contents, trusted_until, repositories)
    if on_conflict is OnConflict.FORCE and (lost := inspection.lost_moves()):
        # Such a move can't be taken back, but what it replaced can be.
        not_restored += (
            f"{contents.steps.pop(n).path} was moved to {lost[n].site}, which is gone" for n in lost
        )
        inspection = Inspection(entry, contents, trusted_until, repositories)

    conflicts, left_alone = _split_off_tool_files(inspection.conflicts(chosen), contents, entry.label.cwd)
    if conflicts and on_conflict is OnConflict.STOP:
        raise ConflictError(conflicts)
    not_restored += (
        f"{path} was not restored, since a tool has changed it" for path in left_alone[:_MOST_NAMED]
    )
    skipped = [c for c in conflicts if on_conflict is OnConflict.SKIP or not c.forceable]
    replaced = [c for c in conflicts if on_conflict is OnConflict.FORCE and c.forceable]
    units = {with_its_repository(path) for conflict in skipped for path in files_with(conflict.path)}
    if units:
        units |= other_spellings(units, {end for step in contents.steps.values() for end in step.ends})
    waiting = held_steps(contents.steps, units)
    held = waiting | held_steps(contents.steps, left_alone) | inspection.creations_around_others_files()
    left_out = held | inspection.stale_folder_times()
    twins = inspection.untouched_twins()
    contents.left.clear()
    steps = {index: record for index, record in contents.steps.items() if index not in left_out}
    goal = Rewind(entry, steps) if held else inspection.rewind
    plan = RestorePlan(
        steps,
        list(wanted_by(goal, is_partial=bool(held or others))),
        twins,
        dict(contents.relinked),
        leaves_steps=any(
            step.op is not Op.FOLDER_TIME for step in (*others, *map(contents.steps.__getitem__, waiting))
        ),
        outcome=Restored((), skipped, replaced, tuple(not_restored), not contents.sealed),
        all_steps=len(steps),
        checked=checked,
        redo_size=_redo_size(entry, steps, goal),
        disputed=tuple(conflict.path for conflict in (*skipped, *elsewhere)),
        is_of_paths=bool(paths),
    )
    goal.discard()
    return plan


def _split_off_tool_files(
    conflicts: list[Conflict], contents: Contents, cwd: str
) -> tuple[list[Conflict], list[str]]:
    """A tool's own files, changed along the way, don't hold up the undo of what the command was about."""
    own = [conflict for conflict in conflicts if is_a_tools_own(conflict.path, cwd)]
    changed = (record.path for record in contents.steps.values() if record.op is not Op.FOLDER_TIME)
    if not own or all(is_a_tools_own(path, cwd) for path in changed):
        return conflicts, []
    return sorted(set(conflicts) - set(own)), [conflict.path for conflict in own]


def _redo_size(entry: Entry, steps: dict[int, Record], goal: Rewind) -> int:
    """About the bytes that must be copied to keep what the undo replaces. The rest is linked."""
    device, size = os.stat(entry.folder).st_dev, 0
    for node, record in {goal.subjects[index]: record for index, record in steps.items()}.items():
        if not node.found or not node.found.is_file:
            continue
        if record.op is Op.CONTENT:
            size += max(0, node.found.size - record.kept)
        elif record.op is Op.NAME and node.found.device != device and node.found.size < OTHER_DISK_FROM:
            size += node.found.size
    return size


def _moves_not_in_effect(entry: Entry, contents: Contents) -> list[int]:
    """A kill can come between a rename and its record, both in the run and in an undo."""
    steps, last = contents.steps, sorted(contents.steps)[-3:]
    if contents.sealed or entry.last_undone or not last or steps[last[-1]].op is not Op.MOVED:
        return [index for index in contents.begun if not observe(steps[index].other)]
    return last[len(last) - count_not_carried_out([steps[index] for index in last]) :]
