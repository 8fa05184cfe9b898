"""Writes one condition on a column as SQL and in words, and joins several."""

import re
from decimal import Decimal
from typing import NamedTuple

from ai_cli.tables import sql
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined, as_a
from ai_cli.translation.mapper.tables import times
from ai_cli.translation.mapper.tables.columns import Column, Columns, UnreadError, parts_of, word_pattern
from ai_cli.translation.mapper.tables.tokens import Token
from ai_cli.translation.mapper.tables.values import BYTES, MONEY, SECONDS, Amount, Moment, unit_named

_SIGNS = {">": "more than", "<": "less than", ">=": "at least", "<=": "at most", "=": ""}
_OPPOSITES = {">": "<=", "<": ">=", ">=": "<", "<=": ">", "=": "<>"}
COMPARISONS = (*_SIGNS, "between")
_MOST_LISTED = 6
_GRAVER_LEVELS = ("FATAL", "CRITICAL", "CRIT", "SEVERE")


class Condition(NamedTuple):
    sql: str
    words: str
    column: Column | None = None
    opposite: str = ""  # its negation, where that is shorter than NOT
    is_choice: bool = False  # no row meets two of these on one column, so "and" between them means "or"
    values: tuple[str, ...] = ()  # as SQL, if it only asks for one of them
    is_search: bool = False  # for text anywhere in a line, which grep does as well
    is_negated: bool = False
    is_unmet: bool = False  # by every row of the file
    note: str = ""
    period: str = ""  # "month" for one such as March, "clock" for a time of day
    days: tuple[str, str] = ("", "")  # the start and the end of a dated window

    def negated(self) -> "Condition":
        """A blank cell meets neither."""
        heading, verb, rest = self.words.partition(" is ")
        is_simple = verb and not self.sql.startswith("(")
        words = f"{heading} is not {rest}".replace(" not not ", " ") if is_simple else f"not ({self.words})"
        test = self.opposite or f"NOT ({self.sql})"
        return self._replace(
            sql=test, words=words, opposite=self.sql, is_choice=False, values=(), is_negated=True
        )


def one_of(column: Column, values: list[str], name: str = "") -> Condition:
    """`name` is SQL for what is compared, if that is not the column as it is."""
    tests = ("= {}", "<> {}") if len(values) == 1 else ("IN ({})", "NOT IN ({})")
    test, opposite = (f"{name or column.sql} {each.format(', '.join(values))}" for each in tests)
    words = " or ".join(value[1:-1].replace("''", "'") if value[0] == "'" else value for value in values)
    return Condition(test, f"{column.heading} is {words}", column, opposite, True, tuple(values) * (not name))


def equal(column: Column, *texts: str) -> Condition:
    """In the spellings that the whole file has, and else in any letter case."""
    if column.type.kind == "boolean" and texts[0].lower() in ("true", "false"):
        return one_of(column, [texts[0].lower()])
    if column.type.kind != "text" and column.type.is_exact:
        raise UnreadError
    wanted = {text.casefold() for text in texts}
    if spellings := sorted({cell for cell in column.cells if cell.casefold() in wanted}):
        return one_of(column, list(map(sql.string, spellings)))
    if column.table.is_whole and not column.derived:
        note = f"no cell of {column.heading} is {texts[0]}"
        return one_of(column, [sql.string(texts[0])])._replace(is_unmet=True, note=note)
    has_case = any(text.lower() != text.upper() for text in texts)
    return one_of(column, [sql.string(text.lower()) for text in texts], f"lower({column.sql})" * has_case)


def of_value(column: Column, text: str) -> Condition:
    """A URL's path is meant with any query, and a folder of paths that is no page with all that it holds."""
    if not text.startswith("/") or "?" in text:
        return equal(column, text)
    paths = {cell.partition("?")[0] for cell in column.cells}
    if text not in paths and any(path.startswith(text) for path in paths):
        return like(column, "starts", text)
    is_bare = column.table.is_whole and not any(f"{text}?" in cell for cell in column.cells)
    return one_of(column, [sql.string(text)], "" if is_bare else f"split_part({column.sql}, '?', 1)")


def of_state(column: Column, text: str, env: Environment) -> Condition:
    """As `of_value`. But an overdue invoice is unpaid too, though Unpaid is another value."""
    others = {cell.casefold() for cell in column.cells if cell} - {text.casefold()}
    opposite = text[2:].casefold()
    is_open = text.lower().startswith("un") and opposite in others and len(others) > 1
    if is_open and env.either(f"All that are not {opposite}, or only those marked {text}?", True, False):
        return equal(column, opposite).negated()._replace(is_negated=False)
    return of_value(column, text)


