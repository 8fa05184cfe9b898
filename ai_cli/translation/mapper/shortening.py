"""Finds the most of a declined request that the grammar can read. That is never an answer, only a hint."""

import re
from itertools import combinations
from typing import NamedTuple

from ai_cli.core.records import Proposal
from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.parse.readings import is_readable
from ai_cli.translation.mapper.translator import MAX_WORDS, answer

_MOST_TRIED = 60
_FEWEST_KEPT = 3  # words
# Only whole phrases are left out: what remains of a broken one would be read as something else.
_STARTS_A_PHRASE = re.compile(
    r",|after|and|as|before|but|by|except|for|from|if|in|into|on|only|so|that|then|to|under|whose|which|while"
    r"|with|without|\w{3,}(?:ing|ed|ly)"
)
_LEANS_ON_WHAT_FOLLOWS = {"are", "do", "does", "is", "no", "not", "than", "that", "the", "which"}


class Shortened(NamedTuple):
    request: str
    left_out: str
    proposal: Proposal


def shorten(request: str, library: Library, env: Environment) -> Shortened | None:
    """Leaves out one run of phrases, as short as will do."""
    words = split(request)
    for first, last in _runs(words)[:_MOST_TRIED] if len(words) <= MAX_WORDS else ():
        start, end = words[first].start, words[last].end
        rest = f"{request[:start].rstrip()} {request[end:].lstrip()}".strip(" ,.")
        if is_readable(rest, library, env) and isinstance(found := answer(rest, library, env)[0], Proposal):
            return Shortened(rest, request[start:end].strip(" ,."), found)
    return None


def _runs(words: list[Word]) -> list[tuple[int, int]]:
    """The first and last word of each run of phrases: the shortest first, and of those the latest."""
    starts = [
        at
        for at in range(1, len(words))
        if _STARTS_A_PHRASE.fullmatch(words[at].key) and words[at - 1].key not in _LEANS_ON_WHAT_FOLLOWS
    ]
    longest = min(len(words) - _FEWEST_KEPT, len(words) * 2 // 3)
    runs = [(first, after - 1) for first, after in combinations([*starts, len(words)], 2)]
    fitting = (run for run in runs if run[1] - run[0] < longest)
    return sorted(fitting, key=lambda run: (run[1] - run[0], -run[0]))
