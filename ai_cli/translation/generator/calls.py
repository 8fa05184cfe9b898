"""The programs that a command starts on this machine, each with its words as they are written."""

from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.handlers.find_syntax import EXECS
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell.syntax import Function, Node, Parameter, Simple, Text, Word


class Call(NamedTuple):
    program: str
    words: list[str]  # `UNKNOWN` stands for each part that is expanded

    @property
    def arguments(self) -> Arguments | None:
        description = describe(self.program)
        return Arguments(description, self.words) if description else None


def calls_in(tree: Node) -> list[Call]:
    """The programs that a command starts, wrapped ones too, but not its functions or a variable's value."""
    nodes = list(_nodes(tree))
    functions = {node.name for node in nodes if isinstance(node, Function)}
    lines = ([_text(word) for word in node.words] for node in nodes if isinstance(node, Simple))
    calls = (call for words in lines for call in _unwrapped(words))
    return [call for call in calls if call.program not in functions and UNKNOWN not in call.program]


def variables_in(tree: Node) -> list[str]:
    """Those that are read with no default."""
    return [node.name for node in _nodes(tree) if isinstance(node, Parameter) and not node.operator]


def _nodes(node: object) -> Iterator[object]:
    yield node
    if isinstance(node, tuple | list):
        for part in node:
            yield from _nodes(part)


def _text(word: Word) -> str:
    return "".join(part.value if isinstance(part, Text) else UNKNOWN for part in word.parts)


def _unwrapped(words: list[str]) -> Iterator[Call]:
    words = list(dropwhile(lambda word: "=" in word, words))
    if not words or not words[0]:
        return
    call = Call(words[0], words[1:])
    yield call
    if not (arguments := call.arguments):
        return
    if arguments.command.get("code") == "find":
        yield from _run_by_find(call.words)
    elif not arguments.subcommands and not (call.program == "command" and arguments.flags):
        inner = [each.value for each in arguments.operands if each.spec["role"] == "command"]
        yield from _unwrapped(_fed(inner, arguments) if inner else [])


def _fed(words: list[str], wrapper: Arguments) -> list[str]:
    """With the words that a wrapper such as xargs puts in."""
    if wrapper.command.get("code") not in ("xargs", "parallel"):
        return words
    if not wrapper.has("-I", "-i", "-J"):
        return [*words, UNKNOWN]
    marker = wrapper.value("-I") or wrapper.value("-i") or wrapper.value("-J") or "{}"
    return [word.replace(marker, UNKNOWN) for word in words]


def _run_by_find(words: list[str]) -> Iterator[Call]:
    rest = iter(words)
    for word in rest:
        if word in EXECS:
            inner = takewhile(lambda word: word not in (";", "+"), rest)
            yield from _unwrapped([word.replace("{}", UNKNOWN) for word in inner])
