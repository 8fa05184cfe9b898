"""Dates and times as people and programs write them."""

import re
from datetime import datetime
from typing import Literal, NamedTuple

from ai_cli.tables import sql

Kind = Literal["date", "timestamp", "clock"]

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d{1,9})?)?( ?[AaPp][Mm])?"
_OFFSET = r" ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
# What is left of a cell, with letters for its numbers (n, or Y for four digits), month (b) and weekday (a).
_LAYOUTS = r"(a,? )?(Y[-/.]n[-/.]n|n[-/.]n[-/.][Yn]|n[-/ ]b,?[-/ ][Yn]|b\.? +n,? Y|Y[-/ ]b[-/ ]n)"
_CTIME = r"[A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d(\.\d+)? \d{4}"
_TIME_HEADING = r"(?i)(^|[^a-z])(date|time|timestamp|ts|epoch)$|[a-z](Date|Time|At)$|_at$"
_TYPES = {"date": "DATE", "timestamp": "TIMESTAMP", "clock": "TIME"}


class Spelling(NamedTuple):
    kind: Kind
    format: str  # for strptime, with `{a}` and `{b}` for a day and a month in either order; "" for ISO 8601
    order: str = ""  # of those two: "dmy", "mdy", or "?" if the cell doesn't tell
    offset: str = ""


def spelling_of(cell: str) -> Spelling | None:
    if not 3 < len(cell) < 48 or cell.isalpha():
        return None
    if cell[0].isalpha() and (ctime := re.fullmatch(_CTIME, cell)):
        return Spelling("timestamp", f"%a %b %d %H:%M:%S{'.%n' * bool(ctime[1])} %Y")
    zone = re.search(_OFFSET, cell) if ":" in cell else None
    offset = _as_offset(zone[1]) if zone else ""
    cell = cell[: zone.start()] if zone else cell
    if re.fullmatch(_ISO, cell):
        return Spelling("timestamp" if ":" in cell else "date", "", offset=offset) if _is_real(cell) else None
    clock = re.search(rf"(^|,? +|T|(?<=\d{{4}}):){_CLOCK}$", cell) if ":" in cell else None
    time = clock[1] + _clock_format(*clock.groups()[1:]) if clock else ""
    day = cell[: clock.start()] if clock else cell
    if not day:
        return Spelling("clock", time) if not offset and int(cell.partition(":")[0]) < 24 else None
    found = _day_format(day)
    return found and Spelling("timestamp" if clock else "date", found[0] + time, found[1], offset)


def iso_of(cell: str, order: str) -> str:
    """The cell's date and time in ISO 8601, without an offset. Empty if it has no date."""
    if not (spelt := spelling_of(cell)) or spelt.kind == "clock":
        return ""
    cell = re.sub(_OFFSET, "", cell) if spelt.offset else cell
    try:
        form = _in_order(spelt, order).replace("%n", "%f")
        return datetime.strptime(cell, form).isoformat() if form else cell
    except ValueError:
        return ""


def _is_real(cell: str) -> bool:
    return "01" <= cell[5:7] <= "12" and "01" <= cell[8:10] <= "31"


def _as_offset(zone: str) -> str:
    digits = zone[1:].replace(":", "") + "00"
    return f"{zone[0]}{digits[:2]}:{digits[2:4]}" if zone[0] in "+-" else "+00:00"


def _clock_format(seconds: str | None, fraction: str | None, half: str | None) -> str:
    ending = (":%S" if seconds else "") + (f"{fraction[0]}%n" if fraction else "")
    return f"%I:%M{ending}{half[:-2]}%p" if half else f"%H:%M{ending}"


def _day_format(day: str) -> tuple[str, str] | None:
    """The format of a date without its time, and the order that it shows."""
    pieces = re.findall(r"\d+|[A-Za-z]+|.", day)
    codes = list(map(_code, pieces))
    layout = "".join(code[-1].lower() if code in ("%B", "%A") else code[-1] for code in codes)
    if not re.fullmatch(_LAYOUTS, layout):
        return None
    numbers = [int(piece) for piece, code in zip(pieces, codes, strict=True) if code == "n"]
    if layout.lstrip("a, ")[0] == "Y":
        fields, order = ["%d"] if "b" in layout else ["%m", "%d"], ""
    elif "b" in layout:
        fields, order = ["%d", "%y"], ""
    else:
        # Points are Europe's, where the day comes first. With a short year they are a version's, too.
        if min(numbers[:2]) not in range(1, 13) or max(numbers[:2]) > 31 or ("." in day and len(day) < 8):
            return None
        order = "dmy" if numbers[0] > 12 or "." in day else "mdy" if numbers[1] > 12 else "?"
        fields = ["{a}", "{b}", "%y"]
    return "".join(fields.pop(0) if code == "n" else code for code in codes), order


