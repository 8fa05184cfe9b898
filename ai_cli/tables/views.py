"""The files at one place of a query, as a view whose columns have types.

Types come from a sample. A later cell that doesn't fit stops the query, which then runs again on a survey of
that whole column.
"""

import os
import unicodedata
from collections import Counter
from typing import NamedTuple

from ai_cli.core.formatting import counted
from ai_cli.tables import cells, dates, scans, sql
from ai_cli.tables.cells import ColumnType
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.json_rows import JsonRows
from ai_cli.tables.logs import Log
from ai_cli.tables.reading import read_table
from ai_cli.tables.table import Settings, TableError
from ai_cli.tables.usage import Usage

SCHEMA = "files"
ROW_NUMBER = "rowid"
FILE_NAME = "filename"
AS_WRITTEN = " as written"  # ends the name of a typed column's twin
MISFIT = "ai-cli: survey "  # starts an error's text, before the view's and the column's numbers
_MOST_SHAPES = 20_000
_NUMBERS = ("BIGINT", "UBIGINT", "INTEGER", "DOUBLE")


class Wishes(NamedTuple):
    """What the use of a query's result asks of a view."""

    keeps_text: bool = False  # it is shown by a selection, whose cells should be as they were written
    keeps_types: bool = False  # but plain numbers stay numbers, as JSON wants them
    is_numbered: bool = False
    is_copied: bool = False  # so that the rows' numbers are those of the file's records


