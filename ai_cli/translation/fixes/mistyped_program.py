"""`gti` for `git`, `Get-ChildItme` for `Get-ChildItem`, and `python` where there is only `python3`."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.safety.effects.descriptions import describe
from ai_cli.translation.fixes import missing_program
from ai_cli.translation.fixes.failed_command import SHELLS_OWN, Call, FailedCommand, Fix, value_of
from ai_cli.translation.fixes.typos import nearest, only

_OTHER_NAMES = {"python": "python3", "pip": "pip3", "fd": "fdfind", "bat": "batcat", "node": "nodejs"}


def fix(case: FailedCommand) -> Fix | None:
    for call in case.unfound():
        typed = call.program
        if typed in _OTHER_NAMES and case.has_program(other := _OTHER_NAMES[typed]):
            return Fix(case.replacing(call.name, other), f"here {typed} is called {other}")
        is_real = describe(typed) or missing_program.installation(typed, case)
        if not is_real and (meant := _meant(call, case) or _meant_cmdlet(typed, case)):
            return Fix(
                case.replacing(call.name, case.dialect.quote_path(meant)),
                f"there is no {typed}, but there is {meant}",
            )
    return None


def _meant(call: Call, case: FailedCommand) -> str | None:
    """Of several, the one that has the subcommand, or else the one that is well known."""
    names = [name for name in nearest(call.program, set(_programs(case))) if case.has_program(name)]
    known = {name: description for name in names if (description := describe(name))}
    first = value_of(call.words[0]) if call.words else ""
    fitting = [name for name, description in known.items() if first in description["subcommands"]]
    return only(fitting) or only(list(known)) or only(names)


def _meant_cmdlet(typed: str, case: FailedCommand) -> str | None:
    if not case.dialect.has_cmdlets:
        return None
    from ai_cli.safety.effects.powershell.descriptions import cmdlet_names
    from ai_cli.shell.powershell.parser import command

    name = only(nearest(typed.lower(), cmdlet_names()))
    return command(name).name if name and case.has_program(name) else None


def _programs(case: FailedCommand) -> Iterator[str]:
    yield from filter(describe, SHELLS_OWN.split())
    for folder in os.get_exec_path(dict(case.place.env)):
        with suppress(OSError):
            yield from os.listdir(folder)
