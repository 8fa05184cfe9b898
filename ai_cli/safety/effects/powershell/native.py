"""A program that PowerShell starts: its words as it will get them, judged by the programs' descriptions."""

import os
import re
from typing import TYPE_CHECKING

from ai_cli.core import locations
from ai_cli.core.paths import relative
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.records import Call
from ai_cli.safety.effects import dispatch, unknown_code
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.interpreter import Interpreter as Programs
from ai_cli.safety.effects.powershell import wildcards
from ai_cli.safety.effects.powershell.expressions import judge_blocks
from ai_cli.safety.effects.powershell.values import Maybe, Value, bare, is_sure, marks_of, text_of, unrolled
from ai_cli.safety.effects.values import KEYBOARD, SPLIT, UNKNOWN, Stream, is_known, shown
from ai_cli.shell.powershell.natives import is_same_on_windows
from ai_cli.shell.powershell.parser import Node

if TYPE_CHECKING:
    from ai_cli.safety.effects.powershell.interpreter import Interpreter

_STOP_PARSING = "--%"


def invoke(shell: "Interpreter", name: str, elements: list[Node], piped: list[Value] | None) -> list[Value]:
    ledger, words = shell.ledger, words_of(shell, elements)
    if IS_WINDOWS:
        name = locations.PROGRAM if name == locations.own_program() else name
        name, words = name.lower().removesuffix(".exe"), [word.replace("\\", "/") for word in words]
    if is_known(name) and name.lower().endswith(".ps1"):  # it runs in this very shell
        shell.scope = shell.scope._replace(opaque=True)
    if _STOP_PARSING in words:
        shell.unknown(f"{_STOP_PARSING} passes on text that isn't followed")
    if IS_WINDOWS and is_known(name) and not _is_same_program(name):
        ledger.unknown_programs.append(name)
        ledger.unknown_code(name, f"{name} is not a known program")
        ledger.work_folders.append(shell.scope.cwd)
        ledger.calls.append(Call(name, tuple(map(shown, words)), described=False, quiet=False))
        unknown_code.note_program(Programs(ledger), [name, *words], shell.scope)
        shell.succeeded = None
        return [Maybe(marks_of(words, piped))]
    programs = Programs(ledger)
    programs.stdin, programs.capturing = _as_stream(piped), 1
    scope = shell.scope if shell.paths.is_here(shell.scope.cwd) else shell.scope._replace(cwd=UNKNOWN)
    with ledger.selection(False):
        shell.succeeded = dispatch.run_program(programs, [name, *words], scope).succeeds
    return [Maybe(Stream.joined(programs.output).unknown)]


def _is_same_program(name: str) -> bool:
    """Whether the name means the described program on this system.

    Windows has its own `find` and `convert`, but no namesake of a tool that goes by subcommands.
    """
    return is_same_on_windows(name) or unknown_code.has_subcommands(describe(name))


def _as_stream(piped: list[Value] | None) -> Stream:
    if piped is None:
        return KEYBOARD
    if all(isinstance(each, str) for each in piped):
        return Stream.of("".join(each + "\n" for each in piped))
    return Stream(marks_of(piped))


def words_of(shell: "Interpreter", elements: list[Node]) -> list[str]:
    return [word for element in elements for word in _words(shell, element)]


def _words(shell: "Interpreter", node: Node) -> list[str]:
    if node.kind == "CommandParameter":
        value = node["Argument"]
        return [f"-{node['ParameterName']}:{text_of(shell.value(value))}" if value else node.text]
    value = shell.value(node)
    judge_blocks(shell, value, None)
    if node.kind == "ArrayLiteral" and not re.search(r",\s|\s,", node.text):
        return [",".join(map(text_of, value))]
    if node.kind == "ArrayLiteral" or not is_sure(unrolled(value)):
        return [text_of(bare(each)) for each in unrolled(value)] + [marks_of(value) + SPLIT]
    if node.kind == "ConstantExpression":
        return [node.text]  # `1kb` and `007` keep their spelling
    words = [text_of(each) for each in unrolled(value)]
    is_quoted = node["StringConstantType"] not in (None, "BareWord")
    return words if is_quoted else [name for word in words for name in _expanded(shell, word)]


def _expanded(shell: "Interpreter", word: str) -> list[str]:
    """Expands the wildcards in a program's argument.

    Except on Windows, PowerShell expands wildcards for a program, a variable's too.
    """
    if word == "~" or word.startswith(("~/", "~\\")):
        word = shell.home + word[1:]
    if (
        not wildcards.is_pattern(word)
        or word.startswith("-")
        or not shell.paths.is_here(shell.paths.full(word))
    ):
        return [word]
    found = [bare(path) for path in shell.paths.matching(word, hidden_too=False)]
    if IS_WINDOWS:  # where the program may do so itself, or may not
        return [word + UNKNOWN + SPLIT]
    return [path if os.path.isabs(word) else relative(path, shell.scope.cwd) for path in found] or [word]
