"""Runs a statement's SELECT over the views of its files."""

import glob
import os
import re
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple, TypeVar

from ai_cli.tables import dates, scans, sql, views
from ai_cli.tables.database import Database, DatabaseError
from ai_cli.tables.formats import stem_of
from ai_cli.tables.statement import Source, Statement, expanded
from ai_cli.tables.table import Settings, TableError
from ai_cli.tables.usage import usage_of
from ai_cli.tables.views import AS_WRITTEN, ROW_NUMBER, View, Wishes

_Result = TypeVar("_Result")
_UNREADABLE = (scans.UNEVEN, "CSV Error", "CSV Parser", "Malformed JSON", "in file")
# What differs between two reports of one event: ids, addresses, times and other numbers.
_VARYING = (
    r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|\b(0x)?[0-9a-f]*[0-9][0-9a-f]*\b([-T:.,/][0-9]+)*Z?"
    r"|[0-9]+([-T:.,/][0-9]+)*"
)
_MACROS = f"CREATE MACRO pattern(message) AS regexp_replace(message, '{_VARYING}', '#', 'g')"


class Column(NamedTuple):
    heading: str
    type: str  # DuckDB's, of the value that the query works with
    value: str  # SQL for what is shown, in a SELECT from `Result.rows`
    value_type: str


class Result(NamedTuple):
    rows: str  # SQL for a table
    columns: list[Column]
    row_number: str  # SQL for the number of a selection's row in its files, if it has one


def files_of(source: Source) -> list[str]:
    """A name that exists is no pattern. Rotated logs come oldest first."""
    found = []
    for path in map(expanded, source.paths):
        if os.path.lexists(path) or not glob.has_magic(path):
            found.append(path)
        elif matches := [each for each in glob.glob(path, recursive=True) if _has_bytes(each)]:
            found += sorted(matches, key=_age)
        else:
            raise TableError(f"no file matches {path}")
    return list(dict.fromkeys(found))


