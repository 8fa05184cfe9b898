"""Tells binary files from text, and keeps text tools and tests of content away from those of a set."""

import os
from itertools import pairwise

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.selection import (
    BINARY,
    Selection,
    Test,
    all_of,
    any_of,
    negated,
    reads_content,
)
from ai_cli.translation.mapper.meaning.values import Declined, Slots, Term
from ai_cli.translation.mapper.slots.filesets.survey import is_system_folder, may_match, survey

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".epub", ".zip")
NOT_TEXT = (
    *_DOCUMENTS, ".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".ico", ".mp3",
    ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mkv", ".avi", ".mov", ".webm", ".7z", ".rar",
)  # fmt: skip
BINARIES = (*NOT_TEXT, ".tar", ".gz", ".tgz", ".bz2", ".xz")  # these others may hold text
MOST_OPENED = 300  # files of a set
# The calls on a set's files whose result depends on how those were saved.
CALLS_ON_SETS = (" -exec sed ", " -exec cat ", " -exec wc -l ", "$' {} ", " cat >")
_TEXT_TOOLS = ("grep", "sed", "cat", "awk", "head", "tail", "wc", "{end}", "{stage}")


def left_out(selection: Selection, template: str, slots: Slots, env: Environment) -> Selection:
    """The selection without its binary files, if this command or a test reads their text."""
    calls = (word for before, word in pairwise(template.split()) if before in ("-exec", "-0r", "-0"))
    is_opened = any(word in _TEXT_TOOLS for word in calls)
    counts_bytes = isinstance(unit := slots.get("unit"), Term) and unit.meaning == "-c"
    is_opened &= not (counts_bytes or isinstance(slots.get("stage"), Term))
    tests = (*selection.tests, *map(negated, selection.exclusions))
    searches = [test for test in tests if reads_content(test) and test != negated(BINARY)]
    if not (is_opened or searches):
        return selection
    kinds = [[glob.lower() for glob in test.globs] for test in selection.tests if test.globs]
    useless = BINARIES if searches else _DOCUMENTS  # grep finds no words in a PDF, and cat can't join two
    if any(2 * sum(glob.endswith(useless) for glob in globs) > len(globs) for globs in kinds):
        raise Declined("Those files aren't plain text. Name one, or convert them first.", "not-text")
    if any(_mixes_packed(globs) for globs in kinds):
        if searches or "-exec grep -" not in template:
            raise Declined("I can search plain and compressed files together, but no more.", "not-text")
        return selection._replace(unpacks=True)
    named = [[g.endswith(BINARIES) for g in globs] for globs in kinds if "*" not in {g[-1] for g in globs}]
    is_for_lack = any(test.kind == "not" for test in searches)
    if any(map(all, named)) or (named and not is_for_lack and not any(map(any, named))):
        return selection  # the request named the kind itself
    endings, has_others = _binaries_among(selection, env)
    guards = [negated(Test("iname", endings))] if endings else []
    skips_itself = "-exec grep -" in template and not any(flag in template for flag in (" -L", " -Hc"))
    if has_others and (searches or not skips_itself):
        guards.append(negated(BINARY))
    if is_opened or any(all(map(reads_content, test.parts)) for test in searches):
        return selection._replace(tests=(*guards, *selection.tests), skips_binary=has_others and skips_itself)

    def guarded(test: Test) -> Test:
        """In "empty or containing x", only the second part is about text."""
        return any_of(all_of((*guards, part)) if reads_content(part) else part for part in test.parts)

    return selection._replace(tests=tuple(guarded(t) if t in searches else t for t in selection.tests))


def _mixes_packed(globs: list[str]) -> bool:
    """As in "the logs, including gz"."""
    return any(glob + ".gz" in globs for glob in globs)


def _binaries_among(selection: Selection, env: Environment) -> tuple[tuple[str, ...], bool]:
    """The binary kinds that are there, as globs, and whether there may be binary files besides."""
    if any(is_system_folder(root, env) for root in selection.roots):
        return (), True
    entries, is_whole = survey(selection.roots, env, selection.max_depth)
    paths = [e.path for e in entries if e.is_file(follow_symlinks=False) and may_match(e.name, selection)]
    others = [path for path in paths if not path.lower().endswith(BINARIES)]
    endings = {"*" + os.path.splitext(path)[1].lower() for path in paths if path.lower().endswith(BINARIES)}
    if not is_whole or env.is_changed or len(others) > MOST_OPENED:
        return tuple(sorted(endings | {"*.pdf"})), True  # grep takes some PDFs for text
    return tuple(sorted(endings)), any("\0" in env.text_of(path, 8192) for path in others)
