"""Reads a selection: words before the noun, the noun, and any number of clauses after it.

The wording is data, in `patterns/requests/filesets/selection*.toml`. Here the parts are combined.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple, cast

from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.selection import (
    HIDDEN,
    FileType,
    Selection,
    Test,
    all_of,
    any_of,
    leaves,
    reads_content,
    spares_everything,
)
from ai_cli.translation.mapper.meaning.values import Path
from ai_cli.translation.mapper.slots.filesets.narrowing import (
    excluding,
    in_any_case,
    narrowed,
    test_of,
)
from ai_cli.translation.mapper.slots.filesets.qualifiers import clauses, with_clauses
from ai_cli.translation.mapper.slots.filesets.survey import fits
from ai_cli.translation.mapper.slots.names import RESERVED, several
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS, is_glob

_COST = 3
_EXTENSIONS = "words:selection.extension"
_NO_EXTENSIONS = (
    ".git",
    ".svn",
    ".hg",
    ".venv",
    ".ds_store",
    ".htaccess",
    ".gitignore",
    ".gitkeep",
    ".bashrc",
)
_SHOWN_BY_DEFAULT = 10


class _Draft(NamedTuple):
    selection: Selection
    says_all: bool = False
    singular: bool = False
    kinds: tuple[Test, ...] = ()  # each with a noun of its own, as in "tmp files and log files"
    verb: str = ""  # one of those kinds that may as well start a second order


def _terms(matcher: Matcher, table: str, at: int) -> list[Match]:
    return matcher.read(f"terms:selection.{table}", at)


def _words(matcher: Matcher, name: str, at: int) -> list[Match]:
    return matcher.read(f"words:selection.{name}", at)


def kind(matcher: Matcher, at: int) -> Iterator[Match]:
    """What stands before "files": an extension, a glob, a word such as "python", or a name."""
    for end, cost, term in matcher.read("terms:selection_kinds.kind", at):
        # "The archive folder" is one of that name, and "archive the files" is an order.
        if matcher.keys[end] not in _FOLDERS and matcher.keys[end - 1] not in FILLER:
            yield end, cost, test_of(term)
    key = matcher.keys[at]
    if not key and matcher.keys[at + 1] in ("file", "files", "images") and _is_known_extension(matcher, at):
        text = matcher.words[at].text
        yield at + 1, _COST, Test("name" if text.islower() else "iname", ("*." + text,))
        return
    if key in RESERVED or not (text := matcher.words[at].text) or "/" in text or (key and text[0] == "$"):
        return
    if _is_file_beside_set(matcher, at):
        return
    if is_glob(text) or key in _NO_EXTENSIONS:
        yield at + 1, _COST, Test("name", (text,))
    elif is_extension(text) and not matcher.env.is_folder(text) and matcher.keys[at + 1] not in _FOLDERS:
        yield at + 1, _COST, Test("name", ("*" + text,))
    elif _words(matcher, "extension", at) and not _is_among_folders(matcher, at):
        yield at + 1, _COST, Test("iname", ("*." + key,))
    elif key.startswith("tar."):
        yield at + 1, _COST, Test("name", ("*." + text,))
    elif not key or (("." in key or "_" in key) and not key[0].isdecimal()) or _names_folders(matcher, at):
        yield at + 1, VALUE_COST + _COST, next(excluding(Path(text)))


_FOLDERS = FOLDER_NOUNS | {"folders", "directories", "dirs", "subfolders", "subdirectories"}


def _is_file_beside_set(matcher: Matcher, at: int) -> bool:
    """ "README.md and the PDFs in docs" is that one file, wherever the others are."""
    joiner = at + 1 + (matcher.keys[at + 1] == ",")
    if matcher.keys[joiner] != "and" or not os.path.isfile(matcher.env.absolute(matcher.words[at].text)):
        return False
    return not matcher.read("one-path", joiner + 1) or is_extension(matcher.words[joiner + 1].text)


def _is_among_folders(matcher: Matcher, at: int) -> bool:
    """As `tmp` is in "the tmp and build folders"."""
    noun = at + (3 if matcher.keys[at + 1] in ("and", "or") else 1)
    return not _FOLDERS.isdisjoint(matcher.keys[noun : noun + 1])


def _is_known_extension(matcher: Matcher, at: int) -> bool:
    text = matcher.words[at].text
    return text.lower() in matcher.library.keywords(_EXTENSIONS) and not matcher.env.exists(text)


def is_extension(text: str) -> bool:
    is_wordlike = text.replace(".", "").replace("_", "").isalnum()
    return text[0] == "." and is_wordlike and text.lower() not in _NO_EXTENSIONS


def unlike(matcher: Matcher, at: int) -> Iterator[Match]:
    """As in "non-python files"."""
    word = matcher.keys[at].removeprefix("non-")
    if word != matcher.keys[at]:
        alone = Matcher(word, split(word), matcher.library, SLOT_TYPES, matcher.env, matcher.earlier)
        is_known = alone.read("terms:selection_kinds.kind", 0) or _words(alone, "extension", 0)
        for _, cost, test in alone.read("any-kind", 0)[:1] if is_known else ():
            yield at + 1, cost, test


def _names_folders(matcher: Matcher, at: int) -> bool:
    """True of "build folders", but not of "useless folders"."""
    is_known = _words(matcher, "usual-folder", at) or matcher.env.is_folder(matcher.words[at].text)
    return _is_among_folders(matcher, at) and bool(is_known) and not _terms(matcher, "adjective", at)


def kind_noun(matcher: Matcher, at: int) -> Iterator[Match]:
    """A kind that needs no "files" after it, such as "pictures" and "PDFs"; or one that has it."""
    for end, cost, term in matcher.read("terms:selection_kinds.kind-noun", at):
        yield end, cost, test_of(term)
    key = matcher.keys[at]
    extension = key if at and matcher.keys[at - 1] in ("every", "each") else key[:-1] * key.endswith("s")
    extension = extension.removeprefix(".").removesuffix("'")
    if len(extension) > 2 and key != "docs" and extension in matcher.library.keywords(_EXTENSIONS):
        yield at + 1, _COST, Test("iname", ("*." + extension,))
    for end, cost, test in matcher.read("any-kind", at):
        if matcher.keys[end] == "files" or (
            matcher.keys[end] in ("archives", "scripts", "images", "documents")
            and ("." in matcher.words[at].text or not matcher.keys[at])
        ):
            yield end + 1, cost, test
        elif is_glob(matcher.words[at].text) and not matcher.env.exists(matcher.words[at].text):
            yield end, cost + VALUE_COST, test


def openings(matcher: Matcher, at: int) -> Iterator[tuple[int, int, _Draft]]:
    """Up to the noun: "all the", "the 5 largest", "empty hidden"."""
    drafts = {at: (_COST, _Draft(Selection(), says_all=matcher.keys[at - 1] in ("each", "every")))}
    for end, cost, _ in _words(matcher, "quantifier", at):
        drafts[end] = (_COST + cost + 1, _Draft(Selection(), says_all=True))
    for here in range(at, len(matcher.words)):
        if here in drafts:
            cost, draft = drafts[here]
            yield here, cost, draft
            if matcher.keys[here : here + 2] == ["empty", "the"]:
                continue  # that is the verb
            for end, more, term in _terms(matcher, "adjective", here):
                if selection := narrowed(draft.selection, term):
                    drafts.setdefault(end, (cost + more, draft._replace(selection=selection)))


def _kinds(matcher: Matcher, at: int) -> Iterator[Match]:
    """Also with an aside before the noun, as in "*.jpg (any case) files"."""
    for end, cost, tests in matcher.read("kinds", at):
        if matcher.keys[end] in ("everything", "anything"):
            continue  # "archive everything" is an order
        yield end, cost, tests
        if matcher.keys[end] == ",":
            for later, more, _ in matcher.read("words:text.no-case", end + 1):
                if matcher.keys[later] == ",":
                    yield later + 1, cost + more, tuple(map(in_any_case, tests))


def heads(matcher: Matcher, at: int, draft: _Draft) -> Iterator[tuple[int, int, _Draft]]:
    def having(type: str, tests: tuple[Test, ...], singular: bool = False) -> _Draft:
        named = (any_of(tests),) if tests else ()
        selection = draft.selection._replace(type=cast(FileType, type), tests=named + draft.selection.tests)
        return _Draft(selection, draft.says_all, singular)

    for start, cost, tests in [(at, 0, ()), *_kinds(matcher, at)]:
        for end, more, noun in _terms(matcher, "noun", start):
            type, _, number = noun.meaning.partition(" ")
            if number == "kinded" and not tests:  # "C sources", but "scripts" alone may be anything
                continue
            if draft.selection.type and type != draft.selection.type:  # "regular" is said only of files
                continue
            named = having("" if type in ("any", "both") else type, tests, singular=number == "one")
            # What is done to "file names" must not be done to the files.
            marked = named.selection._replace(both=type == "both", is_vague=number == "names")
            if type == "folder" and matcher.keys[end - 1].startswith("sub"):  # no folder is its own subfolder
                marked = marked._replace(min_depth=1)
            is_one_file = named.singular and not (named.says_all or marked.order)  # better read as a path
            yield end, cost + more + VALUE_COST * is_one_file, named._replace(selection=marked)
    for end, cost, tests in matcher.read("kind-nouns", at):
        if not (is_glob(matcher.words[end - 1].text) and not draft.says_all):
            seconds = (n + 1 for n in range(at, end) if matcher.keys[n] in ("and", ","))
            verb = next((matcher.keys[n] for n in seconds if _words(matcher, "kind-or-verb", n)), "")
            yield end, cost, having("file", tests)._replace(kinds=tests, verb=verb)
    for end, cost, globs in matcher.read("globs", at):
        folders = {os.path.dirname(glob) for glob in globs}
        if len(folders) == 1 and not is_glob(folder := folders.pop()):
            names = tuple(map(os.path.basename, globs))
            found = having("file", (Test("name", names),))
            selection = found.selection._replace(roots=(Path(folder),) if folder else ())
            if folder or not draft.says_all:  # as in the shell, a bare glob stays in its folder
                hidden = (HIDDEN,) if {"*", "*.*"} & set(names) else ()
                selection = selection._replace(max_depth=1, exclusions=hidden, is_glob=not folder)
            yield end + (matcher.keys[end] == "files" and bool(folder)), cost, _Draft(selection, True)


def _inherited(matcher: Matcher, at: int) -> Iterator[Match]:
    """The files of the clause before: "them", "those in docs", or no word at all after "find…"."""
    earlier, output = matcher.earlier.referent, matcher.earlier.output
    if not isinstance(earlier, Selection):
        return
    earlier = earlier._replace(inherited=True)
    if output and output.pattern.finds and at:
        yield at, 2 * _COST, _Draft(earlier, says_all=True)
    for end, _, _ in _words(matcher, "them", at) + _words(matcher, "it", at) * _is_one(earlier):
        if matcher.keys[end - 1] == "output" and "lines" in matcher.keys[:at]:
            continue  # "the last 5 lines of the output" aren't those of each file
        yield end, 2 * (matcher.keys[at] == "each"), _Draft(earlier, says_all=True)
        for later, cost, qualifiers in () if earlier.order else matcher.read("qualifiers", end):
            if narrower := with_clauses(earlier, qualifiers):
                yield later, cost + _COST, _Draft(narrower, says_all=True)


def _is_one(found: Selection) -> bool:
    return found.limit == 1 or any(t.kind == "name" and "*" not in "".join(t.arguments) for t in found.tests)


def drafts(matcher: Matcher, at: int) -> Iterator[Match]:
    yield from _inherited(matcher, at)
    for start, opening_cost, opening in openings(matcher, at):
        for end, head_cost, draft in heads(matcher, start, opening):
            cost = opening_cost + head_cost
            is_kind = draft.says_all or not has_existing_name(matcher, start, end)  # "logs" may be the folder
            if is_kind:
                yield end, cost, draft
            for later, more, qualifiers in matcher.read("qualifiers", end):
                selection = with_clauses(draft.selection, qualifiers)
                if selection and (is_kind or _is_narrower(selection, draft.selection)):
                    yield later, cost + more, draft._replace(selection=_with_doubts(selection, draft))


def _with_doubts(found: Selection, draft: _Draft) -> Selection:
    """What follows two kinds may be said of the last alone, or that kind may be a verb."""
    if draft.verb:
        return found._replace(
            doubt=f'Is "{draft.verb}" a kind of file, or a second order? For the kind, say '
            f'"and the {draft.verb} files"; for an order, make it a request of its own.'
        )
    before = draft.selection.tests
    conditions = found.tests[len(before) :]
    if len(draft.kinds) < 2 or not conditions or found.tests[: len(before)] != before:
        return found
    apart = any_of((any_of(draft.kinds[:-1]), all_of((draft.kinds[-1], *conditions))))
    return found._replace(other_tests=(apart, *before[1:]))


def _is_narrower(found: Selection, plain: Selection) -> bool:
    """An exception or an order could as well be said of a folder's contents."""
    return found._replace(exclusions=(), order=plain.order, is_top=plain.is_top) != plain


