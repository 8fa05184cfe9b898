"""Requests about two tables: the columns that they are joined on, and the rows that have no partner."""

from ai_cli.tables import sql
from ai_cli.tables.formats import stem_of
from ai_cli.translation.mapper.tables.columns import Column, UnreadError, parts_of
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.outcomes import Output
from ai_cli.translation.mapper.tables.select import COUNT
from ai_cli.translation.mapper.tables.tokens import Token

_MOST_KEYS = 4


def read(draft: Draft, output: Output) -> None:
    """Sets the source of the SELECT, or a condition on its first table."""
    tokens, select = draft.tokens, draft.select
    if not draft.columns.tables[1:]:
        return
    verbs, absence = tokens.take_all("join"), _absence(draft)
    has_verb = bool(verbs or absence or "combine" in output.said)
    named = _named_keys(draft) if has_verb else []
    # In "which customer ids are not in b.csv", those are what is compared.
    asked = [
        it for token in tokens.of("column")[:1] if absence and len(token.columns) == 2 for it in token.columns
    ]
    left, right = _keys(draft, named or asked)
    first, second = output.files.sources
    own, other = sql.name(left.heading), sql.name(right.heading)
    if absence:
        select.source, select.label = sql.string(first), first
        test = f"{own} NOT IN (SELECT {other} FROM {sql.string(second)} WHERE {other} IS NOT NULL)"
        select.where.append(Condition(test, f"{left.heading} is in no row of {second}"))
        tokens.left = [_within(token, left) for token in tokens.left]
        return
    match = (
        f"USING ({own})" if left.heading.lower() == right.heading.lower() else f"ON {left.sql} = {right.sql}"
    )
    is_left = any(verb.detail == "left" for verb in verbs)
    select.source = f"{sql.string(first)} {'LEFT ' * is_left}JOIN {sql.string(second)} {match}"
    select.label = f"{first} joined with {second} on {left.heading}"
    select.label += " (rows with no partner are left out)" * (not is_left)
    select.joined_on, select.is_join_asked_for = (left, right), has_verb
    tokens.left = [
        it._replace(columns=(left,)) if {left, right} <= {*it.columns} else it for it in tokens.left
    ]


def _absence(draft: Draft) -> bool:
    """Takes the words of "with no orders" or "not in b.csv"."""
    tokens = draft.tokens
    for token in tokens.of("not"):
        noun = tokens.next(token)
        is_of_second = noun.kind == "rows" and any(it.table is draft.columns.tables[1] for it in noun.columns)
        if token.detail == "elsewhere" or is_of_second:
            tokens.take(token, *[noun] * (token.detail != "elsewhere"))
            return True
    return False


def _within(token: Token, key: Column) -> Token:
    own = tuple(column for column in token.columns if column.table is key.table)
    if token.columns and not own:
        raise UnreadError
    return token._replace(columns=own)


def _named_keys(draft: Draft) -> list[Column]:
    """Takes the words of "on id", "by id" or "on customer_id = id"."""
    tokens = draft.tokens
    for token in tokens.of("column"):
        lead = tokens.before(token)
        is_shared = len({id(column.table) for column in token.columns}) == 2
        is_of_figure = any(each.start < token.start for each in tokens.of("figure", "count", "rank", "sort"))
        is_led = (lead.kind == "by" or token.follows("in", "with")) and is_shared and not is_of_figure
        if token.follows("on") or is_led:
            pair = [each for each in [tokens.next(token)] if each.kind == "column" and each.follows("is")]
            tokens.take(token, *pair, *[lead] * (lead.kind == "by"))
            return [column for each in (token, *pair) for column in each.columns]
    return []


def _keys(draft: Draft, named: list[Column]) -> tuple[Column, Column]:
    """Columns of the same name, or `customer_id` and the `id` of customers.csv."""
    columns = draft.columns
    first, second = ([column for column in columns.all if column.table is table] for table in columns.tables)
    pairs = [(one, other) for one in first for other in second if not named or one in named or other in named]
    pairs = (
        [pair for pair in pairs if {*pair} <= {*named}]
        or [(one, other) for one, other in pairs if _full_name(one) == _full_name(other)]
        or [(one, other) for one, other in pairs if columns.parts[one] == columns.parts[other]]
    )
    pairs = [pair for pair in pairs if pair[0].is_unique or pair[1].is_unique] or pairs
    pairs = [pair for pair in pairs if columns.has_word(pair[0], "identifier")] or pairs
    if not 0 < len(pairs) <= _MOST_KEYS:
        raise UnreadError
    return draft.env.either("On which column should they be joined?", *pairs) if pairs[1:] else pairs[0]


def _full_name(column: Column) -> tuple[str, ...]:
    parts = parts_of(column.heading)
    return (*parts_of(stem_of(column.table.path))[-1:], "id") if parts == ("id",) else parts


def check(draft: Draft) -> None:
    """A row with several partners comes several times, so its table's rows aren't summed, and count once."""
    select = draft.select
    if not select.joined_on:
        return
    tables = {id(column.table) for token in draft.said for column in token.columns}
    if len(tables) < 2 and not (select.is_join_asked_for or draft.used):
        raise UnreadError  # "load a.csv and b.csv" asks for no join
    for key, other in (select.joined_on, select.joined_on[::-1]):
        if len(set(other.cells)) == len(other.cells):
            continue
        own = [figure.name for figure in select.figures if figure.column and figure.column.table is key.table]
        if {*own} - {"min", "max", "count"}:
            raise UnreadError
        if any(column.table is key.table for noun in draft.nouns[:1] for column in noun.columns):
            once = COUNT._replace(sql=f"count(DISTINCT {key.sql})")
            select.figures = [once if figure == COUNT else figure for figure in select.figures]
