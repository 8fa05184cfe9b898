"""Judges a command: its effects, what undo would cover, its risk, and what the policy says."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ai_cli.core.records import Coverage, Effects, Place, Proposal, Risk, Verdict
from ai_cli.pipeline.session import Session
from ai_cli.run.preview import Preview, predict
from ai_cli.run.protection import Method, UndoPlan, plan_undo
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.real_files import one_look, real_files
from ai_cli.safety.masking import mask_in
from ai_cli.safety.risk import classify
from ai_cli.safety.risk.policy import Ruling, decide, load_policy
from ai_cli.shell.dialects import dialect_of

_SHELL_STATE = (
    r"(^|[;&|({\n])\s*(\w+\+?=|\w+\s*\(\)|(alias|declare|function|pushd|read|set|shopt|source|umask|\.) )"
)
MANY_FILES = 2000  # more take a rehearsal noticeably long
_UNSAVED = "changes files that can't be saved for undo"
_REFUSED_LIST_LIMIT = 10_000
_PATH_FIELDS = ("targets", "steps", "reaches", "overwritten")


class Assessment(NamedTuple):
    proposal: Proposal
    effects: Effects
    undo: UndoPlan
    verdict: Verdict
    ruling: Ruling
    may_watch: bool
    steps: tuple[Verdict, ...] = ()  # where it is a plan, whose steps run one by one
    is_unmeasured: bool = False  # it hits too many files for a first look, so no size is known
    looked_at: int = 0  # folder entries

    @property
    def is_refused(self) -> bool:
        return self.ruling.action == "deny"

    @property
    def predicted(self) -> Preview:
        if self.verdict.impact is not None:
            return Preview("predicted", self.verdict.impact, self.effects.unforeseen)
        with one_look(0 if self.is_unmeasured else None):
            return predict(self.effects, _REFUSED_LIST_LIMIT) if self.is_refused else predict(self.effects)

    @property
    def is_large_and_foreseen(self) -> bool:
        """Whether it goes through many files, and its prediction lists all that may change."""
        hit = self.verdict.impact
        return (
            hit is not None
            and not self.effects.unforeseen
            and (self.is_unmeasured or max(len(hit), self.looked_at) > MANY_FILES)
        )

    def goes_further_than(self, earlier: "Assessment") -> bool:
        return (
            self.verdict.risk > earlier.verdict.risk
            or (self.undo.coverage != earlier.undo.coverage and self.undo.coverage is not Coverage.FULL)
            or (
                earlier.is_unmeasured and not _said_of_undo(earlier.undo).issuperset(_said_of_undo(self.undo))
            )
            or not set(earlier.effects.targets).issuperset(self.effects.targets)
        )


def _said_of_undo(undo: UndoPlan) -> set[str]:
    return {*undo.limits, *undo.notes}


def assess(proposal: Proposal, session: Session) -> Assessment:
    with one_look():
        return assess_effects(proposal, analyse(proposal.command, session.place), session)


@one_look()
def assess_effects(
    proposal: Proposal, effects: Effects, session: Session, may_watch: bool = True
) -> Assessment:
    settings, place = session.settings, session.place
    store = session.store if session.options.undo and effects.changes_files else None
    if _is_critical_tree(effects, place):
        undo = UndoPlan(Method.NOTHING, Coverage.NONE, Coverage.NONE)
    else:
        undo = plan_undo(
            effects, place, store, None if session.options.for_own_shell else may_watch and settings.watch
        )
    verdict = classify(effects, undo.files, place)
    if undo.leaves_unsaved and session.options.undo and verdict.risk < Risk.HIGH:
        verdict = verdict._replace(risk=Risk.HIGH, reasons=(_UNSAVED, *verdict.reasons))
    if proposal.least_risk > verdict.risk:
        risk = Risk(proposal.least_risk)
        verdict = Verdict(
            risk, (f"{proposal.source} rates it {risk}", *verdict.reasons), counts=verdict.counts
        )
    ruling = decide(effects, verdict, load_policy(), settings.strict)
    if masked := mask_in(proposal.command):
        ruling = Ruling("deny", f"{masked} stands for a secret that was not kept; type the secret there")
    steps = tuple(_step_verdicts(proposal.steps, undo.files, place)) if _is_plan(proposal) else ()
    steps = tuple(min(step, verdict, key=lambda either: either.risk) for step in steps)
    files = real_files()
    return Assessment(
        proposal, effects, undo, verdict, ruling, may_watch, steps, files.is_unmeasured, files.count
    )


def _is_critical_tree(effects: Effects, place: Place) -> bool:
    """Whether a tree that it changes makes it critical, so that sizing the backup is needless."""
    trees = tuple(target for target in effects.targets if target.tree)
    return bool(trees) and classify(Effects(trees), Coverage.NONE, place, walk_limit=0).risk is Risk.CRITICAL


def _is_plan(proposal: Proposal) -> bool:
    """Whether the steps can run separately. Only the folder and exports pass from one to the next."""
    return len(proposal.steps) > 1 and not any(re.search(_SHELL_STATE, step) for step in proposal.steps[:-1])


def _step_verdicts(steps: tuple[str, ...], undo: Coverage, place: Place) -> Iterator[Verdict]:
    """A step's files are those that it adds to the steps before it, which may have moved or made some."""
    before = Effects()
    for count, step in enumerate(steps, 1):
        own, so_far = analyse(step, place), analyse(dialect_of(place.shell).join(steps[:count]), place)
        added = {name: _without(getattr(so_far, name), getattr(before, name)) for name in _PATH_FIELDS}
        yield classify(own._replace(**added) if added["targets"] else own, undo, place)
        before = so_far


def _without(later: tuple[Any, ...] | None, earlier: tuple[Any, ...] | None) -> Any:
    known = set(earlier or ())
    return later and tuple(item for item in later if item not in known)


def is_approved_already(assessment: Assessment, session: Session) -> bool:
    """Whether the policy, `--yes` or `SAFETY_LEVEL` approves it without a question."""
    if assessment.proposal.failed_checks:
        return False
    if assessment.ruling.action != "default":
        return assessment.ruling.action == "allow"
    risk, limit = assessment.verdict.risk, session.options.approves
    return (limit is not None and risk <= limit) or (
        risk is Risk.LOW and session.settings.safety_level == "low"
    )


def needs_full_yes(assessment: Assessment, session: Session) -> bool:
    is_grave = assessment.verdict.risk >= Risk.HIGH or assessment.undo.coverage is not Coverage.FULL
    return is_grave and session.settings.safety_level == "high"
