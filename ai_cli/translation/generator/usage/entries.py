"""Looks up a command's entry in `patterns/usage`. See docs/programs.md."""

from functools import cache
from typing import Any

from ai_cli.core import catalog
from ai_cli.core.errors import UsageError

Entry = dict[str, Any]

_SWITCHES = ("manual", "help", "grows", "negates", "stops", "shares_flags", "abbreviates", "has_default")
_LISTS = ("also", "see", "flags_from", "plugins", "aliases", "imitators", "faults")
_KEYS: dict[str, type] = {"flags": str, "subcommands": str, "values": dict, "instead": dict}
_KEYS |= dict.fromkeys(_SWITCHES, bool) | dict.fromkeys(_LISTS, list)


def entry_for(title: str) -> Entry:
    """Empty if there is none. The title is a program and its subcommands."""
    entry: Entry = _catalog().get(title, {})
    return entry


@cache
def _catalog() -> catalog.Catalog:
    return catalog.load("usage", _compile)


def _compile(documents: catalog.Documents) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for path, tables in documents.items():
        for title, table in tables.items():
            if wrong := [key for key, value in table.items() if type(value) is not _KEYS.get(key)]:
                raise UsageError(f"{path}: [{title}] has an unknown key or a wrong value: {wrong[0]}")
            entry = table | {key: _by_spelling(table.get(key, {})) for key in ("values", "instead")}
            entry["flags"] = _flags(title, tables)
            if "subcommands" in table:
                entry["subcommands"] = table["subcommands"].split()
            for name in (title, *entry.pop("also", ())):
                if entries.setdefault(name, entry) is not entry:
                    raise UsageError(f"{path}: {name} has two entries")
    return entries


def _flags(title: str, tables: dict[str, Any]) -> list[str]:
    taken = (flag for other in tables[title].get("flags_from", ()) for flag in _flags(other, tables))
    return [*taken, *tables[title].get("flags", "").split()]


def _by_spelling(table: dict[str, Any]) -> dict[str, Any]:
    return {spelling: value for key, value in table.items() for spelling in key.split()}
