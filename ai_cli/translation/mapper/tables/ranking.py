"""Reads "the top 5", "the most common" and "the slowest", and what they go by."""

from typing import NamedTuple

from ai_cli.translation.mapper.meaning.values import as_a
from ai_cli.translation.mapper.tables import figures, money, times
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.select import COUNT, Figure, Order, ordered
from ai_cli.translation.mapper.tables.tokens import Token
from ai_cli.translation.mapper.tables.values import Amount

USUAL_TOP = 10
_UNSAID = ("", "top", "most")  # the hints that name no column


class Ranking(NamedTuple):
    is_descending: bool
    limit: int  # 0 if the request gives none
    by: Column | Figure | None
    hint: str
    is_plural: bool = False  # of what it goes by, as in "the highest prices"
    skipped: int = 0  # 1 for "the second highest"


def read(draft: Draft) -> Ranking | None:
    tokens = draft.tokens
    _read_end_by_time(draft)
    if not (token := tokens.first("rank")):
        return Ranking(True, 1, draft.time_column(), "time") if _asks_for_the_balance(draft) else None
    direction, _, hint = token.detail.partition(" ")
    count = count_by(draft, token)
    if hint == "top" and tokens.after(token).kind == "rank":  # "top 3 slowest"
        tokens.take(token)
        inner = read(draft)
        return inner and inner._replace(limit=count or inner.limit or USUAL_TOP)
    if hint == "most" and (after := tokens.after(token)).kind == "column" and after.columns[0].is_time:
        tokens.take(after)  # "the most borrowed title"
        hint = "count"
    named = _named_figure(draft, token, hint)
    by: Column | Figure | None = figure_of(draft, named) if named else _implied_figure(draft, token, hint)
    is_descending = direction == "desc"
    if "of" in token.slots and not any(it.is_number_column for it in tokens.left):
        raise UnreadError
    if hint in ("worst", "best"):
        by = by or _merit(draft)
        is_descending = _is_better_low(draft, by) == (hint == "worst")
    elif not by and hint not in _UNSAID:
        by, is_descending = by_role(draft, hint, is_descending)
    is_plural = bool(named and named.is_plural and hint == "" and named.kind == "column")
    tokens.take(token, *filter(None, [named]))
    skipped = as_a(int, token.slots.get("place", 1)) - 1
    return Ranking(is_descending, count, by, "peak" if "peak" in token.slots else hint, is_plural, skipped)


def _read_end_by_time(draft: Draft) -> None:
    """ "The last sale" and "who joined first" go by the dates, unless the file is in their order."""
    tokens, columns = draft.tokens, draft.columns
    end = tokens.first("end")
    if (
        not end
        or end.detail == "random"
        or columns.is_log
        or tokens.first("rank", "number", "per", "by", "measure")
    ):
        return
    is_of_file = any("place" in it.detail or "lines" in it.detail or it.kind == "sort" for it in draft.said)
    if not is_of_file and columns.times and not any(it.direction == 1 for it in columns.times):
        tokens.replace(
            end, end._replace(kind="rank", detail=f"{'asc' if end.detail == 'first' else 'desc'} time")
        )


def _asks_for_the_balance(draft: Draft) -> bool:
    """ "My balance" and "the balance on March 4" are the last one's."""
    left = [token for token in draft.tokens.left if token.kind != "condition"]
    if len(left) != 1 or left[0].is_plural or left[0].is_labelled or not money.is_ledger(draft.columns):
        return False
    is_by_time = all(it.column and it.column.is_time for it in draft.select.where)
    return is_by_time and [draft.columns.parts.get(it, ())[-1:] for it in left[0].columns] == [("balance",)]


def count_by(draft: Draft, token: Token) -> int:
    """Takes the number after a word such as "top", or else the last before it."""
    tokens = draft.tokens
    earlier = [each for each in tokens.of("number") if each.start < token.start]
    if not (number := next((it for it in (tokens.next(token), *earlier[-1:]) if it.kind == "number"), None)):
        return 0
    amount = as_a(Amount, number.slots["value"])
    if amount.unit or not amount.number.isdecimal() or not int(amount.number):
        raise UnreadError
    tokens.take(number)
    return int(amount.number)


