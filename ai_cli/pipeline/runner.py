"""The pipeline from an input line to a run. Nothing else starts a user's command.

line → proposal → effects → undo plan → verdict → approval → run under the journal → history
"""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING

from ai_cli.core.errors import DECLINED, NO_COMMAND, AiCliError
from ai_cli.core.formatting import some_of
from ai_cli.core.records import Intent, NoAnswer, Proposal
from ai_cli.pipeline.frontend import Choice, FrontEnd, Outcome
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.session import Session

# The later stages are imported when they are reached, since `--print` ends before them.
if TYPE_CHECKING:
    from ai_cli.pipeline.actions import Actions
    from ai_cli.pipeline.approval import Approval
    from ai_cli.pipeline.assessment import Assessment
    from ai_cli.run.report import Report
    from ai_cli.storage.failures import Failure
    from ai_cli.undo.transaction import Transaction


class Pipeline:
    def __init__(self, session: Session, front: FrontEnd) -> None:
        self._session = session
        self._front = front
        self._keeps_history = session.options.goal == "run" and not session.is_hidden

    def handle(self, intent: Intent, failure: Failure | None = None) -> Outcome:
        """Takes a request, shell text or a failure's fix as far as the session's options say."""
        if self._session.leave_vanished_folder():
            self._front.notice(f"the working folder is gone; now in {self._session.place.cwd}")
        outcome = Outcome(intent.text, category=intent.category)
        proposer = Proposer(intent, self._session, self._front)
        try:
            answer = proposer.fixed(failure) if failure else proposer.first()
            if isinstance(answer, NoAnswer):
                status = 0 if answer.words and self._session.options.goal != "print" else NO_COMMAND
                outcome = outcome._replace(
                    status=status,
                    error=answer.reason,
                    suggestions=answer.suggestions,
                    options=answer.options,
                    words=answer.words,
                    is_for_a_model=self._session.settings.mode != "llm" and not _is_settled(answer),
                )
            elif self._session.options.is_bare and answer.source == "pattern" and not proposer.pick:
                outcome = outcome._replace(unjudged=self._with_critical_warning(answer, intent.text))
            else:
                outcome = outcome._replace(assessment=self._approval.assess_for_asking(answer))
                outcome = self._carry_out(outcome, proposer)
        except AiCliError as error:
            outcome = outcome._replace(status=error.status, error=str(error))
        self._record(intent, outcome)
        proposer.remember(
            outcome.assessment.proposal if outcome.assessment else outcome.unjudged,
            outcome.report.status if outcome.report else None,
        )
        return outcome

    def begin_task(self, task: str, source: str, cwd: str) -> Actions:
        """Starts an agent task. Its actions share one history entry and one undo entry, listed at `cwd`."""
        from ai_cli.pipeline.actions import Actions
        from ai_cli.undo.entry import Label

        self._record(Intent("request", f"/agent {task}"), Outcome(task))
        label = Label(task, f"agent: {' '.join(task.split())[:200]}", cwd, self._session.undo_id)
        return Actions(self._session, self._front, label, source)

    @cached_property
    def _approval(self) -> Approval:
        from ai_cli.pipeline.approval import Approval

        return Approval(self._session, self._front)

    def _with_critical_warning(self, proposal: Proposal, request: str) -> Proposal:
        from ai_cli.pipeline.critical import critical_warning

        if warning := critical_warning(proposal, request, self._session.place):
            return proposal._replace(warnings=(*proposal.warnings, warning))
        return proposal

    def _carry_out(self, outcome: Outcome, proposer: Proposer) -> Outcome:
        assert outcome.assessment
        goal = self._session.options.goal
        if goal == "print":
            return outcome
        if goal == "dry-run":
            return outcome._replace(preview=self._approval.preview(outcome.assessment))
        outcome = self._approve_and_run(outcome, proposer)
        if outcome.report and outcome.assessment and self._wants_privileges(outcome.report):
            unwatched = self._approval.assess(outcome.assessment.proposal._replace(steps=()), may_watch=False)
            outcome = self._approve_and_run(Outcome(outcome.request, assessment=unwatched), proposer)
        return outcome

    def _approve_and_run(self, outcome: Outcome, proposer: Proposer) -> Outcome:
        from ai_cli.undo.entry import Label
        from ai_cli.undo.transaction import Series, Transaction

        assert outcome.assessment
        session = self._session
        assessment, choice, objection = self._approval.obtain(outcome.assessment, proposer)
        outcome = outcome._replace(assessment=assessment)
        if choice is Choice.DECLINE:
            return outcome._replace(status=DECLINED, error=objection)
        if choice is Choice.RUN and session.hand_over(assessment.proposal.command):
            return outcome
        label = Label(outcome.request, assessment.proposal.command, session.place.cwd, session.undo_id)
        if not assessment.steps:
            transaction = Transaction(session.store, label, session.secrets, session.is_hidden)
            report = self._run(assessment, transaction, session.options.lasting)
            return outcome._replace(status=report.status, report=report)
        from ai_cli.pipeline.plans import Plan

        series = Series(session.store, label, session.secrets, session.is_hidden)
        plan = Plan(session, self._front, proposer, series, lambda step: self._run(step, series, True))
        return plan.carry_out(outcome, step_by_step=choice is Choice.STEP)

    def _run(self, assessment: Assessment, transaction: Transaction, carries_over: bool) -> Report:
        from ai_cli.run.executor import CarryOver, Launch
        from ai_cli.run.output_capture import capture
        from ai_cli.run.protected_run import run_protected

        session, command = self._session, assessment.proposal.command
        carry_over = CarryOver() if carries_over else None
        launch = Launch(
            command, session.place, self._front.streams(), carry_over.channel if carry_over else None
        )
        keeps_output = session.has_model and (session.keeps_records or session.options.lasting)
        try:
            with capture(assessment.effects, launch, keeps_output) as captured:
                report = run_protected(launch, assessment.effects, assessment.undo, transaction, self._front)
            session.note_run(command, report.status, captured.errors)
            if keeps_output:
                from ai_cli.pipeline import last_output

                last_output.note(session, command, report.status, captured, assessment.effects)
            else:
                session.forget_output(session.place.cwd)
            return report
        finally:
            if carry_over:
                session.place = carry_over.finish(session.place)

    def _wants_privileges(self, report: Report) -> bool:
        failures = (
            (report.setuid_programs, "can't gain its privileges"),
            (report.debuggers, "can't trace a process"),
        )
        if not (what := " and ".join(f"{some_of(names)} {fault}" for names, fault in failures if names)):
            return False
        self._front.notice(
            f"{what} in a watched run; with AI_CLI_WATCH=off it can, and a checkpoint saves the project"
        )
        return self._front.can_ask and self._front.confirm("Run the whole command again that way?")

    def _record(self, intent: Intent, outcome: Outcome) -> None:
        if not self._keeps_history:
            return
        from ai_cli.storage.history import History, Item

        line = f"!{intent.text}" if intent.kind == "shell" else intent.text
        command, source = outcome.assessment.proposal[:2] if outcome.assessment else ("", "")
        status = outcome.report.status if outcome.report else None
        try:
            history = History(self._session.settings.history_size, self._front.notice)
            item = Item(time.time(), self._session.place.cwd, line, command, source, status)
            history.add(item, keys=self._session.secrets)
        except AiCliError as error:
            self._keeps_history = False
            self._front.notice(str(error))


def _is_settled(answer: NoAnswer) -> bool:
    """Whether only the user can take it further, or it is a command already."""
    return answer.needs_user or any(option.proposal.source == "literal" for option in answer.options)
