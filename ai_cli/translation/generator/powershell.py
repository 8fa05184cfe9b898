"""The checks of a reply in PowerShell."""

import re
from collections.abc import Iterator

from ai_cli.core.errors import UsageError
from ai_cli.core.records import Place
from ai_cli.shell.powershell import parser
from ai_cli.shell.syntax import ParseError
from ai_cli.translation.generator.programs import location
from ai_cli.translation.generator.quick_effects import quick_effects
from ai_cli.translation.generator.reply import PROSE, UnusableError


def check(command: str, place: Place) -> None:
    """Raises `UnusableError` for invalid PowerShell or prose. Most sentences parse as a call."""
    try:
        tree = parser.parse(command)
    except (ParseError, UsageError):
        raise UnusableError("was not valid PowerShell") from None
    for call in (node for node in tree.walk() if node.kind == "Command"):
        words = [element.text for element in call["CommandElements"]]
        is_plain = all(re.fullmatch(r"[A-Za-z',]+[.:!?]?", word) for word in words)
        is_capital = words[0][0].isupper()
        if is_plain and (len(words) > 3 or is_capital) and not _exists(words[0], place):
            raise UnusableError(PROSE)


def faults(command: str, place: Place) -> Iterator[str]:
    """Each ends the sentence "The command …"."""
    effects = quick_effects(command, place)
    for name in effects.programs:
        if re.fullmatch(r"[\w-]+", name) and not _exists(name, place):
            yield f"uses {name}, which is neither installed nor one of PowerShell's own cmdlets"
    for concern in effects.concerns:
        if misfit := re.fullmatch(r"(\S+) is given (.*), which fits none of its parameters", concern.reason):
            yield f"gives {misfit[1]} {misfit[2]}, which fits none of its parameters"


def _exists(name: str, place: Place) -> bool:
    command = parser.command(name)
    return bool(command.parameters or command.name != name or location(name, place))
