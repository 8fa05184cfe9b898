"""Prints a proposal, its risk, its changes to files and its explanation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ai_cli.core.formatting import quoted_words
from ai_cli.core.records import Coverage, Option, Place, Proposal, Risk, Shell, Verdict
from ai_cli.ui.screen import Screen, Span, visible

if TYPE_CHECKING:
    from ai_cli.pipeline.assessment import Assessment
    from ai_cli.run.preview import Preview

_ERROR_LINES, _ERROR_LENGTH = 5, 300
_RISK_STYLES = {Risk.LOW: "green", Risk.MEDIUM: "yellow", Risk.HIGH: "red", Risk.CRITICAL: "alarm"}
_UNDO_STYLES = {Coverage.FULL: "green", Coverage.PARTIAL: "yellow", Coverage.NONE: "red"}


def only_reads(assessment: Assessment) -> bool:
    effects = assessment.effects
    return not (effects.changes_files or effects.beyond_files) and assessment.undo.coverage is Coverage.FULL


def show_assessment(screen: Screen, assessment: Assessment, place: Place, preview: Preview | None) -> None:
    """Shows all but the `preview` itself, which comes next."""
    proposal, verdict = assessment.proposal, assessment.verdict
    screen.command(proposal.command, place.shell)
    if only_reads(assessment) and verdict.risk is Risk.LOW and not verdict.reasons:
        risk = Span(f"risk: {verdict.risk}", _RISK_STYLES[verdict.risk])
        screen.wrapped("  ", risk, " - ", Span(_explanation(proposal) or "it only reads", "dim"))
        show_description(screen, proposal._replace(explanation=""))
        return
    show_description(screen, proposal)
    for number, (step, own) in enumerate(zip(proposal.steps, assessment.steps, strict=False), 1):
        screen.clipped(
            f"  {number}. ", Span(f"{own.risk!s:8}", _RISK_STYLES[own.risk]), " ", Span(step, "bold")
        )
    show_judgement(screen, assessment, preview)


def show_options(screen: Screen, options: Sequence[Option], shell: Shell) -> None:
    if any(option.origin for option in options):  # or else they answer the question above them
        screen.line("The nearest command is:" if len(options) == 1 else "The nearest commands are:")
    for number, option in enumerate(options, 1):
        if option.label:
            screen.wrapped(f"  {number}. ", Span(option.label, "bold"), hanging=5)
        screen.command(option.command, shell, label="     " if option.label else f"  {number}. ")
        show_description(screen, option.proposal, indent="     ")
        gaps: list[str | Span] = []
        if option.missing:
            gaps += "   ", Span("missing:", "yellow"), " " + ", ".join(blank.name for blank in option.missing)
        if option.unread:
            gaps += "   ", Span("unread:", "yellow"), " " + quoted_words(option.unread)
        if gaps:
            screen.wrapped("  ", *gaps, hanging=7)


def show_description(screen: Screen, proposal: Proposal, indent: str = "  ") -> None:
    """Shows a proposal's explanation, warnings and failed checks."""
    if explanation := _explanation(proposal):
        screen.wrapped(indent, Span(explanation, "dim"), hanging=len(indent))
    for warning in proposal.warnings:
        screen.wrapped(indent, Span("note:", "yellow"), f" {warning}", hanging=len(indent) + 2)
    for failure in proposal.failed_checks:
        screen.wrapped(indent, Span("failed check:", "red"), f" {failure}", hanging=len(indent) + 2)


def show_risk(screen: Screen, assessment: Assessment, preview: Preview | None) -> None:
    """Leaves the files to a `preview` that is shown with it, but for those that a rehearsal didn't reach."""
    verdict = assessment.verdict
    reasons = list(verdict.reasons)
    if preview and (preview.changes or preview.kind == "rehearsed"):
        reasons = [r for r in reasons if r not in (*verdict.counts, *assessment.effects.unforeseen)]
        if preview.kind == "rehearsed" and preview.doubts and _lacks_predicted(preview, verdict):
            reasons += [f"if it gets further than the rehearsal, it {count}" for count in verdict.counts]
        if verdict.risk >= Risk.HIGH and verdict.counts and not reasons:
            from ai_cli.safety.risk.classifier import SEVERAL_LOSSES

            reasons = [SEVERAL_LOSSES]
    _labelled(screen, Span(f"risk: {verdict.risk}", _RISK_STYLES[verdict.risk]), reasons)