def like(column: Column, place: str, text: str) -> Condition:
    """`place` is contains, starts or ends."""
    name = column.sql if column.type.kind == "text" else f"{column.sql}::VARCHAR"
    verb = place if place == "contains" else f"{place} with"
    if set(text).isdisjoint("%_"):
        pattern = sql.string(f"{'%' * (place != 'starts')}{text}{'%' * (place != 'ends')}")
        match = f"{'LIKE' if text.startswith('/') else 'ILIKE'} {pattern}"
        tests = f"{name} {match}", f"{name} NOT {match}"
    else:
        call = f"{verb.replace(' ', '_')}(lower({name}), {sql.string(text.lower())})"
        tests = call, f"NOT {call}"
    is_unmet = (
        column.table.is_whole and not column.derived and text.lower() not in "\n".join(column.cells).lower()
    )
    note = f"no cell of {column.heading} {verb} {text}" * is_unmet
    return Condition(
        tests[0], f"{column.heading} {verb} {text}", column, tests[1], place == "starts", note=note
    )


def mentioned(column: Column, word: str) -> Condition:
    """As a part of the cell, unless that would find "Ana" in "Diana"."""
    having = {cell for cell in column.cells if word.lower() in cell.lower()}
    named = sorted(cell for cell in having if word_pattern(word).search(cell))
    is_listed = column.is_category and 0 < len(named) < min(len(having), _MOST_LISTED)
    return equal(column, *named) if is_listed else like(column, "contains", word)


def filled(column: Column) -> Condition:
    return Condition(
        f"{column.sql} IS NOT NULL", f"{column.heading} is not blank", column, f"{column.sql} IS NULL"
    )


def present(column: Column) -> Condition:
    """What "with rain" asks for. "No rain" is 0, and "no price" is a blank."""
    if column.is_number and "" not in column.cells and any(not cell.strip("0.,") for cell in column.cells):
        return one_of(column, ["0"]).negated()._replace(is_negated=False)
    return filled(column)


def flag(column: Column) -> Condition:
    yes, no = column.flag or ("", "")
    return Condition(yes, f"{column.heading} is true", column, no)


def compared(name: str, heading: str, sign: str, number: str, high: str = "") -> Condition:
    if high:
        number, high = sorted((number, high), key=Decimal)
        span, words = f"BETWEEN {number} AND {high}", f"{heading} is from {number} to {high}"
        return Condition(f"{name} {span}", words, None, f"{name} NOT {span}", is_choice=True)
    words = " ".join(filter(None, (heading, "is", _SIGNS[sign], number)))
    return Condition(f"{name} {sign} {number}", words, None, f"{name} {_OPPOSITES[sign]} {number}")


def unit_of(column: Column, columns: Columns) -> str:
    """By its cells or its heading."""
    if column in columns.in_hours.values():
        return "h"
    said = (
        column.type.unit.lower(),
        *re.findall(r"[a-z]+|%", column.heading.lower())[-1:],
        *parts_of(column.heading)[-1:],
    )
    if unit := next(filter(None, map(unit_named, said)), ""):
        return unit
    if column.table.is_log and column == columns.of_role("duration"):
        return "s" * any("." in cell for cell in column.cells)  # as nginx writes it
    return "b" * (column == columns.of_role("bytes"))


def number_for(column: Column, amount: Amount, columns: Columns) -> str:
    """The amount in the column's unit."""
    if amount.grouped and column.table.conventions.mark == ",":
        amount = Amount(amount.grouped, amount.unit)
    own = unit_of(column, columns) if amount.unit else ""
    if amount.unit in ("", own) or (amount.unit in (MONEY, "%", "degrees") and not own):
        return amount.number
    for units in (SECONDS, BYTES):
        if amount.unit in units and own in units:
            return f"{(Decimal(amount.number) * units[amount.unit] / units[own]).normalize():f}"
    if not own and column == columns.of_role("duration"):
        raise Declined(
            f"In which unit is {column.heading}? Give the number in that unit, with no unit.", "unit"
        )
    raise UnreadError


