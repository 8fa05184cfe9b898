"""Reads a selection: words before the noun, the noun, and any number of clauses after it.

The wording is data, in `patterns/requests/filesets/selection*.toml`. Here the parts are combined.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning import selection as sets
from ai_cli.translation.mapper.meaning.selection import (
    FILE_TYPES,
    HIDDEN,
    Selection,
    Test,
    all_of,
    any_of,
    fits,
)
from ai_cli.translation.mapper.meaning.values import Path, Term, only
from ai_cli.translation.mapper.slots.filesets.narrowing import excluding, in_any_case, test_of, with_term
from ai_cli.translation.mapper.slots.filesets.qualifiers import clauses, qualified
from ai_cli.translation.mapper.slots.loose_names import is_sought, name_word_before_noun
from ai_cli.translation.mapper.slots.names import RESERVED, is_among, is_indefinite, several
from ai_cli.translation.mapper.slots.path_words import FOLDER_NOUNS, is_glob, is_labelled

_COST = 3
_EXTENSIONS = "words:selection.extension"
_FOLDERS = FOLDER_NOUNS | {"folders", "directories", "dirs", "subfolders", "subdirectories"}
_SHOWN_BY_DEFAULT = 10
_ROUGH_COUNT = 20
_FILE_OR_LINK = any_of(Test("type", (type,)) for type in ("file", "link"))


class Draft(NamedTuple):
    """A selection, with what its wording tells of how many files are meant."""

    selection: Selection
    says_all: bool = False
    singular: bool = False
    kinds: tuple[Test, ...] = ()  # each with a noun of its own, as in "tmp files and log files"
    is_qualified: bool = False  # clauses follow its noun

    @property
    def is_one(self) -> bool:
        """As in "the text file", but not "every file" or "the largest file"."""
        return self.singular and not (self.says_all or self.selection.order)


def _terms(matcher: Matcher, table: str, at: int) -> list[Match[Term]]:
    return matcher.terms(f"terms:selection.{table}", at)


def _words(matcher: Matcher, name: str, at: int) -> list[Match]:
    return matcher.read(f"words:selection.{name}", at)


def kind(matcher: Matcher, at: int) -> Iterator[Match]:
    """What stands before "files": an extension, a glob, a word such as "python", or a name."""
    for end, cost, term in matcher.terms("terms:selection_kinds.kind", at):
        # "The archive folder" is one of that name, and "archive the files" is an order.
        if matcher.keys[end] not in _FOLDERS and matcher.keys[end - 1] not in FILLER:
            yield end, cost, test_of(term)
    if at == len(matcher.words):
        return
    key, text, noun = matcher.keys[at], matcher.words[at].text, matcher.keys[at + 1]
    is_quoted_extension = not key and text.lower() in matcher.library.keywords(_EXTENSIONS)
    if is_quoted_extension and noun in ("file", "files", "images") and not matcher.env.exists(text):
        yield at + 1, _COST, Test("name" if text.islower() else "iname", ("*." + text,))
        return
    is_no_kind = key in RESERVED or not text or "/" in text or (key and text[0] == "$")
    if is_no_kind or _is_file_beside_set(matcher, at):
        return
    # As `tmp` is in "the tmp and build folders".
    is_of_folders = not _FOLDERS.isdisjoint(matcher.keys[at + (3 if noun in ("and", "or") else 1) :][:1])
    if is_glob(text) or _has_range(matcher, at) or _words(matcher, "dotfile", at):
        yield at + 1, _COST, Test("name", (text,))
    elif is_dot_extension(matcher, text) and not matcher.env.is_folder(text) and noun not in _FOLDERS:
        yield at + 1, _COST, Test("name", ("*" + text,))
    elif _words(matcher, "extension", at) and not is_of_folders and not _starts_names(matcher, at):
        yield at + 1, _COST, Test("iname", ("*." + key,))
    elif key.startswith("tar."):
        yield at + 1, _COST, Test("name", ("*." + text,))
    elif (
        not key
        or (("." in key or "_" in key) and not key[0].isdecimal())
        or is_labelled(key)
        or ("." in key and key.rpartition(".")[2] in matcher.library.keywords(_EXTENSIONS))
        or (is_of_folders and _names_folder(matcher, at))
    ):
        yield at + 1, VALUE_COST + _COST, next(excluding(Path(text)))


def _starts_names(matcher: Matcher, at: int) -> bool:
    """Beside `IMG_01.JPG` and no `*.img`, "the IMG files" go by their names."""
    text = matcher.words[at].text
    names = matcher.env.names_in(".") if text.isupper() else ()
    return any(it.startswith(text + "_") for it in names) and not any(fits(it, [f"*.{text}"]) for it in names)


def _has_range(matcher: Matcher, at: int) -> bool:
    """As `img[0-9].png` has. `photo[1].jpg` is a usual name."""
    text = matcher.words[at].text
    has_range = any(part[1:2] + part[3:4] == "-]" for part in text.split("[")[1:])
    return has_range and "]+" not in text and not matcher.env.exists(text)


def _is_file_beside_set(matcher: Matcher, at: int) -> bool:
    """ "README.md and the PDFs in docs" is that one file, wherever the others are."""
    joiner = at + 1 + (matcher.keys[at + 1] == ",")
    if matcher.keys[joiner] != "and" or not os.path.isfile(matcher.env.absolute(matcher.words[at].text)):
        return False
    return not matcher.read("one-path", joiner + 1) or is_dot_extension(
        matcher, matcher.words[joiner + 1].text
    )


def _names_folder(matcher: Matcher, at: int) -> bool:
    """True of "build folders", but not of "useless folders"."""
    is_known = _words(matcher, "usual-folder", at) or matcher.env.is_folder(matcher.words[at].text)
    return bool(is_known) and not _terms(matcher, "adjective", at)


def is_dot_extension(matcher: Matcher, text: str) -> bool:
    is_dotted = text[0] == "." and text.replace(".", "").replace("_", "").isalnum()
    return is_dotted and text.lower() not in matcher.library.keywords("words:selection.dotfile")


def unlike(matcher: Matcher, at: int) -> Iterator[Match]:
    """As in "non-python files"."""
    word = matcher.keys[at].removeprefix("non-")
    if word != matcher.keys[at]:
        alone = Matcher(word, split(word), matcher.library, SLOT_TYPES, matcher.env, matcher.earlier)
        is_known = alone.read("terms:selection_kinds.kind", 0) or _words(alone, "extension", 0)
        for _, cost, test in alone.read_as(Test, "any-kind", 0)[:1] if is_known else ():
            yield at + 1, cost, test


def kind_noun(matcher: Matcher, at: int) -> Iterator[Match]:
    """A kind that needs no "files" after it, such as "pictures" and "PDFs"; or one that has it."""
    for end, cost, term in matcher.terms("terms:selection_kinds.kind-noun", at):
        yield end, cost, test_of(term)
    key = matcher.keys[at]
    before = matcher.keys[at - 1]
    is_singular = before in ("every", "each") or (before == "all" and key.startswith("."))
    extension = key if is_singular else key[:-1] * key.endswith("s")
    extension = extension.removeprefix(".").removesuffix("'")
    if len(extension) > 2 and key != "docs" and extension in matcher.library.keywords(_EXTENSIONS):
        yield at + 1, _COST, Test("iname", ("*." + extension,))
    if _is_bare_plural(matcher, at):
        yield at + 1, _COST + 2 * VALUE_COST, Test("iname", ("*." + key,))
    for end, cost, test in matcher.read_as(Test, "any-kind", at):
        if matcher.keys[end] == "files" or (
            matcher.keys[end] in ("archives", "scripts", "images", "documents")
            and ("." in matcher.words[at].text or not matcher.keys[at])
        ):
            yield end + 1, cost, test
        elif is_glob(matcher.words[at].text) and not matcher.env.exists(matcher.words[at].text):
            yield end, cost + VALUE_COST, test


def _is_bare_plural(matcher: Matcher, at: int) -> bool:
    """A format stands for its files in "all the jpg", "gifs and webp" and "pdf from 2025"."""
    formats, keys = matcher.library.keywords("words:selection.format"), matcher.keys
    if keys[at] not in formats or keys[at - 1] in ("a", "an", "this", "that"):
        return False
    before = ["", "", *(key for key in keys[:at] if key != "the")]
    is_listed = (before[-1] in ("and", ",") and before[-2].endswith(("s", *formats))) or (
        keys[at + 1] in ("and", ",") and any(key in formats for key in keys[at + 2 : at + 4])
    )
    is_dated = keys[at + 1] in ("from", "of", "older", "newer") and _terms(matcher, "by-age", at + 1)
    return bool(before[-1] == "all" or is_listed or is_dated)


def openings(matcher: Matcher, at: int, among: Selection) -> Iterator[tuple[int, int, Draft]]:
    """Up to the noun: "all the", "the 5 largest", "empty hidden"."""
    drafts = {at: (_COST, Draft(among, says_all=matcher.keys[at - 1] in ("each", "every")))}
    for end, cost, _ in _words(matcher, "quantifier", at):
        drafts[end] = (_COST + cost + 1, Draft(among, says_all=True))
    for here in range(at, len(matcher.words)):
        if here in drafts:
            cost, draft = drafts[here]
            yield here, cost, draft
            if matcher.keys[here : here + 2] == ["empty", "the"]:
                continue  # that is the verb
            for end, more, term in _terms(matcher, "adjective", here) or name_word_before_noun(matcher, here):
                if selection := with_term(draft.selection, term):
                    drafts.setdefault(end, (cost + more, draft._replace(selection=selection)))


def _kinds(matcher: Matcher, at: int) -> Iterator[Match[tuple[Test, ...]]]:
    """Also with an aside before the noun, as in "*.jpg (any case) files"."""
    for end, cost, value in matcher.read("kinds", at):
        tests = tuple(only(Test, value))
        if matcher.keys[end] in ("everything", "anything"):
            continue  # "archive everything" is an order
        yield end, cost, tests
        if "." in matcher.words[end - 1].text and _words(matcher, "family", end):  # ".mov video files"
            yield end + 1, cost + 2, tests
        if matcher.keys[end] == ",":
            for later, more, _ in matcher.read("words:text.no-case", end + 1):
                if matcher.keys[later] == ",":
                    yield later + 1, cost + more, tuple(map(in_any_case, tests))


def heads(matcher: Matcher, at: int, draft: Draft) -> Iterator[tuple[int, int, Draft]]:
    def having(type: str, tests: tuple[Test, ...], singular: bool = False) -> Draft:
        named = (any_of(tests),) if tests else ()
        selection = draft.selection._replace(type=FILE_TYPES[type], tests=named + draft.selection.tests)
        return Draft(selection, draft.says_all, singular)

    for start, cost, tests in [(at, 0, ()), *_kinds(matcher, at)]:
        if start == at + 1 and _is_singular_kind(matcher, at, draft.selection.is_top):
            yield start, cost, having("file", tests, singular=True)
        if tests[1:] and draft.says_all and all(_words(matcher, "extension", n) for n in (at, start - 1)):
            yield start, cost + VALUE_COST, having("file", tests)._replace(kinds=tests)  # "all dmg and pkg"
        for end, more, noun in _terms(matcher, "noun", start):
            type, _, number = noun.meaning.partition(" ")
            # "C sources", but "scripts" alone may be anything; and "regular" is said only of files.
            if (number == "kinded" and not tests) or draft.selection.type not in ("", type):
                continue
            named = having("" if type in ("any", "both") else type, tests, singular=number == "one")
            # What is done to "file names" must not be done to the files.
            marked = named.selection._replace(both=type == "both", is_vague=number in ("names", "linked"))
            marked = marked._replace(tests=marked.tests + (_FILE_OR_LINK,) * (number == "linked"))
            if type == "folder" and matcher.keys[end - 1].startswith("sub"):  # no folder is its own subfolder
                marked = marked._replace(min_depth=marked.min_depth or 1)
            # One file is better read as a path.
            yield end, cost + more + VALUE_COST * named.is_one, named._replace(selection=marked)
    for end, cost, value in matcher.read("kind-nouns", at):
        tests = tuple(only(Test, value))
        if not (is_glob(matcher.words[end - 1].text) and not draft.says_all):
            yield end, cost, having("file", tests)._replace(kinds=tests)
    yield from _globs(matcher, at, draft)


def _globs(matcher: Matcher, at: int, draft: Draft) -> Iterator[tuple[int, int, Draft]]:
    for end, cost, value in matcher.read("globs", at):
        globs = only(str, value)
        folder, *others = {os.path.dirname(glob) for glob in globs}
        if not (others or is_glob(folder)):
            names = tuple(os.path.basename(glob) for glob in globs)
            tests, roots = (Test("name", names), *draft.selection.tests), (Path(folder),) * bool(folder)
            found = draft.selection._replace(type="file", tests=tests, roots=roots)
            if folder or not draft.says_all:  # as in the shell, a bare glob stays in its folder
                hidden = (HIDDEN,) if {"*", "*.*"} & set(names) else ()
                found = found._replace(max_depth=1, exclusions=hidden, is_glob=not folder)
            yield end + (matcher.keys[end] == "files" and bool(folder)), cost, Draft(found, True)


def _is_singular_kind(matcher: Matcher, at: int, is_ranked: bool) -> bool:
    """As in "the newest PDF in docs" and "find the iso"."""
    is_kind = is_among(matcher.library, matcher.keys[at], "file-kind", "media")
    if is_ranked and matcher.keys[at + 1] in ("in", "from", "under"):
        return is_kind or bool(_words(matcher, "extension", at))
    return is_kind and matcher.keys[at + 1] in RESERVED and is_sought(matcher, at - is_ranked)


def drafts(matcher: Matcher, at: int) -> Iterator[Match[Draft]]:
    yield from matcher.read_as(Draft, "earlier-files", at)
    for start, opening_cost, opening in openings(matcher, at, Selection()):
        for end, head_cost, draft in heads(matcher, start, opening):
            is_kind = draft.says_all or not has_existing_name(matcher, start, end)  # "logs" may be the folder
            plain = draft.selection
            for later, more, found in qualified(matcher, end, plain):
                # An exception or an order could as well be said of that folder's contents.
                if is_kind or found._replace(exclusions=(), order=plain.order, is_top=plain.is_top) != plain:
                    found = _with_doubts(found, draft, matcher, start, end) if later > end else found
                    whole = draft._replace(selection=found, is_qualified=later > end)
                    yield later, opening_cost + head_cost + more, whole


def _with_doubts(found: Selection, draft: Draft, matcher: Matcher, start: int, end: int) -> Selection:
    """What follows two kinds may be said of the last alone, or that kind may be a verb."""
    if len(draft.kinds) < 2:
        return found
    seconds = (n + 1 for n in range(start, end) if matcher.keys[n] in ("and", ","))
    if verb := next((matcher.keys[n] for n in seconds if _words(matcher, "kind-or-verb", n)), ""):
        return found._replace(kind_or_verb=verb)
    before = draft.selection.tests
    if len(found.tests) == len(before) or found.tests[: len(before)] != before:
        return found
    last = all_of((draft.kinds[-1], *found.tests[len(before) :]))
    return found._replace(other_tests=(any_of((any_of(draft.kinds[:-1]), last)), *before[1:]))


def has_existing_name(matcher: Matcher, start: int, end: int) -> bool:
    words = matcher.words[start:end]
    after = [key for key in matcher.keys[end:] if key not in FILLER][:2]
    if after in ([to, words[-1].key] for to in ("to", "in", "into")):
        return False  # "photos to the photos folder": that is where they go
    is_bare = words[-1].key not in ("files", "file", *_FOLDERS)
    is_own = matcher.keys[start - 1] == "my" and bool(matcher.read("real-folder", end - 1))  # "my documents"
    return is_bare and (is_own or any(matcher.env.exists(word.text) for word in words))


def selection(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """Not "a text file", which is one that the request fails to name."""
    ones = {end for end, _, draft in matcher.read_as(Draft, "draft", at) if draft.is_one}
    for end, cost, found in matcher.sets("listable", at):
        is_unnamed = end in ones and matcher.keys[end - 1] == "file" and is_indefinite(matcher, at)
        if not (found.rough_order or (is_unnamed and is_glob("".join(found.globs)))):
            yield end, cost, found


def listable(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """Also "large files" and the like, which are enough to list by, but not to count or to change."""
    for end, cost, draft in matcher.read_as(Draft, "draft", at):
        found = _with_default(draft.selection)
        if found.rough_order and (draft.singular or draft.selection.order):
            continue  # "a large file" is one that the request fails to name
        is_denial = found.exclusions or any(test.kind == "not" for test in found.tests)
        if found.type == "folder" and "files" in matcher.keys[at:end] and is_denial:
            continue  # "folders without .py files" is about what they hold
        if _is_impossible(found) or (draft.is_one and not found.tests) or (found.limit and not found.order):
            continue
        found = found._replace(is_vague=found.is_vague or not _is_definite(draft))
        if found.is_top:
            limit = found.limit or (None if found.skip else 1 if draft.singular else _SHOWN_BY_DEFAULT)
            found = found._replace(is_top=False, limit=limit)
        yield end, cost, found


def _with_default(found: Selection) -> Selection:
    """ "Large files" are the 20 largest, unless the request goes on to say how large."""
    if not (order := found.rough_order):
        return found
    measures = ("size",) if sets.RANKINGS[order][0] == "size" else ("age", "since", "newer")
    if found.order == order or any(test.kind in measures for test in sets.leaves(found.tests)):
        return found._replace(rough_order="")
    if found.inherited and order == "oldest":
        return found  # "the old ones" are only some of them, so the user is asked how old
    return found._replace(order=order, limit=found.limit or _ROUGH_COUNT, is_vague=True)


def _is_impossible(found: Selection) -> bool:
    conditions = found.tests + found.exclusions
    kinds = {test.kind for test in sets.leaves(conditions)}
    asked = [Test("type", (found.type,)), *(Test("within", (root.rstrip("/"),)) for root in found.roots)]
    asked += [part for test in found.tests for part in (test.parts if test.kind == "all" else (test,))]
    named = [test.globs for test in found.tests if test.globs]
    exact = [names[0] for names in named if len(names) == 1 and set(names[0]).isdisjoint("*?[")]
    return (
        # A folder's own size says nothing of what it holds.
        (found.type == "folder" and (found.order in ("largest", "smallest") or "size" in kinds))
        or (found.type in ("folder", "link") and any(map(sets.reads_content, conditions)))
        or any(test in found.exclusions or sets.negated(test) in asked for test in asked)
        # No file is a `*.pyc` and named `__pycache__`, so those words speak of two sets.
        or (len(named) > 1 and any(not fits(name, globs) for name in exact for globs in named))
    )


def _is_definite(draft: Draft) -> bool:
    found = draft.selection
    if found.is_top:
        return bool(found.limit or found.skip) or draft.singular
    is_described = not draft.singular and bool(found.tests or found.roots or found.exclusions)
    return draft.says_all or is_described or any(test.kind == "inode" for test in found.tests)


def targets(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """A selection to be changed must leave no doubt about how many files are meant."""
    for end, cost, found in (*matcher.sets("selection", at), *matcher.sets("merely-old", at)):
        # In "list the files in logs and delete the old ones", the second set may lie within the first.
        may_be_part = matcher.earlier.output and not (found.inherited or found.roots or found.rest)
        if not (found.is_vague or may_be_part):
            yield end, cost, found._replace(changes=True)


SLOT_TYPES: dict[str, SlotType] = {
    "any-kind": kind,
    "kinds": several("any-kind", ("and", "or")),
    "any-kind-noun": kind_noun,
    "kind-nouns": several("any-kind-noun", ("and", "or")),
    "globs": several("glob", ("and", "or")),
    "unlike": unlike,
    "qualifiers": clauses,
    "folder-qualifiers": lambda matcher, at: clauses(matcher, at, of_folders=True),
    "draft": drafts,
    "selection": selection,
    "listable": listable,
    "targets": targets,
}
