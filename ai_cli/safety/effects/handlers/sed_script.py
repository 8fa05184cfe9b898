"""Reads a sed script, and works out what a simple one makes of some lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.safety.effects.regexes import Syntax, can_match, translate

_PLAIN_COMMANDS = "{}=dDgGhHnNpPxzF"


class UnclearError(Exception):
    pass


class Command(NamedTuple):
    letter: str
    addresses: tuple[str, ...] = ()  # each a line's number, `$`, or a slash and a regex
    negated: bool = False
    text: str = ""  # its file, its shell command, or the regex of an `s`
    replacement: str = ""
    flags: str = ""


def parse(script: str) -> list[Command]:
    """Parses a sed script into its commands.

    The `w` flag of an `s` becomes a command of its own. Raises `UnclearError`.
    """
    return list(_Reader(script).commands())


def run(commands: list[Command], lines: list[str], syntax: Syntax, quiet: bool) -> Iterator[str]:
    """Yields the lines that it prints. Raises `UnclearError` on meeting what isn't followed."""
    for number, line in enumerate(lines, 1):
        skipped = 0  # how deep inside a block that doesn't apply
        for command in commands:
            if command.letter not in "dpqQsz{}#":
                raise UnclearError
            if skipped or _selects(command.addresses, line, number, len(lines), syntax) == command.negated:
                skipped += (command.letter == "{") - (command.letter == "}")
                continue
            if command.letter == "d":
                break
            if command.letter in "qQ":
                yield from [line] if command.letter == "q" and not quiet else []
                return
            line, count = _substitute(command, line, syntax) if command.letter == "s" else (line, 0)
            line = "" if command.letter == "z" else line
            if command.letter == "p" or (count and "p" in command.flags):
                yield line
        else:
            yield from [] if quiet else [line]


def _selects(addresses: tuple[str, ...], line: str, number: int, last: int, syntax: Syntax) -> bool:
    if len(addresses) == 1 and addresses[0].startswith("/"):
        return bool(_compiled(addresses[0][1:], line, syntax).search(line))
    if not all(re.fullmatch(r"[1-9][0-9]{0,8}|\$", address) for address in addresses):
        raise UnclearError
    numbers = [last if address == "$" else int(address) for address in addresses]
    return not numbers or numbers[0] <= number <= max(numbers)


def _compiled(regex: str, line: str, syntax: Syntax, ignore_case: bool = False) -> re.Pattern[str]:
    pattern = translate(regex, syntax, ignore_case)
    if pattern is None or not can_match(pattern, line):
        raise UnclearError
    return pattern


def _substitute(command: Command, line: str, syntax: Syntax) -> tuple[str, int]:
    pattern = _compiled(command.text, line, syntax, "i" in command.flags.lower())
    # Of several alternatives sed takes the longest, and Python the first.
    if "|" in command.text or command.flags.strip("gpiI ") or len(line) > 10_000:
        raise UnclearError
    end = -1

    def replace(found: re.Match[str]) -> str:
        nonlocal end
        follows_a_match, end = found.start() == found.end() == end, found.end()
        pieces = [] if follows_a_match else re.findall(r"(?s)\\?.", command.replacement)
        return "".join(_filled(piece, found) for piece in pieces)

    return pattern.subn(replace, line, count="g" not in command.flags)


def _filled(piece: str, found: re.Match[str]) -> str:
    if piece[0] != "\\":
        return found[0] if piece == "&" else piece
    if piece[-1] in "123456789"[: found.re.groups]:
        return found[int(piece[-1])] or ""
    if piece[-1].isalnum():
        raise UnclearError
    return piece[-1]


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def commands(self) -> Iterator[Command]:
        self._take(r"[\s;]*")
        while self._at < len(self._text):
            addresses = [self._address()]
            if self._take(r"[ \t]*,[ \t]*"):
                addresses.append(self._address())
            negated = "!" in self._take(r"[ \t!]*")
            yield from self._command(Command(self._take("."), tuple(filter(None, addresses)), negated))
            self._take(r"[\s;]*")

    def _command(self, command: Command) -> list[Command]:
        letter = command.letter
        if letter and letter in "rRwWe":
            return [command._replace(text=self._take(r"[^\n]*").lstrip())]
        if letter in ("s", "y"):
            delimiter = self._take(".")
            command = command._replace(
                text=self._delimited(delimiter, is_regex=letter == "s"),
                replacement=self._delimited(delimiter, is_regex=False),
                flags=self._take(r"[gpiImMe0-9 \t]*"),
            )
            return [command, *(self._command(Command("w")) if self._take("w") else [])]
        skipped = {"#": r"[^\n]*", **dict.fromkeys("aic", r"(?s)(?:[^\n\\]|\\.?)*+")}
        skipped |= dict.fromkeys(":btTv", r"[ \t]*[^\s;}]*") | dict.fromkeys("qQlL", r"[ \t]*\d*")
        if not letter or letter not in (*skipped, *_PLAIN_COMMANDS):
            raise UnclearError
        self._take(skipped.get(letter, ""))
        return [command]

    def _address(self) -> str:
        opener = self._take(r"/|\\.")
        if not opener:
            return self._take(r"[\d$~+]*")
        regex = self._delimited(opener[-1], is_regex=True)
        return self._take(r"[IM]*") + "/" + regex

    def _delimited(self, delimiter: str, is_regex: bool) -> str:
        start = self._at
        while not (delimiter and self._text.startswith(delimiter, self._at)):
            # A delimiter between brackets is only a character.
            bracket = r"\[\^?+\]?+(?:\[:\w+:\]|[^]\n]){0,256}+\]|" if is_regex else ""
            if not self._take(rf"(?s){bracket}\\.|[^\n]"):
                raise UnclearError
        self._at += 1
        return self._text[start : self._at - 1]

    def _take(self, pattern: str) -> str:
        found = re.compile(pattern).match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""
