"""DELETE, UPDATE, INSERT and ALTER, which leave every other byte of the file as it is."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from ai_cli.core.formatting import counted
from ai_cli.tables import files, output
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.queries import Column, Query
from ai_cli.tables.reading import read_table
from ai_cli.tables.statement import Statement, expanded
from ai_cli.tables.table import Record, Settings, Table, TableError
from ai_cli.tables.views import Wishes

_Edit = Callable[[list[str], list[str] | None], list[str]]  # from raw cells and the query's, to raw cells


def change(statement: Statement, query: Query, settings: Settings, database: Database) -> str:
    """Gives a line that says what was done."""
    path, action = expanded(statement.target), statement.action
    before = files.state_of(path)
    table = read_table(path, settings, is_thorough=True)
    files.check_target(path)
    if action != "delete" and not isinstance(table, Delimited):
        raise TableError(f"only the cells of a CSV or TSV file can be changed; copy {path} to one")
    if action != "insert" and [each.path for each in query.top[0].tables] != [path]:
        raise TableError("name one file to change")
    wishes = Wishes(is_numbered=action != "insert", is_copied=action != "insert")
    columns, rows = query.run(wishes, lambda it: (it.columns, output.text_rows(it, [], database)))
    tally = count()
    rows = (row for row, _ in zip(rows, tally, strict=False))
    records: Iterator[Record]
    if not isinstance(table, Delimited) or action == "delete":
        records = (record for record, found in _matched(table, rows) if found is None)
    elif action == "insert":
        records = _with_rows(table, _arranged(table, columns, rows, "by" in statement.options))
    else:
        records = _edited(table, rows, _edit_for(statement, table, columns))
    with files.replacing(path, before) as draft:
        files.write_records(draft, path, table, records)
    done = {"delete": "deleted {} of", "update": "changed {} of", "insert": "added {} to"}.get(action)
    return f"{done.format(counted(next(tally), 'row'))} {path}" if done else ""


def index_of(heading: str, table: Table) -> int:
    names = [name.lower() for name in table.headings]
    if heading.lower() not in names:
        raise TableError(f"{table.path} has no column {heading}; it has {', '.join(table.headings)}")
    return names.index(heading.lower())


def with_cells(table: Delimited, record: Record, change: Callable[[list[str]], list[str]]) -> Record:
    mark, cells, ending = table.raw_cells(record.text)
    cells = change(cells + [""] * (len(table.headings) - len(cells)))
    return record._replace(text=mark + (table.separator.join(cells) or '""') + ending)


def has_cells(table: Delimited, at: int, record: Record) -> bool:
    """A row, the header, or a line as wide as they are, such as one of totals."""
    if at < table.header_at or not record.text.strip():
        return False
    return record.cells is not None or len(table.raw_cells(record.text)[1]) >= len(table.headings)


def _matched(table: Table, rows: Iterable[list[str]]) -> Iterator[tuple[Record, list[str] | None]]:
    """Each record, with what the query gave for it. `rows` start with their numbers, in order."""
    rows, numbers = iter(rows), count()
    found = next(rows, None)
    for record in table.records():
        if record.cells is not None and str(next(numbers)) == (found and found[0]):
            yield record, found and found[1:]
            found = next(rows, None)
        else:
            yield record, None


def _edited(table: Delimited, rows: Iterable[list[str]], edit: "_Edit") -> Iterator[Record]:
    for at, (record, found) in enumerate(_matched(table, rows)):
        is_header = table.has_header and at == table.header_at
        if has_cells(table, at, record):
            values = [] if is_header else found
            changed = with_cells(table, record, lambda cells, values=values: edit(cells, values))  # type: ignore[misc]
            is_same = changed == with_cells(table, record, list)
            record = record if is_same else changed
        yield record


def _edit_for(statement: Statement, table: Delimited, columns: list[Column]) -> _Edit:
    """The edit gets no values for the header, and None for a line that the query didn't give."""
    names, action = statement.columns, statement.action
    new = names[-1] if action in ("add", "rename") else ""
    places = [index_of(name, table) for name in names[: -1 if new else None]]
    if new and new.lower() in (name.lower() for at, name in enumerate(table.headings) if at not in places):
        raise TableError(f"{table.path} has a column {new} already")
    if action == "drop" and len(set(places)) == len(table.headings):
        raise TableError(f"that would leave {table.path} no column")
    if action == "rename" and not table.has_header:
        raise TableError(f"{table.path} has no header")

    def edit(cells: list[str], values: list[str] | None) -> list[str]:
        if action == "drop":
            return [cell for at, cell in enumerate(cells) if at not in places]
        texts = [
            _written(text, column, table) for text, column in zip(values or (), columns[1:], strict=False)
        ]
        if action == "add":
            return [*cells, table.quoted(new if values == [] else "".join(texts), cells[0])]
        changes = dict(zip(places, [new] if action == "rename" and values == [] else texts, strict=False))
        # What is computed from a cell that is no number has no value, and mustn't wipe that cell.
        kept = {at for at, column in zip(places, columns[1:], strict=False) if column.type != "VARCHAR"}
        return [
            table.quoted(changes[at], cell) if changes.get(at) or (at in changes and at not in kept) else cell
            for at, cell in enumerate(cells)
        ]

    return edit


def _written(text: str, column: Column, table: Table) -> str:
    is_number = column.value_type.startswith(("DECIMAL", "DOUBLE"))
    mark = table.conventions.given_mark or table.conventions.mark
    return text.replace(".", ",") if is_number and mark == "," else text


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
