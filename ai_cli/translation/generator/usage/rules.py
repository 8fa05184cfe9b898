"""Checks the values of flags, and what a call must or must not combine."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.values import is_known
from ai_cli.shell.tools import Tools
from ai_cli.translation.generator.usage.entries import Entry
from ai_cli.translation.generator.usage.misfit import Misfit

_EXPANDS = re.compile(r"[*?[]|\{.*(?:,|\.\.).*\}")


def misfits(title: str, entry: Entry, arguments: Arguments, make: Tools | None) -> Iterator[Misfit]:
    for flag in arguments.flags:
        if flag.values:
            yield from wrong_value(title, entry, flag.written, flag.values[0], make)
    faults = [rule for rule in entry.get("faults", ()) if rule.get("on", make) == make]
    following = dict(pairwise(arguments.words))
    for rule in faults:
        if (word := following.get(rule.get("after"))) is not None and re.fullmatch(rule["is"], word):
            yield Misfit(rule["says"])
    # An unlisted flag may take an operand for its value, or stand in for what seems to be missing.
    if not all(flag.spec and flag.spec["names"] for flag in arguments.flags):
        return
    operands = [operand.value for operand in arguments.operands]
    may_be_more = not all(map(is_known, operands)) or any(map(_EXPANDS.search, operands))
    may_be_flags = any(not is_known(operand[:1]) for operand in operands)
    for rule in arguments.rules({"when": [rule for rule in faults if "after" not in rule]}, operands):
        is_moot = "perhaps" in rule or (may_be_more and "max_operands" in rule)
        is_moot |= "unless" in rule and not all(map(is_known, operands))
        is_moot |= may_be_flags and bool(rule.keys() & {"without", "min_operands"})
        if not is_moot:
            yield Misfit(rule["says"].replace("PROGRAM", title))


def wrong_value(title: str, entry: Entry, flag: str, value: str, make: Tools | None) -> Iterator[Misfit]:
    rule = entry.get("values", {}).get(flag)
    if rule and rule.get("on", make) == make and is_known(value) and not re.fullmatch(rule["fits"], value):
        yield Misfit(f"gives {title} {flag} the value '{value}', where it takes {rule['takes']}")
