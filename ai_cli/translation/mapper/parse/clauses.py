"""Reads a request as one clause, or as several joined by "and" and "then"."""

from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Form, Library
from ai_cli.translation.mapper.grammar.matcher import Earlier, Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Reading,
    Slots,
)
from ai_cli.translation.mapper.parse import stages
from ai_cli.translation.mapper.resolve import referents, scope
from ai_cli.translation.mapper.slots import sources
from ai_cli.translation.mapper.slots.registry import SLOT_TYPES

_MOST_CLAUSES_TRIED = 24
_PICK_COST = 3
_ASK_COST = 3  # an answer beats a question, unless it takes another word for a name


class Question(Declined):
    """The words fit, but a value is missing."""


class _Parse(NamedTuple):
    following: int  # where the next clause starts
    cost: int
    form: Form
    slots: Slots
    start: int  # after any politeness
    has_verb: bool


class ClauseReader:
    """One that `is_loose` also reads the words' stand-ins."""

    def __init__(
        self, request: str, words: list[Word], library: Library, env: Environment, is_loose: bool = False
    ) -> None:
        self.request = request
        self._words = words
        self._library = library
        self._is_loose = is_loose
        self.opening = self._matcher(0, env, Earlier())  # of the first clause
        self._tries = 0
        self._furthest = 0

    def read(self, as_one: bool = False) -> list[Clause] | None:
        """None unless every word has been accounted for, and with `as_one` by a single pattern."""
        self._tries = _MOST_CLAUSES_TRIED - 1 if as_one else 0
        return self._read(0, [], self.opening.env, Earlier())

    @property
    def stop(self) -> int:
        """The place in the request that no template got past."""
        return self._words[self._furthest].start if self._furthest < len(self._words) else len(self.request)

    def _matcher(self, at: int, env: Environment, earlier: Earlier) -> Matcher:
        words, others = self._words[at:], None
        if self._is_loose:
            from ai_cli.translation.mapper.parse import stand_ins

            others = stand_ins.of(words, self._library, env)
        return Matcher(self.request, words, self._library, SLOT_TYPES, env, earlier, others)

    def _is_afterthought(self, at: int) -> bool:
        """In "the history as a graph, all branches", the last words qualify the first."""
        pause = self._words[at - 1]
        return pause.text == "(" or (pause.key == "," and all(word.key != "and" for word in self._words[at:]))

    def _reading_of(self, parse: _Parse, earlier: Earlier) -> Reading:
        reading = scope.placed(Reading(self._library.pattern(parse.form.owner), parse.slots))
        if not sources.reads_several(reading, earlier.output):
            return reading
        return sources.spread(reading, self._library.pattern(sources.EACH_FILE), earlier.output)

    def _read_after_edit(
        self, at: int, done: list[Clause], env: Environment, earlier: Earlier
    ) -> list[Clause] | None:
        """In "remove line 2 of a.txt, just show it", the last words take back the edit."""
        if any(word.key in ("just", "only") for word in self._words[at - 1 : at + 1]):
            return None
        return self._read(at, done, env, earlier._replace(output=None))

    def _read(self, at: int, done: list[Clause], env: Environment, earlier: Earlier) -> list[Clause] | None:
        if at == len(self._words):
            return done
        self._tries += 1
        if self._tries > _MOST_CLAUSES_TRIED:
            return None
        matcher = self._matcher(at, env, earlier) if at else self.opening
        best: dict[int, _Parse] = {}
        for parse in _parses(matcher, may_lack_verb=not done or earlier.output is not None):
            if parse.following not in best or parse.cost < best[parse.following].cost:
                best[parse.following] = parse
        self._furthest = max(self._furthest, at + matcher.furthest)
        for following in sorted(best, reverse=True):
            parse = best[following]
            if parse.form.kind == "ask":
                if at + following == len(self._words):
                    raise Question(parse.form.owner)
                continue
            reading = self._reading_of(parse, earlier)
            kept = done[:-1] if done and scope.absorbs(reading, done[-1].reading) else done
            is_bare = done and kept is done and not parse.has_verb
            # In "count the lines in a and the words in b", the verb is for both.
            is_afterthought = is_bare and (
                done[-1].reading.pattern.id == "text.count" or self._is_afterthought(at)
            )
            # In "list the PDFs and those over 1MB", the last words add files, and don't narrow the first.
            is_more = kept is done or reading.pattern.finds
            is_same_set = not parse.has_verb and is_more and isinstance(earlier.referent, Selection)
            is_misread = scope.starts_afresh(reading, earlier) or stages.edits_a_part(reading, earlier)
            if is_afterthought or is_same_set or is_misread or scope.strays(reading, done):
                continue
            reading = stages.as_meant(stages.below_removed_header(reading, kept), matcher, following)
            clauses = [*kept, Clause(reading, env)]
            left, after = referents.left_by(reading, earlier, env)
            left = left._replace(
                output=reading if stages.shows(matcher, parse.form, parse.start, reading) else None
            )
            whole = self._read(at + following, clauses, after, left)
            if (
                left.output
                and referents.edits(reading)
                and not (whole and stages.is_saved(whole[len(kept)].reading))
            ):
                whole = self._read_after_edit(at + following, clauses, after, left)
            if whole:
                return whole
        return None


def _parses(matcher: Matcher, may_lack_verb: bool) -> Iterator[_Parse]:
    starts = {0: 0} | {end: cost + 1 for end, cost, _ in matcher.read("words:words.opening", 0)}
    for start, opening_cost in starts.items():
        found = [
            (match, at, verb_cost)
            for forms, at, verb_cost in _beginnings(matcher, start, may_lack_verb)
            for match in matcher.match(forms, at)
        ]
        found.sort(key=lambda each: matcher.forms.index(each[0][0]))  # the earlier pattern wins a tie
        for (form, end, cost, slots), at, verb_cost in found:
            if end == at or ("in" in slots and form.kind != "ask" and _is_unfit(matcher, form, slots)):
                continue
            cost += opening_cost + verb_cost + _ASK_COST * (form.kind == "ask")
            has_verb = form.kind != "noun" or at > start
            for following, closing_cost in _boundaries(matcher, end):
                yield _Parse(following, cost + closing_cost, form, slots, start, has_verb)


def _beginnings(matcher: Matcher, start: int, may_lack_verb: bool) -> Iterator[tuple[list[Form], int, int]]:
    """Some forms, where they would begin, and the cost of the verb before them. Text can also be picked."""
    yield [form for form in matcher.forms if form.kind != "noun"], start, 0
    shown = matcher.ends("words:words.show", start) | ({start: 1} if may_lack_verb else {})
    for at, cost in matcher.ends("words:words.pick", start).items():
        if at not in shown:
            texts = [f for f in matcher.nouns if matcher.library.pattern(f.owner).category == "text"]
            yield texts, at, cost + _PICK_COST
    for at, cost in shown.items():
        yield matcher.nouns, at, cost


def _is_unfit(matcher: Matcher, form: Form, slots: Slots) -> bool:
    return sources.is_unfit(matcher.library.pattern(form.owner), slots)


def _boundaries(matcher: Matcher, at: int) -> Iterator[tuple[int, int]]:
    """Where the next clause would start, if this one can end here."""
    if at and matcher.keys[at - 1] in ("the", "a", "an", "my", "our") and at < len(matcher.words):
        return
    for end, cost, _ in [(at, 0, None), *matcher.read("words:words.closing", at)]:
        if end == len(matcher.words):
            yield end, cost
        for following, more, _ in matcher.read("words:words.joiner", end):
            if following < len(matcher.words):
                yield following, cost + more
