"""A query while it is put together from a request's tokens."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import as_a
from ai_cli.translation.mapper.tables import conditions, money, times
from ai_cli.translation.mapper.tables.columns import Column, Columns, UnreadError, parts_of
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.select import Figure, Select
from ai_cli.translation.mapper.tables.tokens import Token, Tokens

_MOST_OPTIONS = 4


class Found(NamedTuple):
    condition: Condition
    link: str  # "and", "or" or none: what joins it to the one before
    token: Token  # stands in its place
    taken: tuple[Token, ...] = ()  # all that it was read from


class Draft:
    def __init__(self, tokens: list[Token], select: Select, columns: Columns, env: Environment) -> None:
        self.said = tokens  # all of them, whichever are taken since
        self.tokens = Tokens(tokens)
        self.select, self.columns, self.env = select, columns, env
        self.found: list[Found] = []
        self.measures: dict[int, list[Figure]] = {}  # by the start of each token of kind `measure`
        self.nouns: list[Token] = []  # that stand for rows: "orders", "errors"
        self.compared: list[Column] = []  # whose values are set against each other
        self.used: list[Column] = []  # that it has chosen for some part

    @property
    def flow(self) -> Column | None:
        """The spending, the income or the hours that the request speaks of."""
        named = (column for token in self.said for column in token.columns)
        return next((column for column in named if column.derived == "number"), None)

    def choose(self, columns: Iterable[Column | None]) -> Column:
        """The one column, or the user's pick of a few."""
        options = list(dict.fromkeys(filter(None, columns)))
        if not 0 < len(options) <= _MOST_OPTIONS:
            raise UnreadError
        question = f"Which column is meant: {' or '.join(column.heading for column in options)}?"
        self.used.append(self.env.either(question, *options) if options[1:] else options[0])
        return self.used[-1]

    def column_of(self, token: Token, fits: Callable[[Column], object] = bool) -> Column:
        return self.choose(column for column in token.columns if fits(column))

    def figure_column(self, *roles: str, is_net: bool = False) -> Column:
        """For a figure whose column isn't named: that of the first role that one has, or else any.

        Unless it `is_net`, a bank's amounts go by their size, so that 90 spent is more than 20 spent.
        """
        columns = self.columns
        if self.flow:
            return self.flow
        is_signed = money.goes_by_sign(self.said) or (is_net and columns.of_role("amount"))
        if "amount" in roles and money.has_flow("out", columns) and not is_signed:
            first, *others = money.ways_of(self.said, columns)
            way = (
                self.env.either("The money that went out, or that came in?", first, *others)
                if others
                else first
            )
            column, test = money.figure_of(way, columns)
            self.select.where += [test] * (test not in self.select.where)
            return column
        figures = [it for it in columns.figures if not (is_net and it == columns.of_role("age"))]
        found = [*filter(None, map(columns.of_role, roles))][:1]
        return self.choose([columns.worked, *found] if found else figures)

    def time_column(self) -> Column:
        """What "per month" and "in March" go by: the time that is named, or else the table's main one."""
        named = [column for token in self.said if token.kind == "column" for column in token.columns]
        main = self.columns.of_role("time")
        plain = [main] if main and parts_of(main.heading)[:-1] in ((), ("transaction",), ("booking",)) else []
        return self.choose([column for column in named if column.is_time][:1] or plain or self.columns.times)

    def clock_column(self) -> Column:
        clocks = [column for column in self.columns.all if column.type.kind == "clock"]
        return self.choose(clocks) if clocks else self.time_column()

    def key_of(self, token: Token) -> Column:
        """A column, or a period of the table's times."""
        if token.kind == "column":
            return self.column_of(token)
        if token.detail == "span":
            return times.bucket_of(self.time_column(), as_a(int, token.slots["seconds"]))
        column = self.clock_column() if token.detail.startswith("hour") else self.time_column()
        return times.period_of(column, token.detail)

    def keys_after(self, lead: Token) -> list[Column]:
        """Takes the lead, and the list of columns or periods after it."""
        tokens = self.tokens
        taken = [tokens.after(lead)]
        if taken[0].kind not in ("column", "unit"):
            raise UnreadError
        while tokens.after(taken[-1]).kind in ("and", "per", "by"):
            steps = 2 + (tokens.after(taken[-1], 2).kind in ("per", "by"))
            following = tokens.after(taken[-1], steps)
            # In "per city, amount", the last word is what is wanted.
            is_figure = lead.kind == "per" and steps == 2 and {*following.columns} & {*self.columns.figures}
            if following.kind not in ("column", "unit") or following.follows("show") or is_figure:
                break
            taken += [tokens.after(taken[-1], step) for step in range(1, steps + 1)]
        tokens.take(lead, *taken)
        return [self.key_of(token) for token in taken if token.kind in ("column", "unit")]

    def where(self, found: list[Found] | None = None) -> list[Condition]:
        linked = [(each.link, each.condition) for each in (self.found if found is None else found)]
        return conditions.joined(linked, self.env)
