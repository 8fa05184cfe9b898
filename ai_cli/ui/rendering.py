"""Prints a proposal, its risk, its changes to files and its explanation."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ai_cli.core.formatting import counted, quoted_words, size_text
from ai_cli.core.paths import relative
from ai_cli.core.records import Change, Coverage, Option, Place, Proposal, Risk, Verdict
from ai_cli.ui.screen import Screen, Span, visible

if TYPE_CHECKING:
    from ai_cli.pipeline.assessment import Assessment
    from ai_cli.run.preview import Preview

BRIEF_ROWS, FULL_ROWS = 10, 100
_DIFF_LINES = 60
_RISK_STYLES = {Risk.LOW: "green", Risk.MEDIUM: "yellow", Risk.HIGH: "red", Risk.CRITICAL: "alarm"}
_UNDO_STYLES = {Coverage.FULL: "green", Coverage.PARTIAL: "yellow", Coverage.NONE: "red"}
_CHANGE_STYLES = {"created": "green", "modified": "yellow", "deleted": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_assessment(screen: Screen, assessment: Assessment) -> None:
    proposal = assessment.proposal
    screen.command(proposal.command)
    show_description(screen, proposal)
    for number, (step, verdict) in enumerate(zip(proposal.steps, assessment.steps, strict=False), 1):
        risk = Span(f"{verdict.risk!s:8}", _RISK_STYLES[verdict.risk])
        screen.line(f"  {number}. ", risk, " ", Span(step, "bold"))
    show_judgement(screen, assessment)


def show_options(screen: Screen, options: Sequence[Option]) -> None:
    if any(option.origin for option in options):  # or else they answer the question above them
        screen.line("The nearest command is:" if len(options) == 1 else "The nearest commands are:")
    for number, option in enumerate(options, 1):
        screen.line(f"  {number}. ", Span(option.command, "cyan"))
        show_description(screen, option.proposal, indent="     ")
        gaps: list[str | Span] = []
        if option.missing:
            gaps += "   ", Span("missing:", "yellow"), " " + ", ".join(blank.name for blank in option.missing)
        if option.unread:
            gaps += "   ", Span("unread:", "yellow"), " " + quoted_words(option.unread)
        if gaps:
            screen.line("  ", *gaps)


def show_description(screen: Screen, proposal: Proposal, indent: str = "  ") -> None:
    """Shows a proposal's explanation, warnings and failed checks."""
    if proposal.explanation:
        origin = "" if proposal.source == "pattern" else f" ({proposal.source})"
        screen.line(indent, Span(proposal.explanation + origin, "dim"))
    for warning in proposal.warnings:
        screen.line(indent, Span("note:", "yellow"), f" {warning}")
    for failure in proposal.failed_checks:
        screen.line(indent, Span("failed check:", "red"), f" {failure}")


def show_risk(screen: Screen, verdict: Verdict) -> None:
    _labelled(screen, Span(f"risk: {verdict.risk}", _RISK_STYLES[verdict.risk]), verdict.reasons)


def show_judgement(screen: Screen, assessment: Assessment) -> None:
    show_risk(screen, assessment.verdict)
    if not assessment.is_refused:
        show_coverage(screen, assessment)


def show_coverage(screen: Screen, assessment: Assessment) -> None:
    undo = assessment.undo
    limits = (*undo.limits, *undo.notes)
    if undo.coverage is Coverage.FULL and not assessment.effects.changes_files:
        limits = ("it changes no file",)
    _labelled(screen, Span(f"undo: {undo.coverage}", _UNDO_STYLES[undo.coverage]), limits)


