"""Puts a request in the passive as an order: "a.txt is to be sorted" is "sort a.txt".

Only the words that say that something is to be done are left out. A statement, such as "a.txt is
deleted", is no order, unless its verb only shows something. The words are in `passives.toml`.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.matcher import FILLER, Matcher
from ai_cli.translation.mapper.grammar.verbs import verb_of_participle

_RELATIVES = ("that", "which", "who")
_QUESTIONS = ("what", "which", "who", "where", "when", "how", "whether", "if")
_PARTICLES = ("up", "out", "back", "down", "off", "away")
_PLURAL = frozenset(("are", "need", "have", "all", "each", "every", "files", "directories", "folders"))
_AFTER_PREFIX = (", and", ",", "and", "then")
_BETWEEN_SENTENCES = (", and", "and", "then", ",")
_SIGNS = frozenset(("be", "is", "are", "were", "needs", "need", "get", "gets"))


class _Passive(NamedTuple):
    """As "should be backed up", whose order starts with "back up"."""

    start: int
    end: int
    verb: str


def as_orders(matcher: Matcher) -> str | None:
    """None unless the request has a passive, and each has a subject."""
    if _SIGNS.isdisjoint(matcher.keys):
        return None
    at, auxiliary = _after_frame(matcher)
    passives = list(_passives(matcher, at, auxiliary))
    if not passives:
        return None
    has_prefix = _ends(matcher, "no-subject", at)
    subjects = [_last_boundary(matcher, at, passives[0].start, _AFTER_PREFIX) if has_prefix else at]
    subjects += [_last_boundary(matcher, a.end, b.start, _BETWEEN_SENTENCES) for a, b in pairwise(passives)]
    parts = [matcher.movable(at, subjects[0])]
    for passive, subject, end in zip(passives, subjects, [*subjects[1:], len(matcher.words)], strict=True):
        if subject == passive.start or _ends(matcher, "no-subject", subject):
            return None
        parts += _order(matcher, subject, passive, end)
    return " ".join(filter(None, parts))


def _ends(matcher: Matcher, word_class: str, at: int) -> dict[int, int]:
    return matcher.ends(f"words:wording_voice.{word_class}", at)


def _after_frame(matcher: Matcher) -> tuple[int, str]:
    """Where the subject starts, and the auxiliaries that the frame allows: "I want it to be…"."""
    openings = sorted({0, *matcher.ends("words:words.opening", 0)}, reverse=True)
    for at in openings:
        if wishes := _ends(matcher, "wish", at):
            return max(wishes), "wished"
    return openings[0], "duty"


def _passives(matcher: Matcher, start: int, auxiliary: str) -> Iterator[_Passive]:
    """Those of the main clauses. A plain "is shown" counts only if there is no other."""
    keys, found = matcher.keys, 0
    for word_class in (auxiliary, "plain"):
        for at in range(start + 1, len(matcher.words) - 1):
            if at < found or keys[at] in FILLER or keys[at - 1] in _RELATIVES:
                continue
            for end in _ends(matcher, word_class, at):
                if verb := _verb(matcher, end, only_shows=word_class == "plain"):
                    found = end + 1 + (keys[end + 1] in _PARTICLES and keys[end + 2] not in ("to", "of"))
                    yield _Passive(at, found, " ".join((verb, *keys[end + 1 : found])))
                    break
        if found:
            return


def _verb(matcher: Matcher, at: int, only_shows: bool) -> str | None:
    if _ends(matcher, "wanted", at):
        return "i need"
    if matcher.keys[at] == "called" or (only_shows and not _ends(matcher, "shown", at)):
        return None
    return verb_of_participle(matcher.keys[at], matcher.library)


def _last_boundary(matcher: Matcher, start: int, end: int, boundaries: tuple[str, ...]) -> int:
    """Where the last sentence of these words starts, or `end` if there is no telling."""
    keys = matcher.keys
    for boundary in map(str.split, boundaries):
        for at in range(end - 1, start + len(boundary) - 1, -1):
            if keys[at - len(boundary) : at] == boundary:
                return at + (keys[at] == "then")
    return end


def _order(matcher: Matcher, subject: int, passive: _Passive, end: int) -> Iterator[str]:
    keys = matcher.keys
    yield passive.verb
    # In "it must be determined how…", the pronoun stands for what follows.
    if keys[subject : passive.start] != ["it"] or keys[passive.end] not in _QUESTIONS:
        yield matcher.movable(subject, passive.start)
    pronoun = "it" if _PLURAL.isdisjoint(keys[subject : passive.start + 1]) else "them"
    done = passive.end
    for at in range(passive.end + 1, end):
        if keys[at - 1] in ("and", "then") and (verb := verb_of_participle(keys[at], matcher.library)):
            yield from (matcher.movable(done, at), verb, pronoun)
            done = at + 1
    yield matcher.movable(done, end)
