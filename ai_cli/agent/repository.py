"""What a command needs in order to use git, where the repository's own folder is outside the workspace."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.agent.tool_chains import path_in, repository_kept_elsewhere
from ai_cli.core.files import text_of
from ai_cli.core.paths import is_within
from ai_cli.undo.state import names_in

_HOOKS_AND_SETTINGS = ("hooks", "config", "config.worktree", "commondir", "gitdir", "modules")
_MOST_PARTS = 800  # each is a mount, and takes a descriptor until then
_LONGEST_LISTING = 250_000  # characters; output that is much longer has been cut


def git_folders(top: str) -> tuple[str, ...]:
    """The folder with the objects, and then that with this work tree's index, if that is another."""
    own = os.path.join(top, ".git")
    if os.path.isdir(own) and not os.path.islink(own):
        return (own,)
    if not (common := repository_kept_elsewhere(top)):
        return ()
    return tuple(dict.fromkeys([*common, path_in(top, ".git", "gitdir: ") or common[0]]))


def guarded_in(folders: tuple[str, ...]) -> Iterator[str]:
    """The hooks and settings there, and the files of the other work trees."""
    yield from (os.path.join(folder, name) for folder in folders for name in _HOOKS_AND_SETTINGS)
    for common in folders[:1]:
        trees = (f"{common}/worktrees/{name}" for name in names_in(f"{common}/worktrees"))
        yield from (tree for tree in trees if tree not in folders)
        yield from (f"{common}/{name}" for name in ("HEAD", "index") if folders[1:])


def tracked_parts(top: str, untracked: str) -> list[str] | None:
    """The fewest paths that hold every tracked file and no other. `None` if they can't be told.

    `untracked` is git's list of the others, from the top folder.
    """
    if len(untracked) > _LONGEST_LISTING or "\ufffd" in untracked:
        return None
    left_out = {os.path.join(top, name.rstrip("/")) for name in untracked.split("\0") if name}
    mixed = {top}
    for path in left_out:
        while (path := os.path.dirname(path)) not in mixed and is_within(path, top):
            mixed.add(path)
    parts = {os.path.join(folder, name) for folder in mixed for name in names_in(folder)} - mixed - left_out
    return sorted(parts) if len(parts) <= _MOST_PARTS else None


def submodules(top: str) -> list[str]:
    """Their untracked files are in no list of the repository's."""
    with suppress(OSError):
        names = re.findall(r"(?m)^\s*path *= *(.+)", text_of(os.path.join(top, ".gitmodules"), 1 << 20))
        return [path for name in names if is_within(path := os.path.realpath(os.path.join(top, name)), top)]
    return []
