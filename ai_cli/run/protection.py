"""Chooses how a command's changes are saved for undo, reports the coverage, and runs the command."""

import os
import sys
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.core.errors import FAILED, AiCliError, describe
from ai_cli.core.formatting import counted, size_text, some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.portable import IS_WINDOWS, user_id, with_slashes
from ai_cli.core.records import Act, Coverage, Effects, Place, Target
from ai_cli.run.executor import Launch, run_plainly
from ai_cli.run.preview import predict
from ai_cli.run.report import Observer, Report, Shredded
from ai_cli.run.watchability import why_unwatchable
from ai_cli.undo.backups import OTHER_DISK_FROM, Backups
from ai_cli.undo.databases import is_database
from ai_cli.undo.entry import Entry
from ai_cli.undo.quota import Quota
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.sealing import seal
from ai_cli.undo.snapshot import Snapshot
from ai_cli.undo.state import WHOLE_DIGEST_LIMIT, FileState, file_sizes, observe
from ai_cli.undo.store import Store
from ai_cli.undo.transaction import Transaction

_FILES_ONLY = "only files come back, not what unknown code does to a database, a service or another machine"


class Method(Enum):
    NOTHING = auto()
    WATCH = auto()
    SNAPSHOT = auto()


class UndoPlan(NamedTuple):
    method: Method
    files: Coverage  # of the changes to files alone
    coverage: Coverage  # of all that the command does
    limits: tuple[str, ...] = ()  # what is known to lie beyond it
    room: int = 0  # the most that can be saved
    free: int = 0  # how much of that takes no entry's place
    notes: tuple[str, ...] = ()  # what else to know before approving
    leaves_unsaved: bool = False  # some change to a file


def plan_undo(effects: Effects, place: Place, store: Store | None, may_watch: bool = True) -> UndoPlan:
    """Chooses how to save the changes, and writes nothing. `store` is `None` if undo is turned off."""
    if not effects.changes_files:
        coverage = Coverage.NONE if effects.beyond_files else Coverage.FULL
        return UndoPlan(Method.NOTHING, Coverage.FULL, coverage, effects.beyond_files)
    plan = _plan_saving(effects, place, store, may_watch)
    if effects.shredded:
        names = [relative(target.path, place.cwd) for target in _known_shredded(effects)]
        shredded = f"nothing of {some_of(names) or 'the shredded files'} is kept, and earlier backups go too"
        saves_some = plan.method is not Method.NOTHING and _without_shredded(effects).changes_files
        coverage = Coverage.PARTIAL if saves_some else Coverage.NONE
        plan = plan._replace(files=coverage, coverage=coverage, limits=(shredded, *plan.limits))
    if plan.coverage is not Coverage.NONE and any(concern.unknown_code for concern in effects.concerns):
        plan = plan._replace(notes=(_FILES_ONLY, *plan.notes))
    return plan


def _plan_saving(effects: Effects, place: Place, store: Store | None, may_watch: bool) -> UndoPlan:
    if store is None:
        return _without_undo(effects, "--no-undo is given")
    if obstacle := store.obstacle() or _reaches_backups(effects, store):
        return _without_undo(effects, obstacle)

    unwatchable = why_unwatchable(effects, place) if may_watch else "watching is turned off"
    saved = _without_shredded(effects)
    snapshot, free = Snapshot(saved) if unwatchable else None, store.room()
    needed = snapshot.size if snapshot else sum(_sizes_when_watched(saved).values())
    notes: tuple[str, ...] = ()
    if needed > max(free, 0):
        if not (oldest := store.oldest_holding(needed - free)):
            quota = f"the backup quota of {size_text(store.quota)} can hold"
            return _without_undo(effects, f"{size_text(needed)} is more than {quota}")
        notes = (f"the backups of the oldest {counted(len(oldest), 'change')} will be deleted, to make room",)

    gaps: tuple[str, ...] = (
        _snapshot_gaps(saved, snapshot, unwatchable, place) if snapshot and unwatchable else ()
    )
    if gaps and not saved.targets:
        return _without_undo(effects, *gaps)
    gaps += _disk_shortage(saved, needed, store)
    limits = (*gaps, *(_snapshot_limits(effects) if snapshot else ()))
    files = Coverage.PARTIAL if limits else Coverage.FULL
    coverage = Coverage.PARTIAL if effects.beyond_files else files
    method = Method.SNAPSHOT if unwatchable else Method.WATCH
    return UndoPlan(
        method, files, coverage, (*limits, *effects.beyond_files), store.quota, free, notes, bool(gaps)
    )


def run_protected(
    launch: Launch, effects: Effects, plan: UndoPlan, transaction: Transaction, observer: Observer
) -> Report:
    """Runs the command as `plan` says. If one of its changes was blocked, the status is never 0."""
    command, cwd = launch.command, launch.place.cwd
    is_unsaved = plan.method is Method.NOTHING and bool(effects.unforeseen or predict(effects, 1000).changes)
    paths = [target.path for target in effects.targets]
    is_noted = is_unsaved and transaction.note_unsaved(command, cwd, paths)  # first, in case we are killed
    to_shred = _files_to_shred(effects, plan)
    report = _run(launch, effects, plan, transaction, observer)
    shredded = [
        *report.shredded,
        *(Shredded(p, old.inode, old.mtime) for p, old in to_shred.items() if observe(p) != old),
    ]
    if shredded:
        from ai_cli.undo.shredding import forget_files

        forget_files(transaction.store, shredded)
    if report.shredded and not effects.shredded:
        names = some_of([relative(file.path, cwd) for file in report.shredded])
        gap = f"{names} was shredded, so nothing of it is kept, and its earlier backups are gone"
        report = report._replace(gaps=(*report.gaps, gap))
    if plan.method is not Method.NOTHING and not report.changes:  # so there is no entry
        is_unsaved = bool(shredded or report.gaps or (plan.leaves_unsaved and not report.refused))
    if is_unsaved and not is_noted:
        transaction.note_unsaved(command, cwd, paths)
    return report._replace(status=report.status or FAILED) if report.refused else report


