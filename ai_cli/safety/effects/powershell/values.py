"""PowerShell's values, as far as they can be known. Unknown text has the marks of `effects.values`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ai_cli.safety.effects.values import UNKNOWN, is_known, unknown_from
from ai_cli.shell.powershell.parser import Node

Value = Any  # None, bool, int, float, str, datetime, dict, list, or one of the classes below
_MAX_TEXT = 100_000


@dataclass(frozen=True)
class Item:
    """A file or a folder. `path` is its `FullName`, in which links are not resolved."""

    path: str


@dataclass(frozen=True)
class Block:
    body: Node


@dataclass(frozen=True)
class Opaque:
    """An object of unknown type. Unlike unknown text, it may have methods that do harm."""

    marks: str = UNKNOWN


@dataclass(frozen=True)
class Maybe:
    """In a list: a value that may be absent or, if it isn't known, stand for any number of them."""

    value: Value


class Ordered(list[Value]):
    """A list whose order is known, except between neighbours with equal `keys`."""

    def __init__(self, values: Iterable[Value], keys: Iterable[Any] | None = None) -> None:
        super().__init__(values)
        self.keys = list(range(len(self)) if keys is None else keys)


def maybe(value: Value) -> Maybe:
    return value if isinstance(value, Maybe) else Maybe(value)


def bare(value: Value) -> Value:
    return value.value if isinstance(value, Maybe) else value


def is_sure(values: list[Value]) -> bool:
    return not any(isinstance(value, Maybe) for value in values)


def unrolled(value: Value) -> list[Value]:
    """What a pipeline passes on for it."""
    if isinstance(value, Opaque):
        return [Maybe(value)]
    return value if isinstance(value, list) else [] if value is None else [value]


def gathered(values: list[Value]) -> Value:
    """What a variable holds of a pipeline's output."""
    if len(values) == 1 and not isinstance(values[0], Maybe):
        return values[0]
    return values or None


def marks_of(*values: Value) -> str:
    """Unknown text that remembers whether any of these came from the network or from a file."""
    return unknown_from(*map(_marks, values))


def _marks(value: Value) -> str:
    value = bare(value)
    if isinstance(value, list | dict):
        return marks_of(*(value.values() if isinstance(value, dict) else value))
    return value.marks if isinstance(value, Opaque) else value if isinstance(value, str) else ""


def text_of(value: Value) -> str:
    if isinstance(value, str):
        return value if len(value) <= _MAX_TEXT else marks_of(value)
    if isinstance(value, Item):
        return value.path
    if isinstance(value, list) and is_sure(value):
        return " ".join(map(text_of, value))
    return "" if value is None else str(value) if isinstance(value, int) else marks_of(value)


def is_settled(value: Value) -> bool:
    """A single value of which all is known."""
    return is_known(value) if isinstance(value, str) else isinstance(value, int | float | datetime | None)


def truth(value: Value) -> bool | None:
    if isinstance(value, list):
        sure = [each for each in value if not isinstance(each, Maybe)]
        if len(sure) > 1 or any(isinstance(each, Item) for each in sure):
            return True
        return None if len(sure) < len(value) else bool(value) and truth(value[0])
    return bool(value) if is_settled(value) else True if isinstance(value, Item | Block | dict) else None


def decided(outcome: bool | None) -> Value:
    return Opaque() if outcome is None else outcome
