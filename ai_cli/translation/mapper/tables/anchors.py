"""Reads "10 lines around the first error": the rows of a log by their place beside another row."""

from ai_cli.translation.mapper.meaning.values import as_a
from ai_cli.translation.mapper.tables import conditions, ranking
from ai_cli.translation.mapper.tables.columns import UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft, Found
from ai_cli.translation.mapper.tables.tokens import NONE

_USUAL_LINES = 10


def read(draft: Draft) -> None:
    """The conditions after the word find the anchor, and those before it pick among the rows beside it."""
    tokens, select = draft.tokens, draft.select
    if not (token := tokens.first("beside")):
        return
    is_last = "after" in token.slots  # "the first error, with context"
    end, side = (tokens.first("end") or NONE) if is_last else tokens.next(token), token.detail
    outer = [found for found in draft.found if found.token.start < token.start and not is_last]
    inner = [found for found in draft.found if found not in outer]
    place = end.detail if end.kind == "end" else "first"
    if not (draft.columns.is_log and inner and place in ("first", "last")):
        raise UnreadError
    count = as_a(int, token.slots.get("count", 0)) if is_last else ranking.count_by(draft, token)
    tokens.take(token, *[end] * (end.kind == "end"))
    test = conditions.both(draft.where([*outer * ("own" in token.slots), *inner]))
    anchor = f"(SELECT {'min' if place == 'first' else 'max'}(rowid) FROM {select.source} WHERE {test.sql})"
    words = f"the {place} line where {test.words}"
    draft.found = outer
    if outer or tokens.first("count", "figure", "rank", "per", "by", "every", "column"):
        if count or side == "around":
            raise UnreadError
        sign = "<" if side == "before" else ">"
        condition = Condition(f"rowid {sign} {anchor}", f"they come {side} {words}")
        draft.found.append(Found(condition, "", token))
        return
    count = count or _USUAL_LINES
    low, high = -count * (side != "after"), count * (side != "before")
    select.is_excerpt = True
    words = f"they are up to {count} lines {side} {words}"
    select.where.append(Condition(f"rowid - {anchor} BETWEEN {low} AND {high}", words))
