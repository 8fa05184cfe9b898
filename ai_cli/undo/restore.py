"""Undoes an entry: checks, plays the journal backwards, and checks again."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.core.errors import NO_SPACE, AiCliError, describe, despite_full_disk
from ai_cli.core.formatting import some_of
from ai_cli.core.portable import user_id
from ai_cli.core.records import Change
from ai_cli.core.spelling import misspelt, other_spellings
from ai_cli.undo.backups import OTHER_DISK_FROM, Backups
from ai_cli.undo.comparison import list_changes
from ai_cli.undo.conflicts import Conflict, Inspection, held_steps, is_a_tools_own
from ai_cli.undo.databases import files_with
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.joining import Contents
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.quota import NoQuota
from ai_cli.undo.recorder import NoRecorder, Recorder, unmade_tail
from ai_cli.undo.relocation import find_renamed_below
from ai_cli.undo.replay import Replayer
from ai_cli.undo.repositories import Repositories, with_its_repository
from ai_cli.undo.rewind import MISSING_FOLDER, Rewind
from ai_cli.undo.sealing import seal
from ai_cli.undo.selection import steps_for
from ai_cli.undo.special_files import is_special
from ai_cli.undo.state import (
    HIDDEN,
    NO_DIGEST,
    FileState,
    Inode,
    digest_at,
    is_folder,
    observe,
    seeing_into_closed_folders,
)
from ai_cli.undo.store import Store
from ai_cli.undo.unwatched import finish_if_cut_off, is_pending

_MOST_NAMED = 3
_PATIENCE_SECONDS = 2
_FRAMES = 20_000  # enough to replay the deepest tree whose paths the system takes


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


def changes_of(entry: Entry, diffs: bool = False, paths: Sequence[str] = ()) -> tuple[Change, ...]:
    """The changes from before the entry's command to now; with `paths`, those that go with them."""
    steps = entry.read().steps
    if paths:
        steps = {index: steps[index] for index in steps_for(paths, steps, entry.label.cwd)}
    return list_changes(Rewind(entry, steps).pairs(), diffs)


def restore(
    store: Store,
    entry: Entry,
    session: str,
    on_conflict: OnConflict = OnConflict.STOP,
    may_drop_redo: Callable[[list[Conflict]], bool] = lambda _: False,
    paths: Sequence[str] = (),
) -> Restored:
    """Undoes an entry, or its changes to `paths`. What is skipped or not reached stays in it.

    `may_drop_redo` is asked where the disk can't hold what the undo replaces, with the forced conflicts.
    """
    with store.one_restorer():
        current = store.find(entry.name)
        if not current:
            raise AiCliError("that entry has just been undone or purged elsewhere")
        if any(map(is_pending, (current, *current.parts()))):
            _lock_patiently(current)
            current.unlock()
            finish_if_cut_off(store, current)
            if not (current := store.find(entry.name)):
                raise AiCliError(f"`{entry.label.command}` has changed nothing")
        current.follow_rename(entry.label.cwd)  # afresh, since an undo just before may have moved it back
        _lock_patiently(current)
        try:
            return _restore(store, current, session, _check(current, on_conflict, paths), may_drop_redo)
        finally:
            current.unlock()


