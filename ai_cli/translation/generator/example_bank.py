"""Finds the worked examples in `patterns/examples` that are nearest to a request."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ai_cli.core import catalog
from ai_cli.patterns import FOLDER
from ai_cli.translation import mapper
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.mapper.loading import user_folder

_RARITY = 0.6  # the power of a term's inverse frequency
_COVERED = 0.85  # of a term's weight is left once an example has it, so that the next shows another part
_PROGRAMS = re.compile(r"(?:^|\| |-exec )([a-z]\w+)")


class _Entry(NamedTuple):
    example: Example
    terms: frozenset[str]


def nearest(request: str, family: str) -> Iterator[Example]:
    """Those for this family of shells that share a word's meaning with the request, the nearest first."""
    entries, weights = _index(family)
    usual = math.fsum(weights[term] for entry in entries for term in entry.terms) / len(entries)
    wanted = {term: weights[term] for term in mapper.search_terms([request])[0] if term in weights}
    lengths = {
        entry: math.sqrt(usual + math.fsum(map(weights.__getitem__, entry.terms)))
        for entry in entries
        if any(term in wanted and not term.startswith("<") for term in entry.terms)
    }

    def likeness(entry: _Entry) -> float:
        return math.fsum(wanted.get(term, 0) for term in entry.terms) / lengths[entry]

    while lengths:
        best = max(lengths, key=likeness)
        yield best.example
        del lengths[best]
        wanted |= {term: wanted[term] * _COVERED for term in best.terms & wanted.keys()}


def examples_for(family: str) -> Iterator[Example]:
    """Each line of a file has a request, its command and an explanation, with tabs between them."""
    for path in sorted(Path(FOLDER, "examples", family).glob("*.tsv")):
        yield from (Example(*line.split("\t")) for line in path.read_text(encoding="utf-8").splitlines())


@cache
def _index(family: str) -> tuple[list[_Entry], dict[str, float]]:
    # The terms depend on the mapper's code, and on the synonyms of shipped and user patterns.
    inputs = FOLDER, os.path.dirname(mapper.__file__)
    rows, weights = catalog.load("examples", _compile, user_folder(), inputs)[family]
    return [_Entry(Example(*example), terms) for example, terms in rows], weights


def _compile(_: catalog.Documents) -> dict[str, object]:
    return {family: _indexed(list(examples_for(family))) for family in ("posix", "powershell")}


def _indexed(examples: list[Example]) -> object:
    """Each example with its search terms, and each term's weight."""
    terms = mapper.search_terms(
        " ".join([each.request, *_PROGRAMS.findall(each.command)]) for each in examples
    )
    counts = Counter(term for each in terms for term in each)
    weights = {term: math.log(1 + len(examples) / count) ** _RARITY for term, count in counts.items()}
    return list(zip(map(tuple, examples), terms, strict=True)), weights
