"""Slot types that take only some selections, or that read one where no noun stands for it."""

import os
from collections.abc import Callable, Iterator, Sequence

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import (
    EMPTY,
    FileType,
    Selection,
    Test,
    all_of,
    any_of,
    reads_content,
)
from ai_cli.translation.mapper.meaning.values import Path, Qualifiers, Term, only
from ai_cli.translation.mapper.slots.filesets.narrowing import test_of
from ai_cli.translation.mapper.slots.filesets.qualifiers import qualified
from ai_cli.translation.mapper.slots.filesets.selections import Draft
from ai_cli.translation.mapper.slots.filesets.survey import survey
from ai_cli.translation.mapper.slots.names import is_among, narrowed, several
from ai_cli.translation.mapper.slots.path_words import FOLDER_NOUNS
from ai_cli.translation.mapper.slots.sources import selections_in

_COST = 3
_FACTS = ("name", "names", "size", "sizes", "type", "types", "count", "owner")  # "file size" names no file
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".pl", ".rb")
_LITTER = (
    ".tmp", ".temp", ".bak", "~", ".orig", ".rej", ".swp", ".swo", ".log", ".pyc", ".pyo", ".o", ".class",
    "cache", "__pycache__", "node_modules", ".ds_store", "thumbs.db",
    ".part", ".partial", "download", ".deb", ".rpm", ".dmg", ".pkg", ".msi", ".appimage",
    "setup*.exe", "install*.exe",
)  # fmt: skip


def _only(kind: str, holds: Callable[[Selection], object], cost: int = 0) -> SlotType:
    return narrowed(Selection, kind, lambda _, files: holds(files), cost)


def _altered(kind: str, alter: Callable[[Selection], Selection]) -> SlotType:
    return lambda matcher, at: ((end, cost, alter(found)) for end, cost, found in matcher.sets(kind, at))


def _to_change(kind: str) -> SlotType:
    return lambda matcher, at: (
        (end, cost, s._replace(changes=True)) for end, cost, s in matcher.sets(kind, at) if not s.is_vague
    )


def _unranked(holds: Callable[[Draft], bool]) -> SlotType:
    """The files among which one is sought, as in "which file has the most lines"."""
    return lambda matcher, at: (
        (end, cost, draft.selection)
        for end, cost, draft in matcher.read_as(Draft, "draft", at)
        if holds(draft) and not (draft.selection.order or draft.selection.limit)
    )


def _is_litter(test: Test) -> bool:
    """Files that programs and downloads leave behind, and empty or broken ones."""
    if test.kind == "any":
        return all(map(_is_litter, test.parts))
    is_named = test.globs and all(glob.lower().endswith(_LITTER) for glob in test.globs)
    return bool(is_named) or test in (EMPTY, Test("is", ("broken",)))