def has_existing_name(matcher: Matcher, start: int, end: int) -> bool:
    words = matcher.words[start:end]
    is_bare = words[-1].key not in ("files", "file", *_FOLDERS)
    return is_bare and any(matcher.env.exists(word.text) for word in words)


def selection(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, draft in matcher.read("draft", at):
        found: Selection = draft.selection
        kinds = {test.kind for test in leaves(found.tests + found.exclusions)}
        if found.type == "folder" and (found.order in ("largest", "smallest") or "size" in kinds):
            continue  # a folder's own size says nothing of what it holds
        if found.type in ("folder", "link") and any(map(reads_content, found.tests + found.exclusions)):
            continue
        if spares_everything(found) or _has_two_names(found):
            continue
        if found.type == "folder" and matcher.keys[end - 1] == "files" and _denies_a_name(found):
            continue  # "folders without .py files" is about what they hold
        if found.type != "folder" and "holds" in kinds:
            continue
        if found.is_top:
            limit = None if found.skip else found.limit or (1 if draft.singular else _SHOWN_BY_DEFAULT)
            found = found._replace(is_top=False, limit=limit)
        if not (found.limit and not found.order) and not _is_one_unnamed(draft):
            yield end, cost, found._replace(is_vague=found.is_vague or not _is_definite(draft))


def _has_two_names(found: Selection) -> bool:
    """No file is a `*.pyc` and named `__pycache__`, so those words speak of two sets."""
    named = [test.globs for test in found.tests if test.globs]
    if len(named) < 2:
        return False
    exact = [names[0].lower() for names in named if len(names) == 1 and set(names[0]).isdisjoint("*?[")]
    return any(not fits(name, globs) for name in exact for globs in named)


def _denies_a_name(found: Selection) -> bool:
    return bool(found.exclusions) or any(test.kind == "not" for test in found.tests)


def _is_one_unnamed(draft: _Draft) -> bool:
    return draft.singular and not (draft.says_all or draft.selection.order or draft.selection.tests)


def targets(matcher: Matcher, at: int) -> Iterator[Match]:
    """A selection to be changed must leave no doubt about how many files are meant."""
    for end, cost, found in matcher.read("selection", at):
        # In "list the files in logs and delete the old ones", the second set may lie within the first.
        may_be_part = matcher.earlier.output and not (found.inherited or found.roots)
        if not (found.is_vague or may_be_part):
            yield end, cost, found._replace(changes=True)


def _is_definite(draft: _Draft) -> bool:
    found = draft.selection
    if found.is_top:
        return bool(found.limit or found.skip) or draft.singular
    is_by_inode = any(test.kind == "inode" for test in found.tests)
    return (
        draft.says_all
        or is_by_inode
        or (not draft.singular and bool(found.tests or found.roots or found.exclusions))
    )


SLOT_TYPES: dict[str, SlotType] = {
    "any-kind": kind,
    "kinds": several("any-kind", ("and", "or")),
    "any-kind-noun": kind_noun,
    "kind-nouns": several("any-kind-noun", ("and", "or")),
    "globs": several("glob", ("and", "or")),
    "unlike": unlike,
    "qualifiers": clauses,
    "draft": drafts,
    "selection": selection,
    "targets": targets,
}
