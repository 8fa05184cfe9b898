"""Tells what a column holds from its cells as people write them, and gives the SQL that reads them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ai_cli.tables import dates, numbers, sql

Kind = Literal["text", "number", "date", "timestamp", "clock", "boolean"]

_MISSING = ("", "-", "--", "\u2013", "\u2014", "?", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "\\n")
_BOOLEANS = ("true", "false")
_MOST_LOOKED_AT = 30
_NINES = str.maketrans("012345678", "9" * 9)
_LABEL_HEADING = r"(?i)version|release|section|chapter"  # 3.10 is not 3.1


class Conventions(NamedTuple):
    """How to read `1,234` and `01/02/2026`: as the user says, else by the column, else by the file."""

    given_mark: str = ""
    given_order: str = ""
    mark: str = ""
    order: str = ""


class ColumnType(NamedTuple):
    kind: Kind = "text"
    reader: str = ""  # SQL that gives the value of `cell`, or NULL if that is none
    misfits: Mapping[str, int] = {}  # the cells that are no such value, with their counts
    doubt: str = ""  # why it can't be read, if it can't
    options: tuple[str, ...] = ()  # of `ai-cli query`, each of which settles the doubt
    is_label: bool = False  # digits such as `007`, which lose something as a number
    is_plain: bool = False  # its cells are as JSON would write them
    unit: str = ""
    offsets: tuple[str, ...] = ()  # from UTC, as `+02:00`
    quick: str = ""  # as `reader`, but cheap, and only for the usual cells; their offset is the first
    order: str = ""  # of day and month: "dmy" or "mdy"

    @property
    def is_exact(self) -> bool:
        """Whether it is safe to group and match by its values, in place of its text."""
        return not (self.misfits or self.doubt or self.is_label)


TEXT = ColumnType()


def is_missing(cell: str) -> bool:
    """Whether it stands for no value, among numbers or dates."""
    return cell.lower() in _MISSING


def is_missing_sql(cell: str) -> str:
    return f"lower({cell}) IN ({', '.join(map(sql.string, _MISSING))})"


def is_number(cell: str) -> bool:
    return numbers.spelling_of(cell) is not None


def is_value(cell: str) -> bool:
    return is_number(cell) or dates.spelling_of(cell) is not None


def tally(cells: list[str]) -> Counter[str]:
    """The cells' counts. Of a long list, one cell stands for all of its shape."""
    if len(cells) <= _MOST_LOOKED_AT:
        return Counter(cells)
    examples: dict[tuple[object, ...], str] = {}
    return Counter(examples.setdefault(_shape(cell), cell) for cell in cells)


def _shape(cell: str) -> tuple[object, ...]:
    """With what tells a label, the order of day and month, and an offset."""
    offset = cell[-6:] if ":" in cell and ("+" in cell[-6:] or "-" in cell[-6:]) else ""
    is_late = re.match(r"\d+\D(1[3-9]|[23]\d)\D", cell) is not None
    return cell.translate(_NINES), cell[:1] == "0", cell[:2] > "12", is_late, offset


def shape_sql(cell: str) -> str:
    """As `tally` groups them, for a whole column."""
    nines = f"CASE WHEN regexp_matches({cell}, '\\d') THEN regexp_replace({cell}, '\\d', '9', 'g') END"
    late = f"regexp_matches({cell}, '^\\d+\\D(1[3-9]|[23]\\d)\\D')"
    return f"coalesce({nines}, left({cell}, 8)), {cell}[1] = '0', {cell}[:2] > '12', {late}"


def conventions_in(cells: Iterable[str]) -> Conventions:
    """What a file's cells show, where they agree."""
    telling = [cell for cell in dict.fromkeys(cells) if cell[:1] and not cell.isalnum() and len(cell) < 40]
    marks = {found.mark for found in map(numbers.spelling_of, telling) if found} - {"", "?"}
    orders = {found.order for found in map(dates.spelling_of, telling) if found} - {"", "?"}
    return Conventions("", "", *("".join(each) if len(each) == 1 else "" for each in (marks, orders)))


