"""Finds the best parses of a request: as typed, or else by a best-first search of its other readings."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.verbs import with_plain_first_verb, with_semicolons_as_then
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.plan import Earlier, Parse
from ai_cli.translation.mapper.meaning.values import Declined, Slots, Term, stages_of
from ai_cli.translation.mapper.parse.clauses import MARGIN, ClauseReader, Question
from ai_cli.translation.mapper.render.steps import render

if TYPE_CHECKING:
    from ai_cli.translation.mapper.parse.rewrites import Sentence

_BUDGET = 18  # sentences; hardly any reading is found later
_MOST_PARSES = 5
_SAME_STEPS_MARGIN = 3  # beyond it, a slot type has judged a value unlikely, such as a folder that is missing


class Readings(NamedTuple):
    parses: list[Parse]  # the best first, and then those that come close to it
    stop: int  # the place in the request that no template got past
    question: str | None  # for a missing value, if no reading supplies it


def read(
    request: str,
    words: list[Word],
    library: Library,
    env: Environment,
    is_quick: bool = False,
    earlier: Earlier | None = None,
) -> Readings:
    """A quick reading takes other paths through the lattice, but rewrites nothing."""
    search = _Search(library, env, 1 if is_quick else _BUDGET, earlier)
    if not (parses := search.best(request, words)):
        return Readings([], search.stop, search.question)
    return Readings(_restated(request, words, parses[0], library, env) or parses, search.stop, None)


def is_readable(request: str, library: Library, env: Environment, is_quick: bool = False) -> bool:
    """It looks for no runners-up. A quick reading is enough, too, if it only lacks a value."""
    try:
        search = _Search(library, env, 1 if is_quick else _BUDGET)
        return any(search.parses(request, split(request))) or bool(is_quick and search.question)
    except Declined:
        return False


class _Search:
    def __init__(
        self, library: Library, env: Environment, budget: int = _BUDGET, earlier: Earlier | None = None
    ) -> None:
        self._reader = partial(ClauseReader, library=library, env=env, earlier=earlier)
        self._budget = budget
        self._library = library
        self._env = env
        self._limit: int | None = None  # of a sentence's cost, once one has a parse
        self.stop = 0
        self.question: str | None = None

    def best(self, request: str, words: list[Word]) -> list[Parse]:
        """The best parse and, if it changes files, the distinct ones that come close to it."""
        parses = self.parses(request, words)
        if not (best := next(parses, None)):
            return []
        found = [best]
        if any(pattern.does.action not in ("query", "opaque") for pattern in _patterns(best)):
            with suppress(Declined):  # a doubt about another reading is none about this one
                for parse in parses:
                    if _is_runner_up(parse, best) and _outline(parse) not in map(_outline, found):
                        found.append(parse)
        return [best, *sorted(found[1:], key=lambda parse: parse.cost)][:_MOST_PARSES]

    def parses(self, request: str, words: list[Word]) -> Iterator[Parse]:
        """The best first. A request that has a parse as typed is read in no other way."""
        words = with_plain_first_verb(words, self._library)
        typed = with_semicolons_as_then(words, self._library) if ";" in request else words
        reader = self._reader(request, typed)
        if refusal := reader.opening.refusal():
            raise Declined(self._library.refusals[refusal.owner], refusal.owner)
        if any(word.has_stray_quote and not self._env.exists(word.text) for word in words):
            raise Declined("A quotation mark there has no partner.", "stray-quote")
        parses = self._read(reader, is_original=True)
        if first := next(parses, None):
            yield first
            yield from parses
            return
        for sentence, reader in self._cheapest_first(request, typed):
            for parse in self._read(reader, not sentence.steps, sentence.is_one_clause):
                if not sentence.accepts(parse):
                    break
                if self._limit is None:
                    self._limit = sentence.cost + MARGIN
                yield Parse(parse.clauses, sentence.cost + parse.cost, sentence.notes)

    def _read(self, reader: ClauseReader, is_original: bool, as_one: bool = False) -> Iterator[Parse]:
        try:
            yield from reader.parses(as_one)
        except Question as question:
            if not as_one:
                self.question = self.question or str(question)
        if is_original:
            self.stop = max(self.stop, reader.stop)

    def _cheapest_first(self, request: str, typed: list[Word]) -> Iterator[tuple["Sentence", ClauseReader]]:
        """Each sentence that the steps lead to, with a reader for each of its paths that is worth trying."""
        from ai_cli.translation.mapper.grammar import lattice
        from ai_cli.translation.mapper.parse import rewrites

        library, env = self._library, self._env
        frontier, seen = rewrites.Frontier(rewrites.Sentence(request)), [typed]
        for sentence in frontier.sentences(self._budget):
            if self._limit is not None and sentence.cost > self._limit:
                return
            words = with_semicolons_as_then(split(sentence.text), library) if sentence.steps else typed
            (*literal, usual), edges = lattice.build(words, library, env, sentence.switched)
            for path in () if sentence.is_rewritten else literal:
                if path and path not in seen:
                    seen.append(path)
                    yield sentence, self._reader(sentence.text, path)
            # A request that only lacks a value must not find one in a stand-in.
            reader = self._reader(sentence.text, usual, is_loose=not self.question)
            yield sentence, reader
            frontier.expand(sentence, reader.opening, edges)


def _patterns(parse: Parse) -> list[Pattern]:
    return [stage.pattern for clause in parse.clauses for stage in stages_of(clause.reading)]


def _outline(parse: Parse) -> list[tuple[str, Slots]]:
    """Its patterns and values, less constants: of one pattern's templates, the earlier has decided those."""
    return [
        (pattern.id, {name: value for name, value in slots.items() if not isinstance(value, Term)})
        for (pattern, slots), _ in parse.clauses
    ]


def _is_runner_up(parse: Parse, best: Parse) -> bool:
    """Not if it has lost to a user's pattern, or to a higher priority: that is a decision."""
    own, won = ({pattern.id: pattern.rank for pattern in _patterns(each)} for each in (parse, best))
    is_outranked = any(won[a] < own[b] for a in won.keys() - own for b in own.keys() - won)
    margin = MARGIN if len(parse.clauses) != len(best.clauses) else _SAME_STEPS_MARGIN
    return parse.cost <= best.cost + margin and not is_outranked


def _restated(
    request: str, words: list[Word], best: Parse, library: Library, env: Environment
) -> list[Parse]:
    r"""The parses of the request in plain words, if `best` takes a notation such as "\t" for text."""
    if all(not word.quoted or set(word.text).isdisjoint("\\^$*+|[") for word in words):
        return []
    from ai_cli.translation.mapper.parse import notation

    command = " && ".join(render(*clause).plain for clause in best.clauses)
    if not (texts := notation.restatements(request, words, command)):
        return []
    for text in texts:
        if text != request and (parses := _Search(library, env).best(text, split(text))):
            return [parse._replace(notes=(f'read as "{text}"', *parse.notes)) for parse in parses]
    raise Declined(notation.DOUBT, "notation")
