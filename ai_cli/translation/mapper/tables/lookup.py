"""What a request's own words may stand for: a column, a value of one, or the table's rows."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ai_cli.tables.formats import stem_of
from ai_cli.tables.table import Table
from ai_cli.translation.mapper.grammar.spelling import keyword_meant
from ai_cli.translation.mapper.tables.columns import Column, Columns, parts_of, singular, word_pattern

EXACT, ROLE, PART, AKIN = range(4)  # how far words are from the heading that they stand for
_LONGEST_VALUE = 60
_FILE_CLASSES = ("people", "buyers", "sales", "goods", "machines")
_SHORT_FORMS = {
    "no": "number", "nr": "number", "num": "number", "qty": "quantity", "amt": "amount", "min": "minimum",
    "max": "maximum", "avg": "average", "svc": "service", "pct": "percent", "resp": "response",
    "req": "request",
}  # fmt: skip


class Named(NamedTuple):
    columns: list[Column]  # several where the words fit them alike
    distance: int = EXACT


class Lookup:
    def __init__(self, columns: Columns) -> None:
        self.columns = columns

    def named(self, text: str) -> Named:
        parts, headings = parts_of(text), self.columns.parts
        if exact := [column for column in headings if column.heading.lower() == text.lower()]:
            return Named(exact)
        if plural := [column for column in headings if f"{column.heading.lower()}s" == text.lower()]:
            return Named(plural)  # as "skus" is, though it ends as "status" does
        if not parts or not re.fullmatch(r"[\w' .-]+", text):
            return Named([])
        if same := [column for column, own in headings.items() if "".join(own) == "".join(parts)]:
            return Named(same)
        for name in dict.fromkeys(("_".join(parts), "_".join(_spelt_out(parts)))):
            roles = (role for role in self._roles if name in self._roles[role])
            if column := next(filter(None, map(self.columns.of_role, roles)), None):
                return Named([column], ROLE)
        if set(parts) <= {*self.columns.names("general")} - {"id"}:
            return Named([])
        some = [column for column, own in headings.items() if _is_part(_spelt_out(parts), _spelt_out(own))]
        # A customer is known by `customer_name` before `customer_id`, and by either before `customer_city`.
        for last in ("name", "id"):
            some = [column for column in some if headings[column] == (*parts, last)] or some
        return Named(some, PART)

    def akin(self, text: str) -> list[Column]:
        """By a short or a long form, a verb or a typo: "env", "rainfall", "signed up", "regoin"."""
        words = text.lower().split()
        if words[1:] in (["up"], ["in"], ["out"]):
            joined = _stem(words[0]) + words[1]
            return [
                it
                for it, own in self.columns.parts.items()
                if joined in "".join(map(_stem, own)) or joined in "".join(own)
            ]
        if not all(word.isalpha() and len(word) > 2 for word in words):
            return []
        parts = _spelt_out(tuple(map(singular, words)))
        return [
            column
            for column, own in self.columns.parts.items()
            for at in range(len(own) - len(parts) + 1)
            if all(map(_is_akin, parts, _spelt_out(own[at:])))
            and not (column.is_time and len(parts[0]) > len(own[at]) + 2)  # "timeout" is no time
        ]

    @cached_property
    def _roles(self) -> dict[str, list[str]]:
        roles = self.columns.names("roles")
        return {role: self.columns.names(role) for role in roles}

    @cached_property
    def _values(self) -> dict[str, dict[Column, str]]:
        found: dict[str, dict[Column, str]] = {}
        for column in self.columns.all:
            if column.type.kind in ("text", "boolean") or not column.type.is_exact:
                for cell in {cell for cell in column.cells if 0 < len(cell) <= _LONGEST_VALUE}:
                    found.setdefault(_key(cell), {})[column] = cell
        return found

    def holding(self, text: str) -> dict[Column, str]:
        """The columns that have this value, in the singular or the plural, each with its own spelling."""
        plain = text.removesuffix("'s").removesuffix("\u2019s")
        found = self._values.get(_key(text)) or self._values.get(_key(plain), {})
        # Of "Jon" and "Jons", the one that was typed.
        return {
            it: plain if plain.casefold() in map(str.casefold, it.cells) else cell
            for it, cell in found.items()
        }

    def mentioning(self, text: str) -> Iterator[tuple[Column, str]]:
        """The columns of free text that have these words, such as a log's messages."""
        columns = self.columns
        others = (
            [*map(columns.of_role, ("path", "agent", "referrer"))]
            if columns.is_log
            else [it for it in columns.all if it.type.kind == "text"]
        )
        for column in dict.fromkeys(filter(None, (columns.of_role("message"), *others))):
            for form in dict.fromkeys((text, text[: len(singular(text.lower()))])):
                count = sum(map(bool, map(word_pattern(form).search, column.cells)))
                # A plural that many messages have is what the rows are called, as "jobs" are.
                is_rare = count * 5 < len(column.cells) * 2 or column == columns.of_role("path")
                if count and (form == text or is_rare):
                    yield column, form
                    break

    def rows_called(self, word: str) -> Table | None:
        """The table whose rows this names: "order" those of `orders.csv`, or of one that `order_id` leads."""
        columns = self.columns
        if word == "error" and columns.is_log and columns.of_role("level"):
            return None  # error.log has warnings and notices too
        is_column = any(own in ((word,), (word, "name"), (word, "id")) for own in columns.parts.values())
        for table in columns.tables:
            own = {*parts_of(stem_of(table.path)), *parts_of(table.key)}
            is_alike = any(
                word in names and own.intersection(names) for names in map(columns.names, _FILE_CLASSES)
            )
            is_start = len(word) > 3 and any(each.startswith(word) for each in own)  # as of bookshelf.csv
            if word in own or (not is_column and (is_alike or is_start)):
                return table
        for column, own_parts in columns.parts.items():
            is_key = own_parts in [(word, last) for last in columns.names("identifier")]
            if is_key and column.heading == column.table.headings[0] and column.is_unique:
                return column.table
        return None


def _key(value: str) -> str:
    """The same for a singular and its plural, be that "hoodies" or "berries"."""
    return re.sub("ie$", "y", singular(value.casefold()))


def _spelt_out(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(_SHORT_FORMS.get(word, word) for word in parts)


def _is_part(parts: tuple[str, ...], whole: tuple[str, ...]) -> bool:
    return any(whole[at : at + len(parts)] == parts for at in range(len(whole)))


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=...)(ed|er|ing|e)$", "", word)
    return stem[:-1] if stem[-1] == stem[-2:-1] else stem


def _is_akin(word: str, part: str) -> bool:
    shorter, longer = sorted((word, part), key=len)
    is_form = _stem(word) == _stem(part) or word == f"{part}d"
    is_start = longer.startswith(shorter) and len(shorter) > (2 if shorter == word else 3)
    return is_form or is_start or (len(word) > 4 and bool(keyword_meant(word, {part: 1})))
