"""Spending and income in a bank's export, and what is owed in a list of invoices."""

from itertools import pairwise

from ai_cli.translation.mapper.tables import conditions
from ai_cli.translation.mapper.tables.columns import Column, Columns, UnreadError, parts_of
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.tokens import NONE, Token
from ai_cli.translation.mapper.tables.values import Amount

_HEADINGS = {"out": "spending", "in": "income", "owed": "owed"}
_ROLES = {"out": "debit", "in": "credit", "owed": "owed"}
_COMPUTING = ("figure", "count", "rank", "test", "per", "by", "every", "share", "sort")


def is_ledger(columns: Columns) -> bool:
    """With a debit and a credit column, or with many negative amounts. A few may be a shop's refunds."""
    if columns.of_role("debit") and columns.of_role("credit"):
        return True
    amount = columns.of_role("amount")
    return bool(amount and _is_mostly_negative(amount))


def has_flow(direction: str, columns: Columns) -> bool:
    if columns.is_log:
        return False
    if direction == "owed":
        return bool(columns.of_role("owed") or (columns.of_role("amount") and _unsettled(columns)))
    return is_ledger(columns)


def _is_mostly_negative(column: Column) -> bool:
    filled = [cell for cell in column.cells if cell]
    return sum(map(_is_negative, filled)) * 2 > len(filled)


def _is_negative(cell: str) -> bool:
    return not set(cell).isdisjoint("-(\u2212")


def _unsettled(columns: Columns) -> Condition | None:
    """By a status such as Paid, or else by a column that tells whether or when a row was paid."""
    for column in columns.all:
        settled = {cell for cell in {*column.cells} if "_".join(parts_of(cell)) in columns.names("settled")}
        if "paid" in map(str.lower, settled):
            found = conditions.equal(column, *settled).negated()
            blank = conditions.filled(column).negated()
            return conditions.either([found, blank]) if "" in column.cells else found
    for column in (it for it in columns.all if "paid" in columns.parts[it]):
        if column.flag and "" not in column.cells:
            return conditions.flag(column).negated()
        if column.is_time:
            return conditions.filled(column).negated()
    return None


def ways_of(tokens: list[Token], columns: Columns) -> list[str]:
    """Which ways the money goes in the rows that have the values among these tokens."""
    is_narrowed = not any(token.kind in ("not", "or", "and") for token in tokens)
    rows = set(range(len(columns.tables[0].rows)))
    for token in tokens if is_narrowed else ():
        if token.kind == "value" or "guessed" in token.slots:
            text = str(token.slots.get("text", token.detail)).casefold()
            rows &= {
                at for it in token.columns for at, cell in enumerate(it.cells) if text in cell.casefold()
            }
    debit, amount = columns.of_role("debit"), columns.of_role("amount")
    cells = column.cells if (column := debit or amount) else []
    are_out = {bool(cells[at].strip("0.,")) if debit else _is_negative(cells[at]) for at in rows}
    return [way for way in ("out", "in") if (way == "out") in (are_out or {True, False})]


def figure_of(direction: str, columns: Columns) -> tuple[Column, Condition]:
    """The money that goes this way, and the test for the rows that have it."""
    flows = {direction: _flow(direction, columns)}
    return _column(direction, flows, columns), flows[direction][1]


def _flow(direction: str, columns: Columns) -> tuple[str, Condition]:
    """SQL for the money that goes this way, as a positive figure, and the test for the rows that have it."""
    own = columns.of_role(_ROLES[direction])
    if not (column := own or columns.of_role("amount")):
        raise UnreadError
    if direction == "owed" and not own and (unsettled := _unsettled(columns)):
        return column.sql, unsettled
    is_negative = _is_mostly_negative(column) if own else direction == "out"
    sign, word = ("<", "negative") if is_negative else (">", "positive")
    test = Condition(f"{column.sql} {sign} 0", f"{column.heading} is {word}")
    return "-" * is_negative + column.sql, test


