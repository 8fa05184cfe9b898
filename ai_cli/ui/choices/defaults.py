"""The natural value for a blank, where there is one. Enter takes it, so it is never what would be lost."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from ai_cli.core.errors import AiCliError
from ai_cli.core.paths import is_within
from ai_cli.core.records import Act, Blank, Option, Place, Proposal
from ai_cli.safety.effects import analyse
from ai_cli.shell import git
from ai_cli.translation.mapper import filling
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.search.terms import ending_of

_OUTPUTS = ("target", "output", "new-file")
_DESTROYING = r"(?i)\b(rm|rmi|remove|delete|prune|kill|pkill|shred|reset|force|down|destroy)s?\b"
_WALK_LIMIT = 50


def is_new(blank: Blank) -> bool:
    """A file whose type goes by its ending has the kind `file` even where it is to be made."""
    return blank.kind == "new file" or (blank.kind == "file" and blank.name in _OUTPUTS)


def likely_ending(blank: Blank) -> str:
    """A sample has the ending of the operation's own examples, and `.txt` where any will do."""
    return blank.ending or ending_of(blank.sample).removesuffix(".txt")


def default_for(blank: Blank, option: Option, values: filling.Values, place: Place) -> str:
    assert option.origin
    is_remote = f":<{blank.name}>" in option.command
    destroys = re.search(_DESTROYING, option.command) or re.match(_DESTROYING, option.proposal.explanation)
    if is_remote or destroys or not (value := _natural(blank, values, place)):
        return ""
    answer = filling.so_far(option.origin, {**values, blank.name: [value]}, place)
    if blank.kind in ("file", "folder") and not is_new(blank):
        meant = [answer] if isinstance(answer, Proposal) else [each.proposal for each in answer.options]
        return value if meant and all(_spares(each, value, place) for each in meant) else ""
    is_sound = isinstance(answer, Proposal) and not any(text.startswith(value) for text in answer.warnings)
    return value if is_sound else ""


def _natural(blank: Blank, values: filling.Values, place: Place) -> str:
    if is_new(blank):
        return _free_name(blank, values, Environment.of(place))
    if blank.kind == "file":
        given = {item for items in values.values() for item in items}
        fitting = _files(place.cwd, likely_ending(blank))
        names = list(islice((name for name in fitting if name not in given), 2))
        return names[0] if len(names) == 1 else ""
    if blank.name == "remote":
        return "origin" if "origin" in git.lines(place, "remote") else ""
    return "." if blank.kind == "folder" else ""


def _files(folder: str, ending: str) -> Iterator[str]:
    if os.access(folder, os.R_OK):
        with os.scandir(folder) as entries:
            fitting = (entry for entry in entries if entry.name.lower().endswith(ending))
            yield from (entry.name for entry in fitting if entry.name[0] != "." and entry.is_file())


def _free_name(blank: Blank, values: filling.Values, env: Environment) -> str:
    """None for where something is copied or moved to, which is the point of the request."""
    if blank.name == "destination" or not (ending := blank.ending or ending_of(blank.sample)):
        return ""
    sources = (os.path.basename(env.absolute(items[0])) for items in values.values() if env.exists(items[0]))
    source = next(sources, "")
    stem = source.removesuffix(ending_of(source)) or ("archive" if blank.name == "archive" else "new")
    return env.numbered(f"{stem}-", ending) if env.exists(stem + ending) else stem + ending


def _spares(proposal: Proposal, value: str, place: Place) -> bool:
    """A file may be read while others are made. With a whole folder, nothing may change."""
    try:
        effects = analyse(proposal.command, place, _WALK_LIMIT)
    except AiCliError:
        return False
    if effects.beyond_files or effects.unknown_programs:
        return False
    if value == ".":
        return not effects.changes_files and all(call.quiet for call in effects.calls)
    path = os.path.realpath(os.path.join(place.cwd, value))
    changed = (target for target in effects.targets if target.act is not Act.CREATE)
    return not any(target.act is Act.DELETE or is_within(path, target.path) for target in changed)
