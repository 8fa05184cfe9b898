"""Slot types for rephrasings and refusals. Each gives a run of the request's words, as typed."""

from collections.abc import Iterator
from itertools import islice

from ai_cli.translation.mapper.grammar.matcher import FILLER, Match, Matcher, SlotType, of_class
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.slots.names import RESERVED, is_among, where

_QUALITIES, _STATES = "words:refusals.quality", "words:refusals.state"
_FEW = 4  # words
_DEFINITE = ("the", "my", "our")
_SET_NOUNS = ("files", "folders", "directories", "dirs", "symlinks", "links")


def _joins_values(matcher: Matcher, at: int) -> bool:
    kinds = ("number", "ordinal", "heading", "size")
    return matcher.keys[at] == "and" and any(matcher.read_past_filler(kind, at + 1) for kind in kinds)


def _run(matcher: Matcher, at: int, stops: tuple[str, ...]) -> Iterator[Match[str]]:
    if matcher.keys[at] != ",":
        for end in range(at + 1, len(matcher.words) + 1):
            if matcher.keys[end - 1] in stops and not _joins_values(matcher, end - 1):
                return
            if matcher.keys[end - 1] != ",":
                yield end, 0, matcher.movable(at, end)


def _fewest(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """Of two ways to divide a sentence, the one wins that gives this slot fewer words."""
    return ((end, 2 * (end - at), text) for end, _, text in _run(matcher, at, (",", "then")))


def _modifier(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """Words that say the same on either side of a path: they name no other, and no destination."""
    if matcher.keys[at - 1] in ("directory", "folder") and is_among(
        matcher.library, matcher.keys[at], "view"
    ):
        return  # "directory tree" is one noun
    for end, cost, text in matcher.texts("clause", at):
        if {"to", "into", "as", "it"}.isdisjoint(matcher.keys[at:end]) and not matcher.read("path", end - 1):
            yield end, cost, text


def _placeable(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """A clause that a place can follow. After "move a.txt to old", it would be taken for that of old."""
    for end, cost, text in matcher.texts("clause", at):
        keys = matcher.keys[at:end]
        has_destination = "to" in keys or "into" in keys
        if not (has_destination and any(matcher.read("terms:wording.carry", n) for n in range(at, end))):
            yield end, cost, text


def _bare_verb(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """With no article before it, which would make it a noun; nor "empty", which may describe one."""
    key, verbs = matcher.keys[at], matcher.library.keywords("words:wording.verb")
    if key in verbs and key != "empty" and matcher.keys[at - 1] not in FILLER:
        yield at + 1, 0, key


def _bare_set(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """As "all .pyc files". A place, a condition or an exception might hold for a second set too."""
    for end, _, files in of_class(Selection, matcher.read_past_filler("selection", at)):
        is_bare = (RESERVED - FILLER - {"all", "every"}).isdisjoint(matcher.keys[at:end])
        is_plain = files.tests and not (files.exclusions or files.order)
        if is_bare and is_plain and matcher.keys[end - 1] in _SET_NOUNS:
            yield end, 0, matcher.movable(at, end)


def _topic(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """A term that may be asked about: "a kernel" or "swap", but not "the kernel", a state or a file."""
    keys, library = matcher.keys, matcher.library
    for end in range(at + 1, len(keys)):
        key, text = keys[end - 1], matcher.words[end - 1].text
        if not key.replace("-", "").isalpha() or key in RESERVED or key in library.keywords(_QUALITIES):
            return
        if keys[at - 1] not in ("a", "an"):
            is_variable = text in (*matcher.env.place.env, "PATH")
            is_own = is_variable or keys[at - 1] in _DEFINITE or matcher.env.exists(text)
            is_state = key in library.keywords(_STATES) or key.endswith(("ed", "ing", "able"))
            if end > at + 1 or is_own or is_state or "-" in key:
                return
        yield end, 0, key


SLOT_TYPES: dict[str, SlotType] = {
    "words": lambda matcher, at: _run(matcher, at, ()),
    "clause": lambda matcher, at: _run(matcher, at, ("and", "then")),
    "part": lambda matcher, at: _run(matcher, at, ("and", "then", ",", "it", "them", "its", "their", "does")),
    "few": lambda matcher, at: islice(matcher.texts("part", at), _FEW),
    "fewest": _fewest,
    "asking": where("part", lambda matcher, at: matcher.read("words:words.report", at)),  # changes nothing
    "modifier": _modifier,
    "placeable": _placeable,
    "bare-verb": _bare_verb,
    "bare-set": _bare_set,
    "topic": _topic,
    "typed-new": lambda matcher, at: matcher.read("typed:newfile", at),
}