class View:
    def __init__(self, number: int, name: str, paths: list[str], settings: Settings) -> None:
        self.number, self.name = number, name
        self.tables = [read_table(path, settings) for path in paths]
        self.label = (
            paths[0] if len(paths) == 1 else f"{paths[0]} and {counted(len(paths) - 1, 'other file')}"
        )
        self.twins: set[str] = set()  # the headings that have one, in lower case
        self.extras: set[str] = set()  # the columns that the files don't have
        self.zone = ""  # the offset of the times that are used
        self._is_copied = False
        self._scans: list[scans.Scan] = []
        self._surveys: dict[str, tuple[ColumnType, str]] = {}  # with a note on the cells that are left out
        self._notes: list[str] = []
        self._types: dict[str, str] = {}

    def create(self, database: Database, usage: Usage, wishes: Wishes, zone: str) -> None:
        if not self._scans or any(scan.misfits for scan in self._scans):
            self._scan(database, usage, wishes.is_copied)
        self._notes, self.twins, self.zone = [], set(), zone
        items = [item for heading in self._types for item in self._items(heading, database, usage, wishes)]
        taken = {heading.lower() for table in self.tables for heading in table.headings}
        self.extras = {name for name in (scans.LINE, FILE_NAME, ROW_NUMBER) if name not in taken}
        if wishes.is_numbered or ROW_NUMBER in usage.mentioned & self.extras:
            if ROW_NUMBER in taken:
                raise TableError(f"{self.label} has a column {ROW_NUMBER}, which hides its rows' numbers")
            items.append(f"row_number() OVER () - 1 AS {ROW_NUMBER}")
        query = f"SELECT {', '.join(items) or 1} FROM ({self._union})"
        database.run(f"CREATE OR REPLACE VIEW {SCHEMA}.{sql.name(self.name)} AS {query}")

    def use_copies(self) -> bool:
        """False if it reads copies already."""
        was_copied, self._is_copied, self._scans = self._is_copied, True, []
        return not was_copied

    def survey(self, column: int, database: Database) -> None:
        self._survey(list(self._types)[column], database)

    def notes(self, database: Database) -> list[str]:
        for table, scan in zip(self.tables, self._scans, strict=True):
            if isinstance(table, Log):
                table.note_misfits(database.counted(scan.misfits))
        return [*(note for table in self.tables for note in table.notes), *self._notes]

    def text_among(self, names: frozenset[str]) -> list[str]:
        """Says which of these columns hold text, for a query that takes them for numbers or dates."""
        samples = ((heading, self._sample(heading)) for heading in self._types if heading.lower() in names)
        return [
            f"{heading} of {self.label} holds text, such as {sample.most_common(1)[0][0]}"
            for heading, sample in samples
            if sample and self._type_of(heading).kind == "text"
        ]

    def _scan(self, database: Database, usage: Usage, is_copied: bool) -> None:
        self._is_copied |= is_copied
        for at, table in enumerate(self.tables):
            if not table.is_whole and (self._is_copied or table.needs_copy):
                self.tables[at] = read_table(table.path, table.settings, is_thorough=True)
        self._scans = [scans.scan(table, database, usage, self._is_copied) for table in self.tables]
        self._types = {}
        for scan in self._scans:
            known = {heading.lower() for heading in self._types}
            self._types |= {name: kind for name, kind in scan.types.items() if name.lower() not in known}
        is_named = FILE_NAME in usage.mentioned and FILE_NAME not in map(str.lower, self._types)
        self._types |= {FILE_NAME: "VARCHAR"} if is_named else {}
        names = (f", {sql.string(_printable(table.path))} AS {FILE_NAME}" * is_named for table in self.tables)
        parts = (f"SELECT *{name} FROM ({scan.query})" for scan, name in zip(self._scans, names, strict=True))
        self._union = " UNION ALL BY NAME ".join(parts)

    def _items(self, heading: str, database: Database, usage: Usage, wishes: Wishes) -> list[str]:
        """The column, and its twin if a selection computes with it and shows it too."""
        name, key = sql.name(heading), heading.lower()
        if not self._is_text(heading) or (key == scans.LINE and not self._sample(heading)):
            return [name]
        written = self._cell(heading) if self._types[heading] in ("VARCHAR", "JSON") else name
        if not usage.needs(heading) or (
            wishes.keeps_text and not wishes.keeps_types and key not in usage.mentioned
        ):
            return [f"{written} AS {name}"]
        typed, is_plain = self._typed(heading, database, usage)
        is_converted = wishes.keeps_types and is_plain and isinstance(self.tables[0], Delimited)
        if not typed or (wishes.keeps_text and key not in usage.mentioned and not is_converted):
            return [f"{written} AS {name}"]
        if not wishes.keeps_text or is_converted:
            return [f"{typed} AS {name}"]
        self.twins.add(key)
        return [f"{typed} AS {name}", f"{written} AS {sql.name(heading + AS_WRITTEN)}"]

    def _is_text(self, heading: str) -> bool:
        """Whether its type is ours to tell. JSON's decimals are, so that their sums are exact."""
        native = self._types[heading]
        if native in ("VARCHAR", "JSON") or (native == "DOUBLE" and isinstance(self.tables[0], JsonRows)):
            return True
        return native in _NUMBERS and self._type_of(heading).kind in ("date", "timestamp")

    def _cell(self, heading: str) -> str:
        """Its text without padding, or NULL."""
        name, native = sql.name(heading), self._types[heading]
        if native != "VARCHAR":
            name = f"({name} ->> '$')" if native == "JSON" else f"CAST({name} AS VARCHAR)"
        if all(table.is_ascii for table in self.tables) and native != "JSON":
            return f"nullif(trim({name}), '')"
        return f"nullif(trim(nfc_normalize(replace({name}, chr(160), ' '))), '')"

    def _typed(self, heading: str, database: Database, usage: Usage) -> tuple[str, bool]:
        """SQL for its value, or none if it stays text; and whether it is written plainly."""
        found, is_computed = self._type_of(heading), heading.lower() in usage.computed
        is_unknown = found.doubt or found.misfits or not self._sample(heading)
        if is_computed and is_unknown and heading not in self._surveys:
            found = self._survey(heading, database)
        if found.kind == "text" or not (is_computed or found.is_exact):
            self._note_lookalikes(heading, usage)
            is_empty = is_computed and not self._sample(heading) and all(it.is_whole for it in self.tables)
            return "NULL" * is_empty, False
        if found.doubt:
            advice = f"; add {' or '.join(found.options)}" if found.options else ""
            raise TableError(f"{heading} of {self.label} {found.doubt}{advice}")
        value = self._in_zone(heading, found)
        if heading in self._surveys:
            self._notes += filter(None, [self._surveys[heading][1]])
        else:
            stop = f"error('{MISFIT}{self.number} {list(self._types).index(heading)}.')"
            value = f"coalesce({value}, CASE WHEN NOT {cells.is_missing_sql('cell')} THEN {stop} END)"
        return self._filled(value, heading), found.is_plain and found.is_exact

    def _filled(self, template: str, heading: str) -> str:
        return sql.substituted(template, "cell", self._cell(heading))

    def _in_zone(self, heading: str, found: ColumnType) -> str:
        """Times with offsets are all read at the first that the query meets."""
        if not found.offsets:
            return found.reader
        self.zone = self.zone or found.offsets[0]
        if self.tables[0].keeps_wall_clock:
            return found.reader
        if set(found.offsets) != {self.zone}:
            self._notes.append(f"the times in {heading} of {self.label} are read at UTC{self.zone}")
        return dates.shifted(found.reader, self.zone)

    def _sample(self, heading: str) -> Counter[str]:
        found = (
            it.column(own) for it in self.tables for own in it.headings if own.lower() == heading.lower()
        )
        return cells.tally([cell for column in found for cell in column if cell])

    def _type_of(self, heading: str) -> ColumnType:
        if heading in self._surveys:
            return self._surveys[heading][0]
        return cells.infer(heading, self._sample(heading), self.tables[0].conventions)

    def _survey(self, heading: str, database: Database) -> ColumnType:
        column = f"(SELECT {self._cell(heading)} AS cell FROM ({self._union})) WHERE cell IS NOT NULL"
        shapes = f"SELECT min(cell), count(*) FROM {column} GROUP BY {cells.shape_sql('cell')}"
        counts = dict(database.rows(f"{shapes} ORDER BY 2 DESC, 1 LIMIT {_MOST_SHAPES}"))
        found, note = cells.infer(heading, counts, self.tables[0].conventions), ""
        if found.reader:
            misfits = f"{column} AND ({found.reader}) IS NULL AND NOT {cells.is_missing_sql('cell')}"
            count, example = next(database.rows(f"SELECT count(*), min(cell) FROM {misfits}"))
            found = found._replace(misfits={example: count} if count else {})
            what = "number" if found.kind == "number" else "date or time"
            are = "is no" if count == 1 else "are no"
            note = (
                f"{counted(count, 'cell')} in {heading} of {self.label} {are} {what}, and left out: {example}"
            )
            note *= bool(count)
        self._surveys[heading] = (found, note)
        return found

    def _note_lookalikes(self, heading: str, usage: Usage) -> None:
        """Of a column whose values repeat, since they are then likely to be grouped or matched."""
        if heading.lower() not in usage.mentioned or heading not in self.tables[0].headings:
            return
        values = Counter(unicodedata.normalize("NFC", cell) for cell in self.tables[0].column(heading))
        seen: dict[str, str] = {}
        for value in values if len(values) <= 50 else ():
            other = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
            if other != value:
                self._notes.append(f"{heading} of {self.label} has both {other} and {value}, which differ")
                return


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
