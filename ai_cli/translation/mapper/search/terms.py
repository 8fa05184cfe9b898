"""Reduces words to search terms: their stems, with one term for the words that mean the same."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from Stemmer import Stemmer

# By its first stem: the stems of a phrase and its term, longest first. A phrase with no term is left out.
Sameness = Mapping[str, Sequence[tuple[tuple[str, ...], str]]]

_stem: Callable[[str], str] = Stemmer("english").stemWord
# These would share a stem with "terminate", "execute" and "contain".
_NOUNS = {noun + s: noun for noun in ("terminal", "executable", "container") for s in ("", "s")}


def stem(key: str) -> str:
    return _NOUNS.get(key) or _stem(key)


def parts_of(key: str) -> list[str]:
    """Both halves of "files/folders" and "read-only". Nothing of a path, a number or a flag."""
    parts = key.removesuffix("'s").replace("-", "/").split("/")
    return parts if all(part.isalnum() and not part.isdecimal() for part in parts) else []


def ending_of(key: str) -> str:
    """As in `a.tar.gz`, `*.py` and `.txt`, with its dot."""
    name = key.rpartition("/")[2]
    start, dot, ending = name.rpartition(".")
    if not (dot and ending.isalnum() and not ending.isdecimal() and len(ending) < 6):
        return ""
    return f".tar.{ending}" if start == "tar" or start.endswith(".tar") else f".{ending}"


def terms_of(keys: Sequence[str], same: Sameness) -> Iterator[tuple[int, int, str]]:
    """Each term, with its first word and the word after its last."""
    stems = [(at, stem(part)) for at, key in enumerate(keys) for part in parts_of(key) or [""]]
    row, number = tuple(each for _, each in stems), 0
    while number < len(row):
        found = (pair for pair in same.get(row[number], ()) if row[number : number + len(pair[0])] == pair[0])
        phrase, term = next(found, (row[:1], row[number]))
        if term:
            yield stems[number][0], stems[number + len(phrase) - 1][0] + 1, term
        number += len(phrase)
