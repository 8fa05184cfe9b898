"""An operation's wordings for a request, and the words that each leaves unread."""

from collections.abc import Iterator
from itertools import count, pairwise

from ai_cli.translation.mapper.search.binding import SETS, Binder, Given, Wording
from ai_cli.translation.mapper.search.blanks import KIND_OF_TYPE
from ai_cli.translation.mapper.search.operations import Hit, Operation, Phrase
from ai_cli.translation.mapper.search.query import EVERY, Query
from ai_cli.translation.mapper.search.terms import terms_of
from ai_cli.translation.mapper.slots.names import is_among

_EXCEPT = ("apart from", "aside from", "other than", "save for")


def own_hit(likeness: float = 0, ending: str = "") -> Hit:
    """For a wording in the request's own words, which is of no operation."""
    return Hit(likeness, 0, Operation("", (), (), frozenset(), ending, False), Phrase((), 1, ""))


_NO_HIT = own_hit()


class Match:
    def __init__(self, query: Query, wording: Wording, hit: Hit = _NO_HIT, behind: float = 0) -> None:
        self.query, self.wording, self.hit = query, wording, hit
        self.behind = behind  # the operation's best wording, in gain
        self.given = [part for part in wording.parts if isinstance(part, Given)]
        self.blanks = [each for each in self.given if not each.end]
        self._exact = [phrase for phrase in hit.operation.phrases if phrase.text]
        self.is_own_words = not hit.operation.forms
        self.pattern = "" if wording.has_typed_words else hit.operation.pattern  # that must read it
        self.unread = self._unread()
        keywords = [part for part in wording.parts if isinstance(part, str)]
        self.is_several = (
            any(each.type in SETS for each in self.given)
            or any(is_among(query.library, key, "things") for key in keywords)
            or not EVERY.isdisjoint((*keywords, *hit.phrase.text.split()))
        )

    def slot_terms(self) -> set[str]:
        """What its values are called, as "port" is for 8080."""
        slots, library = self.given, self.query.library
        kinds = " ".join(
            KIND_OF_TYPE.get(each.type, "").replace("path", "path file folder") for each in slots
        )
        names = (name for each in slots for name in each.slot.split("_") if is_among(library, name, "thing"))
        return {term for _, _, term in terms_of([*kinds.replace("new", "").split(), *names], library.same)}

    def unread_by(self, command: str) -> list[int]:
        """No description can stand for a format that the command doesn't make."""
        query = self.query
        lacked = {each[1:] for each in query.new_endings if each[1:] not in command.lower()}
        described = (
            at for at in query.content() if query.keys[at] in lacked and not self.wording.read >> at & 1
        )
        written = {word.strip(".'").lower() for word in command.split()} - {""}
        return sorted({at for at in (*self.unread, *described) if query.keys[at].strip(".") not in written})

    def _unread(self) -> list[int]:
        """The words that are neither in the wording nor in a description of the operation."""
        query, phrase = self.query, self.hit.phrase
        described = self.slot_terms().union(*(each.terms for each in self._exact))
        exceptions = query.library.search_words("exception")
        asks_for_file = any(KIND_OF_TYPE.get(each.type) in ("file", "path") for each in self.blanks)

        def is_described(at: int) -> bool:
            terms = query.terms[at]
            if asks_for_file and query.unnamed and query.unnamed.start < at < query.unnamed.end:
                return True
            if query.keys[at] in exceptions:  # a description can't say what becomes of a value after it
                denied = [after for term, after in pairwise(phrase.terms) if term in terms]
                is_same = {*terms} <= {*phrase.terms} and query.wanted.keys() >= {*denied}
                return bool(phrase.text) and is_same and not self.wording.taken >> at
            return not (described.isdisjoint(terms) or query.unknown >> at & 1)

        return [at for at in query.content() if not (self.wording.read >> at & 1 or is_described(at))]


def matches(hit: Hit, query: Query, binder: Binder) -> Iterator[Match]:
    """An operation's two best wordings, since the grammar may not read the first."""
    forms = list(map(query.library.form, hit.operation.forms))
    wordings = binder.wordings(forms)
    if wordings and any(misused := (_denied(query, wordings[0]), _describing(query, wordings[0], hit))):
        wordings = Binder(query, *misused).wordings(forms)
    wordings = [wording for wording in wordings if not _reverses_an_exception(query, wording)]
    for wording in wordings[:2]:
        yield Match(query, wording, hit, binder.gain(wordings[0]) - binder.gain(wording))


def _describing(query: Query, wording: Wording, hit: Hit) -> int:
    """The lone words that it takes for values, though they describe the operation: "text" in "strip text"."""
    lone = (part.start for part in wording.parts if isinstance(part, Given) and part.end == part.start + 1)
    described = (
        at for at in lone if query.is_bare(at) and not {*query.terms[at]}.isdisjoint(hit.phrase.terms)
    )
    return sum(1 << at for at in described) if hit.phrase.text else 0


def leads(query: Query, wording: Wording) -> Iterator[tuple[int, str, str]]:
    """Where each value starts, and the word that leads up to it in the request and in the wording."""
    library, passed = query.library, query.library.search_words("between")

    def lead(keys: list[str]) -> str:
        for before, key in reversed([*pairwise(["", *keys])]):
            if f"{before} {key}" in _EXCEPT:
                return "except"
            if key not in passed and not is_among(library, key, "thing", "things"):
                return key
        return ""

    for at, part in enumerate(wording.parts):
        if isinstance(part, Given) and part.end:
            said = [key for n, key in enumerate(query.keys[: part.start]) if not wording.taken >> n & 1]
            yield part.start, lead(said), lead([it for it in wording.parts[:at] if isinstance(it, str)])


def _reverses_an_exception(query: Query, wording: Wording) -> bool:
    """Whether it has a spared name as its target, or spares one that the request doesn't."""
    spares, exceptions = (query.library.search_words(it) for it in ("spares", "exception"))
    return any(
        (said in spares and worded not in exceptions) or (worded in spares and said not in exceptions)
        for _, said, worded in leads(query, wording)
    )


def _denied(query: Query, wording: Wording) -> int:
    """The words after a negation that it passes over, if it uses any: "hidden" in "not hidden"."""
    negations, denied = query.library.search_words("negation"), 0
    for at, key in enumerate(query.keys):
        if key in negations and not wording.read >> at & 1:
            end = next(n for n in count(at + 1) if query.keys[n] in (",", "\n", "and", "then"))
            denied |= (1 << end) - (1 << at)
    return denied if denied & wording.read else 0
