"""Reads the destination of a copy or a move in the light of its sources."""

import os

from ai_cli.core.paths import is_within
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.patterns import Pattern
from ai_cli.translation.mapper.meaning.plan import Clause
from ai_cli.translation.mapper.meaning.selection import Selection
from ai_cli.translation.mapper.meaning.values import Declined, Either, Implied, Path, Reading, Term, only
from ai_cli.translation.mapper.render.fileset_rules import with_stray_clauses
from ai_cli.translation.mapper.resolve import clashes, taken_names

_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z")
_DOMAINS = (".com", ".org", ".net", ".io", ".dev")


def with_destination(clause: Clause) -> Clause:
    """The clause with the destination that is meant, and with no file skipped silently."""
    _check_named(clause)
    if clause.env.has_samples:
        return clause
    clause, pattern = _with_folder_meant(clause), clause.reading.pattern
    if "new-file" in pattern.traits:
        return taken_names.with_free_name(clause)
    if pattern.does.action == "write" and pattern.does.into:
        taken_names.check_fetched(clause)
    return clashes.without_silent_skips(clause)


def _check_named(clause: Clause) -> None:
    """A folder that is only described isn't moved or deleted, nor changed if it could be the project's."""
    pattern, slots = clause.reading
    unfit = {"move": Implied, "delete": Implied, "edit": Either, "archive": Either}.get(clause.action)
    if unfit and only(unfit, *map(slots.get, pattern.does.sources)):
        raise Declined("Name the folder itself, or give its path.", "name-needed")


def _with_folder_meant(clause: Clause) -> Clause:
    """The clause with the folder that is meant. Asks where there are two, or where none can work."""
    (pattern, slots), env, does = clause.reading, clause.env, clause.reading.pattern.does
    if does.action not in ("copy", "move"):
        return clause
    values = list(map(slots.get, does.sources))
    sources = only(Path, *values)
    if sources and isinstance(name := slots.get(does.to), Path) and not pattern.beside:
        _check_new_name(sources[0], name, env)
    to = slots.get(does.into or does.to)
    if does.into and isinstance(to, Path):
        if (at_home := _in_home_folder(to, env)) != to:
            to, slots = at_home, slots | {does.into: at_home}
            clause = Clause(Reading(pattern, slots), env)
        sets = [with_stray_clauses(value, slots) for value in only(Selection, *values)]
        homes = [os.path.dirname(path.rstrip("/")) for path in sources]
        homes += [root for files in sets for root in files.roots]
        if homes := [home for home in homes if home not in ("", ".")]:
            to = _folder_meant(to, homes, bool(slots.get("new")), env)
            clause = Clause(Reading(pattern, slots | {does.into: to}), env)
    if to and (sources := list(filter(env.exists, sources))):
        _check_not_into_itself(sources, to.meaning if isinstance(to, Term) else str(to), pattern, env)
    return clause


def _in_home_folder(to: Path, env: Environment) -> Path:
    """From Downloads, `Documents/Bank` is in the home folder, as `Documents` is."""
    first = to.partition("/")[0]
    is_beside = first.istitle() and "/" in to and env.is_inbox(".") and not env.exists(first)
    return Path(f"~/{to}") if is_beside and env.is_folder(f"~/{first}") else to


def _folder_meant(to: Path, homes: list[str], is_new: bool, env: Environment) -> Path:
    """A folder can be named from here, or from where the sources are."""
    if isinstance(to, Implied) and to == "..":
        parent = Path(os.path.normpath(os.path.join(homes[0], "..")))
        return env.either(f"The parent of this folder, or that of {homes[0]}?", to, parent)
    if not (is_new or "/" in to or env.exists(to)):
        for inner in filter(env.is_folder, (os.path.join(home, to) for home in homes)):
            question = f'There is no {to} here, but there is {inner}. Name that, or say "a new folder".'
            return env.either(question, Path(inner), to)
    return to


def _check_not_into_itself(sources: list[Path], to: str, pattern: Pattern, env: Environment) -> None:
    """Nothing can go into itself, or to where it is."""
    there, is_contents = env.real(to), "contents" in pattern.traits
    is_entry = pattern.does.into and not is_contents
    now = (os.path.dirname(path) if is_entry else path for path in map(env.absolute, sources))
    for source in (
        source for source, path in zip(sources, now, strict=True) if os.path.realpath(path) == there
    ):
        raise Declined(f"That is where {source} is now. Name another folder or a new name.", "no-change")
    for source in filter(env.is_folder, sources):
        real = env.real(source)
        # What a folder holds can move into one of its own subfolders, which then stays.
        stays = is_contents and pattern.does.action == "move" and os.path.dirname(there) == real
        if is_within(there, real) and not stays:
            name = "This folder" if source == "." else source
            raise Declined(f"{name} can't go into itself. Name a place outside it.", "into-itself")


def _check_new_name(source: Path, path: Path, env: Environment) -> None:
    old, new = (os.path.basename(each.rstrip("/")) for each in (source, path))
    stem, ending = old.partition(".")[0], os.path.splitext(old)[1]
    is_packed = any(archive in old for archive in _ARCHIVES)
    if stem and new.endswith(_ARCHIVES) and not is_packed and (ending or env.is_folder(source)):
        raise Declined(f'To put {old} in that archive, say "add" or "pack".', "destination")
    if new == path and new.endswith(_DOMAINS) and not (new.startswith(stem) or new.endswith(ending or "/")):
        question = f'Is {new} a server? Say "upload {old} to {new}"; for a new name, write ./{new}.'
        raise Declined(question, "destination")
