"""The columns of a request's tables, and the roles that some of them have."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ai_cli.tables import dates, sql
from ai_cli.tables.cells import ColumnType, Kind
from ai_cli.tables.formats import alias_of
from ai_cli.tables.table import Table
from ai_cli.translation.mapper.grammar.library import Library

IP = "[0-9]+([.][0-9]+){3}"
_CLIENT = "client:? ([0-9a-f.:]+?)(:[0-9]+]|]|,)"  # in the error logs of nginx and Apache
_MOST_DATES = 100  # that are parsed to learn a column's range and order
_OF_NUMBERS = (
    "owed",
    "worked",
    "debit",
    "credit",
    "bytes",
    "duration",
    "amount",
    "price",
    "quantity",
    "salary",
    "age",
    "distance",
    "weight",
    "temperature",
)
# Their headings often have one more word, as `duration_ms` and `Contact Email` do.
_OFTEN_QUALIFIED = (*_OF_NUMBERS[2:], "email", "phone", "time", "memory")


class UnreadError(Exception):
    """The words don't make a query in this reading of them."""


def singular(word: str) -> str:
    if len(word) < 3 or word.endswith(("ss", "us", "is")):
        return word
    for plural, ending in (("ies", "y"), ("sses", "ss"), ("uses", "us"), ("xes", "x"), ("ches", "ch")):
        if word.endswith(plural) and not word.endswith(("ouses", "auses")):
            return word.removesuffix(plural) + ending
    return word.removesuffix("s")


