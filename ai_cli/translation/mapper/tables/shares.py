"""Finds the shares and rates that a request asks for."""

from ai_cli.translation.mapper.tables import conditions
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft, Found
from ai_cli.translation.mapper.tables.figures import GROUPING, is_summed
from ai_cli.translation.mapper.tables.select import Figure
from ai_cli.translation.mapper.tables.tokens import Token


def read(draft: Draft) -> None:
    tokens = draft.tokens
    for token in tokens.of("share", "rate"):
        before, after = tokens.before(token), tokens.after(token)
        summed = draft.measures[after.start][0] if after.kind == "measure" else None
        whole = summed.column if summed and summed.name == "total" else None
        if token.kind == "share" and after.kind in ("column", "unit"):
            column = draft.key_of(after)
            whole = column if column in draft.columns.figures else None
            tokens.take(*[after] * (column.is_unique and not whole))  # "of the days", which are its rows
        if token.kind == "share" and not whole and before.kind == "column" and is_summed(draft, before):
            whole, after = draft.key_of(before), before  # "the revenue share"
        tokens.take(token, *[after] * bool(whole))
        part = [found for found in draft.found if found.token == before] or _predicate(draft, token)
        if (token.kind == "rate" and before.kind != "condition") or not (
            part or tokens.first(*GROUPING, "column")
        ):
            raise UnreadError
        draft.found = [found for found in draft.found if found not in part]
        condition = conditions.both(draft.where(part)) if part else None
        draft.select.figures.append(_share(condition, whole, token.detail == "percent"))


def _predicate(draft: Draft, share: Token) -> list[Found]:
    """In "what share of the orders in Oslo were paid", the last condition is that of the share."""
    found = [each for each in draft.found if each.token.start > share.start]
    found = [each for each in found if each.condition.column not in draft.columns.times] or found
    verbs = [
        at for at, each in enumerate(found) if each.token.follows("is", "soft", "with") and not each.link
    ]
    if not verbs and len(found) == 2 and draft.tokens.before(found[1].token).kind == "rows":
        verbs = [1] * (not found[1].token.gap)  # "of the POST requests failed"
    if not verbs and any(not each.link for each in found[1:]):
        raise UnreadError
    return found[verbs[-1] if verbs else 0 :]


def _share(part: Condition | None, of: Column | None, is_percent: bool) -> Figure:
    """Of the rows or a column's sum: that which meets a condition, or else each group's."""
    whole = f"sum({of.sql})" if of else "count(*)"
    ratio = f"{whole} FILTER ({part.sql}) / {whole}" if part else f"{whole} / sum({whole}) OVER ()"
    words = f"the {'percentage' if is_percent else 'share'} of {of.heading if of else 'rows'}"
    words += f" where {part.words}," if part else ""
    name = ("percent" if is_percent else "rate") if part else "share"
    return Figure(f"100 * {ratio}" if is_percent else ratio, name, words)
