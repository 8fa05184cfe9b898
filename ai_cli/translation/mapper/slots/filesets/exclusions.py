"""Reads what a selection is to leave out, or to take in besides."""

import os
from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.selection import HIDDEN, Selection, Test, all_of, fits
from ai_cli.translation.mapper.meaning.values import Folder, Inside, Path, only
from ai_cli.translation.mapper.slots.filesets.narrowing import OfFolders, excluding, test_of
from ai_cli.translation.mapper.slots.filesets.selections import (
    has_existing_name,
    heads,
    is_dot_extension,
    openings,
)
from ai_cli.translation.mapper.slots.filesets.survey import survey
from ai_cli.translation.mapper.slots.loose_names import name_word
from ai_cli.translation.mapper.slots.names import RESERVED, several, where
from ai_cli.translation.mapper.slots.path_words import is_glob

_PLURALS = ("folders", "directories", "dirs", "any")


def spared(matcher: Matcher, at: int) -> Iterator[Match]:
    """One thing after "except": a path, a glob, a kind, or files with an adjective."""
    for end, cost, path in matcher.paths("anypath", at):
        # In "except a.txt in docs", the narrower reading is of all in docs. "." would spare everything.
        if isinstance(path, Inside) or path in (".", "./"):
            continue
        if any(_is_stem(word.text, os.path.basename(path)) for word in matcher.words[at:end][:1]):
            continue  # "the README" is that of the folder that is searched, which needn't be this one
        is_folder = matcher.env.is_folder(path)
        is_file = not is_folder and (matcher.env.exists(path) or "." in os.path.basename(path)[1:])
        tests = list(excluding(path, is_file))
        if is_dot_extension(matcher, path) and not (is_folder or isinstance(path, Folder)):
            tests[0] = Test("name", ("*" + path,))
        tests += [] if "*" in path else _as_kinds(matcher, at, end)
        yield end, cost - VALUE_COST * matcher.env.exists(path), tests
    for end, cost, _ in matcher.read("words:selection.usual-folder", at):
        yield end, cost + VALUE_COST, [*excluding(Path(matcher.words[at].text)), *_as_extension(matcher, at)]
    yield from _by_bare_word(matcher, at)
    yield from _by_name_word(matcher, at)
    for end, cost, value in matcher.read("named-folders", at):
        globs = tuple(only(str, value))
        yield end, cost + 2, [OfFolders("name", globs), *(Test("under", (glob,)) for glob in globs)]
    for end, cost, found in _described(matcher, at):
        if tests := _as_exclusions(found):
            yield end, cost, tests


def named_folders(matcher: Matcher, at: int) -> Iterator[Match]:
    """The globs of "folders whose names start with tmp" and "a folder having old in its name"."""
    for middle, cost, _ in matcher.read("words:selection_formal.some-folders", at):
        for end, more, term in matcher.terms("terms:selection.by-name", middle):
            if term.meaning.startswith("name ") and "&" not in term.meaning and "bare" not in term.slots:
                globs = test_of(term).globs
                goes_on = matcher.keys[end] in ("and", "or") and matcher.read(
                    "terms:selection.by-name", end + 1
                )
                if not (goes_on or any("/" in glob or "," in glob for glob in globs)):
                    yield end, cost + more, globs


def included(matcher: Matcher, at: int) -> Iterator[Match]:
    """One thing after "including": a file, a glob or a kind."""
    for end, cost, path in matcher.paths("file", at):
        if not (isinstance(path, Inside) and matcher.env.exists(os.path.basename(path))):
            is_kind = is_dot_extension(matcher, path) and not matcher.env.exists(path)
            yield end, cost, Test("name", ("*" + path,)) if is_kind else Test("at", (path,))
    for end, cost, glob in matcher.paths("glob", at):
        if "/" not in glob:
            yield end, cost, Test("name", (glob,))
    for end, cost, found in _described(matcher, at):
        if found.type == "file" and len(found.tests) == 1 and found.tests != (HIDDEN,):
            yield end, cost, found.tests[0]
    for end, cost, test in matcher.read_as(Test, "any-kind", at):
        if matcher.keys[at] in ("compressed", "gzipped"):
            test = Test("name", ("*.gz",))
        if matcher.keys[end] == "ones":
            yield end + 1, cost, test
        elif matcher.keys[at].isalnum() and not matcher.env.exists(matcher.words[at].text):
            yield end, cost + VALUE_COST, test


