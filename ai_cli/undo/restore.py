"""Undoes an entry: checks, plays the journal backwards, and checks again."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext, suppress

from ai_cli.core.errors import NO_SPACE, AiCliError, describe, despite_full_disk
from ai_cli.core.formatting import some_of
from ai_cli.core.records import Change
from ai_cli.undo.backups import Backups
from ai_cli.undo.comparison import list_changes
from ai_cli.undo.conflicts import Conflict
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.quota import NoQuota
from ai_cli.undo.recorder import NoRecorder, Recorder
from ai_cli.undo.replay import Replayer
from ai_cli.undo.restore_plan import OnConflict, Restored, RestorePlan, plan_restore
from ai_cli.undo.rewind import Rewind
from ai_cli.undo.sealing import seal
from ai_cli.undo.selection import steps_for
from ai_cli.undo.store import Store
from ai_cli.undo.unwatched import finish_if_cut_off, is_pending
from ai_cli.undo.verification import Mismatches, verify

_PATIENCE_SECONDS = 2
_FRAMES = 20_000  # enough to replay the deepest tree whose paths the system takes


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
    with store.restore_lock():
        current = store.find(entry.name)
        if not current:
            raise AiCliError("that entry has just been undone or purged elsewhere")
        if any(map(is_pending, (current, *current.parts()))):
            _lock_with_retries(current)  # which refuses one that is still running
            current.unlock()
            finish_if_cut_off(store, current)
            if not (current := store.find(entry.name)):
                raise AiCliError(f"`{entry.label.command}` has changed nothing")
        current.follow_rename(entry.label.cwd)  # afresh, since an undo just before may have moved it back
        _lock_with_retries(current)
        store.forget_size(current)
        try:
            return _restore(store, current, session, plan_restore(current, on_conflict, paths), may_drop_redo)
        finally:
            current.unlock()


def _lock_with_retries(entry: Entry) -> None:
    """Locks the entry, retrying briefly while a finished command's helper process exits."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while entry.is_running and time.monotonic() < deadline:
        time.sleep(0.02)
    entry.lock()


def _restore(
    store: Store,
    entry: Entry,
    session: str,
    plan: RestorePlan,
    may_drop_redo: Callable[[list[Conflict]], bool],
) -> Restored:
    outcome, reversal, earlier_reversal = plan.outcome, None, entry.label.reversal
    try:
        try:
            if plan.redo_size > store.free_on_disk():
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            reversal = store.begin(_reversed(entry.label, session))
            changes, mismatches = _play_with_redo(store, entry, reversal, plan)
        except OSError as error:
            if error.errno not in NO_SPACE or not may_drop_redo(outcome.replaced):
                raise
            if reversal:
                reversal.delete()
            outcome = outcome._replace(has_redo=False)
            changes, mismatches = _play_without_redo(entry, plan)
    except OSError as error:
        raise _stopped(
            error, len(plan.steps) < plan.all_steps or not outcome.has_redo, outcome.has_redo
        ) from error
    finally:
        if reversal:
            reversal.unlock()

    if mismatches.wrong:
        raise AiCliError(f"the undo ran, but {mismatches.wrong[0]} is not as it was; `redo` goes back")
    if plan.leaves_steps:
        with despite_full_disk():
            entry.relabel(files=len(outcome.skipped), summary="")
            if plan.is_of_paths:  # no file is half restored, so no later change may pass for ours
                reversal_name = earlier_reversal and entry.label.reversal
                entry.note_changes(changes_of(entry), reversal=reversal_name)
    else:
        entry.delete()
    owners = (
        (f"the owner of {some_of(mismatches.foreign)}, which only root can set",)
        if mismatches.foreign
        else ()
    )
    unmade = (
        (f"{some_of(mismatches.unmade)}, of a kind that you can't create here",) if mismatches.unmade else ()
    )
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


def _play_with_redo(
    store: Store, entry: Entry, reversal: Entry, plan: RestorePlan
) -> tuple[tuple[Change, ...], Mismatches]:
    recorder = Recorder(reversal, Backups(reversal, NoQuota(store)))
    try:
        _note_attempt(entry, reversal.name, plan)
        _play(entry, plan, recorder)
    except OSError:
        recorder.cancel()
        seal(reversal, recorder.journal)
        raise
    mismatches = verify(plan.goal)  # first, since sealing needs as much memory again
    return seal(reversal, recorder.journal).changes, mismatches


def _play_without_redo(entry: Entry, plan: RestorePlan) -> tuple[tuple[Change, ...], Mismatches]:
    rewind = Rewind(entry, plan.steps)
    changes = list_changes((path, now, before) for path, before, now in rewind.pairs())
    with despite_full_disk():
        _note_attempt(entry, entry.name, plan)
    for node in rewind.touched:  # first what goes anyway, since what comes back may need its space
        if (found := node.found) and found.is_file and not found.is_shared and node.bytes_needed < found.size:
            with suppress(OSError):
                os.truncate(node.site, node.bytes_needed)
    _play(entry, plan._replace(checked=time.time_ns()), NoRecorder())
    with despite_full_disk():
        _note_attempt(entry, entry.name, plan)
    return changes, verify(plan.goal)


def _note_attempt(entry: Entry, reversal: str, plan: RestorePlan) -> None:
    entry.relabel(reversal=reversal, disputed=plan.disputed, size=None)


def _play(entry: Entry, plan: RestorePlan, recorder: Recorder | NoRecorder) -> None:
    """Takes each step out of the plan once it is done."""
    steps, has_room = plan.steps, isinstance(recorder, Recorder)
    replayer = Replayer(entry, recorder, plan.untouched_twins, plan.relinked, plan.checked)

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
