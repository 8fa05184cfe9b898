"""sort and cut between a search and a loop that numbers its files, where the order decides each name."""

import re
from collections.abc import Callable
from typing import Any

from ai_cli.safety.effects.handlers.output import subset
from ai_cli.safety.effects.invocation import Invocation
from ai_cli.safety.effects.values import Stream

_SUFFIX = r"(\.[A-Za-z~][A-Za-z0-9~]*)*\Z"


def sort(call: Invocation) -> None:
    subset(call)
    arguments, stdin = call.arguments, call.shell.stdin
    flags = {flag.written for flag in arguments.flags}
    if call.operands or not stdin.exact or flags - {"-r"} not in ({"-z", "-V"}, {"-z", "-n"}):
        return
    key: Callable[[str], Any] = _as_version if "-V" in flags else _as_number

    def ordered(items: list[str]) -> list[str]:
        call.ledger.guessed |= len(set(map(key, items))) < len(items)  # the locale settles a tie
        return sorted(sorted(items), key=key)[:: -1 if "-r" in flags else 1]

    call.output = _each(call, ordered)._replace(ordered=True)


def cut(call: Invocation) -> None:
    """Takes off the key that a search printed before each path."""
    call.apply_operands()
    if call.arguments.words == ["-zf2-"] and call.shell.stdin.ordered:
        call.output = _each(call, lambda items: [item.split("\t", 1)[-1] for item in items])


def _each(call: Invocation, change: Callable[[list[str]], list[str]]) -> Stream:
    stdin = call.shell.stdin

    def text() -> str | None:
        whole = stdin.text()
        if whole is None or whole[-1:] not in ("", "\0"):
            return None
        return "".join(f"{item}\0" for item in change(whole.split("\0")[:-1]))

    return stdin._replace(unknown=call.marks, text=text)


def _as_number(text: str) -> tuple[int, str]:
    whole, _, fraction = re.split(r"[^0-9.]", text)[0].partition(".")
    return int(whole[:100] or 0), fraction.rstrip("0")


def _as_version(text: str) -> tuple[object, ...]:
    """As GNU's filevercmp: names with a first dot go first, and extensions count last."""
    stem = text[:1] + re.sub(_SUFFIX, "", text[1:], count=1)
    return not text.startswith("."), _runs(stem), _runs(text)


def _runs(text: str) -> tuple[tuple[tuple[int, ...], int], ...]:
    """Each stretch of other characters, and the number after it."""
    return tuple(
        ((*map(_rank, letters), 0), int(digits[:100] or 0))
        for letters, digits in re.findall(r"([^0-9]*)([0-9]*)", text)
    )


def _rank(character: str) -> int:
    is_letter = character.isascii() and character.isalpha()
    return -1 if character == "~" else ord(character) + 256 * (not is_letter)
