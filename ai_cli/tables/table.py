"""What the formats have in common: headings, a sample of rows, and records that keep their text."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO, NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.tables import cells, text
from ai_cli.tables.cells import ColumnType, Conventions

SAMPLE = 1 << 16  # characters
LONGEST_ROW = 1 << 24


class TableError(AiCliError):
    """A file can't be read as a table, or a query doesn't fit it."""


class Record(NamedTuple):
    """A piece of a file. After any byte-order mark, the records in turn give the file back."""

    text: str
    cells: list[str] | None = None  # None for what is no row: a header, a title, an empty line


class Settings(NamedTuple):
    """What the user has settled, where a file could be read in several ways."""

    encoding: str = ""
    decimal_mark: str = ""
    date_order: str = ""


class Table(ABC):
    """A file, known by its start. Making one reads no more than that, and loads no database."""

    headings: list[str]
    rows: list[list[str]]  # the first ones, as written
    last_rows: Sequence[list[str]] = ()  # those at the end of a CSV file that is longer than the sample
    has_header = True
    is_log = False
    has_traces = False  # a log has indented lines, as a stack trace does
    separator = ""  # between the cells of CSV
    key = ""  # of the array that holds the rows, in JSON
    nested: Collection[str] = ()  # the headings of JSON's inner keys and lists
    needs_copy = False  # the database can't read the file as it is
    usual_mark = "."  # how `1.234` and `1,234` are read, where the file doesn't tell; "" if that is open

    def __init__(self, path: str, settings: Settings, encoding: str, start: str) -> None:
        self.path, self.settings, self.encoding = path, settings, encoding
        self.is_whole = len(start) < SAMPLE  # the sample has every row
        self.bom = text.BOM * start.startswith(text.BOM)
        self.is_ascii = start.removeprefix(text.BOM).isascii() and "\\u" not in start  # as JSON escapes
        self.newline = "\r\n" if "\r\n" in start else "\r" if "\r" in start and "\n" not in start else "\n"
        self.notes: list[str] = []
        self._types: dict[str, ColumnType] = {}

    @abstractmethod
    def records(self) -> Iterator[Record]: ...

    def write_copy(self, file: IO[str], rows: Iterable[Record]) -> None:
        """Writes the rows in a plain form, which the database reads one for one."""
        for row in rows:
            line = row.text.rstrip("\r\n").removeprefix(text.BOM)
            file.write(line.replace("\r", " ").replace("\n", " ").replace("\0", "") + "\n")

    def open(self) -> IO[str]:
        file = text.open_text(self.path, self.encoding)
        file.read(len(self.bom))
        return file

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def between(self, row: str) -> str:
        """What must stand between this row and the next."""
        return "" if row.endswith(("\n", "\r")) else self.newline

    def column(self, heading: str, rows: Sequence[list[str]] | None = None) -> list[str]:
        """Its cells in these rows, which are by default the sample."""
        at = self.headings.index(heading)
        return [row[at].strip() if at < len(row) else "" for row in (self.rows if rows is None else rows)]

    def type_of(self, heading: str) -> ColumnType:
        """As far as the sample shows."""
        if heading not in self._types:
            self._types[heading] = cells.infer(heading, cells.tally(self.column(heading)), self.conventions)
        return self._types[heading]

    @cached_property
    def conventions(self) -> Conventions:
        shown = cells.conventions_in(cell.strip() for row in self.rows[:50] for cell in row)
        mark, order = self.settings.decimal_mark, self.settings.date_order
        return Conventions(mark, order, shown.mark or self.usual_mark, shown.order)


def unique(headings: Iterable[str]) -> list[str]:
    """Names a column that has no heading, and numbers one whose heading is taken."""
    names: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = first = " ".join(heading.replace("\0", "").split()) or f"column{number}"
        count = 1
        while name.lower() in names:
            count += 1
            name = f"{first}_{count}"
        names[name.lower()] = name
    return list(names.values())
