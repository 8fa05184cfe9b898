"""What a command did to a git repository, in git's terms, and which files are git's own records."""

import re
from typing import NamedTuple

# Hooks and settings are left out: those are the user's, and are listed as any other file.
_RECORD = (
    r"(?s)(.*\.git(?:/modules/.+?)??)/((?:objects|refs|logs|worktrees|rebase-merge|rebase-apply|sequencer"
    r"|rr-cache|reftable|lfs|index|packed-refs|shallow|info/refs"
    r"|[A-Z_]+|\.[\w.]+\.swp|[\w.-]+\.lock)(?:/.*)?)"
)
_REF_KINDS = {"refs/heads/": "branch", "refs/tags/": "tag", "refs/remotes/": "remote branch"}


class RepositoryChange(NamedTuple):
    """Each pair is before and after. All is in plain tuples, since it is sent between processes."""

    head: tuple[str, str]  # a ref's name, or a commit's id
    refs: tuple[tuple[str, str, str], ...]  # the name and the ids of each that changed; "" for none
    renames: tuple[tuple[str, str], ...]  # of refs
    commits: tuple[tuple[str, tuple[str, ...], str], ...]  # id, parents and subject of those made or deleted
    stashes: tuple[tuple[str, ...], tuple[str, ...]]  # the messages of those dropped, and of those added
    unfinished: tuple[str, str]  # such as "rebase" or "merge"
    index_changed: bool
    config_changed: bool  # git also rewrites the file with the same settings

    @property
    def has_switched(self) -> bool:
        return bool(self.head[0]) and self.head[0] != self.head[1] and self.head not in self.renames


def git_record(path: str) -> tuple[str, str] | None:
    """The git folder and the name below it, if `path` is one of git's own records."""
    found = re.fullmatch(_RECORD, path) if ".git/" in path else None
    return (found[1], found[2]) if found else None


def ref_kind(name: str) -> tuple[str, str]:
    """As in `("branch", "main")`."""
    prefix = next((prefix for prefix in _REF_KINDS if name.startswith(prefix)), "")
    return _REF_KINDS.get(prefix, "ref"), name.removeprefix(prefix)


def short_name(head: str) -> str:
    """A ref's name or a commit's id, as git shows it."""
    return ref_kind(head)[1] if head.startswith("refs/") else head[:7]