def _files_to_shred(effects: Effects, plan: UndoPlan) -> dict[str, FileState]:
    """A read-only one may well resist, and the watcher sees whether it does."""
    paths = (target.path for target in _known_shredded(effects))
    return {
        path: state
        for path in paths
        if (state := observe(path)) and (plan.method is not Method.WATCH or os.access(path, os.W_OK))
    }


def _run(
    launch: Launch, effects: Effects, plan: UndoPlan, transaction: Transaction, observer: Observer
) -> Report:
    entry = None
    try:
        if plan.method is not Method.NOTHING:
            entry = transaction.begin(launch.command, launch.place.cwd, plan.limits)
    except OSError as error:
        raise _not_run(error) from error
    try:
        if not entry:
            return Report(run_plainly(launch))
        if sys.platform == "linux" and plan.method is Method.WATCH:
            from ai_cli.run.linux.watcher import run_watched

            return run_watched(launch, entry, transaction.store, plan.free, observer)
        quota = Quota(transaction.store, plan.free, observer.may_exceed_quota)
        report = _run_after_snapshot(launch, _without_shredded(effects), entry, quota, observer)
        return report._replace(entries_dropped=quota.dropped)
    finally:
        transaction.end(entry, plan.limits)


def _run_after_snapshot(
    launch: Launch, effects: Effects, entry: Entry, quota: Quota, observer: Observer
) -> Report:
    try:
        with observer.working("Saving the files that will change"):
            recorder = Recorder(entry, Backups(entry, quota))
            snapshot = Snapshot(effects)
            snapshot.take(recorder)
    except BaseException as error:
        entry.delete()
        if isinstance(error, OSError):
            raise _not_run(error) from error
        raise
    with entry.heartbeat():
        status = run_plainly(launch)
        with observer.working("Noting what changed"):
            try:
                snapshot.add_what_appeared(recorder)
            except OSError as error:
                return Report(status, fault=f"new files could not be noted: {describe(error)}")
            return Report(status, seal(entry, recorder.journal).changes, tuple(recorder.gaps))


def _known_shredded(effects: Effects) -> list[Target]:
    return [target for target in effects.shredded if target.act is not Act.ATTRIBUTES]


def _without_shredded(effects: Effects) -> Effects:
    if not (paths := {target.path for target in _known_shredded(effects)}):
        return effects
    return effects._replace(targets=tuple(target for target in effects.targets if target.path not in paths))


def _not_run(error: OSError) -> AiCliError:
    return AiCliError(f"not run, because its files could not be saved ({describe(error)}); see --no-undo")


def _without_undo(effects: Effects, *why: str) -> UndoPlan:
    return UndoPlan(
        Method.NOTHING, Coverage.NONE, Coverage.NONE, (*why, *effects.beyond_files), leaves_unsaved=True
    )


def _reaches_backups(effects: Effects, store: Store) -> str | None:
    folder = with_slashes(store.folder)
    for target in effects.targets:
        takes_it_along = target.tree and target.act in (Act.DELETE, Act.MOVE)
        if is_within(target.path, folder) or (takes_it_along and is_within(folder, target.path)):
            return "it changes the backup directory itself"
    return None


def _sizes_when_watched(effects: Effects) -> dict[str, int]:
    """The watcher keeps nothing for a move, nor for files that a folder being filled already holds."""
    sizes: dict[str, int] = {}
    replaced = set(effects.overwritten)
    patches = any(call.program == "dd" and "notrunc" in " ".join(call.words) for call in effects.calls)
    for path, act, tree, _ in effects.targets:
        if act is Act.DELETE or (act in (Act.WRITE, Act.APPEND) and not tree):
            for below, size in file_sizes(path, tree):
                is_in_place = act is Act.WRITE and (patches or (below not in replaced and is_database(below)))
                if size <= WHOLE_DIGEST_LIMIT or not (act is Act.APPEND or is_in_place):
                    sizes[below] = size
    return sizes


def _disk_shortage(effects: Effects, needed: int, store: Store) -> tuple[str, ...]:
    """Deleted files are linked where they can be; the rest must be copied to the backups' disk."""
    if needed <= (free := store.free_on_disk()):
        return ()
    sizes, device = _sizes_when_watched(effects), store.device()
    overwritten = {target.path for target in effects.targets if target.act is not Act.DELETE}
    copied = sum(
        size
        for path, size in sizes.items()
        if path in overwritten
        or (size < OTHER_DISK_FROM and (state := observe(path)) and state.device != device)
    )
    if copied <= free or store.oldest_holding(copied - free):
        return ()
    return (
        f"the backups' disk has no room for {size_text(copied)}, so a change may be refused; see --no-undo",
    )


def _snapshot_gaps(effects: Effects, snapshot: Snapshot, unwatchable: str, place: Place) -> tuple[str, ...]:
    """The changes to files that a snapshot can't save."""
    gaps = [f"{reason} ({unwatchable})" for reason in effects.unforeseen[:1]] + list(effects.unforeseen[1:])
    if unreadable := snapshot.out_of_reach():
        gaps.append(f"can't read {some_of([relative(path, place.cwd) for path in unreadable])} to save it")
    return tuple(gaps)


def _snapshot_limits(effects: Effects) -> Iterator[str]:
    if IS_WINDOWS:
        yield "on Windows, access rights, the hidden mark, streams and a name's case aren't restored"
    if effects.elevated and user_id():
        yield "undo runs as you, so files that only another user may change stay changed"
