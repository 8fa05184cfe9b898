"""Runs a statement."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from ai_cli.tables import output
from ai_cli.tables.database import Database
from ai_cli.tables.formats import Format
from ai_cli.tables.logs import Log
from ai_cli.tables.output import Style
from ai_cli.tables.queries import Query, files_of
from ai_cli.tables.reading import BROKEN_FILE
from ai_cli.tables.scans import LINE
from ai_cli.tables.selections import Column, Result
from ai_cli.tables.statement import Statement
from ai_cli.tables.table import Settings, TableError
from ai_cli.tables.views import ViewOptions

_MOST_VALUES = 10_000


class Shown(NamedTuple):
    path: str  # of a scratch file with the result
    style: Style
    columns: list[Column]


@contextmanager
def opened(statement: Statement, settings: Settings) -> Iterator["Execution"]:
    with Database([path for source in statement.sources for path in files_of(source)]) as database:
        try:
            yield Execution(statement, settings, database)
        except BROKEN_FILE as error:
            raise TableError(f"{' or '.join(statement.reads)} is damaged: {error}") from None


class Execution:
    def __init__(self, statement: Statement, settings: Settings, database: Database) -> None:
        self._statement, self._settings, self._database = statement, settings, database
        self._query = Query(statement, settings, database)
        self.progress, self.interrupt = database.progress, database.interrupt
        self._shows_accents = statement.action == "copy"
        self._shows_traces = False

    def select(self, wanted: Format | None, has_header: bool, separator: str, is_drawn: bool) -> Shown:
        """A log's lines come as they are, and so does a single value that the query gives no name."""
        query = self._query
        kind: Format = "csv" if is_drawn or not wanted else wanted

        def write(result: Result) -> Shown:
            is_of_logs = any(isinstance(view.tables[0], Log) for view in query.views)
            are_lines = is_of_logs and [column.heading for column in result.columns] == [LINE]
            is_bare = query.usage.is_unnamed and not wanted
            style = Style("log" if are_lines and not wanted else kind, has_header and not is_bare, separator)
            return Shown(output.write(result, style, self._database), style, result.columns)

        shown = query.run(ViewOptions(keeps_types=kind in output.TYPED), write)
        with open(shown.path, "rb") as file:
            self._shows_accents = not all(block.isascii() for block in iter(lambda: file.read(1 << 20), b""))
        return shown

    def select_with_traces(self) -> Shown:
        """A log's lines, each with those below it that are in another format."""
        from ai_cli.tables.copying import log_entries

        self._shows_traces = True
        return Shown(log_entries(self._query, self._database), Style("log"), [])

    def values(self) -> list[str]:
        """The first column's first cells."""

        def read(result: Result) -> list[str]:
            return [row[0] for row in islice(output.text_rows(result, [], self._database), _MOST_VALUES)]

        return self._query.run(ViewOptions(), read)

    def notes(self) -> list[str]:
        notes = self._query.notes(self._shows_accents, self._shows_traces)
        return notes if self._statement.target else [*notes, *self._query.tie_notes()]

    def change(self) -> str:
        """Gives a line that says what was done."""
        if self._statement.action == "copy":
            from ai_cli.tables.copying import copy

            return copy(self._statement, self._query, self._database)
        from ai_cli.tables.changes import change

        return change(self._statement, self._query, self._settings, self._database)
