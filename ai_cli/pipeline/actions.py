"""Runs an agent task's commands and file writes through the pipeline, confined and as one undo entry."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ai_cli.core.errors import DeclinedError
from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within, relative
from ai_cli.core.records import Act, Change, Effects, Place, Proposal, Risk
from ai_cli.pipeline.allowances import Allowances, Extent
from ai_cli.pipeline.approval import Approval, Decision
from ai_cli.pipeline.assessment import Assessment, needs_full_yes
from ai_cli.pipeline.frontend import Answer, Choice, FrontEnd
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.session import Session
from ai_cli.pipeline.write_diffs import MaskPart, masked_diff
from ai_cli.run.bounds import Bounds, Captured
from ai_cli.run.executor import Launch
from ai_cli.run.fence import HOW_TO_TRUST, Fence
from ai_cli.run.preview import Preview, predict
from ai_cli.run.protected_run import run_protected
from ai_cli.run.report import Report
from ai_cli.run.writing import Write, write_protected
from ai_cli.safety.effects.secret_files import is_secret
from ai_cli.safety.effects.values import shown
from ai_cli.safety.risk.policy import Ruling
from ai_cli.safety.verify import Step, hazards
from ai_cli.undo.entry import Label
from ai_cli.undo.transaction import Series

_CONFIGURING = (("config",), ("init",), ("remote",))  # git's, which would otherwise be stopped halfway
_PRIVATE = "the home folder outside the workspace, which is hidden from the agent"
_NO_SANDBOX = "it runs without a sandbox"
_BREAKS_LINK = "it is hard-linked to a file outside the workspace, so its other names will keep the old text"
# With these, git reads files that it doesn't track.
_GIT_BEYOND_INDEX = {"--no-index", "--untracked", "--contents"}


class ActionResult(NamedTuple):
    """The result of one action. Without a `report` it was not carried out, and `objection` says why."""

    assessment: Assessment
    report: Report | None = None
    objection: str = ""
    captured: Captured = Captured("")
    foreseen: tuple[Change, ...] | None = None  # under `--dry-run`


class Actions:
    """One task's actions. `source` names who proposes them; they happen in `session.place`."""

    def __init__(self, session: Session, front: FrontEnd, label: Label, source: str) -> None:
        self.taken: list[ActionResult] = []  # less their output and their effects, which can be large
        self._session = session
        self._front = front
        self._source = source
        self._series = Series(session.store, label, session.secrets, session.is_hidden)
        self._allowances = Allowances(session.place.cwd)

    def run(self, command: str, fence: Fence, seconds: float, on_start: Callable[[], None]) -> ActionResult:
        """Gets approval for a command and runs it. `on_start` is called just after the approval."""
        gate = _CommandGate(self._session, self._front, fence, self._allowances)
        failed = tuple(f"the command {each.fault}" for each in hazards([Step(command)], self._session.place))
        taken = self._run(gate, Proposal(command, self._source, failed_checks=failed), seconds, on_start)
        while (met := taken.captured.guards_met) and self._front.can_ask and not taken.captured.ended_by:
            self._front.notice("a change to hooks or settings was stopped; the whole command can run again")
            gate.wanted += met
            again = self._run(gate, taken.assessment.proposal, seconds, on_start)
            if not again.report or again.captured.guards_met == met:
                return again if again.report else taken
            taken = again
        return taken

    def write(self, write: Write, fence: Fence, mask: MaskPart) -> ActionResult:
        """Gets approval for a file write and makes it.

        `mask` hides the secrets in a part of the file's present text, for the diff.
        """
        cwd = self._session.place.cwd
        proposal = Proposal(f"{write.tool} {relative(write.path, cwd)}", self._source)
        taken = self._get_approval(_WriteGate(self._session, self._front, fence, write, mask), proposal)
        if not taken.objection:
            report = write_protected(
                write, proposal.command, cwd, taken.assessment.undo, self._series, self._front
            )
            taken = taken._replace(report=report)
        return self._recorded(taken)

    def close(self) -> tuple[Change, ...]:
        """Ends the task's undo entry, and returns the net changes."""
        return self._series.close()

    def _run(
        self, gate: "_CommandGate", proposal: Proposal, seconds: float, on_start: Callable[[], None]
    ) -> ActionResult:
        taken = self._get_approval(gate, proposal)
        if taken.objection:
            return self._recorded(taken)
        on_start()
        proposal, effects, undo = taken.assessment[:3]
        fence = gate.fence.with_repository() if _only_queries_git(effects, gate.fence) else gate.fence
        bounds = Bounds(fence._replace(granted=gate.guards(effects)), seconds, effects.changes_files)
        launch = Launch(proposal.command, self._session.place, bounds=bounds)
        try:
            report = run_protected(launch, effects, undo, self._series, self._front)
        finally:
            captured = bounds.collect()
        return self._recorded(taken._replace(report=report, captured=captured))

    def _get_approval(self, gate: "_Gate", proposal: Proposal) -> ActionResult:
        assessment, options = gate.assess(proposal), self._session.options
        if options.goal != "run":
            preview = gate.quick_preview(assessment)
            self._front.show(assessment, preview)
            if assessment.is_refused:
                return ActionResult(assessment, objection=f"refused: {assessment.ruling.reason}")
            return ActionResult(
                assessment, objection="not carried out: this is a dry run", foreseen=preview.changes
            )
        decision = gate.obtain(assessment, None)
        if decision.choice is Choice.RUN:
            return ActionResult(decision.assessment)
        taken = ActionResult(
            decision.assessment, objection=decision.objection or "the user skipped this step"
        )
        has_other_ways = options.approves is not None and not self._front.can_ask
        if decision.choice is Choice.SKIP or decision.assessment.is_refused or has_other_ways:
            return taken
        self._recorded(taken)
        raise DeclinedError("you declined a step" if self._front.can_ask else decision.objection)

    def _recorded(self, taken: ActionResult) -> ActionResult:
        brief = taken.assessment._replace(effects=Effects())
        report = taken.report and taken.report._replace(changes=())
        self.taken.append(ActionResult(brief, report, taken.objection, foreseen=taken.foreseen))
        return taken