def show_preview(screen: Screen, preview: Preview, cwd: str, in_full: bool) -> None:
    """Lists the changes. With `in_full`, adds the diffs and prints the heading even for an empty list."""
    if not (in_full or preview.changes or preview.kind == "rehearsed"):
        return
    found = tally(preview.changes) or ("none known" if preview.doubts else "none")
    screen.line(f"  files ({preview.kind}{', incomplete' if preview.doubts else ''}): {found}")
    show_changes(screen, preview.changes, cwd, FULL_ROWS if in_full else BRIEF_ROWS, diffs=in_full)
    for doubt in preview.doubts:
        screen.line("    ", Span(f"there may be more: {doubt}", "yellow"))
    if preview.passes_quota:
        warning = (
            "saving these would exceed the backup quota, so it will ask midway; AI_CLI_BACKUP_QUOTA sets that"
        )
        screen.line("    ", Span(warning, "yellow"))
    if preview.status and not preview.doubts:
        screen.line("    ", Span(f"in the rehearsal it ended with status {preview.status}", "yellow"))


def show_changes(screen: Screen, changes: Sequence[Change], cwd: str, rows: int, diffs: bool = False) -> None:
    if len(changes) > rows:
        _show_by_folder(screen, changes, cwd, rows)
        return
    for change in changes:
        name = relative(change.path, cwd) + ("/" if change.is_folder else "")
        size = f"  {size_text(change.size)}" if change.size else ""
        screen.line(
            "    ", Span(f"{change.kind:8}", _CHANGE_STYLES[change.kind]), f" {name}", Span(size, "dim")
        )
        if diffs and change.diff:
            _show_diff(screen, change.diff)


def tally(changes: Sequence[Change]) -> str:
    """Summarises changes, as in "3 deleted (1.2 MB), 1 created"."""
    sizes: Counter[str] = Counter()
    for change in changes:
        sizes[change.kind] += change.size
    return ", ".join(
        f"{count:,} {kind}" + (f" ({size_text(sizes[kind])})" if sizes[kind] else "")
        for kind, count in Counter(change.kind for change in changes).most_common()
    )


def show_explanation(screen: Screen, command: str, place: Place) -> None:
    from ai_cli.safety.effects.explain import explain

    rows = [("  " * (row.depth + 1) + visible(row.text), row.meaning) for row in explain(command, place)]
    width = min(max((len(text) for text, _ in rows), default=0), 36)
    for text, meaning in rows:
        screen.line(Span(text.ljust(width), "cyan"), f"  {meaning}")


def diff_line(line: str) -> Span:
    return Span(line.expandtabs(4), _DIFF_STYLES.get(line[:1], ""))


def _labelled(screen: Screen, label: Span, details: Sequence[str]) -> None:
    screen.line("  ", label, f" - {details[0]}" if details else "")
    for detail in details[1:]:
        screen.line(" " * (len(label.text) + 3), f"- {detail}")


def _show_diff(screen: Screen, diff: str) -> None:
    lines = diff.removesuffix("\n").split("\n")
    for line in lines[:_DIFF_LINES]:
        screen.line("      ", diff_line(line))
    if len(lines) > _DIFF_LINES:
        screen.line("      ", Span(f"and {counted(len(lines) - _DIFF_LINES, 'more line')}", "dim"))


def _show_by_folder(screen: Screen, changes: Sequence[Change], cwd: str, rows: int) -> None:
    """Groups at the deepest level that fits."""
    by_folder: defaultdict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_folder[os.path.dirname(relative(change.path, cwd))].append(change)
    depth = max(folder.count(os.sep) for folder in by_folder) + 1
    while depth > 1 and len({_cut(folder, depth) for folder in by_folder}) > rows:
        depth -= 1
    groups: defaultdict[str, list[Change]] = defaultdict(list)
    for folder, members in by_folder.items():
        groups[_cut(folder, depth)] += members
    largest_first = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    for folder, members in largest_first[:rows]:
        example = os.path.basename(members[0].path) + (", ..." if len(members) > 1 else "")
        screen.line(f"    in {folder.rstrip(os.sep)}/: {tally(members)}", Span(f"  {example}", "dim"))
    if rest := [change for _, members in largest_first[rows:] for change in members]:
        screen.line(f"    in {counted(len(groups) - rows, 'more folder')}: {tally(rest)}")


def _cut(folder: str, depth: int) -> str:
    return os.sep.join(folder.split(os.sep)[: depth + os.path.isabs(folder)]) if folder else "."
