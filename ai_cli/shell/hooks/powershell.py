"""Between PowerShell's command line, where the user's profile gives names their meaning, and a fresh one."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from ai_cli.shell.hooks.shell_state import ShellState
from ai_cli.shell.powershell import parser
from ai_cli.shell.powershell.quoting import string
from ai_cli.shell.syntax import ParseError

_AUTOMATIC = ("_", "psitem", "true", "false", "null", "home", "pwd", "matches")
_CHANGES_THE_SHELL = ("set-location", "push-location", "pop-location")


def for_command_line(command: str, state: ShellState | None) -> str:
    """The text to put on the command line. With no `state`, any alias and function may be defined."""
    try:
        nodes = list(parser.parse(command).walk())
    except ParseError:
        return f"ai --command {string(command)}"
    typed = [node["CommandElements"][0]["Value"] or "" for node in nodes if node.kind == "Command"]
    names = {name.lower() for each in typed if each for name in (each, parser.command(each).name)}
    assigned = {_name(node["Left"]) for node in nodes if node.kind == "AssignmentStatement"}
    assigned |= {_name(node["Variable"]) for node in nodes if node.kind == "ForEachStatement"}
    variables = {_name(node) for node in nodes if node.kind == "VariableExpression"} - {
        *assigned,
        *_AUTOMATIC,
    }
    if state and all(typed) and all(name.startswith("env:") for name in variables):
        patterns = (name.lower() for name in (*state.aliases, *state.functions))
        is_redefined = any(fnmatchcase(name, pattern) for pattern in patterns for name in names)
        if not (is_redefined or state.options):
            return command
    if names.intersection(_CHANGES_THE_SHELL) or any(name.startswith("env:") for name in assigned):
        return f"ai --command {string(command)}"  # which keeps the new folder or variable
    end = "\n" if "#" in command or "\n" in command else " "
    return f"pwsh -NoProfile -Command {{ {command}{end}}}"


def with_aliases_expanded(line: str, aliases: Mapping[str, str]) -> str:
    """The line with each of the user's aliases replaced by the command that it stands for."""
    if not aliases:
        return line
    try:
        tree = parser.parse(line)
    except ParseError:
        return line
    meanings = {name.lower(): meaning for name, meaning in aliases.items()}
    calls = [node for node in tree.walk() if node.kind == "Command"]
    pieces: list[str] = []
    at = 0
    for call in sorted(calls, key=lambda call: call["CommandElements"][0].start):
        first, unused = call["CommandElements"][0], dict(meanings)
        name = typed = first["Value"] or ""
        while name.lower() in unused:
            name = unused.pop(name.lower())
        if name != typed:
            if not re.fullmatch(r"[A-Za-z]\w*-[\w-]+", name):  # a path, or what may be a keyword
                name = "& " * (call["InvocationOperator"] == "Unknown") + string(name)
            pieces += tree.source(at, first.start), name
            at = first.end
    return "".join(pieces) + tree.source(at, 2 * len(line))


def _name(variable: parser.Node) -> str:
    return variable.text.lower().strip("$@{}")
