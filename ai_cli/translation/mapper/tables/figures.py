"""Finds the figures that a request asks for: counts, sums and percentiles."""

import re
from decimal import Decimal

from ai_cli.translation.mapper.meaning.values import Term, as_a
from ai_cli.translation.mapper.tables import conditions
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.select import COUNT, Figure
from ai_cli.translation.mapper.tables.tokens import Token
from ai_cli.translation.mapper.tables.values import TIMES, Amount

# The name of a figure's column, and the word for it.
_FUNCTIONS = {
    "sum": ("total", "sum"), "avg": ("average", "average"), "median": ("median", "median"),
    "max": ("max", "maximum"), "min": ("min", "minimum"), "stddev": ("stddev", "standard deviation"),
}  # fmt: skip
_EXTREMES = {"desc": "max", "asc": "min"}
GROUPING = ("per", "by", "every")


def of_column(function: str, column: Column) -> Figure:
    if not _takes(function, column):
        raise UnreadError
    name, word = _FUNCTIONS[function]
    return Figure(f"{function}({column.sql})", name, f"the {word} of {column.heading}", column)


def _takes(function: str, column: Column) -> bool:
    return column.is_number or (function in ("min", "max") and column.type.kind not in ("text", "boolean"))


def distinct_count(column: Column) -> Figure:
    words = f"the number of distinct values of {column.heading}"
    return Figure(f"count(DISTINCT {column.sql})", "count", words, column)


def read(draft: Draft) -> None:
    """Leaves a token of kind `measure` in the place of each figure's words."""
    tokens = draft.tokens
    _read_products(draft)
    _read_extremes(draft)
    _read_first_and_last(draft)
    _read_usual_sum(draft)
    while token := tokens.first("figure", "count"):
        if found := _counts(draft, token) if token.kind == "count" else _functions(draft, token):
            tokens.replace(token, token._replace(kind="measure"))
            draft.measures[token.start] = found
        else:
            tokens.take(token)


def _read_extremes(draft: Draft) -> None:
    """In "the lowest and the highest price" the words of rank are functions."""
    tokens = draft.tokens
    for token in (each for each in tokens.of("rank") if each.detail in _EXTREMES and not each.slots):
        for side in (tokens.after, tokens.before):
            if side(token).kind == "and" and (
                side(token, 2).kind == "figure" or side(token, 2).detail in _EXTREMES
            ):
                tokens.replace(token, token._replace(kind="figure", detail=_EXTREMES[token.detail]))
                break


def _read_first_and_last(draft: Draft) -> None:
    """ "When did it start", "when was the last" and "how long did it last" ask for the ends of the times."""
    tokens = draft.tokens
    asking, ends = tokens.of("when"), [it for it in tokens.of("end", "phase") if it.detail != "random"]
    is_long = any(token.detail == "long" for token in asking)
    is_range = any(token.detail == "range" for token in asking)
    if is_long and not ends and draft.columns.worked:  # "how long did Ann work"
        tokens.replace(
            asking[0], asking[0]._replace(kind="figure", detail="sum", slots={"role": Term("worked", {})})
        )
        return
    if not (is_range or (asking and ends)) or tokens.first("number"):
        return
    time, sides = draft.time_column(), {token.detail for token in ends}
    found = [
        Figure(f"{function}({time.sql})", side, f"the {side} {time.heading}", time)
        for side, function in (("first", "min"), ("last", "max"))
        if side in sides or is_long or is_range
    ]
    if is_long:
        found.append(Figure(f"max({time.sql}) - min({time.sql})", "duration", "the time between them"))
    tokens.take(*asking[1:], *ends)
    tokens.replace(asking[0], asking[0]._replace(kind="measure"))
    draft.measures[asking[0].start] = found


def _read_usual_sum(draft: Draft) -> None:
    """In "how much per month on average" and "how many a day on average", the average is of the periods."""
    tokens = draft.tokens
    match tokens.of("figure", "count"):
        case [inner, outer] if outer.detail == "avg" and ("adds" in inner.slots or inner.detail == "many"):
            if len(tokens.of("per", "every")) == 1 and tokens.after(outer).kind in ("", "per", "every"):
                draft.select.outer = _outer(draft, [outer])
                tokens.take(outer)
            elif "adds" in inner.slots and tokens.after(outer).kind != "column":
                tokens.take(inner)  # "how much is a meal on average"


