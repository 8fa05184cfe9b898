"""Slot types for the values in a selection's clauses: whose rights, the shape of a name, a file to go by."""

import os
from collections.abc import Iterator

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import Glob, Implied, Path, only
from ai_cli.translation.mapper.slots.filesets.narrowing import test_of, text_of
from ai_cli.translation.mapper.slots.names import narrowed, several, where
from ai_cli.translation.mapper.slots.path_words import NOT_NAMES, is_glob, looks_like_path

_LONGEST_RUN = 64
_QUOTED_CLASSES = {"user": "u", "owner": "u", "group": "g", "other": "o", "others": "o"}
_QUOTED_RIGHTS = {"read": "r", "write": "w", "execute": "x"}
_BASIC_SIGNS = "(){}|"  # a basic expression escapes these to give them their meaning


def _letters(table: str, quoted: dict[str, str]) -> SlotType:
    """A part of a mode, whose word may be in quotes."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        yield from ((end, cost, text_of(term)) for end, cost, term in matcher.terms(table, at))
        if not matcher.keys[at] and (letter := quoted.get(matcher.words[at].text)):
            yield at + 1, 1, letter

    return read


def _classes(joiner: str) -> SlotType:
    """As "owner, group and others" in a mode's letters. A list with "or" must have that word."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        for end, cost, value in several("mode-class", (joiner,))(matcher, at):
            letters = "".join(only(str, value))
            is_group_name = matcher.keys[end - 1] in ("user", "group") and not matcher.keys[end]
            is_joined = joiner == "and" or joiner in matcher.keys[at:end]
            if is_joined and not is_group_name and len(set(letters)) == len(letters):
                yield end, cost + 1, "a" if len(letters) == 3 or "a" in letters else letters

    return read


