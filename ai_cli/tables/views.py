"""The files at one place of a query, as a view whose columns have types."""

import os
from typing import NamedTuple

from ai_cli.core.formatting import counted
from ai_cli.tables import dates, scans, sql
from ai_cli.tables.columns import FileColumn
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.logs import Log
from ai_cli.tables.reading import read_table
from ai_cli.tables.scans import Care
from ai_cli.tables.table import Settings, TableError
from ai_cli.tables.usage import Usage

SCHEMA = "files"
ROW_NUMBER = "rowid"
FILE_NAME = "filename"
AS_WRITTEN = " as written"  # ends the name of a twin: a column's text, beside its value


class ViewOptions(NamedTuple):
    """What the use of a query's result asks of a view."""

    keeps_text: bool = False  # it is shown by a selection, whose cells should be as they were written
    keeps_types: bool = False  # but plain numbers stay numbers, as JSON wants them
    is_numbered: bool = False
    is_copied: bool = False  # so that the rows' numbers are those of the file's records


class View:
    def __init__(self, name: str, paths: list[str], settings: Settings, database: Database) -> None:
        self.name, self._database = name, database
        self.tables = [read_table(path, settings) for path in paths]
        self.label = paths[0] + f" and {counted(len(paths) - 1, 'other file')}" * (len(paths) > 1)
        self.keys = {heading.lower() for table in self.tables for heading in table.headings}
        self.columns: list[FileColumn] = []
        self.twins: set[str] = set()  # the headings that have one, in lower case
        self.extras = {scans.LINE, FILE_NAME, ROW_NUMBER} - self.keys  # columns that the files don't have
        self.zone = ""  # the offset of the times that are used
        self._care = Care.QUICK
        self._scans: list[scans.Scan] = []
        self._notes: list[str] = []

    def create(self, usage: Usage, wanted: ViewOptions, zone: str) -> None:
        if wanted.is_copied:
            self.take_care(Care.COPIED)
        if not self._scans:
            self._scan(usage)
        self._notes, self.twins, self.zone = [], set(), zone
        items = [item for column in self.columns for item in self._items(column, usage, wanted)]
        if wanted.is_numbered or ROW_NUMBER in usage.mentioned & self.extras:
            if ROW_NUMBER not in self.extras:
                raise TableError(f"{self.label} has a column {ROW_NUMBER}, which hides its rows' numbers")
            items.append(f"row_number() OVER () - 1 AS {ROW_NUMBER}")
        query = f"SELECT {', '.join(items) or 1} FROM ({self.rows})"
        self._database.run(f"CREATE OR REPLACE VIEW {SCHEMA}.{sql.name(self.name)} AS {query}")
        for scan in self._scans:
            if scan.misfits:
                self._database.reset(scan.misfits)

    def take_care(self, care: Care) -> bool:
        """Whether that is more than it took before."""
        if care <= self._care:
            return False
        self._care, self._scans = care, []
        return True

    def notes(self) -> list[str]:
        notes = [note for table in self.tables for note in table.notes]
        return list(filter(None, [*notes, *self._notes]))

    def misfits_note(self) -> str:
        """On the lines of its logs that are no rows."""
        counts = {
            table.path: table.misfits + self._database.count_of(scan.misfits)
            for table, scan in zip(self.tables, self._scans, strict=True)
            if isinstance(table, Log)
        }
        if not (paths := [path for path, count in counts.items() if count]):
            return ""
        count, where = sum(counts.values()), counted(len(paths), "file") if paths[1:] else paths[0]
        are = "is" if count == 1 else "are"
        return f"{counted(count, 'line')} of {where} {are} in another format, and left out"

    def _scan(self, usage: Usage) -> None:
        for at, table in enumerate(self.tables):
            if not table.is_whole and scans.is_copied(table, self._care):
                self.tables[at] = read_table(table.path, table.settings, is_thorough=True)
        self._scans = [scans.scan(table, self._database, usage, self._care) for table in self.tables]
        is_named = FILE_NAME in usage.mentioned & self.extras
        names = (f", {sql.string(_printable(table.path))} AS {FILE_NAME}" * is_named for table in self.tables)
        parts = (f"SELECT *{name} FROM ({scan.query})" for scan, name in zip(self._scans, names, strict=True))
        self.rows = " UNION ALL BY NAME ".join(parts)
        self.columns = [FileColumn(*it, self.tables, self.label) for it in self._database.columns(self.rows)]

    def _items(self, column: FileColumn, usage: Usage, wanted: ViewOptions) -> list[str]:
        """The column, and its twin if a selection works with it and may show it too."""
        if column.key in self.extras or not usage.needs(column.key) or column.keeps_native(usage):
            return [column.name]
        is_csv = isinstance(self.tables[0], Delimited)
        if not wanted.keeps_text or (is_csv and wanted.keeps_types and self._is_plain(column, usage)):
            return [f"{self._value(column, usage)} AS {column.name}"]
        written = column.trimmed if is_csv else column.name
        if column.key not in usage.mentioned or (value := self._value(column, usage)) == written:
            return [f"{written} AS {column.name}"]
        self.twins.add(column.key)
        return [f"{value} AS {column.name}", f"{written} AS {sql.name(column.key + AS_WRITTEN)}"]

    def _is_plain(self, column: FileColumn, usage: Usage) -> bool:
        return (
            column.is_typed(usage, self.rows, self._database)
            and column.type.is_plain
            and column.type.is_exact
        )

    def _value(self, column: FileColumn, usage: Usage) -> str:
        if not column.is_typed(usage, self.rows, self._database):
            if column.key in usage.mentioned:
                self._notes.append(column.lookalikes())
            return column.text
        self._notes.append(column.note)
        found = column.type
        if found.kind == "number" and usage.interpolates and "DECIMAL" in found.reader:
            return f"CAST({column.value(found.reader, found.quick)} AS DOUBLE)"
        self.zone = self.zone or "".join(found.offsets[:1])
        # A log's times stay as written, unless they meet the present. Others are read at the first offset.
        if not found.offsets or (isinstance(self.tables[0], Log) and not usage.reads_clock):
            return column.value(found.reader, found.quick)
        if set(found.offsets) != {self.zone}:
            self._notes.append(f"the times in {column.label} are read at UTC{self.zone}")
        quick = found.quick if found.offsets[0] == self.zone else ""
        return column.value(dates.shifted(found.reader, self.zone), quick)


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
