"""Decides whether a command runs: by the policy and the flags, or else by asking the user."""

from typing import NamedTuple

from ai_cli.core.records import Effects, NoAnswer, Proposal, Risk
from ai_cli.pipeline.assessment import Assessment, assess_effects, is_approved_already, needs_full_yes
from ai_cli.pipeline.frontend import Answer, Choice, FrontEnd
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.session import Session
from ai_cli.run.preview import Preview, preview
from ai_cli.run.protection import Method
from ai_cli.run.report import bytes_lost
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.real_files import one_look
from ai_cli.safety.masking import mask

QUICK_PREVIEW_SECONDS = 2  # for the rehearsal that nobody asked for
REHEARSAL_SECONDS = 30
MOST_MEASURED = 20_000  # files whose sizes are read before the first question


class Decision(NamedTuple):
    assessment: Assessment  # of the command that was settled on
    choice: Choice  # RUN, STEP, SKIP or DECLINE
    objection: str = ""


class Approval:
    def __init__(self, session: Session, front: FrontEnd) -> None:
        self._session = session
        self._front = front

    def assess(self, proposal: Proposal, may_watch: bool = True) -> Assessment:
        with one_look():
            assessment = assess_effects(proposal, self.effects_of(proposal), self._session, may_watch)
        method = assessment.undo.method.name.lower()
        self._front.trace(f"source: {proposal.source}; risk: {assessment.verdict.risk}; saving: {method}")
        return assessment

    def assess_for_asking(self, proposal: Proposal) -> Assessment:
        """As `assess`, but very many files are measured only once the user has approved."""
        options = self._session.options
        will_ask = self._front.can_ask and options.goal == "run" and options.approves is None
        with one_look(MOST_MEASURED if will_ask else None):
            return self.assess(proposal)

    def _measured(self, assessment: Assessment) -> Assessment:
        return (
            self.assess(assessment.proposal, assessment.may_watch) if assessment.is_unmeasured else assessment
        )

    def effects_of(self, proposal: Proposal) -> Effects:
        return analyse(proposal.command, self._session.place)

    def predicted_preview(self, assessment: Assessment) -> Preview:
        """The preview that is shown when no approval is asked for."""
        return assessment.predicted

    def quick_preview(self, assessment: Assessment) -> Preview:
        """The preview that is shown with the approval question, under a short time limit."""
        if assessment.is_large_and_foreseen:
            return assessment.predicted
        return self.preview(assessment, QUICK_PREVIEW_SECONDS)

    def offers(self, assessment: Assessment, proposer: Proposer | None) -> tuple[Choice, ...]:
        if not proposer:
            return Choice.SKIP, Choice.EDIT, Choice.COPY, Choice.EXPLAIN, Choice.PREVIEW
        offers = Choice.EDIT, Choice.COPY, Choice.REVISE, Choice.EXPLAIN, Choice.PREVIEW, Choice.ANOTHER
        return (Choice.STEP, *offers) if assessment.steps else offers

    def preview(self, assessment: Assessment, seconds: float = REHEARSAL_SECONDS) -> Preview:
        if assessment.is_refused or not self._session.settings.rehearse:
            return assessment.predicted
        foreseen = assessment.predicted if assessment.is_large_and_foreseen else None
        with self._front.working("Rehearsing"):
            found = preview(
                assessment.proposal.command, assessment.effects, self._session.place, seconds, foreseen
            )
        lost = bytes_lost(found.changes)
        return found._replace(
            passes_quota=assessment.undo.method is Method.WATCH and lost > assessment.undo.room,
            errors=found.errors and mask(found.errors, self._session.secrets),
        )

    def obtain(self, assessment: Assessment, proposer: Proposer | None) -> Decision:
        """Decides, asking if needed.

        Without a `proposer` it is a plan's step: it can be skipped, not revised.
        """
        is_approved = is_approved_already(assessment, self._session)
        if not (assessment.is_refused or is_approved) and self._front.can_ask:
            return self.ask(assessment, proposer)
        if assessment.is_unmeasured:
            return self.obtain(self._measured(assessment), proposer)
        self._front.show(assessment, self.predicted_preview(assessment))
        if is_approved and not assessment.is_refused:
            return Decision(assessment, Choice.RUN)
        return Decision(assessment, Choice.DECLINE, _objection(assessment))

    def ask(self, assessment: Assessment, proposer: Proposer | None) -> Decision:
        """Asks the user. A command that they edit or revise is shown and asked about again."""
        while not assessment.is_refused:
            self._front.show(assessment, self.quick_preview(assessment))
            choice, successor = self._ask_until_decided(assessment, proposer)
            if choice in (Choice.DECLINE, Choice.SKIP, Choice.STEP):
                return Decision(assessment, choice, "not run" if choice is Choice.DECLINE else "")
            if choice is Choice.RUN:
                if not successor.is_refused and not successor.goes_further_than(assessment):
                    return Decision(successor, choice)
                self._front.notice(
                    "now that the files are measured, this is not quite what you were shown"
                    if assessment.is_unmeasured
                    else "files have changed while you were deciding"
                )
            assessment = successor
        self._front.show(assessment, None)
        return Decision(assessment, Choice.DECLINE, _objection(assessment))

    def answer(self, assessment: Assessment, offers: tuple[Choice, ...]) -> Answer:
        return self._front.approve(assessment, needs_full_yes(assessment, self._session), offers)

    def _ask_until_decided(
        self, assessment: Assessment, proposer: Proposer | None
    ) -> tuple[Choice, Assessment]:
        """Asks until the user approves (the same proposal, judged afresh), changes it or declines."""
        offers = self.offers(assessment, proposer)
        while True:
            answer = self.answer(assessment, offers)
            if answer.choice is Choice.RUN:
                return answer.choice, self.assess(assessment.proposal, assessment.may_watch)
            if answer.choice in (Choice.DECLINE, Choice.SKIP, Choice.STEP):
                return answer.choice, assessment
            if answer.choice is Choice.PREVIEW:
                self._front.show_in_full(self.preview(self._measured(assessment)))
            elif isinstance(changed := _changed(assessment.proposal, answer, proposer), NoAnswer):
                self._front.notice(changed.reason)
                if changed.options:
                    self._front.show_options(changed.options)
            else:
                return answer.choice, self.assess_for_asking(changed)


def _changed(proposal: Proposal, answer: Answer, proposer: Proposer | None) -> Proposal | NoAnswer:
    if answer.choice is Choice.EDIT:
        return Proposal(answer.text, "literal", proposal.category)
    assert proposer
    if answer.choice is Choice.REVISE:
        return proposer.revised(proposal, answer.text)
    return proposer.another(proposal)


def _objection(assessment: Assessment) -> str:
    if assessment.is_refused:
        return f"refused: {assessment.ruling.reason}"
    if assessment.proposal.failed_checks:
        return "not run: it failed a check, so only you can approve it, and there is no terminal to ask on"
    if assessment.ruling.action == "ask":
        return f"not run: {assessment.ruling.reason}, and there is no terminal to ask on"
    flags = "--yes --max-risk high" if assessment.verdict.risk is Risk.HIGH else "--yes"
    return f"not run: it needs approval, and there is no terminal to ask on; {flags} approves it"