def _named_figure(draft: Draft, token: Token, hint: str) -> Token | None:
    """The token after "by", which is taken, or else the one right after the word of rank."""
    tokens = draft.tokens

    def is_figure(each: Token) -> bool:
        is_measured = any(
            column.is_time or column in draft.columns.figures or column.derived == "number"
            for column in each.columns
        )
        return each.kind == "measure" or (each.kind == "column" and is_measured)

    for lead in tokens.of("by"):
        named = tokens.after(lead)
        if is_figure(named) or named.kind == "rows" or named.is_number_column:
            tokens.take(lead)
            return named
    after = tokens.after(token)
    if after.kind == "rows" and not tokens.after(token, 2).gap:
        after = tokens.after(token, 2)  # "the largest order amount"
    is_time = after.kind == "column" and after.columns[0].is_time
    is_subject = hint == "count" or (hint == "top" and is_time)
    if hint in ("time", "age") and after.kind == "column":  # "the latest balance" goes by the date
        is_subject = not (is_time or draft.columns.of_role(hint) in after.columns)
    following = tokens.after(token, 2)
    is_compound = after.kind == "column" and following.kind in ("column", "rows") and not following.gap
    if not hint and is_compound and not (is_figure(after) or is_figure(following)):
        raise UnreadError  # the words of "the highest priority task" have no order
    if is_figure(after) and not is_subject:
        return after
    before = tokens.before(token)  # "who spent the most", "what sold best"
    is_verb = (
        hint in ("most", "best") and after.kind == "" and before.kind == "column" and not before.is_plural
    )
    return before if is_verb and all(map(draft.columns.is_additive, before.columns)) else None


def figure_of(draft: Draft, token: Token) -> Column | Figure:
    if token.kind == "rows":
        return figures.of_column("sum", draft.figure_column("amount")) if token.detail == "money" else COUNT
    return draft.measures[token.start][0] if token.kind == "measure" else draft.key_of(token)


def _implied_figure(draft: Draft, token: Token, hint: str) -> Figure | None:
    tokens = draft.tokens
    after = tokens.after(token)
    if hint == "most" and (units := _units_sold(draft, token)):
        return figures.of_column("sum", units)
    if hint in ("count", "most") and (size := _size_of_sales(draft, after, hint)):
        return figures.of_column("sum", size)
    if hint == "count" or (hint == "most" and (after.kind == "rows" or tokens.next(token) in draft.nouns)):
        return COUNT
    if hint == "most" and after.kind == "column" and after.is_plural:
        tokens.take(after)
        return COUNT if after.detail == "rows" else figures.distinct_count(draft.key_of(after))
    measured = (draft.measures[each.start][0] for each in tokens.of("measure"))
    return next(iter((*draft.select.figures, *measured)), None) if hint in _UNSAID else None


def _units_sold(draft: Draft, token: Token) -> Column | None:
    """In "who sold the most chairs", a row may stand for several."""
    counted = next((it.condition.column for it in draft.found if it.token == draft.tokens.next(token)), None)
    is_product = counted and counted == draft.columns.of_role("product")
    return (
        draft.columns.of_role("quantity") if is_product and draft.tokens.after(token).kind != "rows" else None
    )


def _size_of_sales(draft: Draft, after: Token, hint: str) -> Column | None:
    """ "The most sales" may go by their amounts, and "the most popular product" by its quantities."""
    columns, size = draft.columns, None
    if hint == "most" and (after.kind, after.detail) == ("rows", "money") and not draft.flow:
        size = columns.of_role("amount")
    elif hint == "count" and after.kind == "column" and columns.of_role("product") in after.columns:
        size = columns.of_role("quantity")
    is_summed = size and draft.env.either(
        f"By the sum of {size.heading}, or by the number of rows?", True, False
    )
    return size if is_summed else None


