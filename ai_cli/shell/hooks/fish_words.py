"""Reads a word of fish, and writes the words of bash that it stands for."""

import os
import re
from abc import ABC, abstractmethod
from itertools import groupby
from typing import Literal, NamedTuple

from ai_cli.shell.quoting import quote
from ai_cli.shell.syntax import ParseError

_MAX_WORDS = 1000
_LETTERS = dict(zip("abefnrtv", "\a\b\x1b\f\n\r\t\v", strict=True))
_ESCAPE = r"(?s)\\([xX][0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|[0-3]?[0-7]{1,2}|[^xXuUc])"
_ORDINARY = r"""[^\s;|&<>(){}$'"\\*?~,]+|[~,]|[^\S \t\n\r]|&(?![\s;|&<>)]|$)"""
_PRINTS_ONE_LINE = r"(pwd|date|whoami|hostname|uname|mktemp|dirname|basename|git rev-parse)( [^;|&*@\n]*)?"


class Part(NamedTuple):
    """`bare` is for bash to expand. `lines` and `variable` are lists, unless they are within quotes."""

    kind: Literal["text", "bare", "variable", "lines"]
    value: str
    is_quoted: bool = False


class Word(NamedTuple):
    text: str  # in bash
    is_one: bool  # it stands for exactly one argument, if its variables do


class WordReading(ABC):
    def __init__(self, line: str) -> None:
        self.line = line
        self.at = 0
        self.splits_lines = False
        self.joined: set[str] = set()  # variables that are taken to hold one value
        self.stale: set[str] = set()  # variables whose value in bash is no longer fish's

    @abstractmethod
    def substitution(self) -> str:
        """Reads commands up to and with a closing parenthesis."""

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.line, self.at)
        self.at = found.end() if found else self.at
        return found

    def need(self, pattern: str) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise ParseError(f"fish's syntax at {self.line[self.at :][:20]!r}")

    def word(self) -> list[Word]:
        """Several if it has braces, and none if no word starts here."""
        start = self.at
        alternatives = self._alternatives(in_braces=False)
        return [self._written(parts) for parts in alternatives] if self.at > start else []

    def _alternatives(self, in_braces: bool) -> list[list[Part]]:
        words: list[list[Part]] = [[]]
        while not (in_braces and self.line.startswith((",", "}"), self.at)):
            if self.take(r"\{"):
                choices = self._braces()
                words = [word + choice for choice in choices for word in words]
                if len(words) > _MAX_WORDS:
                    raise ParseError("too many words")
            elif (parts := self._parts()) is not None:
                words = [word + parts for word in words]
            else:
                break
        return words

    def _braces(self) -> list[list[Part]]:
        start = self.at
        groups: list[list[list[Part]]] = []
        while not groups or self.need("[,}]")[0] == ",":
            self.take(" *")
            groups.append(self._alternatives(in_braces=True))
            self.take(" *")
        choices = [choice for group in groups for choice in group]
        if len(groups) > 1 or any(part.kind == "variable" for part in choices[0]):
            return choices
        if len(choices) > 1 or " " in self.line[start : self.at]:
            raise ParseError("braces without a comma")
        return [[Part("text", "{"), *choices[0], Part("text", "}")]]

    def _parts(self) -> list[Part] | None:
        if found := self.take(r"(?s)'((?:[^'\\]|\\.)*)'"):
            return [Part("text", re.sub(r"\\([\\'])", r"\1", found[1]), True)]
        if self.take('"'):
            parts = [Part("text", "", True)]
            while not self.take('"'):
                parts.append(self._expansion(is_quoted=True) or self._quoted_text())
            return parts
        if self.take(r"\\\n"):
            return []
        if found := self.take(_ESCAPE):
            return [Part("text", _unescaped(found[1]), True)]
        if found := self.take(r"\*+|\?"):
            return [Part("bare", found[0][:2])]
        if found := self.take(_ORDINARY):
            return [Part("text", found[0])]
        part = self._expansion(is_quoted=False)
        return [part] if part else None

    def _quoted_text(self) -> Part:
        text = self.need(r'(?s)(?:[^"\\$]|\\.)+')[0]
        return Part("text", re.sub(r'\\(?:([\\"$])|\n)', r"\1", text), True)

    def _expansion(self, is_quoted: bool) -> Part | None:
        if self.take(r"\$\(" if is_quoted else r"\$?\("):
            part = Part("lines", self.substitution(), is_quoted)
        elif self.take(r"\$"):
            part = Part("variable", self.need(r"(?a:[A-Za-z_]\w*)(?!\w)")[0], is_quoted)
        else:
            return None
        if self.take(r"\[") or (part.kind == "variable" and part.value in self.stale):
            raise ParseError("a value that bash would not have")
        return part

    def _written(self, parts: list[Part]) -> Word:
        match parts:
            case [Part("variable", name, False)] if name != "status":
                return Word(f'"${{{name}[@]}}"', False)
            case [Part("lines", body, False)] if not re.fullmatch(_PRINTS_ONE_LINE, body):
                self.splits_lines = True
                return Word(f"$( {body} )", False)
        text = ""
        if parts[:1] == [Part("text", "~")]:
            text, parts = _home(parts[1:])
        runs = [list(run) for _, run in groupby(parts, lambda part: part.kind == "text")]
        merged = [
            part
            for run in runs
            for part in (
                [Part("text", "".join(each.value for each in run))] if run[0].kind == "text" else run
            )
        ]
        for at, part in enumerate(merged):
            if part == Part("bare", "**"):
                text += _any_depth(merged[:at], merged[at + 1 :])
            elif part.value:
                text += self._piece(part)
        return Word(text or "''", all(part.kind != "bare" for part in parts))

    def _piece(self, part: Part) -> str:
        match part.kind:
            case "text":
                return quote(part.value)
            case "variable":
                self.joined.add(part.value)
                return '"$?"' if part.value == "status" else f'"${{{part.value}}}"'
            case "lines" if part.is_quoted or re.fullmatch(_PRINTS_ONE_LINE, part.value):
                return f'"$( {part.value} )"'
            case "lines":
                raise ParseError("fish joins the rest of the word to each line")
        return part.value


def _home(after: list[Part]) -> tuple[str, list[Part]]:
    """`~` or `~user` with its slash, which bash wants unquoted, and the parts that follow."""
    if not after:
        return "~", []
    found = re.match(r"[\w.-]*/" if after[1:] else r"[\w.-]*(/|$)", after[0].value)
    if after[0].kind != "text" or after[0].is_quoted or not found or found[0].startswith("-"):
        raise ParseError("it is unclear whose home ~ means")
    return "~" + found[0], [Part("text", after[0].value[found.end() :]), *after[1:]]


def _any_depth(before: list[Part], after: list[Part]) -> str:
    """bash's `**` must be a whole name, and at the end it matches the folder itself too."""
    if before and not (before[-1].kind == "text" and before[-1].value[-1:] in ("", "/")):
        raise ParseError("** within a name")
    return "**" if after and after[0].kind == "text" and after[0].value.startswith("/") else "**/*"


def _unescaped(escape: str) -> str:
    if escape[0] not in "xXu01234567":
        return _LETTERS.get(escape, escape)
    code = int(escape, 8) if escape[0].isdigit() else int(escape[1:], 16)
    if not code or 0xD800 <= code < 0xF900 or (escape[0].isdigit() and code > 127):
        raise ParseError("a character that no argument can hold")
    return chr(code) if escape[0] == "u" else os.fsdecode(bytes([code]))