class _Gate(Approval):
    """Approval for the agent. The fence can only make a ruling stricter."""

    def __init__(self, session: Session, front: FrontEnd, fence: Fence) -> None:
        super().__init__(session, front)
        self.fence = fence
        self.wanted: tuple[str, ...] = ()  # guards that an earlier run met

    def quick_preview(self, assessment: Assessment) -> Preview:
        return self.predicted_preview(assessment)

    def guards(self, effects: Effects) -> tuple[str, ...]:
        found = [*self.wanted]
        for path, act, _, _ in effects.targets:
            found += filter(None, [self.fence.guard_over(path)])
            if act in (Act.DELETE, Act.MOVE):
                found += filter(os.path.lexists, self.fence.guards_below(path))
        if any(c.program == "git" and not c.quiet and c.words[:1] in _CONFIGURING for c in effects.calls):
            found += filter(
                None, [self.fence.guard_over(os.path.join(self._session.place.cwd, ".git/config"))]
            )
        return tuple(dict.fromkeys(found))

    def _with_ruling(self, assessment: Assessment, action: str, *reasons: str) -> Assessment:
        if assessment.is_refused:
            return assessment
        proposal = assessment.proposal._replace(warnings=reasons if action == "ask" else ())
        if action == assessment.ruling.action:  # the policy asks too
            reasons = (assessment.ruling.reason, *reasons)
        ruling = Ruling("deny" if action == "deny" else "ask", "; ".join(reasons))
        return assessment._replace(proposal=proposal, ruling=ruling)

    def _guarded(self, assessment: Assessment, *reasons: str) -> Assessment:
        """Makes it need approval if it changes a guarded path, or if there are other `reasons`."""
        if guards := self.guards(assessment.effects):
            reasons += (
                f"it may change {self._named(guards)}, which git or ai-cli will use outside the sandbox",
            )
        return self._with_ruling(assessment, "ask", *reasons) if reasons else assessment

    def _named(self, paths: Iterable[str]) -> str:
        return some_of([relative(path, self._session.place.cwd) for path in paths], 10)


