"""Saves around a command as its plan says, whether ai-cli runs it or the user's own shell does."""

import os
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ai_cli.core.errors import FAILED, AiCliError, describe
from ai_cli.core.formatting import some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Effects, Place
from ai_cli.run.executor import Launch, run_plainly
from ai_cli.run.preview import predict
from ai_cli.run.protection import Method, UndoPlan, known_shredded, without_shredded
from ai_cli.run.report import Observer, Report, Shredded
from ai_cli.run.terminal_use import TerminalUse
from ai_cli.shell.dialects import dialect_of
from ai_cli.undo.entry import Entry
from ai_cli.undo.quota import Quota
from ai_cli.undo.state import observe
from ai_cli.undo.transaction import Transaction

if TYPE_CHECKING:
    from ai_cli.undo.unwatched import Unwatched


class NotSavedError(AiCliError):
    def __init__(self, error: OSError) -> None:
        self.cause = describe(error)
        super().__init__(f"not run, because its files could not be saved ({self.cause}); see --no-undo")


def run_protected(
    launch: Launch, effects: Effects, plan: UndoPlan, transaction: Transaction, observer: Observer
) -> Report:
    """Runs the command as `plan` says. If one of its changes was blocked, the status is never 0."""
    run = ProtectedRun(launch.command, launch.place, effects, plan, transaction, observer)
    run.begin("" if launch.bounds else launch.streams.stdin)
    try:
        if sys.platform == "linux" and run.entry and plan.method is Method.WATCH:
            from ai_cli.run.linux.watcher import run_watched

            report = run_watched(launch, run.entry, transaction.store, plan.free, observer)
        else:
            with run.entry.heartbeat() if run.entry else nullcontext():
                status = FAILED
                try:
                    status = run_plainly(launch)
                finally:  # or the entry would stay open, and take in the user's later work
                    report = run.compare(status)
    finally:
        run.close()
    return run.conclude(report)


class ProtectedRun:
    """In turn: `begin`, the command, `compare` unless it was watched, `close` and `conclude`."""

    def __init__(
        self,
        command: str,
        place: Place,
        effects: Effects,
        plan: UndoPlan,
        transaction: Transaction,
        observer: Observer,
    ) -> None:
        self.entry: Entry | None = None
        self._command, self._place, self._effects, self._plan = command, place, effects, plan
        self._transaction = transaction
        self._observer = observer
        self._quota = Quota(transaction.store, plan.free, observer.may_exceed_quota)
        self.unwatched: Unwatched | None = None
        self._terminal: TerminalUse | None = None
        self._is_unsaved = plan.method is Method.NOTHING and bool(
            effects.unforeseen or predict(effects, 1000).changes
        )
        self._is_noted = False
        # A read-only file may well resist, and the watcher sees whether it does.
        self._to_shred = {
            path: state
            for path, *_ in known_shredded(effects)
            if (state := observe(path)) and (plan.method is not Method.WATCH or os.access(path, os.W_OK))
        }

    def begin(self, terminal: int | str) -> None:
        """`terminal` is the command's standard input."""
        plan = self._plan
        self._is_noted = self._is_unsaved and self.note_unsaved()  # first, in case we are killed
        if plan.method is Method.NOTHING:
            return
        try:
            self.entry = self._transaction.begin(self._command, self._place.cwd, plan.limits)
            if plan.method is not Method.WATCH:
                self._save(self.entry)
        except BaseException as error:
            self.abandon()
            if isinstance(error, OSError):
                raise NotSavedError(error) from error
            raise
        # PowerShell reads the terminal by itself, to learn where the cursor is.
        if self.unwatched and dialect_of(self._place.shell).family == "posix":
            self._terminal = TerminalUse(terminal)

    def _save(self, entry: Entry) -> None:
        from ai_cli.undo.unwatched import Unwatched

        surveys, done = self._plan.surveys, 0.0

        def note_progress(share: float) -> None:
            nonlocal done
            done = share

        what = "Saving a checkpoint" if surveys else "Saving the files that will change"
        self.unwatched = Unwatched(self._transaction.store, entry, self._quota)
        with self._observer.working(what, lambda: done):
            self.unwatched.save(without_shredded(self._effects), surveys, note_progress)

    def compare(self, status: int, is_thorough: bool = True) -> Report:
        """Works out what an unwatched command has changed."""
        if not self.unwatched:
            return Report(status)
        is_interactive = bool(self._terminal and self._terminal.has_been_read)
        with self._observer.working("Recording what changed"):
            try:
                sealed, gaps = self.unwatched.finish(is_interactive, 50_000 if is_thorough else 2000)
            except OSError as error:
                return Report(status, fault=f"the changes will be worked out later ({describe(error)})")
        return Report(status, sealed.changes, gaps, entries_dropped=self._quota.dropped)

    def close(self) -> None:
        self._transaction.end(self.entry, self._plan.limits)

    def abandon(self) -> None:
        if self.entry:
            self.entry.delete()
        self.entry = self.unwatched = None

    def conclude(self, report: Report) -> Report:
        """Destroys the backups of what was shredded, and notes changes that left no entry."""
        changed = ((path, old) for path, old in self._to_shred.items() if observe(path) != old)
        shredded = [*report.shredded, *(Shredded(path, old.inode, old.mtime) for path, old in changed)]
        if shredded:
            from ai_cli.undo.shredding import forget_files

            forget_files(self._transaction.store, shredded)
        if report.shredded and not self._effects.shredded:
            names = some_of([relative(file.path, self._place.cwd) for file in report.shredded])
            gap = f"{names} was shredded, so nothing of it is kept, and its earlier backups are gone"
            report = report._replace(gaps=(*report.gaps, gap))
        if self._plan.method is not Method.NOTHING and not report.changes:  # so there is no entry
            self._is_unsaved = bool(
                shredded or report.gaps or (self._plan.leaves_unsaved and not report.refused)
            )
        if self._is_unsaved and not self._is_noted:
            self.note_unsaved()
        return report._replace(status=report.status or FAILED) if report.refused else report

    def note_unsaved(self) -> bool:
        paths = [target.path for target in self._effects.targets]
        return self._transaction.note_unsaved(self._command, self._place.cwd, paths)
