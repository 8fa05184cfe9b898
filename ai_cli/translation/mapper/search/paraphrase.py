"""Whether a request says just what a description of an operation says, so that it can be answered."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from ai_cli.translation.mapper.search.harm import LOSSY
from ai_cli.translation.mapper.search.matches import Match, leads
from ai_cli.translation.mapper.search.query import EVERY, positions
from ai_cli.translation.mapper.search.terms import Sameness, terms_of

_DIRECTIONS = frozenset(("to", "into", "onto", "from", "with", "as", "than"))
_ORDERED = _DIRECTIONS | {"without", "not", "no"}
_PLACES = frozenset(("in", "on", "at", "under", "for", "by"))
_LINKS = ("of", "in", "without")
_INDEFINITE = frozenset(("a", "an"))
_LEAST_SAID = 4  # the weight of an order's words, less its values: "make" alone says too little
_INFLECTIONS = ("ed", "able", "ing", "s")


class _Word(NamedTuple):
    term: str
    inflection: str
    is_indefinite: bool
    is_one: bool  # as in "this bucket"
    follows_a_link: bool  # it stands after "of", "in" or "without"


def is_kept(match: Match) -> bool:
    """Whether, apart from its values, the request is a description of the user's own, word for word."""
    query, operation = match.query, match.hit.operation
    keys = (query.keys[at] for at in range(query.start, query.end) if not match.wording.taken >> at & 1)
    said = " ".join(key for key in keys if key not in ("", ","))
    if not (operation.is_users and any(said == each.text for each in operation.phrases if each.text)):
        return False
    # A description has no slots, so the values' order or the words before them must say which is which.
    values = list(leads(query, match.wording))
    return values == sorted(values) or sum(typed != worded for _, typed, worded in values) < 2


def is_meant(match: Match, actions: frozenset[str], command: str) -> bool:
    """`actions` are those of the command's clauses."""
    query, only_shows, taken = match.query, actions == {"query"}, positions(match.wording.taken)
    keys = ["" if at in taken else key for at, key in enumerate(query.meant)]
    texts = [each.text.split() for each in match.hit.operation.phrases if each.text]
    # Terms can't tell "duplicates in files" from "duplicate files", so they never settle a loss of content.
    if actions & LOSSY or _is_unsure(match, only_shows):
        return False
    same, nouns = query.library.same, match.slot_terms()
    program = {term for _, _, term in terms_of(command.split()[:1], same)}
    for at in query.content():  # a value's label, as in "port 80", and the program's name may be said or not
        is_label = {at - 1, at + 1} & {*taken} and nouns.issuperset(query.terms[at])
        keys[at] = "" if is_label and query.terms[at] else keys[at]
    small = {
        key for at, key in enumerate(keys) if key and not (query.terms[at] or match.wording.read >> at & 1)
    }
    small = {key for key in small if key not in query.library.search_words("idle")}
    free = (program & {*query.wanted}) | ({"show"} if only_shows else set())
    said = _outline(keys, same, free)
    for text in filter(small.issubset, texts) if said else ():
        described = _outline(text, same, free | (nouns - {word.term for word in said}))
        if only_shows:
            if _shows_the_same(said, described, "show" in query.wanted, not _ORDERED.isdisjoint(keys + text)):
                return True
        elif [it[:2] for it in said] == [it[:2] for it in described] and EVERY.isdisjoint(
            keys
        ) == EVERY.isdisjoint(text):
            return True
    return False


def _is_unsure(match: Match, only_shows: bool) -> bool:
    """About an option, a value, which slot a value is for, or an order's typo or vague verb."""
    query, wording = match.query, match.wording
    taken = [at for at in positions(wording.taken) if at]
    links = [at - 1 for at in taken[only_shows:] if query.keys[at - 1] in _DIRECTIONS]
    if not _INDEFINITE.isdisjoint(query.keys):  # in "install a program in docs", docs is no program
        links += [at - 1 for at in taken if query.keys[at - 1] in _DIRECTIONS | _PLACES]
    is_loose = not all(wording.read >> at & 1 for at in links) or (query.corrected and not only_shows)
    is_thin = not only_shows and query.weight(~wording.taken) < _LEAST_SAID
    return bool(wording.is_guess or wording.doubt or is_loose or is_thin)


def _outline(keys: Sequence[str], same: Sameness, left_out: Container[str]) -> list[_Word]:
    link = next((at for at, key in enumerate(keys) if key in _LINKS), len(keys))
    return [
        _Word(
            term,
            next(filter(keys[end - 1].endswith, _INFLECTIONS), ""),
            keys[start - 1] in _INDEFINITE,
            keys[start - 1] in ("this", "that", "one", "single"),
            start > link,
        )
        for start, end, term in terms_of(keys, same)
        if term not in left_out
    ]


def _shows_the_same(said: list[_Word], described: list[_Word], asks_to_see: bool, is_ordered: bool) -> bool:
    """ "A file" is no "files". Unless it asks to see, "mount" is an order, and no "mounted"."""
    if any(word.is_indefinite and word[:3] not in (it[:3] for it in described) for word in said):
        return False
    if any(word.is_one and word[:2] not in (it[:2] for it in described) for word in said):
        return False
    linked = [{word.term for word in each if word.follows_a_link} for each in (said, described)]
    if all(linked) and linked[0].isdisjoint(linked[1]):  # "files in folders" are no "folders of files"
        return False
    if not asks_to_see and said[0][:2] not in (word[:2] for word in described):
        return False
    first, second = ([word.term for word in each] for each in (said, described))
    return first == second if is_ordered else sorted(first) == sorted(second)