def _run_of_characters(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """As "two digits" or "any character"."""
    counts = [(at, 0, 1), *matcher.read_as(int, "number", at)]
    for start, cost, count in counts:
        for end, more, term in matcher.terms("terms:selection_formal.character", start):
            if 0 < count <= _LONGEST_RUN and (start > at or not matcher.keys[end - 1].endswith("s")):
                yield end, cost + more, term.meaning * count


def name_piece(matcher: Matcher, at: int) -> Iterator[Match]:
    """A glob for one character that is spoken of, as "a dot" and "spaces" are."""
    for end, cost, term in matcher.terms("terms:selection_formal.piece", at):
        yield end, cost + 1, Glob(term.meaning)
    for end, cost, term in matcher.terms("terms:selection_formal.mark", at):
        yield end, cost + 1, Glob(glob_literal(term.meaning))


def _tests(table: str) -> SlotType:
    return lambda matcher, at: ((end, cost + 1, test_of(it)) for end, cost, it in matcher.terms(table, at))


def name_shape(matcher: Matcher, at: int) -> Iterator[Match]:
    """Part of a name, as a glob: "img followed by three digits". A text alone is none."""
    runs = list(_run_of_characters(matcher, at))
    yield from ((end, cost + 1, Glob(glob)) for end, cost, glob in runs)
    for end, cost, glob in runs or _plain_texts(matcher, at):
        if matcher.keys[end : end + 2] == ["followed", "by"]:
            rests = matcher.read_past_filler("name-shape", end + 2) or _last_texts(matcher, end + 2)
            yield from ((later, cost + more, Glob(f"{glob}{rest}")) for later, more, rest in rests)


def _plain_texts(matcher: Matcher, at: int) -> list[Match[str]]:
    return [(end, cost, glob_literal(text)) for end, cost, text in matcher.texts("name-part", at)]


def _last_texts(matcher: Matcher, at: int) -> list[Match[str]]:
    """Not a word such as "numbers" or "null", which describes what follows."""
    is_keyword = matcher.keys[at].isalpha() and matcher.keys[at] in matcher.library.vocabulary
    return [] if is_keyword else _plain_texts(matcher, at)


def extended_regex(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    r"""One that is plainly a basic expression, as `\(a\|b\)` and `a\{2\}` are, is put as an extended one."""
    for end, cost, text in matcher.texts("text", at):
        are_escaped = all(text.count(sign) == text.count("\\" + sign) for sign in _BASIC_SIGNS)
        has_count = any(part[:1].isdecimal() for part in text.split("\\{")[1:])
        if are_escaped and ("\\|" in text or has_count) and "\\\\" not in text:
            for sign in _BASIC_SIGNS:
                text = text.replace("\\" + sign, sign)
        yield end, cost, text


def whole_regex(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """One that starts with `.*` is written for a whole name or path: in a search of text, that is idle."""
    for end, cost, text in matcher.texts("extended-regex", at):
        if text.startswith(".*"):
            yield end, cost, text if text.endswith((".*", "$")) else text + "$"


def compared_file(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """After "newer than", a bare word is a name if it is called a file."""
    yield from (found := matcher.paths("file", at))
    starts = [end for end, _, _ in matcher.read("words:selection_formal.a-file", at)]
    for start in () if found else starts or [at]:
        for end, cost, name in matcher.texts("word", start):
            is_called_file = (
                matcher.keys[end] == "file" and matcher.keys[start] not in matcher.library.vocabulary
            )
            is_camel_case = name.isalpha() and not (name.islower() or name.istitle() or name.isupper())
            if (starts or is_called_file or is_camel_case) and not (
                is_glob(name) or "$" in name or name[0].isdecimal()
            ):
                yield end + is_called_file, cost + VALUE_COST, Path(name)


def in_home(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """As "the Books folder in my home directory", whether or not it exists."""
    for end, cost, name in matcher.texts("word", at):
        if looks_like_path(name) or is_glob(name) or "$" in name or matcher.read("terms:words.place", at):
            continue
        for start, more, _ in matcher.read("words:selection_formal.folder-in", end):
            for later, _, place in matcher.paths("folder", start):
                if isinstance(place, Implied) and place == "~":
                    yield later, cost + more + 1, Path(os.path.join(place, name))


def spaced_roots(matcher: Matcher, at: int) -> Iterator[Match]:
    """Absolute folders with only spaces between them, as find takes them."""
    roots: list[Path] = []
    while matcher.keys[at].startswith(("/", "~/")) and (found := matcher.paths("folder", at)):
        roots.append(found[0][2])
        at += 1
        if roots[1:]:
            yield at, 2 * VALUE_COST * len(roots), tuple(roots)


def sure_size(matcher: Matcher, at: int) -> Iterator[Match]:
    """A size, and no age: "3m" may be three minutes or months."""
    sizes = matcher.read("size", at)
    return (match for match in sizes if matcher.words[match[0] - 1].text.lstrip("0123456789.") != "m")


def _assigned(name: str) -> SlotType:
    """The number of `uid=1000`."""

    def read(matcher: Matcher, at: int) -> Iterator[Match[str]]:
        key, _, number = matcher.keys[at].partition("=")
        if key == name and number.isdecimal():
            yield at + 1, 1, number

    return read


SLOT_TYPES: dict[str, SlotType] = {
    "mode-class": _letters("terms:selection.class", _QUOTED_CLASSES),
    "mode-right": _letters("terms:selection.right", _QUOTED_RIGHTS),
    "one-right": narrowed(str, "mode-right", lambda _, letters: len(letters) == 1),
    "all-classes": _classes("and"),
    "any-class": _classes("or"),
    "file-systems": several("terms:selection_formal.file-system", ("and", "or")),
    "printed-globs": several("types:selection_formal.printed-glob", ("or",)),
    "spaced-roots": spaced_roots,
    # For a name's start or end, of which it has only one, so "and" lists them as "or" does.
    "listed-quotes": several("quoted-text", ("and",)),
    "quoted-text": where("text", lambda matcher, at: not matcher.keys[at]),
    "sure-size": sure_size,
    "group-name": where("name", lambda matcher, at: not matcher.read("words:selection.no-group", at)),
    "modes": several("mode", ("or",)),
    "name-test": _tests("terms:selection.of-name"),
    "name-quality": _tests("terms:selection.quality"),
    "name-piece": name_piece,
    "name-shape": name_shape,
    "link-target": where(
        "word", lambda matcher, at: matcher.keys[at] not in (*NOT_NAMES, "symlinks", "links")
    ),
    "extended-regex": extended_regex,
    "whole-regex": whole_regex,
    "regex-of-name": narrowed(str, "whole-regex", lambda _, text: "/" not in text),
    "regex-of-path": narrowed(str, "whole-regex", lambda _, text: "/" in text),
    "compared-file": compared_file,
    "assigned-uid": _assigned("uid"),
    "assigned-gid": _assigned("gid"),
    "in-home": in_home,
}
