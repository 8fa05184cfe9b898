"""Whether a pattern's command is critical, for a bare `--print`, which skips the rest of the verdict.

Loading the gate would make such a call half as slow again, so two plain cases are settled without it.
"""

import os
import re
from itertools import groupby

from ai_cli.errors import AiCliError
from ai_cli.records import Coverage, Place, Proposal, Risk
from ai_cli.shell.tokens import Token, tokens
from ai_cli.wording import is_within

_READERS = """basename cat cd cmp column comm cut date df diff dig dirname du echo file fold free grep head
    hostname id jq ls lscpu lsof md5sum nl nproc paste pgrep ping printf ps pwd readlink realpath rev seq
    sha256sum stat tac tail tr uname uptime wc which who whoami Where-Object"""
_READING_VERBS = ("Get-", "Select-", "Sort-", "Measure-", "Format-Table", "Format-List", "Test-", "Group-")
_READING_GIT = "blame branch diff log ls-files remote rev-list rev-parse shortlog show status tag"
# Each of these changes only the paths that it is given.
_FILE_TOOLS = """cp find ln mkdir mv rm rmdir touch
    Copy-Item Get-ChildItem Get-Item Move-Item New-Item Remove-Item Rename-Item"""
_FIND_GOES_FURTHER = ("-exec", "-ok", "-L", "-H", "-follow", "-f")
_COMPARING_BLOCK = r"\{(?: (?:\$_(?:\.\w+)*|-[a-z]+|\d\w*|'[^']*'|\(Get-Date\)\.Add\w+\(-?\d+\)))* \}"


def critical_warning(command: str, request: str, place: Place) -> str:
    """Empty unless the gate rates the command critical, or can't be asked."""
    if is_plainly_not_critical(command, place):
        return ""
    from ai_cli.effects import analyse
    from ai_cli.mapper import translate
    from ai_cli.risk import classify

    try:
        verdict = classify(analyse(command, place), Coverage.FULL, place, walk_limit=0)
    except AiCliError as error:
        # PowerShell can be written where it isn't installed. The request does the same in bash.
        in_bash = place._replace(shell="bash")
        if place.shell == "pwsh" and isinstance(same := translate(request, in_bash), Proposal):
            return critical_warning(same.command, request, in_bash)
        return f"its risk is not known: {error}"
    return f"risk: critical - {'; '.join(verdict.reasons)}" if verdict.risk is Risk.CRITICAL else ""


def is_plainly_not_critical(command: str, place: Place) -> bool:
    """True if it only reads, or only handles files below a working folder that is the user's own."""
    if place.shell == "pwsh":
        command = re.sub(_COMPARING_BLOCK, "", command)
    if "$(" in command or "`" in command or (place.shell == "pwsh" and "{" in command):
        return False
    pieces = (token for token in tokens(command) if token.kind != "space")
    calls = [
        list(call) for is_join, call in groupby(pieces, lambda token: token.kind == "operator") if not is_join
    ]
    others = [call for call in calls if not _only_reads(call)]
    if not others:
        return True
    if place.shell == "pwsh":  # a cmdlet takes its paths from the pipeline too
        others = [call for call in calls if call[0].text != "Where-Object"]
    cwd = os.path.realpath(place.cwd)
    is_here = _is_users_own(cwd, place) and all(call[0].text != "cd" for call in calls)
    return is_here and all(_handles_files_below(call, cwd) for call in others)


def _only_reads(call: list[Token]) -> bool:
    if any(token.kind == "redirect" and token.text != "<" for token in call):
        return False
    program, *words = (token.text for token in call)
    match program:
        case "find":
            return not any(word.startswith(("-delete", "-exec", "-ok", "-f")) for word in words)
        case "sort":
            return not any(word.startswith("--") or (word[0] == "-" and "o" in word) for word in words)
        case "uniq":
            return all(word[0] == "-" for word in words)
        case "awk":
            return not re.search(r"system|getline|print[^;}]*[>|]|@| -[fiE]", " ".join(["", *words]))
        case "sed":
            return len(words) == 3 and words[0] == "-n" and not words[1].strip("'0123456789,$p")
        case "git":
            return bool(words) and words[0] in _READING_GIT.split() and "--output" not in "".join(words)
    return program in _READERS.split() or program.startswith(_READING_VERBS)


def _is_users_own(folder: str, place: Place) -> bool:
    home = os.path.realpath(place.env.get("HOME") or "/")
    is_placed = (home != "/" and is_within(folder, home)) or folder.startswith("/tmp/")
    return is_placed and not is_within(home, folder)


def _handles_files_below(call: list[Token], folder: str) -> bool:
    program, *rest = call
    if program.text == "find" and any(token.text.startswith(_FIND_GOES_FURTHER) for token in rest):
        return False
    return program.text in _FILE_TOOLS.split() and all(_stays_below(token, folder) for token in rest)


def _stays_below(token: Token, folder: str) -> bool:
    text = token.text
    if text in ("\\(", "\\)") or (token.kind == "flag" and text.replace("-", "").isalnum()):
        return True
    special = "'\\:~"  # the last three may start a path in PowerShell, quoted or not
    if text[0] == text[-1] == "'":
        text = text[1:-1]
    else:
        special += '"$*?[{=,'
    is_plain = token.kind != "flag" and set(text).isdisjoint(special)
    return is_plain and is_within(os.path.realpath(os.path.join(folder, text)), folder)
