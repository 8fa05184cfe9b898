"""Puts a request's tokens together as a SELECT. Every token must find its place."""

import re

from ai_cli.translation.mapper.tables import conditions, figures, ranking, shares, sorting
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.select import COUNT, Figure, Order, listing, reference
from ai_cli.translation.mapper.tables.tokens import Token

_Subjects = list[tuple[Token, Column]]


def read(draft: Draft) -> None:
    select, tokens = draft.select, draft.tokens
    if any(token.detail == "versus" for token in tokens.of("and")):
        raise UnreadError
    shares.read(draft)
    select.where += draft.where()
    figures.read_tests(draft)
    keys = sorting.read(draft)
    rank = ranking.read(draft)
    _read_groups(draft)
    select.figures += [
        figure for token in tokens.take_all("measure") for figure in draft.measures[token.start]
    ]
    if (token := tokens.first("not")) and tokens.after(token).kind == "column":
        if tokens.after(token).detail == "akin" and token.detail != "except":
            raise UnreadError  # "the orders not shipped" leaves out no column
        select.excluded = draft.keys_after(token)
    is_distinct, subjects = bool(tokens.take_all("distinct")), _subjects(draft)
    if tokens.take_all("duplicate"):
        _show_repeats(draft, [column for _, column in subjects])
    elif rank:
        ranking.apply(draft, rank, subjects)
    elif select.keys and not select.figures and (end := tokens.first("end")) and not _is_limit(draft, end):
        _show_one_of_each(draft, end, [column for _, column in subjects])
    else:
        sorted_by = [key.by for key in keys if isinstance(key.by, Figure)]
        _show(draft, subjects, is_distinct, sorted_by)
    _test_totals(draft)
    figures.read_unit(draft)
    sorting.apply(draft, keys)
    sorting.read_end(draft)
    _finish(draft)


def _test_totals(draft: Draft) -> None:
    """In "the regions with revenue over 500", the test may be of each region's sum."""
    select = draft.select
    counted = [it.column for it in select.figures if it.column and it.sql.startswith("count(DISTINCT")]
    subjects = counted if select.figures else select.columns
    tests = [
        (it, it.column)
        for it in draft.where()
        if it.column
        and draft.columns.is_additive(it.column)
        and re.match(rf"{re.escape(it.column.sql)} ([<>]=? |BETWEEN)", it.sql)
    ]
    if (
        len(subjects) != 1
        or len(tests) != 1
        or select.keys
        or select.figures[1:]
        or any(noun.columns != (draft.flow,) or noun.is_plural for noun in draft.nouns)
        or select.order
    ):
        return
    key, (test, column) = subjects[0], tests[0]
    is_group = key.derived == "clock" or (key.cells and not (key.is_unique or key.is_number))
    question = f"The total for each {key.heading}, or single rows?"
    if is_group and test in select.where and draft.env.either(question, True, False):
        total = figures.of_column("sum", column)
        select.where.remove(test)
        select.having.append(
            Condition(test.sql.replace(column.sql, total.sql, 1), f"the sum of {test.words}")
        )
        select.keys, select.figures, select.columns, select.is_distinct = [key], [total], [], False
        select.outer = ("count", "number") if counted else None


def _is_limit(draft: Draft, end: Token) -> bool:
    """As in "revenue per region, the first 3"."""
    later = [token.kind for token in draft.said if token.start > end.start]
    return later[:1] == ["number"] and {"per", "by", "rows"}.isdisjoint(later)


def _read_groups(draft: Draft) -> None:
    select, tokens = draft.select, draft.tokens
    keys = [*draft.compared, *map(draft.key_of, tokens.take_all("every"))]
    while lead := tokens.first("per", "by"):
        if (
            tokens.after(lead).kind == "rows"
            and (key := tokens.after(lead, 2)).kind == "column"
            and not key.gap
        ):
            tokens.take(tokens.after(lead))  # "per customer country"
        after = tokens.after(lead)
        is_counted = select.figures or any(
            it.name in ("total", "count") for each in draft.measures.values() for it in each
        )
        if lead.kind != "per" or after.kind in ("column", "unit"):
            keys += draft.keys_after(lead)
        elif after.kind == "rows" and is_counted:  # "the total per order"
            keys.append(draft.choose(it for it in after.columns if draft.columns.has_word(it, "identifier")))
            tokens.take(lead)
        elif after.kind == "rows" or (after.kind in ("", "distinct") and tokens.first("column")):
            tokens.take(lead)  # "the name of each user", "the hosts, and how many lines each"
        else:
            raise UnreadError
    periods = [key.sql for key in keys if key.derived]  # "per month, by the date of issue"
    keys = [key for key in keys if key.derived or not any(f"({key.sql}" in period for period in periods)]
    select.keys = [ranking.grouped(draft, key) for key in keys]


