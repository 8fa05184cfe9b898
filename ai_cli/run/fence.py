"""Where a task may write, what it may not read, and what it may change only when the user says so."""

import os
import re
from typing import NamedTuple

from ai_cli.core.paths import is_within

PROJECT_FOLDER = ".ai-cli"
HOW_TO_TRUST = "the user can open a folder with `/trust PATH` or the agent's `writable` setting"

# What git or ai-cli will later obey, outside any sandbox. Git's config can name a hook too.
_OBEYED = (
    r"(?is)(.*?/(?:\.ai-cli|\.husky|\.githooks|\.pre-commit-config\.yaml"
    r"|\.git/(?:(?:modules|worktrees)/.+?/)?(?:hooks|config|config\.worktree|commondir)))(?:/|\Z)"
)
_SAMPLE_HOOK = r"(?s).*/\.git/hooks/[^/]+\.sample"


class Fence(NamedTuple):
    """Every path here is absolute, with its symlinks resolved."""

    folders: tuple[str, ...]
    temporary: str  # writable too, and no part of undo
    hidden: tuple[str, ...] = ()
    guarded: tuple[str, ...] = ()  # besides those that are known by their names
    granted: tuple[str, ...] = ()  # guards that the user has lifted for one action
    has_network: bool = False
    has_sandbox: bool = False
    homes: tuple[str, ...] = ()  # hidden, but for the folders above and `readable`
    readable: tuple[str, ...] = ()  # tool chains, and the symlinks that lead to them
    repository: str | None = None  # the workspace's top folder, which only git's queries see whole
    git_folders: tuple[str, ...] = ()  # the repository's own, where a command may write them from outside

    def holds(self, path: str) -> bool:
        return _is_in_any(path, (*self.folders, self.temporary)) and not self.hides(path)

    def hides(self, path: str) -> bool:
        return _is_in_any(path, self.hidden)

    def is_private(self, path: str) -> bool:
        """Whether it is in a part of a home folder that commands don't see."""
        shown = (*self.folders, self.temporary, *self.readable)
        return _is_in_any(path, self.homes) and not _is_in_any(path, shown)

    def read_only(self) -> "Fence":
        return self._replace(folders=(), readable=(*self.readable, *self.folders))

    def with_repository(self) -> "Fence":
        return self._replace(readable=(*self.readable, self.repository)) if self.repository else self

    def is_in_git(self, path: str) -> bool:
        return _is_in_any(path, self.git_folders)

    def is_granted(self, path: str) -> bool:
        return _is_in_any(path, self.granted)

    def guards_lifted_in(self, folder: str) -> bool:
        return self.is_granted(folder) or any(is_within(path, folder) for path in self.granted)

    def guard_over(self, path: str, by_name: bool = True) -> str | None:
        """The guarded file or folder that a change to `path` would change."""
        if is_within(path, self.temporary) or self.is_granted(path) or re.fullmatch(_SAMPLE_HOOK, path):
            return None
        if listed := next((guarded for guarded in self.guarded if is_within(path, guarded)), None):
            return listed
        if not by_name:
            return None
        if named := re.match(_OBEYED, path):
            return named[1]
        # A file named .git sends git to any folder for its hooks, and one named HEAD makes a repository.
        name = os.path.basename(path)
        is_signpost = name.lower() == ".git" or (
            name == "HEAD" and not ("/.git/" in path or self.is_in_git(path))
        )
        return path if is_signpost and not os.path.isdir(path) else None

    def guards_below(self, folder: str) -> list[str]:
        return [path for path in self.guarded if is_within(path, folder) and not self.is_granted(path)]


def _is_in_any(path: str, folders: tuple[str, ...]) -> bool:
    return any(is_within(path, folder) for folder in folders)
