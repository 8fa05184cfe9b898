"""COPY: saves a result in a file, in a folder of files, or in a SQLite database."""

import os
import re
import shutil
from array import array
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import get_args

from ai_cli.core.formatting import counted
from ai_cli.tables import files, output, text
from ai_cli.tables.changes import has_cells, index_of, with_cells
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.formats import UNWRITABLE, Format, format_of, stem_of
from ai_cli.tables.json_rows import JsonRows
from ai_cli.tables.logs import Log
from ai_cli.tables.output import Style
from ai_cli.tables.queries import Query
from ai_cli.tables.scans import LINE
from ai_cli.tables.selections import Result
from ai_cli.tables.statement import Statement, expanded
from ai_cli.tables.table import Record, Table, TableError
from ai_cli.tables.views import ViewOptions

MOST_PARTS = 10_000
_AS_RECORDS = ViewOptions(is_numbered=True, is_copied=True)
_YES = ("true", "1", "on")


def copy(statement: Statement, query: Query, database: Database) -> str:
    """Gives a line that says what was done."""
    path, options = expanded(statement.target), statement.options
    if key := options.get("partition_by"):
        return _split(query, key, path, database)
    before = files.state_of(path)
    files.check_target(path)
    style = _style(statement, query)
    if style.format == "sqlite":
        from ai_cli.tables.sqlite import load

        name = options.get("table") or stem_of((*statement.reads, path)[0])
        return query.run(ViewOptions(keeps_types=True), lambda result: load(result, path, name, database))
    with files.replacing(path, before) as draft:
        if _keeps_records(query, style):
            is_in_place = any(_is_same(table.path, path) for table in query.top[0].tables)
            result, rows = query.run(_AS_RECORDS, lambda it: (it, _numbered(it, [], database)))
            store = _RowStore(query.top[0].tables, result, database, is_in_place)
            files.write_records(draft, path, store.table, store.framed(rows, style.has_header))
        else:
            wanted = ViewOptions(keeps_types=style.format in output.TYPED)
            written = query.run(wanted, lambda result: output.write(result, style, database))
            with open(written, "rb") as source, text.open_bytes(draft, "wb", path) as target:
                shutil.copyfileobj(source, target)
    return f"wrote {path}"


