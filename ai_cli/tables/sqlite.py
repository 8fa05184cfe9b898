"""Loads a result into a new table of a SQLite database."""

import sqlite3
from contextlib import closing

from ai_cli.core.formatting import counted
from ai_cli.tables import output, sql
from ai_cli.tables.database import Database
from ai_cli.tables.selections import Column, Result
from ai_cli.tables.table import TableError, unique


def load(result: Result, path: str, name: str, database: Database) -> str:
    """Gives a line that says what was done. A failure leaves the database as it was."""
    columns = [it._replace(value=f"CAST({it.value} AS INT)") if _is_flag(it) else it for it in result.columns]
    rows = output.text_rows(result._replace(columns=columns), [], database)
    headings = unique(column.heading for column in columns)
    items = (
        f"{sql.quoted_name(heading)} {_type_of(it)}" for heading, it in zip(headings, columns, strict=True)
    )
    table, marks = sql.quoted_name(name), ", ".join(["nullif(?, '')"] * len(columns))
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection, connection:
            connection.execute("BEGIN")
            connection.execute(f"CREATE TABLE {table} ({', '.join(items)})")
            count = connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows).rowcount
    except sqlite3.Error as error:
        advice = "; name another with (TABLE 'name')" * ("already exists" in str(error))
        raise TableError(f"{path}: {error}{advice}") from None
    return f"loaded {counted(count, 'row')} into the table {name} of {path}"


def _is_flag(column: Column) -> bool:
    return column.value_type == "BOOLEAN"


def _type_of(column: Column) -> str:
    kind = column.value_type
    if kind.endswith("]"):
        return "TEXT"
    if _is_flag(column) or kind.endswith(("INT", "INTEGER")):
        return "INTEGER"
    return "REAL" if kind.startswith(("DECIMAL", "DOUBLE", "FLOAT")) else "TEXT"
