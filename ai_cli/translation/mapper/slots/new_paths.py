"""Slot types for paths that a command is to make."""

import os
from collections.abc import Iterator
from itertools import pairwise, product

from ai_cli.shell.quoting import looks_remote
from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import NewPath, listed
from ai_cli.translation.mapper.slots.names import (
    describes,
    is_among,
    is_extension,
    is_indefinite,
    several,
    where,
)
from ai_cli.translation.mapper.slots.path_words import (
    FOLDER_NOUNS,
    LONGEST_NAME,
    NOT_NAMES,
    has_braces,
    is_glob,
    is_introduced,
    is_labelled,
    is_misspelt_place,
    is_no_name,
    looks_like_path,
    written,
)
from ai_cli.translation.mapper.slots.paths import MISSING_COST

_MOST_NEW_PATHS = 200
_NAMING = ("file", "named", "called")


def new_path(matcher: Matcher, at: int) -> Iterator[Match]:
    """A path to make: one word, or quoted."""
    keys, key, text = matcher.keys, matcher.keys[at], written(matcher, at)
    if not text or is_no_name(matcher, at) or is_glob(key):
        return
    is_manner = is_among(matcher.library, key, "manner") or key.endswith("ly")
    # One name can't be that of "project folders".
    is_kind = keys[at - 1] not in ("and", ",") and is_among(matcher.library, keys[at + 1], "things")
    is_sure = not key or looks_like_path(text) or is_introduced(matcher, at)
    if is_sure or not (is_manner or is_kind or is_misspelt_place(matcher, at)):
        yield at + 1, VALUE_COST + MISSING_COST + 1, NewPath(f"./{text}" if looks_remote(text) else text)


def new_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A new path that is plainly a file's: it has an extension, or is called a file."""
    env = matcher.env
    for end, cost, value in matcher.paths("newpath", at):
        is_file = "." in os.path.basename(value).rstrip(".") or "file" in matcher.keys[max(at - 2, 0) : at]
        is_file |= os.path.basename(os.path.dirname(value)) in ("bin", "sbin") and not value.endswith("/")
        old = matcher.words[at - 2].text if at > 2 else ""  # as in "copy Makefile to Makefile2"
        is_file |= value.startswith(old) and env.is_file(old) and value[-1] != "/"
        if (is_file or is_labelled(value, ("file",)) or env.exists(value)) and not env.is_folder(value):
            yield end, cost - 2, value
            yield from _in_folder(matcher, end, cost, value)


def _in_folder(matcher: Matcher, at: int, cost: int, name: str) -> Iterator[Match]:
    """As in "to b.txt in the folder old". A pattern that has its own place for the folder goes first."""
    if matcher.keys[at] in ("in", "inside", "under") and "/" not in name:
        for end, more, _ in matcher.read_past_filler("words:files.same-folder", at):
            if source := _source(matcher, at):
                yield end, cost + more + VALUE_COST, NewPath(os.path.join(os.path.dirname(source), name))
        for end, more, folder in matcher.read_past_filler("known-folder", at + 1):
            if not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end]) and matcher.keys[at - 2] in _NAMING:
                yield (
                    end,
                    cost + more + VALUE_COST,
                    NewPath(os.path.join(str(folder), name).removeprefix("./")),
                )


def _source(matcher: Matcher, before: int) -> str:
    """The file that is named before the last "to", in its longest reading."""
    ends = [at for at in range(before) if matcher.keys[at] == "to"][-1:]
    return next((_file_before(matcher, end + 1) for end in ends), "")


def new_name(matcher: Matcher, at: int) -> Iterator[Match]:
    """As `new_path`, or several unquoted words, as in `create folder Tax Returns 2024`."""
    if matcher.keys[at - 1] in ("my", "our"):
        return
    yield from matcher.read("newpath", at)
    if is_indefinite(matcher, at) or describes(matcher, at):
        return
    for end in range(at + 1, min(at + LONGEST_NAME, len(matcher.words)) + 1):
        key = matcher.keys[end - 1]
        is_part = key and (key not in NOT_NAMES or (key in ("my", "our") and end == at + 1))
        if not is_part or is_glob(key) or has_braces(key) or matcher.is_clipped(end - 1):
            return
        if end > at + 1:
            if matcher.keys[at][0] == "-" or looks_like_path(matcher.keys[end - 2]) or key.endswith("ly"):
                return
            yield end, 2 * VALUE_COST * (end - at), NewPath(matcher.typed(at, end))