def _is_per_period(draft: Draft) -> bool:
    leads = draft.tokens.of("per", "every")
    return len(leads) == 1 and (leads[0].kind == "every" or draft.tokens.after(leads[0]).kind == "unit")


def _read_products(draft: Draft) -> None:
    tokens = draft.tokens
    for sign in tokens.of("times"):
        left, right = tokens.before(sign), tokens.next(sign)
        if left.is_number_column and right.is_number_column:
            one, other = (draft.column_of(each, lambda column: column.is_number) for each in (left, right))

            tokens.replace(left, left._replace(columns=(_computed(one, sign.detail, other),), end=right.end))
            tokens.take(sign, right)


def _computed(one: Column, sign: str, other: Column) -> Column:
    heading = f"{one.heading} {'times' if sign == '*' else sign} {other.heading}"
    return Column(heading, f"{one.sql} {sign} {other.sql}", one.table, "number")


def _functions(draft: Draft, token: Token) -> list[Figure]:
    """Empty if the word only adds to another figure, as in "the total number of rows"."""
    tokens, functions = draft.tokens, [token]
    while tokens.after(token).kind == "and" and tokens.after(token, 2).kind == "figure":
        functions.append(tokens.after(token, 2))
        tokens.take(tokens.after(token), functions[-1])
    if tokens.after(token).kind == "count" and tokens.after(token, 2).is_number_column:
        tokens.take(tokens.after(token))  # "the median number of hours"
    if _is_of_groups(draft, token):
        if token.detail != "sum":
            draft.select.outer = _outer(draft, functions)
        return [] if tokens.after(token).kind in ("count", "figure") else [COUNT]
    is_periodic, named = tokens.next(token).kind == "every", _operands(draft, token)
    is_restated = draft.measures or any("most" in each.detail for each in tokens.of("rank"))
    if not named and token.detail == "sum" and is_restated:
        return []  # "… in total"
    columns = [draft.column_of(each, lambda it: it.type.kind != "text") for each in named]
    columns = columns or [_usual(draft, token)]
    if token.detail == "avg" and named and columns[0] in (draft.flow, draft.columns.worked):
        is_periodic |= _is_per_period(draft) and not draft.nouns  # "the average hours per day"
    elif token.detail == "avg" and named and draft.columns.is_additive(columns[0]) and _is_per_period(draft):
        question = "The average of the periods' totals, or of the rows in each period?"
        is_periodic = is_periodic or (
            not (draft.nouns or draft.columns.is_log) and draft.env.either(question, False, True)
        )
    if is_periodic and token.detail != "sum" and not columns[1:] and draft.columns.is_additive(columns[0]):
        draft.select.outer = _outer(draft, functions)  # "the average monthly revenue"
        return [of_column("sum", columns[0])]
    return [_figure(function, column) for column in columns for function in functions]


def _is_of_groups(draft: Draft, token: Token) -> bool:
    """As "total requests" and "average errors per day" are, but not "the average order size"."""
    after, second, following = (
        draft.tokens.after(token),
        draft.tokens.after(token, 2),
        draft.tokens.next(token),
    )
    if after.kind == "count" or (after.kind == "figure" and token.detail != "sum" and not after.gap):
        return True
    if after.kind == "rows":
        is_counted = after.is_plural and not (after.gap or following.gap) and after.detail != "money"
        if is_counted and "adds" in token.slots and (size := _size_of_rows(draft)):
            question = f"The sum of {size.heading}, or the number of rows?"
            is_counted = draft.columns.is_log and draft.env.either(question, False, True)
        return is_counted and not (second.is_number_column and second.follows_only())
    return after.kind == "per" and following in draft.nouns and not following.gap


def _size_of_rows(draft: Draft) -> Column | None:
    return draft.columns.of_role("bytes" if draft.columns.is_log else "amount")


