"""Saves before a command that isn't watched, and works out afterwards what it changed.

Between the two, all that the second half needs is in the entry. So after a kill another process can do it.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.core.errors import NO_SPACE, AiCliError, describe
from ai_cli.core.formatting import some_of
from ai_cli.core.locations import write_atomically
from ai_cli.core.paths import relative
from ai_cli.core.records import Effects
from ai_cli.core.spelling import Spellings
from ai_cli.undo.backups import Backups
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.checkpoints.survey import Bounds, Survey
from ai_cli.undo.entry import PENDING, BusyError, Entry
from ai_cli.undo.journal import JournalWriter, Op, Record
from ai_cli.undo.quota import Quota
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.sealing import Sealed, seal
from ai_cli.undo.selection import is_among
from ai_cli.undo.snapshot import Snapshot, walk
from ai_cli.undo.state import is_folder, observe, seeing_into_closed_folders
from ai_cli.undo.store import Store
from ai_cli.undo.uncertain_changes import UncertainChanges

if TYPE_CHECKING:
    from ai_cli.undo.checkpoints.differences import Differences

FORMAT = 1
LONG_SECONDS = 3  # enough for a person to turn to an editor and save


class _Pending(NamedTuple):
    length: int  # of the journal, before the command
    projects: list[Bounds]
    trees: list[str]  # foreseen, and in which new files are sought
    unreadable: list[str]
    moves: dict[str, str]


class Unwatched:
    """One run, from its locked and empty entry to its sealed one."""

    def __init__(self, store: Store, entry: Entry, quota: Quota) -> None:
        self.entry = entry
        self.lost: list[str] = []  # deleted, and not saved
        self._store = store
        self._quota = quota
        self._backups = Backups(entry, quota)
        self._journal: JournalWriter | None = None

    def save(
        self, effects: Effects, surveys: Sequence[Survey], tell_progress: Callable[[float], object]
    ) -> None:
        """Takes a snapshot of the foreseen targets, and brings each project's checkpoint up to date."""
        projects = [survey.bounds for survey in surveys]
        recorder, snapshot = Recorder(self.entry, self._backups), Snapshot(effects, projects)
        snapshot.take(recorder, tell_progress)
        self._journal = recorder.journal
        pending = _Pending(
            recorder.journal.length, projects, sorted(snapshot.trees), snapshot.out_of_reach(), snapshot.moves
        )
        write_atomically(self._pending_path, json.dumps({"format": FORMAT, **pending._asdict()}).encode())
        for survey in surveys:
            self._update(survey, tell_progress)
        os.utime(self._pending_path)  # when the command starts, by the clock that stamps files
        self.entry.beat()

    def _update(self, survey: Survey, tell_progress: Callable[[float], object]) -> None:
        from ai_cli.undo.checkpoints.checkpoint import DamagedError, opened

        folder = CheckpointFolder.of(self._store.folder, survey.bounds.root)
        for entry in folder.runs().values():
            if entry != self.entry.folder:
                with suppress(OSError, ValueError):
                    finish_if_cut_off(self._store, Entry.load(entry))

        def update() -> None:
            with opened(folder) as checkpoint:
                self._quota.take(max(0, survey.size - folder.size))
                checkpoint.update(survey, tell_progress)
                folder.pin(self.entry.folder)

        try:
            update()
        except DamagedError:
            update()
        except OSError as error:
            if error.errno in NO_SPACE:  # the command needs the room more than half a checkpoint does
                folder.purge()
            raise

    @seeing_into_closed_folders()
    def finish(
        self, is_interactive: bool = False, most_left_out: int = 50_000
    ) -> tuple[Sealed, tuple[str, ...]]:
        """Writes the changes to the journal, seals it, and returns the gaps too. It can be tried again.

        `most_left_out` is how many files are looked at in the folders that a checkpoint leaves out.
        """
        is_cut_off, entry = self._journal is None, self.entry
        if not is_cut_off:
            entry.beat()
        pending, started = self._read_pending(), os.stat(self._pending_path).st_mtime_ns
        is_long = entry.last_written - started > LONG_SECONDS * 1e9
        is_shared = is_interactive or is_long or (bool(pending.projects) and self.has_concurrent_entry)
        cut_off_at = entry.last_alive if is_cut_off else None
        uncertain = UncertainChanges(
            entry.label.cwd, started if pending.projects else 0, is_shared, cut_off_at
        )
        journal = self._journal or entry.writer(pending.length)
        self._quota.stop_asking()
        try:
            gaps, has_lost_data = self._write_changes(journal, pending, started, most_left_out)
            journal.append(*uncertain._replace(has_lost_data=has_lost_data).records_for(journal.steps))
            journal.append(*(Record(Op.GAP, other=gap) for gap in gaps))
        except OSError:
            journal.roll_back()
            raise
        journal.commit()
        os.unlink(self._pending_path)
        return seal(entry, journal), tuple(gaps)

    @property
    def has_concurrent_entry(self) -> bool:
        """Whether another command has made an entry since this one began."""
        return self._store.has_entry_after(self.entry.name)

    def _write_changes(
        self, journal: JournalWriter, pending: _Pending, started: int, most_left_out: int
    ) -> tuple[list[str], bool]:
        """Returns what escaped, and whether that includes data which has gone."""
        foreseen = {record.path for record in journal.steps.values() if record.op is not Op.FOLDER_TIME}
        stored = Spellings().stored  # the command may have spelt a name anew
        pending = pending._replace(moves={old: stored(new) for old, new in pending.moves.items()})
        journal.append(*_appeared(journal, pending, foreseen, stored), *_moves_made(pending.moves))
        compared = [each for bounds in pending.projects if (each := self._compare(bounds, journal, foreseen))]
        unsaved = [path for each in compared for path in each.unsaved]
        self.lost = [path for path in unsaved if not os.path.lexists(path)]
        unsaved += (path for each in compared for path in each.changed_left_out(started, most_left_out))
        gaps = [_not_saved(unsaved, self.entry.label.cwd)] if unsaved else []
        gaps += ["the checkpoint is damaged or gone"] if len(compared) < len(pending.projects) else []
        return gaps, any(each.has_lost_data for each in compared)

    def _compare(self, bounds: Bounds, journal: JournalWriter, foreseen: set[str]) -> "Differences | None":
        from ai_cli.undo.checkpoints.checkpoint import DamagedError, opened
        from ai_cli.undo.checkpoints.differences import Differences

        with (
            suppress(DamagedError),
            opened(CheckpointFolder.of(self._store.folder, bounds.root)) as checkpoint,
        ):
            if self.entry.name in checkpoint.runs:
                differences = Differences(checkpoint, self.entry.name, bounds, foreseen)
                journal.append(*differences.records(self._backups))
                return differences
        return None

    def _read_pending(self) -> _Pending:
        with open(self._pending_path, "rb") as file:
            fields = json.load(file)
        if fields.pop("format") != FORMAT:
            raise AiCliError(f"{self.entry.folder} is from a newer ai-cli")
        return _Pending(**fields | {"projects": [Bounds(*each) for each in fields["projects"]]})

    @property
    def _pending_path(self) -> str:
        return self.entry.path_of(PENDING)


