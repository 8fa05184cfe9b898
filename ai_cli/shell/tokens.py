"""Cuts shell text into pieces that join to the same text, for colouring it and for editing one word.

It takes any text, finished or not, and so is no judge of what a command does: that is the parser's job.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

Kind = Literal["space", "comment", "operator", "redirect", "target", "assignment", "program", "flag", "word"]

_PIECE = r"""(?sx)
    (?P<space>(?:[ \t]|\\\n)+)
  | (?P<comment>\#[^\n]*)
  | (?P<redirect>\d*(?:<<<|<<-?|>>|[<>]&|>\||[<>])|&>>?)
  | (?P<operator>&&|\|\||\|&|;;|[|&;()\n])
  | (?P<word>(?: \\.? | \$'(?:\\.|[^'\\])*'? | '[^']*'? | "(?:\\.|[^"\\])*"? | `[^`]*`?
               | \$\((?:[^()]|\([^()]*\))*\)? | [^ \t\n|&;()<>] )+)
"""
_BEFORE_A_PROGRAM = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "time"}


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(text: str) -> Iterator[Token]:
    wants_program, wants_target = True, False
    for piece in re.finditer(_PIECE, text):
        kind = cast(Kind, piece.lastgroup)
        if kind == "word":
            kind = "target" if wants_target else _kind_of_word(piece[0], wants_program)
        if kind != "space":
            wants_target = kind == "redirect"
        if kind in ("operator", "program"):
            wants_program = kind == "operator"
        yield Token(kind, piece[0], piece.start())


def _kind_of_word(word: str, wants_program: bool) -> Kind:
    if not wants_program:
        return "flag" if word.startswith("-") else "word"
    if word in _BEFORE_A_PROGRAM:
        return "operator"
    return "assignment" if re.match(r"[A-Za-z_]\w*\+?=", word) else "program"
