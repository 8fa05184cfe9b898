"""Saves around the lines that the user's own shell runs with Enter. It never runs one."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from ai_cli import config
from ai_cli.config import trust
from ai_cli.core.formatting import counted, some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Act, Change, Coverage, Effects, Risk
from ai_cli.pipeline.entered_line import EnteredLine
from ai_cli.pipeline.session import Options, Session
from ai_cli.run.preview import predict
from ai_cli.run.protected_run import ProtectedRun
from ai_cli.run.protection import Method, UndoPlan, plan_undo
from ai_cli.run.report import Observer
from ai_cli.safety.risk import classify
from ai_cli.undo.checkpoints.projects import lies_in_rebuildable
from ai_cli.undo.entry import Label
from ai_cli.undo.expiry import expire
from ai_cli.undo.selection import is_among
from ai_cli.undo.transaction import Transaction


class ProtectedLine:
    """One line, from its verdict to its undo entry. `say` prints a line in the user's terminal."""

    def __init__(self, line: EnteredLine, say: Callable[[str], None]) -> None:
        os.environ.clear()  # our own folders are found through it
        os.environ.update(line.place.env)
        settings = config.load(line.place, lambda _: bool(trust.decision(line.place.cwd)), lambda _: None)
        self.is_on = settings.protect
        self._line, self._say = line, say
        self._session = Session(settings, line.place, Options())
        self._effects = line.effects()
        self.may_replace_the_shell = line.may_replace_the_shell
        self._run: ProtectedRun | None = None

    def why_critical(self) -> str:
        """Empty unless the line is to be held. One that is resumed has been judged whole."""
        if self._line.is_resumed:
            return ""
        verdict = classify(self._effects, Coverage.FULL, self._line.place, walk_limit=0)
        return verdict.reasons[0] if verdict.risk is Risk.CRITICAL else ""

    def begin(self, observer: Observer, terminal: str) -> bool:
        """Saves what the line may change, and returns whether there was anything."""
        effects, place, label = self._effects, self._line.place, self._line.label
        if not effects.changes_files:
            return False
        store = self._session.store
        expire(store.folder, store.keep_days)
        plan = plan_undo(effects, place, store, may_watch=None)
        if plan.leaves_unsaved and self._deletes_unsaved(plan):
            extent = "this" if plan.method is Method.NOTHING else "all of this"
            self._say(f"`ai undo` won't bring {extent} back: {'; '.join(plan.limits[:2])}")
        transaction = Transaction(
            store, Label(label, label, place.cwd, self._line.shell_id), self._session.secrets
        )
        self._run = ProtectedRun(label, place, effects, plan, transaction, observer)
        try:
            self._run.begin(terminal)
        except BaseException:
            self.drop()
            raise
        return True

    def _deletes_unsaved(self, plan: UndoPlan) -> bool:
        effects = self._effects
        if effects.unforeseen and any(
            concern.reason.startswith("deletes files") for concern in effects.concerns
        ):
            return True
        are_targets_saved = effects.unforeseen and plan.method is not Method.NOTHING
        return not are_targets_saved and any(
            _deleted(predict(effects, 1000).changes, effects, self._line.place.cwd)
        )

    def beat(self) -> None:
        if self._run and self._run.entry:
            self._run.entry.beat()

    def end(self) -> None:
        if not (run := self._run):
            return
        try:
            report = run.compare(0, is_thorough=False)
        finally:
            run.close()
        report, cwd = run.conclude(report), self._line.place.cwd
        is_own = run.unwatched and not (run.unwatched.has_concurrent_entry or self._effects.shredded)
        if report.fault:
            self._say(report.fault)
        elif run.unwatched and run.unwatched.lost:
            self._say(f"deleted {_named(run.unwatched.lost, cwd)}, which `ai undo` can't bring back")
        elif is_own and (deleted := list(_deleted(report.changes, self._effects, cwd))):
            self._say(f"deleted {_named(deleted, cwd)}; `ai undo` takes that back")
        if report.entries_dropped:
            self._say(
                f"deleted the oldest {counted(report.entries_dropped, 'change')} from undo, to make room"
            )

    def drop(self) -> None:
        """The line may have run while it was being saved, so what was saved is not to be trusted."""
        if self._run:
            with suppress(OSError):
                self._run.abandon()


def _named(paths: list[str], cwd: str) -> str:
    return some_of([relative(path, cwd) for path in paths]) if len(paths) < 4 else counted(len(paths), "file")


def _deleted(changes: tuple[Change, ...], effects: Effects, cwd: str) -> Iterator[str]:
    """Less what seems only to have been moved, and what tools keep for themselves."""
    arrived = Counter(change.size for change in changes if change.kind == "created" and not change.is_folder)
    moved = {target.path for target in effects.targets if target.act is Act.MOVE}
    for path, kind, size, is_folder, *_ in changes:
        if kind == "deleted" and not is_folder and not _is_by_product(path, cwd):
            arrived[size] -= 1
            if not is_among(path, moved) and (arrived[size] < 0 or not effects.unforeseen):
                yield path


def _is_by_product(path: str, cwd: str) -> bool:
    above, git, _ = path.partition("/.git/")
    if git:
        return os.path.isdir(f"{above}/.git")
    return lies_in_rebuildable(relative(path, cwd)) and os.path.isdir(os.path.dirname(path))
