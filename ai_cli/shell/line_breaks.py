"""Breaks a long command into lines that a shell reads as the same command.

Breaks are offered only as far as the text is sure to be read rightly. The rest stays on its line.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from ai_cli.shell.dialects import Dialect
from ai_cli.shell.tokens import Token, tokens

_INDENT = "  "
_FIND_EXECS = {"-exec", "-execdir", "-ok", "-okdir"}
_FIND_ACTIONS = {*_FIND_EXECS, "-delete", "-print", "-print0", "-printf", "-o"}
_BEFORE_A_TEST = {"!", "-not", "-o", "-a", "\\(", "'('"}
_FIND_GROUPING = {"!", "\\(", "'('"}

_SUBSTITUTION = r"""\$\{[^\s{}'"`\\()]*\} | \$\((?:[^()'"`\\\#]|'[^'()"`]*')*\)"""
# A word in which no space or quote can mean anything but what `tokens` takes it for.
_PLAIN_WORD = rf"""(?x)(?:
    \\. | \$'(?:\\.|[^'\\])*' | '[^']*' | {_SUBSTITUTION} | \$(?![{{(\['])
  | "(?: \\. | {_SUBSTITUTION} | \$(?![{{(\[]) | [^"\\`$] )*"
  | \[[^\]'"`$\\]*\] | \{{[^}}'"`$\\]*\}} | [^'"`\\$\[{{]
)++"""
_SQL_WORD = r"""(?xi)(?=.(?:select|from|with|copy|update|insert|delete|alter|create|pivot|summarize)\ )
    (?: '[^']*' | "(?:\\.|[^"\\$`])*" )"""
_SQL_PIECE = r"""(?xi)
    '[^']*' | \\?"[^"]*" | (?P<open>\() | (?P<close>\))
  | \b(?:delete|distinct)\ from | \b(?:left|right|full|inner|outer|anti|semi)(?:\ outer)?\ join
  | (?<!\\)(?P<clause>\ )(?=(?:from|where|group\ by|having|qualify|order\ by|limit|union|set|values
                             |join|left|right|full|inner|anti|semi)\ )
  | (?<!\\)(?P<part>(?<=,)\ |\ (?=and\ |or\ |on\ ))
"""
_POWERSHELL_PIECE = r"""(?x)
    '[^'\u2018-\u201b]*' | "(?: `. | \$(?![({]) | [^"`$\u201c-\u201e] )*"
  | (?P<doubt>['"`\#\u2018-\u201e] | --% | \$\{)
  | (?P<open>[({\[]) | (?P<close>[)}\]])
  | (?<=\ \|)(?P<pipe>\ ) | (?<=\ &&|\ \|\|)(?P<step>\ ) | (?<=\S)(?P<flag>\ )(?=-[A-Z])
"""


class _Level(IntEnum):
    """Where a person would break first."""

    STEP = 0
    PIPE = 1
    CLAUSE = 2
    PART = 3  # of a clause, or an option
    INNER = 4  # in brackets
    WORD = 5


class _Break(NamedTuple):
    start: int  # of the spaces that it replaces
    end: int
    level: _Level
    closing: str  # ends the line
    opening: str  # begins the next


def broken(command: str, dialect: Dialect, columns: int) -> str:
    """The command in lines of at most `columns` characters, as far as it can be broken."""
    if len(command) <= columns or not command.isprintable():
        return command
    breaks = list(_powershell_breaks(command) if dialect.family == "powershell" else _posix_breaks(command))
    start, end = _Break(0, 0, _Level.STEP, "", ""), _Break(len(command), len(command), _Level.STEP, "", "")
    chosen = [start, *_choose(start, breaks, end, columns), end]
    return "\n".join(a.opening + command[a.end : b.start] + b.closing for a, b in pairwise(chosen))


def _choose(start: _Break, breaks: list[_Break], end: _Break, columns: int) -> list[_Break]:
    """Breaks at the best level between two breaks, and at worse ones only within what is still too long."""

    def fits(one: _Break, other: _Break) -> bool:
        return len(one.opening) + other.start - one.end + len(other.closing) <= columns

    if not breaks or fits(start, end):
        return []
    level = min(each.level for each in breaks)
    chosen: list[_Break] = []
    line_start, before, inner = start, start, []
    for each in (*breaks, end):
        if each.level > level and each is not end:
            inner.append(each)
            continue
        if before is not line_start and (level is _Level.STEP or not fits(line_start, each)):
            chosen.append(line_start := before)
        if within := _choose(before, inner, each, columns):
            chosen += within if each is end else [*within, line_start := each]
        before, inner = each, []
    return chosen


