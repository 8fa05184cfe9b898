"""Lists changes: moves as old and new names, then other files, then git's branches and commits."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Literal

from ai_cli.core.formatting import counted, size_text
from ai_cli.core.paths import shortened
from ai_cli.core.records import Change
from ai_cli.core.summary import Move, Summary, tally_files
from ai_cli.ui.screen import Screen, Span, width_of

Source = Literal["predicted", "rehearsed", "made", "undone"]  # how the changes are known

BRIEF_ROWS, FULL_ROWS = 10, 100
INDENT = " " * 4
HANGING = INDENT + " " * 9  # below the names
_DIFF_LINES = 60
_VERB_STYLES = {"created": "green", "modified": "yellow", "deleted": "red"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_changes(
    screen: Screen, summary: Summary, cwd: str, rows: int, diffs: bool = False, source: Source = "made"
) -> None:
    """Each of the three parts takes about `rows` lines at most."""
    if len(summary.files) <= rows and diffs:
        _show_files(screen, [change for change in summary.files if change.diff], cwd, diffs)
        summary = summary._replace(files=[change for change in summary.files if not change.diff])
    _show_moves(screen, summary.moves, cwd, rows, diffs)
    if len(summary.files) <= rows and all(change.stands_for == 1 for change in summary.files):
        _show_files(screen, summary.files, cwd, diffs)
    else:
        _show_by_folder(screen, summary.files, cwd, rows)
    if summary.repositories:
        from ai_cli.ui.git_list import show_repositories

        show_repositories(screen, summary.repositories, cwd, rows, source)


def row(verb: str) -> tuple[str, Span, str]:
    """The start of a line in the list."""
    return INDENT, Span(f"{verb:8}", _VERB_STYLES.get(verb, "cyan")), " "


def diff_line(line: str) -> Span:
    return Span(line.expandtabs(4), _DIFF_STYLES.get(line[:1], ""))


def _show_files(screen: Screen, changes: Sequence[Change], cwd: str, diffs: bool) -> None:
    for change in changes:
        name = shortened(change.path, cwd) + ("/" if change.is_folder else "")
        size = f"  {size_text(change.size)}" if change.size else ""
        screen.line(*row(change.kind), name, Span(size, "dim"))
        if diffs and change.diff:
            _show_diff(screen, change.diff)


def _show_moves(screen: Screen, moves: Sequence[Move], cwd: str, rows: int, diffs: bool) -> None:
    """If they don't all fit, each destination gets a share of the rows. Overwrites come first."""
    groups: defaultdict[tuple[bool, str], list[Move]] = defaultdict(list)
    for move in moves:
        groups[move.overwrites, os.path.dirname(move.new) if move.verb == "moved" else ""].append(move)
    share = len(moves) if len(moves) <= rows else max(1, rows // len(groups) - (len(groups) > 1))
    listed = list(groups.items())[:rows]
    ends = [move.ends(cwd) for _, members in listed for move in members[: share + 1]]
    widths = [max((width_of(screen.writable(pair[side])) for pair in ends), default=0) for side in (0, 1)]
    column = widths[0] if len(HANGING) + sum(widths) + 4 <= (screen.columns or 80) else 0
    for (overwrites, folder), members in listed:
        shown = members if len(members) <= share + 1 else members[:share]
        for move in shown:
            _show_move(screen, move, cwd, column)
            if diffs and move.diff:
                _show_diff(screen, move.diff)
        if rest := len(members) - len(shown):
            where = f"to {shortened(folder, cwd).rstrip('/')}/" if folder else "renamed"
            warning = Span(", each overwriting a file" if overwrites else "", "red")
            screen.line(HANGING, Span(f"and {rest:,} more {where}", "dim"), warning)
    if rest := len(moves) - sum(len(members) for _, members in listed):
        screen.line(
            HANGING, Span(f"and {rest:,} more to {counted(len(groups) - rows, 'other folder')}", "dim")
        )


def _show_move(screen: Screen, move: Move, cwd: str, column: int) -> None:
    old, new = map(screen.writable, move.ends(cwd))
    old += " " * (column - width_of(old))
    note = Span(f"  {counted(move.files, 'file')}" if move.files and move.is_folder else "", "dim")
    note = Span("  (overwrites the file there)", "red") if move.overwrites else note
    arrow = Span(f"{screen.arrow} ", "dim")
    if screen.columns and width_of(f"{HANGING}{old} {arrow.text}{new}{note.text}") > screen.columns:
        screen.line(*row(move.verb), old.rstrip(" ") if column else old)
        screen.line(HANGING[: -len(arrow.text)], arrow, new, note)
    else:
        screen.line(*row(move.verb), old, " ", arrow, new, note)


def _show_diff(screen: Screen, diff: str) -> None:
    lines = diff.removesuffix("\n").split("\n")
    for line in lines[:_DIFF_LINES]:
        screen.line("      ", diff_line(line))
    if len(lines) > _DIFF_LINES:
        screen.line("      ", Span(f"and {counted(len(lines) - _DIFF_LINES, 'more line')}", "dim"))


def _show_by_folder(screen: Screen, changes: Sequence[Change], cwd: str, rows: int) -> None:
    """Groups at the deepest level that fits."""
    by_folder: defaultdict[str, list[Change]] = defaultdict(list)
    for folder, group in groupby(changes, lambda c: cwd if c.path == cwd else c.path.rpartition("/")[0]):
        by_folder[shortened(folder or "/", cwd)] += group
    depth = max(folder.count(os.sep) for folder in by_folder) + 1
    while depth > 1 and len({_cut(folder, depth) for folder in by_folder}) > rows:
        depth -= 1
    groups: defaultdict[str, list[Change]] = defaultdict(list)
    for folder, members in by_folder.items():
        groups[_cut(folder, depth)] += members
    largest_first = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    for folder, members in largest_first[:rows]:
        example = os.path.basename(members[0].path) + (
            ", ..." if len(members) + members[0].stands_for > 2 else ""
        )
        screen.line(f"    in {folder.rstrip(os.sep)}/: {tally_files(members)}", Span(f"  {example}", "dim"))
    if rest := [change for _, members in largest_first[rows:] for change in members]:
        screen.line(f"    in {counted(len(groups) - rows, 'more folder')}: {tally_files(rest)}")


def _cut(folder: str, depth: int) -> str:
    return os.sep.join(folder.split(os.sep)[: depth + os.path.isabs(folder)]) if folder else "."
