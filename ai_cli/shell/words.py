"""Reads one word as bash does: its quotes, escapes and expansions."""

import os
import re
from abc import ABC, abstractmethod
from typing import Self

from ai_cli.shell.syntax import (
    MAX_NESTING,
    Arithmetic,
    Array,
    Node,
    Parameter,
    ParseError,
    Part,
    Substitution,
    Text,
    Word,
    too_deep,
)

WORD_ENDS = " \t\n|&;()<>"
_ORDINARY = re.compile(r"""[^ \t\n|&;()<>'"\\$`}]+""")
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_OPERATOR = r":?[-=+?]|##?|%%?|//?|\^\^?|,,?"
_ESCAPE = r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[0-7]{1,3}|c.|.)"
_LETTER_ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


class WordReader(ABC):
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = 0
        self.descend(depth)

    @abstractmethod
    def commands(self, closed: bool = False) -> Node:
        """The commands up to the end of the text or, if `closed`, up to their closing parenthesis."""

    def descend(self, levels: int = 1) -> None:
        self.depth += levels
        if self.depth > MAX_NESTING:
            raise too_deep()

    def inner(self, text: str) -> Self:
        return type(self)(text, self.depth + 1)

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.at)

    def take(self, pattern: str) -> str:
        found = re.compile(pattern, re.DOTALL).match(self.text, self.at)
        if not found:
            return ""
        self.at = found.end()
        return found[0]

    def skip_blanks(self, newlines: bool = False) -> None:
        while True:
            if self.sees((" ", "\t")) or (newlines and self.sees("\n")):
                self.at += 1
            elif self.sees("\\\n"):
                self.at += 2
            elif self.sees("#"):
                self.take(r"[^\n]*")
            else:
                return

    def word(self) -> Word:
        start = self.at
        parts = self._unquoted(WORD_ENDS)
        if self.sees("(") and re.fullmatch(_NAME + r"\+?=", self.text[start : self.at]):
            parts.append(self._array())
            if not self.sees(tuple(WORD_ENDS)) and self.at < len(self.text):
                raise ParseError("text follows an array")
        if not parts:
            raise ParseError("a word is missing")
        return Word(tuple(parts), self.text[start : self.at])

    def document(self) -> Word:
        """All the text, in which only `$`, backticks and backslashes are special."""
        return Word(tuple(self._quoted("")), self.text)

    def arithmetic(self) -> Word | None:
        """The inside of the `((…))` that starts here, unless it is two subshells."""
        level = 0
        for found in re.compile("[()]").finditer(self.text, self.at + 1):
            level += 1 if found[0] == "(" else -1
            if level == 0:
                if not self.text.startswith(")", found.end()):
                    return None
                inside = self.text[self.at + 2 : found.start()]
                self.at = found.end() + 1
                return self.inner(inside).document()
        return None

    def _unquoted(self, ends: str, in_quotes: bool = False) -> list[Part]:
        parts: list[Part] = []
        while self.at < len(self.text):
            character = self.text[self.at]
            if run := _ORDINARY.match(self.text, self.at):
                self.at = run.end()
                _add(parts, Text(run[0], False))
            elif not in_quotes and self.sees(("<(", ">(")):
                parts.append(self._substitution(False, character))
            elif character in ends:
                break
            else:
                for part in self._special(character, in_quotes):
                    _add(parts, part)
        return parts

    def _special(self, character: str, in_quotes: bool) -> list[Part]:
        if character in "$`":
            return self._expansion(in_quotes)
        self.at += 1
        if character == '"':
            return self._quoted('"')
        if character == "'":
            inside = self._until("'", r"[^']*")
            # In "${a:-'$(b)'}" the single quotes are only text, and b runs.
            return list(self.inner(f"'{inside}'").document().parts) if in_quotes else [Text(inside, True)]
        if character == "\\":
            escaped = self.take(".") or "\\"
            return [] if escaped == "\n" else [Text(escaped, True)]
        return [Text(character, False)]

    def _quoted(self, closer: str) -> list[Part]:
        parts: list[Part] = []
        while self.at < len(self.text):
            character = self.text[self.at]
            if character == closer:
                self.at += 1
                return parts or [Text("", True)]
            if character in "$`":
                for part in self._expansion(True, in_string=bool(closer)):
                    _add(parts, part)
            elif character == "\\":
                pair = self.take(r"\\.?")
                escapes = pair[1:] and pair[1:] in "$`\\" + closer
                _add(parts, Text("" if pair == "\\\n" else pair[1:] if escapes else pair, True))
            else:
                _add(parts, Text(self.take(r'.[^"$`\\]*'), True))
        if closer:
            raise ParseError("a double quote is never closed")
        return parts

    def _expansion(self, quoted: bool, in_string: bool = False) -> list[Part]:
        if self.sees("`"):
            self.at += 1
            escaped = r'\\([$`\\"])' if in_string else r"\\([$`\\])"
            inside = re.sub(escaped, r"\1", self._until("`", r"(?:[^`\\]|\\.)*+"))
            return [Substitution(self.inner(inside).commands(), quoted)]
        if self.sees("$(("):
            self.at += 1
            if expression := self.arithmetic():
                return [Arithmetic(expression)]
            self.at -= 1
        if self.sees("$("):
            return [self._substitution(quoted, "$")]
        self.at += 1
        return self._after_dollar(quoted)

    def _after_dollar(self, quoted: bool) -> list[Part]:
        if self.take(r"\{"):
            return [self._braced(quoted)]
        if self.take(r"\["):
            return [Arithmetic(self.inner(self._until("]", r"[^\][]*")).document())]
        if not quoted and self.take("'"):
            return [Text(unescape(self._until("'", r"(?:[^'\\]|\\.)*+")).partition("\0")[0], True)]
        if not quoted and self.take('"'):
            return self._quoted('"')
        name = self.take(_NAME + r"|[0-9@*#?$!-]")
        if self.sees("\\\n") and (not name or self.take(r"(?:\\\n)+\w")):
            raise ParseError("a line break splits an expansion")
        if not name:
            return [Text("$", quoted)]
        # Braces expand first, so $a{b,c} names two other variables.
        return [Parameter(name, quoted, "..." if not quoted and self.sees("{") else "")]

    def _braced(self, quoted: bool) -> Parameter:
        prefix = self.take(r"[#!](?=[\w@*])")
        name = self.take(_NAME + r"(?:\[[@*]\])?|[0-9]+|[@*#?$!-]")
        if not name:
            raise ParseError("a ${…} names no variable")
        operator = self.take(_OPERATOR)
        start = self.at
        self.descend()
        is_pattern = operator.startswith(("#", "%", "/", "^", ","))
        parts = self._unquoted("}", in_quotes=(quoted or not operator) and not is_pattern)
        self.descend(-1)
        argument = Word(tuple(parts), self.text[start : self.at])
        self._until("}", "")
        if prefix or (parts and not operator):
            operator = "..."
        return Parameter(name, quoted, operator, argument)

    def _substitution(self, quoted: bool, kind: str) -> Substitution:
        self.at += 2
        self.descend()
        body = self.commands(closed=True)
        self.descend(-1)
        return Substitution(body, quoted, kind)

    def _array(self) -> Array:
        self.at += 1
        self.descend()
        items = []
        self.skip_blanks(newlines=True)
        while not self.take(r"\)"):
            items.append(self.word())
            self.skip_blanks(newlines=True)
        self.descend(-1)
        return Array(tuple(items))

    def _until(self, closer: str, inside: str) -> str:
        text = self.take(inside)
        if not self.sees(closer):
            raise ParseError(f"a closing {closer} is missing")
        self.at += 1
        return text


def unescape(text: str) -> str:
    """Expands backslash escapes as `$'…'` and printf do."""
    return os.fsdecode(os.fsencode(re.sub(_ESCAPE, _escaped, text, flags=re.DOTALL)))


def _escaped(found: re.Match[str]) -> str:
    kind, digits = found[1][0], found[1][1:]
    if kind in "01234567":
        return os.fsdecode(bytes([int(found[1], 8) % 256]))
    if not digits:
        return _LETTER_ESCAPES.get(kind, found[0])
    if kind == "x":
        return os.fsdecode(bytes([int(digits, 16)]))
    if kind == "c":
        return chr(ord(digits) & 0x1F)
    code = int(digits, 16)
    return chr(code) if code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"


def _add(parts: list[Part], part: Part) -> None:
    last = parts[-1] if parts else None
    if isinstance(part, Text) and isinstance(last, Text) and last.quoted == part.quoted:
        parts[-1] = Text(last.value + part.value, part.quoted)
    else:
        parts.append(part)
