"""Tells what a statement reads and writes, without DuckDB.

The gate rates a query by this, and the database may open no other file.
"""

import os
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ai_cli.core.errors import LimitError, UsageError
from ai_cli.tables import sql
from ai_cli.tables.formats import format_of
from ai_cli.tables.sql import Token

Action = Literal["select", "copy", "insert", "delete", "update", "add", "drop", "rename"]

MAX_LENGTH = 100_000
READERS = (
    "read_csv", "read_csv_auto", "read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto",
    "read_parquet", "parquet_scan",
)  # fmt: skip
_QUERY_WORDS = ("select", "from", "with", "describe", "summarize", "values", "table", "pivot", "unpivot")
_WRITING = ("copy", "insert", "delete", "update", "merge", "truncate")
_PLANS_TEXT = "json_serialize_plan"  # and so runs a part of any statement that is given as a string
_WITH_A_FROM = ("extract", "trim", "substring", "overlay")
_RESHAPING = ("pivot", "unpivot")
_BEFORE_A_TABLE = ("join", "describe", "summarize", "table", *_RESHAPING)
_AFTER_TABLES = (
    "select", "where", "group", "having", "order", "limit", "qualify", "window", "union", "except",
    "intersect",
)  # fmt: skip
_COPY_OPTIONS = ("format", "header", "delimiter", "partition_by", "table")
_OTHER_NAMES = {"delim": "delimiter", "sep": "delimiter"}


class Source(NamedTuple):
    """A place in the query that names files."""

    paths: tuple[str, ...]  # may have wildcards
    start: int
    end: int
    is_top: bool  # in the outermost FROM
    has_options: bool = False  # for one of DuckDB's readers, which then gets the files as they are


class _Level(NamedTuple):
    """What lies between a pair of brackets."""

    is_query: bool
    is_top: bool
    in_tables: bool = False


class Statement(NamedTuple):
    action: Action
    query: str  # a SELECT: for a change, of the rows' numbers and their new cells
    sources: tuple[Source, ...]
    target: str = ""  # the path that it writes
    columns: tuple[str, ...] = ()  # that it sets, adds or drops; for a rename, the old and the new name
    options: Mapping[str, str] = {}

    @property
    def reads(self) -> list[str]:
        return list(dict.fromkeys(path for source in self.sources for path in source.paths))

    @property
    def change(self) -> str:
        """The action, but "split" for a COPY to a folder of files and "load" for one into SQLite."""
        if self.action != "copy":
            return self.action
        kind = self.options.get("format", "").lower() or format_of(self.target)
        return "split" if self.options.get("partition_by") else "load" if kind == "sqlite" else "copy"


def parse(text: str) -> Statement:
    """Raises `UsageError` for anything but one statement of the kinds that `ai-cli query` runs."""
    if len(text) > MAX_LENGTH:
        raise LimitError(f"the SQL is longer than {MAX_LENGTH:,} characters")
    text = sql.plain(text.encode(errors="replace").decode())
    tokens = sql.tokens(text)
    while tokens and tokens[-1].key == ";":
        tokens.pop()
    if not tokens:
        raise UsageError("the SQL is empty")
    if any(token.key == ";" for token in tokens):
        raise UsageError("give one statement at a time")
    text, first = text[: tokens[-1].end], tokens[0].key
    if first in (*_QUERY_WORDS, "("):
        statement = _with_sources("select", text)
    elif first in _CHANGES:
        statement = _CHANGES[first](_Cursor(text, tokens))
    else:
        raise UsageError(f"a query can SELECT, COPY, INSERT, DELETE, UPDATE or ALTER, not {tokens[0].text}")
    if remote := next((path for path in (*statement.reads, statement.target) if "://" in path), None):
        raise UsageError(f"a query opens no connection; download {remote} first")
    if statement.change == "load" and statement.target.startswith(("file:", ":memory:")):
        raise UsageError("SQLite doesn't take that name for a file's; put ./ before it")
    return statement


def expanded(path: str) -> str:
    return os.path.expanduser(path) if path.startswith("~/") else path


def _with_sources(action: Action, query: str, target: str = "", *columns: str) -> Statement:
    tokens = sql.tokens(query)
    _check_only_reads(tokens)
    return Statement(action, query, tuple(_sources(tokens)), target, columns)


