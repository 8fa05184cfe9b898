"""Checks the values of flags, and what a call must or must not combine."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import Spec
from ai_cli.safety.effects.values import is_known
from ai_cli.shell.tools import Tools
from ai_cli.translation.generator.usage.entries import Entry
from ai_cli.translation.generator.usage.misfit import Misfit

_EXPANDS = re.compile(r"[*?[]|\{.*(?:,|\.\.).*\}")


def misfits(title: str, entry: Entry, arguments: Arguments, variant: Tools | None) -> Iterator[Misfit]:
    for flag in arguments.flags:
        if flag.values:
            yield from wrong_value(title, entry, flag.written, flag.values[0], variant)
    operands = [operand.value for operand in arguments.operands]
    faults = [rule for rule in entry.get("faults", ()) if rule.get("on", variant) == variant]
    # An unlisted flag may take an operand for its value, or stand in for what seems to be missing.
    if all(flag.spec and flag.spec["names"] for flag in arguments.flags):
        for rule in arguments.rules({"when": faults}, operands):
            if not _may_be_sound(rule, operands) and ("after" not in rule or _follows(rule, arguments)):
                yield Misfit(rule["says"].replace("PROGRAM", title))


def _may_be_sound(rule: Spec, operands: list[str]) -> bool:
    """Whether the shell may expand the operands so that the rule no longer holds."""
    if "max_operands" in rule and any(map(_EXPANDS.search, operands)):
        return True
    if rule.keys() & {"max_operands", "matches", "unless"}:
        return not all(map(is_known, operands))
    return "after" not in rule and not all(is_known(operand[:1]) for operand in operands)


def _follows(rule: Spec, arguments: Arguments) -> bool:
    """Whether the rule's flag stands before all operands, and then a word that it names."""
    start = arguments.words[: arguments.operands[0].position + 1] if arguments.operands else []
    word = dict(pairwise(start)).get(rule["after"])
    return word is not None and is_known(word[:1]) and re.fullmatch(rule["is"], word) is not None


def wrong_value(title: str, entry: Entry, flag: str, value: str, variant: Tools | None) -> Iterator[Misfit]:
    rule = entry.get("values", {}).get(flag)
    if (
        rule
        and rule.get("on", variant) == variant
        and is_known(value)
        and not re.fullmatch(rule["fits"], value)
    ):
        yield Misfit(f"gives {title} {flag} the value '{value}', where it takes {rule['takes']}")
