"""Keeps back a choice that would change what the request doesn't ask to have changed."""

from collections.abc import Sequence
from itertools import count, pairwise

from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.matcher import FILLER
from ai_cli.translation.mapper.grammar.verbs import plain_verb
from ai_cli.translation.mapper.search.matches import Match, leads
from ai_cli.translation.mapper.search.query import EVERY, positions
from ai_cli.translation.mapper.search.terms import stem
from ai_cli.translation.mapper.slots.names import RESERVED

LOSSY = frozenset(("delete", "edit", "move", "write"))
_PLACES = frozenset(("in", "inside", "within", "on", "from", "of", "between", "under"))
_PRONOUNS = frozenset(("them", "those", "these", "ones"))
_TOWARDS = ("to", "into", "onto", "as", "over")


def is_harmful(match: Match, unread: list[int], actions: frozenset[str], explanation: str) -> bool:
    """`actions` are those of its clauses. Where they don't say what it does, its explanation's verb does."""
    query, verb = match.query, explanation.partition(" ")[0].lower()
    if actions == {"query"} or (
        actions <= {"query", "opaque"} and verb in query.library.search_words("shows")
    ):
        return False
    is_opaque = "opaque" in actions or not actions
    deletes = "delete" in actions or (is_opaque and verb in query.library.search_words("deletes"))
    destroys = bool(actions & LOSSY) or (is_opaque and verb not in query.library.search_words("adds"))
    if _swaps_values(match) or _is_unasked(match, unread, deletes, bool(actions & LOSSY)):
        return True
    if (destroys or not match.blanks) and _takes_from_a_remark(match):
        return True
    if destroys and (_misses_a_limit(match, unread) or _widens(match) or _drops_a_pronoun(match)):
        return True
    # "Keep" and "only" have other uses, which matter less while the user is still to name all that it takes.
    is_open = match.blanks and not (destroys or match.is_several or match.wording.taken)
    exceptions = query.library.search_words("spares" if is_open else "exception")
    first = next((at for at, key in enumerate(query.keys) if key in exceptions), query.end)
    return any(at >= first for at in unread)


def _is_unasked(match: Match, unread: list[int], deletes: bool, is_lossy: bool) -> bool:
    query, library = match.query, match.query.library
    if match.is_own_words or match.hit.operation.is_users:
        return False
    if _asks_to_see(query.meant[query.start : query.end], library):
        return deletes or not _asks_to_see(match.hit.phrase.text.split(), library)
    deletions = [
        at
        for at, key in enumerate(query.meant)
        if key in library.search_words("deletion")
        or (stem("delete") in query.terms[at] and not key.endswith("ed"))
    ]
    verbs = {term for phrase in match.hit.operation.phrases for term in phrase.terms[:1]}
    if deletions and (deletes or stem("delete") in verbs):
        return False
    if deletes:
        return verbs.isdisjoint(list(query.wanted)[:1])
    if query.start in deletions and query.start in unread and len(unread) > 1:
        return True
    # Nouns alone lead from "errors per day in app.log" to saving errors in app.log.
    return bool(is_lossy and unread and match.wording.taken and verbs.isdisjoint(query.wanted))


def _asks_to_see(keys: Sequence[str], library: Library) -> bool:
    """Whether it opens as a question does, and no order follows."""
    keys, verbs = [key for key in keys if key not in FILLER - {","}], library.keywords("words:wording.verb")
    orders = (plain_verb(key, library) for link, key in pairwise(keys) if link in ("and", "then", ",", "to"))
    is_question = bool(keys) and keys[0] in library.search_words("question") and keys[1:2] != ["out"]
    return is_question and not any(key in verbs for key in orders)


def _takes_from_a_remark(match: Match) -> bool:
    """Whether it reads only a value after the last pause, which may well be spared: "…; I need a.txt"."""
    query, wording = match.query, match.wording
    pause = max((at for at in range(query.start + 1, query.end) if query.keys[at] == ","), default=0)
    if not (pause and wording.taken >> pause + 1) or query.words[pause].text == ":":
        return False
    is_list = query.words[pause].text == "," and wording.taken >> pause - 1 & 1
    return not (is_list or (wording.read & ~wording.taken) >> pause + 1)


def _misses_a_limit(match: Match, unread: list[int]) -> bool:
    """There are too many ways to narrow an order to list them, so this goes by where a word stands."""
    query = match.query
    if match.blanks and not match.is_several:  # the user is still to name what it acts on
        return False
    limits = {",", *query.library.search_words("condition"), *(() if match.blanks else EVERY)}
    start = next((at for at in query.content() if at not in unread), query.start)
    if any(at > start and query.keys[at + 1] == "files" for at in unread):  # "the python files"
        return True
    targets = match.wording.read if match.is_own_words else match.wording.taken
    if targets and not match.blanks:
        # What describes its targets or says where: "the ugly .txt files", "on odd lines".
        before = (query.keys[at - 1 - (query.keys[at - 1] in FILLER)] for at in unread)
        if any(start < at < targets.bit_length() for at in unread) or not _PLACES.isdisjoint(before):
            return True
    first = next((at for at in range(start, query.end) if query.keys[at] in limits), query.end)
    untagged = (at for at in unread if match.hit.operation.tags.isdisjoint(query.terms[at]))
    names = [
        at for at in positions(query.values) if not query.is_bare(at) or (at > start and not match.given)
    ]
    return any(at >= first or at in names for at in untagged)


def _drops_a_pronoun(match: Match) -> bool:
    """ "Delete the ones older than a week" is about files that were spoken of before, and not about all."""
    query = match.query
    words = [key for key in query.keys[query.start : query.end] if key not in FILLER]
    has_targets = match.is_several or not match.blanks
    return has_targets and not (match.is_own_words or _PRONOUNS.isdisjoint(words[1:3]))


def _widens(match: Match) -> bool:
    """Whether the request speaks of one such thing, and the operation only of several."""
    query = match.query
    described = (key for phrase in match.hit.operation.phrases for key in phrase.text.split())
    said = set(described if match.given else match.wording.parts)
    for at in (at for at in range(query.start, query.end) if query.keys[at] in ("a", "an", "one")):
        noun = query.keys[next(n for n in count(at) if query.keys[n + 1] in RESERVED)]
        if noun not in said and said & {noun + "s", noun + "es"}:
            return not query.has_plural()
    return False


def _swaps_values(match: Match) -> bool:
    """Whether it sends something to a value that the request takes from, or names first with no "to"."""
    latest = 0
    for start, said, worded in leads(match.query, match.wording):
        if worded in _TOWARDS and (said == "from" or (start < latest and said not in RESERVED)):
            return True
        if worded == "from" and said in _TOWARDS:
            return True
        latest = max(latest, start)
    return False
