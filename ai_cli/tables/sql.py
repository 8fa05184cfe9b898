"""Writes names and values as SQL, and cuts SQL into tokens."""

import re
from typing import Literal, NamedTuple

from ai_cli.core.errors import UsageError

# DuckDB's keywords that can't name a column. `test_sql.py` holds the list against DuckDB's own.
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
_TOKEN = r"""(?sx) \s+ | --[^\n\r]* | /\*.*?\*/
    | (?P<string> [eE]'(?:[^'\\]|\\.|'')*+' | '(?:[^']|'')*+' | \$(?P<tag>\w*)\$.*?\$(?P=tag)\$ )
    | (?P<name> "(?:[^"]|"")*+" ) | (?P<word> \w+ ) | (?P<mark> . )"""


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
    found, depth = [], 0
    for match in re.finditer(_TOKEN, sql):
        text, span = match[0], match.span()
        if match["mark"] in ("'", '"'):
            raise UsageError(f"the SQL has a {text} that is never closed")
        if match["string"] or match["name"]:
            inner = text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "'\"" else text
            found.append(Token("string" if match["string"] else "name", inner, *span, depth))
        elif match.lastgroup:
            depth -= text in ")]}"
            found.append(Token("word" if match["word"] else "mark", text, *span, depth))
            depth += text in "([{"
    return found


def substituted(sql: str, word: str, value: str) -> str:
    """With `value` for each bare `word`."""
    return re.sub(rf"'[^']*'|\b{word}\b", lambda found: value if found[0] == word else found[0], sql)
