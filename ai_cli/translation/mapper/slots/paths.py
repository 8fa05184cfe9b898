"""Slot types for one path that is taken to exist. The files settle what the words leave open."""

import os
from collections.abc import Iterator

from ai_cli.translation.mapper.grammar.matcher import FILLER, VALUE_COST, Match, Matcher, SlotType, of_class
from ai_cli.translation.mapper.grammar.spelling import keyword_meant
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Either, Folder, Glob, Implied, Inside, Path, Settled
from ai_cli.translation.mapper.slots.loose_names import in_other_case, lookalikes
from ai_cli.translation.mapper.slots.names import (
    RESERVED,
    is_among,
    is_extension,
    is_indefinite,
    is_participle,
    narrowed,
    several,
    where,
)
from ai_cli.translation.mapper.slots.path_words import (
    FOLDER_NOUNS,
    LONGEST_NAME,
    PLURAL_FOLDER_NOUNS,
    WITHIN,
    is_glob,
    is_introduced,
    is_labelled,
    is_misspelt_place,
    is_no_name,
    looks_like_path,
    written,
)

# "The csv file x": the word is passed over, so x must have its ending.
_ENDINGS: dict[str, str | tuple[str, ...]] = {
    "tab": ".tsv", "tsv": ".tsv", "comma": ".csv", "csv": ".csv", "colon": "/passwd", "gzipped": "gz",
    "compressed": ("gz", "bz2", "xz", ".zst", ".zip", ".7z", ".rar", ".z", ".tar"),
}  # fmt: skip
_TEXT_ENDINGS = (".txt", ".md", ".log", ".csv", ".tsv", ".py", ".js", ".c", ".sh", ".yaml", ".json", ".html")
MISSING_COST = 3
_BARE_COST = VALUE_COST + 2 * MISSING_COST  # of a word that names nothing, taken for a folder


