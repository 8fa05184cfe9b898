"""A sentence's search terms, with each value reduced to its kind, so that other names compare as equal."""

import re
from collections.abc import Iterator

from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.search.terms import Sameness, ending_of, terms_of

_TELLING_ENDINGS = ("tar", "gz", "tgz", "zip", "bz2", "xz", "csv", "json")
_TREE = re.compile(r"(?i)\b(?:director(?:y|ies)|folder) trees?")


def sentence_terms(sentence: str, same: Sameness) -> frozenset[str]:
    keys = list(_keys(_TREE.sub("folder", sentence)))
    kinds = (key for key in keys if key.startswith("<"))
    return frozenset([*kinds, *(term for _, _, term in terms_of(keys, same))])


def _keys(sentence: str) -> Iterator[str]:
    for word in split(sentence):
        text = word.text.lower()
        ending = ending_of(text)
        if re.fullmatch(r"[*.][^/]+", text):
            yield "<glob>"
        elif ending:
            yield "<file>"
        elif "/" in text and not re.fullmatch(r"[a-z]+/[a-z]+", word.key):
            yield "<path>"
        else:
            yield "<number>" if text.isdecimal() else word.key or "<text>"
        yield from (part for part in ending.split(".") if part in _TELLING_ENDINGS)
