"""Chooses how a command's changes are saved for undo, and reports the coverage."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from ai_cli.core.formatting import counted, size_text, some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.portable import IS_WINDOWS, user_id, with_slashes
from ai_cli.core.records import Act, Coverage, Effects, Place, Target
from ai_cli.run.checkpoint_plan import CheckpointPlan, plan_checkpoints
from ai_cli.run.watchability import why_unwatchable
from ai_cli.safety.effects.real_files import real_files
from ai_cli.undo.backups import OTHER_DISK_FROM
from ai_cli.undo.checkpoints.survey import Survey
from ai_cli.undo.databases import is_database
from ai_cli.undo.entry import Entry
from ai_cli.undo.snapshot import Snapshot
from ai_cli.undo.state import WHOLE_DIGEST_LIMIT, observe
from ai_cli.undo.store import Store

_FILES_ONLY = "only files come back, not what unknown code does to a database, a service or another machine"
_UNMEASURED = "if the files can be read and fit in the backups; if not, you are asked again before it runs"


class Method(Enum):
    NOTHING = auto()
    WATCH = auto()
    SNAPSHOT = auto()  # of the foreseen targets
    CHECKPOINT = auto()  # of the project, and a snapshot of foreseen targets that it doesn't hold


class UndoPlan(NamedTuple):
    method: Method
    files: Coverage  # of the changes to files alone
    coverage: Coverage  # of all that the command does
    limits: tuple[str, ...] = ()  # what is known to lie beyond it
    room: int = 0  # the most that can be saved
    free: int = 0  # how much of that takes no entry's place
    notes: tuple[str, ...] = ()  # what else to know before approving
    leaves_unsaved: bool = False  # some change to a file
    surveys: tuple[Survey, ...] = ()  # of the projects to checkpoint


def plan_undo(effects: Effects, place: Place, store: Store | None, may_watch: bool | None = True) -> UndoPlan:
    """Chooses how to save the changes, and writes nothing.

    `store` is `None` if undo is turned off, and `may_watch` where the user's own shell runs the command.
    """
    if not effects.changes_files:
        coverage = Coverage.NONE if effects.beyond_files else Coverage.FULL
        return UndoPlan(Method.NOTHING, Coverage.FULL, coverage, effects.beyond_files)
    plan = _plan_saving(effects, place, store, may_watch)
    if effects.shredded:
        names = [relative(target.path, place.cwd) for target in known_shredded(effects)]
        shredded = f"nothing of {some_of(names) or 'the shredded files'} is kept, and earlier backups go too"
        saves_some = plan.method is not Method.NOTHING and without_shredded(effects).changes_files
        coverage = Coverage.PARTIAL if saves_some else Coverage.NONE
        plan = plan._replace(files=coverage, coverage=coverage, limits=(shredded, *plan.limits))
    if plan.coverage is not Coverage.NONE and any(concern.unknown_code for concern in effects.concerns):
        plan = plan._replace(notes=(_FILES_ONLY, *plan.notes))
    return plan


def _plan_saving(effects: Effects, place: Place, store: Store | None, may_watch: bool | None) -> UndoPlan:
    if store is None:
        return _without_undo(effects, "--no-undo is given")
    if obstacle := store.obstacle() or _reaches_backups(effects, store):
        return _without_undo(effects, obstacle)

    unwatchable = why_unwatchable(effects, place) if may_watch else "watching is turned off"
    saved, free = without_shredded(effects), store.room()
    checkpoints = plan_checkpoints(saved, place, store) if unwatchable else CheckpointPlan()
    projects = [survey.bounds for survey in checkpoints.surveys]
    snapshot = Snapshot(saved, projects) if unwatchable else None
    needed = snapshot.size + checkpoints.growth if snapshot else sum(_sizes_when_watched(saved).values())
    notes: tuple[str, ...] = (_UNMEASURED,) if real_files().is_unmeasured else ()
    if needed > max(free, 0):
        if not (oldest := store.oldest_holding(needed - free)):
            quota = f"the backup quota of {size_text(store.quota)} can hold"
            return _without_undo(effects, f"{size_text(needed)} is more than {quota}")
        if count := sum(isinstance(holder, Entry) for holder in oldest):
            notes = (f"the backups of the oldest {counted(count, 'change')} will be deleted, to make room",)

    why = "" if may_watch is None else f" ({unwatchable})"
    gaps = _snapshot_gaps(saved, snapshot, checkpoints, why, place) if snapshot else ()
    if gaps and not (saved.targets or projects):
        return _without_undo(effects, *gaps)
    gaps += _disk_shortage(saved, needed, store)
    limits = (*gaps, *(_unwatched_limits(effects, checkpoints, why) if snapshot else ()))
    files = Coverage.PARTIAL if limits else Coverage.FULL
    coverage = Coverage.PARTIAL if effects.beyond_files else files
    method = Method.CHECKPOINT if projects else Method.SNAPSHOT if snapshot else Method.WATCH
    limits += effects.beyond_files
    return UndoPlan(
        method, files, coverage, limits, store.quota, free, notes, bool(gaps), checkpoints.surveys
    )


def known_shredded(effects: Effects) -> list[Target]:
    return [target for target in effects.shredded if target.act is not Act.ATTRIBUTES]


def without_shredded(effects: Effects) -> Effects:
    if not (paths := {target.path for target in known_shredded(effects)}):
        return effects
    return effects._replace(targets=tuple(target for target in effects.targets if target.path not in paths))


def _without_undo(effects: Effects, *why: str) -> UndoPlan:
    return UndoPlan(
        Method.NOTHING, Coverage.NONE, Coverage.NONE, (*why, *effects.beyond_files), leaves_unsaved=True
    )


def _reaches_backups(effects: Effects, store: Store) -> str | None:
    folder = with_slashes(store.folder)
    for target in [each for each in effects.targets if each.tree or each.path.startswith(folder)]:
        takes_it_along = target.tree and target.act in (Act.DELETE, Act.MOVE)
        if is_within(target.path, folder) or (takes_it_along and is_within(folder, target.path)):
            return "it changes the backup directory itself"
    return None


def _sizes_when_watched(effects: Effects) -> dict[str, int]:
    """The watcher keeps nothing for a move, nor for files that a folder being filled already holds."""
    files, replaced = real_files(), set(effects.overwritten)
    patches = any(call.program == "dd" and "notrunc" in " ".join(call.words) for call in effects.calls)
    deleted = [target for target in effects.targets if target.act is Act.DELETE]
    paths = files.regular([target.path for target in deleted]) if files.may_measure(len(deleted)) else []
    for row in chain.from_iterable(files.files_below(target.path) for target in deleted if target.tree):
        paths += row
        if not files.may_measure(len(paths)):
            break
    for path, act, tree, _ in effects.targets if len(deleted) < len(effects.targets) else ():
        if act in (Act.WRITE, Act.APPEND) and not tree and files.regular([path]):
            is_in_place = act is Act.APPEND or patches or (path not in replaced and is_database(path))
            paths += [path] if not is_in_place or files.sizes([path])[0] <= WHOLE_DIGEST_LIMIT else []
    return dict(zip(paths, files.sizes(paths), strict=True))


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


def _snapshot_gaps(
    effects: Effects, snapshot: Snapshot, checkpoints: CheckpointPlan, why: str, place: Place
) -> tuple[str, ...]:
    """The changes to files that neither a snapshot nor a checkpoint can save."""
    gaps = list(checkpoints.refused)
    if effects.unforeseen and not checkpoints.surveys:
        gaps[:0] = effects.unforeseen[0] + why, *effects.unforeseen[1:]
    if unreadable := snapshot.out_of_reach():
        gaps.append(f"can't read {some_of([relative(path, place.cwd) for path in unreadable])} to save it")
    return tuple(gaps)


def _unwatched_limits(effects: Effects, checkpoints: CheckpointPlan, why: str) -> Iterator[str]:
    yield from (covered + why for covered in checkpoints.covered[:1])
    yield from checkpoints.covered[1:]
    if IS_WINDOWS:
        yield "on Windows, access rights, the hidden mark and streams aren't restored"
    if effects.elevated and user_id():
        yield "undo runs as you, so files that only another user may change stay changed"
