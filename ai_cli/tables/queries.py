"""Runs a statement's SELECT over the views of its files."""

import glob
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ai_cli.tables import columns, plain_names, scans, sql, views
from ai_cli.tables.database import Database, DatabaseError
from ai_cli.tables.formats import alias_of, oldest_first
from ai_cli.tables.selections import Result, Selection
from ai_cli.tables.statement import Source, Statement, expanded
from ai_cli.tables.table import Settings, TableError
from ai_cli.tables.usage import usage_of
from ai_cli.tables.views import AS_WRITTEN, ROW_NUMBER, View, ViewOptions

_Result = TypeVar("_Result")
# What differs between two reports of one event: ids, addresses, times and other numbers.
_VARYING = (
    r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b(0x)?[0-9a-f]*[0-9][0-9a-f]*\b([-T:.,/][0-9]+)*Z?"
    r"|[0-9]+([-T:.,/][0-9]+)*"
)
_SMALL, _CHEAP = 1 << 24, 1 << 22
_RANKED_GROUPS = (
    r"(?is)(?P<ranked>.* GROUP BY .* ORDER BY (?P<by>\w+)(?: DESC)?, [^()]*) LIMIT (?P<limit>[1-9]\d*)"
)
# What nginx and Apache put around a message: the worker, the connection, the client and its request.
_ENVELOPE = r"^\d+#\d+: (\*\d+ )?|, client: .*|\[client [^\]]*\] "
_MACROS = (
    "CREATE MACRO pattern(message) AS"
    f" regexp_replace(regexp_replace(message, '{_ENVELOPE}', '', 'g'), '{_VARYING}', '#', 'g')"
)


def files_of(source: Source) -> list[str]:
    """A name that exists is no pattern. Rotated logs come oldest first."""
    found = []
    for path in map(expanded, source.paths):
        if os.path.lexists(path) or not glob.has_magic(path):
            found.append(path)
        elif matches := [each for each in glob.glob(path, recursive=True) if _has_bytes(each)]:
            found += sorted(matches, key=oldest_first)
        else:
            raise TableError(f"no file matches {path}")
    return list(dict.fromkeys(found))


def _has_bytes(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


class Query:
    def __init__(self, statement: Statement, settings: Settings, database: Database) -> None:
        self._database = database
        self.views: list[View] = []
        self.top: list[View] = []  # those of the outermost FROM
        text, done = "", 0
        for source in (source for source in statement.sources if not source.has_options):
            view = View(self._free_name(source), files_of(source), settings, database)
            self.views.append(view)
            self.top += [view] * source.is_top
            text += f"{statement.query[done : source.start]} {views.SCHEMA}.{sql.name(view.name)} "
            done = source.end
        headings = (heading for view in self.views for table in view.tables for heading in table.headings)
        self._text = plain_names.expanded(text + statement.query[done:], headings)
        self.usage = usage_of(database.syntax_tree(self._text))
        keys = [token.key for token in sql.tokens(self._text) if not token.depth]
        if keys[0] == "from" and "select" not in keys:
            self._text = f"SELECT * {self._text}"
        elif not re.search(r"\bselect .*\bfrom\b", " ".join(keys)):  # no list that twins could be added to
            self.usage = self.usage._replace(is_selection=False)
        database.run(f"CREATE SCHEMA {views.SCHEMA}; {_MACROS}")

    @property
    def picks_rows(self) -> bool:
        """Whether each row of the result is one row of one table."""
        return self.usage.is_selection and len(self.top) == 1 and not self.usage.is_distinct

    def run(self, wanted: ViewOptions, use: Callable[[Result], _Result]) -> _Result:
        """`use` is called again if the files turn out to be unlike their samples."""
        while True:
            try:
                return use(self._prepared(wanted))
            except DatabaseError as error:
                self._learn_from(error)

    def notes(self, shows_accents: bool, shows_traces: bool) -> list[str]:
        notes = [note for view in self.views for note in view.notes()]
        notes += filter(None, (view.misfits_note() for view in self.views if not shows_traces))
        for table in (table for view in self.views for table in view.tables):
            is_guessed = not (table.settings.encoding or table.encoding.startswith("utf"))
            if is_guessed and (shows_accents or not self._text.isascii()):
                notes.append(f"{table.path} is read as {table.encoding}; if it is not, give --encoding")
        return list(dict.fromkeys(notes))

    def tie_notes(self) -> list[str]:
        """Where a LIMIT parts groups that rank alike. It takes a second run, so only small files get it."""
        found = re.fullmatch(_RANKED_GROUPS, self._text)
        size = sum(os.path.getsize(table.path) for view in self.views for table in view.tables)
        if not (found and size < _CHEAP):
            return []
        pair = f"{found['ranked']} LIMIT 2 OFFSET {int(found['limit']) - 1}"
        with suppress(DatabaseError):
            if next(
                self._database.rows(
                    f"SELECT count({found['by']}) > count(DISTINCT {found['by']}) FROM ({pair})"
                )
            )[0]:
                return [f"a tie: the next group has the same {found['by']} as the last one shown"]
        return []

    def _free_name(self, source: Source) -> str:
        stem = alias_of(source.paths[0])
        return (
            f"{stem}_{len(self.views) + 1}"
            if any(it.name.lower() == stem.lower() for it in self.views)
            else stem
        )

    def _learn_from(self, error: DatabaseError) -> None:
        """Raises `TableError` unless the query is worth running again."""
        known = [(view, column) for view in self.views for column in view.columns]
        for view, column in known:
            if f"{columns.MISFIT}{id(column)}." in error.text:
                try:
                    return column.survey(view.rows, self._database)
                except DatabaseError as other:
                    return self._learn_from(other)
        if sum(view.take_care(scans.care_after(error.text)) for view in self.views):
            return None
        usage, is_of_types = self.usage, "VARCHAR" in error.text or "onvert" in error.text
        if is_of_types and not usage.matched <= usage.texts:  # as where only one file's ids are all numbers
            self.usage = usage._replace(texts=usage.texts | usage.matched)
            return None
        for _, column in known if is_of_types else ():
            if column.key in usage.computed and column.example and column.type.kind == "text":
                raise TableError(f"{column.label} holds text, such as {column.example}") from None
        raise TableError(self._as_typed(str(error))) from None

    def _as_typed(self, message: str) -> str:
        return re.sub(rf'(, )?"[^"]*{AS_WRITTEN}"', "", message).replace(f"{views.SCHEMA}.", "")

    def _prepared(self, wanted: ViewOptions) -> Result:
        usage, zone = self.usage, ""
        is_numbered = wanted.is_numbered or (self.picks_rows and self._keeps_ties_in_order())
        shown = wanted._replace(keeps_text=usage.is_selection, is_numbered=is_numbered)
        for view in self.views:
            view.create(usage, shown if view in self.top else ViewOptions(is_copied=wanted.is_copied), zone)
            zone = view.zone
        if zone and usage.reads_clock:
            self._database.run(f"SET TimeZone = 'GMT{zone}'")
        selection = Selection(self._text, usage, self.top, self.picks_rows and is_numbered)
        return selection.result(self._database.columns(selection.text))

    def _keeps_ties_in_order(self) -> bool:
        """That needs the rows' numbers, without which a large file is read faster."""
        tables = self.top[0].tables
        if not self.usage.is_sorted or self.usage.made or ROW_NUMBER in self.top[0].keys:
            return False
        return sum(os.path.getsize(table.path) for table in tables) < _SMALL