def _outer(draft: Draft, functions: list[Token]) -> tuple[str, str]:
    if functions[1:] or functions[0].detail not in _FUNCTIONS or not draft.tokens.first("per", "every"):
        raise UnreadError
    return functions[0].detail, _FUNCTIONS[functions[0].detail][1]


def _operands(draft: Draft, token: Token) -> list[Token]:
    """Takes the columns after the function, or else the one before it, or else any that is no group's."""
    tokens, function = draft.tokens, token.detail.partition(" ")[0]

    def is_operand(each: Token) -> bool:
        is_key = each.kind == "column" and tokens.before(each).kind in ("per", "by")
        return each.kind == "column" and not is_key and any(_takes(function, it) for it in each.columns)

    first = tokens.after(token, 1 + (tokens.after(token).kind == "rows"))
    others = (each for each in tokens.of("column") if {*each.columns} & {*draft.columns.figures, draft.flow})
    named = [*filter(is_operand, (first, tokens.before(token), *others))][:1]
    while named[-1:] and tokens.after(named[-1]).kind == "and" and is_operand(tokens.after(named[-1], 2)):
        tokens.take(tokens.after(named[-1]))
        named.append(tokens.after(named[-1]))
    tokens.take(*named)
    return named


def _usual(draft: Draft, token: Token) -> Column:
    """The column of a figure that names none."""
    if isinstance(role := token.slots.get("role"), Term):
        return draft.choose([draft.columns.of_role(role.meaning)])
    if any(rank.detail.endswith(" duration") for rank in draft.tokens.of("rank")):  # "slowest on average"
        return draft.choose([draft.columns.of_role("duration")])
    if token.detail == "percentile":
        return draft.figure_column("duration", "amount")
    amount, price, quantity = map(draft.columns.of_role, ("amount", "price", "quantity"))
    if token.detail == "sum" and price and quantity and not (amount or draft.flow):
        return _computed(quantity, "*", price)
    is_log = draft.columns.is_log
    roles = ["bytes"] * (token.detail == "sum") if is_log else ["amount", "price"]
    return draft.figure_column(*roles, is_net=token.detail == "sum")


def _figure(token: Token, column: Column) -> Figure:
    if token.detail != "percentile":
        return of_column(token.detail, column)
    rank = Decimal(str(token.slots["rank"]).lower().strip("pstndrh"))
    if not (0 < rank < 100 and column.is_number):
        raise UnreadError
    call = f"quantile_cont({column.sql}::DOUBLE, {rank / 100})"
    return Figure(call, f"p{rank}", f"percentile {rank} of {column.heading}", column)


def _counts(draft: Draft, token: Token) -> list[Figure]:
    """ "How many cities" counts their distinct values. "Count the cities" leaves them to be the groups."""
    tokens = draft.tokens
    distinct = next(
        (it for it in (tokens.after(token), tokens.before(token, 2)) if it.kind == "distinct"), None
    )
    counted = tokens.after(distinct or token)
    is_of_noun = tokens.next(token) in draft.nouns and not counted.follows_only()
    if counted.kind == "rows" and distinct:
        tokens.take(distinct)
        key = next((it for it in counted.columns if draft.columns.has_word(it, "identifier")), None)
        return [
            distinct_count(key)
            if key
            else Figure("count(DISTINCT row(*COLUMNS(*)))", "count", "the number of distinct rows")
        ]
    if token.detail == "each" and tokens.first(*GROUPING) and is_summed(draft, counted):
        return []  # "a breakdown of revenue by region"
    if token.detail == "many" and (units := _units_counted(draft, token)):
        return [of_column("sum", units)]
    is_asked = distinct or token.detail == "many" or (token.detail != "each" and tokens.first(*GROUPING))
    if counted.kind == "rows" and token.detail == "many" and (other := _other_count(draft, counted)):
        return [other]
    if counted.kind not in ("column", "unit") or is_of_noun:
        return [COUNT]
    column = draft.key_of(counted)
    is_rows = counted.detail == "rows" or (
        column.is_unique and column.type.kind != "number" and "" not in column.cells
    )
    if not (is_asked or is_rows) or (column.is_time and not (distinct or counted.is_plural)):
        return [COUNT]  # "how many were opened each month"
    is_tally = (
        not (token.detail or distinct or counted.is_plural or is_rows) and column not in draft.columns.figures
    )
    if is_tally and column.is_category:  # "count of status per hour"
        question = f"The rows for each {column.heading}, or the number of its different values?"
        if draft.env.either(question, True, False):
            return [COUNT]
    tokens.take(counted, *filter(None, [distinct]))
    if not distinct and column.is_number and not draft.columns.has_word(column, "identifier"):
        return [of_column("sum", column)]
    return [COUNT if counted.detail == "rows" and not distinct else distinct_count(column)]


