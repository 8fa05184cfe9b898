"""Reads a request as one clause, or as several joined by "and" and "then"."""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Form, Library
from ai_cli.translation.mapper.grammar.matcher import Matcher
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause, Earlier, Parse
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    Reading,
    Slots,
    Term,
    as_a,
    edits_its_file,
    stages_of,
)
from ai_cli.translation.mapper.parse import stages
from ai_cli.translation.mapper.resolve import references, scope
from ai_cli.translation.mapper.slot_types import SLOT_TYPES
from ai_cli.translation.mapper.slots import sources
from ai_cli.translation.mapper.slots.tables import misreads_cells

MARGIN = 5  # of cost, within which a parse is a runner-up
_MOST_CLAUSES_TRIED = 24
_PICK_COST = 3
_CLOSING_COST = 1  # a template that has the words wins
_PLACES = ("in", "under", "from", "on", "the", "my")
_ASK_COST = 3  # an answer beats a question, unless it takes another word for a name


class Question(Declined):
    """The words fit, but a value is missing."""


class _Candidate(NamedTuple):
    """One way to read the next clause."""

    following: int  # where the clause after it starts
    cost: int
    form: Form
    slots: Slots
    start: int  # after any politeness
    has_verb: bool
    match: tuple[int, int, int]  # the start, end and cost of the form alone


