"""Cmdlets that filter, order and pass on what a pipeline carries."""

import re
from datetime import datetime
from functools import partial

from ai_cli.safety.effects.powershell import members, operators
from ai_cli.safety.effects.powershell.cmdlets import Cmdlet
from ai_cli.safety.effects.powershell.descriptions import language
from ai_cli.safety.effects.powershell.expressions import judge_blocks
from ai_cli.safety.effects.powershell.values import (
    Block,
    Item,
    Maybe,
    Opaque,
    Ordered,
    Value,
    bare,
    is_settled,
    is_sure,
    marks_of,
    maybe,
    text_of,
    truth,
    unrolled,
)
from ai_cli.safety.effects.values import UNKNOWN

_COMPARISON = r"(C?)(EQ|NE|GT|GE|LT|LE|(Not)?(Like|Match|In|Contains))"


def _input(call: Cmdlet) -> list[Value]:
    if "InputObject" in call.given:  # taken whole, not item by item
        return [Maybe(Opaque(marks_of(call.given["InputObject"])))]
    return call.piped or []


def where(call: Cmdlet) -> list[Value]:
    test = call.given.get("FilterScript", call.given.get("Property"))
    judge = partial(call.shell.call, test) if isinstance(test, Block) else partial(_compare, call)
    outcomes = [(each, truth(output)) for each, output in call.shell.for_each(_input(call), judge)]
    kept = [each if outcome else maybe(each) for each, outcome in outcomes if outcome is not False]
    if not all(outcome for _, outcome in outcomes):
        call.ledger.sweeps.clear()  # what is left is no longer all that a folder holds
    return kept


def _compare(call: Cmdlet, value: Value) -> list[Value]:
    """As in `Where-Object Length -gt 1MB`."""
    left = members.read(call.shell, value, call.text("Property"))
    for name in call.given:
        if found := re.fullmatch(_COMPARISON, name):
            return [operators.apply((found[1] or "I") + found[2].lower(), left, call.given.get("Value"))]
    if call.given.keys() & {"Is", "IsNot"}:
        return [Opaque()]
    return [operators.negation(left) if "Not" in call.given else left]


def for_each(call: Cmdlet) -> list[Value]:
    given, shell = call.given, call.shell
    blocks = list(unrolled(given.get("Process")))
    if "Parallel" in given or not all(isinstance(each, Block) for each in blocks) or not blocks:
        return _for_each_member(call)
    first, last = unrolled(given.get("Begin")), unrolled(given.get("End"))
    if len(blocks) > 1 and not first:
        first = [blocks.pop(0)]
    if len(blocks) > 1 and not last:
        last = [blocks.pop()]

    def run(some: list[Value], value: Value) -> list[Value]:
        if not all(isinstance(block, Block) for block in some):
            call.unclear("is given a script block that is known only when it runs")
        return [each for block in some if isinstance(block, Block) for each in shell.call(block, value)]

    output = run(first, None)
    results = shell.for_each(
        [None] if call.piped is None and "InputObject" not in given else _input(call), partial(run, blocks)
    )
    call.succeeds = None
    return output + [each for _, own in results for each in own] + run(last, None)


def _for_each_member(call: Cmdlet) -> list[Value]:
    """`ForEach-Object Name` reads a property, but `ForEach-Object Delete` calls a method."""
    judge_blocks(call.shell, call.given, call.piped)
    name, *arguments = unrolled(call.given.get("MemberName", call.given.get("Process"))) or [UNKNOWN]
    name = text_of(name)
    if name.lower() in language()["properties"]:
        return unrolled(members.read(call.shell, _input(call), name))
    members.invoke(call.shell, _input(call) or Opaque(), name, arguments)
    return [Maybe(Opaque(marks_of(call.piped)))]


def sort(call: Cmdlet) -> list[Value]:
    values, key = _input(call), call.given.get("Property")
    call.shell.walked.clear()  # it takes all its input before it passes any on
    judge_blocks(call.shell, call.given, values)
    if call.given.keys() & {"Unique", "Top", "Bottom"}:
        return [maybe(each) for each in values]
    keys = (
        [members.read(call.shell, bare(each), key) for each in values] if isinstance(key, str) else [UNKNOWN]
    )
    # The order of text depends on the culture.
    if not any(all(isinstance(each, kind) for each in keys) for kind in (int, datetime)):
        return list(values)
    if truth(call.given.get("Descending")) is None:
        return list(values)
    pairs = sorted(zip(keys, values, strict=True), key=lambda pair: pair[0], reverse=call.has("Descending"))
    return Ordered((value for _, value in pairs), (own for own, _ in pairs))


def select(call: Cmdlet) -> list[Value]:
    values, given = _input(call), call.given
    judge_blocks(call.shell, given, values)
    if given.keys() & {"First", "Last", "Skip", "SkipLast", "Index", "SkipIndex", "Unique"}:
        call.ledger.sweeps.clear()
        values = _cut(values, given)
    if given.keys() & {"Property", "ExcludeProperty"}:
        return [Maybe(Opaque(marks_of(values, given)))]
    if "ExpandProperty" in given:
        return unrolled(members.read(call.shell, list(values), call.text("ExpandProperty")))
    return values


def _cut(values: list[Value], given: dict[str, Value]) -> list[Value]:
    first, skip, last = given.get("First", len(values)), given.get("Skip", 0), given.get("Last")
    is_plain = given.keys().isdisjoint(("SkipLast", "Index", "SkipIndex", "Unique"))
    is_plain &= isinstance(first, int) and isinstance(skip, int) and min(first, skip) >= 0
    if isinstance(last, int) and last >= 0 and given.keys().isdisjoint(("First", "Skip")):
        skip, last = max(0, len(values) - last), None
    if not (is_plain and last is None and isinstance(values, Ordered) and is_sure(values)):
        return [maybe(each) for each in values]
    inside = range(len(values))[skip : skip + first]
    kept = {values.keys[index] for index in inside}
    tied = kept & {key for index, key in enumerate(values.keys) if index not in inside}
    return [
        maybe(each) if key in tied else each
        for each, key in zip(values, values.keys, strict=True)
        if key in kept
    ]


def passing(call: Cmdlet) -> list[Value]:
    """`Write-Output` and `Tee-Object`."""
    call.by_roles()
    call.succeeds = call.succeeds if call.changes_files else True
    return unrolled(call.given["InputObject"]) if "InputObject" in call.given else call.piped or []


def date(call: Cmdlet) -> list[Value]:
    judge_blocks(call.shell, call.given, call.piped)
    if not call.given and call.piped is None:
        return [datetime.now()]
    if call.given.keys() == {"Date"} and is_settled(call.given["Date"]):
        return [members.as_moment(call.text("Date"))]
    return [UNKNOWN if call.given.keys() & {"Format", "UFormat"} else Opaque()]


def location(call: Cmdlet) -> list[Value]:
    return [Opaque() if call.given else Item(call.shell.scope.cwd)]