def by_role(draft: Draft, role: str, is_descending: bool) -> tuple[Column, bool]:
    """The oldest row has the highest age, or else the earliest time."""
    columns = draft.columns
    if role == "time" or (role == "age" and not columns.of_role(role)):
        return draft.time_column(), is_descending == (role == "time")
    is_sorted = any(token.kind in ("sort", "direction") for token in draft.said)  # which leaves no row out
    if role == "price" and (draft.flow or (money.has_flow("out", columns) and not is_sorted)):
        return draft.figure_column("amount"), is_descending
    if role == "length":
        lengths = [*filter(None, map(columns.of_role, ("duration", "distance")))][:1]
        sums = [columns.of_role("amount"), columns.of_role("price")]
        return draft.choose(lengths or (it for it in columns.figures if it not in sums)), is_descending
    others = {"price": ["amount"], "quantity": ["amount"], "weight": ["bytes"]}.get(role, [])
    return draft.choose(
        [*filter(None, map(columns.of_role, (role, *others)))][:1] or columns.alike(role)
    ), is_descending


def _merit(draft: Draft) -> Column:
    """What "the best month" goes by."""
    columns = draft.columns
    scores = [column for column in columns.figures if columns.has_word(column, "scores")]
    return draft.choose([] if columns.is_log else [columns.of_role("amount"), *scores])


def _is_better_low(draft: Draft, by: Column | Figure | None) -> bool:
    column = by.column if isinstance(by, Figure) else by
    if not column:
        raise UnreadError
    return column == draft.columns.of_role("duration") or draft.columns.has_word(column, "better-low")


def apply(draft: Draft, rank: Ranking, subjects: list[tuple[Token, Column]]) -> None:
    """Ranks the subjects, or else the groups or the rows. With subjects, each group has its own ranking."""
    select = draft.select
    subjects = [it for it in subjects if it[1] != rank.by] or subjects  # "who worked the most hours"
    columns = [column for _, column in subjects] or _usual_subjects(draft, rank)
    by = rank.by or _unsaid_figure(draft, rank, columns)
    if isinstance(by, Column) and columns and _is_summed(draft, by, columns, rank):
        by = figures.of_column("sum", by)
    if isinstance(by, Figure) and not columns:
        columns, select.keys = select.keys, []
    count, groups = rank.limit or _usual_count(draft, rank, subjects), select.keys
    if isinstance(by, Figure):
        if not columns:
            raise UnreadError
        select.keys = [*groups, *(grouped(draft, column) for column in columns)]
        select.figures = list(dict.fromkeys([by, *select.figures]))
        words = f"the {'highest' if rank.is_descending else 'lowest'} first"
        order = Order(by.sql if groups else select.name_of(by), words, rank.is_descending)
    elif columns or count > 1 or rank.skipped or _asks_for_a_row(draft, by):
        if select.figures:
            raise UnreadError
        is_only_by = columns == [by] and not rank.is_plural and by.is_time and draft.said[0].follows("which")
        shown = (
            [*groups, *columns, by] * (not is_only_by) * bool(columns or (rank.is_plural and not draft.nouns))
        )
        select.columns, select.keys = list(dict.fromkeys(shown)), []
        order = ordered(by.sql, by.heading, rank.is_descending)
    else:
        select.figures.append(figures.of_column("max" if rank.is_descending else "min", by))
        return
    if groups and rank.skipped:
        raise UnreadError
    if groups:
        place = f"row_number() OVER (PARTITION BY {', '.join(key.sql for key in groups)} ORDER BY {order})"
        select.qualify = Condition(
            f"{place} <= {count}", f"only the first {count} of each {groups[0].heading}"
        )
    select.order = [*(Order(key.sql) for key in groups), order]
    if isinstance(by, Column) and not groups:
        select.order += ties_by_time(draft, by, rank.is_descending)
    select.limit, select.offset = 0 if groups else count, rank.skipped


def ties_by_time(draft: Draft, column: Column, is_descending: bool) -> list[Order]:
    """Of one day's rows, the latest is the last one, or the first in a file that starts with the newest."""
    has_ties = column.is_time and len(set(column.cells)) < len(column.cells) and not draft.select.joined_on
    is_reversed = has_ties and column.direction == (1 if is_descending else -1)
    return [Order("rowid", is_descending=True)] * is_reversed


