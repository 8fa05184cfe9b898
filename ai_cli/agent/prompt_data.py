"""The prompts, the tools' declarations and the built-in notes, which are data."""

import os
from functools import cache
from typing import Any

from ai_cli.core.catalog import read_toml
from ai_cli.providers.messages import Tool

FOLDER = os.path.join(os.path.dirname(__file__), "data")


@cache
def prompts() -> dict[str, Any]:
    return read_toml(os.path.join(FOLDER, "prompts.toml"))


@cache
def declared_tools() -> dict[str, Tool]:
    tables = read_toml(os.path.join(FOLDER, "tools.toml"))
    return {name: Tool(name, table["does"], _schema(table)) for name, table in tables.items()}


def _schema(table: dict[str, Any]) -> dict[str, Any]:
    properties: dict[str, dict[str, Any]] = {}
    for name, (kind, description) in table.get("takes", {}).items():
        properties[name] = {"type": kind}
        properties[name] |= {"description": description} if description else {}
        properties[name] |= {"items": {"type": "string"}} if kind == "array" else {}
    required = [name for name in properties if name not in table.get("optional", ())]
    return {"type": "object", "properties": properties, "required": required}
