"""Writes a command for PowerShell's command line so that the user's profile can't change its meaning."""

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


def _name(variable: parser.Node) -> str:
    return variable.text.lower().strip("$@{}")
