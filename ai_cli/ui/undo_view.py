"""Shows undo's entries, their changes and their conflicts."""

import re
import time
from collections.abc import Sequence

from ai_cli.core.formatting import ARROW, counted, size_text
from ai_cli.core.git_changes import git_record
from ai_cli.core.paths import shortened, with_tilde
from ai_cli.core.records import Change
from ai_cli.core.summary import summarise
from ai_cli.ui.change_list import BRIEF_ROWS, show_changes
from ai_cli.ui.screen import Screen, Span
from ai_cli.undo.conflicts import Conflict
from ai_cli.undo.entry import Entry
from ai_cli.undo.expiry import DAY

_CONFLICTS_SHOWN = 50
_SIZE_WORTH_SHOWING = 1 << 20


def show_entry(screen: Screen, number: int, entry: Entry, cwd: str) -> None:
    """Reads only the entry's label."""
    screen.clipped(f"{number:3}  ", Span(title(entry), "bold"))
    changed = _extent(entry).replace(ARROW, screen.arrow)
    screen.clipped("     ", Span(f"{_when(entry.created)}  ", "dim"), changed)
    facts = [f"{size_text(size)} held"] if (size := entry.size) >= _SIZE_WORTH_SHOWING else []
    facts += [f"in {with_tilde(entry.label.cwd)}"] if entry.label.cwd != cwd else []
    if facts:
        screen.clipped("     ", Span(", ".join(facts), "dim"))


def show_undone(screen: Screen, done: str, entry: Entry, changes: Sequence[Change], cwd: str) -> None:
    screen.clipped(Span(done, "green"), " ", Span(title(entry), "bold"))
    show_changes(screen, summarise(changes), cwd, BRIEF_ROWS, source="undone")


def show_diff(screen: Screen, entry: Entry, changes: Sequence[Change], cwd: str) -> None:
    if entry.label.request != entry.label.command and not _is_task(entry):
        screen.wrapped(Span(title(entry), "dim"), hanging=0)
    screen.lines(entry.label.command, "bold")
    show_changes(screen, summarise(changes), cwd, max(len(changes), BRIEF_ROWS), diffs=True)


def show_conflicts(screen: Screen, conflicts: Sequence[Conflict], cwd: str) -> None:
    """Git's own records get a line for each repository, since they stand or fall together."""
    rows: dict[tuple[str, str], None] = {}
    for path, reason, forceable in conflicts:
        if (record := git_record(path)) and forceable:
            path, reason = f"{record[0]}/", "git has changed this repository since"
        rows[shortened(path, cwd), reason] = None
    for path, reason in list(rows)[:_CONFLICTS_SHOWN]:
        screen.wrapped("    ", Span(path, "yellow"), f": {reason}", hanging=6)
    if len(rows) > _CONFLICTS_SHOWN:
        screen.line(f"    and {len(rows) - _CONFLICTS_SHOWN:,} more")


def _is_task(entry: Entry) -> bool:
    return entry.label.command.startswith("agent: ")


def title(entry: Entry) -> str:
    """A task and a repair are better known by their command."""
    request, command = entry.label[:2]
    text = command if not request or request.startswith("/fix ") or _is_task(entry) else request
    return re.sub(r" \\\n *", " ", text)  # one that was typed in several lines


def _when(moment: float) -> str:
    day, clock = time.strftime("%F %H:%M", time.localtime(moment)).split()
    for name, ago in (("today", 0), ("yesterday", DAY)):
        if day == time.strftime("%F", time.localtime(time.time() - ago)):
            return f"{name} {clock}"
    return f"{day} {clock}"


def _extent(entry: Entry) -> str:
    label = entry.label
    if label.files is None:
        return "still running" if entry.is_running else "cut off"
    return "partly undone; " * bool(label.reversal) + (label.summary or counted(label.files, "file"))
