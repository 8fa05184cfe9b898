"""Slot types that take only some selections, or that read one where no noun stands for it."""

import os
from collections.abc import Callable, Iterator

from ai_cli.shell.literals import glob_literal
from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import EMPTY, FileType, Selection, Test, reads_content
from ai_cli.translation.mapper.meaning.values import Path
from ai_cli.translation.mapper.slots.filesets.narrowing import test_of
from ai_cli.translation.mapper.slots.filesets.qualifiers import Qualifiers, with_clauses
from ai_cli.translation.mapper.slots.filesets.survey import survey
from ai_cli.translation.mapper.slots.names import several
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS
from ai_cli.translation.mapper.slots.sources import selections_in

_COST = 3
_WISHES_FOR_ONE = [[verb, article] for verb in ("need", "want", "like") for article in ("a", "an")]
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".pl", ".rb")
_LITTER = (
    ".tmp", ".temp", ".bak", "~", ".orig", ".rej", ".swp", ".swo", ".log", ".pyc", ".pyo", ".o", ".class",
    "cache", "__pycache__", "node_modules", ".ds_store", "thumbs.db",
)  # fmt: skip


def several_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not "the text file", which the request fails to name; nor "I need an empty file", a new one."""
    unnamed = {
        end
        for end, _, draft in matcher.read("draft", at)
        if draft.singular
        and (matcher.keys[end - 1] == "file" or at == 0)
        and not (draft.says_all or draft.selection.order)
    }
    if matcher.keys[max(at - 2, 0) : at] in _WISHES_FOR_ONE:
        return iter(())
    return (match for match in matcher.read("selection", at) if match[0] not in unnamed)


def together(matcher: Matcher, at: int) -> list[Match]:
    """For a total, which isn't what "each file" asks for."""
    return [] if matcher.keys[at] == "each" else matcher.read("selection", at)


def plainly_listed(matcher: Matcher, at: int) -> Iterator[Match]:
    """Their list has nothing but paths, so "only the file names" asks for less than those."""
    for end, cost, found in matcher.read("several-files", at):
        if not (found.order or any(map(reads_content, found.tests))):
            yield end, cost - 2, found


def sought(matcher: Matcher, at: int) -> Iterator[Match]:
    """To "find *.log" is to look in the subfolders too, which the shell's `*.log` doesn't."""
    for end, cost, found in matcher.read("selection", at):
        yield end, cost, found._replace(max_depth=None, is_glob=False) if found.is_glob else found


def folder_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """A folder that stands for all the files in it, as in "count the lines in src"."""
    for end, cost, folder in matcher.read("known-folder", at):
        if matcher.env.is_folder(folder) or not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end]):
            yield (
                end,
                cost + _COST,
                Selection((Path(folder),), "file", exclusions=(Test("under", (".git",)),)),
            )
    for end, cost, folder in matcher.read("likely-folder", at) if "recursively" in matcher.keys else ():
        yield end, cost + _COST, Selection((Path(folder),), "file")


def folder_or_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """In "make the docs read-only", the name of a folder may stand for its files."""
    for end, cost, folder in matcher.read("existing-folder", at):
        is_plural = end == at + 1 and folder.endswith("s") and matcher.keys[at - 1] == "the"
        if is_plural and matcher.env.either("The folder, or its files?", False, True):
            yield end, cost - 1, Selection((Path(folder),), "file", changes=True)


def scripts(matcher: Matcher, at: int) -> Iterator[Match]:
    """The scripts of a folder, which is what "make scripts executable" is about."""
    for end, _, folder in matcher.read("existing-folder", at):
        files = [entry for entry in survey((folder,), matcher.env).entries if entry.is_file()]
        names = sorted(entry.name for entry in files if _is_script(entry.path, matcher.env))
        if names and os.access(matcher.env.absolute(folder), os.X_OK):
            endings = (os.path.splitext(name)[1] for name in names)
            globs = (
                f"*{e}" if e in _SCRIPTS else glob_literal(name)
                for e, name in zip(endings, names, strict=True)
            )
            named = () if len(names) == len(files) else (Test("name", tuple(dict.fromkeys(globs))),)
            # At no cost, so that the folder itself, which is executable already, is no close rival.
            yield end, 0, Selection((Path(folder),), "file", named, changes=True)