def _lacks_predicted(preview: Preview, verdict: Verdict) -> bool:
    listed = {change[:2] for change in preview.changes}
    return verdict.impact is None or any(change[:2] not in listed for change in verdict.impact)


def show_judgement(screen: Screen, assessment: Assessment, preview: Preview | None) -> None:
    show_risk(screen, assessment, preview)
    if not (assessment.is_refused or only_reads(assessment)):
        show_coverage(screen, assessment)


def show_coverage(screen: Screen, assessment: Assessment) -> None:
    undo = assessment.undo
    label = Span(f"undo: {undo.coverage}", _UNDO_STYLES[undo.coverage])
    _labelled(screen, label, (*undo.limits, *undo.notes))


def show_preview(screen: Screen, preview: Preview, cwd: str, in_full: bool) -> None:
    """Lists the changes. With `in_full`, adds the diffs and prints the heading even for an empty list."""
    if not (in_full or preview.changes or preview.kind == "rehearsed"):
        return
    from ai_cli.core.summary import summarise
    from ai_cli.ui.change_list import BRIEF_ROWS, FULL_ROWS, show_changes

    summary = summarise(preview.changes)
    found = summary.tally() or ("none known" if preview.doubts else "none")
    screen.wrapped(f"  files ({preview.kind}{', incomplete' if preview.doubts else ''}): {found}", hanging=6)
    show_changes(screen, summary, cwd, FULL_ROWS if in_full else BRIEF_ROWS, in_full, preview.kind)
    warnings = [f"there may be more: {doubt}" for doubt in preview.doubts]
    if preview.passes_quota:
        warnings.append(
            "saving these would exceed the backup quota, so it will ask midway; AI_CLI_BACKUP_QUOTA sets that"
        )
    ending = f"in the rehearsal it ended with status {preview.status}"
    if preview.status and (preview.errors or not preview.doubts) and not any(ending in w for w in warnings):
        warnings.append(ending)
    for warning in warnings:
        screen.wrapped("    ", Span(warning, "yellow"), hanging=6)
    _show_errors(screen, preview.errors)


def show_explanation(screen: Screen, command: str, place: Place) -> None:
    from ai_cli.safety.effects.explain import explain

    rows = [("  " * (row.depth + 1) + visible(row.text), row.meaning) for row in explain(command, place)]
    width = min(max((len(text) for text, _ in rows), default=0), 36)
    for text, meaning in rows:
        screen.line(Span(text.ljust(width), "cyan"), f"  {meaning}")


def _explanation(proposal: Proposal) -> str:
    origin = "" if proposal.source in ("pattern", "literal") else f" ({proposal.source})"
    return proposal.explanation and proposal.explanation + origin


def _labelled(screen: Screen, label: Span, details: Sequence[str]) -> None:
    indent = len(label.text) + 3
    screen.wrapped("  ", label, f" - {details[0]}" if details else "", hanging=indent + 2)
    for detail in details[1:]:
        screen.wrapped(" " * indent, f"- {detail}", hanging=indent + 2)


def _show_errors(screen: Screen, errors: str) -> None:
    """Keeps the first lines and the last, since a program puts the cause at either end."""
    lines = [last for line in errors.split("\n") if (last := line.rstrip().rpartition("\r")[2])]
    if len(lines) > _ERROR_LINES:
        lines[_ERROR_LINES // 2 : -(_ERROR_LINES // 2)] = ["..."]
    for line in lines:
        screen.wrapped("      ", line.expandtabs(4)[:_ERROR_LENGTH], hanging=8)
