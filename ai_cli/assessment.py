"""Judges a command: its effects, what undo would cover, its risk, and what the policy says."""

from typing import NamedTuple

from ai_cli.effects import analyse
from ai_cli.records import Coverage, Effects, Proposal, Risk, Verdict
from ai_cli.risk import classify
from ai_cli.risk.policy import Ruling, decide, load_policy
from ai_cli.run.protection import UndoPlan, plan_undo
from ai_cli.session import Session


class Assessment(NamedTuple):
    proposal: Proposal
    effects: Effects
    undo: UndoPlan
    verdict: Verdict
    ruling: Ruling
    may_watch: bool

    @property
    def is_refused(self) -> bool:
        return self.ruling.action == "deny"

    def goes_further_than(self, earlier: "Assessment") -> bool:
        return (
            self.verdict.risk > earlier.verdict.risk
            or (self.undo.coverage != earlier.undo.coverage and self.undo.coverage is not Coverage.FULL)
            or not set(earlier.effects.targets).issuperset(self.effects.targets)
        )


def assess(proposal: Proposal, session: Session, may_watch: bool = True) -> Assessment:
    settings, place = session.settings, session.place
    effects = analyse(proposal.command, place)
    store = session.store if session.options.undo and effects.changes_files else None
    undo = plan_undo(effects, place, store, may_watch and settings["AI_CLI_WATCH"])
    verdict = classify(effects, undo.files, place)
    ruling = decide(effects, verdict, load_policy(), settings["AI_CLI_STRICT"])
    return Assessment(proposal, effects, undo, verdict, ruling, may_watch)


def is_approved_already(assessment: Assessment, session: Session) -> bool:
    """By the user's policy, by `--yes` or by `SAFETY_LEVEL`."""
    if assessment.ruling.action != "default":
        return assessment.ruling.action == "allow"
    risk, limit = assessment.verdict.risk, session.options.approves
    return (limit is not None and risk <= limit) or (
        risk is Risk.LOW and session.settings["SAFETY_LEVEL"] == "low"
    )


def needs_full_yes(assessment: Assessment, session: Session) -> bool:
    is_grave = assessment.verdict.risk >= Risk.HIGH or assessment.undo.coverage is not Coverage.FULL
    return is_grave and bool(session.settings["SAFETY_LEVEL"] == "high")
