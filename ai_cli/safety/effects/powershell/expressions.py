"""Works out the values of expressions, and notes what working them out would do."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ai_cli.safety.effects.powershell import members, operators
from ai_cli.safety.effects.powershell.values import (
    Block,
    Item,
    Maybe,
    Opaque,
    Ordered,
    Value,
    bare,
    gathered,
    is_sure,
    marks_of,
    maybe,
    text_of,
    truth,
    unrolled,
)
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell.powershell.parser import Node

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "`": "`", "$": "$", '"': '"', " ": " "}
_COUNTING = ("PlusPlus", "MinusMinus", "PostfixPlusPlus", "PostfixMinusMinus")


def evaluate(shell: "Interpreter", node: Node) -> Value:
    shell.steps += 1
    if evaluator := _EVALUATORS.get(node.kind):
        return evaluator(shell, node)
    return shell.run_unfollowed(node)


def assign(shell: "Interpreter", node: Node) -> Value:
    value, left = shell.value(node["Right"]), node["Left"]
    if node["Operator"] != "Equals":
        value = operators.apply(node["Operator"].removesuffix("Equals"), shell.value(left), value)
    _store(shell, left, value)
    return value


def _store(shell: "Interpreter", left: Node, value: Value) -> None:
    if left.kind == "VariableExpression":
        shell.variables.assign(left["VariablePath"], value)
    elif left.kind == "MemberExpression" and not left["Static"]:
        members.write(shell, shell.value(left["Expression"]), text_of(shell.value(left["Member"])))
    else:
        shell.run_unfollowed(left)


def _constant(_: "Interpreter", node: Node) -> Value:
    value = node["Value"]
    return value.replace("\0", UNKNOWN) if isinstance(value, str) else value


def _expandable(shell: "Interpreter", node: Node) -> Value:
    """Read from the source, since the node's value no longer tells `$a` from an escaped one."""
    is_quoted = node["StringConstantType"] == "DoubleQuoted"
    parts = [(part, text_of(shell.value(part))) for part in node["NestedExpressions"]]
    text, at = "", node.start + is_quoted
    for part, value in parts:
        text += _plain(node.source(at, part.start), is_quoted) + value
        at = part.end
    text += _plain(node.source(at, node.end - is_quoted), is_quoted)
    is_here_string = node["StringConstantType"] == "DoubleQuotedHereString"
    return marks_of(text) if is_here_string else text_of(text)


def _plain(source: str, is_quoted: bool) -> str:
    quotes = '"\u201c-\u201e' if is_quoted else "\"'\u2018-\u201e"
    return re.sub(f"(?s)`(.)|[{quotes}]", lambda found: _ESCAPES.get(found[1], UNKNOWN), source)


def _binary(shell: "Interpreter", node: Node) -> Value:
    name, left = node["Operator"], shell.value(node["Left"])
    if name in ("And", "Or", "QuestionQuestion"):
        first = truth(left) if name != "QuestionQuestion" else None
        if first == (name == "Or") and _is_inert(node["Right"]):
            return first
        with shell.branch(None if first is None else first != (name == "Or")):
            right = shell.value(node["Right"])
        is_logic = name != "QuestionQuestion"
        return operators.logic(name, first, truth(right)) if is_logic else Opaque(marks_of(left, right))
    if name == "As":
        return members.convert(shell, node["Right"]["TypeName"] or "…", left)
    right = shell.value(node["Right"])
    if name.endswith("match"):
        shell.variables.values["matches"] = Opaque(marks_of(left))
    judge_blocks(shell, right, left)  # `-replace` and `-split` call theirs
    return operators.apply(name, left, right)


def _is_inert(node: Node) -> bool:
    """Whether an expression only compares, and so has no effects."""
    if "inert" not in node.properties:
        kinds = {each.kind for each in node.walk()}
        node.properties["inert"] = kinds <= _INERT and not re.search(r"(?i)\+\+|--|-as\b", node.text)
    return bool(node["inert"])


def _unary(shell: "Interpreter", node: Node) -> Value:
    name, value = node["TokenKind"], shell.value(node["Child"])
    if name in ("Not", "Exclaim"):
        return operators.negation(value)
    if name in _COUNTING:
        _store(shell, node["Child"], Opaque())
    return -value if name == "Minus" and isinstance(value, int | float) else Opaque(marks_of(value))