class _CommandGate(_Gate):
    def __init__(self, session: Session, front: FrontEnd, fence: Fence, allowances: Allowances) -> None:
        super().__init__(session, front, fence)
        self._allowances = allowances

    def obtain(self, assessment: Assessment, proposer: Proposer | None) -> Decision:
        if assessment.proposal.command in self._allowances and not (self.wanted or assessment.is_refused):
            if growth := self._allowances.growth(assessment):
                self._front.notice(f"asking again: {growth} since you allowed this command")
            elif self._may_be_allowed(assessment):
                self._front.show(assessment, self.predicted_preview(assessment))
                return Decision(assessment, Choice.RUN)
        return super().obtain(assessment, proposer)

    def offers(self, assessment: Assessment, proposer: Proposer | None) -> tuple[Choice, ...]:
        offers = super().offers(assessment, proposer)
        return (Choice.ALWAYS, *offers) if self._may_be_allowed(assessment) else offers

    def answer(self, assessment: Assessment, offers: tuple[Choice, ...]) -> Answer:
        shown = Extent.of(assessment) if Choice.ALWAYS in offers else None  # files may change meanwhile
        answer = super().answer(assessment, offers)
        if shown and answer.choice is Choice.ALWAYS:
            self._allowances.add(shown)
            return Answer(Choice.RUN)
        return answer

    def assess(self, proposal: Proposal, may_watch: bool = True) -> Assessment:
        assessment = super().assess(proposal, may_watch)
        effects = assessment.effects
        sure = effects.targets if effects.steps is None else [step.target for step in effects.steps]
        paths = dict.fromkeys(target.path for target in sure if not target.path.startswith("/dev/"))
        reads = dict.fromkeys(path for call in effects.calls for path in call.reads)
        if self.fence.has_sandbox and any(map(self.fence.is_private, map(os.path.realpath, reads))):
            return self._with_ruling(assessment, "deny", f"it reads {_PRIVATE}; {HOW_TO_TRUST}")
        if outside := [path for path in paths if not self.fence.holds(path)]:
            # A pattern's matches would tell the model the names in a hidden folder.
            named = "what it changes" if any(map(self.fence.is_private, outside)) else self._named(outside)
            return self._with_ruling(assessment, "deny", f"{named} is outside the workspace; {HOW_TO_TRUST}")
        reasons = [] if self.fence.has_sandbox else [*self._unconfined(assessment, reads)]
        if secrets := [*filter(is_secret, reads)]:
            reasons.append(
                f"it reads {self._named(secrets)}, which may hold keys that the model would be sent"
            )
        return self._guarded(assessment, *reasons)

    def _may_be_allowed(self, assessment: Assessment) -> bool:
        """Whether one approval can stand for later runs.

        Without a sandbox that takes manual mode, where the user sees each change to the code that it runs.
        """
        ruling, effects = assessment.ruling, assessment.effects
        is_manual = self._session.options.approves is None
        return (
            (ruling.action == "default" or (ruling.reason == _NO_SANDBOX and is_manual))
            and assessment.verdict.risk < Risk.HIGH
            and not (assessment.proposal.failed_checks or effects.beyond_files or effects.elevated)
            and not needs_full_yes(assessment, self._session)
        )

    def _unconfined(self, assessment: Assessment, reads: Iterable[str]) -> Iterator[str]:
        """Why a command needs approval where there is no sandbox."""
        named = paths_named(assessment, self._session.place)
        if any(
            self.fence.is_private(path)
            or self.fence.hides(path)
            or any(is_within(home, path) for home in self.fence.homes)
            for path in (*named, *map(os.path.realpath, reads))
        ):
            yield f"it may read {_PRIVATE} ({HOW_TO_TRUST})"
        elif (
            assessment.verdict.risk > Risk.LOW
            or assessment.effects.elevated
            or any("…" in path for path in reads)
        ):
            yield _NO_SANDBOX


class _WriteGate(_Gate):
    def __init__(self, session: Session, front: FrontEnd, fence: Fence, write: Write, mask: MaskPart) -> None:
        super().__init__(session, front, fence)
        self._write = write
        self._diff = masked_diff(write.before or b"", write.after, mask)

    def assess(self, proposal: Proposal, may_watch: bool = True) -> Assessment:
        if not self._write.keeps_links:
            proposal = proposal._replace(warnings=(_BREAKS_LINK,))
        return self._guarded(super().assess(proposal, may_watch))

    def effects_of(self, proposal: Proposal) -> Effects:
        return self._write.effects(relative(self._write.path, self._session.place.cwd))

    def predicted_preview(self, assessment: Assessment) -> Preview:
        changes = predict(assessment.effects).changes
        return Preview(
            "predicted", tuple(c._replace(diff=self._diff, size=len(self._write.after)) for c in changes)
        )

    def offers(self, assessment: Assessment, proposer: Proposer | None) -> tuple[Choice, ...]:
        return (Choice.SKIP,)


def _only_queries_git(effects: Effects, fence: Fence) -> bool:
    """As `git diff | head` does: it changes nothing, and its other programs read only the workspace."""
    others = [call for call in effects.calls if call.program != "git"]
    reads = (os.path.realpath(path) for call in others for path in call.reads)
    return (
        len(others) < len(effects.calls)
        and not effects.changes_files
        and all(fence.holds(path) and os.path.isfile(path) for path in reads)
        and all(call.quiet and _GIT_BEYOND_INDEX.isdisjoint(call.flags) for call in effects.calls)
    )


def paths_named(assessment: Assessment, place: Place) -> set[str]:
    """Each word of a command, taken as a path. `ls`, `cd` and `git -C` look into what they don't read."""
    calls = assessment.effects.calls
    words = {word for call in calls for word in (call.program, *call.words)}
    words |= {"~" for call in calls if call.program == "cd" and not call.words}
    text = re.sub(r"\$\{?(\w+)\}?", lambda found: place.env.get(found[1], ""), assessment.proposal.command)
    words.update(re.split(r"[\s=;|&<>()`]+", re.sub(r"[\"']", "", text)))
    return {os.path.realpath(os.path.join(place.cwd, os.path.expanduser(shown(word)))) for word in words}
