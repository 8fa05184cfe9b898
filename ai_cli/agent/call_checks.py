"""Checks a tool call against its declaration. An error says what to send instead."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from ai_cli.agent import prompt_data
from ai_cli.agent.workspace import ToolError
from ai_cli.providers.messages import Tool, ToolCall

_KINDS = {"array": "a list of strings", "string": "one string, in quotes", "integer": "a whole number"}


def declared(name: str, tools: Sequence[Tool]) -> Tool:
    if not (tool := next((tool for tool in tools if tool.name == name), None)):
        raise ToolError(f"there is no tool {name}; there are {', '.join(tool.name for tool in tools)}")
    return tool


def arguments_of(call: ToolCall, tool: Tool) -> dict[str, object]:
    """The arguments under their declared names and types."""
    fields, usage = tool.parameters["properties"], _usage(tool)
    if isinstance(call.arguments, str):
        raise ToolError(f"the arguments are not a JSON object; {usage}")
    given: dict[str, object] = {}
    for written, value in call.arguments.items():
        if value is None:
            continue
        name = _declared_name(written, tool)
        if name not in fields:
            raise ToolError(f"there is no argument {written}; {usage}")
        if name in given:
            raise ToolError(f"{name} is given twice; {usage}")
        if value == "" and fields[name]["type"] == "integer":  # a small model fills in every argument
            continue
        if (typed := _as_type(name, value, fields[name]["type"])) is None:
            raise ToolError(f"{name} must be {_KINDS[fields[name]['type']]}; {usage}")
        given[name] = typed
    if missing := [name for name in tool.parameters["required"] if name not in given]:
        raise ToolError(f"{missing[0]} is missing; {usage}")
    return given


def _declared_name(written: str, tool: Tool) -> str:
    """Models are trained on other agents' tools, and bring their names for the same arguments."""
    others = prompt_data.prompts()["other_names"]
    return next((name for name in tool.parameters["properties"] if written in others.get(name, ())), written)


def _usage(tool: Tool) -> str:
    fields, required = tool.parameters["properties"], tool.parameters["required"]
    samples = {"string": "...", "integer": 1, "array": ["..."]}
    example = json.dumps({name: samples[fields[name]["type"]] for name in required})
    optional = ", ".join(name for name in fields if name not in required)
    return f"call {tool.name} with {example}" + (f", and if needed {optional}" if optional else "")


def _as_type(name: str, value: Any, kind: str) -> object:
    """Converts an argument to its declared type, or returns `None`.

    Models write 3 as "3" or 3.0, and a list as one string.
    """
    try:
        if kind == "integer" and not isinstance(value, bool) and float(value).is_integer():
            return int(float(value))
        if kind == "array" and isinstance(value, str):
            if value.startswith('["') or value == "[]":
                return _as_type(name, json.loads(value), kind)
            return shlex.split(value) if name == "args" else value.splitlines()
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    if kind == "array" and isinstance(value, list) and all(type(each) in (str, int, float) for each in value):
        return [str(each) for each in value]
    return value if kind == "string" and isinstance(value, str) else None
