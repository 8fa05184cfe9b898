"""Writes names and values as SQL, and cuts SQL into tokens."""

import re
from typing import Literal, NamedTuple

from ai_cli.core.errors import UsageError

# DuckDB's keywords that can't name a column. `test_statement.py` holds the list against DuckDB's own.
_RESERVED = """
    all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast
    check collate collation column columns concurrently constraint create cross default deferrable desc
    describe distinct do else end except false fetch for foreign freeze from full generated glob group
    having ilike in initially inner intersect into is isnull join lambda lateral leading left like limit map
    natural not notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing
    positional primary qualify references returning right select semi show similar some struct summarize
    symmetric table tablesample then to trailing true try_cast tuple union unique unpack unpivot using
    variadic verbose when where window with
"""
RESERVED = frozenset(_RESERVED.split())
_SPACES = r"\s\u200b\u2060\ufeff"
_TOKEN = rf"""(?sx) [{_SPACES}]+ | --[^\n\r]* | (?P<comment> /\* )
    | (?P<string> [eE]'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+'
        | \$(?P<tag>(?!\d)\w*)\$ (?P<quoted>.*?) \$(?P=tag)\$ )
    | (?P<name> "(?:[^"]|"")*+" ) | (?P<word> (?:\w|[^\0-\x7f{_SPACES}])+ ) | (?P<mark> . )"""
_ESCAPE = r"(?s)''|\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))"
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: Literal["string", "name", "word", "mark"]  # a name is in double quotes
    text: str  # without its quotes
    start: int
    end: int
    depth: int  # in brackets; a bracket itself is outside

    @property
    def key(self) -> str:
        """What a keyword or a mark is compared with."""
        return self.text.lower() if self.kind in ("word", "mark") else ""


def name(text: str) -> str:
    """An identifier, in quotes where it needs them."""
    is_bare = text.isascii() and text.isidentifier() and text.lower() not in RESERVED
    return text if is_bare else quoted_name(text)


def quoted_name(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def strings(texts: list[str]) -> str:
    return f"[{', '.join(map(string, texts))}]"


def tokens(sql: str) -> list[Token]:
    """Raises `UsageError` where a quote, a comment or a bracket has no partner."""
    found: list[Token] = []
    awaited: list[str] = []
    pattern, at = re.compile(_TOKEN), 0
    while match := pattern.match(sql, at):
        text, span, at = match[0], match.span(), match.end()
        if match["mark"] in ("'", '"'):
            raise UsageError(f"the SQL has a {text} that is never closed")
        if match["comment"]:
            at = _end_of_comment(sql, at)
        elif match["string"] or match["name"]:
            found.append(
                Token("string" if match["string"] else "name", _unquoted(match), *span, len(awaited))
            )
        elif match.lastgroup:
            if text in _CLOSING.values() and (not awaited or awaited.pop() != text):
                raise UsageError(f"the SQL has a {text} that closes nothing")
            found.append(Token("word" if match["word"] else "mark", text, *span, len(awaited)))
            awaited += _CLOSING.get(text, "")
    if awaited:
        raise UsageError(f"the SQL lacks a {awaited[-1]}")
    return found


def plain(sql: str) -> str:
    """The same SQL with no comment and only ordinary spaces and quotes, which DuckDB can't cut otherwise."""
    text, last = "", None
    for token in tokens(sql):
        if token.kind == "mark" and (token.text in "$`" or not token.text.isprintable()):
            raise UsageError(f"the SQL has a stray {ascii(token.text)[1:-1]}; a name goes in double quotes")
        if "\0" in token.text:
            raise UsageError("the SQL holds a NUL")
        # Only `x'…'` and `b'…'` need their string beside them, and `1e'…'` would become one with escapes.
        is_apart = last and token.kind == "string" and last.kind != "mark" and last.key not in ("x", "b")
        text += " " if last and (is_apart or last.end < token.start) else ""
        text += string(token.text) if token.kind == "string" else sql[token.start : token.end]
        last = token
    return text


def _end_of_comment(sql: str, start: int) -> int:
    depth = 1
    for mark in re.compile(r"/\*|\*/").finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise UsageError("the SQL has a /* that is never closed; a path goes in single quotes")


def _unquoted(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] in "'\"":
        return text[1:-1].replace(text[0] * 2, text[0])
    if text[0] == "$":
        return match["quoted"]
    return re.sub(_ESCAPE, _unescaped, text[2:-1]).encode(errors="surrogateescape").decode(errors="replace")


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if octal or hexadecimal:
        byte = int(octal, 8) % 256 if octal else int(hexadecimal, 16)
        return bytes([byte]).decode(errors="surrogateescape")
    return _ESCAPED.get(letter, letter or "'")


def substituted(sql: str, word: str, value: str) -> str:
    """With `value` for each bare `word`."""
    return re.sub(rf"'[^']*'|\b{word}\b", lambda found: value if found[0] == word else found[0], sql)