def infer(heading: str, counts: Mapping[str, int], conventions: Conventions) -> ColumnType:
    """A column has a kind if at least half of its filled cells are of it."""
    filled = {cell: count for cell, count in counts.items() if not is_missing(cell)}
    total = sum(filled.values())
    if not filled:
        return TEXT
    if all(cell.lower() in _BOOLEANS for cell in filled):
        return ColumnType("boolean", "try_cast(cell AS BOOLEAN)", is_plain=True)
    if sum(count for cell, count in filled.items() if re.search(r"\d", cell)) * 2 < total:
        return TEXT
    times = {cell: found for cell in filled if (found := dates.spelling_of(cell))}
    if sum(map(filled.__getitem__, times)) * 2 >= total:
        return _of_dates(times, {cell: filled[cell] for cell in filled.keys() - times}, conventions)
    spelt = {cell: number for cell in filled if (number := numbers.spelling_of(cell))}
    if sum(map(filled.__getitem__, spelt)) * 2 < total:
        return TEXT
    misfits = {cell: filled[cell] for cell in filled.keys() - spelt}
    if serial := dates.of_serial_numbers(heading, list(spelt)):
        return ColumnType(serial[0], serial[1], misfits, offsets=serial[2])
    found_type = _of_numbers(spelt, misfits, conventions)
    is_label = found_type.is_label or bool(re.search(_LABEL_HEADING, heading) and "." in "".join(spelt))
    return found_type._replace(is_label=is_label)


def _of_dates(
    spelt: dict[str, dates.Spelling], misfits: dict[str, int], conventions: Conventions
) -> ColumnType:
    orders = {found.order: cell for cell, found in spelt.items() if found.order}
    shown = orders.keys() - {"?"}
    order = conventions.given_order or ("".join(shown) if shown else conventions.order)
    kinds = {found.kind for found in spelt.values()}
    kind = kinds.pop() if len(kinds) == 1 else "timestamp"
    if orders and order not in ("dmy", "mdy"):
        cause = f"mixes {orders['dmy']} and {orders['mdy']}" if shown else f"has {orders['?']}"
        doubt = f"{cause}, and the day or the month could come first"
        return ColumnType(kind, doubt=doubt, options=("--dates dmy", "--dates mdy"))
    offsets = tuple(dict.fromkeys(found.offset for found in spelt.values() if found.offset))
    is_plain = kind == "date" and not any(found.format for found in spelt.values())
    reader = dates.reader(list(spelt.values()), kind, order)
    usual = next(cell for cell, found in spelt.items() if found.offset == "".join(offsets[:1]))
    quick = dates.quick_reader(usual, spelt[usual], kind, order)
    return ColumnType(kind, reader, misfits, is_plain=is_plain, offsets=offsets, quick=quick, order=order)


def _of_numbers(
    spelt: dict[str, numbers.Spelling], misfits: dict[str, int], conventions: Conventions
) -> ColumnType:
    units = {found.unit: cell for cell, found in spelt.items() if found.unit}
    if len(units) > 1 and not units.keys() <= numbers.MILLISECONDS.keys():
        first, second, *_ = units.values()
        return ColumnType("number", doubt=f"mixes units, as in {first} and {second}")
    marks = {found.mark: cell for cell, found in spelt.items() if found.mark}
    shown = marks.keys() - {"?"}
    mark = conventions.given_mark or ("".join(shown) if shown else conventions.mark)
    if mark == ".?":  # a point is a point, but a comma may be either
        mark = "" if any("," in cell for cell in spelt) else "."
    if not shown and not mark and units.keys() & {"$", "\u00a3"}:
        mark = "."
    if marks and mark not in (".", ","):
        cause = f"mixes {marks['.']} and {marks[',']}" if shown else f"has {marks['?']}"
        doubt = f"{cause}, and a point or a comma could be the decimal mark"
        return ColumnType("number", doubt=doubt, options=("--decimal point", "--decimal comma"))
    mark = mark if marks else "."
    reader, quick = numbers.readers(spelt, mark, list(units))
    return ColumnType(
        "number",
        reader,
        misfits,
        quick=quick,
        is_label=any(map(numbers.is_label, spelt)),
        is_plain=mark == "." and all(map(numbers.is_plain, spelt)),
        unit="ms" if len(units) > 1 else "".join(units),
    )