def log_entries(query: Query, database: Database) -> str:
    """Writes the lines that the query picks to a scratch file, with their stack traces. Gives its path."""
    if not (_keeps_records(query, Style("log")) and query.top[0].tables[0].is_log):
        raise TableError("--traces is for the lines of a log, as in SELECT line FROM 'app.log'")
    result, rows = query.run(_AS_RECORDS, lambda it: (it, _numbered(it, [], database)))
    store = _RowStore(query.top[0].tables, result, database, is_in_place=False)
    with open(path := database.scratch(), "w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(record.text for record in store.framed(rows))
    return path


def _is_same(one: str, other: str) -> bool:
    return os.path.exists(other) and os.path.samefile(one, other)


def _style(statement: Statement, query: Query) -> Style:
    """A selection from a CSV file keeps its separator, which its decimal marks may depend on."""
    options = statement.options
    first = query.top[0].tables[0] if query.usage.is_selection and query.top else None
    is_of_lines = isinstance(first, Log) and [each.heading for each in query.usage.shown] == [LINE]
    named = options.get("format", "").lower().replace("ndjson", "jsonl")
    kind = named or format_of(statement.target) or ("log" if is_of_lines else "csv")
    if kind == "json" and format_of(statement.target) == "jsonl":
        kind = "jsonl"
    formats: tuple[Format, ...] = get_args(Format)
    if kind not in formats:
        raise TableError(f"there is no format {kind}; there are {', '.join(formats)}")
    if not named and statement.target.lower().endswith(UNWRITABLE):
        raise TableError(f"{statement.target} can't be written; there are {', '.join(formats)}")
    separator, has_header = options.get("delimiter", "").replace("\\t", "\t"), True
    if isinstance(first, Delimited):
        separator = separator or first.separator * (kind == (format_of(first.path) or "csv"))
        is_named = any(query.usage.made) or any(it.heading != it.path[-1] for it in query.usage.shown)
        has_header = first.has_header or is_named
    has_header = options["header"].lower() in _YES if "header" in options else has_header
    return Style(formats[formats.index(kind)], has_header, separator)


def _keeps_records(query: Query, style: Style | None, made: tuple[str, ...] = ()) -> bool:
    """Whether the result is some of the files' rows, or columns of them, in the files' own format."""
    usage = query.usage
    if not query.picks_rows or usage.made != made or any(it.heading != it.path[-1] for it in usage.shown):
        return False
    first, *others = query.top[0].tables
    if any(_layout(table) != _layout(first) for table in others) or (style and not _is_in(style, first)):
        return False
    shown = {each.heading.lower() for each in usage.shown}
    if isinstance(first, Delimited):
        return shown <= set(map(str.lower, first.headings))
    is_whole_row = shown <= {LINE} if isinstance(first, Log) else isinstance(first, JsonRows) and not shown
    return is_whole_row and not usage.excludes


def _is_in(style: Style, table: Table) -> bool:
    if isinstance(table, Delimited):
        is_cut_alike = style.format in ("csv", "tsv") and style.separator == table.separator
        return is_cut_alike and (table.has_header or not style.has_header)
    return style.format == ("log" if isinstance(table, Log) else format_of(table.path))


def _layout(table: Table) -> tuple[object, ...]:
    cut = (table.headings, table.separator) if isinstance(table, Delimited) else format_of(table.path)
    return type(table), table.encoding, table.newline, cut


def _numbered(result: Result, keys: list[str], database: Database) -> Iterable[list[str]]:
    """Each row's keys, and last its number."""
    return output.text_rows(result._replace(columns=[]), [*keys, result.row_number], database)


class _RowStore:
    """The files' rows by their numbers. They are kept on disk, since a file may be larger than memory."""

    def __init__(self, tables: list[Table], result: Result, database: Database, is_in_place: bool) -> None:
        self.table = first = tables[0]
        self._path, self._ends = database.scratch(), array("Q", [0])
        self._opening: list[Record] = []
        self._closing: list[Record] = []
        own = [it.heading for it in result.columns if it.heading.lower() in map(str.lower, first.headings)]
        self._places = [index_of(heading, first) for heading in own]
        with open(self._path, "wb") as file:
            for table in tables:
                for record in self._rows(table):
                    self._ends.append(self._ends[-1] + file.write(record.text.encode(errors="surrogatepass")))
        if isinstance(first, Log) and not is_in_place:
            self._opening = []
        elif isinstance(first, Delimited) and not is_in_place:  # its totals are of other rows
            self._closing = []

    def framed(self, rows: Iterable[list[str]], has_header: bool = True) -> Iterator[Record]:
        yield from self._opening if has_header or not isinstance(self.table, Delimited) else ()
        with open(self._path, "rb") as file:
            for row in rows:
                start, end = self._ends[int(row[-1])], self._ends[int(row[-1]) + 1]
                file.seek(start)
                yield Record(file.read(end - start).decode(errors="surrogatepass"), [])
        yield from self._closing

    def _rows(self, table: Table) -> Iterator[Record]:
        """A log's other lines, such as a stack trace, go with the row above them."""
        held, is_first = None, table is self.table
        for at, record in enumerate(table.records()):
            record = self._cut(table, at, record)
            if record.cells is not None:
                yield from filter(None, [held])
                held = self._ended(table, record)
                self._closing = [] if is_first else self._closing
            elif held and isinstance(table, Log):
                held = self._ended(table, held._replace(text=held.text + record.text))
            elif is_first:
                (self._closing if held else self._opening).append(record)
        yield from filter(None, [held])

    def _ended(self, table: Table, row: Record) -> Record:
        return row if isinstance(table, JsonRows) else row._replace(text=row.text + table.between(row.text))

    def _cut(self, table: Table, at: int, record: Record) -> Record:
        if not isinstance(table, Delimited) or self._places == list(range(len(table.headings))):
            return record
        if not has_cells(table, at, record):
            return record
        return with_cells(table, record, lambda cells: [cells[place] for place in self._places])


def _split(query: Query, key: str, folder: str, database: Database) -> str:
    made = tuple(name for name in query.usage.made if name.lower() == key.lower())
    if not _keeps_records(query, None, made):
        raise TableError("PARTITION_BY splits the rows of a CSV, JSON or log file, as SELECT * gives them")
    if os.path.lexists(folder):
        raise TableError(f"{folder} exists already; name a new folder")

    def by_key(result: Result) -> tuple[Result, Iterable[list[str]]]:
        column = next((it for it in result.columns if it.heading.lower() == key.lower()), None)
        if not column:
            raise TableError(f"the query gives no column {key}")
        value = output.as_text(column)
        values = next(database.rows(f"SELECT count(DISTINCT {value}) FROM {result.rows}"))[0]
        if values > MOST_PARTS:
            raise TableError(f"{key} has {values:,} values, and a split makes at most {MOST_PARTS:,} files")
        ordered = result._replace(rows=f"{result.rows} ORDER BY 1, {result.row_number}")
        return result, _numbered(ordered, [value], database)

    result, rows = query.run(_AS_RECORDS, by_key)
    store, taken = _RowStore(query.top[0].tables, result, database, is_in_place=False), set[str]()
    os.mkdir(folder)
    for value, part in groupby(rows, key=lambda row: row[0]):
        path = os.path.join(folder, f"{_file_name(value, taken)}.{format_of(store.table.path) or 'csv'}")
        files.write_records(path, path, store.table, store.framed(part))
    return f"wrote {counted(len(taken), 'file')} in {folder}"


def _file_name(value: str, taken: set[str]) -> str:
    """One that any file system takes, and that differs from the others in more than case."""
    stem = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]|^[.-]', "_", value)[:60].rstrip(". ") or "blank"
    stem += "_" * bool(re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", stem))
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    taken.add(name.casefold())
    return name