def _check_only_reads(tokens: list[Token]) -> None:
    """DuckDB may write any file that it may read, and takes a change as a part of a WITH."""
    for at, token in enumerate(tokens):
        if token.kind != "string" and token.text.lower() == _PLANS_TEXT:
            raise UsageError(f"a query can't call {_PLANS_TEXT}")
        before = [each.key for each in tokens[max(at - 2, 0) : at]]
        if token.key in _WRITING and before in ([], ["as", "("], ["materialized", "("]):
            raise UsageError(f"only a SELECT can stand there, not {token.text}")


def _sources(tokens: list[Token]) -> Iterator[Source]:
    levels = {0: _Level(is_query=True, is_top=True)}  # by depth
    keys = [token.key for token in tokens] + ["", ""]
    leads = False  # a table may come next
    for at, token in enumerate(tokens):
        key, depth, level = token.key, token.depth, levels[token.depth]
        if key in ("(", "[", "{"):
            is_join = (
                leads and key == "(" and keys[at + 1] not in _QUERY_WORDS and keys[at - 1] not in _RESHAPING
            )
            levels[depth + 1] = _Level(keys[at - 1] not in _WITH_A_FROM, is_join and level.is_top, is_join)
            leads = is_join
        elif key == "from":
            is_comparison = keys[at - 1] == "distinct" and keys[at - 2] in ("is", "not")
            leads = level.is_query and not is_comparison
            levels[depth] = level._replace(in_tables=level.in_tables or leads)
        elif key in _AFTER_TABLES:
            levels[depth], leads = level._replace(in_tables=False), False
        elif not (leads and (key in ("lateral", ":") or keys[at + 1] == ":")):  # `alias: 'a.csv'`
            leads = key in _BEFORE_A_TABLE or (key == "," and level.in_tables)
        if leads and keys[at + 2] != ":" and (found := _source_at(tokens, at + 1)):
            yield found._replace(is_top=levels[tokens[at + 1].depth].is_top)


def _source_at(tokens: list[Token], at: int) -> Source | None:
    keys = [token.key for token in tokens[at : at + 2]]
    is_call = keys[1:] == ["("] and keys[0] in READERS
    paths, end = _paths_at(tokens, at + 2 * is_call)
    if not paths:
        return None
    has_options = is_call and tokens[end].key != ")"
    end += is_call and not has_options
    return Source(paths, tokens[at].start, tokens[end - 1].end, False, has_options)


def _paths_at(tokens: list[Token], at: int) -> tuple[tuple[str, ...], int]:
    """Reads `'a.csv'`, `"a.csv"`, `data/a.csv` or `['a.csv', 'b.csv']`."""
    if at >= len(tokens):
        return (), at
    first, end = tokens[at], at + 1
    if first.kind == "string" or (first.kind == "name" and format_of(first.text)):
        return (first.text,), end
    if first.key == "[":
        end = next((n for n in range(at, len(tokens)) if tokens[n].key == "]"), at)
        items = [token for token in tokens[at + 1 : end] if token.key != ","]
        is_list = all(item.kind == "string" for item in items)
        return tuple(item.text for item in items if is_list), end + 1
    while end < len(tokens) and tokens[end].start == tokens[end - 1].end and tokens[end].key not in ",()":
        end += 1
    text = "".join(token.text for token in tokens[at:end])
    return (text,) if first.key and "." in text and format_of(text) else (), end


