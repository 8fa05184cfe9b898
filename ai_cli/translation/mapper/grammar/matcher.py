"""Matches templates against the words of one clause.

All ways through a template advance together, and of those that reach the same word only the cheapest
is kept, so the time is polynomial whatever the request. Keywords are free; a passed-over article costs
a little and a word taken as a value costs more. The most literal reading therefore wins.
A form or a branch isn't tried if a keyword that it needs is not among the words still to come.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, TypeVar

from ai_cli.shell.quoting import looks_remote
from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import MEANING, Form, Library
from ai_cli.translation.mapper.grammar.nodes import ANY_ORDER, CHOICE, CLASS, SLOT, Branches, Indexed
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Path, Slots, Term, Value, as_a

if TYPE_CHECKING:
    import typing_extensions

    _Value = typing_extensions.TypeVar("_Value", default=Value)
else:
    _Value = TypeVar("_Value")

FILLER = frozenset(("the", "a", "an", "my", "our", "please", ","))
FILLER_COST = 1
VALUE_COST = 10

Bound = tuple[tuple[str, Value], ...]  # the slots filled
State = tuple[int, Bound]  # with the cost so far
States = dict[int, State]  # by the next word's position
Match = tuple[int, int, _Value]  # the position after it, its cost and its value
FormMatch = tuple[Form, int, int, Slots]  # with its end and its cost
SideEdges = dict[str, tuple[int, int]]  # by keyword, or "" for none: the end and cost of a run read as that
SlotType = Callable[["Matcher", int], Iterable[Match]]

_NO_MATCH: list[Match] = []  # most readings find none, and a list for each would keep the collector busy
_NO_EDGES: SideEdges = {}


class Matcher:
    def __init__(
        self,
        request: str,
        words: list[Word],
        library: Library,
        types: Mapping[str, SlotType],
        env: Environment,
        earlier: Earlier,
        edges: list[SideEdges] | None = None,
    ) -> None:
        self.request = request
        self.words = words
        self.keys = [word.key for word in words] + ["\n"]  # the end fits no keyword
        self.library = library
        self.env = env
        self.earlier = earlier
        self._edges = edges or [_NO_EDGES] * len(self.keys)
        # For each word: tells whether none of some keywords is still to come.
        self._lacks: list[Callable[[Iterable[str]], bool]] = []
        to_come = frozenset[str]()
        for key, others in zip(reversed(self.keys), reversed(self._edges), strict=True):
            to_come = to_come.union((key,), others)
            self._lacks.insert(0, to_come.isdisjoint)
        forms = library.candidates(to_come)
        self.forms = [form for form in forms if form.kind in ("say", "noun", "ask")]
        self.rephrasings = [form for form in forms if form.kind == "rephrasing"]
        self._refusals = [form for form in forms if form.kind == "refusal"]
        self.nouns = [form for form in forms if form.kind == "noun"]
        self.listings = [form for form in self.nouns if form.owner in library.listings]
        self.furthest = 0  # no template got past this word
        self._types = types
        self._memo: dict[int, dict[str, list[Match]]] = defaultdict(dict)
        self._starts: dict[int, tuple[States, set[str]]] = {}  # with the words that a form may start at
        self._is_filler = [*map(self._may_pass_over, words, self.keys[1:]), False]
        for at in reversed(range(len(words))):
            if types and self.keys[at] == "my" and self.read("words:process.owned", at + 1):
                self._is_filler[at] = False  # it leaves out other people's, so a template must take it

    def with_words(self, words: list[Word]) -> "Matcher":
        return Matcher(self.request, words, self.library, self._types, self.env, self.earlier)

    def match(self, forms: list[Form], at: int) -> list[FormMatch]:
        """Each way in which one of these forms can start at this word."""
        if at not in self._starts:
            start: States = {}
            self._reach(start, at, 0, ())
            self._starts[at] = (start, {key for n in start for key in (self.keys[n], *self._edges[n])})
        start, firsts = self._starts[at]
        cannot_start, lacks = firsts.isdisjoint, self._lacks[at]
        return [
            (form, end, cost, dict(bound))
            for form in forms
            if not ((form.firsts and cannot_start(form.firsts)) or (form.needed and lacks(form.needed)))
            for end, (cost, bound) in self._run(form.template, start).items()
        ]

    def refusal(self) -> Form | None:
        """The first refusal that fits all the words."""
        furthest, matches = self.furthest, self.match(self._refusals, 0)
        self.furthest = furthest
        return next((form for form, end, _, _ in matches if end == len(self.words)), None)

    def other_divisions(self, form: Form, at: int, slots: Slots) -> Iterator[FormMatch]:
        """Matches a form again with each of these values ruled out in turn, so that the next best shows."""
        memo = self._memo
        for value in slots.values():
            if isinstance(value, Term):
                continue
            self._memo = defaultdict(dict)
            for start, kinds in memo.items():
                self._memo[start] = {
                    kind: found and [match for match in found if match[2] is not value]
                    for kind, found in kinds.items()
                    if not (found and kind.startswith("words:"))  # a class may hold the value
                }
            try:
                matches = self.match([form], at)
            finally:
                self._memo = memo
            yield from matches

    def read(self, kind: str, at: int) -> list[Match]:
        """The ways in which a slot type, a word class or a table of terms can start at this word."""
        memo = self._memo[at]
        if kind in memo:
            return memo[kind]
        found = memo[kind] = _NO_MATCH  # ends left recursion
        if kind in self._types:
            found = [*self._types[kind](self, at)] or _NO_MATCH
        elif (section := kind[:5]) == "types":
            found = self._read_by_regex(at, *self.library.regex(kind))
        elif section == "typed":
            matches = self.read_past_filler(kind[6:], at) if self.keys[at] != "," else []
            found = [(end, 0, self.movable(at, end)) for end, _, _ in matches if end > at]
        elif states := self._run(self.library.rule(kind), {at: (0, ())}):
            value = _term if section == "terms" else _filled
            found = [(end, cost, value(bound)) for end, (cost, bound) in states.items()]
        memo[kind] = found
        return found

    def read_as(self, cls: type[_Value], kind: str, at: int) -> list[Match[_Value]]:
        """As `read`, for the values of one class. The next four do that for the usual classes."""
        return of_class(cls, self.read(kind, at))

    def paths(self, kind: str, at: int) -> list[Match[Path]]:
        return of_class(Path, self.read(kind, at))

    def texts(self, kind: str, at: int) -> list[Match[str]]:
        return of_class(str, self.read(kind, at))

    def sets(self, kind: str, at: int) -> list[Match[Selection]]:
        return of_class(Selection, self.read(kind, at))

    def terms(self, kind: str, at: int) -> list[Match[Term]]:
        return of_class(Term, self.read(kind, at))

    def ends(self, word_class: str, at: int) -> dict[int, int]:
        """Where a word class can end, and at what cost. Not past filler, which a form passes over itself."""
        costs = {end: cost for end, cost, _ in self.read(word_class, at)}
        return {
            end: cost
            for end, cost in costs.items()
            if not (self._is_filler[end - 1] and costs.get(end - 1) == cost - FILLER_COST)
        }

    def assume(self, kind: str, at: int, matches: list[Match] | None) -> list[Match] | None:
        """Sets what a type reads at this word, or with None forgets it. Gives what was set before."""
        before = self._memo[at].pop(kind, None)
        if matches is not None:
            self._memo[at][kind] = matches
        return before

    def read_past_filler(self, kind: str, at: int) -> list[Match]:
        found = self.read(kind, at)
        if self._is_filler[at]:
            later = self.read_past_filler(kind, at + 1)
            return found + [(end, cost + FILLER_COST, value) for end, cost, value in later]
        return found

    def typed(self, start: int, end: int) -> str:
        """These words as they stand in the request."""
        return self.request[self.words[start].start : self.words[end - 1].end]

    def movable(self, start: int, end: int) -> str:
        """As typed, but a first article loses its capital, which further on would make it a name."""
        text = self.typed(start, end) if start < end else ""
        return text[:1].lower() + text[1:] if start == 0 and self.keys[0] in FILLER else text

    def is_clipped(self, at: int) -> bool:
        """Whether a word beside this one was set aside as filler, and so could be part of a text."""
        near = self.words[max(at - 1, 0) : at + 2]
        return any(self.request[a.end : b.start].strip() for a, b in pairwise(near))

    def _may_pass_over(self, word: Word, following: str) -> bool:
        if word.key not in FILLER:
            return False
        is_name = word.text.istitle() and word is not self.words[0]
        # It is one even beside a folder named a.
        is_article = following in self.library.keywords("words:words.after-article")
        return word.key == "," or not (is_name or (not is_article and self.env.exists(word.text)))

    def _read_by_regex(self, at: int, expression: str, keywords: Container[str] | None) -> list[Match]:
        """`keywords` are those that fit the expression, if they are few."""
        if self.keys[at] == "it":
            meant = self.paths("earlier-path", at)
            return [(end, cost, str(path)) for end, cost, path in meant if _fits_by_ending(expression, path)]
        if settled := [it for it in self.paths("settled-path", at) if _fits_by_ending(expression, it[2])]:
            return [(end, cost - 2, path) for end, cost, path in settled]
        for end, cost, text in self.texts("word", at):
            if looks_remote(text) and self.env.exists(text.partition("/")[0]):
                text = f"./{text}"
            if keywords is not None and self.library.is_plain_keyword(text):
                fits = text in keywords
            else:
                import re

                fits = bool(re.fullmatch(expression, text))
            if fits:
                return [(end, cost - 2, text)]
        return _NO_MATCH

    def _run(self, template: Indexed, states: States) -> States:  # noqa: C901 - a call for each node is slow
        keys, edges = self.keys, self._edges
        for node in template:
            after: States = {}
            if isinstance(node, str):
                for at in states:
                    if keys[at] == node:
                        self._reach(after, at + 1, *states[at])
                    if node in edges[at]:
                        end, more = edges[at][node]
                        self._reach(after, end, states[at][0] + more, states[at][1])
            elif node[0] == CHOICE:
                _, by_keyword, others, is_optional = node
                for at in states:
                    if keys[at] in by_keyword:
                        self._try(by_keyword[keys[at]], at, {at: states[at]}, after)
                    if edges[at]:
                        self._try_edges(by_keyword, at, states[at], after)
                if others:
                    self._try(others, min(states), states, after)
                if is_optional:
                    if not after:
                        continue
                    _merge(after, states)
            elif node[0] == CLASS:
                for at, (cost, bound) in states.items():
                    for end, more, inner in self.read(node[1], at):
                        filled = (*bound, *inner.items()) if isinstance(inner, dict) else bound
                        _keep(after, end, cost + more, filled)
            elif node[0] == SLOT:
                for at, (cost, bound) in states.items():
                    for end, more, value in self.read(node[2], at):
                        self._reach(after, end, cost + more, (*bound, (node[1], value)))
            elif node[0] == ANY_ORDER:
                self._in_any_order(node[1], states, after)
            else:
                for at, (cost, bound) in states.items():
                    after[at] = (cost, (*bound, (node[1], Term(node[2], {}))))
            if not after:
                return after
            states = after
        return states

    def _try(self, branches: Branches, at: int, states: States, after: States) -> None:
        lacks = self._lacks[at]
        for needed, branch in branches:
            if isinstance(branch, str):
                self._reach(after, at + 1, *states[at])
            elif not (needed and lacks(needed)) and (reached := self._run(branch, states)):
                _merge(after, reached)

    def _try_edges(self, by_keyword: dict[str, Branches], at: int, state: State, after: States) -> None:
        tried = set(map(id, by_keyword.get(self.keys[at], ())))
        for keyword, (end, cost) in self._edges[at].items():
            for branch in by_keyword.get(keyword, ()):
                if isinstance(branch[1], str):
                    self._reach(after, end, state[0] + cost, state[1])
                elif id(branch) not in tried:
                    tried.add(id(branch))
                    self._try((branch,), at, {at: state}, after)

    def _in_any_order(self, parts: tuple[Indexed, ...], states: States, after: States) -> None:
        if all(self._run(part, states) is states for part in parts):  # each is optional, and none is here
            after.update(states)
            return
        by_parts_used = {0: states}
        for used in range(1 << len(parts)):
            for number, part in enumerate(parts):
                if by_parts_used.get(used) and not used >> number & 1:
                    reached = by_parts_used.setdefault(used | 1 << number, {})
                    for end, (cost, bound) in self._run(part, by_parts_used[used]).items():
                        _keep(reached, end, cost, bound)
        after.update(by_parts_used.get((1 << len(parts)) - 1, {}))

    def _reach(self, states: States, at: int, cost: int, bound: Bound) -> None:
        if at not in states or cost < states[at][0]:
            states[at] = (cost, bound)
        while self._is_filler[at]:
            at += 1
            cost += FILLER_COST
            _keep(states, at, cost, bound)
        if at > self.furthest:
            self.furthest = at
        if "" in self._edges[at]:
            end, more = self._edges[at][""]
            self._reach(states, end, cost + more, bound)


def of_class(cls: type[_Value], matches: list[Match]) -> list[Match[_Value]]:
    return [(end, cost, value) for end, cost, value in matches if isinstance(value, cls)]


def _fits_by_ending(expression: str, path: str) -> bool:
    """As `a.sh` fits a type for scripts, but not one that would take any word."""
    import re

    return bool(re.fullmatch(expression, path)) and not re.fullmatch(
        expression, path.rpartition(".")[0].removesuffix(".tar") or path
    )


def _keep(states: States, at: int, cost: int, bound: Bound) -> None:
    if at not in states or cost < states[at][0]:
        states[at] = (cost, bound)


def _merge(states: States, more: States) -> None:
    for at, state in more.items():
        if at not in states or state[0] < states[at][0]:
            states[at] = state


def _filled(bound: Bound) -> Value:
    """A word class's value is the slots that it filled, if any."""
    return dict(bound) if bound else ()


def _term(bound: Bound) -> Value:
    slots = dict(bound)
    return Term(as_a(Term, slots.pop(MEANING)).meaning, slots)
