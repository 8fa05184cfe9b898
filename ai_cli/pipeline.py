"""The one road from a line to a run. Nothing else starts a user's command.

line → proposal → effects → undo plan → verdict → approval → run under the journal → history
"""

import time

from ai_cli.assessment import Assessment, assess, is_approved_already, needs_full_yes
from ai_cli.errors import DECLINED, NO_COMMAND, AiCliError
from ai_cli.frontend import Answer, Choice, FrontEnd, Outcome
from ai_cli.proposing import Proposer
from ai_cli.records import Intent, NoAnswer, Proposal, Risk
from ai_cli.run.executor import CarryOver, Launch
from ai_cli.run.preview import Preview, predict, preview
from ai_cli.run.protection import run_protected
from ai_cli.run.report import Report
from ai_cli.session import Session
from ai_cli.wording import some_of

GLANCE_SECONDS = 2  # for the rehearsal that nobody asked for
REHEARSAL_SECONDS = 30


class Pipeline:
    def __init__(self, session: Session, front: FrontEnd) -> None:
        self._session = session
        self._front = front
        self._keeps_history = session.options.goal == "run"

    def handle(self, intent: Intent) -> Outcome:
        """Takes a request, or shell text, as far as the session's options say."""
        if self._session.leave_vanished_folder():
            self._front.notice(f"the working folder is gone; now in {self._session.place.cwd}")
        outcome = Outcome(intent.text, category=intent.category)
        proposer = Proposer(intent, self._session, self._front)
        try:
            answer = proposer.first()
            if isinstance(answer, NoAnswer):
                outcome = outcome._replace(
                    status=NO_COMMAND, error=answer.reason, suggestions=answer.suggestions
                )
            else:
                outcome = outcome._replace(assessment=self._assess(answer, intent.text))
                outcome = self._pursue(outcome, proposer)
        except AiCliError as error:
            outcome = outcome._replace(status=error.status, error=str(error))
        self._record(intent, outcome)
        return outcome

    def _pursue(self, outcome: Outcome, proposer: Proposer) -> Outcome:
        assert outcome.assessment
        goal = self._session.options.goal
        if goal == "print":
            return outcome
        if goal == "dry-run":
            return outcome._replace(preview=self._preview(outcome.assessment, REHEARSAL_SECONDS))
        outcome = self._approve_and_run(outcome, proposer)
        if outcome.report and outcome.assessment and self._wants_privileges(outcome.report):
            unwatched = assess(outcome.assessment.proposal, self._session, may_watch=False)
            outcome = self._approve_and_run(outcome._replace(assessment=unwatched, report=None), proposer)
        return outcome

    def _approve_and_run(self, outcome: Outcome, proposer: Proposer) -> Outcome:
        assert outcome.assessment
        assessment, objection = self._seek_approval(outcome.assessment, proposer, outcome.request)
        outcome = outcome._replace(assessment=assessment)
        if objection:
            return outcome._replace(status=DECLINED, error=objection)
        report = self._run(assessment, outcome.request)
        return outcome._replace(status=report.status, report=report)

    def _seek_approval(
        self, assessment: Assessment, proposer: Proposer, request: str
    ) -> tuple[Assessment, str]:
        """The command that was settled on, and why it must not run, if it must not."""
        if assessment.is_refused or is_approved_already(assessment, self._session) or not self._front.can_ask:
            self._front.show(assessment, predict(assessment.effects))
            if assessment.is_refused:
                return assessment, _refusal(assessment)
            return assessment, "" if is_approved_already(assessment, self._session) else _unasked(assessment)

        # From here the user is deciding, so whatever they arrive at is put to them again.
        while not assessment.is_refused:
            self._front.show(assessment, self._preview(assessment, GLANCE_SECONDS))
            successor = self._deliberate(assessment, proposer, request)
            if successor is None:
                return assessment, "not run"
            if successor.proposal is assessment.proposal:
                if not successor.is_refused and not successor.goes_further_than(assessment):
                    return successor, ""
                self._front.notice("files have changed while you were deciding")
            assessment = successor
        self._front.show(assessment, None)
        return assessment, _refusal(assessment)

    def _deliberate(self, assessment: Assessment, proposer: Proposer, request: str) -> Assessment | None:
        """Asks until the user approves (the same proposal, judged afresh), changes it or declines."""
        while True:
            answer = self._front.approve(assessment, needs_full_yes(assessment, self._session))
            if answer.choice is Choice.DECLINE:
                return None
            if answer.choice is Choice.RUN:
                return assess(assessment.proposal, self._session, assessment.may_watch)
            if answer.choice is Choice.PREVIEW:
                self._front.show_in_full(self._preview(assessment, REHEARSAL_SECONDS))
            elif isinstance(changed := _changed(assessment.proposal, answer, proposer), NoAnswer):
                self._front.notice(changed.reason)
            else:
                return self._assess(changed, answer.text if answer.choice is Choice.REVISE else request)

    def _assess(self, proposal: Proposal, request: str) -> Assessment:
        assessment = assess(proposal, self._session)
        self._session.remember(request, proposal.command)
        method = assessment.undo.method.name.lower()
        self._front.trace(f"source: {proposal.source}; risk: {assessment.verdict.risk}; saving: {method}")
        return assessment

    def _preview(self, assessment: Assessment, seconds: float) -> Preview:
        if assessment.is_refused or not self._session.settings["AI_CLI_REHEARSE"]:
            return predict(assessment.effects)
        with self._front.working("Rehearsing"):
            return preview(assessment.proposal.command, assessment.effects, self._session.place, seconds)

    def _run(self, assessment: Assessment, request: str) -> Report:
        session, command = self._session, assessment.proposal.command
        carry_over = CarryOver() if session.options.lasting else None
        launch = Launch(command, session.place, self._front.streams(), carry_over.descriptor if carry_over else None)
        try:
            return run_protected(
                launch, assessment.effects, assessment.undo, session.store, request, session.id, self._front
            )
        finally:
            if carry_over:
                session.place = carry_over.finish(session.place)

    def _wants_privileges(self, report: Report) -> bool:
        if not report.setuid_programs:
            return False
        self._front.notice(
            f"{some_of(report.setuid_programs)} can't gain its privileges in a watched run;"
            " with AI_CLI_WATCH=off it can, and only foreseen changes are saved"
        )
        return self._front.can_ask and self._front.confirm("Run the whole command again that way?")

    def _record(self, intent: Intent, outcome: Outcome) -> None:
        if not self._keeps_history:
            return
        from ai_cli.history import History, Item

        line = f"!{intent.text}" if intent.kind == "shell" else intent.text
        command, source = outcome.assessment.proposal[:2] if outcome.assessment else ("", "")
        status = outcome.report.status if outcome.report else None
        try:
            history = History(self._session.settings["HISTORY_SIZE"], self._front.notice)
            history.add(Item(time.time(), self._session.place.cwd, line, command, source, status))
        except AiCliError as error:
            self._keeps_history = False
            self._front.notice(str(error))


def _changed(proposal: Proposal, answer: Answer, proposer: Proposer) -> Proposal | NoAnswer:
    if answer.choice is Choice.EDIT:
        return Proposal(answer.text, "literal", proposal.category)
    return proposer.revised(answer.text) if answer.choice is Choice.REVISE else proposer.another(proposal)


def _refusal(assessment: Assessment) -> str:
    return f"refused: {assessment.ruling.reason}"


def _unasked(assessment: Assessment) -> str:
    if assessment.ruling.action == "ask":
        return f"not run: {assessment.ruling.reason}, and there is no terminal to ask on"
    flags = "--yes --max-risk high" if assessment.verdict.risk is Risk.HIGH else "--yes"
    return f"not run: it needs approval, and there is no terminal to ask on; {flags} approves it"