def _subjects(draft: Draft) -> _Subjects:
    """Takes the columns and periods that are named with nothing said of them."""
    select, tokens = draft.select, draft.tokens
    is_summary = bool(select.figures or select.keys)
    named = tokens.of("column", "unit")
    if is_summary and any(tokens.before(token) in named and not token.gap for token in named):
        raise UnreadError  # "total amount", where a column is called total
    if any(it.kind == "unit" and tokens.before(it).kind == "condition" and not it.gap for it in named):
        raise UnreadError  # "more than 14 days" asks for no dates
    tokens.take(*named)
    said = {column for token in named if token.detail != "who" for column in token.columns}
    named = [it for it in named if it.detail != "who" or said.isdisjoint(it.columns)]  # "who are the clients"
    # One may only tell which time is meant, as in "the orders placed per month", or repeat a column.
    timed = {column for column in draft.used if column.is_time}
    restated = {*select.keys, *timed, *(figure.column for figure in select.figures)}
    found: dict[Column, Token] = {}
    for token in named:
        if restated.isdisjoint(token.columns) or not (is_summary or token.detail == "akin"):
            found.setdefault(draft.key_of(token), token)
    return [(token, column) for column, token in found.items()]


def _show(draft: Draft, subjects: _Subjects, is_distinct: bool, sorted_by: list[Figure]) -> None:
    select = draft.select
    if [token.detail for token, _ in subjects] == ["rows"] and not is_distinct:
        subjects = []  # "the items" are the rows, though a column has that name
    columns = [column for _, column in subjects]
    if len(subjects) == 2 and columns[1] == draft.flow and _asks_who(subjects[0][0]):
        select.keys, columns = [*select.keys, columns[0]], columns[1:]  # "where does my money go"
    is_plain = not (select.figures or select.keys or is_distinct or draft.tokens.first("end"))
    if is_plain and columns == [draft.columns.of_role("status")] and subjects[0][0].is_plural:
        select.figures = [COUNT]  # "the status codes"
    elif is_plain and _asks_for_a_sum(draft, subjects):
        select.figures, columns = [figures.of_column("sum", columns[0])], []
    is_over_time = all(key.derived or key.is_time for key in select.keys)
    if select.keys and not select.figures and is_distinct and is_over_time and len(columns) == 1:
        select.figures, columns = [figures.distinct_count(columns[0])], []  # "unique visitors per day"
    elif select.keys and not select.figures:
        columns = _add_usual_figures(draft, columns)
    if sorted_by and not select.figures:  # "rank the products by the total amount"
        select.figures, select.keys, columns = sorted_by, columns, []
    if select.figures:
        is_tally = select.figures == [COUNT] or select.figures[0].name == "share"
        if columns and not (is_tally or select.having):
            raise UnreadError
        select.keys = [*(ranking.grouped(draft, column) for column in columns), *select.keys]
    elif select.keys:  # "the products of each region"
        select.columns, select.keys, select.is_distinct = select.keys + columns, [], True
    else:
        select.columns, select.is_distinct = columns, is_distinct or _are_kinds(draft, subjects)


def _asks_who(token: Token) -> bool:
    return token.detail == "who" or (token.follows("which") and not token.is_number_column)


def _asks_for_a_sum(draft: Draft, subjects: _Subjects) -> bool:
    """As "the revenue for March" does, but not "the amounts over 100"."""
    has_rows = any(noun.kind == "rows" for noun in draft.nouns) or (draft.nouns and draft.columns.is_log)
    if len(subjects) != 1 or has_rows or any(it.kind in ("sort", "direction") for it in draft.said):
        return False
    token, column = subjects[0]
    tested = [condition.column for condition in draft.select.where]
    is_one_row = any(it and it.is_unique and not it.is_time for it in tested)
    if (
        token.is_plural
        or token.is_labelled
        or not (tested or column == draft.flow)
        or column in tested
        or is_one_row
    ):
        return False
    question = f"The sum of {column.heading}, or each of its values?"
    is_listed = any(each.follows("show") for each in draft.said)
    return draft.columns.is_additive(column) and (not is_listed or draft.env.either(question, True, False))


