"""Slot types for paths. The folder settles what the words leave open."""

import os
from collections.abc import Iterator

from ai_cli.shell.quoting import looks_remote
from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType
from ai_cli.translation.mapper.meaning.values import Either, Folder, Glob, Implied, Inside, Path
from ai_cli.translation.mapper.slots.names import RESERVED, is_variable, several

FOLDER_NOUNS = frozenset(("folder", "directory", "dir", "subfolder", "subdirectory"))
_PLURAL_FOLDER_NOUNS = frozenset(("folders", "directories", "dirs", "subfolders", "subdirectories"))
_NOUNS_OF_FILES = {"file", "files", "files/directories", "files/folders", "file/directory"}
NOT_NAMES = RESERVED | FOLDER_NOUNS | _PLURAL_FOLDER_NOUNS | _NOUNS_OF_FILES
_INTRODUCERS = FOLDER_NOUNS | {"file", "named", "called"}
# After "in" or "to", these say how, when or which; they are taken for a folder only if there is one.
NOT_PLACES = """
    place order reverse total size use full detail parallel background common case last past current same
    new another line lines trash bin clipboard screen stdout console terminal uppercase lowercase
    pixels kilobytes megabytes gigabytes kb mb gb linux unix seconds octal hex ascii english half
    parentheses brackets braces quotes root previous next tree hierarchy structure
    red green blue yellow bold color colour
    somewhere anywhere everywhere today yesterday time bytes name date system disk git server cloud usb
"""
# Before "folder", these describe one and don't name it.
_QUALITIES = (
    "empty", "hidden", "first", "one", "other", "big", "large", "small", "wrong", "whole", "entire",
    "largest", "biggest", "smallest", "oldest", "newest", "older", "newer", "duplicate",
)  # fmt: skip
_ROLES = (
    "target",
    "destination",
    "source",
    "different",
    "separate",
    "single",
    "remote",
    "local",
)  # after "a"
_SEPARATED = {
    "tab": ".tsv",
    "tsv": ".tsv",
    "comma": ".csv",
    "csv": ".csv",
    "colon": "/passwd",
    "gzipped": "gz",
}
_ADVERBS = ("ly", "ing", "ed", "wise")  # endings of words that describe, and don't name
_ABBREVIATIONS = ("i.e", "e.g", "ie", "eg", "etc", "viz", "vs", "a.k.a", "incl", "excl", "approx")
LONGEST_NAME = 8  # words
MISSING_COST = 3


def is_glob(text: str) -> bool:
    return "*" in text or "?" in text


def has_choices(text: str) -> bool:
    """As `a{1..3}` and `{src,docs}` have, which a shell would take for several paths."""
    insides = (part.partition("}")[0] for part in text.split("{")[1:] if "}" in part)
    return any("," in inside or ".." in inside for inside in insides)


def looks_like_path(text: str) -> bool:
    if "://" in text or text.rstrip(".") in _ABBREVIATIONS or text.replace(".", "").isdecimal():
        return False
    return "/" in text or "." in text or text == "~"


def path(matcher: Matcher, at: int) -> Iterator[Match]:
    """Something that exists, or is plainly written as a path."""
    yield from (meant := matcher.read("earlier-path", at))
    if meant and matcher.keys[at] == "backup":
        return  # "the backup" that was just made, and not a folder of that name
    for end, cost, value in matcher.read("one-path", at):
        yield end, cost, value
        end += 2 * (matcher.keys[end : end + 2] in (["that", "is"], ["which", "is"]))
        end += matcher.keys[end] in ("located", "residing") and matcher.keys[end + 1] != "from"
        if matcher.keys[end] == "from" and {"to", "into"} & set(matcher.keys[max(at - 2, 0) : at]):
            continue  # in "move a.txt to old from docs", it is a.txt that is in docs
        if matcher.keys[end] in ("in", "from", "inside", "under") and not value.startswith(("/", "~")):
            for later, more, parent in matcher.read_past_filler("folder", end + 1):
                inside = os.path.join(parent, value) if parent != "." else value
                # In "the size of a.jpg in pixels", a bare word that names nothing is no folder.
                is_place = names_place(matcher, end, later, more)
                is_text = not (matcher.keys[at] or looks_like_path(value) or matcher.env.is_folder(parent))
                # In "a zip of docs in backup", docs is here and backup is where the zip goes.
                is_here = matcher.keys[at - 1] == "of" and _is_only_here(matcher, value, parent)
                # Nor is "the index" a folder in "remove a.txt from the index".
                is_here |= matcher.env.exists(value) and not (is_place or matcher.env.exists(parent))
                if (is_place or matcher.keys[end] == "from") and not (is_glob(value) or is_text or is_here):
                    missing = 0 if matcher.env.exists(inside) else 2 * MISSING_COST
                    yield later, VALUE_COST + more + missing, Inside(inside)