def several_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not "the text file", which the request fails to name; nor "I need an empty file", a new one."""
    if at > 1 and matcher.keys[at - 2] in ("need", "want", "like") and matcher.keys[at - 1] in ("a", "an"):
        return
    ones = {end for end, _, draft in matcher.read_as(Draft, "draft", at) if draft.is_one}
    for end, cost, found in matcher.sets("listable", at):
        if end not in ones or (at and matcher.keys[end - 1] != "file"):
            yield end, cost, found


def united(matcher: Matcher, at: int) -> Iterator[Match]:
    """Two sets, as in "hidden files and empty folders in src". Enough to list by, but not to change by."""
    for middle, cost, first in matcher.read_as(Draft, "draft", at):
        starts = matcher.read_past_filler("words:selection_formal.also", middle)
        if starts and any(matcher.read("words:selection_formal.denial", n) for n in range(at, middle)):
            continue  # the second set may be one more exception
        for start, _, _ in starts:
            seconds = matcher.read_as(Draft, "draft", start)
            heads = [(end, draft.selection) for end, _, draft in seconds if not draft.is_qualified]
            for end, more, second in seconds:
                head = max((it for it in heads if it[0] <= end), key=lambda it: it[0], default=None)
                if head and (found := _union(first, head[1], second.selection)):
                    yield end, cost + more + 3 * VALUE_COST, found


def _union(draft: Draft, head: Selection, second: Selection) -> Selection | None:
    """`head` is the second set up to its noun. If the first ends at its own, the rest is said of both."""
    first = draft.selection
    is_alike = first.type == second.type
    own = second.tests if draft.is_qualified or (is_alike and not head.tests) else head.tests
    if (
        first != Selection(first.roots, first.type, first.tests, deep=first.deep)
        or head != Selection((), head.type, head.tests)
        or not (first.type and second.type)
        or second.order
        or (first.roots and (second.roots or not own))
        # In "txt files and folders named b", the name may be that of the folders alone.
        or (first.tests and second.tests and not own)
        or (is_alike and not (first.tests and own))
    ):
        return None
    one, other = ([] if is_alike else [Test("type", (it.type,))] for it in (first, second))
    either = any_of((all_of((*one, *first.tests)), all_of((*other, *own))))
    return second._replace(
        roots=first.roots or second.roots,
        type=first.type if is_alike else "",
        tests=(either, *second.tests[len(own) :]),
        both=not is_alike,
        is_vague=True,
    )


def folder_set(matcher: Matcher, at: int) -> list[Match]:
    """Folders that are each meant, as "every" or "each" tells."""
    found = matcher.sets("targets", at) if matcher.keys[at] in ("each", "every", "all") else []
    return [match for match in found if match[2].type == "folder"]


def folder_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """A folder that stands for all the files in it, as in "count the lines in src"."""
    for end, cost, folder in matcher.paths("known-folder", at):
        if matcher.env.is_folder(folder) or not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end]):
            git = Test("under", (".git",))
            yield end, cost + _COST, Selection((Path(folder),), "file", exclusions=(git,))
    for end, cost, folder in matcher.paths("likely-folder", at) if "recursively" in matcher.keys else ():
        yield end, cost + _COST, Selection((Path(folder),), "file")


def folder_or_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """In "make the docs read-only", the name of a folder may stand for its files."""
    for end, cost, folder in matcher.paths("existing-folder", at):
        is_plural = end == at + 1 and folder.endswith("s") and matcher.keys[at - 1] == "the"
        if is_plural and matcher.env.either("The folder, or its files?", False, True):
            yield end, cost - 1, Selection((Path(folder),), "file", changes=True)


def scripts(matcher: Matcher, at: int) -> Iterator[Match]:
    """The scripts of a folder, which is what "make scripts executable" is about."""
    for end, _, folder in matcher.paths("existing-folder", at):
        files = [entry for entry in survey((folder,), matcher.env).entries if entry.is_file()]
        globs = [
            "*" + os.path.splitext(file.name)[1] if file.name.endswith(_SCRIPTS) else glob_literal(file.name)
            for file in files
            if file.name.endswith(_SCRIPTS) or matcher.env.text_of(file.path, 2) == "#!"
        ]
        if globs and os.access(matcher.env.absolute(folder), os.X_OK):
            named = () if len(globs) == len(files) else (Test("name", tuple(sorted(set(globs)))),)
            # At no cost, so that the folder itself, which is executable already, is no close rival.
            yield end, 0, Selection((Path(folder),), "file", named, changes=True)


def listed_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Files that are named one by one, for an action that is written for a set."""
    for end, cost, paths in matcher.read_as(tuple, "files", at):
        if all(map(matcher.env.is_file, paths)):
            roots = tuple(Path(path if "/" in path else f"./{path}") for path in paths)
            yield end, cost, Selection(roots, "file", max_depth=0, changes=True)


def named_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file that is looked for by its name: "find config.yaml in /etc"."""
    at += matcher.keys[at : at + 2] == ["regular", "file"]
    is_hidden = matcher.keys[at : at + 2] == ["hidden", "file"]
    at += is_hidden and any(word.text.startswith(".") for word in matcher.words[at + 2 : at + 3])
    types: dict[str, FileType] = {"file": "file", "folder": "folder", "directory": "folder"}
    type = types.get(matcher.keys[at], "")
    for end, cost, name in matcher.texts("word", at + 1 + (matcher.keys[at + 1] == ",") if type else at):
        is_whole = type or "." in name or name.istitle()
        is_stem = matcher.keys[at - 1] in ("the", "my") and is_among(matcher.library, name, "document")
        if "/" not in name and matcher.keys[end - 1] not in _FACTS and (is_whole or is_stem):
            test = Test("name", (name,)) if is_whole else Test("iname", (name + "*",))
            for later, more, found in qualified(matcher, end, Selection((), type, (test,))):
                if not found.order:
                    yield later, cost + more + 2 * _COST, found


def usual_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """One whose name has no extension, but is well known: "find the passwd file in /etc"."""
    at += matcher.keys[at] == "all"
    if matcher.read("words:selection.usual-file", at) and matcher.keys[at + 1] in ("file", "files"):
        named = Selection((), "file", (Test("name", (matcher.keys[at],)),))
        for end, cost, found in qualified(matcher, at + 2, named):
            if end > at + 2 and not found.order:  # with no place, the system's own is meant
                yield end, cost + VALUE_COST, found


def named_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Several that are looked for by name: "find the files a.txt and b.txt in /etc"."""
    start = at + (matcher.keys[at : at + 2] == ["all", "files"])
    start += matcher.keys[start] == "files"
    for end, cost, names in matcher.read("file-names", start):
        if len(globs := tuple(only(str, names))) > 1 or start > at:
            for later, more, found in qualified(matcher, end, Selection((), "", (Test("name", globs),))):
                yield later, cost + more, found


