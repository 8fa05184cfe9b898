"""Checks the TOML of `patterns/programs` and compiles it to plain data. See docs/programs.md."""

import os
import re
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from ai_cli.core.catalog import Documents
from ai_cli.core.errors import UsageError
from ai_cli.safety.effects.descriptions import PATTERNS, Spec

_LEVELS = ("low", "medium", "high", "critical")
_PATH_ROLES = {"path", "read", "write", "append", "edit", "create", "delete", "attributes"}
_PATH_ROLES |= {"into", "purge", "device", "send"}
_ROLES = _PATH_ROLES | {"", "chdir", "pathspec", "command", "shell", "remote", "remote-command"}
_ROLES |= {"script", "code", "sql", "assignment", "task"}
_PASSWORDS = ("password", "password_after", "password_input")  # each a regex

# Each key with its type, or with the values that it may take.
_EFFECTS: dict[str, Any] = {
    **dict.fromkeys(("changes", "runs", "secret", "elevated", "downloads", "tree", "rehearses"), bool),
    "risk": _LEVELS,
    "why": str,
    "beyond": str,
    "paths": dict,
    "discards": list,
    "operands": dict,
    "stdin": ("sql", "shell", "remote", "code", "send"),
    "prints": ("text", "names", "number"),
}
_ITEM = _EFFECTS | {"about": str, "when": list, "readings": dict} | dict.fromkeys(_PASSWORDS, str)
_RULE = _EFFECTS | {"with": list, "without": list, "min_operands": int, "max_operands": int}
_RULE |= {"matches": str, "unless": str, "role": tuple(_ROLES)}
_COMMAND = _ITEM | {"also": list, "flags": dict, "flags_from": list, "examples": dict, "code": str}
_COMMAND |= {"other_flags": ("harmless", "unknown"), "shared_flags": bool}
_COMMAND |= {"by_verb": bool, "replaceable": bool, "tasks": ("package.json", "composer.json", "make", "just")}
_COMMAND |= {"style": ("gnu", "words", "posix", "tar", "raw")}


class _MistakeError(Exception):
    pass


def compile_descriptions(documents: Documents) -> dict[str, Any]:
    """Each program under its name; an alias holds that name, and `PATTERNS` the names with a `*`."""
    entries: dict[str, Any] = {}
    for _, paths in groupby(documents, os.path.dirname):
        tables, sources = _merged({path: documents[path] for path in paths})
        programs = _programs(tables, sources)
        _drop_replaced(entries, programs)
        for name, program in programs.items():
            for alias in program["names"]:
                if alias in entries:
                    path = next(path for title, path in sources.items() if title.split()[0] == name)
                    raise UsageError(f"{path}: {alias} is described twice")
                entries[alias] = program if alias == name else name
    entries[PATTERNS] = sorted((name for name in entries if "*" in name), key=len, reverse=True)
    return entries


def _drop_replaced(entries: dict[str, Any], programs: dict[str, Spec]) -> None:
    """Removes each replaceable description of an earlier folder that one of these programs names."""
    for alias in (alias for program in programs.values() for alias in program["names"]):
        entry = entries.get(alias, {})
        earlier = entries[entry] if isinstance(entry, str) else entry
        for name in earlier["names"] if "replaceable" in earlier else ():
            del entries[name]


def _merged(documents: Documents) -> tuple[dict[str, Any], dict[str, str]]:
    """The tables of one folder's files, over which a program may be spread, and the file of each."""
    tables: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for path, document in documents.items():
        if repeated := document.keys() & tables.keys():
            raise UsageError(f"{path}: {min(repeated)} is described twice")
        tables |= document
        sources |= dict.fromkeys(document, path)
    return tables, sources


def _programs(tables: dict[str, Any], sources: dict[str, str]) -> dict[str, Spec]:
    root: Spec = {"children": {}}
    for title, table in tables.items():
        try:
            command = root
            for word in title.split():
                command = command["children"].setdefault(word, {"names": [word], "children": {}})
            command |= _command(title, table, tables)
        except _MistakeError as mistake:
            raise UsageError(f"{sources[title]}: [{title}] {mistake}") from None
    for program in root["children"].values():
        _link(program)
    programs: dict[str, Spec] = root["children"]
    return programs


