"""A cmdlet's path that is mistyped, or is a folder and needs `-Recurse`."""

import os
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.shell.syntax import ParseError
from ai_cli.translation.fixes.failed_command import FailedCommand, Fix
from ai_cli.translation.fixes.mistyped_path import meant_path

if TYPE_CHECKING:
    from ai_cli.shell.powershell.parser import Node

_NEEDING_THEIR_PATH = (
    "Remove-Item", "Copy-Item", "Get-ChildItem", "Get-Content", "Get-FileHash", "Get-Item", "Import-Csv",
    "Select-String", "Set-Location",
)  # fmt: skip


class _Cmdlet(NamedTuple):
    name: str
    node: "Node"
    given: dict[str, "Node | None"]
    path: "Node"


def respell(case: FailedCommand) -> Fix | None:
    call = _first_cmdlet(case)
    if not call:
        return None
    typed = _plain(call.path)
    if os.path.lexists(case.path(typed)) or not (meant := meant_path(typed, case)):
        return None
    command = _replacing(case, call.path, case.dialect.quote_path(meant))
    return Fix(command, f"there is no {typed}, but there is {meant}")


def recurse(case: FailedCommand) -> Fix | None:
    call = _first_cmdlet(case)
    if not call or call.name not in ("Copy-Item", "Remove-Item") or "Recurse" in call.given:
        return None
    folder = case.path(_plain(call.path)).rstrip("/")
    if not os.path.isdir(folder) or os.path.islink(folder):
        return None
    # A first try leaves an empty folder at the destination, and a second would copy into that.
    if call.name == "Copy-Item" and os.path.lexists(case.path(_plain(call.given.get("Destination")))):
        return None
    command = _replacing(case, call.node, f"{call.node.text} -Recurse")
    return Fix(command, f"{call.path.text} is a folder, which needs -Recurse")


def _first_cmdlet(case: FailedCommand) -> _Cmdlet | None:
    """Only the first, since a later one may find the folder or the files changed."""
    if not case.dialect.has_cmdlets:
        return None
    from ai_cli.safety.effects.powershell.binding import bind
    from ai_cli.safety.effects.powershell.descriptions import describe
    from ai_cli.shell.powershell import parser

    try:
        nodes = parser.parse(case.command).walk()
    except ParseError:
        return None
    node = next((n for n in nodes if n.kind == "Command" and not n.source(0, n.start).strip()), None)
    if not node or not (name := _plain(node["CommandElements"][0])):
        return None
    command = parser.command(name)
    if command.name not in _NEEDING_THEIR_PATH or not (description := describe(command.name)):
        return None
    given = {each.name: each.value for each in bind(node["CommandElements"][1:], command, description)}
    path = given.get("Path") or given.get("LiteralPath")
    return _Cmdlet(command.name, node, given, path) if path and _plain(path) and "" not in given else None


def _plain(node: "Node | None") -> str:
    """Empty unless it is one constant with no wildcard."""
    text: str = node["Value"] if node and node.kind == "StringConstantExpression" else ""
    return text.replace("\\", "/") if set(text).isdisjoint("*?[") else ""


def _replacing(case: FailedCommand, node: "Node", text: str) -> str:
    before = node.source(0, node.start)
    return before + text + case.command[len(before + node.text) :]