def of_test(test: Token, column: Column, columns: Columns, source: str, env: Environment) -> Condition:
    kind, _, operand = test.detail.partition(" ")
    slots = test.slots
    if kind in ("blank", "filled"):
        return filled(column) if kind == "filled" else filled(column).negated()._replace(is_negated=False)
    if "guessed" in slots:
        return mentioned(column, as_a(str, slots["text"]))
    if kind in ("contains", "starts", "ends"):
        return like(column, kind, as_a(str, slots["text"]))
    if kind in ("recent", "old"):
        return Condition(*times.recent(column, as_a(int, slots["seconds"]), kind == "old"), column)
    if kind == "weekdays":
        return Condition(*times.on_weekdays(column, operand), column, is_choice=True)
    if kind in times.RELATIONS:
        ends = times.settled([as_a(Moment, slots[it]) for it in ("from", "to") if it in slots], column, env)
        ends = times.from_hour(as_a(int, slots["hour"]), ends[0]) if "hour" in slots else ends
        kind, ends = ("window", times.around(ends[0])) if kind == "around" else (kind, ends)
        found = Condition(*times.window(column, kind, *ends), column, period=times.period_named(kind, *ends))
        return found._replace(is_choice=kind in ("during", "window"), days=times.days_of(kind, *ends))
    if operand == "average":
        found = compared(column.sql, column.heading, kind, f"(SELECT avg({column.sql}) FROM {source})")
        return found._replace(column=column, words=f"{column.heading} is {_SIGNS[kind]} its average")
    amounts = (as_a(Amount, slots[name]) for name in ("value", "high") if name in slots)
    numbers = [operand] if operand else [number_for(column, amount, columns) for amount in amounts]
    if kind == "=" and "code" in slots and not (column.table.is_whole and column.type.is_exact):
        return one_of(column, [sql.string(str(slots["code"]))])
    if kind == "=":
        return one_of(column, numbers) if column.is_number else equal(column, *numbers)
    return compared(column.sql, column.heading, kind, *numbers)._replace(column=column)


def of_kind(token: Token, columns: Columns) -> Condition:
    """Such as "errors" or "5xx", by the first of its tests whose column the file has."""
    for role, _, test in (each.partition(" ") for each in token.detail.split("; ")):
        if not (column := columns.of_role(role)):
            continue
        if role == "status":
            return _of_status(column, test, token)
        if role not in ("level", "outcome"):
            return like(column, "contains", test)._replace(is_search=role == "message", is_choice=True)
        found = equal(column, *test.split())
        graver = next(
            (cell for cell in column.cells if cell.upper() in _GRAVER_LEVELS and "ERROR" in test), ""
        )
        if role == "level" or not found.is_unmet:
            return found._replace(
                note=f"the level {graver} doesn't count as an error" if graver else found.note
            )
    raise UnreadError


def _of_status(column: Column, test: str, token: Token) -> Condition:
    digits = re.sub(r"\D", "", str(token.slots.get(test, "")))
    match (f"BETWEEN {digits}00 AND {digits}99" if test == "class" else test).split():
        case ["code"] if len(digits) == 3 and "100" <= digits <= "599":
            return one_of(column, [digits])
        case ["BETWEEN", low, _, high]:
            return compared(column.sql, column.heading, "", low, high)._replace(column=column)
        case [sign, number]:
            return compared(column.sql, column.heading, sign, number)._replace(column=column, is_choice=True)
    raise UnreadError


def either(conditions: list[Condition]) -> Condition:
    first, *others = conditions
    if not others:
        return first
    column = first.column if all(each.column == first.column for each in others) else None
    note = next(filter(None, (each.note for each in conditions)), "")
    if column and all(each.values for each in conditions):
        values = dict.fromkeys(value for each in conditions for value in each.values)
        return one_of(column, list(values))._replace(note=note)
    test = f"({' OR '.join(each.sql for each in conditions)})"
    return Condition(
        test,
        " or ".join(each.words for each in conditions),
        column,
        f"NOT {test}",
        is_choice=all(each.is_choice for each in conditions) and bool(column),
        is_search=all(each.is_search for each in conditions),
        note=note,
    )


def both(conditions: list[Condition]) -> Condition:
    if len(conditions) == 1:
        return conditions[0]
    words = (f"({each.words})" if each.sql.startswith("(") else each.words for each in conditions)
    return Condition(" AND ".join(each.sql for each in conditions), " and ".join(words))


def bracketed(conditions: list[Condition]) -> Condition:
    """All of them, as one that can be negated."""
    whole = both(conditions)
    return whole._replace(sql=f"({whole.sql})", opposite=f"NOT ({whole.sql})")


def joined(conditions: list[tuple[str, Condition]], env: Environment) -> list[Condition]:
    """Those that must all hold. Each comes with the word before it: "and", "or" or none."""
    links = {link for link, _ in conditions[1:]}
    if {"and", "or"} <= links and env.either('Which goes first, "or" or "and"?', False, True):
        return [either(list(map(both, _runs(conditions, ("", "and")))))]
    found = list({each.sql: each for each in map(either, _runs(conditions, ("or",)))}.values())
    exact = [each.column for each in found if each.values or each.sql.endswith(" IS NULL")]
    if len(set(exact)) < len(exact):  # no row could meet them
        raise UnreadError
    return found


def _runs(conditions: list[tuple[str, Condition]], links: tuple[str, ...]) -> list[list[Condition]]:
    runs: list[list[Condition]] = []
    for link, condition in conditions:
        if runs and link in links:
            runs[-1].append(condition)
        else:
            runs.append([condition])
    return runs
