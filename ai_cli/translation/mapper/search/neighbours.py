"""Finds the patterns' examples that are nearest to a request."""

from collections.abc import Iterable, Iterator

from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.slots.names import RESERVED

Index = dict[str, list[int]]  # by content word: the examples that have it


def _content_words(words: list[Word]) -> set[str]:
    return {word.key.removesuffix("s") for word in words if word.key.isalnum() and word.key not in RESERVED}


def index_of(requests: Iterable[str]) -> Index:
    index: Index = {}
    for number, request in enumerate(requests):
        for key in _content_words(split(request)):
            index.setdefault(key, []).append(number)
    return index


def nearest(words: list[Word], library: Library) -> Iterator[tuple[str, bool]]:
    """One example of each pattern, nearest first, and whether it works anywhere. Rare words weigh more."""
    scores: dict[int, float] = {}
    for key in sorted(_content_words(words)):
        numbers = library.examples_by_word.get(key, ())
        for number in numbers:
            scores[number] = scores.get(number, 0) - len(numbers) ** -0.5
    examples, seen = library.examples, set()
    for number in sorted(scores, key=lambda number: (scores[number], len(examples[number][0]))):
        request, pattern, holds_anywhere = examples[number]
        if pattern not in seen:
            seen.add(pattern)
            yield request, holds_anywhere