def is_pending(entry: Entry) -> bool:
    return os.path.exists(entry.path_of(PENDING))


def finish_if_cut_off(store: Store, entry: Entry) -> None:
    """Does the second half for an entry, or for its steps, if the process that was to do it has gone."""
    for each in filter(is_pending, (entry, *entry.parts())):
        with suppress(BusyError, FileNotFoundError):
            each = Entry.load(each.folder)
            each.lock()
            try:
                if is_pending(each):
                    Unwatched(store, each, Quota(store, float("inf"))).finish()
            except OSError as error:
                raise AiCliError(
                    f"what `{each.label.command}` changed could not be recorded: {describe(error)}"
                ) from error
            finally:
                each.unlock()


def _appeared(
    journal: JournalWriter, pending: _Pending, foreseen: set[str], stored: Callable[[str], str]
) -> Iterator[Record]:
    """All that is new in a saved tree, or in a folder that the command made."""
    made = {step.path for step in journal.steps.values() if step.op is Op.NAME and not is_folder(step.state)}
    known = foreseen | set(pending.unreadable)
    arrivals = set(pending.moves.values())
    for top in sorted(made.union(pending.trees)):
        for path, state in walk(stored(top)):
            if state and path not in known and not any(b.holds(path, None) for b in pending.projects):
                known.add(path)
                if not arrivals or not is_among(path, arrivals):
                    yield Record(Op.NAME, path)


def _moves_made(moves: dict[str, str]) -> Iterator[Record]:
    for source, destination in moves.items():
        if (state := observe(destination)) and not observe(source):
            yield Record(Op.MOVED, source, state, destination)


def _not_saved(paths: list[str], cwd: str) -> str:
    names = [relative(path, cwd) for path in dict.fromkeys(paths)]
    return f"{some_of(names)} changed, and {'was' if len(names) == 1 else 'were'} not saved"