def saved_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A new file, also with no extension if it plainly is a name: `SHA256SUMS`, `file_list`."""
    yield from matcher.read("newfile", at)
    for end, cost, path in matcher.paths("earlier-path", at):
        if matcher.env.is_file(path) and not matcher.earlier.output:
            yield end, cost, path
    for end, cost, value in matcher.paths("newpath", at):
        is_name = not matcher.keys[at] or "/" in value or "_" in value or (value.isupper() and len(value) > 4)
        is_name |= "file" in value.lower() and matcher.keys[at] not in matcher.library.vocabulary
        if is_name and not (value.endswith("/") or matcher.env.is_folder(value)):
            yield end, cost, value


def counted(noun: str) -> SlotType:
    """As in "three folders named a, b and c", where the number must be that of the names."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        for middle, _, count in matcher.read_as(int, "number", at):
            for start, cost, _ in matcher.read(f"words:files.{noun}", middle):
                lists = matcher.read_past_filler("newpaths", start) + matcher.read("numbered", start)
                yield from (
                    (end, cost + more, names) for end, more, names in lists if len(listed(names)) == count
                )

    return read


def braced(matcher: Matcher, at: int) -> Iterator[Match]:
    """The new paths that an unquoted `src/{a,b}` or `day{1..3}` stands for."""
    if has_braces(key := matcher.keys[at]) and not is_glob(key) and "$" not in key:
        from ai_cli.safety.effects.globbing import expand_braces

        words: list[list[str]] = expand_braces(list(matcher.words[at].text)) or []
        if 1 < len(words) <= _MOST_NEW_PATHS and all(words):
            yield at + 1, VALUE_COST, tuple(NewPath("".join(word)) for word in words)


def numbered(matcher: Matcher, at: int) -> Iterator[Match]:
    """The new paths of "day1.txt to day7.txt", whose names differ only in one number."""
    if matcher.keys[at] != "\n" and matcher.keys[at + 1] in ("to", "through"):
        for (_, _, first), (end, cost, last) in product(*(matcher.paths("newpath", n) for n in (at, at + 2))):
            if names := _from_to(first, last):
                yield end, cost, names


def _from_to(first: str, last: str) -> tuple[NewPath, ...]:
    import re

    pair = re.fullmatch(r"(.*?)(?<!\d)(\d{1,9})(\D*)\n\1(\d{1,9})\3", f"{first}\n{last}", re.ASCII)
    if not pair or not 0 < int(pair[4]) - int(pair[2]) < _MOST_NEW_PATHS:
        return ()
    numbers = range(int(pair[2]), int(pair[4]) + 1)
    return tuple(NewPath(f"{pair[1]}{number:0{len(pair[2])}}{pair[3]}") for number in numbers)


def nested_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """A new path that the words after it show to be a folder's: "create src/api and put a.py in it"."""
    for end, cost, value in matcher.paths("newpath", at):
        is_filled = any(pair in (("in", "it"), ("into", "it")) for pair in pairwise(matcher.keys[end:]))
        if value.endswith("/") or (is_filled and "/" in value and "." not in os.path.basename(value)):
            yield end, cost, value


def name_or_extension(matcher: Matcher, at: int) -> Iterator[Match]:
    """The extension in "rename a.txt to csv", which could also be the whole name."""
    for end, _, ending in matcher.texts("extension", at):
        word, old = matcher.words[at].text, _file_before(matcher, at)
        is_usual = is_extension(matcher.library, matcher.keys[at].removeprefix("."))
        is_open = is_usual and word != ".env" and os.path.splitext(old)[1] not in ("", word)
        question = f"Is {word} the extension, or the whole name? Write the whole name, in quotes."
        if is_open and not matcher.env.is_folder(word) and matcher.env.either(question, True, False):
            yield end, 0, ending


def name_or_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """The new name in "move run.sh to run" or "to README", which could also be a new folder's."""
    for end, cost, path in matcher.paths("newpath", at):
        stem = os.path.splitext(os.path.basename(old := _file_before(matcher, at)))[0]
        is_open = matcher.env.is_file(old) and (os.path.basename(path) == stem or path.isupper())
        question = f'Is {path} a new name or a folder? Say "as {path}", or write {path}/.'
        is_open = is_open and not (matcher.env.exists(path) or path.endswith("/"))
        if is_open and matcher.env.either(question, True, False):
            yield end, cost - 2, path


def _file_before(matcher: Matcher, at: int) -> str:
    """The file that is named just before the preposition, or nothing."""
    files = (match for start in range(at - 1) for match in matcher.paths("file", start))
    return next((path for end, _, path in files if end == at - 1), "")


SLOT_TYPES: dict[str, SlotType] = {
    "name-or-extension": name_or_extension,
    "name-or-folder": name_or_folder,
    "newpath": new_path,
    "newpaths": several("newpath"),
    "newname": new_name,
    "newfile": new_file,
    "newfiles": several("newfile"),
    "saved-file": saved_file,
    "counted-folders": counted("new-folders"),
    "counted-files": counted("new-files"),
    "braced": braced,
    "numbered": numbered,
    "numbered-files": where("numbered", lambda matcher, at: matcher.read("newfile", at)),
    "nested-folder": nested_folder,
}