def _other_count(draft: Draft, rows: Token) -> Figure | None:
    """A shop's export has a row for each product of an order, and that row may be for several items."""
    quantity, key = draft.columns.of_role("quantity"), next(iter(rows.columns), None)
    if quantity and "units" in rows.detail and draft.columns.of_role("product") and draft.columns.times:
        found = of_column("sum", quantity)
    elif key and not key.derived and _is_order_number(key) and draft.columns.of_role("product"):
        found = distinct_count(key)
    else:
        return None
    return found if draft.env.either(f"T{found.words[1:]}, or the number of rows?", True, False) else None


def _is_order_number(column: Column) -> bool:
    """Whether it has numbers of which some are shared by neighbouring rows that differ."""
    cells, rows = column.cells, column.table.rows
    is_shared = any(cells[at] == cells[at - 1] and rows[at] != rows[at - 1] for at in range(1, len(rows)))
    return is_shared and not column.is_time and all(re.search(r"\d{3}$", cell) for cell in cells)


def is_summed(draft: Draft, token: Token) -> bool:
    is_money = (token.kind, token.detail) == ("rows", "money")
    return is_money or (token.kind == "column" and all(map(draft.columns.is_additive, token.columns)))


def _units_counted(draft: Draft, token: Token) -> Column | None:
    """In "how many desks were sold", a row may stand for several."""
    tokens, quantity, product = draft.tokens, *map(draft.columns.of_role, ("quantity", "product"))
    counted = next((it.condition for it in draft.found if it.token == tokens.next(token)), None)
    if not (quantity and counted and counted.column == product) or tokens.after(token).kind == "rows":
        return None
    named = [each for each in tokens.of("column") if quantity in each.columns]
    tokens.take(*named)
    question = f"The sum of {quantity.heading}, or the number of rows?"
    return quantity if bool(named) or draft.env.either(question, True, False) else None


def read_unit(draft: Draft) -> None:
    """For "in MB"."""
    for token in draft.tokens.take_all("scale"):
        figures = draft.select.figures
        if not figures:
            raise UnreadError
        for at, figure in enumerate(figures):
            if not figure.column or figure.name == "count":
                raise UnreadError
            one = conditions.number_for(figure.column, Amount("1", token.detail), draft.columns)
            scaled = figure.sql if one == "1" else f"{figure.sql} / {one}"
            figures[at] = figure._replace(sql=scaled, words=f"{figure.words} in {token.detail.upper()}")


def read_tests(draft: Draft) -> None:
    """Those that are left are of a group's figure: "more than 5 orders"."""
    tokens, select = draft.tokens, draft.select
    for test in tokens.of("test"):
        side = tokens.before(test) if tokens.before(test).kind == "measure" else tokens.after(test)
        figure = COUNT
        if side.kind == "measure" or (side.kind == "column" and side.is_plural):
            figure = (
                draft.measures[side.start][0]
                if side.kind == "measure"
                else distinct_count(draft.key_of(side))
            )
            tokens.take(side)
        amounts = [as_a(Amount, test.slots[name]) for name in ("value", "high") if name in test.slots]
        column = figure.column if figure.name != "count" else None
        if not amounts or (not column and any(amount.unit not in ("", TIMES) for amount in amounts)):
            raise UnreadError
        numbers = [
            conditions.number_for(column, it, draft.columns) if column else it.number for it in amounts
        ]
        select.having.append(conditions.compared(figure.sql, figure.words, test.detail, *numbers))
        select.figures.append(figure)
        tokens.take(test)
