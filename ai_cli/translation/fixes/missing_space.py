"""`cd..`, `ls-la` and `gitstatus`."""

import re

from ai_cli.safety.effects.descriptions import describe
from ai_cli.translation.fixes.failed_command import FailedCommand, Fix


def fix(case: FailedCommand) -> Fix | None:
    for call in case.unfound():
        typed = call.name.text
        for at in range(2, len(typed)) if not describe(typed) else ():
            program, rest = typed[:at], typed[at:]
            if (description := describe(program)) and case.has_program(program):
                flags = description.get("flags", {})
                are_flags = re.fullmatch(r"-\w{1,3}", rest) and all(f"-{each}" in flags for each in rest[1:])
                is_subcommand = len(rest) > 1 and rest in description["subcommands"]
                if are_flags or is_subcommand or rest in ("..", "~"):
                    return Fix(case.replacing(call.name, f"{program} {rest}"), f"{typed} lacks a space")
    return None