class ClauseReader:
    """One that `is_loose` also takes the side edges of the word lattice."""

    def __init__(
        self,
        request: str,
        words: list[Word],
        library: Library,
        env: Environment,
        is_loose: bool = False,
        earlier: Earlier | None = None,
    ) -> None:
        self.request = request
        self._words = words
        self._library = library
        self._is_loose = is_loose
        self.opening = self._matcher(0, env, earlier or Earlier())  # of the first clause
        self._tries = 0
        self._furthest = 0
        self._limit: int | None = None  # of cost, once there is a parse

    def parses(self, as_one: bool = False) -> Iterator[Parse]:
        """The readings that account for every word; with `as_one`, in a single clause.

        The first has the longest clauses, each read in its cheapest way. The rest cost little more, or less.
        """
        self._tries = _MOST_CLAUSES_TRIED - 1 if as_one else 0
        for parse in self._from(0, Parse([]), self.opening.env, self.opening.earlier):
            if self._limit is None:
                self._limit = parse.cost + MARGIN
            yield parse

    @property
    def stop(self) -> int:
        """The place in the request that no template got past."""
        return self._words[self._furthest].start if self._furthest < len(self._words) else len(self.request)

    def _matcher(self, at: int, env: Environment, earlier: Earlier) -> Matcher:
        words, edges = self._words[at:], None
        if self._is_loose:
            from ai_cli.translation.mapper.grammar.lattice import side_edges

            edges = side_edges(words, self._library, env)
        return Matcher(self.request, words, self._library, SLOT_TYPES, env, earlier, edges)

    def _from(self, at: int, done: Parse, env: Environment, earlier: Earlier) -> Iterator[Parse]:
        """The ways to finish `done` with the words from `at` on."""
        self._tries += 1
        if self._tries > _MOST_CLAUSES_TRIED:
            return
        matcher = self._matcher(at, env, earlier) if at else self.opening
        candidates = [*_candidates(matcher, may_lack_verb=not done.clauses or earlier.output is not None)]
        if any(_is_users(each, matcher) for each in candidates):  # a table's reading would cost less
            candidates = [
                each for each in candidates if "request" not in each.slots or _is_users(each, matcher)
            ]
        self._furthest = max(self._furthest, at + matcher.furthest)
        cheapest = _cheapest(_going_on(candidates, done.clauses, matcher))
        for candidate in chain(cheapest, self._rivals(matcher, candidates, cheapest, done.cost)):
            cost = done.cost + candidate.cost
            if self._limit is not None and cost > self._limit:
                continue
            is_last = candidate.following == len(matcher.words)
            if candidate.form.kind == "ask":
                if is_last and self._limit is None:
                    raise Question(candidate.form.owner)
            elif clauses := self._joined(done.clauses, candidate, matcher, at):
                parse = Parse(clauses, cost)
                yield from [parse] if is_last else self._after(parse, candidate, matcher, at)

    def _rivals(
        self, matcher: Matcher, candidates: list[_Candidate], cheapest: list[_Candidate], spent: int
    ) -> Iterator[_Candidate]:
        """Once there is a parse: the other forms that fit, and other ways to divide the words among slots."""
        if self._limit is None:
            return
        yield from (each for each in candidates if not any(each is best for best in cheapest))
        for best in cheapest:
            if spent + best.cost <= self._limit:
                at, end, cost = best.match
                for _, other_end, other_cost, slots in matcher.other_divisions(best.form, at, best.slots):
                    if other_end == end:
                        yield best._replace(cost=best.cost - cost + other_cost, slots=slots)

    def _joined(self, done: list[Clause], candidate: _Candidate, matcher: Matcher, at: int) -> list[Clause]:
        """The clauses with this one added, or none if it can't follow them."""
        earlier = matcher.earlier
        reading = scope.placed(Reading(self._library.pattern(candidate.form.owner), candidate.slots))
        if "runs-sql" in reading.pattern.traits:
            reading = as_a(Reading, reading.slots.get("request", reading))
        if sources.reads_several(reading, earlier.output):
            reading = sources.spread(reading, self._library.role("for-each"), earlier.output)
        kept = done[:-1] if done and scope.absorbs(reading, done[-1].reading) else done
        if done and not candidate.has_verb:
            # In "count the lines in a and the words in b", the verb is for both.
            if kept is done and (done[-1].reading.pattern.summarises or self._is_afterthought(at)):
                return []
            # In "list the PDFs and those over 1MB", the last words add files, and don't narrow the first.
            if (kept is done or reading.pattern.finds) and isinstance(earlier.referent, Selection):
                return []
            # In "the owner of docs and everything in it", the last words ask for no list.
            if kept is done and reading.pattern.finds and not done[-1].reading.pattern.lines:
                return []
        clause = Clause(reading, matcher.env)
        if done and clause.action == "query" and reading == done[-1].reading:
            return done  # one report answers both
        keys = matcher.keys[: candidate.following]
        if scope.is_unclear(reading, done, earlier) or not references.fits(clause, done, earlier, keys):
            return []
        scope.check_topic(clause, done, keys)
        if stages.edits_a_part(reading, earlier):
            return []
        reading = stages.as_meant(reading, kept, matcher)
        return [*kept, Clause(reading, matcher.env if kept is done else done[-1].env)]

    def _is_afterthought(self, at: int) -> bool:
        """In "the history as a graph, all branches", the last words qualify the first."""
        pause = self._words[at - 1]
        return pause.text == "(" or (pause.key == "," and all(word.key != "and" for word in self._words[at:]))

    def _after(self, done: Parse, candidate: _Candidate, matcher: Matcher, at: int) -> Iterator[Parse]:
        """The ways to go on after a clause that started at `at`, with what it leaves for "it"."""
        reading, at = done.clauses[-1].reading, at + candidate.following
        left, env = references.left_by(done.clauses[-1], matcher.earlier)
        is_shown = stages.shows(matcher, candidate.form, candidate.start, reading)
        rest = self._from(at, done, env, left._replace(output=reading if is_shown else None))
        if not (is_shown and edits_its_file(reading)):
            yield from rest
        elif (whole := next(rest, None)) and stages.is_saved(whole.clauses[len(done.clauses) - 1].reading):
            yield whole
        # In "remove line 2 of a.txt, just show it", the last words take back the edit.
        elif all(word.key not in ("just", "only") for word in self._words[at - 1 : at + 1]):
            yield from self._from(at, done, env, left._replace(output=None))


def _is_users(candidate: _Candidate, matcher: Matcher) -> bool:
    return candidate.form.kind != "ask" and matcher.library.pattern(candidate.form.owner).is_users


