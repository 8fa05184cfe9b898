"""Finds the words by which a request names its set of files, so that a follow-up can put others there."""

from itertools import pairwise
from typing import NamedTuple

from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.slot_types import SLOT_TYPES


class SetWords(NamedTuple):
    """A request in four parts, as "move the", "invoices", "from 2025" and "to Bills"."""

    before: str
    kind: str  # or a pronoun
    conditions: str
    after: str


def find(request: str, library: Library, env: Environment) -> SetWords | None:
    """Those of its first set."""
    words = split(request)
    matcher = Matcher(request, words, library, SLOT_TYPES, env, Earlier())
    for at in range(len(words)):
        ends = [end for end, _, _ in matcher.read("kind-nouns", at)]
        ends += [end + 1 for end, _, _ in matcher.read("kinds", at) if matcher.keys[end] == "files"]
        ends += [at + 1] * (matcher.keys[at] in ("them", "those", "these"))
        if not ends or matcher.keys[at - 1] in ("folder", "named", "called", "to", "into"):
            continue
        # In "put the PDFs in Bills", the last words could be read as the place of the set.
        stop = next(
            (n for n in range(len(words) - 1, max(ends) - 1, -1) if _is_way_in(matcher, at, n)), len(words)
        )
        last = max([max(ends), *(end for end, _, _ in matcher.read("qualifiers", max(ends)) if end <= stop)])
        cuts = (0, words[at].start, words[max(ends) - 1].end, words[last - 1].end, len(request))
        return SetWords(*(request[start:end].strip() for start, end in pairwise(cuts)))
    return None


def _is_way_in(matcher: Matcher, start: int, at: int) -> bool:
    is_transfer = not {"put", "place", "move", "copy", "stick"}.isdisjoint(matcher.keys[:start])
    return is_transfer and matcher.keys[at] in ("to", "into", "in", "inside")