def _is_only_here(matcher: Matcher, name: str, parent: str) -> bool:
    env = matcher.env
    return env.exists(name) and env.is_folder(parent) and not env.exists(os.path.join(parent, name))


def one_path(matcher: Matcher, at: int) -> Iterator[Match]:
    if (text := written(matcher, at)) is None:
        return
    key, env = matcher.keys[at], matcher.env
    if key:
        for end in range(at + 2, min(at + LONGEST_NAME, len(matcher.words)) + 1):
            if env.exists(joined := matcher.typed(at, end)):
                yield end, VALUE_COST - 1, Path(joined)
    if key in NOT_NAMES or (key.endswith("'s") and not env.exists(text)):
        return
    if key and not env.exists(text):
        yield from _by_short_name(matcher, at)
    if env.exists(text):
        yield at + 1, VALUE_COST, Path(text)
    elif not is_glob(text) and (not key or _says_what_it_is(key) or is_introduced(matcher, at)):
        yield at + 1, VALUE_COST + MISSING_COST, Path(text)
    elif not is_glob(text) and _is_in_named_folder(matcher, at, text):
        yield at + 1, 3 * VALUE_COST, Path(text)


def _by_short_name(matcher: Matcher, at: int) -> Iterator[Match]:
    """ "The README" and "the access log", if just one file here fits."""
    key, exists = matcher.keys[at], matcher.env.exists
    if key in ("readme", "changelog", "license") and matcher.keys[at - 1] != "a":
        names = [name for ending in ("", ".md", ".rst", ".txt") if exists(name := key.upper() + ending)]
        if len(names) == 1:
            yield at + 1, VALUE_COST + MISSING_COST, Path(names[0])
    elif matcher.keys[at + 1] == "log" and at and matcher.keys[at - 1] == "the":
        name = matcher.words[at].text + ".log"
        if exists(name) or _is_in_named_folder(matcher, at + 1, name):
            yield at + 2, (1 if exists(name) else 3) * VALUE_COST + MISSING_COST, Path(name)


def _says_what_it_is(name: str) -> bool:
    """As `a.txt`, `file2` and `src_dir` do."""
    parts = name.rstrip("0123456789").split("_")
    is_labelled = parts != [name] and not {"file", "dir", "folder", "subdir"}.isdisjoint(parts)
    return is_labelled or looks_like_path(name)


def _is_in_named_folder(matcher: Matcher, at: int, name: str) -> bool:
    if matcher.keys[at + 1] not in ("in", "from", "inside"):
        return False
    parents = matcher.read_past_filler("folder", at + 2)
    return any(matcher.env.exists(os.path.join(parent, name)) for _, _, parent in parents)


def is_introduced(matcher: Matcher, at: int) -> bool:
    """`the file notes` names a file; `file permissions` doesn't."""
    before = matcher.keys[at - 1] if at else ""
    if before in FOLDER_NOUNS and matcher.keys[at] in (
        "hierarchy",
        "structure",
        "tree",
        "contents",
        "listing",
    ):
        return False
    if before == "file" or (before in FOLDER_NOUNS and matcher.keys[at].endswith("ly")):
        return matcher.keys[at] not in matcher.library["vocabulary"]
    if before in ("tree", "trees", "folders", "directories"):
        return matcher.keys[at] not in matcher.library["vocabulary"] and not matcher.keys[at].endswith(
            _ADVERBS
        )
    return before in _INTRODUCERS or _is_in_list_of_files(matcher, at)