def _going_on(candidates: list[_Candidate], done: list[Clause], matcher: Matcher) -> list[_Candidate]:
    """In "find the logs and show the contents", those of the logs go before those of this folder."""
    if not (done and done[-1].reading.pattern.finds):
        return candidates
    readings = [
        (it, Reading(matcher.library.pattern(it.form.owner), it.slots))
        for it in candidates
        if it.form.kind != "ask"
    ]
    shown = [(it, reading) for it, reading in readings if reading.pattern.does.action == "query"]
    ends = {it.following for it, reading in shown if scope.absorbs(reading, done[-1].reading)}
    unclear = [
        it
        for it, reading in shown
        if it.following in ends and scope.is_unclear(reading, done, matcher.earlier)
    ]
    return [it for it in candidates if not any(it is other for other in unclear)]


def _cheapest(candidates: list[_Candidate]) -> list[_Candidate]:
    """One for each place at which the clause can end, the furthest first."""
    best: dict[int, _Candidate] = {}
    for candidate in candidates:
        if candidate.following not in best or candidate.cost < best[candidate.following].cost:
            best[candidate.following] = candidate
    return [best[following] for following in sorted(best, reverse=True)]


def _candidates(matcher: Matcher, may_lack_verb: bool) -> Iterator[_Candidate]:
    starts = {0: 0} | {end: cost + 1 for end, cost, _ in matcher.read("words:words.opening", 0)}
    for start, opening_cost in starts.items():
        found = [
            (match, at, verb_cost)
            for forms, at, verb_cost in _beginnings(matcher, start, may_lack_verb)
            for match in matcher.match(forms, at)
        ]
        found.sort(key=lambda each: matcher.forms.index(each[0][0]))  # the earlier pattern wins a tie
        for (form, end, cost, slots), at, verb_cost in found:
            if end == at or (form.kind != "ask" and _is_unfit(matcher, form, slots)):
                continue
            match = (at, end, cost)
            cost += opening_cost + verb_cost + _ASK_COST * (form.kind == "ask")
            has_verb = form.kind != "noun" or at > start
            for following, closing_cost in _boundaries(matcher, end):
                yield _Candidate(following, cost + closing_cost, form, slots, start, has_verb, match)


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
    reading = Reading(matcher.library.pattern(form.owner), slots)
    return sources.is_unfit(*reading) or any(
        misreads_cells(stage, matcher.env) for stage in stages_of(reading)
    )


def _adds_place(keys: list[str]) -> bool:
    """In "delete the branch x, on origin too", the last word is no mere closing."""
    return "," in keys and keys[len(keys) - keys[::-1].index(",") :][:1] in (["in"], ["on"], ["from"])


def closings(matcher: Matcher, at: int) -> Iterator[tuple[int, int]]:
    """The end and cost of words such as "in Linux", unless they name a folder here or another system."""
    for end, cost, slots in matcher.read("words:words.closing", at):
        needs = slots.get("needs") if isinstance(slots, dict) else None
        if isinstance(needs, Term) and not matcher.env.has_program(needs.meaning):
            continue
        if matcher.keys[end - 1] in ("too", "well") and _adds_place(matcher.keys[:at]):
            continue
        pairs = pairwise(matcher.words[at:end])
        if not any(before.key in _PLACES and matcher.env.exists(word.text) for before, word in pairs):
            yield end, cost + _CLOSING_COST


def _boundaries(matcher: Matcher, at: int) -> Iterator[tuple[int, int]]:
    """Where the next clause would start, if this one can end here."""
    if at and matcher.keys[at - 1] in ("the", "a", "an", "my", "our") and at < len(matcher.words):
        return
    for end, cost in [(at, 0), *closings(matcher, at)]:
        if end == len(matcher.words):
            yield end, cost
        for following, more, _ in matcher.read("words:words.joiner", end):
            if following < len(matcher.words):
                yield following, cost + more
