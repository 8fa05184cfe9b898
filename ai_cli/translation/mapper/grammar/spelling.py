"""Finds the keyword that a typo was meant to be."""

from collections.abc import Mapping

_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def keyword_meant(typo: str, vocabulary: Mapping[str, int]) -> str | None:
    """Slips of the fingers only. A changed, first or last letter too often makes another real word."""
    inner = range(1, len(typo))
    swapped = {typo[: n - 1] + typo[n] + typo[n - 1] + typo[n + 1 :] for n in inner}
    doubled = {typo[:n] + typo[n + 1 :] for n in inner if typo[n] == typo[n - 1]}
    dropped = {typo[:n] + letter + typo[n:] for n in inner for letter in _LETTERS}
    others = set()
    if len(typo) > 5:
        others = {typo[:n] + letter + typo[n + 1 :] for n in inner[:-1] for letter in ("", *"aeiou")}
    if len(typo) > 4:
        dropped.add(typo + "e")
    for guesses in (swapped | doubled, dropped, others):
        if found := [guess for guess in guesses if guess in vocabulary]:
            return max(sorted(found), key=vocabulary.__getitem__)
    return None
