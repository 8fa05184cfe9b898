"""Whether a clause speaks of the files of the clause before it."""

import os

from ai_cli.translation.mapper.grammar.matcher import Earlier
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import (
    NewPath,
    Reading,
    listed,
)
from ai_cli.translation.mapper.slots import sources
from ai_cli.translation.mapper.slots.filesets.qualifiers import Qualifiers

_OF_THIS_FOLDER = ("files.list", "files.count", "files.make-file")  # unless they name another


def starts_afresh(reading: Reading, earlier: Earlier) -> bool:
    """After "find the PDFs", the words "and print the filenames" don't mean all files."""
    sets = list(sources.selections_in(reading, earlier.output))
    is_bare = any(not (s.inherited or s.tests or s.roots or s.order) and s.type == "file" for s in sets)
    is_bare |= any(s.order and not s.inherited for s in sets)  # "and delete the oldest file"
    is_listing = reading.pattern.id.startswith(_OF_THIS_FOLDER) and "folder" not in reading.slots
    if not earlier.output:
        return False
    before = (earlier.referent, *earlier.output.slots.values())
    is_of_files = earlier.output.pattern.id.startswith(("archives.list", "text.search-"))
    return (is_of_files or any(isinstance(value, Selection) for value in before)) and (is_bare or is_listing)


def strays(reading: Reading, done: list[Clause]) -> bool:
    """After "chmod the folders in site", the words "all files" may well mean those in site too."""
    own = list(sources.selections_in(reading, done[-1].reading if done else None))
    is_unplaced = any(not (files.roots or files.inherited) for files in own)
    is_unplaced &= not any(isinstance(value, Qualifiers) for value in reading.slots.values())
    earlier = [files for clause in done for files in sources.selections_in(clause.reading)]
    # After "search the .c files for x", the words "and show the filenames" don't mean all files.
    is_bare = any(not (files.roots or files.inherited or files.tests or files.order) for files in own)
    if is_bare and any(files.tests and not files.changes for files in earlier):
        return True
    if reading.pattern.id == "text.search-folder" and "folder" not in reading.slots and done:
        return not done[-1].reading.pattern.enters  # "and grep for x" is about what went before
    return is_unplaced and any(files.roots not in ((), (".",)) for files in earlier)


def placed(reading: Reading) -> Reading:
    """Puts a new name inside the folder that was given for it, or beside the file that it renames."""
    slots, pattern = dict(reading.slots), reading.pattern
    if pattern.inside and pattern.inside in slots:
        folder = slots.pop(pattern.inside)
    elif pattern.beside and "/" not in slots[pattern.it].rstrip("/"):
        folder = os.path.dirname(slots[pattern.beside].rstrip("/"))
    else:
        return reading
    if folder not in ("", "."):
        paths = tuple(NewPath(os.path.join(folder, name)) for name in listed(slots[pattern.it]))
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
