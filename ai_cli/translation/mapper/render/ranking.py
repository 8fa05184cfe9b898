"""Joins a selection to its action. Files in an order need a pipeline, or are named one by one."""

import os

from ai_cli.core.records import Act
from ai_cli.shell.quoting import quote_path
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import RANKINGS, STAT_FIELDS, Selection
from ai_cli.translation.mapper.meaning.values import Declined, Path
from ai_cli.translation.mapper.render import find

MOST_NAMED = 200  # files that a command names one by one
_GNU_FIELDS = {"size": "%s", "modified": "%T@", "accessed": "%A@"}
_BSD_FIELDS = {"size": "%z", "modified": "%m", "accessed": "%a", "created": "%B"}
_READABLE_SIZES = {
    "gnu": " | numfmt --to=iec --padding=5",
    "bsd": " | awk '{ n = $1; for (u = 1; n >= 1024; u++) n /= 1024; "
    """sub(/^[0-9]+/, u > 1 ? sprintf("%.1f%s", n, substr(" KMGTP", u, 1)) : n) } 1'""",
}


def readable_sizes(template: str, slot: str, selection: Selection, env: Environment) -> str:
    """What to add to a plain list by size that a person will read, and no later stage."""
    has_sizes = selection.order in ("largest", "smallest") and not selection.without_sizes
    return _READABLE_SIZES[env.dialect] if has_sizes and template == f"{{{slot}}}" else ""


def with_action(template: str, slot: str, selection: Selection, env: Environment) -> tuple[str, str]:
    """The template, whose action is written as find takes it, and the shell text for its slot."""
    hole, search = f"{{{slot}}}", find.command(selection, env)
    if selection.changes and (names := _names(selection, env)):
        return _with_names(template, hole, names, env)
    if selection.skips_binary and " -exec grep -I" not in template:
        template = template.replace(" -exec grep -", " -exec grep -I -", 1).replace("-I -H", "-IH")
    if selection.unpacks:
        template = template.replace(" -exec grep -", " -exec zgrep -", 1)
    before, hole, action = template.partition(hole)
    own, pipe, rest = action.partition(" |")
    # A test that runs a program switches off find's own printing.
    is_silent = "-exec " in search and not any(word in own for word in (" -exec", " -delete", " -print"))
    if hole and is_silent and selection.order not in RANKINGS:
        hole, action = f"{hole}{own} -print", pipe + rest
    return before + hole + (_in_order(action, selection, env) if hole and selection.order else action), search


def _in_order(action: str, selection: Selection, env: Environment) -> str:
    if not action:
        return _listed(selection, env)
    ranked = _null_separated(selection, env)
    if action.startswith(" -print0"):
        return ranked + action.removeprefix(" -print0")
    if action.count(" -exec ") < 2:
        action = action.replace(" -delete", " -exec rm -- {} +", 1)
        for ending, flags in ((" {} +", "-0r"), (" {} \\;", "-0rn1")):
            if action.startswith(" -exec ") and ending in action:
                return f"{ranked} | xargs {flags}{action.removeprefix(' -exec').replace(ending, '', 1)}"
        if action.startswith((" |", " >")):
            return _listed(selection, env) + action
    raise Declined("I can list files in that order, but not do that with them.")


def _null_separated(selection: Selection, env: Environment) -> str:
    if selection.order == "name" and not (selection.limit or selection.skip or selection.changes):
        return " -print0 | sort -z"
    key, _ = RANKINGS.get(selection.order, ("", False))
    if key not in _GNU_FIELDS or env.dialect != "gnu":
        raise Declined("I can list files in that order, but not act on them in it.")
    return f" -printf '{_GNU_FIELDS[key]}\\t%p\\0' | sort -z {_sorted_and_cut(selection, '-zn')} | cut -zf2-"


def _listed(selection: Selection, env: Environment) -> str:
    if selection.order == "name":
        return " | sort"
    key = RANKINGS[selection.order][0]
    if env.dialect != "gnu":
        keyed = f" -exec stat -f '{_BSD_FIELDS[key]}%t%N' {{}} +"
    elif key == "created":  # many builds of find can't print it
        keyed = " -exec stat --printf '%.9W\\t%n\\n' {} +"
    else:
        keyed = f" -printf '{_GNU_FIELDS[key]}\\t%p\\n'"
    cut = "" if key == "size" and not selection.without_sizes else " | cut -f2-"
    return f"{keyed} | sort {_sorted_and_cut(selection, '-n')}{cut}"


def _sorted_and_cut(selection: Selection, flag: str) -> str:
    """The options of sort, and the stage that keeps those that were asked for."""
    options = "-rn" if RANKINGS[selection.order][1] else "-n"
    if selection.skip:
        options += f" | tail {flag} +{selection.skip + 1}"
    return f"{options} | head {flag} {selection.limit}" if selection.limit else options


def _names(selection: Selection, env: Environment) -> list[Path]:
    """The files of "the 3 oldest", so that the command says which it changes. None if they can't be known."""
    key, is_descending = RANKINGS.get(selection.order, ("", False))
    is_ranked = key in STAT_FIELDS and (selection.limit or selection.skip) and not env.has_samples
    if not is_ranked or selection.type != "file" or (paths := matches(selection, env)) is None:
        return []
    field, sign = STAT_FIELDS[key], -1 if is_descending else 1
    try:
        ranked = sorted((sign * getattr(os.lstat(path), field), path) for path in paths)
    except OSError:
        return []
    names = [as_written(path, selection, env) for _, path in ranked[selection.skip :][: selection.limit]]
    if not names:
        found = f"only {len(ranked)}" if ranked else "none"
        raise Declined(f"There is nothing to do: I found {found} of those files.", "no-files")
    return names if len(names) <= MOST_NAMED else []


def matches(selection: Selection, env: Environment) -> list[str] | None:
    """The absolute paths of its files, or None if they can't be known."""
    search = find.command(selection, env)
    if env.is_changed or " -exec " in search or not all(map(env.exists, selection.folders)):
        return None
    from ai_cli.safety.effects import analyse
    from ai_cli.safety.effects.disk import WALK_LIMIT

    command, place = f"{search} -delete", env.place._replace(shell="bash")
    effects = env.once(("effects", command), lambda: analyse(command, place, env.walk_limit(WALK_LIMIT)))
    return None if effects.unforeseen else [it.path for it in effects.targets if it.act == Act.DELETE]


def as_written(path: str, selection: Selection, env: Environment) -> Path:
    for root in selection.folders:
        below = os.path.relpath(os.path.realpath(path), env.real(root))
        if not below.startswith("../"):
            return Path(below if root == "." and below[0] != "~" else os.path.join(root, below))
    return Path(path)


def _with_names(template: str, hole: str, names: list[Path], env: Environment) -> tuple[str, str]:
    before, _, action = template.replace(f"{hole} -delete", f"{hole} -exec rm {{}} +").partition(hole)
    if action.startswith(" -exec ") and action.endswith(" {} +") and action.count(" -exec ") == 1:
        return before + action.removeprefix(" -exec ").replace("{} +", hole), " ".join(map(quote_path, names))
    roots = (Path(name if "/" in name else f"./{name}") for name in names)
    return template, find.command(Selection(tuple(roots), type="file", max_depth=0), env)
