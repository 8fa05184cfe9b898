"""Undoes an entry: checks, plays the journal backwards, and checks again."""

import os
import stat
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.errors import AiCliError, describe
from ai_cli.records import Change
from ai_cli.undo.backups import Backups
from ai_cli.undo.comparison import list_changes
from ai_cli.undo.conflicts import Conflict, Inspection, held_steps
from ai_cli.undo.entry import Entry
from ai_cli.undo.joining import Contents
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.recorder import Recorder, unmade_tail
from ai_cli.undo.replay import Replayer
from ai_cli.undo.rewind import MISSING_FOLDER, Node, Rewind
from ai_cli.undo.sealing import seal
from ai_cli.undo.state import HIDDEN, NO_DIGEST, FileState, digest_at, is_folder, observe
from ai_cli.undo.store import Store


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


class ConflictError(AiCliError):
    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__("nothing was touched, because files have changed since")
        self.conflicts = conflicts


def changes_of(entry: Entry, diffs: bool = False) -> tuple[Change, ...]:
    """From before the entry's command to now."""
    return list_changes(Rewind(entry, entry.read().steps).pairs(), diffs)


def restore(store: Store, entry: Entry, session: str, on_conflict: OnConflict = OnConflict.STOP) -> Restored:
    """What is skipped, or not reached after a fault, stays in the entry for another try."""
    with store.one_restorer():
        current = store.find(entry.name)
        if not current:
            raise AiCliError("that entry has just been undone or purged elsewhere")
        current.lock()
        try:
            return _restore(store, current, session, on_conflict)
        finally:
            current.unlock()


def _restore(store: Store, entry: Entry, session: str, on_conflict: OnConflict) -> Restored:
    contents = entry.read()
    reversal = store.find(entry.label.reversal) if entry.label.reversal else None
    trusted_until = max(0 if contents.sealed else entry.last_alive, entry.last_undone)
    if void := _moves_not_in_effect(entry, contents):
        entry.retire([(index, contents.steps.pop(index)) for index in void])
    inspection = Inspection(entry, contents, trusted_until)
    conflicts = inspection.conflicts()
    if conflicts and on_conflict is OnConflict.STOP:
        raise ConflictError(conflicts)

    skipped = [c for c in conflicts if on_conflict is OnConflict.SKIP or not c.forceable]
    held = held_steps(contents.steps, (conflict.path for conflict in skipped))
    left_out = held | inspection.stale_folder_times()
    steps = {index: record for index, record in contents.steps.items() if index not in left_out}
    goal = Rewind(entry, steps) if held else inspection.rewind

    if reversal:
        reversal.lock()
    else:
        label = entry.label._replace(session=session, undone=not entry.label.undone, files=None, size=None)
        reversal = store.begin(label._replace(reversal="", disputed=()))
    try:
        entry.relabel(reversal=reversal.name, disputed=tuple(c.path for c in skipped), size=None)
        changes = _play(entry, steps, reversal, inspection.untouched_twins())
    finally:
        reversal.unlock()

    if wrong := list(_mismatches(goal)):
        raise AiCliError(f"the undo ran, but {wrong[0]} is not as it was; `redo` goes back")
    if not any(contents.steps[index].op is not Op.FOLDER_TIME for index in held):
        entry.delete()
    else:
        entry.relabel(files=len(skipped))
    replaced = [conflict for conflict in conflicts if conflict.forceable and on_conflict is OnConflict.FORCE]
    return Restored(changes, skipped, replaced, (*entry.label.beyond, *contents.gaps), not contents.sealed)


def _play(entry: Entry, steps: dict[int, Record], reversal: Entry, twins: set[str]) -> tuple[Change, ...]:
    # No quota here: it must never stand between the user and their files.
    recorder = Recorder(reversal, Backups(reversal, room=float("inf")))
    replayer = Replayer(entry, recorder, twins)

    def played() -> Iterator[tuple[int, Record]]:
        for index in sorted(steps, reverse=True):
            if steps[index].op is Op.MOVED:
                entry.mark_begun(index)
            replayer.take_back(steps[index])
            yield index, steps[index]

    try:
        with entry.heartbeat(undoing=True):
            entry.retire(played())
    except OSError as error:
        recorder.cancel()
        seal(reversal, recorder.journal)
        raise AiCliError(
            f"stopped at {describe(error)}; nothing is lost, so mend that and try again"
        ) from error
    return seal(reversal, recorder.journal)


def _moves_not_in_effect(entry: Entry, contents: Contents) -> list[int]:
    """A kill can come between a rename and its record, both in the run and in an undo."""
    steps, last = contents.steps, sorted(contents.steps)[-3:]
    if contents.sealed or entry.last_undone or not last or steps[last[-1]].op is not Op.MOVED:
        return [index for index in contents.begun if not observe(steps[index].other)]
    return last[len(last) - unmade_tail([steps[index] for index in last]) :]


def _mismatches(goal: Rewind) -> Iterator[str]:
    folders = {""}
    for path, node in goal.walk():
        if is_folder(node.state):
            folders.add(path)
        if node in goal.touched and path.rpartition("/")[0] in folders:
            found = observe(path)
            if HIDDEN not in (found, node.state) and not _is_as_wanted(path, found, node, goal):
                yield path


def _is_as_wanted(path: str, found: FileState | None, node: Node, goal: Rewind) -> bool:
    wanted = node.state
    if not wanted or not found:
        return wanted is found
    if wanted is MISSING_FOLDER:
        return is_folder(found)
    if node.pieces is None and wanted.is_shared:  # its content may have come back through another name
        return stat.S_IFMT(found.mode) == stat.S_IFMT(wanted.mode)
    if wanted.is_shared:
        wanted = goal.shared.get(wanted.inode, wanted)
    if stat.S_IFMT(found.mode) != stat.S_IFMT(wanted.mode):
        return False
    is_ours = os.geteuid() in (0, found.uid)  # only its owner can set a file's mode and time
    if is_ours and (found.mode != wanted.mode or not (is_folder(found) or found.mtime == wanted.mtime)):
        return False
    if not found.is_file:
        return found.target == wanted.target
    return found.size == wanted.size and (
        wanted.digest == NO_DIGEST or digest_at(path, found.size) in (wanted.digest, NO_DIGEST)
    )