def path_with_conditions(
    matcher: Matcher, at: int, link: Sequence[str] = (), kind: str = "single-path"
) -> Iterator[Match]:
    """One path, and the conditions that it is to meet: "a.txt older than a week"."""
    for end, cost, path in matcher.paths(kind, at):
        if matcher.keys[end : (start := end + len(link))] != [*link]:
            continue
        for later, more, found in qualified(matcher, start, one := Selection((path,), max_depth=0)):
            if found.tests and found._replace(tests=()) == one:
                yield later, cost + more + _COST, found


def any_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """A selection with no noun of its own, as in "list the file extensions in src"."""
    matches = qualified(matcher, at, Selection(type="file"))
    return ((end, cost + _COST, found) for end, cost, found in matches if not found.order)


def code(matcher: Matcher, at: int) -> Iterator[Match]:
    """A language that stands for its files, as in "lines of python in src"."""
    for end, cost, term in matcher.terms("terms:selection_kinds.kind", at):
        start = end + (matcher.keys[end] == "are") + (matcher.keys[end : end + 2] == ["are", "there"])
        for later, more, found in matcher.sets("any-files", start):
            yield later, cost + more, found._replace(tests=(test_of(term), *found.tests))


def of_extension(matcher: Matcher, at: int) -> Iterator[Match]:
    """The files of "the png names" and "rename .jpeg to .jpg"."""
    for end, cost, test in matcher.read_as(Test, "any-kind", at):
        word = matcher.words[at].text
        if test.globs and test.globs[0].startswith("*.") and not ("*" in word or matcher.env.exists(word)):
            yield end, cost, Selection((), "file", (test,), changes=True)


def their(matcher: Matcher, at: int) -> Iterator[Match]:
    if matcher.keys[at] in ("their", "its") and isinstance(earlier := matcher.earlier.referent, Selection):
        yield at + 1, 0, earlier._replace(inherited=True)