def _described(matcher: Matcher, at: int) -> Iterator[tuple[int, int, Selection]]:
    for start, cost, opening in openings(matcher, at, Selection()):
        for end, more, draft in heads(matcher, start, opening):
            found = draft.selection
            is_ranked = found.order or found.limit or found.rough_order
            is_plain = not (is_ranked or found.roots or is_glob(matcher.words[end - 1].text))
            if is_plain and not has_existing_name(matcher, start, end):
                yield end, cost + more, found


def _is_stem(word: str, name: str) -> bool:
    return name != word and name.lower().partition(".")[0] == word.lower()


def _by_bare_word(matcher: Matcher, at: int) -> Iterator[Match]:
    """An entry of the folder that is searched, with any extension or none; else an extension."""
    if matcher.keys[at] in RESERVED or matcher.env.exists(name := matcher.words[at].text):
        return
    folders = [word.text for word in matcher.words if word.text and matcher.env.is_folder(word.text)]
    is_word = name.replace("-", "_").isidentifier()
    entries, is_whole = survey([*folders, "."], matcher.env) if is_word else ([], True)
    if any(entry.name == name or _is_stem(name, entry.name) for entry in entries):
        kinds = [*_as_kinds(matcher, at, at + 1), *_as_extension(matcher, at)]
        if is_whole and not matcher.env.is_changed:  # so that a folder named img can be spared whole
            kinds = [
                test for test in kinds if not test.globs or any(fits(e.name, test.globs) for e in entries)
            ]
        tests = [*excluding(Path(name)), *kinds]
        yield at + 1, VALUE_COST, tests
        if matcher.keys[at + 1] == "file":
            yield at + 2, VALUE_COST, tests
    elif len(name) > 2 and (tests := _as_extension(matcher, at)):
        yield at + 1, 3 * VALUE_COST, tests


def _by_name_word(matcher: Matcher, at: int) -> Iterator[Match[list[Test]]]:
    """After "except", the word needs no noun."""
    for end, cost, term in name_word(matcher, at):
        if not matcher.read("terms:selection.adjective", at):
            yield end, cost + VALUE_COST, [test_of(term)]
            if matcher.keys[end] in ("one", "ones", "installer", "file"):
                yield end + 1, cost, [test_of(term)]


def _as_kinds(matcher: Matcher, at: int, end: int) -> list[Test]:
    """ "Except logs" may mean the folder or the kind, so both are spared."""
    return [test for later, _, test in matcher.read_as(Test, "any-kind-noun", at) if later == end]


def _as_extension(matcher: Matcher, at: int) -> list[Test]:
    is_known = matcher.read("words:selection.extension", at)
    return [Test("iname", ("*." + matcher.keys[at],))] if is_known else []


def _as_exclusions(found: Selection) -> list[Test]:
    if not found.tests:
        return [Test("type", (found.type,))] if found.type == "link" else []
    name, *others = found.tests
    if name.kind == "name" and not others and (found.type != "file" or name == HIDDEN):
        is_of_folders = found.type == "folder" and all(map(is_glob, name.arguments))
        return [OfFolders(*name) if is_of_folders else name, *(Test("under", (g,)) for g in name.arguments)]
    if found.type == "folder" and not all(test.globs for test in found.tests):
        return []  # what such a folder holds couldn't be told from the rest
    return [all_of(found.tests)]


SLOT_TYPES: dict[str, SlotType] = {
    "spared": spared,
    "named-folders": named_folders,
    "any-named-folders": where("named-folders", lambda matcher, at: matcher.keys[at] in _PLURALS),
    "included": included,
    "inclusions": several("included"),
    "exceptions": several("spared", ("and", "or")),
}
