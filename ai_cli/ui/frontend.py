"""The pipeline's terminal front end: shows a proposal, asks for approval, and reports the result."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from ai_cli.core.formatting import ARROW, counted, size_text, some_of
from ai_cli.core.paths import shortened
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Backend, Change, NoAnswer, Option, Proposal, Risk
from ai_cli.pipeline.frontend import Answer, Choice, Outcome, Pick, Recovery
from ai_cli.pipeline.session import Session
from ai_cli.run.report import Report, Streams, bytes_lost
from ai_cli.ui import rendering
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Span
from ai_cli.ui.terminal_input import KEYS

if TYPE_CHECKING:
    from ai_cli.pipeline.assessment import Assessment
    from ai_cli.run.preview import Preview

PIPED_LIMIT = 64 << 10
_WORTH_PURGING = 1 << 20  # bytes
_PIPE_TIMEOUT_SECONDS = 2  # an inherited pipe may stay open and silent for ever
_HOW_TO_CHOOSE = "Pick one by asking on a terminal without --yes, or run one with `ai-cli --command '...'`."
_LABELS: dict[Choice | Recovery, str] = {
    Choice.ALWAYS: "[a]lways allow this",
    Choice.STEP: "[s]tep through",
    Choice.SKIP: "[s]kip",
    Choice.EDIT: "[e]dit",
    Choice.COPY: "[c]opy",
    Choice.REVISE: "[r]evise",
    Choice.EXPLAIN: "e[x]plain",
    Choice.PREVIEW: "[p]review",
    Choice.ANOTHER: "[a]nother",
    Recovery.STOP: "[S]top",
    Recovery.REPAIR: "[r]epair",
    Recovery.GO_ON: "[g]o on",
    Recovery.ROLL_BACK: "roll [b]ack",
}

Offer = TypeVar("Offer", Choice, Recovery)


class TerminalFrontEnd:
    """With `owns_input`, standard input holds our own lines, so neither a model nor a command gets it."""

    approval_question = "Run it?"

    def __init__(self, console: Console, session: Session, owns_input: bool = False) -> None:
        self._console = console
        self._session = session
        self._owns_input = owns_input
        self.notice = console.notice
        self.trace = console.trace
        self.ask = console.ask

    @property
    def can_ask(self) -> bool:
        return self._console.asker is not None

    @property
    def can_pick(self) -> bool:
        return self.can_ask and self._session.options.picks

    def working(
        self, what: str, progress: Callable[[], float | None] | None = None
    ) -> AbstractContextManager[object]:
        return self._console.err.working(what, progress)

    def confirm(self, question: str) -> bool:
        return self._console.confirm(question)

    def streams(self) -> Streams:
        return Streams(self._commands_input, 2 if self._console.as_json else 1)

    def piped_input(self) -> str:
        return self._piped

    def offer_to_pull(self, backend: Backend, model: str) -> bool:
        from ai_cli.ui.model_download import offer_to_pull

        return offer_to_pull(self._console, backend, model)

    def may_exceed_quota(self) -> bool:
        quota = size_text(self._session.settings.backup_quota)
        return self.confirm(
            f"Saving this needs more than the backup quota of {quota}. Go over it? If not, this change fails."
        )

    def show(self, assessment: Assessment, preview: Preview | None) -> None:
        rendering.show_assessment(self._console.err, assessment, self._session.place, preview)
        if preview:
            rendering.show_preview(self._console.err, preview, self._session.place.cwd, in_full=False)

    def show_in_full(self, preview: Preview) -> None:
        rendering.show_preview(self._console.err, preview, self._session.place.cwd, in_full=True)

    def begin_step(self, name: str) -> None:
        self._console.err.line(Span(f"{name.capitalize()}:", "dim"))

    def show_command(self, command: str) -> None:
        self._console.err.command(command, self._session.place.shell)

    def show_options(self, options: Sequence[Option]) -> None:
        rendering.show_options(self._console.err, options, self._session.place.shell)

    def pick(self, question: NoAnswer) -> Pick | None:
        from ai_cli.ui.choices.picking import pick

        return pick(question, self._console, self._session)

    def approve(self, assessment: Assessment, needs_full_yes: bool, offers: Sequence[Choice]) -> Answer:
        if needs_full_yes:
            approving, question = {"yes"}, "Type yes in full, or [n]o"
        elif assessment.verdict.risk is Risk.LOW and not assessment.proposal.failed_checks:
            approving, question = {"", "y", "yes"}, "[Y]es, [n]o"
        else:
            approving, question = {"y", "yes"}, "[y]es, [N]o"
        idle = [Choice.PREVIEW] * rendering.only_reads(assessment)
        idle += [Choice.ANOTHER] * (self._session.settings.mode != "llm")
        useful = _listed([offer for offer in offers if offer not in idle])
        while True:
            reply = self._console.ask(f"{self.approval_question} {question}, {useful}: ")
            if reply is not None and reply.lower() in approving:
                return Answer(Choice.RUN)
            if not reply or reply.lower() in ("n", "no", "q", "quit"):
                return Answer(Choice.DECLINE)
            choice = _picked(reply.lower(), offers)
            if answer := self._follow(choice, assessment) if choice else self._follow_words(reply):
                return answer

    def recover(self, status: int, offers: Sequence[Recovery]) -> Recovery:
        while reply := self._console.ask(f"It ended with status {status}. {_listed(offers)}: "):
            if recovery := _picked(reply.lower(), offers):
                return recovery
        return Recovery.STOP

    def conclude(self, outcome: Outcome, cwd: str) -> None:
        """Prints a line's outcome. Paths are shown relative to `cwd`, the folder in which the line began."""
        console, assessment = self._console, outcome.assessment
        if outcome.report:
            self._report_run(outcome.report)
        if outcome.words:
            (console.err if outcome.status else console.out).lines(outcome.words)
        if outcome.error:
            console.notice(outcome.error)
        self._show_alternatives(outcome)
        if outcome.is_for_a_model and not (console.has_mentioned_models or console.as_json):
            self._mention_models()
        if console.as_json:
            from ai_cli.ui.json_output import as_json

            console.data.verbatim(as_json(outcome, cwd))
        elif assessment and outcome.preview:
            rendering.show_assessment(console.out, assessment, self._session.place, outcome.preview)
            if not rendering.only_reads(assessment):
                rendering.show_preview(console.out, outcome.preview, cwd, in_full=True)
            if assessment.is_refused:
                console.out.line(f"  it would be refused: {assessment.ruling.reason}")
        elif outcome.unjudged:
            self._print(outcome.unjudged)
        elif assessment and self._session.options.goal == "print":
            self._print(assessment.proposal)
            if assessment.verdict.risk >= Risk.HIGH:
                console.notice(f"risk: {assessment.verdict.risk} - {'; '.join(assessment.verdict.reasons)}")

    def _show_alternatives(self, outcome: Outcome) -> None:
        console = self._console
        if outcome.options:
            self.show_options(outcome.options)
            console.err.wrapped(Span(_HOW_TO_CHOOSE, "dim"), hanging=0)
        elif outcome.suggestions:
            console.err.line("Offline, these are understood:")
            for suggestion in outcome.suggestions:
                console.err.line("  ", Span(suggestion, "cyan"))

    def _mention_models(self) -> None:
        self._console.has_mentioned_models = True
        if backend := self._session.settings.backend:
            how = f"`--mode llm`, or `/mode llm` at the prompt, asks {backend.name}"
        else:
            how = "set GEMINI_API_KEY, OPENAI_API_KEY or OLLAMA_MODEL"
        self._console.err.wrapped(Span(f"A model could answer this: {how}.", "dim"), hanging=0)

    def _print(self, proposal: Proposal) -> None:
        self._console.data.verbatim(proposal.command)
        for warning in (*proposal.warnings, *proposal.failed_checks):
            self.notice(warning)

    def _follow(self, choice: Choice, assessment: Assessment) -> Answer | None:
        asker, command = self._console.asker, assessment.proposal.command
        if choice is Choice.EDIT and asker:
            edited = asker.edit("edit: ", command)
            return Answer(Choice.EDIT, edited) if edited and edited.strip() else None
        if choice is Choice.REVISE:
            words = self._console.ask("What should change? ")
            return Answer(Choice.REVISE, words) if words else None
        if choice is Choice.COPY:
            from ai_cli.ui.clipboard import copy

            self._console.err.wrapped(copy(command, self._session.place.env), hanging=0)
            return None
        if choice is Choice.EXPLAIN:
            from ai_cli.ui.explain_command import explain

            explain(assessment, self._session, self._console, self._console.err)
            return None
        return Answer(choice)

    def _follow_words(self, reply: str) -> Answer | None:
        """The answer for a reply that names no choice. `None` asks again."""
        return None

    def _report_run(self, report: Report) -> None:
        notice = self._console.notice
        if report.fault:
            notice(f"{report.fault}; what it changed until then can be undone")
        for refusal in report.refused:
            notice(f"a change was stopped, because undo could not have taken it back: {refusal}")
        if report.refused:
            notice("AI_CLI_BACKUP_QUOTA sets the room for backups, and --no-undo runs without saving")
        if report.entries_dropped:
            notice(f"deleted the oldest {counted(report.entries_dropped, 'change')} from undo, to make room")
        if contested := [shortened(path, self._session.place.cwd) for path in report.contested]:
            notice(f"another program changed {some_of(contested)} meanwhile, so `undo` will ask about that")
        for gap in report.gaps:
            notice(f"undo is only partial after all: {gap}")
        if report.has_background_jobs:
            notice("background jobs are still running; undo is possible once they have ended")
        elif report.changes:
            self._show_changed(report.changes)

    def _show_changed(self, changes: Sequence[Change]) -> None:
        from ai_cli.core.summary import summarise

        screen = self._console.err
        headline = summarise(changes).headline(self._session.place.cwd).replace(ARROW, screen.arrow)
        line = f"{headline}; `undo` takes that back"
        if bytes_lost(changes) >= _WORTH_PURGING:
            line += ". The space is still held until `undo purge`"
        screen.wrapped(Span(line, "dim"), hanging=0)

    @cached_property
    def _commands_input(self) -> int:
        if not self._owns_input:
            return 0
        return os.open(KEYS if self.can_ask else os.devnull, os.O_RDONLY)

    @cached_property
    def _piped(self) -> str:
        if self._owns_input or sys.stdin.isatty():
            return ""
        data = b""
        while len(data) < PIPED_LIMIT and _has_input():
            if not (chunk := os.read(0, PIPED_LIMIT - len(data))):
                break
            data += chunk
        if len(data) == PIPED_LIMIT:
            self.notice(f"only the first {size_text(PIPED_LIMIT)} of the piped input are read")
        return data.decode(errors="replace")


def _has_input() -> bool:
    """Whether piped input arrives in time. Windows can't wait on a pipe, so there it is read to its end."""
    import select

    return IS_WINDOWS or bool(select.select([0], [], [], _PIPE_TIMEOUT_SECONDS)[0])


def _listed(offers: Sequence[Offer]) -> str:
    return ", ".join(_LABELS[offer] for offer in offers)


def _picked(reply: str, offers: Sequence[Offer]) -> Offer | None:
    """The offer that the reply names, by its letter, its first word or its whole label."""
    for offer in offers:
        label = _LABELS[offer].lower()
        plain = label.replace("[", "").replace("]", "")
        if reply in (label[label.index("[") + 1], plain, plain.split()[0]):
            return offer
    return None
