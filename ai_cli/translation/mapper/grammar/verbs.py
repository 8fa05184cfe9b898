"""The forms of a verb: "counts", "zipping" and "written" are read as the ones that the patterns have."""

from collections.abc import Container, Iterator
from itertools import pairwise

from ai_cli.translation.intent.words import Word
from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.grammar.spelling import keyword_meant

_VERBS = "words:wording.verb"
_BEFORE_VERB = ("and", "then", ",", "recursively", "verbosely", "also", "mind", "about", "please", "try")
_STARTS_AN_OBJECT = ("the", "a", "an", "all", "every", "each")
_IRREGULAR = {
    "brought": "bring", "built": "build", "cut": "cut", "done": "do", "found": "find", "given": "give",
    "held": "hold", "hidden": "hide", "kept": "keep", "left": "leave", "made": "make", "output": "output",
    "overwritten": "overwrite", "put": "put", "read": "read", "rebuilt": "rebuild", "reset": "reset",
    "rewritten": "rewrite", "run": "run", "sent": "send", "set": "set", "shown": "show", "shut": "shut",
    "split": "split", "taken": "take", "thrown": "throw", "undone": "undo", "unset": "unset",
    "written": "write",
}  # fmt: skip


def with_plain_first_verb(words: list[Word], library: Library) -> list[Word]:
    """Only where it can't be a noun: "Commits the changes", but not "commits on main"."""
    if len(words) > 2 and words[1].key in _STARTS_AN_OBJECT and is_third_person(words[0].key, library):
        return [words[0]._replace(key=_stem(words[0].key, library.keywords(_VERBS))), *words[1:]]
    return words


def with_semicolons_as_then(words: list[Word], library: Library) -> list[Word]:
    """Before a verb, a semicolon ends a clause. Elsewhere it is a pause like any other."""
    return [
        word._replace(key="then")
        if word[:2] == (";", ",") and after.key in library.keywords(_VERBS)
        else word
        for word, after in pairwise(words + words[-1:])
    ]


def is_third_person(key: str, library: Library) -> bool:
    return key.endswith("s") and _stem(key, library.keywords(_VERBS)) != key


def looks_like_verb(key: str, library: Library) -> bool:
    """In the third person or mistyped, so that "chekc memory usage" is not about a program "chekc"."""
    if is_third_person(key, library):
        return True
    if len(key) < 4 or not key.isalpha() or library.is_plain_keyword(key):
        return False
    return bool(keyword_meant(key, dict.fromkeys(library.keywords(_VERBS), 0)))


def plain_verbs(words: list[Word], library: Library) -> Iterator[tuple[int, str]]:
    """The place and plain form of each word that stands where a verb would, and ends in -s or -ing."""
    plurals = library.keywords("words:wording.plural")
    for at, word in enumerate(words):
        is_verb = (
            (words[at - 1].key in _BEFORE_VERB or (at == 1 and words[0].key.endswith("ly")))
            if at
            else word.key not in plurals or "the" in [w.key for w in words[1:2]]
        )
        includes = word.key == "counting" and at and words[at - 1].key == ","  # ", counting subfolders"
        if is_verb and not includes and word.key.endswith(("s", "ing")):
            # Further on, "and links" and ", ignoring" are more often not what is to be done.
            known = library.vocabulary if at == 0 else library.keywords(_VERBS)
            yield at, _stem(word.key, known)


def plain_verb(key: str, library: Library) -> str:
    return _stem(key, library.vocabulary)


def verb_of_participle(key: str, library: Library) -> str | None:
    if not key.endswith("ed"):
        return _IRREGULAR.get(key)
    stems = (key[:-1], key[:-2], key[:-3] + "y" * key.endswith("ied"))
    is_regular = (True, True, key.endswith("ied") or key[-3:-2] == key[-4:-3])
    known = (stem for stem, fits in zip(stems, is_regular, strict=True) if fits and len(stem) > 2)
    return next((stem for stem in known if stem in library.vocabulary), None)


def gerund_of(key: str, library: Library) -> str | None:
    stem = "have" if key == "has" else plain_verb(key, library)
    forms = (stem + "ing", stem.removesuffix("e") + "ing", stem + stem[-1:] + "ing")
    return next((form for form in forms if len(stem) > 2 and form in library.vocabulary), None)


def _stem(key: str, known: Container[str]) -> str:
    return next((stem for stem in _stems(key) if len(stem) > 2 and stem in known), key)


def _stems(key: str) -> Iterator[str]:
    for ending, stem_ending in (("ies", "y"), ("s", ""), ("es", ""), ("ing", "e"), ("ing", "")):
        if key.endswith(ending):
            yield key.removesuffix(ending) + stem_ending
    if key.endswith("ing") and key[-4:-3] == key[-5:-4]:
        yield key[:-4]  # zipping