def one_path(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """Something that exists, or is plainly written as a path."""
    if (text := written(matcher, at)) is None:
        return
    key, env = matcher.keys[at], matcher.env
    for end in range(at + 2, min(at + LONGEST_NAME, len(matcher.words)) + 1) if key else ():
        if env.exists(joined := matcher.typed(at, end)):
            yield end, VALUE_COST - 1, Path(joined)
        elif matcher.keys[end] in WITHIN and _is_in_named_folder(matcher, end - 1, joined):
            yield end, 3 * VALUE_COST, Path(joined)
        elif "." in matcher.keys[end - 1][1:] and not env.exists(matcher.words[end - 1].text):
            yield from lookalikes(matcher, at, end, joined)
    if is_no_name(matcher, at):
        return
    if env.exists(text):
        yield at + 1, VALUE_COST, Path(text)
    elif not (is_glob(text) or key.endswith("'s")):
        yield from in_other_case(matcher, at)
        if not key or "'" in key or not text.isascii():
            yield from lookalikes(matcher, at, at + 1, text)
        if not key or is_labelled(key) or looks_like_path(key) or is_introduced(matcher, at):
            yield at + 1, VALUE_COST + MISSING_COST, Path(text)
        elif _is_in_named_folder(matcher, at, text):
            yield at + 1, 3 * VALUE_COST, Path(text)


def _is_in_named_folder(matcher: Matcher, at: int, name: str) -> bool:
    """Whether a folder holds it that is named after it, or after the list that it is in."""
    at += 1
    while matcher.keys[at] in (",", "and") and matcher.keys[at + 1] != "\n":
        at += 1 + (matcher.keys[at + 1] != "and")
    parents = folders_after(matcher, at + 1) if matcher.keys[at] in WITHIN else []
    return any(matcher.env.exists(os.path.join(parent, name)) for _, _, parent in parents)


def folders_after(matcher: Matcher, at: int) -> list[Match[Path]]:
    """The folder after "in", also as the first of "both a and b" or "the folders a and b"."""
    at += matcher.keys[at - 1 : at + 1] in (["inside", "of"], ["from", "inside"])
    if {"and", "or"}.isdisjoint(matcher.keys[at:]):
        return of_class(Path, matcher.read_past_filler("folder", at))
    at += 2 if matcher.keys[at : at + 2] == ["each", "of"] else matcher.keys[at] in ("both", "either")
    noun = at + (matcher.keys[at] == "the")
    start = noun + 1 if matcher.keys[noun] in PLURAL_FOLDER_NOUNS else at
    return of_class(Path, matcher.read_past_filler("folder", start))


def path(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A `one-path`, also in a folder that is named after it, or a path of an earlier clause."""
    yield from (meant := matcher.paths("earlier-path", at))
    if meant and matcher.keys[at] == "backup":
        return  # "the backup" that was just made, and not a folder of that name
    if _has_another_name(matcher, at):
        return
    yield from () if meant else matcher.paths("settled-path", at)
    for end, cost, name in matcher.paths("one-path", at):
        yield end, cost, name
        end += 2 * (matcher.keys[end : end + 2] in (["that", "is"], ["which", "is"]))
        end += matcher.keys[end] in ("located", "residing") and matcher.keys[end + 1] != "from"
        if matcher.keys[end] == "from" and {"to", "into"} & set(matcher.keys[max(at - 2, 0) : at]):
            continue  # in "move a.txt to old from docs", it is a.txt that is in docs
        is_placed = name.startswith(("/", "~")) or is_glob(name) or isinstance(name, Settled)
        is_part = matcher.keys[end] == "of" and matcher.keys[at - 1] in ("subfolder", "subdirectory")
        if (is_part or matcher.keys[end] in WITHIN) and not is_placed:
            yield from _in_folder(matcher, at, end, name)


def _has_another_name(matcher: Matcher, at: int) -> bool:
    """Whether the word only describes what is then named, as in "a docs folder called manual"."""
    return matcher.keys[at + 2 : at + 3] in (["named"], ["called"]) and is_indefinite(matcher, at)


def _in_folder(matcher: Matcher, at: int, preposition: int, name: Path) -> Iterator[Match[Path]]:
    env = matcher.env
    for end, cost, parent in folders_after(matcher, preposition + 1):
        inside = name if parent == "." else os.path.join(parent, name)
        # In "the size of a.jpg in pixels", a bare word that names nothing is no folder.
        is_place = _is_known(matcher, preposition, end, cost)
        is_text = not (matcher.keys[at] or looks_like_path(name) or env.is_folder(parent))
        # In "a zip of docs in backup", docs is here and backup is where the zip goes.
        is_here = matcher.keys[at - 1] == "of" and env.is_folder(parent) and not env.exists(inside)
        # Nor is "the index" a folder in "remove a.txt from the index".
        is_here = (is_here or not (is_place or env.exists(parent))) and env.exists(name)
        if (is_place or matcher.keys[preposition] == "from") and not (is_text or is_here):
            yield end, cost + (VALUE_COST if env.exists(inside) else _BARE_COST), Inside(inside)


def file(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A path that is not a folder, with or without the word "file"."""
    found = list(matcher.paths("path", at))
    for start, cost, _ in matcher.read("words:words.a-file", at):
        endings = [_ENDINGS.get(key.partition("-")[0], "") for key in matcher.keys[at:start]]
        for end, more, value in matcher.paths("path", start):
            if all(map(value.lower().endswith, endings)):
                found.append((end, cost + more, value))
    for end, cost, value in found:
        if not (value.endswith("/") or matcher.env.is_folder(value)):
            yield end, cost, value
            if matcher.keys[end] in ("file", "script", "archive"):
                yield end + 1, cost, value


def folder(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A path that is no file; also a bare word, "the docs folder", "here" and "my home directory"."""
    env, keys = matcher.env, matcher.keys
    yield from (places := list(_described_place(matcher, at)))
    if places and keys[at + 1] in FOLDER_NOUNS and not env.exists(matcher.words[at].text):
        return  # "my home folder" is not ./home
    if _has_another_name(matcher, at) and is_among(matcher.library, keys[at], "purpose"):
        yield from matcher.paths("folder", at + 1)
    start = at + 1 + (keys[at + 1] in ("named", "called")) if keys[at] in FOLDER_NOUNS else at
    if start > at and is_among(matcher.library, keys[start], "view") and not env.is_folder(keys[start]):
        return
    found = matcher.paths("path", start) + matcher.paths("earlier-path", at) * (start > at)
    found = [match for match in found if not isinstance(match[2], Settled) or env.is_folder(match[2])]
    for end, cost, value in found or _bare_folder(matcher, start):
        is_called_folder = start > at or keys[end] in FOLDER_NOUNS or keys[at - 1] == "tree"
        is_file_name = "." in os.path.basename(value)[1:]
        is_file_name |= value[0] == "." and is_extension(matcher.library, value[1:].lower())
        if not (env.is_folder(value) or (not env.exists(value) and (is_called_folder or not is_file_name))):
            continue
        yield end, cost, value
        if keys[end] in FOLDER_NOUNS:
            yield end + 1, cost, value
            if keys[end + 1] == "here" and env.is_folder(value) and "/" not in value:
                yield end + 2, cost + 1, value
            for later, more, parent in folders_after(matcher, end + 2) if keys[end + 1] in WITHIN else ():
                if not isinstance(parent, Implied) and env.is_folder(inside := os.path.join(parent, value)):
                    yield later, VALUE_COST + more, Inside(inside)


def _described_place(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """As "my home directory". "A temporary folder" is not the machine's, nor is one that is given a name."""
    env = matcher.env
    for end, cost, term in matcher.terms("terms:words.place", at):
        is_named = matcher.keys[end] in ("named", "called") and matcher.keys[at] not in ("current", "this")
        is_another = is_named or is_indefinite(matcher, at)
        if is_another or any(env.is_folder(word.text) for word in matcher.words[at:end]):  # such as ./temp
            continue
        place: Path = (Either if "or_own" in term.slots else Implied)(term.meaning)
        for own in filter(env.is_folder, ("tmp", "temp")) if type(place) is Either and place != "/" else ():
            place = env.either(f"Is that {own} or {place}?", Implied(place), Path(own))
        yield end, cost, place


def _bare_folder(matcher: Matcher, at: int) -> list[Match[Path]]:
    """A word that names nothing here, as a usual folder of the home or as a missing one."""
    key, text = matcher.keys[at], written(matcher, at)
    if not text or is_glob(text) or is_no_name(matcher, at) or _has_another_name(matcher, at):
        return []
    if is_among(matcher.library, key, "home-folder"):
        if os.path.basename(matcher.env.place.cwd).lower() == key:
            return [(at + 1, VALUE_COST, Implied("."))]
        usual = f"~/{key.title()}"
        if matcher.keys[at - 1] == "my" or matcher.env.is_folder(usual):
            return [(at + 1, VALUE_COST, Path(usual))]
    return [(at + 1, _BARE_COST, Path(text))] if _may_be_folder(matcher, at) else []


def _may_be_folder(matcher: Matcher, at: int) -> bool:
    key, before, library = matcher.keys[at], matcher.keys[at - 1], matcher.library
    is_called_folder = matcher.keys[at + 1] in FOLDER_NOUNS
    if (
        is_called_folder
        and key not in library.vocabulary
        and keyword_meant(key, {"current": 0, "working": 0})
    ):
        return False
    if before in FOLDER_NOUNS or is_introduced(matcher, at):
        return True
    if is_misspelt_place(matcher, at):
        return False
    is_verb = key.endswith("ing") and is_participle(library, key)
    if is_verb or key.replace("-", "").isdecimal() or is_among(library, key, "manner", "adjective"):
        return False
    is_common_noun = before in ("a", "an") or (before == "of" and library.is_plain_keyword(key))
    is_after_preposition = any(k in RESERVED and k not in FILLER for k in matcher.keys[max(at - 2, 0) : at])
    return is_called_folder or (is_after_preposition and not is_common_noun)


def _is_known(matcher: Matcher, at: int, end: int, cost: int) -> bool:
    return cost < _BARE_COST or not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end])


def known_folder(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A folder, but not a bare word that names nothing here, as in "what is in my crontab"."""
    return (match for match in matcher.paths("folder", at) if _is_known(matcher, at, *match[:2]))


def one_folder(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """A folder, but not "the project" or "the whole system", which take in all that lies below."""
    for end, cost, value in matcher.paths("folder", at):
        is_whole = any(is_among(matcher.library, key, "whole") for key in matcher.keys[at:end])
        if not (isinstance(value, Implied) and is_whole) or matcher.keys[end - 1] in (*FOLDER_NOUNS, "root"):
            yield end, cost, value


def likely_folder(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    """An existing folder, or a missing path with a slash and no extension."""
    yield from matcher.paths("existing-folder", at)
    for end, cost, value in matcher.paths("known-folder", at):
        if "/" in value and not matcher.env.exists(value):
            yield end, cost + 1, value


def folder_name(matcher: Matcher, at: int) -> Iterator[Match[str]]:
    """The name of a folder here, or of one that many projects have. It stands for any folder of that name."""
    for end, cost, value in matcher.paths("existing-folder", at):
        if not isinstance(value, Implied) and "/" not in value.rstrip("/"):
            yield end, cost, value.rstrip("/")
    for end, cost, _ in matcher.read("words:selection.usual-folder", at):
        yield end, cost + VALUE_COST, matcher.words[at].text


def glob(matcher: Matcher, at: int) -> Iterator[Match[Path]]:
    text = written(matcher, at)
    if text and is_glob(text) and not {"[", "{"} & set(text) and not matcher.env.exists(text):
        yield at + 1, VALUE_COST + 1, Glob(text)


def any_path(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file, a folder that isn't merely a bare word, a glob, or "them"."""
    referent = matcher.earlier.referent
    if matcher.keys[at] == "them" and type(referent) is tuple:
        yield at + 1, 0, tuple(path if isinstance(path, Glob) else Path(path) for path in referent)
    yield from matcher.read("file", at)
    for end, cost, value in matcher.paths("folder", at):
        is_called_folder = not FOLDER_NOUNS.isdisjoint(matcher.keys[at:end])
        if isinstance(value, Implied):
            if is_called_folder:  # "the project" and "the system" are places to look in, not things to act on
                yield end, cost, value
        elif is_called_folder and not matcher.env.exists(value):
            yield end, cost, Folder(value)
        elif "/" in value or matcher.env.exists(value):
            yield end, cost, value
    for end, cost, value in matcher.paths("glob", at):
        if not os.path.basename(value).startswith((".*", ".?")):  # which would take .git
            yield end, cost, value


SLOT_TYPES: dict[str, SlotType] = {
    "one-path": one_path,
    "path": path,
    "file": file,
    "folder": folder,
    "glob": glob,
    "anypath": any_path,
    "known-folder": known_folder,
    "one-folder": one_folder,
    "likely-folder": likely_folder,
    "there": where("real-folder", lambda matcher, at: matcher.keys[at] == "there"),
    "real-folder": narrowed(Path, "folder", Environment.is_folder),
    "folder-name": folder_name,
    "folder-names": several("folder-name", ("and", "or")),
    # At no cost, for a question that must be asked even though an answer fits too.
    "unsure": narrowed(Path, "path", lambda _, path: path, -VALUE_COST),
    "single-path": narrowed(
        Path, "anypath", lambda _, path: type(path) in (Path, Folder, Implied, Either, Inside, Settled)
    ),
    "existing-folder": narrowed(
        Path,
        "single-path",
        lambda env, path: isinstance(path, Folder) or (env.is_folder(path) and not isinstance(path, Implied)),
    ),
    # With no preposition before it, "old" may describe the files.
    "sure-folder": where(
        "existing-folder", lambda m, at: not is_among(m.library, m.keys[at], "adjective", "quality")
    ),
    "this-folder": narrowed(Path, "single-path", lambda _, path: type(path) is Implied and path == "."),
    "placed-glob": narrowed(Path, "glob", lambda _, path: "/" in path and "." not in os.path.basename(path)),
    "existing-file": narrowed(Path, "file", Environment.exists),
    "symlink": narrowed(Path, "path", Environment.is_link),
    "spaced-path": narrowed(Path, "unsure", lambda _, path: " " in os.path.basename(path)),
    "text-file": narrowed(Path, "file", lambda _, path: path.endswith(_TEXT_ENDINGS)),
}
