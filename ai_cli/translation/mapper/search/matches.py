"""An operation's wording for a request, the words that it leaves unread, and what rules it out."""

from collections.abc import Iterator
from itertools import count

from ai_cli.translation.mapper.search.binding import Binder, Given, Wording
from ai_cli.translation.mapper.search.blanks import KIND_OF_TYPE
from ai_cli.translation.mapper.search.operations import Hit, Operation, Phrase
from ai_cli.translation.mapper.search.query import Query
from ai_cli.translation.mapper.search.terms import stem, terms_of
from ai_cli.translation.mapper.slots.names import is_among

_NO_HIT = Hit(0, 0, Operation("", (), (), frozenset(), "", False), Phrase((), 1, ""))


class Match:
    def __init__(self, query: Query, wording: Wording, hit: Hit = _NO_HIT, behind: float = 0) -> None:
        self.query, self.wording, self.hit = query, wording, hit
        self.behind = behind  # the operation's best wording, in gain
        self.given = [part for part in wording.parts if isinstance(part, Given)]
        self.blanks = [each for each in self.given if not each.end]
        self._exact = [phrase for phrase in hit.operation.phrases if phrase.text]
        self.is_shortened = hit is _NO_HIT
        self.pattern = "" if wording.has_typed_words else hit.operation.pattern  # that must read it
        self.unread = self._unread()

    def slot_terms(self) -> set[str]:
        """What its values are called, as "port" is for 8080."""
        slots, library = self.given, self.query.library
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
                return bool(phrase.text) and {*terms} <= {*phrase.terms} and not self.wording.taken >> at
            return not (described.isdisjoint(terms) or query.unknown >> at & 1)

        return [at for at in query.content() if not (self.wording.read >> at & 1 or is_described(at))]

    def deletes_unasked(self, actions: frozenset[str]) -> bool:
        verbs = self.query.library.keywords("words:search.deletion")
        is_asked = stem("delete") in self.query.wanted or any(key in verbs for key in self.query.meant)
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
