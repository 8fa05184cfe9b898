"""Builds the index by which operations are found for a request that the grammar can't read."""

import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import NamedTuple

from ai_cli.translation.intent.words import keys_of, split
from ai_cli.translation.mapper.meaning.patterns import Way
from ai_cli.translation.mapper.search.blanks import SAMPLE_SHAPES
from ai_cli.translation.mapper.search.terms import Sameness, ending_of, parts_of, stem, terms_of

# How much a term counts, by where it stands. Then BM25's constants.
_IN_PHRASE, _IN_TAGS, _IN_TEMPLATE = 1.0, 1.5, 0.4
_SATURATION, _BY_LENGTH = 0.8, 0.4
_MOST_USES_OF_A_NAME = 40  # operations
_Terms = Callable[[str], tuple[str, ...]]
_SLOT = re.compile(r"\{[^{}]*\}|[][{}]")
_PROGRAM = re.compile(r"(?:^|[|;&(] ?|sudo |-exec |xargs (?:-\w+ )*)([a-z][\w.-]*(?: [a-z][a-z-]+\b)?)")


class Described(NamedTuple):
    """An operation, as its file gives it."""

    pattern: str  # none for a task
    forms: tuple[int, ...]
    keywords: tuple[str, ...]  # of its templates
    about: tuple[str, ...]
    tags: str
    ways: tuple[Way, ...]
    is_users: bool


def sameness(groups: Iterable[tuple[str, Iterable[tuple[str, ...]]]]) -> Sameness:
    """From each word, or none, and the phrases that mean the same."""
    same: dict[str, list[tuple[tuple[str, ...], str]]] = {}
    for word, phrases in groups:
        for phrase in filter(None, phrases):
            stems = tuple(stem(part) for key in phrase for part in parts_of(key) or [key])
            same.setdefault(stems[0], []).append((stems, word and stem(word)))
    return {first: sorted(pairs, key=lambda pair: -len(pair[0])) for first, pairs in same.items()}


def entries(
    operations: list[Described], same: Sameness, keywords: Iterable[str], types: Mapping[str, re.Pattern[str]]
) -> Iterator[tuple[str, object]]:
    @cache
    def terms(text: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(term for _, _, term in terms_of(_keys(text), same)))

    phrases = [_phrases(each, terms) for each in operations]
    counts = [_counts(each, dict(own), terms) for each, own in zip(operations, phrases, strict=True)]
    uses = Counter(chain.from_iterable(counts))
    weights = {term: round(math.log(1 + len(operations) / (n + 2)), 2) for term, n in uses.items()}
    usual_length = sum(map(len, counts)) / max(len(counts), 1)
    postings: dict[str, dict[int, int]] = {term: {} for term in uses}
    for number, (each, own, counted) in enumerate(zip(operations, phrases, counts, strict=True)):
        half = _SATURATION * (1 - _BY_LENGTH + _BY_LENGTH * len(counted) / usual_length)
        for term, count in counted.items():
            postings[term][number] = round(100 * count / (count + half))
        weighed = tuple((row, sum(weights[term] for term in row), text) for row, text in own)
        endings = (ending_of(word) for way in each.ways for text in way.examples for word in text.split())
        ending, tags = next(filter(None, endings), ""), frozenset(terms(each.tags))
        yield (
            f"operation:{number}",
            (each.pattern, each.forms, weighed or (((), 1, ""),), tags, ending, each.is_users),
        )
    spellings: dict[str, tuple[str, ...]] = dict.fromkeys(uses, ())
    for keyword in keywords:
        for term in _known(terms(keyword)[:1], uses):
            spellings[term] += (keyword,)
    yield from ((f"term:{term}", (weights[term], postings[term], spellings[term])) for term in uses)
    yield from ((f"forms:{each.pattern}", each.forms) for each in operations if each.pattern)
    yield "same", same
    yield (
        "tasks",
        [(n, each.about[0], each.is_users) for n, each in enumerate(operations) if not each.pattern],
    )
    values = list(dict.fromkeys(chain.from_iterable(map(_values, operations))))
    yield "usual_names", frozenset(it.lower() for it in values if it.isalpha() and _is_rare(terms(it), uses))
    values.sort(key=len, reverse=True)
    yield from ((f"samples:{name}", _samples(expression, values)) for name, expression in types.items())


def _keys(text: str) -> list[str]:
    return [key for word in _SLOT.sub(" ", text).split() for key in keys_of(word.strip(",.:;?()"))]


def _phrases(operation: Described, terms: _Terms) -> list[tuple[tuple[str, ...], str]]:
    """The terms of each text that says what it does, and the text if it is exact."""
    exact = [(terms(text), " ".join(_keys(text))) for text in operation.about]
    explanations = [terms(way.explain) for way in operation.ways]
    known = {*chain(*explanations, *map(terms, (*operation.about, *operation.keywords)))}
    examples = (_known(terms(text), known) for way in operation.ways for text in way.examples)
    # A user's pattern may have nothing else that says what it is for.
    templates = [terms(" ".join(operation.keywords))] if operation.is_users and not operation.about else []
    others = dict.fromkeys((*explanations, *examples, *templates)).keys() - dict(exact)
    return [(row, text) for row, text in (*exact, *((row, "") for row in sorted(others))) if row]


def _known(row: tuple[str, ...], known: Container[str]) -> tuple[str, ...]:
    return tuple(term for term in row if term in known)


def _counts(operation: Described, phrases: Iterable[tuple[str, ...]], terms: _Terms) -> dict[str, float]:
    commands = (text for way in operation.ways for form, text in way.commands.items() if form != "pwsh")
    programs = (found for text in commands for found in _PROGRAM.findall(re.sub("'[^']*'", "", text)))
    counts: dict[str, float] = {}
    for rows, count in (
        (phrases, _IN_PHRASE),
        ([terms(operation.tags), {*chain(*map(terms, programs))}], _IN_TAGS),
        ([{*chain(*map(terms, operation.keywords))}], _IN_TEMPLATE),
    ):
        for term in chain(*rows):
            counts[term] = counts.get(term, 0) + count
    return counts


def _values(operation: Described) -> Iterator[str]:
    """The words of its examples that its commands take over, such as `nginx` and `v1.2`."""
    for way in operation.ways:
        fixed = " ".join((*way.commands.values(), *operation.keywords))
        for request, command in way.examples.items():
            yield from (
                w.text
                for w in split(request)
                if w.text in command.replace("/", " ").split() and w.text.lower() not in fixed
            )


def _is_rare(row: tuple[str, ...], uses: Counter[str]) -> bool:
    return bool(row) and uses[row[0]] <= _MOST_USES_OF_A_NAME


def _samples(expression: re.Pattern[str], values: list[str]) -> list[str]:
    """What can stand for a value of this type: its shapes, or else a value from an example."""
    shapes = [shape for shape in SAMPLE_SHAPES if expression.fullmatch(shape.format(1))]
    return (
        shapes
        or [value.replace("{", "{{").replace("}", "}}") for value in filter(expression.fullmatch, values)][:1]
    )
