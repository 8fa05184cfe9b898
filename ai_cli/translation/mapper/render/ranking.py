"""Names the files of "the 3 oldest", so that a command that changes them says which they are.

Behind `sort | head | xargs`, they would be known only once it ran.
"""

import os

from ai_cli.safety.effects import analyse
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Path
from ai_cli.translation.mapper.render import find

_MOST_NAMED = 200
_KEYS = {
    "largest": ("st_size", -1),
    "smallest": ("st_size", 1),
    "newest": ("st_mtime_ns", -1),
    "oldest": ("st_mtime_ns", 1),
}


def names_of(selection: Selection, env: Environment) -> list[Path] | None:
    """None where they are too many, or can't be known before the command runs."""
    is_ranked = selection.order in _KEYS and (selection.limit or selection.skip)
    if env.is_changed or selection.type != "file" or selection.follows or not is_ranked:
        return None
    search = find.command(selection, env)
    if " -exec " in search:
        return None
    effects = analyse(f"{search} -delete", env.place._replace(shell="bash"))
    if effects.unforeseen:
        return None
    field, sign = _KEYS[selection.order]
    try:
        ranked = sorted((sign * getattr(os.lstat(file.path), field), file.path) for file in effects.targets)
    except OSError:
        return None
    names = [_as_written(path, selection, env) for _, path in ranked[selection.skip :][: selection.limit]]
    if not names:
        raise Declined(f"There is nothing to do: I found none of {selection}.", "no-files")
    return names if len(names) <= _MOST_NAMED else None


def _as_written(path: str, selection: Selection, env: Environment) -> Path:
    for root in selection.roots or (".",):
        below = os.path.relpath(os.path.realpath(path), os.path.realpath(env.absolute(root)))
        if not below.startswith("../"):
            return Path(below if root == "." and below[0] != "~" else os.path.join(root, below))
    return Path(path)
