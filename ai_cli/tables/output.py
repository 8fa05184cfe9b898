"""Writes a result as CSV, TSV, JSON, Parquet or a log's lines."""

import csv
from collections.abc import Iterable
from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import quoted
from ai_cli.tables.formats import Format
from ai_cli.tables.selections import Column, Result
from ai_cli.tables.table import unique

TYPED = ("json", "jsonl", "parquet", "sqlite")
_AS_IT_IS = "QUOTE '', ESCAPE ''"


class Style(NamedTuple):
    format: Format = "csv"
    has_header: bool = True
    separator: str = ""


def as_text(column: Column) -> str:
    """SQL for a cell as people read it: no exponent, no noise of binary fractions, and no trailing zeros."""
    value, kind = column.value, column.value_type
    text = f"CAST({value} AS VARCHAR)"
    if kind in ("DOUBLE", "FLOAT"):
        digits = 14 if kind == "DOUBLE" else 6
        decimals = f"CAST(greatest({digits} - floor(log10(abs({value}))), 1) AS INT)"
        fixed = f"rtrim(rtrim(printf('%.*f', {decimals}, {value}), '0'), '.')"
        # A file's own number keeps every digit.
        as_stored = (
            f"WHEN NOT contains({text}, 'e') THEN regexp_replace({text}, '[.]0$', '')" * column.is_stored
        )
        return (
            f"CASE WHEN {value} = 0 THEN '0' {as_stored} WHEN isfinite({value}) THEN {fixed} ELSE {text} END"
        )
    if kind.startswith("DECIMAL") and kind.endswith(")") and not kind.endswith(",0)"):
        return f"rtrim(rtrim({text}, '0'), '.')"
    if kind == "JSON":
        return f"({value} ->> '$')"
    is_nested = kind.startswith(("STRUCT", "MAP")) or kind.endswith("]")
    return f"CAST(to_json({value}) AS VARCHAR)" if is_nested else text


def select(result: Result, values: Iterable[str]) -> str:
    headings = unique(column.heading for column in result.columns)
    items = (f"{value} AS {sql.name(heading)}" for value, heading in zip(values, headings, strict=True))
    return f"SELECT {', '.join(items)} FROM {result.rows}"


def write(result: Result, style: Style, database: Database) -> str:
    """Gives the path of the scratch file that holds it."""
    path = database.scratch()
    if style.format in TYPED:
        query = select(result, (column.value for column in result.columns))
        options = (
            "FORMAT parquet" if style.format == "parquet" else f"FORMAT json, ARRAY {style.format == 'json'}"
        )
    elif style.format == "log":
        query = select(result, map(as_text, result.columns))
        options = f"FORMAT csv, HEADER false, DELIMITER ' ', {_AS_IT_IS}"
    else:
        separator = style.separator or ("\t" if style.format == "tsv" else ",")
        cells = (_quoted_sql(as_text(column), separator) for column in result.columns)
        columns = [column._replace(heading=quoted(column.heading, separator)) for column in result.columns]
        query = select(result._replace(columns=columns), cells)
        options = f"FORMAT csv, HEADER {style.has_header}, DELIMITER {sql.string(separator)}, {_AS_IT_IS}"
    database.run(f"COPY ({query}) TO {sql.string(path)} ({options})")
    return path


def _quoted_sql(cell: str, separator: str) -> str:
    """As `quoted`. DuckDB would also quote a `#`, which cut and most readers of TSV then keep."""
    is_needed = " OR ".join(f"contains({cell}, {sql.string(mark)})" for mark in (separator, '"', "\r", "\n"))
    return f"""CASE WHEN {is_needed} THEN '"' || replace({cell}, '"', '""') || '"' ELSE {cell} END"""


def text_rows(result: Result, extra: list[str], database: Database) -> Iterable[list[str]]:
    """Each row's `extra` values and then its cells. The query has ended before the first is given."""
    columns = [*(Column("", "", value, "") for value in extra), *result.columns]
    path = write(result._replace(columns=columns), Style(has_header=False), database)

    def rows() -> Iterable[list[str]]:
        with open(path, encoding="utf-8", newline="") as file:
            yield from (row or [""] for row in csv.reader(file))

    return rows()
