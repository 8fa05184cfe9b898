"""Judges a call as it is written, and then in each other way that it may be meant.

The other readings are judged as unreachable code: they can raise the level, and predict nothing.
"""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import Spec, describe, describe_call, is_interpreter
from ai_cli.safety.effects.invocation import invoke
from ai_cli.safety.effects.scope import Ends, Scope
from ai_cli.safety.effects.values import DOWNLOADED, Stream, is_known

if TYPE_CHECKING:
    from ai_cli.safety.effects.interpreter import Interpreter

_RUNNING_ROLES = ("command", "shell", "script", "remote", "remote-command")
_FILE_HANDLERS = ("rm", "mkdir", "cp", "mv", "ln")
_DESTRUCTIVE_HANDLERS = ("rm", "shred", "mv", "chmod", "chown", "find", "xargs", "rsync")
_BUILD = r"[-.](?:static|dbg|real|bin|(?:x86_64|aarch64|i386|arm)\b.*)$"
_MAX_WRAPPER_WORDS = 30
_MAX_DEPTH = 20  # so that other readings alone never make a command too deep to judge


def run_program(shell: "Interpreter", words: list[str], scope: Scope) -> Ends:
    ledger, stdin = shell.ledger, shell.stdin
    files_are_known = not ledger.unforeseen and not ledger.disk.blind
    ends = invoke(shell, words, scope)
    if not is_known(words[0]):
        return ends
    program = describe_call(words)
    others = _with_flag_value(program, words) if program else _hidden_calls(words, stdin)
    if not shell.over_budget and shell.depth < _MAX_DEPTH and (other := next(others, None)):
        with shell.reading(stdin), shell.captured(), shell.nested():
            shell.in_subshell(lambda: run_program(shell, other, scope.dead()))
    if program and program.get("code") in _FILE_HANDLERS and ends.succeeds is False and not files_are_known:
        return Ends.of(scope)  # an earlier step may have made the file that is missing now
    return ends


def _with_flag_value(program: Spec, words: list[str]) -> Iterator[list[str]]:
    """A wrapper's or an interpreter's call without an unlisted flag and the word that may be its value."""
    if not any(slot["role"] in _RUNNING_ROLES for slot in program.get("operands", ())):
        return
    arguments = Arguments(program, words[1:])
    plain = {operand.position for operand in arguments.operands}
    for flag in arguments.flags:
        if not flag.spec and not flag.values and flag.end in plain and flag.end == flag.position + 1:
            if len(flag.written) == 2 and (rest := words[flag.end][:-1]) != "-":  # the end of a bundle
                yield [*words[: flag.end], rest, *words[flag.end + 2 :]]
            else:
                yield words[: flag.end] + words[flag.end + 2 :]


def _hidden_calls(words: list[str], stdin: Stream) -> Iterator[list[str]]:
    """For an unknown program: the described one that its name resembles, or a command that it may run."""
    if (usual := _usual_name(words[0])) and describe_call([usual, *words[1:]]):
        yield [usual, *words[1:]]
    for start, word in enumerate(words[1:_MAX_WRAPPER_WORDS], 1):
        program = describe(_usual_name(word)) if is_known(word) and not word.startswith("-") else None
        if program and (words[start - 1] == "--" or _is_plainly_a_call(program, words[start + 1 :], stdin)):
            yield words[start:]


def _usual_name(word: str) -> str:
    """The described name without capitals, a version or a build's suffix. macOS runs `RM` as `rm`."""
    name = re.sub(_BUILD, "", os.path.basename(word).lower()[:100])
    return next((each for each in (name, re.sub(r"[-_.]?\d[\d.]*$", "", name)) if describe(each)), "")


def _is_plainly_a_call(program: Spec, rest: list[str], stdin: Stream) -> bool:
    """Whether these words look like arguments of this program.

    Many a program's name is also a subcommand's, as `init` is, so the words after it must fit too.
    """
    first = rest[0] if rest else ""
    if is_interpreter(program):
        return DOWNLOADED in stdin.unknown or any(re.fullmatch(r"-\w*[ce]", word) for word in rest)
    if program.get("code") in _DESTRUCTIVE_HANDLERS:
        return first.startswith(("-", "/", ".")) or not is_known(first) or any(w[:1] == "/" for w in rest)
    return first in program["subcommands"] or any(re.match(r"(of=)?/dev/", word) for word in rest)