def _has_bytes(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _age(path: str) -> tuple[str, int]:
    rotated = re.fullmatch(r"(.*)\.(\d{1,3})(\.gz)?", path)
    return (rotated[1], -int(rotated[2])) if rotated else (path, 0)


class Query:
    def __init__(self, statement: Statement, settings: Settings, database: Database) -> None:
        self._database = database
        self.views: list[View] = []
        self.top: list[View] = []  # those of the outermost FROM
        text, done = "", 0
        for source in (source for source in statement.sources if not source.has_options):
            view = View(len(self.views), self._free_name(source), files_of(source), settings)
            self.views.append(view)
            self.top += [view] * source.is_top
            text += f"{statement.query[done : source.start]} {views.SCHEMA}.{sql.name(view.name)} "
            done = source.end
        self._text = text + statement.query[done:]
        self.usage = usage_of(database.syntax_tree(self._text))
        if not any(token.key == "select" and not token.depth for token in sql.tokens(self._text)):
            self._text = f"SELECT * {self._text}" if self._text.lstrip()[:4].lower() == "from" else self._text
        database.run(f"CREATE SCHEMA {views.SCHEMA}; {_MACROS}")

    def run(self, wishes: Wishes, use: Callable[[Result], _Result]) -> _Result:
        """`use` is called again if the files turn out to be unlike their samples."""
        while True:
            try:
                return use(self._prepared(wishes))
            except DatabaseError as error:
                self._learn_from(error)

    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for view in self.views for note in view.notes(self._database)))

    def _free_name(self, source: Source) -> str:
        stem = re.sub(r"\W", "_", stem_of(source.paths[0]).encode("utf-8", "replace").decode())
        return (
            f"{stem}_{len(self.views) + 1}"
            if any(it.name.lower() == stem.lower() for it in self.views)
            else stem
        )

    def _learn_from(self, error: DatabaseError) -> None:
        if misfit := re.search(rf"{views.MISFIT}(\d+) (\d+)\.", error.text):
            try:
                self.views[int(misfit[1])].survey(int(misfit[2]), self._database)
            except DatabaseError as other:
                self._learn_from(other)
        elif not (
            any(sign in error.text for sign in _UNREADABLE) and sum(it.use_copies() for it in self.views)
        ):
            is_of_types = "VARCHAR" in error.text or "onvert" in error.text
            causes = [text for view in self.views for text in view.text_among(self.usage.computed)]
            raise TableError(causes[0] if causes and is_of_types else self._as_typed(str(error))) from None

    def _as_typed(self, message: str) -> str:
        return re.sub(rf'(, )?"[^"]*{AS_WRITTEN}"', "", message).replace(f"{views.SCHEMA}.", "")

    def _prepared(self, wishes: Wishes) -> Result:
        usage, text, zone = self.usage, self._text, ""
        is_of_one = usage.is_selection and len(self.top) == 1 and not usage.is_distinct
        # Rows that tie then stay in the file's order. A large file is read faster without numbers.
        is_stable = is_of_one and usage.is_sorted and not usage.made and _may_be_numbered(self.top[0])
        wishes = wishes._replace(
            keeps_text=usage.is_selection, is_numbered=wishes.is_numbered or (is_stable and self._is_small)
        )
        for view in self.views:
            view.create(
                self._database,
                usage,
                wishes if view in self.top else Wishes(is_copied=wishes.is_copied),
                zone,
            )
            zone = view.zone
        if zone and re.search(r"(?i)now|today|current_", text) and not _is_local(zone):
            self._database.run(f"SET TimeZone = 'GMT{zone}'")
        if usage.is_selection:
            text = self._with_hidden(text, is_of_one and wishes.is_numbered)
        found = self._database.columns(text)
        names = ", ".join(f"c{at}" for at in range(len(found)))
        row_number = f"c{len(found) - 1}" if is_of_one and wishes.is_numbered else ""
        return Result(f"({text}) AS result({names})", self._shown(found), row_number)

    @property
    def _is_small(self) -> bool:
        return sum(os.path.getsize(table.path) for table in self.top[0].tables) < 1 << 24

    def _with_hidden(self, text: str, is_numbered: bool) -> str:
        """A selection that also gives its bare columns' twins, and last its rows' numbers."""
        twins = {twin for view in self.top for twin in view.twins}
        items = [
            f"{'.'.join(map(sql.name, (*path[:-1], path[-1] + AS_WRITTEN)))} AS {sql.name(name + AS_WRITTEN)}"
            for name, path in self.usage.shown
            if path[-1].lower() in twins and self._is_unmistakable(path)
        ]
        items += [f"{ROW_NUMBER} AS {sql.name(AS_WRITTEN)}"] * is_numbered
        top = [token for token in sql.tokens(text) if not token.depth]
        if is_numbered and self.usage.is_sorted:
            end = next((token.start for token in top if token.key in ("limit", "offset")), len(text))
            text = f"{text[:end]}, {ROW_NUMBER} {text[end:]}"
        starts = (b for a, b in pairwise(top) if b.key == "from" and a.key != "distinct")
        at = next((token.start for token in starts), None)
        if at is None:  # as in `FROM a SELECT b`
            return text
        return f"{text[:at].rstrip().rstrip(',')}{''.join(f', {item}' for item in items)} {text[at:]}"

    def _is_unmistakable(self, path: tuple[str, ...]) -> bool:
        """Whether one file of a join has the column, or the reference says whose it is."""
        key = path[-1].lower()
        having = [view for view in self.top if any(key in map(str.lower, it.headings) for it in view.tables)]
        return len(having) == 1 or (len(path) > 1 and all(key in view.twins for view in having))

    def _shown(self, found: list[tuple[str, str]]) -> list[Column]:
        """A star's twin follows its column, and a bare column's comes later."""
        asked_for = {name.lower() for name, _ in self.usage.shown} | {
            name.lower() for name in self.usage.made
        }
        extras = {name for view in self.top for name in view.extras} - asked_for
        bare = {name for name, _ in self.usage.shown}
        columns = []
        for at, (name, kind) in enumerate(found):
            if name.endswith(AS_WRITTEN) or (name in extras and self.usage.shows_all):
                continue
            later = (n for n, (other, _) in enumerate(found) if other.lower() == name.lower() + AS_WRITTEN)
            twin = next((n for n in later if n == at + 1 or name.lower() in map(str.lower, bare)), at)
            columns.append(Column(name, kind, f"c{twin}", found[twin][1]))
        return columns


def _may_be_numbered(view: View) -> bool:
    return all(ROW_NUMBER not in map(str.lower, table.headings) for table in view.tables)


def _is_local(zone: str) -> bool:
    """Whether this machine's clock has that offset, in winter or in summer."""
    days = (datetime(datetime.now(UTC).year, month, 1).astimezone().utcoffset() for month in (1, 7))
    return any(day is not None and day.total_seconds() == dates.minutes_of(zone) * 60 for day in days)
