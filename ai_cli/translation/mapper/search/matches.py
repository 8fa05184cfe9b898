"""How well an operation's wording fits a request, and which words it leaves unread."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.matcher import FILLER
from ai_cli.translation.mapper.search.binding import SETS, Binder, Given, Wording
from ai_cli.translation.mapper.search.blanks import KIND_OF_TYPE
from ai_cli.translation.mapper.search.operations import Hit, Operation, Phrase
from ai_cli.translation.mapper.search.query import EVERY, Query, positions
from ai_cli.translation.mapper.search.terms import terms_of
from ai_cli.translation.mapper.slots.names import is_among

_NO_HIT = Hit(0, 0, Operation("", (), (), "", "", 0, False), Phrase((), 1, ""))


class Signs(NamedTuple):
    """What speaks for or against a match. Most are shares, from 0 to 1."""

    likeness: float  # of the request and the nearest phrase
    recall: float  # of the request's terms, in all that is said of the operation
    described: float  # of a phrase, in the request and its values
    cover: float  # of the request, read
    verbatim: float  # of a description's words, small ones too, in the request as they are
    lost_verb: float  # its first word is unread
    lost_values: float
    doubt: float  # about its values
    stray_names: float  # bare words taken as names, though nothing that it reads leads up to them
    blanks: float
    guess: float
    behind: float  # the operation's best wording
    prior: float
    is_shortened: float
    widens: float  # it takes a set of files, and the request has no plural


# Fitted by `benchmarks/reach.py --fit`.
WEIGHTS = Signs(
    likeness=3.2,
    recall=6.2,
    described=0.6,
    cover=6.6,
    verbatim=1.5,
    lost_verb=-1.0,
    lost_values=-0.9,
    doubt=-2.8,
    stray_names=-1.7,
    blanks=-0.4,
    guess=-0.4,
    behind=-5.9,
    prior=-0.1,
    is_shortened=4.1,
    widens=-0.8,
)
# What tells a request from nonsense: evidence, in the units of a word's weight, and shares of the request.
_VALUE_EVIDENCE, _UNKNOWN_EVIDENCE, _LITTLE, _MUCH = 2, 1.2, 2, 4.5
_MOST, _ALIKE = 0.7, 0.6
_USERS_BONUS = 3  # for likeness to a description of their own


class Match:
    def __init__(self, query: Query, wording: Wording, hit: Hit = _NO_HIT, behind: float = 0) -> None:
        self.query, self.wording, self.hit = query, wording, hit
        self._given = [part for part in wording.parts if isinstance(part, Given)]
        self.blanks = [each for each in self._given if not each.end]
        self._exact = [phrase for phrase in hit.operation.phrases if phrase.text]
        self.is_shortened = hit is _NO_HIT
        self.pattern = "" if wording.has_typed_words else hit.operation.pattern  # that must read it
        self.unread = self._unread()
        self.signs = self._signs(behind)
        self.score = sum(sign * weight for sign, weight in zip(self.signs, WEIGHTS, strict=True))
        self.score += _USERS_BONUS * hit.likeness * hit.operation.is_users

    def slot_terms(self, filled_only: bool = False) -> set[str]:
        """What its values are called, as "port" is for 8080."""
        slots, library = [it for it in self._given if it.end or not filled_only], self.query.library
        kinds = " ".join(
            KIND_OF_TYPE.get(each.type, "").replace("path", "path file folder") for each in slots
        )
        names = (name for each in slots for name in each.slot.split("_") if is_among(library, name, "thing"))
        return {term for _, _, term in terms_of([*kinds.replace("new", "").split(), *names], library.same)}

    def _unread(self) -> list[int]:
        """The words that are neither in the wording nor in a description of the operation."""
        query, phrase = self.query, self.hit.phrase
        described = self.slot_terms().union(*(each.terms for each in self._exact))
        exceptions = query.library.keywords("words:search.exception")

        def is_described(at: int) -> bool:
            terms = query.terms[at]
            if query.keys[at] in exceptions:  # a description can't say what becomes of a value after it
                return phrase.text and {*terms} <= {*phrase.terms} and not self.wording.taken >> at
            return not (described.isdisjoint(terms) or query.unknown >> at & 1)

        return [at for at in query.content() if not (self.wording.read >> at & 1 or is_described(at))]

    def _signs(self, behind: float) -> Signs:
        query, wording, hit = self.query, self.wording, self.hit
        whole, term = query.weight(-1) or 1, query.library.term
        present = self.slot_terms(filled_only=True).union(query.wanted)
        shares = (
            sum(term(it).weight for it in each.terms if it in present) / each.weight
            for each in hit.operation.phrases
        )
        keys, texts = {*query.keys, "the"}, (each.text.split() for each in self._exact)
        cover = 1 - sum(query.weights[at] for at in self.unread) / whole
        recall = cover / 2 if self.is_shortened else hit.recall
        return Signs(
            likeness=hit.likeness,
            recall=recall,
            described=max(shares, default=0),
            cover=cover,
            verbatim=max((sum(map(keys.__contains__, it)) / len(it) for it in texts), default=0),
            lost_verb=any(at in self.unread and query.is_bare(at) for at in query.content()[:1]),
            lost_values=sum(query.values >> at & 1 and not query.is_bare(at) for at in self.unread),
            doubt=wording.doubt / whole,
            stray_names=sum(map(self._is_stray, positions(wording.taken & query.unknown))),
            blanks=len(self.blanks),
            guess=wording.is_guess,
            behind=behind / whole,
            prior=hit.operation.prior,
            is_shortened=self.is_shortened,
            widens=self._takes_several() and not query.has_plural(),
        )

    def _takes_several(self) -> bool:
        return any(it.type in SETS for it in self._given) or not {*self.wording.parts}.isdisjoint(
            ("files", *EVERY)
        )

    def is_plausible(self) -> bool:
        """Whether enough of the request points to it, as a share or outright. Any word could be a name."""
        query = self.query
        values = sum(not query.is_bare(at) for at in positions(self.wording.taken & query.values))
        evidence = self.signs.recall * sum(query.wanted.values()) + values * _VALUE_EVIDENCE
        names = sum(query.weights[at] for at in positions(self.wording.taken) if query.is_bare(at))
        share = self.signs.cover - names / (query.weight(-1) or 1) / 2
        is_evident = evidence - _UNKNOWN_EVIDENCE * sum(map(query.is_bare, positions(query.unknown))) >= _MUCH
        return is_evident or (evidence >= _LITTLE and share >= _MOST and self.signs.likeness >= _ALIKE)

    def _is_stray(self, at: int) -> bool:
        before = at - 1 - (self.query.keys[at - 1] in FILLER)
        is_led = before < self.query.start or self.wording.read >> before & 1 or self.query.terms[before]
        return self.query.is_bare(at) and (before in self.unread or not is_led)

    def deletes_unasked(self, actions: frozenset[str]) -> bool:
        verbs = self.query.library.keywords("words:search.deletion")
        is_asked = "delete" in self.query.wanted or any(key in verbs for key in self.query.meant)
        return "delete" in actions and not (is_asked or self.is_shortened or self.hit.operation.is_users)

    def leaves_a_limit(self, unread: list[int]) -> bool:
        """Whether one of these words may spare something, or narrow the files that the command names."""
        names = ("exception", "condition") if self.wording.taken and not self.blanks else ("exception",)
        limits = [self.query.library.keywords(f"words:search.{name}") for name in names]
        first = next((at for at, key in enumerate(self.query.keys) if any(key in it for it in limits)), None)
        return first is not None and any(at >= first for at in unread)


def matches(hit: Hit, query: Query, binder: Binder) -> Iterator[Match]:
    """An operation's two best wordings, since the grammar may not read the first."""
    forms = list(map(query.library.form, hit.operation.forms))
    wordings = binder.wordings(forms)
    if wordings and any(misused := (_denied(query, wordings[0]), _describing(query, wordings[0], hit))):
        wordings = Binder(query, *misused).wordings(forms)
    wordings = [wording for wording in wordings if not _invents_an_exception(query, wording)]
    for wording in wordings[:2]:
        yield Match(query, wording, hit, binder.gain(wordings[0]) - binder.gain(wording))


