"""Spells out what the items of a list share: a test of several columns, or the year of several dates."""

from ai_cli.translation.mapper.tables import times
from ai_cli.translation.mapper.tables.tokens import Token, Tokens
from ai_cli.translation.mapper.tables.values import Moment

_LINKS = ("and", "or")
_OF_ANY_COLUMN = ("blank", "filled", "contains", "starts", "ends")


def spell_out(tokens: Tokens) -> None:
    if (verb := tokens.first("compare")) and (link := tokens.first("and")):  # "compare Oslo and Lima"
        tokens.take(verb)
        tokens.replace(link, link._replace(detail="versus"))
    for at in reversed(range(len(tokens.of("test")))):  # by place, as a year that is shared changes a token
        _share_year(tokens, tokens.of("test")[at])
    for test in tokens.of("test"):
        _share_with_earlier(tokens, test)
        if test.detail in ("blank", "filled") and not test.follows("is"):
            _share_with_later(tokens, test)


def _share_year(tokens: Tokens, test: Token) -> None:
    """As in "January and March 2026"."""
    earlier = tokens.before(test, 2)
    own, other = test.slots.get("from"), earlier.slots.get("from")
    if not (isinstance(own, Moment) and isinstance(other, Moment) and tokens.before(test).kind in _LINKS):
        return
    if own.first and own.has_year and not other.has_year:
        dated = times.moved(other, own.first[:4])._replace(has_year=True)
        tokens.replace(earlier, earlier._replace(slots={**earlier.slots, "from": dated}))


def _share_with_earlier(tokens: Tokens, test: Token) -> None:
    """As in "where email or phone is empty"."""
    said = [*[tokens.before(test)] * (tokens.before(test).kind == "not"), test]
    listed = [last := tokens.before(said[0])]
    if last.kind != "column":
        return
    while tokens.before(listed[-1]).kind in _LINKS and _shares(tokens.before(listed[-1], 2), last, test):
        listed.append(tokens.before(listed[-1], 2))
    if listed[-1].follows("with") and (said[0].follows("is") or test.detail in _OF_ANY_COLUMN):
        link = tokens.before(last).kind
        for column in listed[1:]:
            comma = tokens.next(column)
            tokens.insert(comma, *(each._replace(end=column.end) for each in said))
            tokens.replace(comma, comma._replace(kind=link))


def _shares(token: Token, last: Token, test: Token) -> bool:
    if token.kind != "column" or token.columns[0].flag:
        return False
    return test.detail in _OF_ANY_COLUMN or token.columns[0].type.kind == last.columns[0].type.kind


def _share_with_later(tokens: Tokens, test: Token) -> None:
    """As in "with a missing email or phone"."""
    listed = [tokens.next(test)]
    while listed[-1].kind == "column" and (link := tokens.next(listed[-1])).kind in _LINKS:
        column = tokens.next(link)
        if column.kind != "column" or column.gap - {"small"} or tokens.next(column).kind not in ("", *_LINKS):
            break
        listed.append(column)
    for column in listed[1:]:
        comma = tokens.before(column)
        tokens.replace(comma, comma._replace(kind=tokens.before(listed[-1]).kind))
        tokens.insert(column, test._replace(start=column.start, end=column.start))