def _link(command: Spec) -> None:
    """Files subcommands under all their names, and gives each those of a pattern that it matches."""
    children = command.pop("children")
    for child in children.values():
        _link(child)
    patterns = sorted((n for c in children.values() for n in c["names"] if "*" in n), key=len, reverse=True)
    command["subcommands"] = {name: child for child in children.values() for name in child["names"]}
    command["patterns"] = patterns
    for name, child in children.items():
        for pattern in patterns:
            if pattern != name and fnmatchcase(name, pattern):
                general = command["subcommands"][pattern]
                child["subcommands"] = general["subcommands"] | child["subcommands"]
                child["patterns"] = sorted({*child["patterns"], *general["patterns"]}, key=len, reverse=True)


def _command(title: str, table: Any, tables: dict[str, Any]) -> Spec:
    command = _checked(table, _COMMAND)
    if not title.split() or "about" not in command:
        raise _MistakeError("needs a name and an `about`")
    if not command.keys() & (_EFFECTS.keys() - {"why", "operands", "tree", "prints"}):
        raise _MistakeError('states no effect; if it only reads, say risk = "low"')
    if not command.pop("examples", {}).keys() <= set(_LEVELS):
        raise _MistakeError(f"has examples for a level other than {', '.join(_LEVELS)}")
    if "code" in command:
        from ai_cli.safety.effects.handlers import MODULES

        if command["code"] not in MODULES:
            raise _MistakeError(f"names a handler that doesn't exist: {command['code']}")
    command["names"] = [title.split()[-1], *command.pop("also", [])]
    command["flags"] = _flags(title, tables, ())
    return command


def _flags(title: str, tables: dict[str, Any], seen: tuple[str, ...]) -> dict[str, Spec]:
    if title not in tables or title in seen:
        raise _MistakeError(f"takes flags from {title}, which is not described beside it or takes them back")
    flags: dict[str, Spec] = {}
    for other in tables[title].get("flags_from", ()):
        flags |= _flags(other, tables, (*seen, title))
    for key, value in tables[title].get("flags", {}).items():
        flag = _item(value)
        flag["names"] = [word for word in key.split() if word[0] in "-+"]
        flag["values"] = [_placeholder(word) for word in key.split() if word[0] not in "-+"]
        if not flag["names"]:
            raise _MistakeError(f"has a flag with no spelling: {key}")
        flags |= dict.fromkeys(flag["names"], flag)
    return flags


def _item(value: Any) -> Spec:
    item = _checked({"about": value} if isinstance(value, str) else value, _ITEM)
    if "about" not in item:
        raise _MistakeError("has a flag or an operand with no `about`")
    return item


def _placeholder(text: str) -> Spec:
    name, _, role = re.sub(r"[\[\]]|\.\.\.", "", text).partition(":")
    slot = {"name": name, "role": role, "optional": text.startswith("["), "many": "..." in text}
    if role == "password":  # to the gate it is plain text
        return slot | {"role": "", "password": "(?s).+"}
    if role not in _ROLES:
        raise _MistakeError(f"has an unknown role: {text}")
    return slot


def _checked(table: Any, allowed: dict[str, Any]) -> Spec:
    if not isinstance(table, dict):
        raise _MistakeError(f"has {table!r} where a table belongs")
    for key, value in table.items():
        _check_value(key, value, allowed.get(key))
    spec = {key: value for key, value in table.items() if value is not False or key == "shared_flags"}
    if "risk" in spec:
        spec["risk"] = _LEVELS.index(spec["risk"])
    if "operands" in spec:
        spec["operands"] = [_item(value) | _placeholder(key) for key, value in spec["operands"].items()]
    if "when" in spec:
        spec["when"] = [_checked(rule, _RULE) for rule in spec["when"]]
    return spec


def _check_value(key: str, value: Any, kind: Any) -> None:
    if kind is None:
        raise _MistakeError(f"has an unknown key: {key}")
    fits = value in kind if isinstance(kind, tuple) else isinstance(value, kind)
    if fits and kind is list and key != "when":
        fits = all(isinstance(item, str) for item in value)
    if fits and key == "paths":
        fits = all(role in tuple(_PATH_ROLES) for role in value.values())
    if fits and key == "discards":
        fits = set(value) <= {"changes", "untracked", "ignored"}
    if not fits:
        raise _MistakeError(f"has a wrong value for {key}: {value!r}")
    regexes = value if key == "readings" else {value: ""} if key in ("matches", "unless", *_PASSWORDS) else {}
    for regex, replacement in regexes.items():
        try:
            re.sub(regex, replacement, "")
        except (re.error, IndexError, TypeError) as error:
            raise _MistakeError(f"has a broken regex for {key}: {error}") from None