def _describing(query: Query, wording: Wording, hit: Hit) -> int:
    """The lone words that it takes for values, though they describe the operation: "text" in "strip text"."""
    lone = (part.start for part in wording.parts if isinstance(part, Given) and part.end == part.start + 1)
    described = (
        at for at in lone if query.is_bare(at) and not {*query.terms[at]}.isdisjoint(hit.phrase.terms)
    )
    return sum(1 << at for at in described) if hit.phrase.text else 0


def _invents_an_exception(query: Query, wording: Wording) -> bool:
    """Whether it puts a value after "except" or "not", where the request has no such word before it."""
    negations, exceptions = (query.library.keywords(f"words:search.{it}") for it in ("negation", "exception"))
    return any(
        not any(key in exceptions for key in query.keys[: part.start])
        for at, part in enumerate(wording.parts)
        if isinstance(part, Given)
        and part.end
        and any(it in negations for it in wording.parts[max(at - 2, 0) : at])
    )


def _denied(query: Query, wording: Wording) -> int:
    """The words after a negation that it passes over, if it uses any: "hidden" in "not hidden"."""
    negations, denied = query.library.keywords("words:search.negation"), 0
    for at, key in enumerate(query.keys):
        if key in negations and not wording.read >> at & 1:
            end = next(n for n in count(at + 1) if query.keys[n] in (",", "\n", "and", "then"))
            denied |= (1 << end) - (1 << at)
    return denied if denied & wording.read else 0
