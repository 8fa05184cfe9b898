"""Readings that fit the words, and that the files show to be a likely mistake. Each gets a question."""

import os

from ai_cli.translation.mapper.grammar.library import Library
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Implied, Path, Reading, listed
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses
from ai_cli.translation.mapper.slots.paths import FOLDER_NOUNS

INTO = ("files.copy-into", "files.move-into", "sets.copy", "sets.move")
AS = ("files.copy-as", "files.move-as", "files.rename", "files.copy-into-as", "files.move-into-as")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z")
_MOMENTS = frozenset(("date", "timestamp", "today"))
_DOMAINS = (".com", ".org", ".net", ".io", ".dev")


def check(clauses: list[Clause], keys: list[str], library: Library) -> None:
    for reading, env in clauses:
        name = reading.pattern.id
        if name in INTO:
            _check_folder(reading, keys, env)
        elif name in AS:
            _check_new_name(reading, keys, library, env)
        elif name == "files.link-into":
            _check_link(reading, env)


def sources_in(reading: Reading) -> list[Path]:
    return list(listed(reading.slots.get("from", ())))


def _folders_of_sources(reading: Reading) -> list[str]:
    if isinstance(files := reading.slots.get("files"), Selection):
        return list(with_stray_clauses(files, reading.slots).roots)
    return [folder for path in sources_in(reading) if (folder := os.path.dirname(path.rstrip("/")))]


def new_name_in(reading: Reading) -> Path:
    name: Path = reading.slots[reading.pattern.it or "to"]
    return name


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