def _is_in_list_of_files(matcher: Matcher, at: int) -> bool:
    """As `two` is in "the files one, two and three". A list has at least two names."""

    def is_name(here: int) -> bool:
        key = matcher.keys[here] if here < len(matcher.words) else ","
        return key not in NOT_NAMES and not matcher.library.is_plain_keyword(key)

    first = at
    while first > 1 and matcher.keys[first - 1] in (",", "and") and is_name(first - 2):
        first -= 2
    has_more = first < at or (matcher.keys[at + 1] in (",", "and") and is_name(at + 2))
    return first > 0 and matcher.keys[first - 1] == "files" and is_name(at) and has_more


def written(matcher: Matcher, at: int) -> str | None:
    """The word as a path. One with a variable has a meaning only if that is set."""
    if at >= len(matcher.words) or matcher.keys[at] == "," or not (text := matcher.words[at].text):
        return None
    is_remote = ":/" in text or ("@" in text and ":" in text.partition("/")[0])
    is_moment = " " in text and any(part.replace(":", "").isdecimal() for part in text.split() if ":" in part)
    if (is_remote or is_moment or text.count(" ") >= LONGEST_NAME) and not matcher.env.exists(text):
        return None
    if matcher.keys[at] and has_choices(text) and not matcher.env.exists(text):
        return None
    if text[0] == "~" and text.partition("/")[0] != "~" and not matcher.env.exists(text):
        return text if at and matcher.keys[at - 1] in ("named", "called") else None
    if _is_local_lookalike(matcher, at, text):
        return f"./{text}"
    if "$" not in text or matcher.env.exists(text) or matcher.request[matcher.words[at].start] == "'":
        return text
    variables = matcher.env.place.env
    parts = [variables.get(part[1:].strip("{}")) if is_variable(part) else part for part in text.split("/")]
    is_unset = any(
        not value and is_variable(part) for value, part in zip(parts, text.split("/"), strict=True)
    )
    is_unread = any(part and part.startswith("$") for part in parts)
    return None if is_unset or is_unread else "/".join(map(str, parts))


def _is_local_lookalike(matcher: Matcher, at: int, text: str) -> bool:
    """Whether the word names something here, though as it stands it would mean home or `host:path`."""
    first, _, rest = text.partition("/")
    if first != "~":
        return looks_remote(text) and matcher.env.exists(first)
    is_quoted, is_here = not matcher.keys[at], matcher.env.exists(f"./{text}")
    if rest:
        return is_here and (is_quoted or not matcher.env.exists(text))
    before = matcher.keys[:at]
    if before[-1:] in (["named"], ["called"]) or (before[:1] == ["rename"] and "in" not in before):
        return True
    if {"in", "into", "to", "from", "under", "inside", "of"}.intersection(before):
        return is_here and (is_quoted or before[-1] in _INTRODUCERS)
    is_introduced = bool(before) and before[-1] in _INTRODUCERS
    return is_here or (is_quoted and is_introduced) or matcher.keys[at + 1] in ("in", "from", "inside")


def file(matcher: Matcher, at: int) -> Iterator[Match]:
    """A path that is not a folder, with or without the word "file"."""
    found = list(matcher.read("path", at))
    for start, cost, _ in matcher.read("words:words.a-file", at):
        # A separator or a packing that is named here is passed over, so the file's own name must tell it too.
        told = [
            _SEPARATED[word]
            for key in matcher.keys[at:start]
            if (word := key.partition("-")[0]) in _SEPARATED
        ]
        found += [
            (end, cost + more, value)
            for end, more, value in matcher.read("path", start)
            if all(map(value.lower().endswith, told))
        ]
    for end, cost, value in found:
        if not (value.endswith("/") or matcher.env.is_folder(value)):
            yield end, cost, value
            if matcher.keys[end] in ("file", "script", "archive"):
                yield end + 1, cost, value


