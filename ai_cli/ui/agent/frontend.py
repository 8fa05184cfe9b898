"""Shows a task's steps, and asks about them."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from ai_cli.agent.conversation import one_line
from ai_cli.core.formatting import counted
from ai_cli.pipeline.assessment import Assessment
from ai_cli.pipeline.frontend import Answer, Choice
from ai_cli.pipeline.session import Session
from ai_cli.providers.messages import Message, OnText, ToolCall
from ai_cli.run.preview import Preview
from ai_cli.run.report import Report
from ai_cli.ui import rendering
from ai_cli.ui.agent.instructions import as_instruction
from ai_cli.ui.agent.streaming import showing_reply
from ai_cli.ui.change_list import diff_line
from ai_cli.ui.console import Console
from ai_cli.ui.frontend import TerminalFrontEnd
from ai_cli.ui.screen import Span

_WRITING = ("write_file", "edit_file", "remember")
_RUNNING = ("run_shell", "run_python")
_ERRORS = ("Error: ", "[exit status", "[stopped")
_OBSTACLES = ("[the sandbox", "[in the sandbox", "[it may not", "Error: refused: ")  # each ends in its remedy
_LAST_LINES = 10  # of a command's output
_UNASKED_DIFF_LINES = 40
_HOW_TO_ANSWER = "Answer with a letter, or say in a few words what the model should do instead."


class TaskFrontEnd(TerminalFrontEnd):
    def __init__(self, console: Console, session: Session, owns_input: bool) -> None:
        super().__init__(console, session, owns_input)
        self.root = session.place.cwd  # the workspace, to which paths are shown relative
        self.seconds_asking = 0.0
        self.instruction = ""
        self._has_asked = False
        self._call = ToolCall("", "", {})
        self._is_call_shown = True
        self._unshown_diff: list[str] = []

    def showing_reply(self, who: str, shows_words: bool) -> AbstractContextManager[OnText]:
        return showing_reply(self._console, who, shows_words)

    def show_call(self, call: ToolCall, helper: str) -> None:
        """Shows a tool call, unless it makes a change: the pipeline shows those, with their risk."""
        self._call, self._is_call_shown = call, call.name not in (*_WRITING, *_RUNNING)
        self.trace(f"call: {call.name} {json.dumps(call.arguments, ensure_ascii=False)}")
        if self._is_call_shown:
            words = call.name if call.name == "update_tasks" else one_line(call)
            self._console.err.line(Span(f"{helper}: {words}" if helper else words, "dim"))

    def show_result(self, result: Message) -> None:
        screen = self._console.err
        lines = result.text.expandtabs(4).splitlines()
        if not self._is_call_shown:
            screen.line(Span(one_line(self._call), "dim"))
        if rest := len(self._unshown_diff):
            screen.line("    ", Span(f"and {counted(rest, 'more line')}; `undo diff` shows them", "dim"))
            self._unshown_diff = []
        for line in lines if self._console.verbose else self._worth_showing(result, lines):
            is_error = line.startswith(_OBSTACLES) or (result.failed and line.startswith(_ERRORS))
            screen.line("  ", Span(line, "yellow" if is_error else "dim"))

    def show_report(self, report: Report) -> None:
        self._report_run(report._replace(changes=()))

    def show(self, assessment: Assessment, preview: Preview | None) -> None:
        is_dry = self._session.options.goal != "run"
        screen = self._console.out if is_dry else self._console.err
        self._is_call_shown = True
        listed = None if self._call.name in _WRITING or assessment.is_refused else preview
        rendering.show_assessment(screen, assessment, self._session.place, listed)
        if self._call.name not in _WRITING:
            if listed:
                rendering.show_preview(screen, listed, self.root, in_full=False)
            return
        diff = "".join(change.diff for change in preview.changes) if preview else ""
        lines = diff.split("\n")[:-1]
        shown = len(lines) if is_dry or len(lines) <= _UNASKED_DIFF_LINES + 5 else _UNASKED_DIFF_LINES
        self._unshown_diff = lines[shown:]
        for line in lines[:shown]:
            screen.line("    ", diff_line(line))

    def show_in_full(self, preview: Preview) -> None:
        rendering.show_preview(self._console.err, preview, self.root, in_full=True)

    def approve(self, assessment: Assessment, needs_full_yes: bool, offers: Sequence[Choice]) -> Answer:
        """Shows the rest of the diff, if it was cut short, and then asks for approval."""
        self.approval_question = "Write it?" if self._call.name in _WRITING else "Run it?"
        rest, self._unshown_diff = self._unshown_diff, []
        for line in rest:
            self._console.err.line("    ", diff_line(line))
        if not self._has_asked:
            self._console.err.line(Span(_HOW_TO_ANSWER, "dim"))
            self._has_asked = True
        with self._off_the_clock():
            return super().approve(assessment, needs_full_yes, offers)

    def confirm(self, question: str) -> bool:
        with self._off_the_clock():
            reply = self.ask(f"{question} [y/N] ") or ""
        self.instruction = as_instruction(reply) or self.instruction
        return reply.lower() in ("y", "yes")

    def _follow_words(self, reply: str) -> Answer | None:
        self.instruction = as_instruction(reply) or ""
        said = "Not approved; the model is told what you said." if self.instruction else _HOW_TO_ANSWER
        self._console.err.line(Span(said, "dim"))
        return Answer(Choice.SKIP) if self.instruction else None

    def _worth_showing(self, result: Message, lines: list[str]) -> list[str]:
        name = result.calls[0].name
        if self.instruction and len(lines) == 1:  # it would only say that the step was skipped
            return []
        if name in ("explore", "verify"):
            return [f"{name}: {line}" for line in lines[:_LAST_LINES]]
        if name == "update_tasks":
            return lines
        if self._session.options.goal != "run" and not result.failed:
            return []
        if name not in _RUNNING:
            return lines[:1] if result.failed else lines[1 : _LAST_LINES + 1] if name in _WRITING else []
        if (earlier := len(lines) - _LAST_LINES) > 1:
            lines = [f"[{counted(earlier, 'earlier line')}; /artifacts {result.output}]", *lines[earlier:]]
        return [
            line[: 1000 if line.startswith(_OBSTACLES) else 200]
            for line in lines
            if line != "[exit status 0]"
        ]

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        started = time.monotonic()
        try:
            yield
        finally:
            self.seconds_asking += time.monotonic() - started
