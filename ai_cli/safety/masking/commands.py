"""Finds the passwords that are given to programs, by the programs' descriptions."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.core.errors import AiCliError
from ai_cli.safety.effects.descriptions import describe
from ai_cli.safety.effects.passwords import passwords_in
from ai_cli.safety.masking.formats import Format
from ai_cli.safety.masking.known import places_of
from ai_cli.safety.masking.mentions import Span
from ai_cli.safety.masking.values import is_literal, looks_like_password

_LONGEST = 20_000  # characters of a command that is read as a whole
_LONGEST_LINE = 2000
# A line of a file is parsed only if it has a flag, or feeds a program.
_MAY_BE_COMMAND = r"""[ "']--?[A-Za-z]|<<<|\b(?:echo|printf) [^|\n]{1,300}\|| (?:login|add_user|auth) """


def in_command(text: str) -> Iterator[Span]:
    if len(text) > _LONGEST:
        yield from in_lines(text, Format.SHELL)
        return
    for password in _passwords(text.removeprefix("!")):
        if "__MASKED" not in password:
            yield from places_of(password, text)


def in_lines(text: str, format: Format) -> Iterator[Span]:
    """The commands that a script, a settings file or a program's strings hold."""
    sign, done = re.compile(_MAY_BE_COMMAND), 0
    while found := sign.search(text, done):
        start, done = _command_around(text, found.start(), done)
        line = text[start:done]
        for password in {each for command in _commands(line, format) for each in _passwords(command)}:
            # Manuals and help texts put a word in the password's place.
            is_sure = format in (Format.SHELL, Format.SETTINGS) or not re.search(
                r"(?i:pass|pwd|secret|token|key)|^[A-Z_]+$", password
            )
            if is_literal(password) and (is_sure or looks_like_password(password)):
                yield from ((start + first, start + last) for first, last in places_of(password, line))


def is_switch(flag: str, before: str) -> bool:
    """Whether the program that `before` names takes no word after this flag, as with `psql --password`."""
    with suppress(AiCliError):
        for word in re.findall(r"[\w.+-]+", re.split("[|;&]", before)[-1])[::-1][:20]:
            if (program := describe(word)) and (spec := program.get("flags", {}).get(flag)):
                return not spec["values"]
    return False


def _passwords(command: str) -> list[str]:
    try:
        return passwords_in(command)
    except AiCliError:  # One of the user's descriptions is broken, so any word may be a password.
        return list(filter(looks_like_password, re.findall(r"(?:-[A-Za-z])?([^\s'\"]+)", command)))


def _command_around(text: str, position: int, earliest: int) -> Span:
    """Its line, and those that a backslash joins to it."""
    earliest = max(earliest, position - _LONGEST_LINE)
    start = max(earliest, text.rfind("\n", earliest, position) + 1)
    while start > earliest and text[max(0, start - 3) : start].rstrip().endswith("\\"):
        start = max(earliest, text.rfind("\n", earliest, start - 1) + 1)
    rest = re.compile(r"(?:\\ ?\n|[^\n])*+").match(text, position, position + _LONGEST_LINE)
    assert rest
    return start, rest.end()


def _commands(line: str, format: Format) -> Iterator[str]:
    line = line.replace("\\ \n", "\\\n")
    if format is not Format.CODE:
        yield re.sub(r"^\s*(?:[$#]|RUN|- [\w-]+:|-|[\w-]+:) ", "", line)
    if format is not Format.SHELL or "[" in line:
        strings = [
            "".join(each) for each in re.findall(r""""((?:[^"\\]|\\.)*+)"|'([^']*+)'|`([^`]*+)`""", line)
        ]
        yield from (string for string in strings if " " in string)
        if len(strings) > 1 and re.search(r"""["'], *["']-""", line):  # a list of arguments
            yield re.sub(r"""(?<=["']),|^[^"']*|[\])]+[;,]?\s*$""", " ", line)
