"""Files that a request doesn't name exactly, and that the folder settles: "the iso", "the report"."""

import os
from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.selection import RANKINGS, STAT_FIELDS, Test, fits
from ai_cli.translation.mapper.meaning.values import Implied, Path, Settled, Term, WholeWord
from ai_cli.translation.mapper.slots.names import RESERVED, is_among

_COST = VALUE_COST + 2  # more than a path that exists, and less than one that is missing
_WORD_COST = 2 * VALUE_COST  # any other meaning of the word goes first
_SET_NOUNS = ("files", "ones", "one", "stuff")
_MOST_OPTIONS = 3
_DEFINITE = ("the", "this", "that", "my", "our")
# After these, a bare word may be a new name, a folder or a package.
_NOT_BEFORE_STEM = ("a", "an", "to", "into", "as", "folder", "directory", "install", "remove", "purge")
_OF_FOLDERS = frozenset(("recursively", "everything", "contents"))
_PLAIN_MARKS = str.maketrans("\u00a0\u202f\u2018\u2019\u201c\u201d", "  ''\"\"")
_SEEKING = ("find", "locate", "for", "where")


def settled(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A file of this folder, or of one that is named after it. Where a few fit, the user is asked."""
    keys, env = matcher.keys, matcher.env
    start = at + (keys[at] in ("this", "that"))
    if keys[start] in RESERVED or not keys[start] or env.is_changed or is_sought(matcher, at):
        return
    furthest, descriptions = matcher.furthest, [*_descriptions(matcher, start)]
    matcher.furthest = furthest  # looking ahead is no sign that the words were understood
    for end, order, stem, globs in descriptions:
        if is_among(matcher.library, keys[end], "things") or _is_name(matcher, end):
            continue
        places = matcher.read_past_filler("real-folder", end + 1) if keys[end] in ("in", "from") else ()
        for later, cost, folder in [(end, 0, "."), *places]:
            names = _fitting(matcher, str(folder), stem, globs)
            paths = [os.path.join(str(folder), name).removeprefix("./") for name in names]
            if not (isinstance(folder, Implied) and folder != "."):
                yield from _one_of(matcher, at, later, _COST + cost, _first(matcher, paths, order))


def in_other_case(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """`readme.md` for `README.md`. Quotes ask for that very name."""
    key, env = matcher.keys[at], matcher.env
    if not key or env.is_changed:
        return
    if "." not in key and "/" not in key:  # too many requests have such a word to list the folder for it
        paths = list(filter(env.exists, {key, key.title(), key.upper()}))
    else:
        folder, name = os.path.split(matcher.words[at].text.rstrip("/"))
        paths = [os.path.join(folder, it) for it in env.names_in(folder or ".") if it.lower() == name.lower()]
    yield from _one_of(matcher, at, at + 1, _COST, paths)


def lookalikes(matcher: Matcher, at: int, end: int, text: str) -> Iterator[Match[Path]]:
    """Files whose names only look like this one: with a narrow space, a curly quote or a separate accent."""
    env, (folder, name) = matcher.env, os.path.split(text)
    if env.is_changed:
        return

    def by_look() -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for each in env.names_in(folder or "."):
            found.setdefault(_look_of(each), []).append(os.path.join(folder, each))
        return found

    yield from _one_of(matcher, at, end, _COST, env.once(("looks", folder), by_look).get(_look_of(name), []))


def _look_of(name: str) -> str:
    if name.isascii():
        return name
    from unicodedata import normalize

    return normalize("NFC", name).translate(_PLAIN_MARKS)


def _is_name(matcher: Matcher, at: int) -> bool:
    """Before a name, a description is only its label: "this pdf a.pdf"."""
    key = matcher.keys[at]
    return key in ("", "named", "called") or "." in key or "/" in key


def is_sought(matcher: Matcher, at: int) -> bool:
    """To "find the pdf" is to say where it is, and not to show it."""
    before = [key for key in matcher.keys[:at] if key not in FILLER and key not in ("is", "me")]
    return len(before) in (1, 2) and before[-1] in _SEEKING


def _descriptions(matcher: Matcher, at: int) -> Iterator[tuple[int, str, str, tuple[str, ...]]]:
    """Each with its end, an order, a word of the name, and the globs of a kind."""
    keys, library = matcher.keys, matcher.library
    for start, _, rank in matcher.terms("terms:selection.rank", at):
        order = rank.meaning.removeprefix("top-")
        yield from ((end, order, "", globs) for end, globs in file_kinds(matcher, start))
    if keys[at - 1] in _DEFINITE:
        yield from ((end, "", "", globs) for end, globs in file_kinds(matcher, at) if globs)
    if (
        matcher.env.exists(matcher.words[at].text)
        or "." in keys[at]
        or "/" in keys[at]
        or keys[at].isdecimal()
    ):
        return
    if keys[at - 1] in _DEFINITE and not matcher.read("terms:selection.adjective", at):
        yield from ((end, "", keys[at], globs) for end, globs in file_kinds(matcher, at + 1))
    is_name = keys[at] not in library.vocabulary or is_among(library, keys[at], "document")
    is_folder = not _OF_FOLDERS.isdisjoint(keys[at:])
    if is_name and not (
        is_folder or keys[at - 1] in _NOT_BEFORE_STEM or is_among(library, keys[at + 1], "thing")
    ):
        yield at + 1, "", keys[at], ()


def file_kinds(matcher: Matcher, at: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """As "pdf", "python script" and "log file". "The header" and "the text" need "file" after them."""
    keys = matcher.keys
    if keys[at] == "file":
        yield at + 1, ()
    for end, _, test in matcher.read_as(Test, "any-kind", at) if keys[at].lstrip(".").isalnum() else ():
        if keys[end] in ("file", "script", "archive", "image", "document") and test.globs:
            yield end + 1, test.globs
        elif is_among(matcher.library, keys[end - 1], "file-kind", "media") and test.globs:
            yield end, test.globs


def _fitting(matcher: Matcher, folder: str, stem: str, globs: tuple[str, ...]) -> list[str]:
    """With a kind, a word of the name is enough: "the ubuntu iso" is `ubuntu-24.04.iso`."""
    names = [name for name in matcher.env.names_in(folder) if name[0] != "." and stem in name.lower()]
    names = [name for name in names if not globs or fits(name, globs)]
    if stem:
        whole = [n for n in names if stem == os.path.splitext(n.lower())[0].removesuffix(".tar") != n.lower()]
        names = whole or [name for name in names if globs and stem in _words_of(name)]
    return [name for name in names if matcher.env.is_file(os.path.join(folder, name))]


def _words_of(name: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in os.path.splitext(name.lower())[0]).split()


def word_of_names(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """A word that the name of a file here has, and so needs no quotes: "remove draft from the names"."""
    for end, cost, word in matcher.texts("word", at):
        if any(word in name and word.lower() in _words_of(name) for name in matcher.env.names_in(".")):
            yield end, cost + 2, word


def name_word(matcher: Matcher, at: int) -> Iterator[Match[Term]]:
    """As in "the WhatsApp images". Outside an inbox, one of the patterns' own words needs a capital."""
    key, env = matcher.keys[at], matcher.env
    if key in RESERVED or not key.isalpha() or len(key) < 2 or env.is_changed:
        return
    is_marked = at and not matcher.words[at].text.islower()
    if key in matcher.library.vocabulary and not (is_marked or (at and env.is_inbox("."))):
        return
    names = [name for name in env.names_in(".") if key in name.lower() and env.is_file(name)]
    have_word = [key in (word.strip("0123456789") for word in _words_of(name)) for name in names]
    if any(have_word) and not env.is_folder(matcher.words[at].text):
        yield at + 1, _WORD_COST, Term("iname *{word}*", {"word": key if all(have_word) else WholeWord(key)})


def name_word_before_noun(matcher: Matcher, at: int) -> Iterator[Match[Term]]:
    """The folder is looked at only if a noun for files follows, and the word is no kind itself."""
    if not matcher.keys[at].isalpha() or matcher.keys[at] in RESERVED:
        return
    furthest = matcher.furthest
    has_noun = matcher.keys[at + 1] in _SET_NOUNS or matcher.read("any-kind-noun", at + 1)
    is_other = has_noun and (matcher.read("any-kind", at) or matcher.read("words:selection.no-name-word", at))
    matcher.furthest = furthest  # looking ahead is no sign that the words were understood
    if has_noun and not is_other:
        yield from name_word(matcher, at)


def _first(matcher: Matcher, paths: list[str], order: str) -> list[str]:
    """Those that share the first place in this order."""
    if not (order and paths):
        return paths
    key, is_descending = RANKINGS[order]
    if key not in STAT_FIELDS:
        return []
    values = [getattr(os.stat(matcher.env.absolute(path)), STAT_FIELDS[key]) for path in paths]
    best = max(values) if is_descending else min(values)
    return [path for path, value in zip(paths, values, strict=True) if value == best]


def _one_of(matcher: Matcher, at: int, end: int, cost: int, paths: list[str]) -> Iterator[Match[Path]]:
    if 0 < len(paths) <= _MOST_OPTIONS:
        said, env = matcher.typed(at - (matcher.keys[at - 1] in FILLER - {",", "please"}), end), matcher.env
        path = env.either(f'Which is "{said}"?', *sorted(paths), code="reference") if paths[1:] else paths[0]
        meant = Settled(f"./{path}" if path[0] == "~" != said[0] or ":" in path.partition("/")[0] else path)
        meant.said = said.strip('"')
        yield end, cost, meant


SLOT_TYPES: dict[str, SlotType] = {
    "settled-path": settled,
    "word-of-names": word_of_names,
    "word-in-names": name_word,
}