def folder(matcher: Matcher, at: int) -> Iterator[Match]:
    """Also a bare word, "the docs folder", "here" and "my home directory"."""
    for end, cost, term in matcher.read("terms:words.place", at):
        if not any(matcher.env.is_folder(word.text) for word in matcher.words[at:end]):  # such as ./temp
            yield end, cost, (Either if "or_own" in term.slots else Implied)(term.meaning)
    start = at
    if matcher.keys[at] in FOLDER_NOUNS:
        start += 1 + (matcher.keys[at + 1] in ("named", "called"))
    found = matcher.read("path", start) + matcher.read("earlier-path", at) * (start > at)
    if start > at and matcher.keys[start] in ("tree", "trees", "hierarchy", "structure"):
        return  # "the directory tree" is no folder of that name
    if not found and (text := written(matcher, start)) and not is_glob(text):
        if _is_home_folder(matcher, text, is_mine=start > 0 and matcher.keys[start - 1] == "my"):
            found.append((start + 1, VALUE_COST, Path(f"~/{text.title()}")))
        elif matcher.keys[start] not in NOT_NAMES and _may_be_place(
            matcher, start, start > at or is_introduced(matcher, start)
        ):
            found.append((start + 1, VALUE_COST + 2 * MISSING_COST, Path(text)))
    for end, cost, value in found:
        is_called_folder = start > at or matcher.keys[end] in FOLDER_NOUNS
        has_extension = "." in os.path.basename(value)[1:] or _is_extension(matcher, value)
        if matcher.env.is_folder(value) or (
            not matcher.env.exists(value) and (is_called_folder or not has_extension)
        ):
            yield end, cost, value
            if matcher.keys[end] in FOLDER_NOUNS:
                yield end + 1, cost, value
                if matcher.keys[end + 1] == "here" and matcher.env.is_folder(value) and "/" not in value:
                    yield end + 2, cost + 1, value
                yield from _inside_another(matcher, end + 1, value)


def _inside_another(matcher: Matcher, at: int, name: str) -> Iterator[Match]:
    """As in "the trip folder in photos", if it is there."""
    if matcher.keys[at] in ("in", "inside", "under"):
        for end, cost, parent in matcher.read_past_filler("existing-folder", at + 1):
            if matcher.env.is_folder(inside := os.path.join(parent, name)):
                yield end, VALUE_COST + cost, Inside(inside)


def names_place(matcher: Matcher, at: int, end: int, cost: int) -> bool:
    return cost < VALUE_COST + 2 * MISSING_COST or not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end])


def _is_extension(matcher: Matcher, text: str) -> bool:
    return text[0] == "." and text[1:].lower() in matcher.library.keywords("words:selection.extension")


def _is_home_folder(matcher: Matcher, text: str, is_mine: bool) -> bool:
    is_usual = text.lower() in ("desktop", "documents", "downloads", "music", "pictures", "videos")
    return is_usual and (is_mine or matcher.env.is_folder(f"~/{text.title()}"))


def _may_be_place(matcher: Matcher, at: int, is_announced: bool) -> bool:
    key = matcher.keys[at]
    is_participle = (
        key.endswith("ing") and matcher.library.is_plain_keyword(key) and key not in ("staging", "testing")
    )
    if matcher.keys[at + 1] in FOLDER_NOUNS and key not in matcher.library["vocabulary"]:
        from ai_cli.translation.mapper.grammar.spelling import keyword_meant

        if keyword_meant(key, {"current": 0, "working": 0}):
            return False
    if key in NOT_PLACES.split() or key.replace("-", "").isdecimal() or is_participle or key in _QUALITIES:
        return is_announced
    if (
        at
        and matcher.keys[at - 1] in ("a", "an")
        and (matcher.keys[at + 1] not in FOLDER_NOUNS or key in _ROLES)
    ):
        return False
    if (
        matcher.keys[at - 1] == "of"
        and matcher.keys[at + 1] not in FOLDER_NOUNS
        and matcher.library.is_plain_keyword(key)
    ):
        return False  # "in order of depth"
    is_after_preposition = any(k in RESERVED - FILLER for k in matcher.keys[max(at - 2, 0) : at])
    return is_announced or is_after_preposition or matcher.keys[at + 1] in FOLDER_NOUNS


