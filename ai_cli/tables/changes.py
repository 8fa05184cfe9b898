"""DELETE, UPDATE, INSERT and ALTER, which leave every other byte of the file as it is."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count

from ai_cli.core.formatting import counted
from ai_cli.tables import files, numbers, output
from ai_cli.tables.cells import is_value
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.queries import Query
from ai_cli.tables.reading import read_table
from ai_cli.tables.selections import Column
from ai_cli.tables.statement import Statement, expanded
from ai_cli.tables.table import Record, Settings, Table, TableError
from ai_cli.tables.views import ViewOptions

# From the query's values for a row, and its raw cells, to raw cells. The values are None for other lines.
_Edit = Callable[[list[str] | None, list[str]], list[str]]
_DONE = {"delete": "deleted {} of", "update": "changed {} of", "insert": "added {} to"}


def change(statement: Statement, query: Query, settings: Settings, database: Database) -> str:
    """Gives a line that says what was done."""
    path, action = expanded(statement.target), statement.action
    if action != "insert" and [each.path for each in query.top[0].tables] != [path]:
        raise TableError("name one file to change")
    before = files.state_of(path)
    table = read_table(path, settings, is_thorough=True)
    files.check_target(path)
    if action != "delete" and not isinstance(table, Delimited):
        raise TableError(f"only the cells of a CSV or TSV file can be changed; copy {path} to one")
    wanted = ViewOptions(is_numbered=action != "insert", is_copied=action != "insert")
    columns, rows = query.run(wanted, lambda it: (it.columns, output.text_rows(it, [], database)))
    tally = count()
    rows = (row for row, _ in zip(rows, tally, strict=False))
    with files.replacing(path, before) as draft:
        files.write_records(draft, path, table, _changed(statement, table, columns, rows))
        touched = next(tally)
        if action in _DONE and not touched:
            os.remove(draft)
    return f"{_DONE[action].format(counted(touched, 'row'))} {path}" if action in _DONE else ""


def _changed(
    statement: Statement, table: Table, columns: list[Column], rows: Iterable[list[str]]
) -> Iterator[Record]:
    if statement.action == "delete" or not isinstance(table, Delimited):
        return (record for record, found in _matched(table, rows) if found is None)
    if statement.action == "insert":
        return _with_rows(table, _arranged(table, columns, rows, "by" in statement.options))
    return _edited(table, rows, *_EDITS[statement.action](table, statement.columns, columns[1:]))


def index_of(heading: str, table: Table) -> int:
    names = [name.lower() for name in table.headings]
    if heading.lower() not in names:
        raise TableError(f"{table.path} has no column {heading}; it has {', '.join(table.headings)}")
    return names.index(heading.lower())


def with_cells(table: Delimited, record: Record, change: Callable[[list[str]], list[str]]) -> Record:
    cells, ending = table.raw_cells(record.text)
    cells = change(cells + [""] * (len(table.headings) - len(cells)))
    return record._replace(text=(table.separator.join(cells) or '""') + ending)


def has_cells(table: Delimited, at: int, record: Record) -> bool:
    """A row, the header, or a line as wide as they are, such as one of totals."""
    if at < table.header_at or not record.text.strip():
        return False
    return record.cells is not None or len(table.raw_cells(record.text)[0]) >= len(table.headings)


def _matched(table: Table, rows: Iterable[list[str]]) -> Iterator[tuple[Record, list[str] | None]]:
    """Each record, with what the query gave for it. `rows` start with their numbers, in order."""
    rows, places = iter(rows), count()
    found = next(rows, None)
    for record in table.records():
        if record.cells is not None and str(next(places)) == (found and found[0]):
            yield record, found and found[1:]
            found = next(rows, None)
        else:
            yield record, None


def _edited(table: Delimited, rows: Iterable[list[str]], edit: _Edit, header: _Edit) -> Iterator[Record]:
    for at, (record, found) in enumerate(_matched(table, rows)):
        if has_cells(table, at, record):
            is_header = table.has_header and at == table.header_at
            changed = with_cells(table, record, partial(header if is_header else edit, found))
            if changed.text != record.text and changed != with_cells(table, record, list):  # not just padded
                record = changed
        yield record


def _same(_: list[str] | None, cells: list[str]) -> list[str]:
    return cells


def _update(table: Delimited, names: tuple[str, ...], columns: list[Column]) -> tuple[_Edit, _Edit]:
    """Gives the edits of a row and of the header, as the next three do."""
    places = [index_of(name, table) for name in names]

    def edit(values: list[str] | None, cells: list[str]) -> list[str]:
        for at, column, text in zip(places, columns, values or (), strict=False):
            # What is computed from a cell that is no number has no value, and mustn't wipe that cell.
            if text or column.type == "VARCHAR" or is_value(cells[at].strip(' "')):
                cells[at] = table.quoted(
                    _like(cells[at].strip(' "'), text, column, table, table.headings[at]), cells[at]
                )
        return cells

    return edit, _same


def _add(table: Delimited, names: tuple[str, ...], columns: list[Column]) -> tuple[_Edit, _Edit]:
    _check_free(names[0], table.headings, table)
    width = len(table.headings)

    def added(text: str, cells: list[str]) -> list[str]:
        return [*cells[:width], table.quoted(text, cells[0]), *cells[width:]]

    return (
        lambda values, cells: added(_written("".join(values or ()), columns[0], table), cells),
        lambda _, cells: added(names[0], cells),
    )


def _drop(table: Delimited, names: tuple[str, ...], _: list[Column]) -> tuple[_Edit, _Edit]:
    places = {index_of(name, table) for name in names}
    if len(places) == len(table.headings):
        raise TableError(f"that would remove every column of {table.path}")

    def edit(_: list[str] | None, cells: list[str]) -> list[str]:
        return [cell for at, cell in enumerate(cells) if at not in places]

    return edit, edit


def _rename(table: Delimited, names: tuple[str, ...], _: list[Column]) -> tuple[_Edit, _Edit]:
    at = index_of(names[0], table)
    _check_free(names[1], table.headings[:at] + table.headings[at + 1 :], table)
    if not table.has_header:
        raise TableError(f"{table.path} has no header")
    return _same, lambda _, cells: [*cells[:at], table.quoted(names[1], cells[at]), *cells[at + 1 :]]


_EDITS = {"update": _update, "add": _add, "drop": _drop, "rename": _rename}


def _check_free(name: str, headings: list[str], table: Table) -> None:
    if name.lower() in map(str.lower, headings):
        raise TableError(f"{table.path} has a column {name} already")


def _written(text: str, column: Column, table: Table) -> str:
    is_number = column.value_type.startswith(("DECIMAL", "DOUBLE"))
    return text.replace(".", _mark(table)) if is_number else text


def _like(old: str, text: str, column: Column, table: Table, heading: str) -> str:
    """A number keeps the unit, the decimal mark and at least the decimals of the one that it replaces."""
    spelt = numbers.spelling_of(old)
    if not (spelt and re.fullmatch(r"-?[\d.]+", text)) or column.value_type == "VARCHAR":
        return _written(text, column, table)
    whole, _, fraction = text.lstrip("-").partition(".")
    mark = spelt.mark if spelt.mark in (".", ",") else _mark(table)
    fraction = fraction.ljust(len(spelt.digits.partition(mark)[2]), "0")
    template = re.sub(r"[-+()\u2212]", "", old)
    if spelt.unit and table.type_of(heading).unit == "ms":  # as `1.5s` is read, among other durations
        template = f"{spelt.digits}ms"
    return "-" * text.startswith("-") + template.replace(
        spelt.digits, whole + mark * bool(fraction) + fraction
    )


def _mark(table: Table) -> str:
    return "," if (table.conventions.given_mark or table.conventions.mark) == "," else "."


def _arranged(
    table: Delimited, columns: list[Column], rows: Iterable[list[str]], is_by_name: bool
) -> Iterator[Record]:
    if not is_by_name and len(columns) != len(table.headings):
        raise TableError(f"{table.path} has {counted(len(table.headings), 'column')}, not {len(columns)}")
    places = [index_of(column.heading, table) if is_by_name else at for at, column in enumerate(columns)]
    for row in rows:
        cells = {at: _written(text, it, table) for at, it, text in zip(places, columns, row, strict=True)}
        line = table.separator.join(table.quoted(cells.get(at, "")) for at in range(len(table.headings)))
        yield Record(line + table.newline, row)


def _with_rows(table: Delimited, rows: Iterator[Record]) -> Iterator[Record]:
    """They go below the last row, and so above any totals."""
    closing: list[Record] = []
    for at, record in enumerate(table.records()):
        closing.append(record)
        if record.cells is not None or at == table.header_at:
            yield from closing[:-1]
            yield Record(record.text, record.cells or [])
            closing.clear()
    yield from rows
    yield from closing
