"""Reads what a result is sorted by, and which of its rows are wanted."""

from typing import NamedTuple

from ai_cli.translation.mapper.tables import ranking
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.select import Figure, Order, ordered, reference
from ai_cli.translation.mapper.tables.tokens import Token


class Key(NamedTuple):
    by: Column | Figure | None  # None for whatever is shown
    is_descending: bool = False
    is_by_size: bool = False  # as "smallest first" is


def read(draft: Draft) -> list[Key]:
    tokens, keys = draft.tokens, list[Key]()
    for token in _key_tokens(draft):
        if token.kind in ("column", "unit", "measure") or (token.kind == "rows" and not keys):
            keys.append(Key(ranking.figure_of(draft, token)))
        elif token.kind == "direction" and keys:
            keys[-1] = _directed(draft, keys[-1], token)
        elif token.kind not in ("and", "by") or not keys:
            break
        tokens.take(token)
    is_sorted, directions = tokens.take_all("sort"), tokens.take_all("direction")
    keys = keys or [Key(None)] * bool(is_sorted or directions)
    if len({token.detail.partition(" ")[0] for token in directions}) > 1:
        raise UnreadError
    return [_directed(draft, key, directions[0]) for key in keys] if directions else keys


def _key_tokens(draft: Draft) -> list[Token]:
    """Those after the "by" of a sort, which is taken."""
    tokens = draft.tokens
    lead = tokens.first("sort")
    for direction in tokens.of("direction"):
        if (named := tokens.next(direction)).kind == "column" and named.gap == {"small"}:
            return [named]  # "in descending order of age"
    if not lead or lead.detail != "by":
        may_sort = lead or (tokens.first("direction") and not tokens.first("measure"))
        later = (each for each in tokens.of("by") if may_sort and each.start > (lead.start if lead else -1))
        if not (lead := next(later, None)):
            return []
    after = [token for token in tokens.left[tokens.left.index(lead) + 1 :] if token.kind != "condition"]
    tokens.take(*[lead] * (lead.kind == "by"))
    return after


def _directed(draft: Draft, key: Key, token: Token) -> Key:
    """A word such as "newest" also tells the column."""
    direction, _, role = token.detail.partition(" ")
    is_descending = direction == "desc"
    if role and not key.by:
        return Key(*ranking.by_role(draft, role, is_descending))
    if "by" in token.slots and not (key.by or draft.tokens.first("column", "measure", "per", "by", "every")):
        tested = [it.column for it in draft.select.where if it.column in draft.columns.figures]
        return Key(draft.choose(tested) if tested else draft.figure_column("amount"), is_descending)
    is_by_time = isinstance(key.by, Column) and (key.by.is_time or key.by.type.kind == "clock")
    return Key(key.by, is_descending != (role == "age" and is_by_time), is_descending or "by" in token.slots)


def apply(draft: Draft, keys: list[Key]) -> None:
    select = draft.select
    if keys and (select.order or (select.figures and not select.keys)):
        raise UnreadError
    for by, is_descending, is_by_size in keys:
        if isinstance(by, Column) and select.figures and by not in select.keys:
            by = next((figure for figure in select.figures if figure.column == by), None)
        elif not by:
            shown: list[Column | Figure] = [
                *select.figures * is_by_size,
                *select.keys,
                *select.columns,
                *draft.columns.all,
            ]
            by = next(iter(shown), None)
        if isinstance(by, Figure) and select.keys:
            select.order.append(
                ordered(select.name_of(by) if by in select.figures else by.sql, by.words, is_descending)
            )
        elif isinstance(by, Column):
            select.order.append(
                ordered(reference(by) if by in select.keys else _sortable(by), by.heading, is_descending)
            )
        else:
            raise UnreadError


def _sortable(column: Column) -> str:
    """Text is sorted whatever its letter case, where the cells differ in that."""
    cases = {cell[0].isupper() for cell in column.cells if cell[:1].isalpha()}
    return f"lower({column.sql})" if column.type.kind == "text" and len(cases) > 1 else column.sql


def read_end(draft: Draft) -> None:
    """As in "the first 5 rows", "the last error", "the first and the last" and "a random row"."""
    select, tokens = draft.select, draft.tokens
    if any(token.detail for token in tokens.of("when")):
        raise UnreadError
    if tokens.take_all("when") and select.is_of_rows:
        select.columns = [*(it for it in select.columns if not it.is_time), draft.time_column()]
    if not (ends := tokens.of("end")):
        return
    sides = [token.detail for token in ends]
    given = ranking.count_by(draft, ends[0])
    count = given or (ranking.USUAL_TOP if any(it.is_plural for it in draft.nouns) else 1)
    tokens.take(*ends)
    if select.limit or select.qualify or (select.figures and not select.keys):
        raise UnreadError
    if sides != ["first"] and not (select.is_of_rows and (sides == ["last"] or not select.order)):
        raise UnreadError
    select.is_excerpt = True
    if sides == ["first", "last"] and not given:
        test = "row_number() OVER () IN (1, count(*) OVER ())"
        select.qualify = Condition(test, "only the first and the last")
    elif sides[1:]:
        raise UnreadError
    elif sides != ["random"] and (time := _time_if_newest_first(draft)):
        is_last = sides == ["last"]
        select.order = [ordered(time.sql, time.heading, is_last), *ranking.ties_by_time(draft, time, is_last)]
        select.limit = count
    elif sides == ["last"]:
        words = f"only the last {count}".removesuffix(" 1")
        order = f"ORDER BY {', '.join(map(str, select.order))}" * bool(select.order)
        select.qualify = Condition(f"row_number() OVER ({order}) > count(*) OVER () - {count}", words)
    else:
        select.order += [Order("random()", "in a random order")] * (sides == ["random"])
        select.limit = count


def _time_if_newest_first(draft: Draft) -> Column | None:
    """In such a file "the last payment" is at the top, while "the last row" is still at the bottom."""
    select, time = draft.select, draft.columns.of_role("time") or next(iter(draft.columns.times), None)
    is_by_place = any("place" in it.detail or "lines" in it.detail for it in draft.nouns)
    is_of_events = not is_by_place and any(it.kind not in ("end", "number") for it in draft.said)
    return time if time and is_of_events and not select.order and time.direction < 0 else None