def just_found(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """The files of the clause before, where no word stands for them: "find the PDFs and delete"."""
    earlier, output = matcher.earlier.referent, matcher.earlier.output
    if isinstance(earlier, Selection) and output and output.pattern.finds:
        yield at, _COST, earlier._replace(inherited=True)


def _need_own_folders(env: Environment, archives: Selection) -> bool:
    """Several kinds, or the zips of an inbox, which would else spill among its other files."""
    is_in_inbox = archives.globs == ["*.zip"] and all(map(env.is_inbox, archives.folders))
    return is_in_inbox or {"*.zip", "*.tar"} <= set(archives.globs)


def merely_old(matcher: Matcher, at: int) -> Iterator[Match[Selection]]:
    """As "old installers", for which the user is asked how old. Any other reading of "old" goes first."""
    for end, cost, draft in matcher.read_as(Draft, "draft", at):
        found = draft.selection
        is_open = found.rough_order == "oldest" and not (found.order or found.limit or found.is_aged)
        if is_open and found.type == "file" and not draft.singular and (found.tests or found.inherited):
            yield end, cost + 2 * VALUE_COST, found


def _just_examined(trait: str) -> SlotType:
    """The files among which a pattern with this trait has just listed some, such as the duplicates."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        if (output := matcher.earlier.output) and trait in output.pattern.traits:
            yield from ((at, 0, it._replace(changes=True, inherited=True)) for it in selections_in(output))

    return read


def same_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """The one folder in which the clause before looked for files."""
    if matcher.keys[at] == "same" and matcher.keys[at + 1] in FOLDER_NOUNS and matcher.earlier.output:
        roots = [root for found in selections_in(matcher.earlier.output) for root in found.roots]
        if len(roots) == 1:
            yield at + 2, 0, roots[0]


def place(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders that are named before their selection, as in "search docs for PDFs"."""
    for end, cost, term in matcher.terms("terms:selection.place", at):
        yield end, cost, Qualifiers((("", term),))


def exclusions(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, qualifiers in matcher.read_as(Qualifiers, "qualifiers", at):
        if all(link == "except" or term.meaning.startswith("except") for link, term in qualifiers.clauses):
            yield end, cost, qualifiers


def bracketed(matcher: Matcher, at: int) -> Iterator[Match]:
    """A glob or an extension in brackets, as in "object files (*.o)"."""
    if 0 < at < len(matcher.words) and matcher.words[at - 1].text == "(":
        text, rest = matcher.words[at].text, matcher.request[matcher.words[at].end :]
        if text.startswith(("*.", ".")) and text.strip("./") and rest.startswith(")"):
            yield at + 1, _COST, "*" + text.removeprefix("*")


def command(matcher: Matcher, at: int) -> Iterator[Match]:
    """A quoted command that a path can follow. One word is taken only if it is an installed program."""
    for end, cost, text in matcher.texts("quoted", at):
        is_plain = text.strip() and set(text).isdisjoint(";&|<>#{}`\\\n")
        if is_plain and (" " in text.strip() or matcher.env.has_samples or matcher.env.has_program(text)):
            yield end, cost, text.strip()


def fields(matcher: Matcher, at: int) -> Iterator[Match]:
    """Facts to print, as stat's directives. The path comes last, unless it was given a place."""
    for end, cost, terms in matcher.read("bare-fields", at):
        directives = tuple(dict.fromkeys(part for term in only(Term, terms) for part in term.meaning.split()))
        if directives != ("%n",):  # and a pattern that is made for one fact goes first
            yield end, cost + 2, directives if "%n" in directives else (*directives, "%n")


SLOT_TYPES: dict[str, SlotType] = {
    # To "find *.log" is to look in the subfolders too, which the shell's `*.log` doesn't.
    "sought": _altered("listable", lambda s: s._replace(max_depth=None, is_glob=False) if s.is_glob else s),
    # A total isn't what "each file" asks for.
    "together": lambda matcher, at: () if matcher.keys[at] == "each" else matcher.read("selection", at),
    # Their list has nothing but paths, so "only the file names" asks for less than those.
    "plainly-listed": _only("several-files", lambda s: not (s.order or any(map(reads_content, s.tests))), -2),
    # In "find the logs and search for x", it is their text that is searched, and not their names.
    "found-to-read": _only("found", lambda s: s.type == "file", -_COST),
    "sortable": _only("selection", lambda s: s.order or s.inherited),
    "ordered": _altered("sortable", lambda s: s._replace(order=s.order or "name")),
    "ordered-by-name": _only("selection", lambda s: s.inherited and not s.order),
    "described-files": _only("any-files", lambda s: s.tests),
    "plain-targets": _only("targets", lambda s: s.type == "file"),
    "unprefixed-targets": _only("targets", lambda s: all(glob[0] == "*" for glob in s.globs)),
    "named-targets": _only("targets", lambda s: len(s.globs) == 1 and set(s.globs[0]).isdisjoint("*?[")),
    "ranked-by-size": _only("listable", lambda s: s.order in ("largest", "smallest")),
    "zips": _only("selection", lambda s: s.globs == ["*.zip"] and not s.order),
    "mixed-archives": narrowed(Selection, "plain-targets", _need_own_folders),
    "litter": _only("targets", lambda s: any(map(_is_litter, s.tests))),
    "one-of": _unranked(lambda draft: draft.selection.type == "file"),
    "one-file-or-folder": _unranked(lambda draft: draft.singular),
    "folder-targets": _to_change("folder-files"),
    "found": just_found,
    "merely-old": merely_old,
    "found-copies": _just_examined("lists-copies"),
    "found-targets": _to_change("found"),
    "their-targets": _to_change("their"),
    "any-targets": _to_change("any-files"),
    "aged-targets": _only("any-targets", lambda s: s.is_aged),
    "several-files": several_files,
    "united": united,
    "folder-set": folder_set,
    "folder-files": folder_files,
    "folder-or-files": folder_or_files,
    "scripts": scripts,
    "listed-files": listed_files,
    "named-file": lambda matcher, at: (
        *named_file(matcher, at),
        *named_files(matcher, at),
        *usual_file(matcher, at),
    ),
    "file-name": lambda matcher, at: (
        *matcher.read("types:selection.file-name", at),
        *(matcher.read("types:selection_formal.entry-name", at) if not matcher.keys[at] else ()),
    ),
    "file-names": several("file-name", ("and", "or")),
    "owners": several("name", ("or",)),
    "plain-files": _only("several-files", lambda s: not s.order),
    "tested": path_with_conditions,
    "tested-if": lambda matcher, at: path_with_conditions(matcher, at, ("if", "it")),
    "folder-if": lambda matcher, at: path_with_conditions(matcher, at, ("if", "it"), "likely-folder"),
    "unordered": _only("selection", lambda s: s.order in ("", "name")),
    "any-files": any_files,
    "code": code,
    "of-extension": of_extension,
    "their": their,
    "same-folder": same_folder,
    "searched": place,
    "exclusions": exclusions,
    "bracketed": bracketed,
    "command": command,
    "fields": fields,
    "bare-fields": several("terms:file-fields.field"),
}
