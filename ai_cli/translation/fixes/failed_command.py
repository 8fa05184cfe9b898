"""A failed command as the rules see it: its calls, each word with its place in the line."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ai_cli.core.records import Place
from ai_cli.safety.effects.arguments import Arguments
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.values import UNKNOWN
from ai_cli.shell.dialects import Dialect, dialect_of
from ai_cli.shell.tokens import Token, tokens
from ai_cli.storage.failures import Failure

NOT_FOUND = 127
SHELLS_OWN = """autoload bindkey print setopt unsetopt whence . : [ [[ ]] } alias bg bind break builtin case
    cd command compgen complete continue declare dirs disown done echo enable esac eval exec exit export
    false fc fg fi for function getopts hash help history jobs kill let local logout mapfile popd printf
    pushd pwd read readarray readonly return select set shift shopt source suspend test times trap true type
    typeset ulimit umask unalias unset wait"""
_MOVES_ON = ("cd", "pushd", "popd", "source", ".", "export")


class Fix(NamedTuple):
    command: str
    reason: str


def value_of(token: Token) -> str:
    """The word without its quotes, or `UNKNOWN` if the shell would expand more in it than a leading `~/`."""
    if not re.search(r"[$`*?\[{]", re.sub(r"^[^\"]*?'[^']*'|\\.", _unquoted_part, token.text)):
        with suppress(ValueError):
            (value,) = shlex.split(token.text)
            return "./" + value if value.startswith("~") and token.text[0] != "~" else value
    return UNKNOWN


def _unquoted_part(found: re.Match[str]) -> str:
    return "" if found[0].startswith("\\") else found[0].partition("'")[0]


class Call:
    def __init__(self, words: list[Token], redirects: list[Token], start: int, is_wrapped: bool) -> None:
        self.name, *self.words = words
        self.program = value_of(self.name)
        self.redirects = redirects  # operators and targets by turns
        self.start = start  # of the whole simple command, with its assignments and wrappers
        self.is_wrapped = is_wrapped

    @cached_property
    def arguments(self) -> Arguments | None:
        description = describe(self.program)
        return Arguments(description, [value_of(word) for word in self.words]) if description else None

    def operands(self, *roles: str) -> list[Token]:
        """The operands that have one of these roles, or all if none is given."""
        found = self.arguments.operands if self.arguments else []
        return [self.words[each.position] for each in found if not roles or each.spec["role"] in roles]

    def has(self, *flags: str) -> bool:
        return bool(self.arguments and self.arguments.has(*flags))


class FailedCommand:
    def __init__(self, failure: Failure, place: Place) -> None:
        self.command, self.status, self.error_text = failure[:3]
        self.place = place

    @cached_property
    def calls(self) -> list[Call]:
        return [call for pieces in _simple_commands(self.command) for call in _calls_of(pieces)]

    @cached_property
    def calls_here(self) -> list[Call]:
        """The calls up to the first that changes the folder or the PATH."""
        moves = (at for at, call in enumerate(self.calls, 1) if call.program in _MOVES_ON)
        return self.calls[: next(moves, len(self.calls))]

    @property
    def words(self) -> set[str]:
        return {token.text for token in tokens(self.command)}

    @property
    def arguments(self) -> set[str]:
        """The words that are no program, subcommand or flag."""
        commands = {call.name for call in self.calls}
        for call in self.calls:
            commands.update(
                call.words[each.position] for each in (call.arguments.subcommands if call.arguments else ())
            )
        pieces = (token for token in tokens(self.command) if token.kind in ("word", "target"))
        return {token.text for token in pieces if token not in commands}

    def unfound(self) -> Iterator[Call]:
        """Yields the calls whose program was not found.

        A lone command with another status was found, as an alias or a function of the user's shell.
        """
        if self.status not in (None, NOT_FOUND) and len(self.calls) == 1:
            return
        is_elsewhere = any(call.program in ("source", ".", "export") for call in self.calls)
        for call in self.calls_here if is_elsewhere else self.calls:
            is_name = call.program and call.program != UNKNOWN and "/" not in call.program
            if is_name and not self.has_program(call.program):
                yield call

    def has_program(self, name: str) -> bool:
        if name in SHELLS_OWN.split() or shutil.which(name, path=self.place.env.get("PATH")):
            return True
        return self.dialect.has_cmdlets and _is_powershells_own(name)

    @property
    def dialect(self) -> Dialect:
        return dialect_of(self.place.shell)

    def path(self, value: str) -> str:
        if value == "~" or value.startswith("~/"):
            value = self.place.env.get("HOME", "~") + value[1:]
        return os.path.join(self.place.cwd, value)

    def path_of(self, token: Token) -> str | None:
        value = value_of(token)
        return None if value in (UNKNOWN, "", "-") else self.path(value)

    def replacing(self, token: Token, text: str) -> str:
        return self.command[: token.start] + text + self.command[token.end :]

    def inserting(self, at: int, text: str) -> str:
        return self.command[:at] + text + self.command[at:]

    def preceding(self, call: Call, step: str) -> str:
        """The line with a step before this call, or before the whole pipeline that holds it."""
        before = [token for token in tokens(self.command[: call.start]) if token.kind == "operator"]
        start = max((token.end for token in before if token.text in ("&&", ";", "\n")), default=0)
        return self.inserting(len(self.command) - len(self.command[start:].lstrip()), f"{step} && ")


def _is_powershells_own(name: str) -> bool:
    from ai_cli.shell.powershell.parser import command

    return command(name).name != name or bool(command(name).parameters)


def _simple_commands(command: str) -> Iterator[list[Token]]:
    pieces: list[Token] = []
    for token in tokens(command):
        if token.kind == "operator":
            yield pieces
            pieces = []
        elif token.kind not in ("space", "comment"):
            pieces.append(token)
    yield pieces


def _calls_of(pieces: list[Token]) -> Iterator[Call]:
    """The call, and the one that it wraps, as `sudo` and `xargs` do."""
    words = [token for token in pieces if token.kind in ("program", "flag", "word")]
    redirects = [token for token in pieces if token.kind in ("redirect", "target")]
    is_wrapped = False
    while words:
        yield (call := Call(words, redirects, pieces[0].start, is_wrapped))
        is_plain_wrapper = call.arguments and not call.arguments.subcommands and call.program != "command"
        words, redirects, is_wrapped = call.operands("command") if is_plain_wrapper else [], [], True