def _add_usual_figures(draft: Draft, columns: list[Column]) -> list[Column]:
    """What "amount per city" and "orders per day" mean. Gives the columns that are no figures."""
    select, numbers = draft.select, [column for column in columns if column.is_number]
    if columns and not numbers and columns != [draft.columns.of_role("message")]:
        return columns
    is_money = any(noun.detail == "money" for noun in draft.nouns)
    for column in numbers or filter(None, [draft.flow or draft.columns.of_role("amount")] * is_money):
        question = f"The sum of {column.heading}, or its average?"
        function = "sum" if draft.columns.is_additive(column) else draft.env.either(question, "sum", "avg")
        select.figures.append(figures.of_column(function, column))
    select.figures = select.figures or [COUNT]
    return [column for column in columns if numbers and column not in numbers]


def _are_kinds(draft: Draft, subjects: _Subjects) -> bool:
    """Whether each value is wanted once, as in "which ips" and "list the regions"."""
    if len(subjects) != 1:
        return False
    token, column = subjects[0]
    is_trait = draft.columns.is_log and draft.select.where and column.type.kind == "text"
    if token.detail == "who" or (is_trait and column == draft.columns.of_role("agent")):
        return not draft.tokens.first("end")
    if token.is_labelled or column.is_unique or not (token.is_plural or token.kind == "unit"):
        return False
    return token.follows("which") or token.kind == "unit" or (column.is_category and not column.is_number)


def _show_repeats(draft: Draft, subjects: list[Column]) -> None:
    select = draft.select
    keys, select.keys = select.keys + subjects, []
    if not (keys or draft.nouns):  # "the non-empty emails that repeat"
        keys = [it.column for it in select.where if it.column and it.sql == conditions.filled(it.column).sql]
    if select.figures or not draft.columns.all:
        raise UnreadError
    filled = [conditions.filled(key) for key in keys if "" in key.cells or not key.table.is_whole]
    select.where = list({each.sql: each for each in select.where + filled}.values())
    if keys and not draft.nouns:
        select.keys, select.figures = keys, [COUNT]
        select.having.append(conditions.compared(COUNT.sql, "their number", ">", "1"))
        return
    alike = ", ".join(key.sql for key in keys or draft.columns.all)
    words = f"those whose {listing([key.heading for key in keys]) or 'cells'} another row has too"
    select.qualify = Condition(f"count(*) OVER (PARTITION BY {alike}) > 1", words)


def _show_one_of_each(draft: Draft, end: Token, subjects: list[Column]) -> None:
    """As in "the first row for each email"."""
    select = draft.select
    if end.detail == "random" or select.joined_on:
        raise UnreadError
    rows = f"FROM {select.source}{f' WHERE {conditions.both(select.where).sql}' * bool(select.where)}"
    keys, function = ", ".join(key.sql for key in select.keys), "min" if end.detail == "first" else "max"
    words = f"it is the {end.detail} of its {listing([key.heading for key in select.keys])}"
    select.where.append(Condition(f"rowid IN (SELECT {function}(rowid) {rows} GROUP BY {keys})", words))
    select.columns, select.keys = (select.keys + subjects) * bool(subjects), []
    draft.tokens.take(end)


def _finish(draft: Draft) -> None:
    """Gives groups an order: times in theirs, and others with the largest figure first."""
    select = draft.select
    needs_groups = select.having or select.outer or any(figure.name == "share" for figure in select.figures)
    is_mixed = (select.excluded and (select.columns or not select.is_of_rows)) or (
        select.figures and select.columns
    )
    if not draft.tokens.are_used or (needs_groups and not select.keys) or is_mixed:
        raise UnreadError
    select.figures, select.keys = list(dict.fromkeys(select.figures)), list(dict.fromkeys(select.keys))
    if len(select.keys) == 1 and not select.order and select.keys[0].type.kind not in ("date", "clock"):
        select.order.append(Order(select.name_of(select.figures[0]), is_descending=True))
    sorted_by = {order.sql for order in select.order}
    shown = map(reference, select.keys or select.columns * select.is_distinct)
    select.order += [Order(name) for name in shown if name not in sorted_by]
