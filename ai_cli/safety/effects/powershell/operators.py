"""The operators that pick files and build names. Any other gives an unknown value; none has an effect."""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.values import (
    Item,
    Maybe,
    Opaque,
    Ordered,
    Value,
    decided,
    is_settled,
    is_sure,
    marks_of,
    text_of,
    truth,
    unrolled,
)
from ai_cli.safety.effects.values import is_known

_ORDERINGS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}
_ARITHMETIC = {"Plus": operator.add, "Minus": operator.sub, "Multiply": operator.mul}
_NEGATIONS = {"ne": "eq", "notlike": "like", "notmatch": "match", "notin": "in", "notcontains": "contains"}
_MAX_RANGE = 1000
_MAX_NUMBER = 1 << 62
# What .NET and Python read alike, and what can't take exponential time.
_SHARED_REGEX = r"(?a)(?:\\[^\w]|\\[dswb]|[^\\({]|\((?!\?))*"
_SLOW_REGEX = r"\)[*+]|(?:[*+].*){4}|\[\[|-\["


def apply(name: str, left: Value, right: Value) -> Value:
    """Evaluates a binary operator. `name` is PowerShell's own for the token: `Ieq`, `Clike`, `Plus`."""
    if name in _ARITHMETIC:
        return _calculate(name, left, right)
    if name == "DotDot" and _are(int, left, right) and abs(right - left) < _MAX_RANGE:
        return Ordered(range(left, right + 1) if left <= right else range(left, right - 1, -1))
    if name == "Format":
        return marks_of(left, right)
    if name[0] not in "IC":
        return Opaque(marks_of(left, right))
    if name[1:] == "replace":
        return _replace(left, unrolled(right), name[0] == "I")
    outcome = compare(name[1:], left, right, name[0] == "I")
    return Opaque(marks_of(left, right)) if outcome is None else outcome


def compare(name: str, left: Value, right: Value, ignore_case: bool) -> bool | None:
    if name in _NEGATIONS:
        outcome = compare(_NEGATIONS[name], left, right, ignore_case)
        return None if outcome is None else not outcome
    if name in ("in", "contains"):
        one, several = (left, unrolled(right)) if name == "in" else (right, unrolled(left))
        outcomes = {compare("eq", each, one, ignore_case) for each in several}
        return True if True in outcomes else None if None in outcomes else False
    if name in ("like", "match"):
        return _fits(name, left, right, ignore_case)
    if not (is_settled(left) and is_settled(right)):
        return None
    if name == "eq" and _are(str, left, right):
        return bool(left.lower() == right.lower() if ignore_case else left == right)
    if _are(int | float, left, right) or _are(datetime, left, right):
        test: Callable[[Any, Any], bool] | None = operator.eq if name == "eq" else _ORDERINGS.get(name)
        return test(left, right) if test else None
    return left is right if name == "eq" and None in (left, right) else None


def logic(name: str, left: bool | None, right: bool | None) -> Value:
    decisive = name == "Or"
    return decided(decisive if decisive in (left, right) else None if None in (left, right) else not decisive)


def negation(value: Value) -> Value:
    outcome = truth(value)
    return decided(None if outcome is None else not outcome)


def _are(kind: Any, *values: Value) -> bool:
    return all(isinstance(value, kind) for value in values)


def _fits(name: str, left: Value, right: Value, ignore_case: bool) -> bool | None:
    text, pattern = text_of(left), text_of(right)
    if isinstance(left, list) or not is_known(text + pattern):
        return None
    if name == "like":
        return wildcards.matches(pattern, text, ignore_case)
    regex = _compiled(pattern, ignore_case)
    return regex and regex.search(text) is not None


def _compiled(pattern: str, ignore_case: bool) -> re.Pattern[str] | None:
    if not re.fullmatch(_SHARED_REGEX, pattern) or re.search(_SLOW_REGEX, pattern):
        return None
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else 0)
    except re.error:
        return None


def _replace(left: Value, right: list[Value], ignore_case: bool) -> Value:
    if isinstance(left, list):
        return [Maybe(marks_of(left, right))]
    text, pattern, new, *_ = map(text_of, (left, *right, "", ""))
    regex = _compiled(pattern, ignore_case) if is_known(text + pattern + new) and "$" not in new else None
    return regex.sub(lambda _: new, text) if regex and is_sure(right) else marks_of(left, right)


def _calculate(name: str, left: Value, right: Value) -> Value:
    if name == "Plus" and isinstance(left, str):
        return text_of(left + text_of(right))
    if name == "Plus" and isinstance(left, list) and not isinstance(right, Item | dict):
        return left + unrolled(right) if len(left) < _MAX_RANGE else [Maybe(Opaque(marks_of(left, right)))]
    if _are(int | float, left, right) and abs(result := _ARITHMETIC[name](left, right)) < _MAX_NUMBER:
        return result
    return Opaque(marks_of(left, right))
