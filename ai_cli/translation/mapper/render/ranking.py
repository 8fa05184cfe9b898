"""Names the files of "the 3 oldest", so that a command that changes them says which they are.

Behind `sort | head | xargs`, they would be known only once it ran.
"""

import os
import stat
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from operator import eq, ge, gt, le, lt

from ai_cli.core.wording import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection, Test
from ai_cli.translation.mapper.meaning.values import Declined, Path

_MOST_VISITED = 20_000
_MOST_NAMED = 200
_COMPARISONS = {">": gt, "<": lt, ">=": ge, "<=": le, "=": eq}
_STAMPS = {"modified": "st_mtime", "accessed": "st_atime", "changed": "st_ctime"}


class _UnsureError(Exception):
    """Only find itself can tell."""


def names_of(selection: Selection, env: Environment) -> list[Path] | None:
    """None where they are too many, or where an earlier clause may change which they are."""
    if env.is_changed or selection.type != "file" or not (selection.limit or selection.skip):
        return None
    if selection.order not in ("largest", "smallest", "newest", "oldest"):
        return None
    try:
        found = [
            (path, status)
            for path, status in _walk(selection, env)
            if _is_taken(selection, path, status, env)
        ]
    except (_UnsureError, OSError):
        return None
    sign = -1 if selection.order in ("largest", "newest") else 1
    by_size = selection.order in ("largest", "smallest")
    found.sort(key=lambda file: (sign * (file[1].st_size if by_size else file[1].st_mtime_ns), file[0]))
    names = [
        Path(path.removeprefix("./") if path[2:3] != "~" else path)
        for path, _ in found[selection.skip :][: selection.limit]
    ]
    if not names:
        raise Declined(f"There is nothing to do: I found none of {selection}.")
    return names if len(names) <= _MOST_NAMED else None


def _walk(selection: Selection, env: Environment) -> Iterator[tuple[str, os.stat_result]]:
    pending = [(str(root), 1) for root in selection.roots or (".",)]
    visited = 0
    while pending:
        folder, depth = pending.pop()
        with os.scandir(env.absolute(folder)) as entries:
            for entry in entries:
                if (visited := visited + 1) > _MOST_VISITED or selection.follows or selection.stays:
                    raise _UnsureError
                path, status = os.path.join(folder, entry.name), entry.stat(follow_symlinks=False)
                is_spared = Test("under", (entry.name,)) in selection.exclusions
                if stat.S_ISDIR(status.st_mode) and depth != selection.max_depth and not is_spared:
                    pending.append((path, depth + 1))
                elif stat.S_ISREG(status.st_mode) and depth >= selection.min_depth:
                    yield path, status


def _is_taken(selection: Selection, path: str, status: os.stat_result, env: Environment) -> bool:
    def holds(test: Test) -> bool:
        match test:
            case ("not", (inner,)):
                return not holds(inner)
            case ("any" | "all", tests):
                return (any if test.kind == "any" else all)(map(holds, tests))
            case ("size", (operator, size)):
                return bool(_COMPARISONS[operator](status.st_size, size))
            case ("age", (stamp, ">" | "<" as operator, seconds)):
                return bool(_COMPARISONS[operator](time.time() - getattr(status, _STAMPS[stamp]), seconds))
        return _holds_of_path(test, path, env)

    return all(map(holds, selection.tests)) and not any(map(holds, selection.exclusions))


def _holds_of_path(test: Test, path: str, env: Environment) -> bool:
    if test.kind in ("at", "within") and env.exists(test.arguments[0]):
        return is_within(env.absolute(path), env.absolute(test.arguments[0]))
    # Python's globs know neither escapes nor character classes.
    if test.kind not in ("name", "iname", "under") or any({"\\", "["} & set(glob) for glob in test.arguments):
        raise _UnsureError
    if test.kind == "under":
        return any(fnmatchcase(path, f"*/{glob}/*") for glob in test.arguments)
    fold = str.lower if test.kind == "iname" else str
    return any(fnmatchcase(fold(os.path.basename(path)), fold(glob)) for glob in test.arguments)
