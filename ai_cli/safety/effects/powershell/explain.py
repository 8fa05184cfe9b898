"""Each stage and parameter of a PowerShell command in plain words."""

from collections.abc import Iterator

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Place
from ai_cli.safety.effects import explain as programs
from ai_cli.safety.effects.explain import Explained, Rows
from ai_cli.safety.effects.powershell.binding import bind
from ai_cli.safety.effects.powershell.cmdlets import resolve
from ai_cli.safety.effects.powershell.descriptions import describe, language
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell.powershell.parser import Node, parse
from ai_cli.shell.syntax import ParseError, Text, Word

_JOINTS = {"AndAnd": ("&&", "then, if that succeeded"), "OrOr": ("||", "or else, if that failed")}
_STREAMS = {"Output": "output", "Error": "errors", "All": "all that it prints"}
_STATEMENTS = {
    "IfStatement": "does what follows only if the condition holds",
    "ForEachStatement": "repeats what follows for each of these",
    "WhileStatement": "repeats what follows as long as the condition holds",
    "ForStatement": "repeats what follows",
    "TryStatement": "tries what follows, and handles its errors",
    "FunctionDefinition": "defines a function",
    "AssignmentStatement": "sets this",
}


def explain(command: str, place: Place) -> tuple[Explained, ...]:
    try:
        return tuple(_rows(parse(command), 0, place))
    except ParseError as error:
        return (Explained(0, command, f"doesn't parse: {error}"),)


def _rows(node: Node, depth: int, place: Place) -> Rows:
    if node.kind in ("Command", "CommandExpression"):
        yield from (
            _command(node, depth, place)
            if node.kind == "Command"
            else _value(node["Expression"], "is this value", depth, place)
        )
        yield from (Explained(depth + 1, each.text, _redirect(each)) for each in node["Redirections"] or ())
        return
    if node.kind in _STATEMENTS:
        head = node["Left"].text if node["Left"] else node.text.partition("{")[0].strip()
        yield Explained(depth, head, _STATEMENTS[node.kind])
        depth += 1
    joint = {"Pipeline": ("|", "passes that output to"), "PipelineChain": _JOINTS.get(node["Operator"])}.get(
        node.kind
    )
    for index, child in enumerate(node.children()):
        if index and (words := (";", "then") if node["Statements"] else joint):
            yield Explained(depth, *words)
        yield from _rows(child, depth, place)


def _command(node: Node, depth: int, place: Place) -> Rows:
    first, *elements = node["CommandElements"]
    if first.kind != "StringConstantExpression":
        yield from _value(first, "runs this", depth, place)
        return
    command = resolve(first["Value"], IS_WINDOWS)
    description = describe(command.name)
    if description is None:
        words = [Word((Text(_literal(each), True),), each.text) for each in (first, *elements)]
        yield from programs.explain_call(words, depth, place)
        for element in elements:
            yield from _inner(element, depth + 2, place)
        return
    is_alias = command.name.lower() != first["Value"].lower()
    yield Explained(depth, first.text, f"({command.name}) " * is_alias + description["about"])
    for name, text, value in bind(elements, command, description):
        about = description["parameters"].get(name, {}).get("about") or language()["parameters"].get(name)
        is_spelt = text.lower().split()[0].partition(":")[0] == f"-{name.lower()}" or not text.startswith("-")
        meaning = about or (f"its {name}" if name else "an argument")
        yield Explained(depth + 1, text, meaning if is_spelt or not name else f"(-{name}) {meaning}")
        yield from _inner(value, depth + 2, place) if value else ()


def _value(node: Node, meaning: str, depth: int, place: Place) -> Rows:
    yield Explained(depth, node.text, meaning)
    yield from _inner(node, depth + 1, place)


def _inner(node: Node, depth: int, place: Place) -> Iterator[Explained]:
    """The commands inside an expression or a script block."""
    if node.kind == "Pipeline" and any(stage.kind == "Command" for stage in node.children()):
        yield from _rows(node, depth, place)
    else:
        for child in node.children():
            yield from _inner(child, depth, place)


def _literal(node: Node) -> str:
    if node.kind == "StringConstantExpression":
        return str(node["Value"])
    return node.text if node.kind in ("CommandParameter", "ConstantExpression") else UNKNOWN


def _redirect(node: Node) -> str:
    stream = _STREAMS.get(node["FromStream"], f"its {node['FromStream'].lower()} messages")
    if node.kind == "MergingRedirection":
        return f"sends {stream} along with output"
    if node["Location"].text.lower() == "$null":
        return f"throws {stream} away"
    return f"adds {stream} to this file" if node["Append"] else f"writes {stream} over this file"
