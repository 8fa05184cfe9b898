"""The pipeline's front end: shows a proposal, asks about it, and tells how it went."""

import os
import select
import sys
from contextlib import AbstractContextManager
from functools import cached_property

from ai_cli.assessment import Assessment
from ai_cli.frontend import Answer, Choice, Outcome
from ai_cli.records import Risk
from ai_cli.run.executor import Streams
from ai_cli.run.preview import Preview
from ai_cli.run.report import Report
from ai_cli.session import Session
from ai_cli.ui import rendering
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Span
from ai_cli.wording import size_text

PIPED_LIMIT = 64 << 10
_PIPE_PATIENCE_SECONDS = 2  # an inherited pipe may stay open and silent for ever
_OPTIONS = "[e]dit, [r]evise, e[x]plain, [p]review, [a]nother"
_PLAIN_CHOICES = {
    **dict.fromkeys(("n", "no", "q", "quit"), Choice.DECLINE),
    **dict.fromkeys(("p", "preview"), Choice.PREVIEW),
    **dict.fromkeys(("a", "another"), Choice.ANOTHER),
}


class Front:
    """With `owns_input`, standard input holds our own lines, so neither a model nor a command gets it."""

    def __init__(self, console: Console, session: Session, owns_input: bool = False) -> None:
        self._console = console
        self._session = session
        self._owns_input = owns_input
        self.notice = console.notice
        self.trace = console.trace
        self.confirm = console.confirm

    @property
    def can_ask(self) -> bool:
        return self._console.asker is not None

    def working(self, what: str) -> AbstractContextManager[object]:
        return self._console.working(what)

    def streams(self) -> Streams:
        return Streams(self._commands_input, 2 if self._console.as_json else 1)

    def piped_input(self) -> str:
        return self._piped

    def may_exceed_quota(self) -> bool:
        quota = size_text(self._session.settings["AI_CLI_BACKUP_QUOTA"])
        return self.confirm(
            f"Backups have reached their quota of {quota}. Go over it? If not, this change fails."
        )

    def show(self, assessment: Assessment, preview: Preview | None) -> None:
        rendering.show_assessment(self._console.err, assessment)
        if preview:
            rendering.show_preview(self._console.err, preview, self._session.place.cwd, in_full=False)

    def show_in_full(self, preview: Preview) -> None:
        rendering.show_preview(self._console.err, preview, self._session.place.cwd, in_full=True)

    def approve(self, assessment: Assessment, needs_full_yes: bool) -> Answer:
        if needs_full_yes:
            approving, question = {"yes"}, "Run it? Type yes in full, or [n]o"
        elif assessment.verdict.risk is Risk.LOW:
            approving, question = {"", "y", "yes"}, "Run it? [Y]es, [n]o"
        else:
            approving, question = {"y", "yes"}, "Run it? [y]es, [N]o"
        while True:
            reply = self._console.ask(f"{question}, {_OPTIONS}: ")
            if reply is not None and reply.lower() in approving:
                return Answer(Choice.RUN)
            if answer := self._other_answer((reply or "n").lower(), assessment):
                return answer

    def conclude(self, outcome: Outcome, cwd: str) -> None:
        """`cwd` is where the line began."""
        console, assessment = self._console, outcome.assessment
        if outcome.report:
            self._tell_of_run(outcome.report)
        if outcome.error:
            console.notice(outcome.error)
        if outcome.suggestions:
            console.err.line("Offline, these are understood:")
            for suggestion in outcome.suggestions:
                console.err.line("  ", Span(suggestion, "cyan"))
        if console.as_json:
            from ai_cli.ui.json_output import as_json

            console.data.verbatim(as_json(outcome, cwd))
        elif assessment and outcome.preview:
            rendering.show_assessment(console.out, assessment)
            rendering.show_preview(console.out, outcome.preview, cwd, in_full=True)
            if assessment.is_refused:
                console.out.line(f"  it would be refused: {assessment.ruling.reason}")
        elif assessment and self._session.options.goal == "print":
            console.data.verbatim(assessment.proposal.command)
            for warning in assessment.proposal.warnings:
                console.notice(warning)
            if assessment.verdict.risk >= Risk.HIGH:
                console.notice(f"risk: {assessment.verdict.risk} - {'; '.join(assessment.verdict.reasons)}")

    def _other_answer(self, reply: str, assessment: Assessment) -> Answer | None:
        asker, command = self._console.asker, assessment.proposal.command
        if reply in _PLAIN_CHOICES:
            return Answer(_PLAIN_CHOICES[reply])
        if reply in ("e", "edit") and asker:
            edited = asker.edit("edit: ", command)
            return Answer(Choice.EDIT, edited) if edited and edited.strip() else None
        if reply in ("r", "revise"):
            words = self._console.ask("What should change? ")
            return Answer(Choice.REVISE, words) if words else None
        if reply in ("x", "explain", "?"):
            from ai_cli.ui.explaining import explain

            explain(assessment, self._session, self._console, self._console.err)
        return None

    def _tell_of_run(self, report: Report) -> None:
        notice = self._console.notice
        if report.fault:
            notice(f"{report.fault}; what it changed until then can be undone")
        for refusal in report.refused:
            notice(f"a change was stopped, because undo could not have taken it back: {refusal}")
        if report.refused:
            notice("`undo purge` frees backup space, and --no-undo runs without saving")
        for gap in report.gaps:
            notice(f"undo is only partial after all: {gap}")
        if report.has_background_jobs:
            notice("background jobs are still running; undo is possible once they have ended")
        elif report.changes:
            line = f"{rendering.tally(report.changes)}; `undo` takes that back"
            if any(change.kind == "deleted" and change.size for change in report.changes):
                line += ". The space is still held until `undo purge`"
            self._console.err.line(Span(line, "dim"))

    @cached_property
    def _commands_input(self) -> int:
        if not self._owns_input:
            return 0
        return os.open("/dev/tty" if self.can_ask else os.devnull, os.O_RDONLY)

    @cached_property
    def _piped(self) -> str:
        if self._owns_input or sys.stdin.isatty():
            return ""
        data = b""
        while len(data) < PIPED_LIMIT and select.select([0], [], [], _PIPE_PATIENCE_SECONDS)[0]:
            if not (chunk := os.read(0, PIPED_LIMIT - len(data))):
                break
            data += chunk
        if len(data) == PIPED_LIMIT:
            self.notice(f"only the first {size_text(PIPED_LIMIT)} of the piped input are read")
        return data.decode(errors="replace")