def _posix_breaks(command: str) -> Iterator[_Break]:
    """A backslash ends each line, which bash, zsh and fish all drop with the line break."""
    before, program, depth, is_in_exec = None, "", 0, False
    for token in tokens(command):
        if token.kind == "space":
            continue
        if _is_doubtful(token, before):
            return
        program = token.text if token.kind == "program" else program
        depth -= token.text in ("\\)", "')'")
        is_in_exec &= token.kind != "operator"
        level = _level(before, token, program, depth) if before and before.end < token.start else None
        if before and level is not None:
            level = _Level.WORD if is_in_exec else level  # those flags are another program's
            yield _Break(before.end, token.start, level, " \\", _INDENT * (1 + (level > _Level.PIPE)))
        is_in_exec = token.text in _FIND_EXECS or (is_in_exec and token.text not in ("\\;", "+"))
        depth += token.text in ("\\(", "'('")
        if token.kind == "word" and re.fullmatch(_SQL_WORD, token.text):
            yield from _sql_breaks(token)
        before = token


def _is_doubtful(token: Token, before: Token | None) -> bool:
    if token.kind in ("operator", "redirect"):  # as in `((`, `@(a b)` and `<<END`
        is_attached = before is not None and before.end == token.start
        return (token.text == "(" and is_attached) or token.text.lstrip("0123456789") in ("<<", "<<-")
    return (
        token.kind == "comment"
        or not (token.text == "[" or re.fullmatch(_PLAIN_WORD, token.text))
        or token.text == "[["
    )


def _level(before: Token, token: Token, program: str, depth: int) -> _Level | None:
    if token.text in ("&&", "||"):
        return _Level.STEP
    if before.text == ";":
        return _Level.PIPE if token.text in ("do", "then") else _Level.STEP
    if token.text in ("|", "|&"):
        return _Level.PIPE
    if (
        before.kind in ("operator", "redirect")
        or token.kind == "operator"
        or token.text in ("\\;", "+", "{}")
    ):
        return None
    if program == "find" and (token.kind == "flag" or token.text in _FIND_GROUPING):
        if before.text in _BEFORE_A_TEST:
            return None
        return _Level.INNER if depth else _Level.CLAUSE if token.text in _FIND_ACTIONS else _Level.PART
    if before.kind == "program" and token.kind != "flag":
        return None
    if token.kind in ("flag", "redirect"):
        return _Level.PART
    return _Level.WORD if before.kind == "flag" else _Level.INNER


def _sql_breaks(token: Token) -> Iterator[_Break]:
    """The word stays the same: its space is kept, and the next line is not indented."""
    quote, sql, depth = token.text[0], token.text[1:-1], 0
    closing, opening = (" \\", "") if quote == '"' else (" '\\", "'")
    for piece in re.finditer(_SQL_PIECE, sql):
        depth += bool(piece["open"]) - bool(piece["close"])
        if piece["clause"] or piece["part"]:
            level = _Level((_Level.CLAUSE if piece["clause"] else _Level.PART) + bool(depth))
            at = token.start + 1 + piece.start()
            yield _Break(at, at + 1, level, closing, opening)


def _powershell_breaks(command: str) -> Iterator[_Break]:
    """There a line goes on after an operator, or after a backtick. A string can't be broken."""
    depth = 0
    for piece in re.finditer(_POWERSHELL_PIECE, command):
        depth += bool(piece["open"]) - bool(piece["close"])
        if piece["doubt"]:
            return
        if piece["pipe"]:
            yield _Break(*piece.span(), _Level.CLAUSE if depth else _Level.PIPE, "", _INDENT * (1 + depth))
        elif piece["step"]:
            yield _Break(*piece.span(), _Level.CLAUSE if depth else _Level.STEP, "", _INDENT * (1 + depth))
        elif piece["flag"]:
            yield _Break(*piece.span(), _Level.PART, " `", _INDENT * (2 + depth))