def any_path(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file, a folder that isn't merely a bare word, a glob, or "them"."""
    referent = matcher.earlier.referent
    if matcher.keys[at] == "them" and type(referent) is tuple:
        yield at + 1, 0, tuple(map(Path, referent))
    yield from matcher.read("file", at)
    for end, cost, value in matcher.read("folder", at):
        is_called_folder = FOLDER_NOUNS.intersection(matcher.keys[at:end])
        if isinstance(value, Implied) and not is_called_folder:
            continue  # "the project" and "the system" are places to look in, not things to act on
        if matcher.env.exists(value) or isinstance(value, Implied):
            yield end, cost, value
        elif is_called_folder:
            yield end, cost, Folder(value)
        elif "/" in value:
            yield end, cost, value
    for end, cost, value in matcher.read("glob", at):
        if not os.path.basename(value).startswith((".*", ".?")):  # which would take .git
            yield end, cost, value


def list_of(kind: str) -> SlotType:
    """In "a.py and b.py from src", the folder may hold for both. The files settle it, if they can."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        start = at + (matcher.keys[at] in _PLURAL_FOLDER_NOUNS and kind == "anypath")
        for end, cost, (*others, last) in several(kind)(matcher, start):
            are_folders = others and all(map(matcher.env.is_folder, (*others, last)))
            if start > at and not are_folders:
                continue
            if isinstance(last, Inside):
                if not matcher.env.exists(last) and any(_is_here(matcher, other) for other in others):
                    continue
                others = [_beside(matcher, other, os.path.dirname(last)) for other in others]
            if None not in others:
                yield end, cost, (*others, last)
                if are_folders and matcher.keys[end] in _PLURAL_FOLDER_NOUNS:
                    yield end + 1, cost, (*others, last)

    return read


def _is_here(matcher: Matcher, path: Path) -> bool:
    return "/" not in path and matcher.env.exists(path)


def _beside(matcher: Matcher, path: Path, folder: str) -> Path | None:
    if "/" in path or not folder:
        return path
    inside = type(path)(os.path.join(folder, path))
    if not matcher.env.exists(path):
        return inside
    return None if matcher.env.exists(inside) else path


def glob(matcher: Matcher, at: int) -> Iterator[Match]:
    text = written(matcher, at)
    if text and is_glob(text) and not {"[", "{"} & set(text) and not matcher.env.exists(text):
        yield at + 1, VALUE_COST + 1, Glob(text)


def single_path(matcher: Matcher, at: int) -> Iterator[Match]:
    return (
        match
        for match in matcher.read("anypath", at)
        if type(match[2]) in (Path, Folder, Implied, Either, Inside)
    )


def existing_folder(matcher: Matcher, at: int) -> Iterator[Match]:
    return (match for match in matcher.read("single-path", at) if _is_named_folder(matcher, match[2]))


def _is_named_folder(matcher: Matcher, path: Path) -> bool:
    return isinstance(path, Folder) or (matcher.env.is_folder(path) and not isinstance(path, Implied))


SLOT_TYPES: dict[str, SlotType] = {
    "one-path": one_path,
    "path": path,
    "file": file,
    "files": list_of("file"),
    "folder": folder,
    "folders": several("folder"),
    "glob": glob,
    "anypath": any_path,
    "paths": list_of("anypath"),
    "single-path": single_path,
    "existing-folder": existing_folder,
}
