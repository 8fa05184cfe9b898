"""Readings that fit the words, and that the files show to be a likely mistake. Each gets a question."""

import os
from itertools import pairwise

from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Implied, Path, Reading, listed
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS, looks_like_path

INTO = ("files.copy-into", "files.move-into", "sets.copy", "sets.move")
AS = ("files.copy-as", "files.move-as", "files.rename", "files.copy-into-as", "files.move-into-as")
_REMOVE_OR_REPLACE = ("sets.delete", "git.delete-", "parts.", "editing.remove", "editing.replace")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z")
_BELOW = frozenset(("subfolders", "subdirectories", "subdirs"))
_CALENDAR = ("week", "month", "year")
_MOMENTS = frozenset(("date", "timestamp", "today"))
_DOMAINS = (".com", ".org", ".net", ".io", ".dev")


def check(clauses: list[Clause], keys: list[str], library: Library) -> None:
    for reading, env in clauses:
        name = reading.pattern.id
        for files in reading.slots.values():
            if isinstance(files, Selection) and files.changes:
                _check_ages(keys)
                _check_places(with_stray_clauses(files, reading.slots).roots, keys, env)
        if name in INTO:
            _check_places((reading.slots["to"],), keys, env)
            _check_folder(reading, keys, env)
        elif name in AS:
            _check_new_name(reading, keys, library, env)
        elif name == "files.link-into":
            _check_link(reading, env)
        elif name == "permissions.set" and not reading.slots.get("deep"):
            _check_plural(reading, keys, env)
        if name.startswith(_REMOVE_OR_REPLACE):
            _check_afterthought(keys)


def sources_in(reading: Reading) -> list[Path]:
    return list(listed(reading.slots.get("from", ())))


def _folders_of_sources(reading: Reading) -> list[str]:
    if isinstance(files := reading.slots.get("files"), Selection):
        return list(with_stray_clauses(files, reading.slots).roots)
    return [folder for path in sources_in(reading) if (folder := os.path.dirname(path.rstrip("/")))]


def new_name_in(reading: Reading) -> Path:
    name: Path = reading.slots[reading.pattern.it or "to"]
    return name


def _check_afterthought(keys: list[str]) -> None:
    """ "Delete the logs, in /tmp too" is not only about /tmp."""
    adds_place = any(pause == "," and key in ("in", "on", "from") for pause, key in pairwise(keys))
    is_added = keys[-1] in ("too", "well") and adds_place and _BELOW.isdisjoint(keys)
    if is_added or (keys[-1] == "included" and looks_like_path(keys[-2])):
        raise Declined("Say all that is meant in one piece, or in two requests.")


def _check_ages(keys: list[str]) -> None:
    for before, word, unit in zip(["", *keys], keys, keys[1:], strict=False):
        if unit in _CALENDAR and (word == "previous" or (before, word) == ("from", "last")):
            raise Declined(
                f'The calendar {unit}, or the one up to now? Give dates, or say "the past {unit}".'
            )
        if word == "than" and unit[-1:] == "m" and unit[:-1].isdecimal() and before in ("older", "newer"):
            raise Declined(f"Is {unit} in minutes or in months? Write the word.")


def _check_places(places: tuple[Path, ...], keys: list[str], env: Environment) -> None:
    """The machine's folders go by the same words as a project's."""
    spoken = {word for word, noun in pairwise(keys) if noun in FOLDER_NOUNS}
    if "/" in places and "root" in spoken:
        raise Declined('The root of this project, or of the machine? Say "here", or write /.')
    if "/tmp" in places and not spoken.isdisjoint(("temp", "temporary")) and env.is_folder("tmp"):
        raise Declined("Is that ./tmp or /tmp? Write its path.")


def _check_folder(reading: Reading, keys: list[str], env: Environment) -> None:
    to, folders = reading.slots["to"], [folder for folder in _folders_of_sources(reading) if folder != "."]
    if isinstance(to, Implied) and to == ".." and folders:
        raise Declined(f"The parent of this folder, or that of {folders[0]}? Name it.")
    if not isinstance(to, Path) or env.exists(to) or to.endswith("/") or "new" in keys:
        return
    for folder in folders if "/" not in to else ():
        if env.is_folder(inner := os.path.join(folder, to)):
            raise Declined(f'There is no {to} here, but there is {inner}. Name that, or say "a new folder".')
    sources = sources_in(reading)
    if len(sources) == 1 and FOLDER_NOUNS.isdisjoint(keys) and "into" not in keys:
        stem = os.path.splitext(os.path.basename(sources[0]))[0]
        if (os.path.basename(to) == stem or to.isupper()) and os.path.isfile(env.absolute(sources[0])):
            raise Declined(f'Is {to} a new name or a folder? Say "as {to}", or write {to}/.')


def _check_new_name(reading: Reading, keys: list[str], library: Library, env: Environment) -> None:
    old, new = (os.path.basename(path.rstrip("/")) for path in (sources_in(reading)[0], new_name_in(reading)))
    ending = os.path.splitext(old)[1]
    is_extension = new.removeprefix(".") in library.keywords("words:selection.extension")
    if is_extension and "" not in keys and new != ".env" and ending not in ("", new):
        raise Declined(f'Is {new} the whole name? Put it in quotes, or say "change the extension of".')
    if not _MOMENTS.isdisjoint(new.split()) and "" not in keys:
        raise Declined(f'Is "{new}" the very name? Put it in quotes, or write out the date.')
    if reading.pattern.id == "files.rename" or old.partition(".")[0] == "":
        return
    is_packed = any(archive in old for archive in _ARCHIVES)
    if new.endswith(_ARCHIVES) and not is_packed and (ending or env.is_folder(sources_in(reading)[0])):
        raise Declined(f'To put {old} in that archive, say "add" or "pack".')
    is_kin = new.startswith(old.partition(".")[0]) or new.endswith(ending or "/")
    if new == new_name_in(reading) and new.endswith(_DOMAINS) and not is_kin:
        raise Declined(f'Is {new} a server? Say "upload {old} to {new}"; for a new name, write ./{new}.')


def _check_link(reading: Reading, env: Environment) -> None:
    target = reading.slots["target"]
    if not env.exists(target) and env.exists(os.path.join(reading.slots["folder"], target)):
        raise Declined("What should the link be called?")


def _check_plural(reading: Reading, keys: list[str], env: Environment) -> None:
    """ "Make the scripts executable" is hardly about the folder `scripts`."""
    for path in listed(reading.slots["paths"]):
        is_plural = path.endswith("s") and ("the", path) in pairwise(keys) and FOLDER_NOUNS.isdisjoint(keys)
        if is_plural and env.is_folder(path):
            raise Declined(f'The folder, or its files? Say "the {path} folder" or "all files in {path}".')