def grouped(draft: Draft, column: Column) -> Column:
    """As a group's key. A log's messages are alike if they differ only in times and numbers."""
    if column == draft.columns.of_role("message") and any(map(str.isdigit, "".join(column.cells))):
        return Column("pattern", f"pattern({column.sql})", column.table, "text")
    return (
        Column("day", f"{column.sql}::DATE", column.table, "clock")
        if column.type.kind == "timestamp"
        else column
    )


def _usual_subjects(draft: Draft, rank: Ranking) -> list[Column]:
    """What "the most common errors" and "the top requests" of a log are told apart by."""
    if rank.by and rank.by == draft.columns.of_role("quantity") and rank.hint in ("most", "best"):
        return [*filter(None, [draft.columns.of_role("product")])] * (not (draft.nouns or draft.select.keys))
    is_counted = rank.by == COUNT or (rank.hint == "top" and not rank.by and bool(draft.nouns))
    if not is_counted or (draft.select.keys and rank.hint in ("most", "peak")):
        return []
    if draft.tokens.take_all("when"):  # "when was the peak"
        time = draft.time_column()
        return [times.period_of(time, "minute" if draft.columns.is_log else "day")]
    found, status = (
        [*filter(None, map(draft.columns.of_role, ("message", "path")))][:1],
        draft.columns.of_role("status"),
    )
    is_of_errors = any(it.column == status and not it.values for it in draft.select.where)
    return [draft.choose([*found, status])] if status and is_of_errors and rank.hint == "count" else found


def _unsaid_figure(draft: Draft, rank: Ranking, subjects: list[Column]) -> Column | Figure:
    """What "top customers" and "the biggest orders" go by."""
    is_log = draft.columns.is_log
    amount = None if is_log else draft.columns.of_role("amount")
    if rank.hint == "most" and is_log and not subjects:
        raise UnreadError
    if draft.flow:
        return draft.flow
    if (
        subjects
        and rank.hint == "most"
        and not subjects[0].is_unique
        and (is_log or not draft.columns.figures)
    ):
        return COUNT  # "which ip hit /login the most"
    if subjects and rank.hint == "top":
        question = f"By the number of rows, or by {amount.heading}?" if amount else ""
        is_counted = not amount or (not subjects[0].is_unique and draft.env.either(question, False, True))
        return COUNT if is_counted or not amount else amount
    return draft.figure_column("bytes" if is_log else "amount")


def _usual_count(draft: Draft, rank: Ranking, subjects: list[tuple[Token, Column]]) -> int:
    ranked = [token for token, _ in subjects[:1]] or draft.nouns[:1] * (rank.hint != "most")
    is_plural = any(token.is_plural for token in ranked) if ranked else rank.is_plural or rank.hint == "top"
    return USUAL_TOP if is_plural else 1


def _asks_for_a_row(draft: Draft, by: Column) -> bool:
    """As "the biggest order" and "who earns most" do, but not "the largest order amount"."""
    pairs = zip(draft.said, draft.said[1:], strict=False)
    is_name = any(one.kind == "rows" and by in other.columns and not other.gap for one, other in pairs)
    is_named = any(by in token.columns for token in draft.said if token.kind == "column")
    return (bool(draft.nouns) and not is_name) or not is_named or draft.said[0].follows("which")


def _is_summed(draft: Draft, by: Column, subjects: list[Column], rank: Ranking) -> bool:
    """Whether "the product with the highest amount" goes by all of a product's rows together."""
    columns = draft.columns
    is_single = by.is_time or by in subjects or any(it.is_unique for it in subjects)
    may_add_up = not columns.has_word(by, "not-additive")
    if is_single or not (may_add_up or columns.is_additive(by)):  # `Net price` has a word of each kind
        return False
    if rank.hint == "most" or (may_add_up and columns.is_additive(by)):
        return True
    return draft.env.either(f"By the sum of {by.heading}, or by single rows?", True, False)
