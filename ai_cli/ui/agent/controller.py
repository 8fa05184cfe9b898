"""Owns a session's agent: starts its tasks and reports their results."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from ai_cli.agent.models import Recording, Replay
from ai_cli.agent.tasks import Agent, TaskResult
from ai_cli.agent.workspace import Workspace
from ai_cli.config import trust
from ai_cli.core.errors import UsageError
from ai_cli.core.formatting import counted
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Change, Coverage
from ai_cli.core.summary import summarise, tally_files
from ai_cli.pipeline.actions import ActionResult
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.session import Session
from ai_cli.run.bounds import has_sandbox
from ai_cli.run.fence import PROJECT_FOLDER
from ai_cli.shell.quoting import quote
from ai_cli.ui.agent.frontend import TaskFrontEnd
from ai_cli.ui.change_list import show_changes
from ai_cli.ui.console import Console
from ai_cli.ui.folder_trust import ask_for_trust
from ai_cli.ui.screen import Screen, Span

_CHANGED_ROWS = 30
_TOOLS_FOLDER = r"(.*?/)??(\.?venv|node_modules|\.\w+_cache|__pycache__)/"


class AgentController:
    def __init__(self, console: Console, session: Session, owns_input: bool) -> None:
        flags = session.options.agent
        self.chosen_mode = "auto" if session.options.approves is not None else ""
        self.continues = flags.continues  # until the conversation is loaded
        self.replay = Replay(flags.replay) if flags.replay else None
        self._recording = Recording(os.path.abspath(flags.record)) if flags.record else None
        self._fixed_root = flags.workspace and Workspace(flags.workspace, session.place).root
        self._console = console
        self._session = session
        self._front = TaskFrontEnd(console, session, owns_input)
        self._agent: Agent | None = None
        self._has_warned_of_sandbox = False

    @property
    def agent(self) -> Agent:
        """The current agent. A `cd` out of its workspace starts a new one there."""
        self._session.leave_vanished_folder()
        root = self._fixed_root or os.path.realpath(self._session.place.cwd)
        if self._agent and self._agent.conversation.turns and is_within(root, self._agent.workspace.root):
            return self._agent
        if not self._agent or self._agent.workspace.root != root:
            workspace = Workspace(root, self._session.place)
            if self._agent:
                self._agent.reset()
                self._console.notice(f"the agent starts a new conversation, in {root}")
            self.ask_about_trust(root)
            self._front.root = root
            self._agent = Agent(self._session, self._front, workspace)
        return self._agent

    @property
    def mode(self) -> str:
        return self.chosen_mode or self.agent.settings.mode

    def describe_mode(self) -> str:
        if self.mode == "auto":
            return f"auto (runs without asking up to {self._session.options.agent.max_risk} risk)"
        return "manual (asks before each change and command)"

    def run_task(self, task: str) -> Outcome:
        if self._session.options.goal == "print":
            raise UsageError(
                "a task is not a single command, so it can't be printed; --dry-run shows its steps"
            )
        agent = self.agent
        if not self.replay:
            agent.check_model()
        if not self._has_warned_of_sandbox and not has_sandbox():
            self._console.notice(
                "there is no sandbox here, so a command can read your keys and reach the network;"
                " you will be asked about each one above low risk"
            )
        self._has_warned_of_sandbox = True
        result = agent.run_task(task, self.mode == "auto", self.replay, self._recording)
        return self._outcome_of(result, agent)

    def ask_about_trust(self, root: str, asks_again: bool = False) -> None:
        if not os.path.isdir(os.path.join(root, PROJECT_FOLDER)):
            return
        if (trusted := trust.decision(root)) or (trusted is False and not asks_again):
            return
        also = ", and so will its .env" if os.path.isfile(os.path.join(root, ".env")) else ""
        question = f"Trust this folder? The agent's settings in {PROJECT_FOLDER} will be used{also}."
        ask_for_trust(self._console, root, question, PROJECT_FOLDER, self._session.options.may_ask)

    def _outcome_of(self, result: TaskResult, agent: Agent) -> Outcome:
        done = [taken for taken in result.taken if taken.report]
        limits = [limit for taken in done for limit in _undo_limits(taken)]
        limits = list(dict.fromkeys(limits))
        self._show_result(result, limits, agent.workspace.root)
        if result.status and self._session.keeps_records and not self._session.talks_to_agent:
            where = f" --workspace {quote(self._fixed_root)}" if self._fixed_root else ""
            self._console.err.line(Span(f"`ai-cli agent --continue{where}` continues from here.", "dim"))
        judged = [taken.assessment for taken in result.taken if taken.report or taken.foreseen is not None]
        foreseen = {change.path: change for taken in result.taken for change in taken.foreseen or ()}
        details = {
            "source": result.source,
            "answer": result.answer,
            "risk": str(max(each.verdict.risk for each in judged)) if judged else None,
            "undo": Coverage.FULL if not limits else Coverage.PARTIAL if result.changes else Coverage.NONE,
            "undo_limits": limits,
            "preview": "predicted" if self._session.options.goal == "dry-run" else None,
            "session": agent.transcript and agent.transcript.id,
            "turns": result.steps,
            "actions": [_as_fields(taken) for taken in result.taken],
        }
        changes = result.changes or tuple(foreseen.values())
        return Outcome("", result.status, error=result.error, changes=changes, details=tuple(details.items()))

    def _show_result(self, result: TaskResult, limits: list[str], root: str) -> None:
        screen, steps = self._console.err, counted(result.steps, "step")
        if result.changes:
            whole = "what it could save" if limits else "the whole task"
            screen.line(
                f"After {steps}: {summarise(result.changes).tally()}",
                Span(f"; `undo` takes back {whole}", "dim"),
            )
            _show_changes(screen, result.changes, root)
        elif not limits:
            screen.line(Span(f"After {steps}: no file was changed.", "dim"))
        for limit in limits:
            screen.line(Span("Not covered by undo:", "yellow"), f" {limit}")
        if not result.status and (left := sum(not t.report and t.foreseen is None for t in result.taken)):
            screen.line(Span(f"Refused or skipped: {counted(left, 'action')}.", "yellow"))


@cache
def controller_of(console: Console, session: Session, owns_input: bool) -> AgentController:
    return AgentController(console, session, owns_input)


def _show_changes(screen: Screen, changes: Sequence[Change], root: str) -> None:
    """What tools keep for themselves gets one line a folder, so the real work stands out."""
    summary = summarise(changes)
    by_folder: defaultdict[str, list[Change]] = defaultdict(list)
    for change in summary.files:
        found = re.match(_TOOLS_FOLDER, relative(change.path, root))
        by_folder[found[0] if found else ""].append(change)
    show_changes(screen, summary._replace(files=by_folder.pop("", [])), root, _CHANGED_ROWS)
    for folder, members in list(by_folder.items())[:_CHANGED_ROWS]:
        screen.line("    ", Span(f"in {folder}: {tally_files(members)}", "dim"))
    if len(by_folder) > _CHANGED_ROWS:
        screen.line("    ", Span(f"and in {counted(len(by_folder) - _CHANGED_ROWS, 'more folder')}", "dim"))


def _undo_limits(taken: ActionResult) -> tuple[str, ...]:
    undo = taken.assessment.undo
    return (
        *(() if undo.coverage is Coverage.FULL else undo.limits),
        *(taken.report.gaps if taken.report else ()),
    )


def _as_fields(taken: ActionResult) -> dict[str, object]:
    return {
        "command": taken.assessment.proposal.command,
        "risk": str(taken.assessment.verdict.risk),
        "exit_code": taken.report.status if taken.report else None,
        "error": taken.objection or None,
    }