def _lock_patiently(entry: Entry) -> None:
    """Locks the entry, retrying briefly while a finished command's helper process exits."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while entry.is_running and time.monotonic() < deadline:
        time.sleep(0.02)
    entry.lock()


class _Wanted(NamedTuple):
    path: str
    state: FileState | None
    only_kind: bool


class _Course(NamedTuple):
    """What an undo is going to do, once all has been checked."""

    steps: dict[int, Record]
    goal: list[_Wanted]
    untouched_twins: set[str]
    relinked: dict[Inode, str]
    leaves_steps: bool
    outcome: Restored
    all_steps: int
    checked: int  # when the check began
    redo_size: int
    disputed: tuple[str, ...]  # conflicts that it passes over
    is_of_paths: bool


def _restore(
    store: Store,
    entry: Entry,
    session: str,
    course: _Course,
    may_drop_redo: Callable[[list[Conflict]], bool],
) -> Restored:
    outcome, reversal, earlier_reversal = course.outcome, None, entry.label.reversal
    try:
        try:
            if course.redo_size > store.free_on_disk():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            reversal = store.begin(_reversed(entry.label, session))
            changes, faults = _play_with_redo(store, entry, reversal, course)
        except OSError as error:
            if error.errno not in NO_SPACE or not may_drop_redo(outcome.replaced):
                raise
            if reversal:
                reversal.delete()
            outcome = outcome._replace(has_redo=False)
            changes, faults = _play_without_redo(entry, course)
    except OSError as error:
        raise _stopped(
            error, len(course.steps) < course.all_steps or not outcome.has_redo, outcome.has_redo
        ) from error
    finally:
        if reversal:
            reversal.unlock()

    if faults.wrong:
        raise AiCliError(f"the undo ran, but {faults.wrong[0]} is not as it was; `redo` goes back")
    if course.leaves_steps:
        with despite_full_disk():
            entry.relabel(files=len(outcome.skipped))
            if course.is_of_paths:  # no file is half restored, so no later change may pass for ours
                reversal_name = earlier_reversal and entry.label.reversal
                entry.relabel(files=len(changes_of(entry)), reversal=reversal_name)
    else:
        entry.delete()
    owners = (f"the owner of {some_of(faults.foreign)}, which only root can set",) if faults.foreign else ()
    unmade = (f"{some_of(faults.unmade)}, of a kind that you can't create here",) if faults.unmade else ()
    return outcome._replace(changes=changes, not_restored=outcome.not_restored + owners + unmade)


def _reversed(label: Label, session: str) -> Label:
    fresh = Label(label.request, label.command, label.cwd, session, not label.undone, label.beyond)
    return fresh._replace(cwd_identity=label.cwd_identity)


def _stopped(error: OSError, has_begun: bool, has_redo: bool) -> AiCliError:
    where = (
        f"stopped at {describe(error)}; nothing is lost"
        if has_begun
        else f"nothing was undone ({describe(error)})"
    )
    if error.errno in NO_SPACE and has_redo:
        return AiCliError(f"{where}. Free some space, or give up `redo`: on a terminal, or with --yes")
    return AiCliError(f"{where}. Fix that and try again")


class _Faults(NamedTuple):
    wrong: list[str]
    foreign: list[str]  # these have lost their owner
    unmade: list[str]  # special files that the system refused


def _play_with_redo(
    store: Store, entry: Entry, reversal: Entry, course: _Course
) -> tuple[tuple[Change, ...], _Faults]:
    recorder = Recorder(reversal, Backups(reversal, NoQuota(store)))
    try:
        _note_attempt(entry, reversal.name, course)
        _play(entry, course, recorder)
    except OSError:
        recorder.cancel()
        seal(reversal, recorder.journal)
        raise
    faults = _verify(course.goal)  # first, since sealing needs as much memory again
    return seal(reversal, recorder.journal).changes, faults


def _play_without_redo(entry: Entry, course: _Course) -> tuple[tuple[Change, ...], _Faults]:
    rewind = Rewind(entry, course.steps)
    changes = list_changes((path, now, before) for path, before, now in rewind.pairs())
    with despite_full_disk():
        _note_attempt(entry, entry.name, course)
    for node in rewind.touched:  # first what goes anyway, since what comes back may need its space
        if (found := node.found) and found.is_file and not found.is_shared and node.bytes_needed < found.size:
            with suppress(OSError):
                os.truncate(node.site, node.bytes_needed)
    _play(entry, course._replace(checked=time.time_ns()), NoRecorder())
    with despite_full_disk():
        _note_attempt(entry, entry.name, course)
    return changes, _verify(course.goal)


def _note_attempt(entry: Entry, reversal: str, course: _Course) -> None:
    entry.relabel(reversal=reversal, disputed=course.disputed, size=None)


def _verify(goal: list[_Wanted]) -> _Faults:
    missed = [wanted for wanted in goal if not _is_as_wanted(wanted)]
    respelt = misspelt(wanted.path for wanted in goal) if missed else set()
    unmade = {path for path, state, _ in missed if is_special(state) and not observe(path)}
    wrong = [path for path, state, _ in missed if path not in unmade and (state or path not in respelt)]
    foreign = [path for path, state, _ in goal if _has_lost_its_owner(path, state)]
    goal.clear()
    return _Faults(wrong, foreign, sorted(unmade))


@seeing_into_closed_folders()
def _check(entry: Entry, on_conflict: OnConflict, paths: Sequence[str]) -> _Course:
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
        return _check(entry, on_conflict, paths)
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

    conflicts, left_alone = _sorted_out(inspection.conflicts(chosen), contents, entry.label.cwd)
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
    course = _Course(
        steps,
        list(_wanted_by(goal, is_partial=bool(held or others))),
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
    return course


def _sorted_out(conflicts: list[Conflict], contents: Contents, cwd: str) -> tuple[list[Conflict], list[str]]:
    """A tool's own files, changed along the way, don't hold up the undo of what the command was about."""
    own = [conflict for conflict in conflicts if is_a_tools_own(conflict.path, cwd)]
    changed = (record.path for record in contents.steps.values() if record.op is not Op.FOLDER_TIME)
    if not own or all(is_a_tools_own(path, cwd) for path in changed):
        return conflicts, []
    return sorted(set(conflicts) - set(own)), [conflict.path for conflict in own]


def _play(entry: Entry, course: _Course, recorder: Recorder | NoRecorder) -> None:
    """Takes each step out of the course once it is done."""
    steps, has_room = course.steps, isinstance(recorder, Recorder)
    replayer = Replayer(entry, recorder, course.untouched_twins, course.relinked, course.checked)

    def played() -> Iterator[tuple[int, Record]]:
        for index in sorted(steps, reverse=True):
            if steps[index].op is Op.MOVED:
                with nullcontext() if has_room else suppress(OSError):
                    entry.mark_begun(index)
            replayer.take_back(steps[index])
            yield index, steps.pop(index)

    sys.setrecursionlimit(max(_FRAMES, limit := sys.getrecursionlimit()))
    with entry.heartbeat(undoing=True), ExitStack() as afterwards:
        afterwards.callback(sys.setrecursionlimit, limit)
        entry.retire(played(), must_note=has_room)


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
    return last[len(last) - unmade_tail([steps[index] for index in last]) :]


def _wanted_by(goal: Rewind, is_partial: bool) -> Iterator[_Wanted]:
    folders = {""}
    for path, node in goal.walk():
        state = node.state
        if is_folder(state):
            folders.add(path)
        if node in goal.touched and path.rpartition("/")[0] in folders and state is not HIDDEN:
            # The content of a hard-linked file may come back through another of its names, or wait there.
            only_kind = state is MISSING_FOLDER or bool(
                state and state.is_shared and (is_partial or node.pieces is None)
            )
            oldest = goal.shared.get(state.inode, state) if state and state.is_shared else state
            yield _Wanted(path, oldest, only_kind)


def _has_lost_its_owner(path: str, wanted: FileState | None) -> bool:
    if not wanted or wanted is MISSING_FOLDER or user_id() in (0, wanted.uid):
        return False
    found = observe(path)
    return bool(found and found.uid != wanted.uid)


def _is_as_wanted(goal: _Wanted) -> bool:
    path, wanted, only_kind = goal
    found = observe(path)
    if not wanted or not found or found is HIDDEN:
        return wanted is found or found is HIDDEN
    if stat.S_IFMT(found.mode) != stat.S_IFMT(wanted.mode):
        return False
    if only_kind:
        return True
    is_ours = user_id() in (0, found.uid)  # only its owner can set a file's mode and time
    if is_ours and (found.mode != wanted.mode or not (is_folder(found) or found.mtime == wanted.mtime)):
        return False
    if not found.is_file:
        return found.target == wanted.target
    if found.inode == wanted.inode and wanted.digest == NO_DIGEST:  # the very file, kept by a link
        return found.size >= wanted.size
    return found.size == wanted.size and (
        wanted.digest == NO_DIGEST or digest_at(path, found.size) in (wanted.digest, NO_DIGEST)
    )
