"""Keeps text tools, and tests of content, away from the PDFs and other binary files of a set."""

import os
from itertools import pairwise

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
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
from ai_cli.translation.mapper.render import ways
from ai_cli.translation.mapper.slots.filesets.survey import is_system_folder, may_match, survey

_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt", ".ods", ".epub")
_BINARIES = (
    *_DOCUMENTS, ".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".ico", ".mp3",
    ".wav", ".flac", ".ogg", ".m4a", ".mp4", ".mkv", ".avi", ".mov", ".webm", ".zip", ".tar", ".gz", ".tgz",
    ".bz2", ".xz", ".7z", ".rar",
)  # fmt: skip
_TEXT_TOOLS = ("grep", "sed", "cat", "awk", "head", "tail", "wc", "{end}", "{stage}")
_MOST_OPENED = 300


def check_plain_text(selection: Selection, template: str) -> None:
    """grep finds no words in a PDF, and cat makes no document of two."""
    is_searched = any(map(reads_content, selection.tests + selection.exclusions))
    endings = _BINARIES if is_searched else (*_DOCUMENTS, ".zip") if _reads_text(template) else ()
    kinds = ([glob.lower().endswith(endings) for glob in test.globs] for test in selection.tests)
    if any(2 * sum(are_binary) > len(are_binary) for are_binary in kinds):
        raise Declined("Those files aren't plain text. Name one, or convert them first.", "not-text")


def left_out(selection: Selection, pattern: Pattern, slots: Slots, env: Environment) -> Selection:
    """The selection without its binary files, if its text is read and it may have some."""
    template = ways.template_of(pattern.ways[-1], env) if pattern.ways else ""
    is_opened = _reads_text(template) and str(getattr(slots.get("unit"), "meaning", "")) != "-c"
    is_opened &= not isinstance(slots.get("stage"), Term)
    tests = (*selection.tests, *map(negated, selection.exclusions))
    searches = [test for test in tests if reads_content(test) and test != negated(BINARY)]
    if not (is_opened or searches):
        return selection
    kinds = [test.globs for test in selection.tests if test.globs and "*" not in {g[-1] for g in test.globs}]
    binary_kinds = [[glob.lower().endswith(_BINARIES) for glob in globs] for globs in kinds]
    is_for_lack = any(test.kind == "not" for test in searches)
    if any(map(all, binary_kinds)) or (kinds and not is_for_lack and not any(map(any, binary_kinds))):
        return selection  # the request named the kind itself
    endings, has_others = _binaries_among(selection, env)
    guards = [negated(Test("iname", endings))] if endings else []
    skips_itself = "-exec grep -" in template and not any(flag in template for flag in (" -L", " -Hc"))
    if has_others and (searches or not skips_itself):
        guards.append(negated(BINARY))

    def guarded(test: Test) -> Test:
        return all_of((*guards, test)) if reads_content(test) else test

    if not is_opened and all(
        not all(map(reads_content, t.parts)) for t in searches
    ):  # "empty or containing x"
        tests = tuple(any_of(map(guarded, t.parts)) if t in searches else t for t in selection.tests)
        return selection._replace(tests=tests)
    return selection._replace(tests=(*guards, *selection.tests), skips_binary=has_others and skips_itself)


def _reads_text(template: str) -> bool:
    return any(
        word in _TEXT_TOOLS for before, word in pairwise(template.split()) if before in ("-exec", "-0r", "-0")
    )


def _binaries_among(selection: Selection, env: Environment) -> tuple[tuple[str, ...], bool]:
    """The binary kinds that are there, as globs, and whether there may be binary files besides."""
    if any(is_system_folder(root, env) for root in selection.roots):
        return (), True
    entries, is_whole = survey(selection.roots, env, selection.max_depth)
    paths = [e.path for e in entries if e.is_file(follow_symlinks=False) and may_match(e.name, selection)]
    others = [path for path in paths if not path.lower().endswith(_BINARIES)]
    endings = {"*" + os.path.splitext(path)[1].lower() for path in paths if path.lower().endswith(_BINARIES)}
    if not is_whole or env.is_changed or len(others) > _MOST_OPENED:
        return tuple(sorted(endings | {"*.pdf"})), True  # grep takes some PDFs for text
    return tuple(sorted(endings)), any("\0" in env.text_of(path, 8192) for path in others)