def _ternary(shell: "Interpreter", node: Node) -> Value:
    shell.value(node["Condition"])
    with shell.branch(None):
        return Opaque(marks_of(shell.value(node["IfTrue"]), shell.value(node["IfFalse"])))


def _member(shell: "Interpreter", node: Node) -> Value:
    name, owner = text_of(shell.value(node["Member"])), node["Expression"]
    if node["Static"] and owner.kind == "TypeExpression":
        return members.read_static(owner["TypeName"], name)
    return members.read(shell, shell.value(owner), name)


def _method(shell: "Interpreter", node: Node) -> Value:
    name, owner = text_of(shell.value(node["Member"])), node["Expression"]
    value = shell.value(owner)
    arguments = [shell.value(each) for each in node["Arguments"] or ()]
    judge_blocks(shell, [*arguments, value], value)
    if node["Static"]:
        return members.invoke_static(shell, owner["TypeName"] or "…", name, arguments)
    return members.invoke(shell, value, name, arguments)


def judge_blocks(shell: "Interpreter", holder: Value, inputs: Value) -> None:
    """Judges script blocks that are passed as values, since the receiver may call them repeatedly."""
    for block in _blocks_in(holder):
        files = [each for each in unrolled(inputs) if isinstance(bare(each), Item)]
        others = [Maybe(Opaque(marks_of(inputs)))] if len(files) < len(unrolled(inputs)) or not files else []
        shell.for_each([*map(maybe, files), *others], partial(shell.call, block))


def _blocks_in(value: Value) -> list[Block]:
    value = bare(value)
    if isinstance(value, list | dict):
        return [
            b for each in (value.values() if isinstance(value, dict) else value) for b in _blocks_in(each)
        ]
    return [value] if isinstance(value, Block) else []


def _index(shell: "Interpreter", node: Node) -> Value:
    value, index = shell.value(node["Target"]), shell.value(node["Index"])
    if not isinstance(value, list):
        return Opaque(marks_of(value))
    is_plain = isinstance(value, Ordered) and is_sure(value) and len(set(value.keys)) == len(value)
    if is_plain and isinstance(index, int) and -len(value) <= index < len(value):
        return value[index]
    return [maybe(each) for each in value]


def _array(shell: "Interpreter", node: Node) -> Value:
    return Ordered(each for element in node["Elements"] for each in unrolled(shell.value(element)))


def _table(shell: "Interpreter", node: Node) -> Value:
    flat = [shell.value(each) for each in node["KeyValuePairs"] or ()]
    return {text_of(key).lower(): value for key, value in zip(flat[::2], flat[1::2], strict=True)}


def _parenthesis(shell: "Interpreter", node: Node) -> Value:
    inner = node["Pipeline"]
    return assign(shell, inner) if inner.kind == "AssignmentStatement" else shell.value(inner)


def _conversion(shell: "Interpreter", node: Node) -> Value:
    value = shell.value(node["Child"])
    judge_blocks(shell, value, None)
    return members.convert(shell, node["Attribute"]["TypeName"], value)


_INERT = {"BinaryExpression", "UnaryExpression", "MemberExpression", "VariableExpression"}
_INERT |= {"ConstantExpression", "StringConstantExpression"}
_EVALUATORS: dict[str, Callable[["Interpreter", Node], Value]] = {
    "ConstantExpression": _constant,
    "StringConstantExpression": _constant,
    "ExpandableStringExpression": _expandable,
    "VariableExpression": lambda shell, node: shell.variables.get(node["VariablePath"]),
    "CommandExpression": lambda shell, node: shell.value(node["Expression"]),
    "ParenExpression": _parenthesis,
    "SubExpression": lambda shell, node: gathered(shell.run(node["SubExpression"])),
    "ArrayExpression": lambda shell, node: shell.run(node["SubExpression"]),
    "ArrayLiteral": _array,
    "Hashtable": _table,
    "ScriptBlockExpression": lambda _, node: Block(node["ScriptBlock"]),
    "TypeExpression": lambda _, node: Opaque(),
    "ConvertExpression": _conversion,
    "BinaryExpression": _binary,
    "UnaryExpression": _unary,
    "TernaryExpression": _ternary,
    "MemberExpression": _member,
    "InvokeMemberExpression": _method,
    "IndexExpression": _index,
}
