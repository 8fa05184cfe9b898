"""Slot types that take only some of the paths that `paths.py` reads."""

import os
from collections.abc import Iterator
from itertools import pairwise, product

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import Folder, Implied, NewPath
from ai_cli.translation.mapper.slots.names import several
from ai_cli.translation.mapper.slots.paths import (
    FOLDER_NOUNS,
    has_choices,
    is_glob,
    looks_like_path,
    names_place,
)

_MOST_NEW_PATHS = 200
_WHOLES = frozenset(
    ("project", "repo", "repository", "codebase", "system", "filesystem", "tree", "hierarchy")
)


def places(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders to look in. In "docs and replace", a bare word after a real folder is no other one."""
    for end, cost, folders in several("folder", ("and", "or"))(matcher, at):
        if any(word.text == "(" for word in matcher.words[at:end]) and len(folders) > 1:
            continue  # in "my home folder (/home/kim)", both are one
        known = [matcher.env.exists(path) or looks_like_path(path) for path in folders]
        if all(known) or not known[0] or not matcher.keys[end - 1] or matcher.keys[end - 1] in FOLDER_NOUNS:
            yield end, cost, folders


def there(matcher: Matcher, at: int) -> Iterator[Match]:
    if matcher.keys[at] == "there":
        yield from (match for match in matcher.read("folder", at) if matcher.env.is_folder(match[2]))


def one_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not "the project" or "the whole system", which take in all that lies below."""
    for end, cost, value in matcher.read("folder", at):
        if (
            not isinstance(value, Implied)
            or _WHOLES.isdisjoint(matcher.keys[at:end])
            or matcher.keys[end - 1] in (*FOLDER_NOUNS, "root")
        ):
            yield end, cost, value


def known_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """Not a bare word that names nothing here, as in "what is in my crontab"."""
    return (match for match in matcher.read("folder", at) if names_place(matcher, at, *match[:2]))


def counted(noun: str) -> SlotType:
    """As in "three folders named a, b and c", where the number must be that of the names."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        for middle, _, count in matcher.read("number", at):
            for start, cost, _ in matcher.read(f"words:files.{noun}", middle):
                lists = matcher.read_past_filler("newpaths", start) + matcher.read("numbered", start)
                yield from ((end, cost + more, names) for end, more, names in lists if len(names) == count)

    return read


def braced(matcher: Matcher, at: int) -> Iterator[Match]:
    """The new paths that an unquoted `src/{a,b}` or `day{1..3}` stands for."""
    if has_choices(key := matcher.keys[at]) and not is_glob(key) and "$" not in key:
        from ai_cli.safety.effects.globbing import expand_braces

        words: list[list[str]] = expand_braces(list(matcher.words[at].text)) or []
        if 1 < len(words) <= _MOST_NEW_PATHS and all(words):
            yield at + 1, VALUE_COST, tuple(NewPath("".join(word)) for word in words)


def numbered(matcher: Matcher, at: int) -> Iterator[Match]:
    """The new paths of "day1.txt to day7.txt", whose names differ only in one number."""
    if matcher.keys[at] != "\n" and matcher.keys[at + 1] in ("to", "through"):
        for (_, _, first), (end, cost, last) in product(*(matcher.read("newpath", n) for n in (at, at + 2))):
            if names := _from_to(first, last):
                yield end, cost, names


def _from_to(first: str, last: str) -> tuple[NewPath, ...]:
    import re

    pair = re.fullmatch(r"(.*?)(?<!\d)(\d{1,9})(\D*)\n\1(\d{1,9})\3", f"{first}\n{last}", re.ASCII)
    if not pair or not 0 < int(pair[4]) - int(pair[2]) < _MOST_NEW_PATHS:
        return ()
    numbers = range(int(pair[2]), int(pair[4]) + 1)
    return tuple(NewPath(f"{pair[1]}{number:0{len(pair[2])}}{pair[3]}") for number in numbers)


def nested(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders that each lie in the one before, as in "the intermediate directories a and b"."""
    for end, cost, names in matcher.read("newpaths", at):
        if not any("/" in name for name in names[1:]):
            yield end, cost, os.path.join(*names)


def nested_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """A new path that the words after it show to be a folder's: "create src/api and put a.py in it"."""
    for end, cost, value in matcher.read("newpath", at):
        is_filled = any(pair in (("in", "it"), ("into", "it")) for pair in pairwise(matcher.keys[end:]))
        if value.endswith("/") or (is_filled and "/" in value and "." not in os.path.basename(value)):
            yield end, cost, value


def saved_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """Also a name with no extension, if it couldn't be a person's or a place's: `SHA256SUMS`, `file_list`."""
    yield from matcher.read("newfile", at)
    for end, cost, value in matcher.read("newpath", at):
        is_name = not matcher.keys[at] or "/" in value or "_" in value or (value.isupper() and len(value) > 4)
        if is_name and not (value.endswith("/") or matcher.env.is_folder(value)):
            yield end, cost, value


def existing_file(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("file", at) if matcher.env.exists(match[2]))


def likely_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """Also a path that doesn't exist and has no extension."""
    yield from matcher.read("existing-folder", at)
    for end, cost, folder in matcher.read("known-folder", at):
        if "/" in folder and not matcher.env.exists(folder):
            yield end, cost + 1, folder


def folder_name(matcher: Matcher, at: int) -> Iterator[Match]:
    """Of a folder here, or of one that many projects have. It stands for any folder of that name."""
    for end, cost, folder in matcher.read("existing-folder", at):
        if not isinstance(folder, Implied) and "/" not in folder.rstrip("/"):
            yield end, cost, folder.rstrip("/")
    for end, cost, _ in matcher.read("words:selection.usual-folder", at):
        yield end, cost + VALUE_COST, matcher.words[at].text


def extension_glob(matcher: Matcher, at: int) -> Iterator[Match]:
    return ((end, cost, f"*.{ending}") for end, cost, ending in matcher.read("known-extension", at))


def files_or_globs(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, paths in matcher.read("paths", at):
        if not any(isinstance(path, (Folder, Implied)) or matcher.env.is_folder(path) for path in paths):
            yield end, cost, paths


def existing_paths(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("paths", at) if all(map(matcher.env.exists, match[2])))


def unsure(matcher: Matcher, at: int) -> Iterator[Match]:
    """A path for a question that must be asked even though an answer fits too."""
    return ((end, cost - VALUE_COST, value) for end, cost, value in matcher.read("path", at))


def spaced(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("unsure", at) if " " in os.path.basename(match[2]))


def ending(*endings: str) -> SlotType:
    """A new file whose name agrees with the format that the request names."""
    return lambda matcher, at: (match for match in matcher.read("newfile", at) if match[2].endswith(endings))


def text_file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file whose length is in lines, as that of a video is not."""
    endings = (".txt", ".md", ".log", ".csv", ".tsv", ".py", ".js", ".c", ".sh", ".yaml", ".json", ".html")
    return (match for match in matcher.read("file", at) if match[2].endswith(endings))


def symlink(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("path", at) if os.path.islink(matcher.env.absolute(match[2])))


SLOT_TYPES: dict[str, SlotType] = {
    "known-folder": known_folder,
    "there": there,
    "saved-file": saved_file,
    "existing-file": existing_file,
    "symlink": symlink,
    "existing-paths": existing_paths,
    "likely-folder": likely_folder,
    "numbered": numbered,
    "files-or-globs": files_or_globs,
    "unsure": unsure,
    "spaced-path": spaced,
    "one-folder": one_folder,
    "plain-tar": ending(".tar"),
    "gz-tar": ending(".tar.gz", ".tgz"),
    "xz-tar": ending(".tar.xz"),
    "bz-tar": ending(".tar.bz2"),
    "text-file": text_file,
    "places": places,
    "counted-folders": counted("new-folders"),
    "counted-files": counted("new-files"),
    "extension-glob": extension_glob,
    "folder-name": folder_name,
    "folder-names": several("folder-name", ("and", "or")),
    "nested-folder": nested_folder,
    "nested": nested,
    "braced": braced,
}
