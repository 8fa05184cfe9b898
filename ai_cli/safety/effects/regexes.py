"""Turns the simple regexes of grep, sed and Perl into Python's, where they mean the same and are quick."""

import re
from functools import lru_cache
from typing import Literal

Syntax = Literal["basic", "extended", "perl", "fixed"]
MAX_LINE = 300  # longer lines are not matched against

_MAX_REPEATS = 3
_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z"}
_CLASSES |= {"space": r"\s", "blank": r" \t"}
_PIECE = r"(?s)\[\^?\]?(?:\[:\w+:\]|[^]])*+\]|\\?\{\d{1,2}(?:,\d{0,2})?\\?\}|\\.|."


@lru_cache(maxsize=64)
def translate(regex: str, syntax: Syntax, ignore_case: bool = False) -> re.Pattern[str] | None:
    """Compiles the regex for Python.

    `None` for a regex that isn't understood, or that could take long on a line of `MAX_LINE`.
    """
    if not regex.isascii() or not regex.isprintable() or not 0 < len(regex) < 200:
        return None
    if syntax == "fixed":
        return re.compile(re.escape(regex), re.IGNORECASE if ignore_case else 0)
    pieces = [_piece(piece, syntax) for piece in re.findall(_PIECE, regex)]
    # With each literal as `x`, only the operators are left.
    shape = "".join("!" if p is None else p[0] if p[0] in "()|*+?{^$" else "x" for p in pieces)
    unclear = r"!|(?:^|[()|*+?{^$])[*+?{]|[^(|]\^|\$[^)|]"
    if re.search(unclear, shape) or len(re.findall(r"[*+?{]|\(x*\|", shape)) > _MAX_REPEATS:
        return None
    try:
        return re.compile("".join(filter(None, pieces)), re.ASCII | (re.IGNORECASE if ignore_case else 0))
    except re.error:
        return None


def can_match(pattern: re.Pattern[str], line: str) -> bool:
    """Whether the line is one on which the pattern is quick, and means the same in any locale."""
    repeats = len(re.findall(r"(?<!\\)[*+{]", pattern.pattern))
    return line.isascii() and (not repeats or len(line) <= (MAX_LINE if repeats < _MAX_REPEATS else 60))


def _piece(piece: str, syntax: Syntax) -> str | None:
    if piece[0] == "[":
        return _bracket(piece)
    escaped = piece[0] == "\\"
    bare = piece.replace("\\", "")
    if bare and bare[0] in "(){}|+?":
        is_operator = escaped == (syntax == "basic")
        return (None if bare in "{}" else bare) if is_operator else re.escape(bare)
    if not escaped:
        return piece if piece in ".*^$" else re.escape(piece)
    if bare and bare in ("bdDsSwW" if syntax == "perl" else "bsSwW"):
        return piece
    return None if len(piece) < 2 or piece[1].isalnum() or piece[1] in "<>`'" else re.escape(piece[1])


def _bracket(piece: str) -> str | None:
    inside = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], "["), piece[1:-1])
    odd = "\\" in piece or inside in ("", "^") or re.search(r"[][]|--|&&|~~|\|\|", inside)
    return None if odd else f"[{inside}]"
