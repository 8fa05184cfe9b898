"""Looks up what patterns/cmdlets says of a cmdlet, a Windows program or a member of a .NET type."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ai_cli.core import catalog
from ai_cli.core.records import Risk
from ai_cli.safety.effects.descriptions import Spec

LANGUAGE = "the language"  # the entry that lists harmless types and methods, and the usual parameters
_KEYS = {
    "about", "also", "positions", "parameters", "piped", "code", "risk", "beyond", "runs", "changes",
    "downloads", "prints", "when", "examples",
}  # fmt: skip


def describe(name: str) -> Spec | None:
    description: Spec | None = _catalog().get(name.lower()) if name.lower() != LANGUAGE else None
    return description


def cmdlet_names() -> list[str]:
    """In lower case."""
    return [name for name in _catalog() if "-" in name]


@cache
def language() -> Spec:
    entry: Spec = _catalog()[LANGUAGE]
    return entry


@cache
def _catalog() -> catalog.Catalog:
    return catalog.load("cmdlets", _compile)


def _compile(documents: catalog.Documents) -> Mapping[str, Any]:
    entries = {}
    for path, document in documents.items():
        for name, entry in document.items():
            if name == LANGUAGE:
                entries[name] = {k: set(v.split()) if isinstance(v, str) else v for k, v in entry.items()}
            elif name != "format":
                if unknown := entry.keys() - _KEYS:
                    raise ValueError(f"{path}: {name} has the unknown key {unknown.pop()}")
                entries |= dict.fromkeys(map(str.lower, (name, *entry.get("also", ()))), _compiled(entry))
    return entries


def _compiled(entry: Spec) -> Spec:
    parameters = {
        name: _with_level({"about": spec} if isinstance(spec, str) else spec)
        for name, spec in entry.get("parameters", {}).items()
    }
    rules = [_with_level(rule) for rule in entry.get("when", ())]
    return _with_level(entry) | {"parameters": parameters, "when": rules, "examples": {}}


def _with_level(spec: Spec) -> Spec:
    return spec | {"risk": int(Risk[spec["risk"].upper()])} if "risk" in spec else spec