class _Cursor:
    """Reads a statement from its second token on."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text, self._tokens, self._at = text, tokens, 1

    def takes(self, *keys: str) -> bool:
        is_next = tuple(token.key for token in self._tokens[self._at : self._at + len(keys)]) == keys
        self._at += len(keys) * is_next
        return is_next

    def expect(self, is_met: object, form: str) -> None:
        if not is_met:
            raise UsageError(f"write it as {form}")

    @property
    def is_done(self) -> bool:
        return self._at >= len(self._tokens)

    @property
    def has_value(self) -> bool:
        return not self.is_done and self._tokens[self._at].kind != "mark"

    def word(self, form: str) -> str:
        self.expect(self.has_value, form)
        self._at += 1
        return self._tokens[self._at - 1].text

    def path(self, form: str) -> str:
        paths, self._at = _paths_at(self._tokens, self._at)
        self.expect(len(paths) == 1 and paths[0], form)
        return paths[0]

    def until(self, *keys: str) -> str:
        """The text up to one of these, outside brackets, or to the end."""
        start = self._at
        while not self.is_done and (self._tokens[self._at].depth or self._tokens[self._at].key not in keys):
            self._at += 1
        taken = self._tokens[start : self._at]
        return self._text[taken[0].start : taken[-1].end] if taken else ""


def _copy(cursor: _Cursor) -> Statement:
    form = "COPY (SELECT …) TO 'FILE', with any options in brackets"
    if cursor.takes("("):
        query = cursor.until(")")
        cursor.takes(")")
    else:
        query = f"SELECT * FROM {cursor.until('to')}"
    cursor.expect(cursor.takes("to"), form)
    statement, options = _with_sources("copy", query, cursor.path(form)), {}
    cursor.takes("with")
    while cursor.takes("(") or cursor.takes(","):
        option = cursor.word(form).lower()
        option = _OTHER_NAMES.get(option, option)
        if option not in _COPY_OPTIONS:
            raise UsageError(f"COPY has no option {option}; it has {', '.join(_COPY_OPTIONS).upper()}")
        is_listed = cursor.takes("(")
        options[option] = "true" if option == "header" and not cursor.has_value else cursor.word(form)
        cursor.expect(not is_listed or cursor.takes(")"), form)
    cursor.expect((not options or cursor.takes(")")) and cursor.is_done, form)
    return statement._replace(options=options)


def _insert(cursor: _Cursor) -> Statement:
    form = "INSERT INTO 'FILE' SELECT …, or VALUES (…)"
    cursor.expect(cursor.takes("into"), form)
    target = cursor.path(form)
    options = {"by": "name"} if cursor.takes("by", "name") else {}
    return _with_sources("insert", cursor.until(), target)._replace(options=options)


def _delete(cursor: _Cursor) -> Statement:
    form = "DELETE FROM 'FILE' WHERE …"
    cursor.expect(cursor.takes("from"), form)
    return _change("delete", cursor.path(form), {}, cursor, form)


def _update(cursor: _Cursor) -> Statement:
    form = "UPDATE 'FILE' SET column = value WHERE …"
    target, values = cursor.path(form), dict[str, str]()
    while cursor.takes("," if values else "set"):
        column = cursor.word(form)
        cursor.expect(cursor.takes("="), form)
        values[column] = cursor.until(",", "where")
    cursor.expect(values and all(values.values()), form)
    return _change("update", target, values, cursor, form)


def _alter(cursor: _Cursor) -> Statement:
    form = "ALTER TABLE 'FILE' and then ADD a AS value, DROP a, b or RENAME a TO b"
    cursor.expect(cursor.takes("table"), form)
    target, verb = cursor.path(form), cursor.word(form).lower()
    cursor.takes("column")
    columns = [cursor.word(form)]
    if verb == "add" and cursor.takes("as"):
        return _change("add", target, {columns[0]: cursor.until()}, cursor, form)
    is_rename = verb == "rename" and cursor.takes("to")
    while (is_rename and len(columns) == 1) or (verb == "drop" and cursor.takes(",")):
        columns.append(cursor.word(form))
    cursor.expect((is_rename or verb == "drop") and cursor.is_done, form)
    query = f"SELECT rowid FROM {sql.string(target)}"
    return _with_sources("rename" if is_rename else "drop", query, target, *columns)


def _change(action: Action, target: str, values: dict[str, str], cursor: _Cursor, form: str) -> Statement:
    condition = f" WHERE ({cursor.until()})" if cursor.takes("where") else ""
    cursor.expect(cursor.is_done, form)
    cells = ("''" if value.lower() == "null" else f"({value})" for value in values.values())
    items = ", ".join(["rowid", *cells])
    query = f"SELECT {items} FROM {sql.string(target)}{condition} ORDER BY rowid"
    return _with_sources(action, query, target, *values)


_CHANGES = {"copy": _copy, "insert": _insert, "delete": _delete, "update": _update, "alter": _alter}
