"""The object that `--json` prints for each request. Its keys are a contract: add, never change."""

import json

from ai_cli.core.paths import relative
from ai_cli.core.records import MAX_CANDIDATES
from ai_cli.pipeline.frontend import Outcome


def as_json(outcome: Outcome, cwd: str) -> str:
    changes = next((found.changes for found in (outcome.report, outcome.preview) if found), ())
    fields: dict[str, object] = {
        "request": outcome.request,
        "command": None,
        "source": None,
        "category": outcome.category,
        "explanation": None,
        "risk": None,
        "reasons": [],
        "warnings": [],
        "failed_checks": [],
        "undo": None,
        "undo_limits": [],
        "preview": outcome.preview and outcome.preview.kind,
        "preview_doubts": outcome.preview.doubts if outcome.preview else [],
        "preview_error": (outcome.preview and outcome.preview.errors) or None,
        "changes": [
            {"path": relative(change.path, cwd), "change": change.kind}
            | ({"moved_from": relative(change.moved_from, cwd)} if change.move else {})
            for change in outcome.changes or changes
        ],
        "suggestions": outcome.suggestions,
        "candidates": [
            {
                "command": option.command,
                "explanation": option.explanation,
                "missing": [blank.name for blank in option.missing],
                "unread": option.unread,
            }
            | ({"failed_checks": failed} if (failed := option.proposal.failed_checks) else {})
            for option in outcome.options[:MAX_CANDIDATES]
        ],
        "exit_code": outcome.report.status if outcome.report else None,
        "error": outcome.error,
    }
    if outcome.words:
        fields["answer"] = outcome.words
    if assessment := outcome.assessment:
        proposal, undo = assessment.proposal, assessment.undo
        gaps = outcome.report.gaps if outcome.report else ()
        fields |= {
            "command": proposal.command,
            "source": proposal.source,
            "category": proposal.category or outcome.category,
            "explanation": proposal.explanation,
            "risk": str(assessment.verdict.risk),
            "reasons": assessment.verdict.reasons,
            "warnings": (*proposal.warnings, *proposal.failed_checks),
            "failed_checks": proposal.failed_checks,
            "undo": "partial" if gaps else undo.coverage,
            "undo_limits": (*undo.limits, *undo.notes, *gaps),
        }
        if len(proposal.steps) > 1:
            fields["steps"] = proposal.steps
            fields["step_risks"] = [str(verdict.risk) for verdict in assessment.steps]
    return json.dumps(fields | dict(outcome.details))
