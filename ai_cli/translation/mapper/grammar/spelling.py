"""Mends typos in keywords. Only a word's key changes, so a name always stays as typed."""

from collections.abc import Iterator, Mapping

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.meaning.environment import Environment

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_MOST_TYPOS = 2


def without_typos(
    words: list[Word], vocabulary: Mapping[str, int], env: Environment
) -> Iterator[tuple[list[Word], list[str]]]:
    """Each suspect mended alone, since the others may be names; then two together."""
    mends = {}
    for at, word in enumerate(words):
        is_suspect = (
            (2 if at == 0 else 3) < len(word.key) < 20
            and _is_wordlike(word.key)
            and word.key not in vocabulary
        )
        if is_suspect and not env.exists(word.text) and (keyword := keyword_meant(word.key, vocabulary)):
            mends[at] = keyword
    if len(mends) > _MOST_TYPOS + 1:
        return
    for chosen in [*([at] for at in mends), *([a, b] for a in mends for b in mends if a < b)]:
        mended = [word._replace(key=mends[at]) if at in chosen else word for at, word in enumerate(words)]
        yield mended, [f'read "{words[at].text}" as "{mends[at]}"' for at in chosen]


def _is_wordlike(key: str) -> bool:
    """Also a pair such as "files/directories"."""
    return all(part.isalpha() for part in key.replace("-", "/").split("/"))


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
