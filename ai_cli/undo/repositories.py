"""A git repository's files depend on each other, so undo must not take some from under the rest."""

import os
from functools import cache

from ai_cli.core.paths import folders_above
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.snapshot import walk

_POINTERS = ("HEAD", "packed-refs", "refs", "logs", "worktrees")


class Repositories:
    """What has happened in each since `ended`, when the entry's command was over."""

    def __init__(self, ended: int) -> None:
        self._ended = ended
        self._is_newer = cache(self._look)

    def objects_to_keep(self, steps: dict[int, Record]) -> list[int]:
        """The steps that made git objects. They stay, since later commits or the index may need them."""
        made = {record.path for record in steps.values() if record.op is Op.NAME and not record.state}
        return [
            index
            for index, record in steps.items()
            if record.path in made and not record.state
            if (top := record.path.rpartition("/objects/")[0]) and f"{top}/objects" not in made
            if self._is_newer(top, (*_POINTERS, "index"))
        ]

    def has_moved_on(self, top: str) -> bool:
        return self._is_newer(top, _POINTERS)

    def _look(self, top: str, names: tuple[str, ...]) -> bool:
        if not os.path.isfile(f"{top}/HEAD"):
            return False
        states = (state for name in names for _, state in walk(f"{top}/{name}"))
        return any(state and state.is_file and state.mtime > self._ended for state in states)


def with_its_repository(path: str) -> str:
    """The `.git` or bare repository that holds `path`, or else `path`. Undo treats one as a whole."""
    above, git, _ = path.partition("/.git/")
    bare = (folder for folder in folders_above([path]) if _is_repository(folder))
    return above + git.rstrip("/") if git else min(bare, default=path)


def _is_repository(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")
