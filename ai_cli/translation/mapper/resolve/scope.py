"""Which files a clause speaks of, given the clauses before it."""

import os
from contextlib import suppress

from ai_cli.translation.mapper.meaning.plan import Clause, Earlier
from ai_cli.translation.mapper.meaning.selection import Selection, Test
from ai_cli.translation.mapper.meaning.values import (
    Declined,
    NewPath,
    Path,
    Qualifiers,
    Reading,
    listed,
    only,
    paths_in,
)
from ai_cli.translation.mapper.render.fileset_rules import final_selection
from ai_cli.translation.mapper.slots import sources
from ai_cli.translation.mapper.slots.path_words import FOLDER_NOUNS, looks_like_path

_FILE_WORDS = FOLDER_NOUNS | {"file", "files", "folders", "directories", "copy", "original", "archive"}


def placed(reading: Reading) -> Reading:
    """Puts a new name inside the folder that was given for it, or beside the file that it renames."""
    slots, pattern = dict(reading.slots), reading.pattern
    if pattern.inside and pattern.inside in slots:
        folders = only(str, slots.pop(pattern.inside))
    elif pattern.beside and "/" not in str(slots[pattern.it]).rstrip("/"):
        folders = [os.path.dirname(str(slots[pattern.beside]).rstrip("/"))]
    else:
        return reading
    if folders not in ([""], ["."]):
        names = only(str, slots[pattern.it])
        paths = tuple(NewPath(os.path.join(folder, name)) for folder in folders for name in names)
        slots[pattern.it] = paths if len(paths) > 1 else paths[0]
    return Reading(pattern, slots)


def absorbs(reading: Reading, previous: Reading) -> bool:
    """A clause that works on the last one's output, or on the files that it found, takes its place."""
    is_said_again = reading.pattern is previous.pattern and not (reading.slots or previous.slots)
    return is_said_again or any(
        value is previous
        or (isinstance(value, Selection) and value.inherited and previous.pattern.finds)
        or (isinstance(value, Reading) and absorbs(value, previous))
        for value in reading.slots.values()
    )


def is_unclear(reading: Reading, done: list[Clause], earlier: Earlier) -> bool:
    """Whether a clause that names no place, and so would take this whole folder, may mean earlier files."""
    if not done:
        return False
    own = [files for files in sources.selections_in(reading, done[-1].reading) if not files.inherited]
    before = [files for clause in done for files in sources.selections_in(clause.reading)]
    unplaced = [files for files in own if not files.roots]
    is_bare = any(not (files.tests or files.order) for files in unplaced)
    is_of_here = "folder" in reading.pattern.slots and not any(
        isinstance(listed(value)[0], (Path, Selection, Reading)) for value in reading.slots.values()
    )
    if is_of_here and reading.pattern.category == "text":  # "… and grep for x"
        return not done[-1].reading.pattern.enters
    is_after_list = earlier.output and (done[-1].selection or "lists-files" in earlier.output.pattern.traits)
    is_of_here &= reading.pattern.category == "files"
    if is_after_list and (is_bare or is_of_here or any(files.order for files in own)):
        return True  # "find the PDFs and print the filenames", "… and delete the oldest file"
    if is_bare and any(files.tests and not files.changes for files in before):
        return True
    if any(files.roots for files in own) and any(_is_bare_count(clause) for clause in done):
        return True  # in "count the files and count the folders in docs", the place may be for both
    # After "chmod the folders in site", the words "all files" may mean those in site too.
    has_place = any(isinstance(value, Qualifiers) for value in reading.slots.values())
    return bool(unplaced) and not has_place and any(files.roots not in ((), (".",)) for files in before)


def _is_bare_count(clause: Clause) -> bool:
    files = clause.selection
    return bool(files and clause.reading.pattern.describes and not (files.roots or files.tests))


def with_one_meaning(clauses: list[Clause]) -> list[Clause]:
    """The same words are the same files in each step: as deep as the narrowest, and none of the results."""
    sets = [(at, files) for at, clause in enumerate(clauses) if (files := _files_of(clause))]
    agreed = list(clauses)
    for at, own in sets:
        (pattern, slots), written = clauses[at].reading, clauses[at].selection
        alike = [(n, files) for n, files in sets if _description(files) == _description(own)]
        if written and len(alike) > 1:
            files = written._replace(destination=tuple(t for n, f in alike if n < at for t in f.destination))
            if not (own.deep or own.max_depth) and any(f.max_depth == 1 and not f.is_glob for _, f in alike):
                files = files._replace(max_depth=1)
            slots = {name: files if value is written else value for name, value in slots.items()}
            agreed[at] = clauses[at]._replace(reading=Reading(pattern, slots))
    return agreed


def _files_of(clause: Clause) -> Selection | None:
    """With absolute roots. A listing of a folder stands for the files directly in it."""
    pattern, slots = clause.reading
    files = None
    with suppress(Declined):
        files = final_selection(*clause)
    if not files and pattern.lines and pattern.category == "files" and "folder" in pattern.slots:
        files = Selection(tuple(paths_in(slots)), "file", max_depth=1)
    return files and files._replace(roots=tuple(Path(clause.env.absolute(root)) for root in files.folders))


def _description(files: Selection) -> tuple[set[Path], str, tuple[Test, ...], int]:
    return set(files.roots), files.type, files.tests, files.min_depth


def check_topic(clause: Clause, done: list[Clause], keys: list[str]) -> None:
    """After "stop the container", "the images" and "the logs" may not be files. `keys` are the clause's."""
    may_refer_back = "the" in keys or "images" in keys
    if clause.action != "delete" or not may_refer_back or (clause.selection and clause.selection.inherited):
        return
    is_of_files = any(not key or key in _FILE_WORDS or looks_like_path(key) for key in keys)
    if not is_of_files and any(step.reading.pattern.category not in ("files", "text") for step in done):
        raise Declined('Are files meant there? If so, say "files" or "folder".', "topic")
