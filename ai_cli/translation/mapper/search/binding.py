"""Words an operation as nearly like the request as its templates allow, with the request's values in it.

Unlike the matcher, it takes the request's words in any order, and lets keywords and values be absent. Each
node of a template gives its few best wordings, and these are joined from the bottom up.
"""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.library import Form
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST
from ai_cli.translation.mapper.grammar.nodes import (
    ANY_ORDER,
    CHOICE,
    CLASS,
    CONSTANT,
    SLOT,
    Choice,
    Indexed,
    IndexedNode,
)
from ai_cli.translation.mapper.search.blanks import VAGUE_SLOT_NAMES, can_be_blank, takes_any_name
from ai_cli.translation.mapper.search.query import Query
from ai_cli.translation.mapper.search.terms import terms_of

_KEPT = 3  # wordings of each node
# Costs, in the units of a word's weight.
_ABSENT_SMALL_WORD, _ABSENT_WORD, _ABSENT_NEGATION = 0.25, 1.2, 4.0
_BLANK, _CONSTANT, _GUESS, _OPTION = 1.0, 0.1, 5.0, 0.35
_ADJACENT, _BACKWARDS = -0.3, 0.3
_NARROWING = ("my", "mine", "i")
SETS = (
    "selection",
    "targets",
    "together",
    "several-files",
    "plain-targets",
    "sought",
    "any-files",
    "any-targets",
)


class Given(NamedTuple):
    """A slot, and the words that fill it: none for a blank."""

    slot: str
    type: str
    start: int = 0
    end: int = 0


class Wording(NamedTuple):
    parts: tuple[str | Given, ...] = ()
    cost: float = 0
    read: int = 0  # the request's words that it has
    taken: int = 0  # those that are values
    start: int = -1  # of the words that its first and its last part stand for
    end: int = -1
    absent: int = 0  # how many words of substance the request lacks
    is_guess: bool = False  # one of those decides what the command does
    has_typed_words: bool = False  # some of its words are the request's, and of no template
    doubt: float = 0  # the part of its cost that is for unlikely values


_NOTHING = Wording()