def resolved(tokens: list[Token], columns: Columns) -> tuple[list[Token], list[Condition]]:
    """With a column for each token of kind `flow`, or rows for "payments"; and the rows that they leave."""
    if any(it.kind in _COMPUTING for it in tokens) and not any(it.kind == "action" for it in tokens):
        hours = columns.in_hours
        tokens = [it._replace(columns=tuple(hours.get(each, each) for each in it.columns)) for it in tokens]
    tokens = _with_amounts_as_spending(tokens, columns)
    said = [token for token in tokens if token.kind == "flow"]
    if said and not any(token.detail for token in said):
        raise UnreadError  # "money" alone is a name for a column
    tokens = [it for it, after in pairwise([*tokens, NONE]) if it not in said or not _adds_nothing(it, after)]
    flows = {way: _flow(way, columns) for way in directions_in(tokens)}
    is_verb_only = len(flows) == 1 and _asks_about_rows(tokens)
    found: list[Token] = []
    for token in tokens:
        is_kept = token.kind == "flow" and (not is_verb_only or token.detail.endswith(("rows", "owed")))
        if is_kept and found[-1:] and found[-1].kind == "not":
            raise UnreadError
        if token.detail == "owed" and is_verb_only and not any(it.kind == "rows" for it in tokens):
            token = token._replace(kind="rows", detail="")
        if token.kind == "rows" and is_verb_only:
            found.append(token._replace(columns=(_column(next(iter(flows)), flows, columns),)))
        elif token.kind != "flow":
            found.append(token)
        elif not is_verb_only or token.detail.endswith("rows"):
            direction, _, noun = token.detail.partition(" ")
            kind, detail = ("rows", "money") if noun and len(flows) == 1 else ("column", "")
            token = token._replace(kind=kind, detail=detail, is_plural=token.is_plural and kind == "rows")
            found.append(token._replace(columns=(_column(direction, flows, columns),)))
    return found, [test for _, test in flows.values() if len(flows) == 1]


def goes_by_sign(tokens: list[Token]) -> bool:
    """Whether the request changes rows, or itself speaks of signed amounts."""
    amounts = (it for token in tokens for it in token.slots.values() if isinstance(it, Amount))
    is_said = any(token.kind == "action" or token.detail in ("> 0", "< 0") for token in tokens)
    return is_said or any(float(amount.number) <= 0 for amount in amounts)


def _with_amounts_as_spending(tokens: list[Token], columns: Columns) -> list[Token]:
    """ "The highest amount for fuel" is the most that was spent, though all those amounts are negative."""
    is_ranked = any(
        it.kind == "rank" or it.detail in (">", "<", ">=", "<=", "between", "max", "min") for it in tokens
    )
    if not (is_ranked and has_flow("out", columns)) or goes_by_sign(tokens) or directions_in(tokens):
        return tokens
    amount = columns.of_role("amount") if ways_of(tokens, columns) == ["out"] else None
    return [
        it._replace(kind="flow", detail="out") if it.kind == "column" and amount in it.columns else it
        for it in tokens
    ]


def directions_in(tokens: list[Token]) -> set[str]:
    return {token.detail.partition(" ")[0] for token in tokens if token.kind == "flow" and token.detail}


def _adds_nothing(token: Token, following: Token) -> bool:
    """As "money" does beside "spent", and "payment" in "payment type"."""
    is_compound = following.kind == "column" and not (following.gap or following.is_number_column)
    return not token.detail or (token.detail.endswith("rows") and not token.is_plural and is_compound)


def _asks_about_rows(tokens: list[Token]) -> bool:
    """As "everything paid to Ann" and "when did I last pay" do, in which the verb names no figure."""
    is_summed = any(it.kind in ("figure", "per", "every") or it.detail.endswith(" most") for it in tokens)
    if directions_in(tokens) == {"owed"} and not is_summed:  # "how many owe", "which members owe"
        has_subject = any(token.kind == "column" and token.detail != "rows" for token in tokens)
        has_subject |= any(
            one.kind in ("value", "test") and it.kind == "flow" for one, it in pairwise(tokens)
        )
        return not has_subject or any(token.kind in ("count", "rows") for token in tokens)
    return not is_summed and any(token.kind in ("rows", "when") for token in tokens)


def _column(direction: str, flows: dict[str, tuple[str, Condition]], columns: Columns) -> Column:
    figure, test = flows[direction]
    figure = f"CASE WHEN {test.sql} THEN {figure} END" if len(flows) > 1 else figure
    return Column(_HEADINGS[direction], figure, columns.tables[0], "number")
