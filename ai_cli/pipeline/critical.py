"""Whether a pattern's command is critical, for a bare `--print`, which skips the rest of the verdict."""

import os
import re
import shlex

from ai_cli.core import locations
from ai_cli.core.errors import AiCliError
from ai_cli.core.paths import is_within
from ai_cli.core.records import Coverage, Place, Proposal, Risk, Verdict
from ai_cli.shell.dialects import dialect_of
from ai_cli.tables.call import is_query
from ai_cli.translation.mapper import loading, translate

_QUOTES = "\"'`\u201c\u2018\u00ab"
_EXPANDS = "*?[$`~<"  # or, for the last, may feed a script to a program
_PLAIN_WORDS = r"""(?:[\w ./=-]|'[^']*'|\\'|"(?:[^"$`\\]|\\["\\])*")*"""


def critical_warning(proposal: Proposal, request: str, place: Place) -> str:
    """Empty unless the gate rates the command critical, or can't be asked."""
    if proposal.only_shows and set(request).isdisjoint(_QUOTES):  # a quoted value may be a command
        return ""
    is_posix = dialect_of(place.shell).family == "posix"
    if is_posix and stays_in_own_folder(proposal, request, place):
        return ""
    verdict = None
    try:
        verdict = _verdict_in_bash(request, place) if not is_posix and proposal.category else None
        if not verdict or verdict.risk is Risk.HIGH:
            verdict = _judge(proposal.command, place)
    except AiCliError as error:
        if not verdict:
            return f"its risk is not known: {error}"
    return f"risk: critical - {'; '.join(verdict.reasons)}" if verdict.risk is Risk.CRITICAL else ""


def _verdict_in_bash(request: str, place: Place) -> Verdict | None:
    """PowerShell's parser is slow to start, and may not be installed. The request does the same in bash."""
    in_bash = place._replace(shell="bash")
    same = translate(request, in_bash)
    if not isinstance(same, Proposal):
        return None
    return (
        Verdict(Risk.MEDIUM) if stays_in_own_folder(same, request, place) else _judge(same.command, in_bash)
    )


def stays_in_own_folder(proposal: Proposal, request: str, place: Place) -> bool:
    """Whether it only handles files below a working folder of the user's own, so the gate needn't be loaded.

    A shipped pattern about files or text goes further only through its values: a path, or a quoted command.
    So `request` must hold them all, which that of a picked option doesn't.
    """
    if locations.PROGRAM in proposal.command and "query" in proposal.command:
        return _only_selects(proposal.command)
    if proposal.category not in ("files", "text") or proposal.steps or os.path.isdir(loading.user_folder()):
        return False
    unquoted = re.sub(r"\\.|'[^']*'", "", proposal.command)
    if not (set(request).isdisjoint(_QUOTES) and set(unquoted).isdisjoint(_EXPANDS)) or " -L " in unquoted:
        return False
    cwd, home = os.path.realpath(place.cwd), os.path.realpath(place.env.get("HOME") or "/")
    if is_within(home, cwd) or not ((home != "/" and is_within(cwd, home)) or cwd.startswith("/tmp/")):
        return False
    paths = (path for word in shlex.split(proposal.command) for path in word.rstrip(";").split("="))
    return all(is_within(os.path.realpath(os.path.join(cwd, path)), cwd) for path in paths)


def _only_selects(command: str) -> bool:
    """SQL is one word that may name any path. But no read is critical, wherever it is."""
    if not re.fullmatch(_PLAIN_WORDS, command):
        return False
    program, *words = shlex.split(command)
    is_select = words and re.match(r"(?i)(select|from|with|describe|summarize)\s", words[-1])
    is_ours = program in (locations.PROGRAM, locations.own_program())
    return bool(is_ours and is_query(words) and is_select)


def _judge(command: str, place: Place) -> Verdict:
    from ai_cli.safety.effects import analyse
    from ai_cli.safety.risk import classify

    return classify(analyse(command, place), Coverage.FULL, place, walk_limit=0)
