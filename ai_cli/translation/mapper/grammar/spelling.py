"""Finds the keyword that a typo was meant to be."""

from collections.abc import Mapping

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_KEYBOARD = " qwertyuiop asdfghjkl zxcvbnm "
_COMMON = 40  # uses in the templates


def keyword_meant(typo: str, vocabulary: Mapping[str, int]) -> str | None:
    """Slips of the fingers only. One that often makes another real word counts only for a common keyword."""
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
        if found := _commonest(guesses, vocabulary):
            return found
    near = {typo[:n] + key + typo[n + 1 :] for n in inner for key in ("", *_beside(typo[n]))}
    unfinished = {typo + letter for letter in _LETTERS}
    return _commonest(unfinished | near if len(typo) > 3 else unfinished, vocabulary, _COMMON)


def _beside(letter: str) -> str:
    at = _KEYBOARD.find(letter)
    return _KEYBOARD[at - 1 : at + 2 : 2].strip() if at > 0 else ""


def _commonest(guesses: set[str], vocabulary: Mapping[str, int], least: int = 0) -> str | None:
    found = sorted(guess for guess in guesses if vocabulary.get(guess, -1) >= least)
    return max(found, key=vocabulary.__getitem__, default=None)
