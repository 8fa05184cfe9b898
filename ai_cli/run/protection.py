"""Chooses how a command's changes will be saved, says what that covers, and runs it so."""

import os
import shutil
import stat
import sys
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.errors import AiCliError, describe
from ai_cli.portable import IS_WINDOWS, user_id, with_slashes
from ai_cli.records import Act, Coverage, Effects, Place
from ai_cli.run.executor import Launch, run_plainly
from ai_cli.run.preview import reaches_unwatched_folder
from ai_cli.run.report import Observer, Report
from ai_cli.undo.backups import Backups
from ai_cli.undo.entry import Entry
from ai_cli.undo.foreseen import Snapshot
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.sealing import seal
from ai_cli.undo.state import WHOLE_DIGEST_LIMIT, file_sizes, observe
from ai_cli.undo.store import Store
from ai_cli.undo.transaction import Transaction
from ai_cli.wording import is_within, relative, size_text, some_of

# A process has one tracer, and these want to be it.
_DEBUGGERS = {"gdb", "lldb", "ltrace", "rr", "strace"}


class Method(Enum):
    NOTHING = auto()
    WATCH = auto()
    SNAPSHOT = auto()


class UndoPlan(NamedTuple):
    method: Method
    files: Coverage  # of the changes to files alone
    coverage: Coverage  # of all that the command does
    limits: tuple[str, ...] = ()  # what lies beyond it
    room: int = 0


def plan_undo(effects: Effects, place: Place, store: Store | None, may_watch: bool = True) -> UndoPlan:
    """`store` is `None` where the user has turned undo off. Nothing is written."""
    if not effects.changes_files:
        coverage = Coverage.NONE if effects.beyond_files else Coverage.FULL
        return UndoPlan(Method.NOTHING, Coverage.FULL, coverage, effects.beyond_files)
    if store is None:
        return _without_undo(effects, "--no-undo is given")
    if obstacle := store.obstacle() or _reaches_backups(effects, store):
        return _without_undo(effects, obstacle)

    unwatchable = _unwatchable(effects, place) if may_watch else "watching is turned off"
    snapshot, room = Snapshot(effects) if unwatchable else None, store.room()
    needed = snapshot.size if snapshot else _size_when_watched(effects)
    if needed > room:
        over = f"saving {size_text(needed)} would pass the backup quota ({size_text(room)} left)"
        return _without_undo(effects, f"{over}; `undo purge` frees space")

    limits = _snapshot_limits(effects, snapshot, unwatchable, place) if snapshot and unwatchable else ()
    if limits and not effects.targets:
        return _without_undo(effects, *limits)
    files = Coverage.PARTIAL if limits else Coverage.FULL
    coverage = Coverage.PARTIAL if effects.beyond_files else files
    method = Method.SNAPSHOT if unwatchable else Method.WATCH
    return UndoPlan(method, files, coverage, (*limits, *effects.beyond_files), room)


def run_protected(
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

            return run_watched(launch, entry, plan.room, observer)
        return _run_after_snapshot(launch, effects, entry, plan.room, observer)
    finally:
        transaction.end(entry, plan.limits)


def _run_after_snapshot(
    launch: Launch, effects: Effects, entry: Entry, room: int, observer: Observer
) -> Report:
    try:
        with observer.working("Saving the files that will change"):
            recorder = Recorder(entry, Backups(entry, room, observer.may_exceed_quota))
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
            return Report(status, seal(entry, recorder.journal), tuple(recorder.gaps))


def _not_run(error: OSError) -> AiCliError:
    return AiCliError(f"not run, because its files could not be saved ({describe(error)}); see --no-undo")


def _without_undo(effects: Effects, *why: str) -> UndoPlan:
    return UndoPlan(Method.NOTHING, Coverage.NONE, Coverage.NONE, (*why, *effects.beyond_files))


def _reaches_backups(effects: Effects, store: Store) -> str | None:
    folder = with_slashes(store.folder)
    for target in effects.targets:
        takes_it_along = target.tree and target.act in (Act.DELETE, Act.MOVE)
        if is_within(target.path, folder) or (takes_it_along and is_within(folder, target.path)):
            return "it changes the backup directory itself"
    return None


def _unwatchable(effects: Effects, place: Place) -> str | None:
    if sys.platform != "linux":
        return "a run can be watched only on Linux"
    for program in effects.programs:
        if os.path.basename(program) in _DEBUGGERS or (user_id() and _is_setuid(program, place)):
            return f"{program} can't run watched"
    if reaches_unwatched_folder(effects, place):
        return "files under /dev, /proc and /sys can't be watched"
    if any(_is_closed_to_us(target.path) for target in effects.targets if target.act is Act.DELETE):
        return "a file that can't be read can't be saved"
    if effects.elevated and user_id():
        return "what runs as another user can't be watched"
    from ai_cli.run.linux.watcher import can_watch

    return None if can_watch() else "this system doesn't allow watching a run"


def _is_closed_to_us(path: str) -> bool:
    state = observe(path) if user_id() else None
    return bool(state and state.is_file and state.uid != user_id() and not os.access(path, os.R_OK))


def _is_setuid(program: str, place: Place) -> bool:
    path = (
        os.path.join(place.cwd, program)
        if os.sep in program
        else shutil.which(program, path=place.env.get("PATH"))
    )
    try:
        return bool(path and os.stat(path).st_mode & (stat.S_ISUID | stat.S_ISGID))
    except OSError:
        return False


def _size_when_watched(effects: Effects) -> int:
    """The watcher keeps nothing for a move, nor for files that a folder being filled already holds."""
    sizes: dict[str, int] = {}
    for path, act, tree, _ in effects.targets:
        if act is Act.DELETE or (act in (Act.WRITE, Act.APPEND) and not tree):
            for below, size in file_sizes(path, tree):
                if act is not Act.APPEND or size <= WHOLE_DIGEST_LIMIT:
                    sizes[below] = size
    return sum(sizes.values())


def _snapshot_limits(effects: Effects, snapshot: Snapshot, unwatchable: str, place: Place) -> tuple[str, ...]:
    limits = [f"{reason} ({unwatchable})" for reason in effects.unforeseen[:1]] + list(effects.unforeseen[1:])
    if unreadable := snapshot.out_of_reach():
        limits.append(f"can't read {some_of([relative(path, place.cwd) for path in unreadable])} to save it")
    if IS_WINDOWS:
        limits.append("on Windows, access rights, the hidden mark, streams and a name's case aren't restored")
    if effects.elevated and user_id():
        limits.append("undo runs as you, so files that only another user may change stay changed")
    return tuple(limits)