def parts_of(text: str) -> tuple[str, ...]:
    """The words of `Unit Price`, `unit_prices` or `unitPrice`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zA-Z])", " ", text.removesuffix("'s"))
    return tuple(singular(word) for word in re.findall(r"[^\W_]+", spaced.lower()))


def word_pattern(word: str) -> re.Pattern[str]:
    """Finds it in any letter case, also in `Deployed` and `IOException`."""
    return re.compile(rf"((?<!\w)|(?=[A-Z][a-z]))(?i:{re.escape(word)}(s|ed|ing)?)(?!\w)")


class Column(NamedTuple):
    heading: str
    sql: str
    table: Table
    derived: Kind | None = None  # its kind, if `sql` computes it. That of a period is "clock"

    @property
    def type(self) -> ColumnType:
        return ColumnType(self.derived) if self.derived else self.table.type_of(self.heading)

    @property
    def cells(self) -> list[str]:
        return [] if self.derived else self.table.column(self.heading)

    @property
    def is_number(self) -> bool:
        return self.type.kind == "number"

    @property
    def is_time(self) -> bool:
        return self.type.kind in ("date", "timestamp")

    @property
    def is_unique(self) -> bool:
        """Or nearly, as an order's number is in a file with a few repeated rows."""
        filled = [cell for cell in self.cells if cell]
        return len(set(filled)) * 5 > len(filled) * 4

    @property
    def is_category(self) -> bool:
        return 0 < len(set(self.cells)) * 2 <= len(self.cells)

    @property
    def moments(self) -> list[str]:
        """Some of its times in ISO 8601, in the file's order, from the first row to the last one known."""
        cells = [*filter(None, self.cells)]
        cells = [*cells[:: len(cells) // _MOST_DATES + 1], *cells[-1:]]
        cells += self.table.column(self.heading, self.table.last_rows[-3:]) if cells else []
        return [found for cell in cells if (found := dates.iso_of(cell, self.type.order))]

    @property
    def direction(self) -> int:
        """1 if the file is in the order of these times, -1 if the newest come first, and else 0."""
        found = self.moments
        return (found == sorted(found)) - (found == sorted(found, reverse=True))

    @property
    def flag(self) -> tuple[str, str] | None:
        """For a yes-or-no column: the SQL tests for each."""
        if self.type.kind == "boolean":
            return self.sql, f"NOT {self.sql}"
        values = set(self.cells) - {""}
        for yes, no in (("yes", "no"), ("y", "n")):
            if values and {value.lower() for value in values} <= {yes, no}:
                return f"lower({self.sql}) = '{yes}'", f"lower({self.sql}) = '{no}'"
        is_said_so = parts_of(self.heading)[:1] in (("is",), ("ha",), ("active",), ("enabled",))
        return (f"{self.sql} = 1", f"{self.sql} = 0") if values == {"0", "1"} and is_said_so else None


class Columns:
    """Those of one table, or of two that are joined. `query_columns.toml` has the roles and word classes."""

    def __init__(self, tables: list[Table], library: Library) -> None:
        self.tables, self._library = tables, library
        self.is_log = tables[0].is_log
        headings = Counter(heading.lower() for table in tables for heading in table.headings)
        self.all = [
            Column(heading, _reference(table, heading, headings[heading.lower()] > 1), table)
            for table in tables
            for heading in table.headings
        ]
        self.parts = {column: parts_of(column.heading) for column in self.all}
        self._bare_parts = {
            it: parts_of(re.sub(r"(?<=\w) *[(\[].*", "", it.heading)) for it in self.all
        }  # no unit
        self._roles: dict[str, Column | None] = {}

    @cached_property
    def in_hours(self) -> dict[Column, Column]:
        """For each column of lengths of time that are written as 1:30:00, the same as a number."""
        spans = (
            it for it in self.all if not self.is_log and self._is_called(it, "worked") and _has_spans(it)
        )
        return {
            it: Column("hours", f"epoch(trim({it.sql})::INTERVAL) / 3600", it.table, "number") for it in spans
        }

    @cached_property
    def worked(self) -> Column | None:
        """The time that each row of a timesheet took."""
        numbers = (it for it in self.all if it.is_number and self._is_called(it, "worked"))
        is_timesheet = not self.is_log and any(self.has_word(it, "timesheet") for it in self.all)
        return next(iter((*self.in_hours.values(), *(numbers if is_timesheet else ()))), None)

    def _is_called(self, column: Column, word_class: str) -> bool:
        return "_".join(self._bare_parts[column]) in self.names(word_class)

    def names(self, word_class: str) -> list[str]:
        return list(self._library.keywords(f"words:query_columns.{word_class}"))

    def has_word(self, column: Column, word_class: str) -> bool:
        return not set(parts_of(column.heading)).isdisjoint(self.names(word_class))

    def of_role(self, role: str) -> Column | None:
        """The column that has one of the role's names, and holds such values."""
        if role not in self._roles:
            self._roles[role] = self._find(role)
        return self._roles[role]

    def _find(self, role: str) -> Column | None:
        if role in ("worked", "duration") and self.worked:
            return self.worked
        names = list(map(parts_of, self.names(role)))
        exact = (column for name in names for column, own in self._bare_parts.items() if own == name)
        if column := next((column for column in exact if _suits(role, column)), None):
            return column
        if len(alike := self.alike(role)) == 1:
            return alike[0]
        text = self.of_role("message") if role == "address" else None
        for pattern, group in ((_CLIENT, ", 1"), (IP, "")):
            if text and re.search(pattern, " ".join(text.cells)):
                found = f"nullif(regexp_extract({text.sql}, '{pattern}'{group}), '')"
                return Column("address", found, text.table, "text")
        return None

    def named_by(self, word_class: str) -> list[Column]:
        """The columns of repeated names that "who" or "where" asks for. In a log, that is the client."""
        if self.is_log:
            return [*filter(None, [self.of_role("address")])]
        texts = (column for column in self.all if column.type.kind == "text" and not column.is_unique)
        names = self.names(word_class)
        return [it for it in texts if any(own in names for own in _without_name(self.parts[it])[-1:])]

    def is_additive(self, column: Column) -> bool:
        """Whether its figures are meant to be summed, as amounts are and prices aren't."""
        is_named_so = column.is_number and self.has_word(column, "additive")
        return is_named_so or column.derived == "number" or column == self.worked

    def alike(self, role: str) -> list[Column]:
        """Those whose heading starts or ends with one of the role's first names."""
        names = [
            parts_of(name) for name in self.names(role)[:3] if role in _OFTEN_QUALIFIED and name != "unit"
        ]
        return [
            column
            for column, own in self._bare_parts.items()
            if any(name in (own[: len(name)], own[-len(name) :]) for name in names) and _suits(role, column)
        ]

    @cached_property
    def times(self) -> list[Column]:
        return [column for column in self.all if column.is_time]

    @cached_property
    def figures(self) -> list[Column]:
        """Those whose numbers measure something."""
        numbers = (column for column in self.all if column.is_number and not column.flag)
        return [*(it for it in numbers if not self.has_word(it, "identifier")), *self.in_hours.values()]


def _has_spans(column: Column) -> bool:
    """3:25 may be minutes and seconds, so its heading must say that it is hours."""
    seconds = "?" * bool({"hour", "h", "hh"} & {*parts_of(column.heading)})
    filled = [cell for cell in column.cells if cell]
    return bool(filled) and all(re.fullmatch(rf"\d+:[0-5]\d(:[0-5]\d){seconds}", cell) for cell in filled)


def _without_name(parts: tuple[str, ...]) -> tuple[str, ...]:
    return parts[:-1] if parts[1:] and parts[-1] == "name" else parts


def _reference(table: Table, heading: str, is_shared: bool) -> str:
    is_nested = "." in heading and heading in table.nested
    name = ".".join(map(sql.name, heading.split("."))) if is_nested else sql.name(heading)
    return f"{sql.name(alias_of(table.path))}.{name}" if is_shared else name


def _suits(role: str, column: Column) -> bool:
    cells = [cell for cell in column.cells[:20] if cell]
    if role == "address":
        return column.table.is_log or any(re.match(rf"{IP}|\w*:\w*:", cell) for cell in cells)
    if role == "status":
        return bool(cells) and all(re.fullmatch(r"[1-5]\d\d", cell) for cell in cells)
    if role == "time":
        return column.is_time
    if role in (*_OF_NUMBERS, "year"):
        return column.is_number
    return column.type.kind == "text" or role in ("customer", "product", "phone", "memory")
