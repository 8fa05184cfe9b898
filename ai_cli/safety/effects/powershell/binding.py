"""Gives each argument of a cmdlet to its parameter, as PowerShell does: by name, abbreviation or position."""

from typing import NamedTuple

from ai_cli.safety.effects.descriptions import Spec
from ai_cli.shell.powershell.parser import Command, Node, Parameter

REST = "..."  # a position that takes all that remains
_COMMON = {
    "Verbose", "Debug", "ErrorAction", "WarningAction", "InformationAction", "ProgressAction", "OutBuffer",
    "ErrorVariable", "WarningVariable", "InformationVariable", "OutVariable", "PipelineVariable",
}  # fmt: skip


class Argument(NamedTuple):
    name: str  # the parameter's full name; none where it can't be told
    text: str
    value: Node | None  # none for a switch


def bind(elements: list[Node], command: Command, description: Spec) -> list[Argument]:
    """In the order written."""
    arguments: list[Argument] = []
    positional: list[int] = []
    pending = elements[::-1]
    while pending:
        node = pending.pop()
        if node.kind != "CommandParameter":
            positional += [] if node["Splatted"] else [len(arguments)]
            arguments.append(Argument("", node.text, node))
        elif node["ParameterName"] != "-":
            parameter, value, text = _named(node["ParameterName"], command), node["Argument"], node.text
            if parameter and not (parameter.is_switch or value) and pending:
                value = pending.pop()
                text += " " + value.text
            arguments.append(Argument(parameter.name if parameter else "", text, value))
    given = {argument.name for argument in arguments}
    given |= {"Path", "FilePath"} if "LiteralPath" in given else set()
    free = [name for name in description.get("positions", ()) if name not in given]
    for index in positional if free else ():
        name = free[0] if free and free[0].endswith(REST) else free.pop(0) if free else ""
        arguments[index] = arguments[index]._replace(name=name.removesuffix(REST))
    return arguments


def _named(written: str, command: Command) -> Parameter | None:
    """An abbreviation must fit one parameter alone, of the cmdlet's own, else the common, else the rest."""
    written = written.lower()
    spellings = [(name.lower(), each) for each in command.parameters for name in (each.name, *each.aliases)]
    exact = [each for name, each in spellings if name == written]
    fitting = {each.name: each for name, each in spellings if name.startswith(written)}
    fixed = [each for each in fitting.values() if not each.is_dynamic]
    choices = (
        exact[:1] or [each for each in fixed if each.name not in _COMMON] or fixed or [*fitting.values()]
    )
    return choices[0] if len(choices) == 1 else None
