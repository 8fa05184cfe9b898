"""Scores a match by a weighted sum of signs, and tells a request from nonsense."""

from itertools import pairwise
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.matcher import FILLER
from ai_cli.translation.mapper.search.matches import Match
from ai_cli.translation.mapper.search.query import positions
from ai_cli.translation.mapper.slots.names import RESERVED


class Signs(NamedTuple):
    """What speaks for or against a match. Most are shares, from 0 to 1."""

    likeness: float  # of the request and the nearest phrase
    recall: float  # of the request's terms, in all that is said of the operation
    cover: float  # of the request, read
    tagged: float  # of the request, unread but among the tags
    verbatim: float  # of a description's words, small ones too, in the request as they are
    lost_verb: float  # the request's first word is unread
    lost_values: float
    doubt: float  # about its values
    stray_names: float  # bare words taken as names, though nothing that it reads leads up to them
    blanks: float
    guess: float
    behind: float  # the operation's best wording
    is_own_words: float
    widens: float  # it takes a set of things, and the request has no plural
    negates: float  # it says "not", and the request doesn't
    reverses: float  # a noun has "from" in the request and "to" in the phrase, or the other way round


# From `benchmarks/reach.py --fit`. The signs that are too rare to fit, such as `negates`, are set by hand.
WEIGHTS = Signs(
    likeness=4.3,
    recall=4.2,
    cover=7.4,
    tagged=8.3,
    verbatim=3.9,
    lost_verb=-0.8,
    lost_values=-1.3,
    doubt=-5.6,
    stray_names=-1.5,
    blanks=-0.2,
    guess=-0.6,
    behind=-5.9,
    is_own_words=3.2,
    widens=-0.8,
    negates=-1.5,
    reverses=-2.6,
)
_USERS_BONUS = 3  # for likeness to a description of their own
# Evidence is in the units of a word's weight.
_VALUE_EVIDENCE, _UNKNOWN_EVIDENCE, _LITTLE, _MUCH = 2, -1.2, 2, 4.5
_UNKNOWN_THING_EVIDENCE = -2  # "the bathroom" is no name, but a thing that no operation deals with
_BEFORE_NOUN = ("a", "an", "the", "my", "your")
_MOST, _ALIKE = 0.7, 0.6


class Scored(NamedTuple):
    score: float
    signs: Signs
    match: Match

    @property
    def is_plausible(self) -> bool:
        """Whether enough of the request points to it, outright or as a share. Any word could be a name."""
        query, taken = self.match.query, positions(self.match.wording.taken)
        if self.match.is_own_words:  # the grammar must read all the words that are kept
            return query.weight(self.match.wording.read & ~query.unknown) >= _MUCH
        values = sum(query.values >> at & 1 and not query.is_bare(at) for at in taken)
        evidence = self.signs.recall * sum(query.wanted.values()) + values * _VALUE_EVIDENCE
        unknown = [at for at in (*positions(query.unknown), *query.corrected) if query.is_bare(at)]
        things = sum(query.keys[at - 1] in _BEFORE_NOUN and query.keys[at + 1] in RESERVED for at in unknown)
        evidence += _UNKNOWN_THING_EVIDENCE * things
        if evidence + _UNKNOWN_EVIDENCE * len(unknown) >= _MUCH:
            return True
        share = self.signs.cover - query.share({*filter(query.is_bare, taken), *query.corrected}) / 2
        return evidence >= _LITTLE and share >= _MOST and self.signs.likeness >= _ALIKE


def scored(match: Match) -> Scored:
    signs, hit = _signs(match), match.hit
    score = sum(sign * weight for sign, weight in zip(signs, WEIGHTS, strict=True))
    return Scored(score + _USERS_BONUS * hit.likeness * hit.operation.is_users, signs, match)


def _signs(match: Match) -> Signs:
    query, wording, hit, unread = match.query, match.wording, match.hit, match.unread
    library, keys, phrase = query.library, {*query.keys, "the"}, hit.phrase.text.split()
    phrases = hit.operation.phrases
    texts = (each.text.split() for each in phrases if each.text)
    negations, exceptions = (library.search_words(it) for it in ("negation", "exception"))
    cover, whole = 1 - query.share(unread), query.weight(-1) or 1
    return Signs(
        likeness=hit.likeness,
        recall=cover / 2 if match.is_own_words else hit.recall,
        cover=cover,
        tagged=query.share(at for at in unread if not hit.operation.tags.isdisjoint(query.terms[at])),
        verbatim=max((sum(map(keys.__contains__, text)) / len(text) for text in texts), default=0),
        lost_verb=any(at in unread and query.is_bare(at) for at in query.content()[:1]),
        lost_values=sum(query.values >> at & 1 and not query.is_bare(at) for at in unread),
        doubt=wording.doubt / whole,
        stray_names=sum(_is_stray(match, at) for at in positions(wording.taken & query.unknown)),
        blanks=len(match.blanks),
        guess=wording.is_guess,
        behind=match.behind / whole,
        is_own_words=match.is_own_words,
        widens=match.is_several and not query.has_plural(),
        negates=any(it in negations for it in (*phrase, *wording.parts))
        and not any(it in exceptions for it in keys),
        reverses=any(_after(query.keys, a) & _after(phrase, b) for a, b in (("from", "to"), ("to", "from"))),
    )


def _is_stray(match: Match, at: int) -> bool:
    query = match.query
    before = at - 1 - (query.keys[at - 1] in FILLER)
    is_led = before < query.start or match.wording.read >> before & 1 or query.terms[before]
    return query.is_bare(at) and (before in match.unread or not is_led)


def _after(keys: list[str], preposition: str) -> set[str]:
    words = [key for key in keys if key not in FILLER]
    return {following for key, following in pairwise(words) if key == preposition}