class Binder:
    """`barred` words are not used, and `no_values` only as keywords."""

    def __init__(self, query: Query, barred: int = 0, no_values: int = 0) -> None:
        self._no_values = barred | no_values
        self._query = query
        self._library = query.library
        self._barred = barred
        self._negations = query.library.search_words("negation")
        self._weight = cache(query.weight)
        self._keyword = cache(self._word)
        self._rule = cache(lambda name: self._sequence(self._library.rule(name)))
        self._readings = cache(self._read)
        self._known: dict[int, list[Wording]] = {}  # by a node's id
        spellings = (key for term in query.places for key in self._library.term(term).keywords)
        self._keys = frozenset((*spellings, *query.keys))

    def gain(self, wording: Wording) -> float:
        return self._weight(wording.read) - wording.cost

    def wordings(self, forms: Iterable[Form]) -> list[Wording]:
        """The best first."""
        found = []
        for form in forms:
            verb = [self._keyword("show")] if form.kind == "noun" else []
            found += self._joined([*verb, self._sequence(form.template)])
        return self._best(found)

    def _best(self, wordings: list[Wording]) -> list[Wording]:
        """With one that takes no value, since a later slot may need them all."""
        if len(wordings) < 2:
            return wordings
        wordings.sort(key=self.gain, reverse=True)
        distinct = {(each.read, each.taken, each.end): each for each in reversed(wordings)}
        best = sorted(distinct.values(), key=self.gain, reverse=True)
        kept = best[:_KEPT]
        if all(each.taken for each in kept):
            kept += [each for each in best if not each.taken][:1]
        return kept

    def _sequence(self, template: Indexed) -> list[Wording]:
        if (key := id(template)) not in self._known:
            found = self._joined(map(self._node, template))
            if any(not isinstance(node, str) and node[0] == CONSTANT for node in template):
                found = [
                    each._replace(cost=each.cost + _GUESS, is_guess=True) if each.absent else each
                    for each in found
                ]
            self._known[key] = found
        return self._known[key]

    def _joined(self, nodes: Iterable[list[Wording]]) -> list[Wording]:
        found = [_NOTHING]
        for wordings in nodes:
            if len(wordings) != 1 or wordings[0] is not _NOTHING:
                found = self._best(
                    [self._join(a, b) for a in found for b in wordings if not a.taken & b.taken]
                )
            if not found:
                break
        return found

    def _join(self, a: Wording, b: Wording) -> Wording:
        if a is _NOTHING or b is _NOTHING:
            return b if a is _NOTHING else a
        cost = a.cost + b.cost
        if a.read and b.read:
            following = a.end + (self._query.keys[a.end] in FILLER)
            cost += _ADJACENT if b.start in (a.end, following) else _BACKWARDS * (b.start < a.end)
            cost += _ABSENT_WORD * bool(a.read & b.read)
        return Wording(
            a.parts + b.parts, cost, a.read | b.read, a.taken | b.taken, a.start if a.read else b.start,
            b.end if b.read else a.end, a.absent + b.absent, a.is_guess or b.is_guess,
            doubt=a.doubt + b.doubt,
        )  # fmt: skip

    def _node(self, node: IndexedNode) -> list[Wording]:
        if isinstance(node, str):
            return self._keyword(node)
        if node[0] == CHOICE:
            return self._choice(node)
        if node[0] == CLASS:
            return self._rule(node[1])
        if node[0] == SLOT:
            return self._term(*node[1:]) if node[2].startswith("terms:") else self._slot(*node[1:])
        if node[0] == ANY_ORDER:
            return self._joined(map(self._sequence, node[1]))
        # What becomes of a file that is in the way is asked once a choice is picked, and never guessed.
        return [] if node[1] == "clash" and node[2] != "skip" else [Wording(cost=_CONSTANT)]

    def _word(self, keyword: str) -> list[Wording]:
        places = self._query.places
        term = next((term for _, _, term in terms_of([keyword], self._library.same)), "")
        same = places.get(f"={keyword}", [])
        found = [
            Wording((keyword,), 0.05 * ((start, end) not in same), read, 0, start, end)
            for start, end in {*same, *places.get(term, ())}
            if not (read := (1 << end) - (1 << start)) & self._barred
        ]
        cost = _ABSENT_WORD if term or keyword in _NARROWING else _ABSENT_SMALL_WORD
        cost = _ABSENT_NEGATION if keyword in self._negations else cost
        return found or [Wording((keyword,), cost, absent=int(cost > _ABSENT_SMALL_WORD))]

    def _choice(self, node: Choice) -> list[Wording]:
        """Tries the branches that start with a word of the request or need one, and else the first."""
        _, by_keyword, others, is_optional = node
        keys = self._keys
        branches = [branch for key in sorted(keys.intersection(by_keyword)) for branch in by_keyword[key]]
        branches = [pair for pair in (*branches, *others) if not pair[0] or not keys.isdisjoint(pair[0])]
        if not is_optional:
            branches += [*next(iter(by_keyword.values()), ())[:1], *others[:1]]
        elif self._query.values:
            branches += next(iter(by_keyword.values()), ())[:1]
        distinct = {id(branch): branch for _, branch in branches}.values()
        found = [
            wording
            for branch in sorted(distinct, key=len)
            for wording in (self._keyword(branch) if isinstance(branch, str) else self._sequence(branch))
        ]
        if not is_optional:
            return self._best(found)
        # An unlikely value needs the words that introduce it.
        sure = (
            it for it in found if not (it.is_guess or (it.doubt and it.cost - it.doubt >= _ABSENT_SMALL_WORD))
        )
        found = [each._replace(cost=each.cost + _OPTION + 2 * _ABSENT_WORD * each.absent) for each in sure]
        return [*self._best([each for each in found if self.gain(each) > 0]), _NOTHING]

    def _term(self, slot: str, table: str) -> list[Wording]:
        """A term's one value goes by the slot's name, which says what it is for."""
        found = []
        for wording in self._rule(table):
            if sum(isinstance(it, Given) for it in wording.parts) == 1 and slot not in VAGUE_SLOT_NAMES:
                parts = (it._replace(slot=slot) if isinstance(it, Given) else it for it in wording.parts)
                wording = wording._replace(parts=tuple(parts))
            found.append(wording)
        return found

    def _slot(self, slot: str, slot_type: str) -> list[Wording]:
        found = [
            Wording((Given(slot, slot_type, start, end),), cost + doubt, read, read, start, end, doubt=doubt)
            for start, end, cost, doubt in self._readings(slot_type)
            if not (read := (1 << end) - (1 << start)) & self._no_values
        ]
        if slot_type in SETS:
            found.append(Wording(("files", "named", Given("pattern", "text")), 2 * _BLANK))
        elif can_be_blank(slot_type, self._library):
            found.append(Wording((Given(slot, slot_type),), _BLANK))
        return self._best(found)

    def _read(self, slot_type: str) -> list[tuple[int, int, float, float]]:
        """Each run of words that the type takes, with its cost and the doubt about it."""
        query, is_open = self._query, takes_any_name(slot_type, self._library)
        return [
            (at, end, max(cost - VALUE_COST * (end - at), -3) / 20, doubt)
            for at in range(query.start, query.end)
            if query.keys[at] not in FILLER
            for end, cost, value in query.matcher.read(slot_type, at)
            if end > at and (doubt := query.doubt(at, end, value, is_open)) is not None
        ]
