"""`--amned` for `--amend`, and `-amend` too."""

from ai_cli.safety.effects.descriptions import describe
from ai_cli.translation.fixes.failed_command import FailedCommand, Fix
from ai_cli.translation.fixes.typos import DROPPED, nearest, only, typo_kind


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls:
        if not (call.arguments and (program := describe(call.program))):
            continue
        known = {*call.arguments.command.get("flags", ()), *program.get("flags", ())}
        for word in (call.words[flag.position] for flag in call.arguments.flags):
            typed, equals, value = word.text.partition("=")
            meant = None if typed in known or len(typed) < 5 else only(nearest(typed, known))
            # A description lists only some flags, and a long one may be shortened.
            if meant and not meant.startswith(typed) and _is_sure(typed, meant, case):
                return Fix(case.replacing(word, meant + equals + value), f"{typed} is spelt {meant}")
    return None


def _is_sure(typed: str, meant: str, case: FailedCommand) -> bool:
    return (typo_kind(typed, meant) or 0) <= DROPPED or typed.lstrip("-") in case.error_text