def _is_script(path: str, env: Environment) -> bool:
    return path.endswith(_SCRIPTS) or env.text_of(path, 2) == "#!"


def _only(kind: str, holds: Callable[[Selection], object]) -> SlotType:
    return lambda matcher, at: (match for match in matcher.read(kind, at) if holds(match[2]))


def _to_change(kind: str) -> SlotType:
    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        for end, cost, found in matcher.read(kind, at):
            if not found.is_vague:
                yield end, cost, found._replace(changes=True)

    return read


def _globs(found: Selection) -> list[str]:
    return [glob for test in found.tests for glob in test.globs]


def folder_set(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders that are each meant, as "every" or "each" tells."""
    if matcher.keys[at] in ("each", "every", "all"):
        yield from (match for match in matcher.read("targets", at) if match[2].type == "folder")


def command(matcher: Matcher, at: int) -> Iterator[Match]:
    """A quoted command that a path can follow. One word is taken only if it is an installed program."""
    for end, cost, text in matcher.read("quoted", at):
        is_plain = text.strip() and set(text).isdisjoint(";&|<>#{}`\\\n")
        if is_plain and (" " in text.strip() or matcher.env.has_program(text)):
            yield end, cost, text.strip()


def _is_litter(test: Test) -> bool:
    """Files that programs leave behind, and empty or broken ones."""
    if test.kind == "any":
        return all(map(_is_litter, test.parts))
    is_named = test.globs and all(glob.lower().endswith(_LITTER) for glob in test.globs)
    return bool(is_named) or test in (EMPTY, Test("is", ("broken",)))


def exclusions(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, qualifiers in matcher.read("qualifiers", at):
        if all(link == "except" or term.meaning.startswith("except") for link, term in qualifiers.clauses):
            yield end, cost, qualifiers


def bracketed(matcher: Matcher, at: int) -> Iterator[Match]:
    """A glob or an extension in brackets, as in "object files (*.o)"."""
    if 0 < at < len(matcher.words) and matcher.words[at - 1].text == "(":
        text, rest = matcher.words[at].text, matcher.request[matcher.words[at].end :]
        if text.startswith(("*.", ".")) and rest.startswith(")"):
            yield at + 1, _COST, "*" + text.removeprefix("*")


def one_of(matcher: Matcher, at: int) -> Iterator[Match]:
    """The files among which one is sought, as in "which file has the most lines"."""
    for end, cost, draft in matcher.read("draft", at):
        if draft.selection.type == "file" and not (draft.selection.order or draft.selection.limit):
            yield end, cost, draft.selection


def one_file_or_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """As in "the deepest folder in src"."""
    for end, cost, draft in matcher.read("draft", at):
        if draft.singular and not (draft.selection.order or draft.selection.limit):
            yield end, cost, draft.selection


def their(matcher: Matcher, at: int) -> Iterator[Match]:
    if matcher.keys[at] in ("their", "its") and isinstance(earlier := matcher.earlier.referent, Selection):
        yield at + 1, 0, earlier._replace(inherited=True)


def found_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Those of the clause before, where no word stands for them: "find the PDFs and delete"."""
    earlier, output = matcher.earlier.referent, matcher.earlier.output
    if isinstance(earlier, Selection) and output and output.pattern.finds:
        yield at, _COST, earlier._replace(inherited=True)


def same_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """The one folder in which the clause before looked for files."""
    if matcher.keys[at] == "same" and matcher.keys[at + 1] in FOLDER_NOUNS and matcher.earlier.output:
        roots = [root for found in selections_in(matcher.earlier.output) for root in found.roots]
        if len(roots) == 1:
            yield at + 2, 0, roots[0]


def found_to_read(matcher: Matcher, at: int) -> Iterator[Match]:
    """In "find the logs and search for x", it is their text that is searched, and not their names."""
    return ((end, 0, found) for end, _, found in matcher.read("found", at) if found.type == "file")


def ordered(matcher: Matcher, at: int) -> Iterator[Match]:
    """The files that are to be sorted: those with an order, or by name those that were just found."""
    for end, cost, found in matcher.read("selection", at):
        if found.order or found.inherited:
            yield end, cost, found._replace(order=found.order or "name")


def named_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file that is looked for by its name: "find config.yaml in /etc"."""
    at += matcher.keys[at : at + 2] == ["regular", "file"]
    start = at + (matcher.keys[at] in ("file", "folder", "directory"))
    for end, cost, name in matcher.read("word", start + (start > at and matcher.keys[start] == ",")):
        if (
            "/" not in name
            and matcher.keys[end - 1]
            not in ("name", "names", "size", "sizes", "type", "types", "count", "owner")
            and (start > at or "." in name or name.istitle())
        ):
            type: FileType = "" if start == at else "file" if matcher.keys[at] == "file" else "folder"
            found = Selection(type=type, tests=(Test("name", (name,)),))
            yield end, cost + 2 * _COST, found
            for later, more, qualifiers in matcher.read("qualifiers", end):
                if (narrower := with_clauses(found, qualifiers)) and not narrower.order:
                    yield later, cost + more + 2 * _COST, narrower


def any_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """A selection with no noun of its own, as in "list the file extensions in src"."""
    everything = Selection(type="file")
    yield at, _COST, everything
    for end, cost, qualifiers in matcher.read("qualifiers", at):
        if (found := with_clauses(everything, qualifiers)) and not found.order:
            yield end, cost + _COST, found


def described_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """As in "what was modified today" and "what in src is newer than a.txt"."""
    starts = ("did", "have", "has", "is", "was", "in", "under", "inside", "here")
    if matcher.keys[at] in starts or matcher.read("terms:selection.stamp", at):
        yield from (match for match in matcher.read("any-files", at) if match[2].tests)


def code(matcher: Matcher, at: int) -> Iterator[Match]:
    """A language that stands for its files, as in "lines of python in src"."""
    for end, cost, term in matcher.read("terms:selection_kinds.kind", at):
        start = end + 2 * (matcher.keys[end : end + 2] == ["are", "there"])
        start += matcher.keys[start] == "are"
        for later, more, found in matcher.read("any-files", start):
            yield later, cost + more, found._replace(tests=(test_of(term), *found.tests))


def fields(matcher: Matcher, at: int) -> Iterator[Match]:
    """Facts to print, as stat's directives. The path comes last, unless it was given a place."""
    for end, cost, terms in matcher.read("bare-fields", at):
        directives = tuple(dict.fromkeys(term.meaning for term in terms))
        if directives != ("%n",):  # and a pattern that is made for one fact goes first
            yield end, cost + 2, directives if "%n" in directives else (*directives, "%n")


def place(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders that are named before their selection, as in "search docs for PDFs"."""
    for end, cost, term in matcher.read("terms:selection.place", at):
        yield end, cost, Qualifiers((("", term),))


SLOT_TYPES: dict[str, SlotType] = {
    "searched": place,
    "named-file": named_file,
    "sought": sought,
    "together": together,
    "plainly-listed": plainly_listed,
    "folder-files": folder_files,
    "folder-or-files": folder_or_files,
    "scripts": scripts,
    "folder-targets": _to_change("folder-files"),
    "plain-targets": _only("targets", lambda found: found.type == "file"),
    "unprefixed-targets": _only("targets", lambda found: all(glob[0] == "*" for glob in _globs(found))),
    "folder-set": folder_set,
    "named-targets": _only(
        "targets", lambda found: [set(g).isdisjoint("*?[") for g in _globs(found)] == [True]
    ),
    "command": command,
    "litter": _only("targets", lambda found: any(map(_is_litter, found.tests))),
    "exclusions": exclusions,
    "bracketed": bracketed,
    "their": their,
    "found-targets": _to_change("found"),
    "ordered": ordered,
    "ordered-by-name": _only("selection", lambda found: found.inherited and not found.order),
    "found": found_files,
    "same-folder": same_folder,
    "found-to-read": found_to_read,
    "their-targets": _to_change("their"),
    "any-files": any_files,
    "described-files": described_files,
    "code": code,
    "any-targets": _to_change("any-files"),
    "several-files": several_files,
    "one-of": one_of,
    "one-file-or-folder": one_file_or_folder,
    "fields": fields,
    "bare-fields": several("terms:file-fields.field"),
}