def _code(piece: str) -> str:
    if piece.isdecimal():
        return {1: "n", 2: "n", 4: "%Y"}.get(len(piece), "?")
    for names, short, full in ((_MONTHS, "%b", "%B"), (_DAYS, "%a", "%A")):
        for name in names.split():
            if piece.lower() in (name[:3], name):
                return short if len(piece) == 3 else full
    return "?" if piece.isalpha() else piece


def reader(spelt: list[Spelling], kind: Kind, order: str) -> str:
    """SQL for the value of `cell` as its clock reads, or NULL where it is unlike these."""
    # `%Y` would take a year of two digits as it stands, so `%y` is tried first.
    formats = sorted({_in_order(found, order) for found in spelt} - {""}, key=lambda it: "%y" not in it)
    cell = f"regexp_replace(cell, '(:[^ ]*?( ?[AaPp][Mm])?){_OFFSET}', '\\1')"
    cell = cell if any(found.offset for found in spelt) else "cell"
    ways = [f"try_strptime({cell}, {sql.strings(formats)})"] if formats else []
    if not all(found.format for found in spelt):
        iso = _ISO if kind == "timestamp" else _ISO.partition("(")[0]
        ways.insert(0, f"CASE WHEN regexp_full_match({cell}, '{iso}') THEN try_cast({cell} AS TIMESTAMP) END")
    value = f"CAST(coalesce({', '.join(ways)}) AS {_TYPES[kind]})"
    return f"CASE WHEN year({value}) > 999 THEN {value} END" if formats and kind != "clock" else value


def quick_reader(example: str, spelt: Spelling, kind: Kind, order: str) -> str:
    """As `reader`, for the cells that have this one's shape and offset. It needs no regular expression."""
    body = re.sub(_OFFSET, "", example) if spelt.offset else example
    zone = example[len(body) :]
    if spelt.format:
        value = f"try_strptime(cell, {sql.string(_in_order(spelt, order) + zone)})"
    else:
        value = f"left(cell, {len(body)})" if zone else "cell"
    shape = re.sub(r"[0-9A-Za-z]", "_", body) + zone
    return f"try_cast(CASE WHEN cell LIKE {sql.string(shape)} THEN {value} END AS {_TYPES[kind]})"


def _in_order(spelt: Spelling, order: str) -> str:
    a, b = ("%m", "%d") if order == "mdy" else ("%d", "%m")
    return spelt.format.format(a=a, b=b)


def _minutes_of(offset: str) -> int:
    return (int(offset[1:3]) * 60 + int(offset[4:])) * (-1 if offset[0] == "-" else 1)


def shifted(value: str, to: str) -> str:
    """SQL for a time as the clock at one offset reads it, whatever offset its `cell` has."""
    zone = r"regexp_extract(cell, ':\d\d[^-+]*([-+])(\d\d):?(\d\d)?$', {})"
    sign, hours, minutes = (zone.format(group) for group in (1, 2, 3))
    own = f"try_cast({sign} || {hours} AS INT) * 60 + coalesce(try_cast({sign} || {minutes} AS INT), 0)"
    is_utc = "regexp_matches(cell, '(Z|UTC|GMT|^[0-9.]+)$')"
    return f"{value} + to_minutes(coalesce({_minutes_of(to)} - CASE WHEN {is_utc} THEN 0 ELSE {own} END, 0))"


def of_serial_numbers(heading: str, cells: list[str]) -> tuple[Kind, str, tuple[str, ...]] | None:
    """The kind, reader and offsets of times that are counted: Unix time, or a spreadsheet's days."""
    if not re.search(_TIME_HEADING, heading):
        return None
    for digits, scale in ((r"[12]\d{9}(\.\d+)?", "1e6"), (r"[12]\d{12}", "1e3")):
        if all(re.fullmatch(digits, cell) for cell in cells):
            value = f"make_timestamp(CAST(CAST(cell AS DOUBLE) * {scale} AS BIGINT))"
            return "timestamp", f"CASE WHEN regexp_full_match(cell, '{digits}') THEN {value} END", ("+00:00",)
    if heading.lower().endswith("date") and all(re.fullmatch(r"[2-5]\d{4}", cell) for cell in cells):
        day = "DATE '1899-12-30' + CAST(cell AS INT)"
        return "date", rf"CASE WHEN regexp_full_match(cell, '[2-5]\d{{4}}') THEN {day} END", ()
    return None
