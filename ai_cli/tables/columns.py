"""One column of a view: its cells as text, and as values of the type that they show.

The type comes from a sample. A later cell that doesn't fit stops the query, which then runs again on a survey
of the whole column.
"""

import unicodedata
from collections import Counter
from functools import cached_property

from ai_cli.core.formatting import counted
from ai_cli.tables import cells, sql
from ai_cli.tables.cells import ColumnType, Conventions
from ai_cli.tables.database import Database
from ai_cli.tables.delimited import Delimited
from ai_cli.tables.json_rows import JsonRows
from ai_cli.tables.table import Table, TableError
from ai_cli.tables.usage import Usage

MISFIT = "ai-cli: survey "  # starts an error's text, before the column's `id`
_MOST_SHAPES = 20_000
_NUMBERS = ("BIGINT", "UBIGINT", "INTEGER", "DOUBLE")


class FileColumn:
    def __init__(self, heading: str, native: str, tables: list[Table], label: str) -> None:
        """`native` is the type that DuckDB reads it as, and `label` names its files."""
        self.key, self.name = heading.lower(), sql.name(heading)
        self.label = f"{heading} of {label}"
        self._heading, self._native, self._tables = heading, native, tables
        self._is_surveyed = False
        self.note = ""  # on the cells that are left out

    @cached_property
    def _cells(self) -> list[str]:
        found = (it.column(own) for it in self._tables for own in it.headings if own.lower() == self.key)
        return [cell for column in found for cell in column if cell]

    @cached_property
    def type(self) -> ColumnType:
        return self._inferred(cells.tally(self._cells))

    @property
    def example(self) -> str:
        return next((cell for cell in self._cells if not cells.is_missing(cell)), "")

    @property
    def trimmed(self) -> str:
        """SQL for its text without padding, or NULL."""
        if self._native not in ("VARCHAR", "JSON"):
            return f"CAST({self.name} AS VARCHAR)"
        # To trim every cell would take a sixth of a large sum's time. An empty cell of CSV is NULL already.
        is_bare = f"{self._raw} >= '!' AND NOT suffix({self._raw}, ' ')"
        if all(isinstance(table, Delimited) for table in self._tables) and " " not in "".join(self._cells):
            is_bare = f"NOT contains({self._raw}, ' ')"
        return f"CASE WHEN {is_bare} THEN {self._raw} ELSE nullif(trim({self._raw}), '') END"

    @property
    def text(self) -> str:
        """SQL for its text as it is compared: what looks the same is the same."""
        if all(table.is_ascii for table in self._tables):
            return self.trimmed
        return f"nullif(trim(nfc_normalize(replace({self._raw}, chr(160), ' '))), '')"

    @property
    def _raw(self) -> str:
        forms = {"VARCHAR": "{}", "JSON": "({} ->> '$')"}
        return forms.get(self._native, "CAST({} AS VARCHAR)").format(self.name)

    def keeps_native(self, usage: Usage) -> bool:
        """Whether the file's own type serves. JSON's decimals don't, as their sums would be inexact."""
        if self._native not in _NUMBERS:
            return self._native not in ("VARCHAR", "JSON")
        is_decimal = self._native == "DOUBLE" and isinstance(self._tables[0], JsonRows)
        return not (is_decimal or usage.wants_text(self.key) or self.type.kind in ("date", "timestamp"))

    def is_typed(self, usage: Usage, rows: str, database: Database) -> bool:
        """Whether the query gets its values, not its text. Raises `TableError` if they are in doubt."""
        if usage.wants_text(self.key):
            return False
        is_computed = self.key in usage.computed
        is_open = is_computed and (self.type.doubt or self.type.misfits or not self.example)
        if not self._is_surveyed and (is_open or (self.type.options and self.key in usage.mentioned)):
            self.survey(rows, database)
        if is_computed and self.type.doubt:
            advice = f"; add {' or '.join(self.type.options)}" if self.type.options else ""
            raise TableError(f"{self.label} {self.type.doubt}{advice}")
        return bool(self.type.reader) and (is_computed or self.type.is_exact)

    def value(self, reader: str, quick: str) -> str:
        """SQL that tries `quick` on the cell as it is, and then `reader` on its text."""
        stop = f"CASE WHEN NOT {cells.is_missing_sql('cell')} THEN error('{MISFIT}{id(self)}.') END"
        checked = sql.substituted(
            reader if self._is_surveyed else f"coalesce({reader}, {stop})", "cell", self.text
        )
        if not quick:
            return checked
        # Outside a CASE, DuckDB would work out for every row what the slow way has twice.
        slow = f"CASE WHEN {self._raw} <> '' THEN {checked} END"
        return f"coalesce({sql.substituted(quick, 'cell', self._raw)}, {slow})"

    def survey(self, rows: str, database: Database) -> None:
        """Takes its type from all of these rows."""
        column = f"(SELECT {self.text} AS cell FROM ({rows})) WHERE cell IS NOT NULL"
        shapes = f"SELECT min(cell), count(*) FROM {column} GROUP BY {cells.shape_sql('cell')}"
        counts = dict(database.rows(f"{shapes} ORDER BY 2 DESC, 1 LIMIT {_MOST_SHAPES}"))
        found = self._inferred(counts)
        if found.reader:
            is_misfit = f"coalesce({found.quick or 'NULL'}, {found.reader}) IS NULL"
            misfits = f"{column} AND {is_misfit} AND NOT {cells.is_missing_sql('cell')}"
            count, example = next(database.rows(f"SELECT count(*), min(cell) FROM {misfits}"))
            found = found._replace(misfits={example: count} if count else {})
            what = (
                f"{'is' if count == 1 else 'are'} no {'number' if found.kind == 'number' else 'date or time'}"
            )
            if count:
                self.note = f"{counted(count, 'cell')} in {self.label} {what}, and left out: {example}"
        elif all(map(cells.is_missing, counts)):
            found = found._replace(reader="NULL", is_label=True)  # it sums to nothing, and matches nothing
        self._cells = self._cells if self.example else list(counts)
        self.type, self._is_surveyed = found, True

    def lookalikes(self) -> str:
        """A note, for a column whose values repeat, since they are then likely to be grouped or matched."""
        values = Counter(unicodedata.normalize("NFC", cell) for cell in self._cells)
        seen: dict[str, str] = {}
        for value in values if len(values) <= 50 else ():
            other = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
            if other != value:
                return f"{self.label} has both {other} and {value}, which differ"
        return ""

    def _inferred(self, counts: dict[str, int]) -> ColumnType:
        is_number = self._native in _NUMBERS
        return cells.infer(
            self._heading, counts, Conventions(".") if is_number else self._tables[0].conventions
        )
