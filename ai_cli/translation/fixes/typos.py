"""Finds the name that a mistyped word was meant to be."""

from collections.abc import Iterable

CASE, SWAP, DOUBLED, DROPPED, ADDED, WRONG = range(6)  # the likelier kinds first


def typo_kind(typed: str, meant: str) -> int | None:
    """The kind of single typo that turns `meant` into `typed`, or `None`. A different digit is no typo."""
    if typed == meant or abs(len(typed) - len(meant)) > 1:
        return None
    if typed.lower() == meant.lower():
        return CASE
    if _digits(typed) != _digits(meant):
        return None
    at = next((at for at, letter in enumerate(typed) if meant[at : at + 1] != letter), len(typed))
    ours, theirs = typed[at:], meant[at:]
    if ours[2:] == theirs[2:] and ours[:2] == theirs[:2][::-1]:
        return SWAP
    if ours[1:] == theirs:
        return DOUBLED if typed[at - 1 : at] == ours[0] else ADDED
    if ours == theirs[1:]:
        return DROPPED
    return WRONG if ours[1:] == theirs[1:] else None


def nearest(typed: str, names: Iterable[str]) -> list[str]:
    """The names that the likeliest kind of typo explains. Short words allow fewer kinds."""
    length = len(typed.rpartition(".")[0] or typed)
    loosest = DOUBLED if length < 3 else ADDED if length == 3 else WRONG
    kinds = {name: kind for name in names if (kind := typo_kind(typed, name)) is not None and kind <= loosest}
    return sorted(name for name, kind in kinds.items() if kind == min(kinds.values()))


def only(names: list[str]) -> str | None:
    return names[0] if len(names) == 1 else None


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
