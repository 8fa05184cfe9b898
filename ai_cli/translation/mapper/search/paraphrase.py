"""Whether a request says just what a description of an operation says, so that it can be answered."""

from collections.abc import Container, Sequence

from ai_cli.translation.mapper.search.matches import Match
from ai_cli.translation.mapper.search.query import EVERY, positions
from ai_cli.translation.mapper.search.terms import Sameness, terms_of

# Terms can't tell "duplicates in files" from "duplicate files", so they never settle a loss of content.
_LOSSY = frozenset(("delete", "edit", "move", "write"))
_DIRECTIONS = frozenset(("to", "into", "onto", "from", "with", "as", "than"))
_Outline = list[tuple[str, str]]  # each term, with its word's inflection


def is_meant(match: Match, actions: frozenset[str], command: str) -> bool:
    """`actions` are those of the command's clauses. The request's values must have their slots."""
    query, wording, is_users = match.query, match.wording, match.hit.operation.is_users
    only_shows, taken = actions == {"query"}, positions(wording.taken)
    links = [at - 1 for at in taken[only_shows:] if at and query.keys[at - 1] in _DIRECTIONS]
    is_unsure = wording.is_guess or not all(wording.read >> at & 1 for at in links)
    if not actions or (
        not is_users and (is_unsure or actions & _LOSSY or (query.corrected and not only_shows))
    ):
        return False
    same, nouns = query.library.same, match.slot_terms()
    labels = [
        at for at in query.content() if {at - 1, at + 1} & {*taken} and nouns.issuperset(query.terms[at])
    ]
    keys = [
        "" if at in taken or (at in labels and query.terms[at]) else key for at, key in enumerate(query.meant)
    ]
    # A program's name may be said or not, and so may "show".
    free = {term for _, _, term in terms_of(command.split()[:1], same)} | ({"show"} if only_shows else set())
    said = _outline(keys, same, free)
    implied = {term for at in labels for term in query.terms[at]} if wording.doubt and not is_users else nouns
    for phrase in (each.text.split() for each in match.hit.operation.phrases if each.text):
        described = _outline(phrase, same, free | (implied - {term for term, _ in said}))
        if only_shows:
            is_ordered = not _DIRECTIONS.isdisjoint((*keys, *phrase))
            is_same = _shows_the_same(said, described, "show" in query.wanted, is_ordered)
        else:
            is_same = said == described and EVERY.isdisjoint(keys) == EVERY.isdisjoint(phrase)
        if is_same and said:
            return True
    return False


def _outline(keys: Sequence[str], same: Sameness, left_out: Container[str]) -> _Outline:
    endings = ("ed", "able", "ing", "s")
    return [
        (term, next(filter(keys[end - 1].endswith, endings), ""))
        for _, end, term in terms_of(keys, same)
        if term not in left_out
    ]


def _shows_the_same(said: _Outline, described: _Outline, asks_to_see: bool, is_ordered: bool) -> bool:
    """Unless it asks to see, its first word must be just as in the description: "mount" is no "mounted"."""
    if not asks_to_see and said and said[0] not in described:
        return False
    first, second = ([term for term, _ in each] for each in (said, described))
    return first == second if is_ordered else sorted(first) == sorted(second)
