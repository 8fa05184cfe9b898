"""Looks at the files at hand, within a bound, where the right command depends on them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core.paths import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, fits


class Survey(NamedTuple):
    entries: list[os.DirEntry[str]]  # the shallowest first; nothing from inside .git
    is_whole: bool


def survey(roots: Iterable[str], env: Environment, depth: int | None = None, limit: int = 2000) -> Survey:
    pending = [(env.absolute(root), 1) for root in roots or (".",)]
    entries: list[os.DirEntry[str]] = []
    for folder, level in pending:
        with suppress(OSError), os.scandir(folder) as inside:
            for entry in inside:
                if len(entries) == limit:
                    return Survey(entries, False)
                entries.append(entry)
                if level != depth and entry.name != ".git" and entry.is_dir(follow_symlinks=False):
                    pending.append((entry.path, level + 1))
    return Survey(entries, True)


def is_system_folder(root: str, env: Environment) -> bool:
    """Such as /etc or /var/log: too large to look through, and no place for projects."""
    full = env.absolute(root)
    return full.count("/") < 3 and not any(is_within(full, env.absolute(own)) for own in (".", "~"))


def may_match(path: str, selection: Selection) -> bool:
    """Whether the path's name allows it to be one of the set."""
    return all(fits(path.rpartition("/")[2], test.globs) for test in selection.tests if test.globs)
