"""What the search knows of each operation, and how it ranks them for a request."""

from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.library import Library

_SHORTLIST = 40
_OF_TAGS = 0.75  # of the likeness that a phrase made of them would have
_OTHER_ORDER = 0.92  # of a phrase's likeness, if its terms come in another order


class Phrase(NamedTuple):
    terms: tuple[str, ...]
    weight: float
    text: str  # the keys of one of `about`; none for an example or an explanation, which is not exact


class Operation(NamedTuple):
    """A pattern, or a task: a request with slots, which any patterns may read."""

    pattern: str  # its id; none for a task
    forms: tuple[int, ...]
    phrases: tuple[Phrase, ...]
    tags: frozenset[str]
    ending: str  # of a file in its examples
    is_users: bool


class Hit(NamedTuple):
    likeness: float  # of the request and the phrase, from 0 to 1
    recall: float  # BM25, as a share of the request's weight
    operation: Operation
    phrase: Phrase  # the nearest to the request


def nearest(wanted: Mapping[str, float], library: Library) -> list[Hit]:
    """For these terms and their weights, the best first: a shortlist by BM25, ranked with its phrases."""
    scores: dict[int, float] = {}
    for term, weight in wanted.items():
        for number, share in library.term(term).operations.items():
            scores[number] = scores.get(number, 0) + weight * share
    best = nlargest(_SHORTLIST, scores, key=scores.__getitem__)
    hits = (hit_of(number, wanted, library, scores[number] / 100) for number in best)
    return sorted(hits, key=lambda hit: -hit.likeness - hit.recall - hit.operation.is_users)


def hit_of(number: int, wanted: Mapping[str, float], library: Library, bm25: float = 0) -> Hit:
    operation, whole = Operation(*library.operation(number)), sum(wanted.values()) or 1
    operation = operation._replace(phrases=tuple(map(Phrase._make, operation.phrases)))
    likeness, phrase = max((_likeness(each, wanted, whole), each) for each in operation.phrases)
    tagged = [wanted[term] for term in operation.tags if term in wanted]
    likeness = max(likeness, _OF_TAGS * (sum(tagged) / whole) ** 0.5 if len(tagged) > 1 else 0)
    return Hit(likeness, bm25 / whole, operation, phrase)


def _likeness(phrase: Phrase, wanted: Mapping[str, float], whole: float) -> float:
    if not (shared := [term for term in phrase.terms if term in wanted]):
        return 0
    cosine: float = sum(map(wanted.__getitem__, shared)) / (phrase.weight * whole) ** 0.5
    return cosine if _is_in_order(phrase, wanted) else cosine * _OTHER_ORDER


def _is_in_order(phrase: Phrase, wanted: Mapping[str, float]) -> bool:
    return [term for term in phrase.terms if term in wanted] == [t for t in wanted if t in phrase.terms]
