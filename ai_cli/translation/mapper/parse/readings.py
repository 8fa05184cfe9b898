"""Tries the readings of a request in turn: as typed, in the usual words, rephrased, with typos mended."""

from contextlib import suppress
from typing import NamedTuple

from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.verbs import with_plain_first_verb, with_plain_verbs
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause, Parse
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.parse.clauses import ClauseReader, Question
from ai_cli.translation.mapper.render.steps import programs_of, render

_MOST_KEPT = 3
_MOST_REPHRASINGS = 8

Found = tuple[list[Clause], list[str]]  # with what the user should be told of the reading


class Search:
    def __init__(self, library: Library, env: Environment) -> None:
        self._library = library
        self._env = env
        self._mends: dict[str, str] = {}  # the keyword that each typo is being read as
        self.stop = 0  # the place in the request that no template got past
        self.question: str | None = None  # for a missing value, if no reading supplies it

    def read(self, request: str, words: list[Word]) -> Found | None:
        words = with_plain_first_verb(words, self._library)
        if clauses := self._clauses(ClauseReader(request, words, self._library, self._env), is_original=True):
            return clauses, []
        from ai_cli.translation.mapper.grammar import spelling
        from ai_cli.translation.mapper.parse import rewording

        text = rewording.with_loose_punctuation(request, words, self._library["vocabulary"], self._env)
        loose = words if text == request else split(text)
        if (plain := with_plain_verbs(loose, self._library)) != words:
            reader = ClauseReader(text, plain, self._library, self._env)
            if clauses := self._clauses(reader, is_original=text == request):
                return clauses, []
        reader = self._loose_reader(text, loose)
        if clauses := (
            self._clauses(reader, is_original=text == request)
            or self._partly_usual(reader, loose)
            or self._reworded(reader)
        ):
            return clauses, []
        for mended, notes in spelling.without_typos(loose, self._library["vocabulary"], self._env):
            self._mends = {word.text: word.key for word in mended if word not in loose}
            reader = self._loose_reader(text, mended)
            if clauses := (
                self._clauses(ClauseReader(text, mended, self._library, self._env))
                or self._clauses(reader)
                or self._reworded(reader)
            ):
                return clauses, notes
        return None

    def _reworded(self, reader: ClauseReader) -> list[Clause] | None:
        from ai_cli.translation.mapper.parse import voice

        if orders := voice.as_orders(reader.opening):
            reader = self._reader(orders)
            if clauses := self._clauses(reader) or self._partly_usual(reader, split(orders)):
                return clauses
        return (
            self._rephrased(reader)
            or self._with_program(reader)
            or self._assured(reader)
            or self._reordered(reader)
        )

    def _reader(self, text: str) -> ClauseReader:
        """For a sentence that was made of the request's words."""
        words = [word._replace(key=word.key and self._mends.get(word.text, word.key)) for word in split(text)]
        return self._loose_reader(text, words)

    def _loose_reader(self, text: str, words: list[Word]) -> ClauseReader:
        """A request that only lacks a value must not find one in a stand-in."""
        return ClauseReader(text, self._usual(words), self._library, self._env, is_loose=not self.question)

    def _usual(self, words: list[Word]) -> list[Word]:
        from ai_cli.translation.mapper.parse import rewording

        return rewording.in_usual_words(words, self._library, self._env)

    def _partly_usual(self, usual: ClauseReader, words: list[Word]) -> list[Clause] | None:
        """One synonym may be needed, and another be wrong here."""
        from ai_cli.translation.mapper.parse import rewording

        for kept in range(_MOST_KEPT):
            partly = rewording.in_usual_words(words, self._library, self._env, kept)
            if partly in (usual.opening.words, words):
                break
            if clauses := self._clauses(ClauseReader(usual.request, partly, self._library, self._env)):
                return clauses
        return None

    def _rephrased(self, first: ClauseReader) -> list[Clause] | None:
        """A rephrasing may be rephrased in its turn; the nearest to the request come first."""
        from ai_cli.translation.mapper.parse import rewording

        readers, seen = [first], {first.request}
        for reader in readers:
            for text in rewording.rephrasings(reader.opening):
                if text in seen:
                    continue
                if len(seen) > _MOST_REPHRASINGS:
                    return None
                seen.add(text)
                readers.append(self._reader(text))
                if clauses := self._clauses(readers[-1]):
                    return clauses
        return None

    def _reordered(self, reader: ClauseReader) -> list[Clause] | None:
        """Only within one clause: the order of two is the order in which they run."""
        from ai_cli.translation.mapper.parse import rewording

        for text in rewording.reorderings(reader.opening):
            other = self._reader(text)
            with suppress(Question):
                for parse in other.parses(as_one=True):
                    return parse.clauses
        return None

    def _with_program(self, reader: ClauseReader) -> list[Clause] | None:
        """ "Use sed to…" is accounted for if the command for the other words does run sed."""
        from ai_cli.translation.mapper.parse import rewording

        for program, text in rewording.without_program(reader.opening):
            rest = self._reader(text)
            clauses = self._clauses(rest) or self._rephrased(rest) or []
            if any(program in programs_of(render(*clause).command) for clause in clauses):
                return clauses
        return None

    def _assured(self, reader: ClauseReader) -> list[Clause] | None:
        """ "With line numbers" is accounted for if the command for the other words does print them."""
        from ai_cli.translation.mapper.parse import asides

        for claims, text in asides.without_asides(reader.opening):
            rest = self._reader(text)
            clauses = self._clauses(rest) or self._rephrased(rest) or []
            if len(clauses) == 1 and asides.hold(claims, render(*clauses[0]).command):
                return clauses
        return None

    def _clauses(self, reader: ClauseReader, is_original: bool = False) -> list[Clause] | None:
        try:
            return next((parse.clauses for parse in reader.parses()), None)
        except Question as question:
            self.question = self.question or str(question)
            return None
        finally:
            if is_original:
                self.stop = max(self.stop, reader.stop)


class Readings(NamedTuple):
    parses: list[Parse]  # the best first, and then those that come close to it
    stop: int  # the place in the request that no template got past
    question: str | None  # for a missing value, if no reading supplies it


def read(request: str, words: list[Word], library: Library, env: Environment) -> Readings:
    search = Search(library, env)
    if found := search.read(request, words) or _read_again(request, words, search, library, env):
        clauses, notes = _without_notation(request, words, found, library, env)
        return Readings([Parse(clauses, 0, tuple(notes))], search.stop, None)
    return Readings([], search.stop, search.question)


def _without_notation(
    request: str, words: list[Word], found: Found, library: Library, env: Environment
) -> Found:
    if all(not word.quoted or set(word.text).isdisjoint("\\^$*+|[") for word in words):
        return found
    from ai_cli.translation.mapper.parse import notation

    command = " && ".join(render(*clause).command for clause in found[0])
    if not (sentences := notation.restatements(request, words, command)):
        return found
    for sentence in sentences:
        if sentence != request and (again := Search(library, env).read(sentence, split(sentence))):
            return again[0], [f'read as "{sentence}"', *again[1]]
    raise Declined(notation.DOUBT)


def _read_again(
    request: str, words: list[Word], search: Search, library: Library, env: Environment
) -> Found | None:
    from ai_cli.translation.mapper.parse import second_reading

    for sentence in () if search.question else second_reading.sentences(request, words):
        if found := Search(library, env).read(sentence, split(sentence)):
            return found[0], [f'read as "{sentence}"', *found[1]]
    return None
