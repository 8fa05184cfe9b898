"""Runs an approved plan as one undo entry. Each step is assessed again just before it runs."""

from collections.abc import Callable

from ai_cli.core.errors import DECLINED, INTERRUPTED, AiCliError
from ai_cli.core.paths import is_within
from ai_cli.core.records import NoAnswer, Proposal
from ai_cli.pipeline.approval import Approval, Decision
from ai_cli.pipeline.assessment import Assessment
from ai_cli.pipeline.frontend import Choice, FrontEnd, Outcome, Recovery
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.session import Session
from ai_cli.run.report import Report
from ai_cli.undo.transaction import Series


class Plan:
    """One run of a plan. `run` is the pipeline's function that runs an approved step."""

    def __init__(
        self,
        session: Session,
        front: FrontEnd,
        proposer: Proposer,
        series: Series,
        run: Callable[[Assessment], Report],
    ) -> None:
        self._session = session
        self._front = front
        self._approval = Approval(session, front)
        self._proposer = proposer
        self._series = series
        self._run = run
        self._reports: list[Report] = []
        self._rolls_back = False

    def carry_out(self, outcome: Outcome, step_by_step: bool) -> Outcome:
        start = self._session.place
        try:
            status, error = self._take_steps(outcome, step_by_step)
        finally:
            changes = self._series.close()
        report = Report.of_several(self._reports, status, changes) if self._reports else None
        if report and self._rolls_back and (obstacle := self._roll_back()):
            error = f"{error}, and it could not be rolled back: {obstacle}"
        elif report and self._rolls_back:
            self._session.place, report = start, report._replace(changes=())
            error = f"{error}; its changes to files were rolled back"
        return outcome._replace(status=status, error=error, report=report)

    def _take_steps(self, outcome: Outcome, step_by_step: bool) -> tuple[int, str | None]:
        assert outcome.assessment
        whole, first_failure = outcome.assessment, 0
        for number, (command, shown) in enumerate(zip(whole.proposal.steps, whole.steps, strict=True), 1):
            name = f"step {number} of {len(whole.steps)}"
            self._front.begin_step(name)
            step = self._approval.assess(
                Proposal(command, whole.proposal.source, failed_checks=whole.proposal.failed_checks)
            )
            if step_by_step:
                decision = self._approval.ask(step, None)
            elif (
                step.is_refused
                or step.goes_further_than(whole._replace(verdict=shown))
                or self._hits_unshown(step, whole)
            ):
                self._front.notice("this step would now do more than was shown")
                decision = self._approval.obtain(step, None)
            else:
                self._front.show_command(command)
                decision = Decision(step, Choice.RUN)
            if decision.choice is Choice.DECLINE:
                return DECLINED, f"the plan stopped at {name}: {decision.objection}"
            status, recovery = self._attempt(decision, is_last=number == len(whole.steps))
            first_failure = first_failure or status
            if recovery is not Recovery.GO_ON:
                self._rolls_back = recovery is Recovery.ROLL_BACK
                return status, f"the plan stopped at {name}, which ended with status {status}"
        return first_failure, None

    def _hits_unshown(self, step: Assessment, whole: Assessment) -> bool:
        """The plan's list leaves out what comes after a step that is bound to fail."""
        known = {change.path for change in whole.verdict.impact or ()}
        known |= {change.path for report in self._reports for change in report.changes}
        hit = (c for c in step.verdict.impact or () if c.kind != "created" and c.path not in known)
        # A folder that earlier steps have emptied was shown by its files.
        return any(not (c.is_folder and any(is_within(path, c.path) for path in known)) for c in hit)

    def _attempt(self, decision: Decision, is_last: bool) -> tuple[int, Recovery]:
        """Runs a step, and its repairs."""
        while decision.choice is Choice.RUN:
            self._reports.append(report := self._run(decision.assessment))
            if not report.status:
                break
            repair = self._recover(decision.assessment.proposal, report.status, is_last)
            if isinstance(repair, Recovery):
                return report.status, repair
            decision = repair
        return 0, Recovery.GO_ON

    def _recover(self, failed: Proposal, status: int, is_last: bool) -> Recovery | Decision:
        offers = [Recovery.STOP, Recovery.REPAIR]
        offers += [] if is_last else [Recovery.GO_ON]
        offers += [Recovery.ROLL_BACK] if any(report.changes for report in self._reports) else []
        if status == INTERRUPTED or self._session.options.approves is not None or not self._front.can_ask:
            return Recovery.STOP
        while (recovery := self._front.recover(status, offers)) is Recovery.REPAIR:
            error_text = self._session.failure.error_text if self._session.failure else ""
            repaired = self._proposer.repaired(failed, status, error_text)
            if isinstance(repaired, NoAnswer):
                self._front.notice(repaired.reason)
                repaired = failed  # which the user can edit
            step = self._approval.assess(repaired._replace(steps=()))
            if (decision := self._approval.ask(step, None)).choice is Choice.RUN:
                return decision
        return recovery

    def _roll_back(self) -> str | None:
        """Returns what stood in the way."""
        from ai_cli.undo.restore import restore

        try:
            if self._series.whole:
                restored = restore(self._series.store, self._series.whole, self._session.id)
                for limit in restored.not_restored:
                    self._front.notice(f"not covered: {limit}")
        except AiCliError as error:
            return f"{error}; see `undo`"
        return None
