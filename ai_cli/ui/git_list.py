"""Lists what changed in a git repository: its branches, tags, commits and stashes."""

import os
from collections.abc import Sequence

from ai_cli.core.formatting import counted, size_text
from ai_cli.core.git_changes import RepositoryChange, ref_kind, short_name
from ai_cli.core.paths import is_within, shortened
from ai_cli.core.summary import Repository
from ai_cli.shell import git
from ai_cli.ui.change_list import HANGING, INDENT, Source, row
from ai_cli.ui.screen import Screen, Span

_MOST_COMMITS = 1000  # that are counted


def show_repositories(
    screen: Screen, repositories: Sequence[Repository], cwd: str, rows: int, source: Source
) -> None:
    for repository in repositories[:rows]:
        folder, change = repository.folder, repository.change
        if repository.fate:
            size = size_text(sum(file.size for file in repository.files))
            note = f"  a git repository with its history, {size}" if repository.fate == "deleted" else ""
            screen.line(*row(repository.fate), f"{shortened(folder, cwd)}/", Span(note, "dim"))
        elif len(repositories) > 1 or not is_within(cwd, folder.removesuffix("/.git")):
            screen.line(
                INDENT, Span(f"in the repository {shortened(folder.removesuffix('/.git'), cwd)}:", "dim")
            )
        if repository.fate == "deleted":
            continue
        has_news = bool(change and _show_change(screen, change, _History(folder, change, source), rows))
        # An undo deletes the objects of the commits that it takes back.
        if (lost := repository.lost_objects) and source != "undone":
            size = size_text(sum(file.size for file in lost))
            screen.line(*row("deleted"), f"{len(lost):,} of git's object files", Span(f"  {size}", "dim"))
        elif change and not (has_news or repository.fate):
            what = "what is staged" if change.index_changed else "only its own records"
            screen.line(*row("git"), what)
    if len(repositories) > rows:
        screen.line(INDENT, Span(f"and {len(repositories) - rows:,} more repositories", "dim"))


class _History:
    """The commits that git has, with those that exist only before or only after the change."""

    def __init__(self, folder: str, change: RepositoryChange, source: Source) -> None:
        self._folder = folder
        self._commits = {id: (parents, subject) for id, parents, subject in change.commits}
        old_tips = change.head[0], *(old for _, old, _ in change.refs)
        deleted = {id for tip in old_tips for id in self._walk(tip)[0]}
        self._rehearsed = self._commits.keys() - deleted if source == "rehearsed" else set()

    def short(self, id: str) -> str:
        """A commit that a rehearsal made gets another id in the real run."""
        return "(new)" if id in self._rehearsed else id[:7]

    def subject(self, id: str) -> str:
        found = self._commits[id][1:] if id in self._commits else self._ask("--no-walk", id).values()
        return next(iter(found), "")

    def only_in(self, tip: str, other: str, ref: str) -> dict[str, str]:
        """The commits of `tip` that `other` lacks; with no `other`, those that only `ref` has."""
        (own, bases), (others, other_bases) = self._walk(tip), self._walk(other)
        excluded = other_bases if other else [f"--exclude={ref}", "--glob=refs/*"]
        older = self._ask(*bases, "--not", *excluded) if bases else {}
        return {id: subject for id, subject in own.items() if id not in others} | older

    def _walk(self, tip: str) -> tuple[dict[str, str], list[str]]:
        """The commits from `tip` that git may not have, and their parents that it does have."""
        found: dict[str, str] = {}
        bases, pending = [], [tip]
        while pending:
            if (id := pending.pop()) not in self._commits:
                bases += [id] if id.isalnum() else []
            elif id not in found:
                parents, found[id] = self._commits[id]
                pending += reversed(parents)
        return found, bases

    def _ask(self, *revisions: str) -> dict[str, str]:
        words = "--git-dir", self._folder, "rev-list", f"--max-count={_MOST_COMMITS}", "--format=%H %s"
        listing = (
            git.answer("/", {"PATH": os.environ.get("PATH", os.defpath)}, *words, *revisions, "--") or ""
        )
        lines = (line.partition(" ") for line in listing.split("\n"))
        return {id: subject for id, _, subject in lines if id not in ("", "commit")}


def _show_change(screen: Screen, change: RepositoryChange, history: _History, rows: int) -> bool:
    """Returns whether there was anything to say."""
    old_head, new_head = change.head
    refs = sorted(change.refs, key=lambda ref: ref[0].startswith("refs/remotes/"))
    for old, new in change.renames[:rows]:
        screen.line(*row("renamed"), f"{' '.join(ref_kind(old))} {screen.arrow} {short_name(new)}")
    if old_head.isalnum() and new_head.isalnum() and old_head != new_head:
        refs.insert(0, ("HEAD", old_head, new_head))
    elif change.has_switched:
        old, new = (short_name(head) + " (detached)" * head.isalnum() for head in change.head)
        screen.line(*row("switched"), f"{old} {screen.arrow} {new}")
    for ref in refs[:rows]:
        _show_ref(screen, *ref, history, max(1, rows // 2 // len(refs)))
    if len(refs) > rows:
        screen.line(HANGING, Span(f"and {counted(len(refs) - rows, 'more ref')}", "dim"))
    for verb, stashes in zip(("deleted", "created"), change.stashes, strict=True):
        for message in stashes[:rows]:
            screen.clipped(*row(verb), "stash", Span(f"  {message}", "dim"))
        if len(stashes) > rows:
            screen.line(HANGING, Span(f"and {len(stashes) - rows:,} more", "dim"))
    before, after = change.unfinished
    if before != after:
        state = (
            Span(f"a {after} is left unfinished", "yellow") if after else f"the unfinished {before} is over"
        )
        screen.line(*row("git"), state)
    return bool(refs or change.renames or change.has_switched or any(change.stashes) or before != after)


def _show_ref(screen: Screen, ref: str, old: str, new: str, history: _History, rows: int) -> None:
    kind, name = ref_kind(ref)
    is_branch = kind == "branch" or ref == "HEAD"
    gained = history.only_in(new, old, ref) if new and (old or is_branch) else {}
    lost = history.only_in(old, new, ref) if old and (new or is_branch) else {}
    tip = new or old
    subject = Span("" if tip in gained or tip in lost else f"  {history.subject(tip)}", "dim")
    if old and new:
        screen.clipped(
            *row(kind.split()[0]), f"{name}: {old[:7]} {screen.arrow} {history.short(new)}", subject
        )
    else:
        screen.clipped(
            *row("created" if new else "deleted"), f"{kind} {name} at {history.short(tip)}", subject
        )
    for sign, style, commits in (("+", "green", gained), ("-", "red", lost)):
        shown = list(commits.items())[: rows + (len(commits) == rows + 1)]
        for id, text in shown:
            screen.clipped(HANGING, Span(f"{sign} {history.short(id):7}", style), Span(f" {text}"))
        if rest := len(commits) - len(shown):
            at_least = "at least " if len(commits) >= _MOST_COMMITS else ""
            screen.line(HANGING, Span(sign, style), Span(f" {at_least}{counted(rest, 'more commit')}", "dim"))
