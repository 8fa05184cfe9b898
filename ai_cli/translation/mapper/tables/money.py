"""Spending and income in a bank's export, which has signed amounts or a column for each."""

from itertools import pairwise

from ai_cli.translation.mapper.tables.columns import Column, Columns, UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.tokens import NONE, Token

_HEADINGS = {"out": "spending", "in": "income"}
_ROLES = {"out": "debit", "in": "credit"}


def is_ledger(columns: Columns) -> bool:
    """With a debit and a credit column, or with many negative amounts. A few may be a shop's refunds."""
    if columns.of_role("debit") and columns.of_role("credit"):
        return True
    amount = columns.of_role("amount")
    return bool(amount and _is_mostly_negative(amount))


def _is_mostly_negative(column: Column) -> bool:
    filled = [cell for cell in column.cells if cell]
    return sum(not set(cell).isdisjoint("-(\u2212") for cell in filled) * 2 > len(filled)


def _flow(direction: str, columns: Columns) -> tuple[str, Condition]:
    """SQL for the money that goes this way, as a positive figure, and the test for the rows that have it."""
    own = columns.of_role(_ROLES[direction])
    if not (column := own or columns.of_role("amount")):
        raise UnreadError
    is_negative = _is_mostly_negative(column) if own else direction == "out"
    sign, word = ("<", "negative") if is_negative else (">", "positive")
    test = Condition(f"{column.sql} {sign} 0", f"{column.heading} is {word}")
    return "-" * is_negative + column.sql, test


def resolved(tokens: list[Token], columns: Columns) -> tuple[list[Token], list[Condition]]:
    """With a column for each token of kind `flow`, or rows for "payments"; and the rows that they leave."""
    said = [token for token in tokens if token.kind == "flow"]
    if said and not any(token.detail for token in said):
        raise UnreadError  # "money" alone is a name for a column
    tokens = [it for it, after in pairwise([*tokens, NONE]) if it not in said or not _adds_nothing(it, after)]
    flows = {way: _flow(way, columns) for way in directions_in(tokens)}
    is_verb_only = len(flows) == 1 and _asks_about_rows(tokens)
    found: list[Token] = []
    for token in tokens:
        if token.kind == "rows" and is_verb_only:
            found.append(token._replace(columns=(_column(next(iter(flows)), flows, columns),)))
        elif token.kind != "flow":
            found.append(token)
        elif not is_verb_only or token.detail.endswith("rows"):
            if found[-1:] and found[-1].kind == "not":
                raise UnreadError
            direction, _, noun = token.detail.partition(" ")
            kind, detail = ("rows", "money") if noun and len(flows) == 1 else ("column", "")
            token = token._replace(kind=kind, detail=detail, is_plural=token.is_plural and kind == "rows")
            found.append(token._replace(columns=(_column(direction, flows, columns),)))
    return found, [test for _, test in flows.values() if len(flows) == 1]


def directions_in(tokens: list[Token]) -> set[str]:
    return {token.detail.partition(" ")[0] for token in tokens if token.kind == "flow" and token.detail}


def _adds_nothing(token: Token, following: Token) -> bool:
    """As "money" does beside "spent", and "payment" in "payment type"."""
    is_compound = following.kind == "column" and not (following.gap or following.is_number_column)
    return not token.detail or (token.detail.endswith("rows") and not token.is_plural and is_compound)


def _asks_about_rows(tokens: list[Token]) -> bool:
    """As "everything paid to Ann" and "when did I last pay" do, in which the verb names no figure."""
    is_summed = any(it.kind in ("figure", "per", "every") or it.detail.endswith(" most") for it in tokens)
    return not is_summed and any(token.kind in ("rows", "when") for token in tokens)


def _column(direction: str, flows: dict[str, tuple[str, Condition]], columns: Columns) -> Column:
    figure, test = flows[direction]
    figure = f"CASE WHEN {test.sql} THEN {figure} END" if len(flows) > 1 else figure
    return Column(_HEADINGS[direction], figure, columns.tables[0], "number")
