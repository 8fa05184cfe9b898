"""Tells a shell command that was typed where a request is expected, such as `du -sh *`."""

import os
import re
from collections.abc import Iterator
from enum import IntEnum

from ai_cli.core.records import Place
from ai_cli.shell.dialects import dialect_of
from ai_cli.shell.tokens import Token, tokens

# No command has these as bare words, and few sentences lack them.
_ENGLISH = """a about after all an and any are as at before but by do does each every except for from how if
    in into is it me mean means my not of on only or please than that the their them then these this those
    to under what when where which why with without"""
_BUILT_IN = ("cd", "echo", "export", "pwd", "source", "type", "unset")


class Likeness(IntEnum):
    NONE = 0
    POSSIBLE = 1  # it could be terse English too, as "make test"
    SURE = 2  # it has a flag, an operator or the like


def likeness(line: str, place: Place) -> Likeness:
    """How far the line is like a command. Each of its programs must be installed."""
    pieces = [token for token in tokens(line) if token.kind != "space"]
    programs = [token.text for token in pieces if token.kind == "program"]
    operands = list(_operands(pieces))
    if not programs or any(word.lower() in _ENGLISH.split() or word[-1] == "," for word in operands):
        return Likeness.NONE
    if line.endswith("?") or not all(_is_program(name, place) for name in programs) or _has_open_quote(line):
        return Likeness.NONE
    if any(_is_shell_only(token) for token in pieces):
        return Likeness.SURE
    if all(_names_files(word, place) for word in operands) or _is_subcommand(programs[0], operands[0]):
        return Likeness.POSSIBLE
    return Likeness.NONE


def _operands(pieces: list[Token]) -> Iterator[str]:
    """Less a letter after a flag, as in `-name a`."""
    for before, token in zip([None, *pieces], pieces, strict=False):
        if token.kind == "word" and not (len(token.text) == 1 and before and before.kind == "flag"):
            yield token.text


def _is_shell_only(token: Token) -> bool:
    if token.kind == "flag":
        return any(map(str.isalpha, token.text)) or token.text[1:].isdecimal()
    if token.kind == "program":
        return token.text.startswith("./")
    return token.kind == "assignment" or token.text in ("|", "&&", "||", ">>", "2>", "2>&")


def _is_program(name: str, place: Place) -> bool:
    import shutil

    if name in _BUILT_IN or (
        dialect_of(place.shell).has_cmdlets and re.fullmatch(r"[A-Z]\w+-[A-Z]\w+", name)
    ):
        return True
    path = os.path.join(place.cwd, name) if "/" in name else name
    return "\0" not in name and bool(shutil.which(path, path=place.env.get("PATH")))


def _has_open_quote(line: str) -> bool:
    """With one, a word that is added would not stand apart."""
    *_, last = tokens(f"{line} end")
    return last.text != "end" and last.kind != "comment"


def _names_files(word: str, place: Place) -> bool:
    return (
        "*" in word
        or word.startswith(("~", "$"))
        or os.path.lexists(os.path.join(place.cwd, word.strip("'\"")))
    )


def _is_subcommand(program: str, word: str) -> bool:
    from ai_cli.safety.effects.descriptions import describe

    description = describe(program)
    return description is not None and word in description["subcommands"]
