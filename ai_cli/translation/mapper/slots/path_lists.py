"""Slot types for lists of paths, in which a folder may be a thing to act on or a place to look in."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.matcher import VALUE_COST, Match, Matcher, SlotType, of_class
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Folder, Glob, Implied, Inside, Path, Value, listed, only
from ai_cli.translation.mapper.slots.names import is_among, narrowed, stand_apart
from ai_cli.translation.mapper.slots.path_words import (
    FOLDER_NOUNS,
    PLURAL_FOLDER_NOUNS,
    PLURAL_NOUNS,
    WITHIN,
    is_labelled,
    looks_like_path,
)
from ai_cli.translation.mapper.slots.paths import folders_after

# What may stand before a list of each type.
_NOUNS = {"file": {"files"}, "folder": PLURAL_FOLDER_NOUNS, "anypath": PLURAL_NOUNS}


class _List(NamedTuple):
    """A list as far as it has been read. It ends in some names, and the folders that were given for them."""

    cost: int = 0
    earlier: tuple[Path, ...] = ()
    names: tuple[Path, ...] = ()
    folders: tuple[str, ...] = ()

    def paths(self, env: Environment) -> tuple[Path, ...]:
        """Each name in each folder that has it. A name or a folder with no such pair stays, for a warning."""
        if not self.folders:
            return (*self.earlier, *self.names)
        pairs = {(name, folder): _joined(folder, name) for folder in self.folders for name in self.names}
        found = {pair for pair, path in pairs.items() if _has_match(env, path)}
        names, folders = {name for name, _ in found}, {folder for _, folder in found}
        kept = (pair for pair in pairs if pair in found or pair[0] not in names or pair[1] not in folders)
        return (*self.earlier, *(pairs[pair] for pair in kept))

    def is_held_by(self, env: Environment, folder: str) -> bool:
        return any(_has_match(env, _joined(folder, name)) for name in self.names)

    def is_misplaced(self, env: Environment) -> bool:
        """Whether the folders have none of their names while an earlier name is here, as if misread."""
        is_here = any("/" not in path and env.exists(path) for path in self.earlier)
        return is_here and bool(self.folders) and not any(self.is_held_by(env, each) for each in self.folders)


def _joined(folder: str, name: Path) -> Path:
    path = os.path.join(folder, name) if folder != "." else name
    return type(name)(path) if isinstance(name, (Glob, Folder)) else Inside(path)


def _has_match(env: Environment, path: Path) -> bool:
    if not isinstance(path, Glob):
        return env.exists(path)
    import fnmatch

    folder, pattern = os.path.split(path)
    return bool(fnmatch.filter(env.names_in(folder or "."), pattern))


def list_of(kind: str, joiners: tuple[str, ...] = ("and",)) -> SlotType:
    """One path or more, as in "a.py and b.py from src and lib"."""

    def read(matcher: Matcher, at: int) -> Iterator[Match]:
        keys, env = matcher.keys, matcher.env
        for after, _, count in matcher.read_as(int, "number", at):
            if keys[after] in _NOUNS[kind]:  # "the three files a, b and c"
                yield from (match for match in read(matcher, after) if len(listed(match[2])) == count)
        noun = keys[at] if keys[at] in _NOUNS[kind] else ""
        start = at + bool(noun) + (bool(noun) and keys[at + 1] in ("named", "called") and noun != "files")
        lists: dict[int, _List] = {}  # by the word after each
        for match in matcher.read(kind, start) + _series(matcher, start, kind):
            lists.setdefault(match[0], _with_path(matcher, _List(), start, match))
        for end in range(start + 1, len(keys)) if lists else ():
            if (so_far := lists.get(end)) is None:
                continue
            paths = so_far.paths(env)
            if not so_far.is_misplaced(env):
                if named := _as_called(env, paths, noun) if noun else paths:
                    yield end, so_far.cost - bool(noun and only(Folder, named)), named
                if keys[end] in PLURAL_FOLDER_NOUNS and len(so_far.folders) > 1:
                    yield end + 1, so_far.cost, paths
                elif keys[end] in PLURAL_FOLDER_NOUNS and (named := _as_called(env, paths, keys[end])):
                    yield end + 1, so_far.cost, named
            for later, longer in _continuations(matcher, so_far, end, kind, joiners, start):
                lists.setdefault(later, longer)

    return read


def _as_called(env: Environment, paths: tuple[Path, ...], noun: str) -> tuple[Path, ...]:
    """The paths, if "files" or "folders" can be said of them."""
    if len(paths) < 2 or any(isinstance(path, Glob) for path in paths):
        return ()
    if noun == "files":
        return () if any(map(env.is_folder, paths)) else paths
    are_missing = not any(env.exists(path) or "." in os.path.basename(path) for path in paths)
    return paths if all(map(env.is_folder, paths)) else tuple(map(Folder, paths)) * are_missing


def _series(matcher: Matcher, at: int, kind: str) -> list[Match]:
    """Those that exist of "pg1.txt through pg3.txt" or `pg{1..3}.txt`. After "to", the second is a place."""
    is_range = matcher.keys[at + 1 : at + 2] == ["through"]
    fits = {"file": matcher.env.is_file, "folder": matcher.env.is_folder}.get(kind, matcher.env.exists)
    return [
        (end, cost, tuple(map(Path, filter(fits, names))))
        for end, cost, value in matcher.read("numbered" if is_range else "braced", at)
        if fits((names := only(str, value))[0]) and fits(names[-1]) and matcher.keys[end] not in WITHIN
    ]


def _continuations(
    matcher: Matcher, so_far: _List, end: int, kind: str, joiners: tuple[str, ...], start: int
) -> Iterator[tuple[int, _List]]:
    """The lists with one more item. Of two that end at the same word, the first is taken."""
    keys = matcher.keys
    at = end + (keys[end] == ",")
    if so_far.folders:
        yield from _with_folder(matcher, so_far, end, kind)
    elif keys[end] in WITHIN and len(so_far.names) > 1 and isinstance(so_far.names[-1], Glob):
        for later, cost, folder in folders_after(matcher, end + 1):
            if matcher.env.is_folder(folder):
                yield later, _placed(matcher.env, so_far._replace(cost=so_far.cost + cost), folder)
    at += keys[at] in joiners
    for match in matcher.read_past_filler(kind, at) + _series(matcher, at, kind):
        # Only after a plural noun: "delete /tmp/my docs/old" may be one path.
        is_next = keys[start - 1] in PLURAL_NOUNS and all(map(_is_plain_path, (keys[at - 1], keys[at])))
        if at > end or is_next or stand_apart(so_far.names[-1], match[2]):
            yield match[0], _with_path(matcher, so_far, at, match)


def _is_plain_path(key: str) -> bool:
    return key.startswith(("/", "~/", "./")) or is_labelled(key)


def _with_path(matcher: Matcher, so_far: _List, at: int, match: Match) -> _List:
    end, cost, path = match
    if so_far.folders:
        so_far = _List(so_far.cost, so_far.paths(matcher.env))
    so_far = so_far._replace(cost=so_far.cost + cost)
    if not isinstance(path, Inside):
        return so_far._replace(names=(*so_far.names, *only(Path, path)))
    typed = (word.text for word in matcher.words[at:end] if f"/{path}".endswith(f"/{word.text}"))
    name = next(typed, os.path.basename(path.rstrip("/")))
    folder = os.path.dirname(path[: path.rindex(name)]) or "."
    return _placed(matcher.env, so_far._replace(names=(*so_far.names, Path(name))), folder)


def _placed(env: Environment, so_far: _List, folder: str) -> _List:
    """Gives the last name its folder, and the names before it too, unless they are plainly elsewhere."""
    *others, last = so_far.names
    here = [name for name in others if "/" in name or not _is_meant_in(env, folder, name)]
    there = [name for name in others if name not in here]
    return _List(so_far.cost, (*so_far.earlier, *here), (*there, last), (folder,))


def _is_meant_in(env: Environment, folder: str, name: Path) -> bool:
    if folder == "." or not _has_match(env, name):
        return True
    question = f"Which {name} is meant: the one in {folder}, or the one here?"
    return _has_match(env, _joined(folder, name)) and env.either(question, True, False, code="which-folder")


def _with_folder(matcher: Matcher, so_far: _List, end: int, kind: str) -> Iterator[tuple[int, _List]]:
    """Reads the X of "NAMES in FOLDER and X" as another folder to look in, where it is one."""
    keys, env = matcher.keys, matcher.env
    at = end + (keys[end] == ",")
    joiner = keys[at]
    at += 3 if keys[at : at + 3] == ["as", "well", "as"] else joiner in ("and", "or")
    at += keys[at] == "also"
    has_preposition = keys[at] in WITHIN
    is_said = has_preposition or joiner == "or" or "both" in keys[max(end - 4, 0) : end]
    folders = matcher.read_past_filler("folder", at + has_preposition) if at > end else []
    for later, cost, folder in of_class(str, folders):
        beside = os.path.join(os.path.dirname(so_far.folders[-1].rstrip("/")), folder)
        if not env.exists(folder) and so_far.is_held_by(env, beside):
            folder = beside  # "in src/api and web"
        is_known = env.exists(folder) or "/" in folder or keys[later - 1] in FOLDER_NOUNS
        if not is_known or env.absolute(folder) in map(env.absolute, so_far.folders):
            continue
        longer = so_far._replace(cost=so_far.cost + cost, folders=(*so_far.folders, str(folder)))
        is_held = so_far.is_held_by(env, folder)
        if joiner == "or":
            yield later, _one_of(env, longer)
        elif is_held or is_said or kind == "file" or not env.exists(folder):
            yield later, longer
        else:
            question = f"{folder} has no {' or '.join(so_far.names)}. Is {folder} itself meant?"
            if env.either(question, True, False, code="place-or-target"):
                # It costs as a missing file does, so that a reading which finds them all has no rival in it.
                yield later, so_far._replace(cost=longer.cost + VALUE_COST)


def _one_of(env: Environment, so_far: _List) -> _List:
    """After "in a or b", the folder that has the names."""
    having = tuple(folder for folder in so_far.folders if so_far.is_held_by(env, folder)) or so_far.folders
    if len(having) > 1:
        options = [(folder,) for folder in having]
        having = env.either(f"In which of {', '.join(having)}?", *options, having, code="which-folder")
    return so_far._replace(folders=having)


def places(matcher: Matcher, at: int) -> Iterator[Match]:
    """Folders to look in. In "docs and replace", a bare word after a real folder is no other one."""
    for end, cost, folders in list_of("folder", ("and", "or"))(matcher, at):
        if any(word.text == "(" for word in matcher.words[at:end]) and len(listed(folders)) > 1:
            continue  # in "my home folder (/home/kim)", both are one
        known = [matcher.env.exists(path) or looks_like_path(path) for path in only(str, folders)]
        if all(known) or not known[0] or not matcher.keys[end - 1] or matcher.keys[end - 1] in FOLDER_NOUNS:
            yield end, cost, folders


def _are_files(env: Environment, paths: tuple[Value, ...]) -> bool:
    return not any(isinstance(path, (Folder, Implied)) or env.is_folder(path) for path in only(str, paths))


def media_set(matcher: Matcher, at: int) -> Iterator[Match]:
    """A set of pictures, videos, sound or PDFs."""
    for end, cost, files in matcher.sets("targets", at):
        if any(test.globs and _are_media(matcher, test.globs) for test in files.tests):
            yield end, cost, files


def media_files(matcher: Matcher, at: int) -> Iterator[Match]:
    """Named files of those kinds, but not one JPEG, video or PDF, which has a pattern of its own."""
    for end, cost, paths in matcher.read("files", at):
        kinds = () if listed(paths)[1:] else ("images.jpeg", "media.video", "pdf.pdf")
        if _are_media(matcher, paths) and not any(matcher.read(f"types:{kind}", end - 1) for kind in kinds):
            yield end, cost, paths


def _are_media(matcher: Matcher, names: Value) -> bool:
    return all(
        is_among(matcher.library, name.lower().rpartition(".")[2], "media") for name in only(str, names)
    )


SLOT_TYPES: dict[str, SlotType] = {
    "files": list_of("file"),
    "folders": list_of("folder"),
    "paths": list_of("anypath"),
    "either-file": list_of("file", ("and", "or")),
    "named-files": narrowed(tuple, "files", lambda _, paths: paths[1:]),
    "places": places,
    "media-set": media_set,
    "media-files": media_files,
    "files-or-globs": narrowed(tuple, "paths", _are_files),
    "existing-paths": narrowed(tuple, "paths", lambda env, paths: all(map(env.exists, only(str, paths)))),
}
