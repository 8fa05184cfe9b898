"""A SELECT in its parts, and the same as SQL and in words."""

from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.translation.mapper.tables.columns import Column
from ai_cli.translation.mapper.tables.conditions import Condition, both


class Figure(NamedTuple):
    sql: str
    name: str
    words: str
    column: Column | None = None


COUNT = Figure("count(*)", "count", "the number of rows")


class Order(NamedTuple):
    sql: str
    words: str = ""  # none for one that only settles ties
    is_descending: bool = False

    def __str__(self) -> str:
        return self.sql + " DESC" * self.is_descending


class Select:
    """It is filled in as the request is read."""

    def __init__(self, source: str, label: str) -> None:
        self.source, self.label = source, label
        self.columns: list[Column] = []  # shown as they are; none for whole rows
        self.excluded: list[Column] = []
        self.keys: list[Column] = []
        self.figures: list[Figure] = []
        self.where: list[Condition] = []
        self.having: list[Condition] = []
        self.qualify: Condition | None = None
        self.order: list[Order] = []
        self.limit = self.offset = 0
        self.is_distinct = False
        self.is_excerpt = False  # a few lines, such as the last error or those around it
        self.whole_row = "*"
        self.joined_on: tuple[Column, Column] | None = None
        self.is_join_asked_for = False
        self.outer: tuple[str, str] | None = None  # a function of the groups' one figure, and the word for it

    @property
    def is_of_rows(self) -> bool:
        return not (self.keys or self.figures or self.is_distinct)

    @property
    def is_of_whole_rows(self) -> bool:
        return self.is_of_rows and not (self.columns or self.excluded)

    @property
    def is_everything(self) -> bool:
        return self.is_of_whole_rows and not (self.where or self.qualify or self.order or self.limit)

    def name_of(self, figure: Figure) -> str:
        """With its column's name, where that tells two apart."""
        is_shared = sum(other.name == figure.name for other in self.figures) > 1
        return sql.name(
            f"{figure.name}_{figure.column.heading}" if is_shared and figure.column else figure.name
        )

    def as_source(self) -> str:
        """What stands after COPY."""
        is_file = self.is_everything and self.whole_row == "*" and not self.joined_on
        return self.source if is_file else f"({self.sql()})"

    def sql(self) -> str:
        is_single = len(self.figures) == 1 and not self.keys
        items = [_item(column) for column in self.keys + self.columns]
        items += [it.sql if is_single else f"{it.sql} AS {self.name_of(it)}" for it in self.figures]
        left_out = f" EXCLUDE ({', '.join(column.sql for column in self.excluded)})" * bool(self.excluded)
        parts = {
            "SELECT DISTINCT" if self.is_distinct else "SELECT": ", ".join(items)
            or self.whole_row + left_out,
            "FROM": self.source,
            "WHERE": both(self.where).sql,
            "GROUP BY": ", ".join(map(reference, self.keys)),
            "HAVING": both(self.having).sql,
            "QUALIFY": self.qualify.sql if self.qualify else "",
            "ORDER BY": ", ".join(map(str, self.order)) * (not self.outer),
            "LIMIT": str(self.limit or ""),
            "OFFSET": str(self.offset or ""),
        }
        text = " ".join(f"{keyword} {part}" for keyword, part in parts.items() if part)
        return (
            f"SELECT {self.outer[0]}({self.name_of(self.figures[0])}) FROM ({text})" if self.outer else text
        )

    def words(self) -> str:
        """A noun, such as "the sum of amount for each city in sales.csv"."""
        if self.figures:
            what = (
                listing([figure.words for figure in self.figures])
                + _headings(" for each ", self.keys)
                + " in"
            )
        elif self.columns:
            what = _headings("the distinct values of " * self.is_distinct, self.columns) + " in"
        else:
            what = f"the {'distinct ' * self.is_distinct}{'lines' if self.whole_row == 'line' else 'rows'} of"
        text = f"the {self.outer[1]} of {what} {self.label}" if self.outer else f"{what} {self.label}"
        text += _headings(" without ", self.excluded) + f" where {both(self.where).words}" * bool(self.where)
        remarks = (
            f"if {both(self.having).words}" * bool(self.having),
            " and then ".join(order.words for order in self.order if order.words),
            self.qualify.words if self.qualify else "",
            f"only the first {self.limit}".removesuffix(" 1") * bool(self.limit)
            + f" after {self.offset}" * bool(self.offset),
        )
        return ", ".join(filter(None, (text, *remarks)))


def _item(column: Column) -> str:
    is_named = column.derived and column.sql != column.heading
    return f"{column.sql} AS {sql.name(column.heading)}" if is_named else column.sql


def _headings(lead: str, columns: list[Column]) -> str:
    return lead + listing([column.heading for column in columns]) if columns else ""


def reference(key: Column) -> str:
    """What GROUP BY and ORDER BY call it. A heading of the file would go before a new name."""
    is_named = key.derived and key.heading.lower() not in map(str.lower, key.table.headings)
    return sql.name(key.heading) if is_named else key.sql


def ordered(name: str, words: str, is_descending: bool) -> Order:
    return Order(name, f"by {words}{', descending' * is_descending}", is_descending)


def listing(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))
