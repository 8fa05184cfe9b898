"""Draws a query's result on a terminal: aligned columns, and bars beside figures over time."""

import csv
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ai_cli.tables.cells import is_number
from ai_cli.tables.execution import Shown
from ai_cli.tables.selections import Column
from ai_cli.ui.screen import Screen, Span

_MEASURED_ROWS = 5000
_NARROWEST_TEXT = 20
_WIDEST_BAR, _NARROWEST_BAR = 40, 5
_EIGHTHS = " \u258f\u258e\u258d\u258c\u258b\u258a\u2589"
_BLOCK = "\u2588"
_DECIMALS = 4  # of a computed fraction such as an average; a pipe gets them all
_PERIODS = (
    "second", "minute", "hour", "day", "weekday", "dayname", "date", "week", "month", "monthname", "quarter",
    "year", "strftime",
)  # fmt: skip
_NUMBER_TYPES = r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)"


def draw(screen: Screen, shown: Shown, is_table: bool) -> None:
    with open(shown.path, encoding="utf-8", newline="") as file:
        if not is_table or shown.style.format == "log":
            for line in file:
                screen.line_with_tabs(line.rstrip("\r\n"))
            return
        rows = (row or [""] for row in csv.reader(file))
        headings = next(rows) if shown.style.has_header else []
        _draw_table(screen, headings, shown.columns, (_cells(screen, row, shown.columns) for row in rows))


def _cells(screen: Screen, row: list[str], columns: list[Column]) -> list[str]:
    return [
        _rounded(cell) if column.value_type == "DOUBLE" else screen.writable(cell)
        for cell, column in zip(row, columns, strict=True)
    ]


def _rounded(number: str) -> str:
    whole, _, fraction = number.partition(".")
    zeros = len(fraction) - len(fraction.lstrip("0")) if whole in ("0", "-0") else 0
    if len(fraction) <= _DECIMALS + zeros + 2:
        return number
    return f"{float(number):.{_DECIMALS + zeros}f}".rstrip("0").rstrip(".")


def _draw_table(
    screen: Screen, headings: list[str], columns: list[Column], rows: Iterator[list[str]]
) -> None:
    first = list(islice(rows, _MEASURED_ROWS))
    by_column = [[row[at] for row in first] for at in range(len(columns))]
    are_numbers = [_is_numeric(column, cells) for column, cells in zip(columns, by_column, strict=True)]
    decimals = [
        max((len(cell.partition(".")[2]) for cell in cells), default=0) * _has_type(column)
        for column, cells in zip(columns, by_column, strict=True)
    ]

    def padded(row: list[str]) -> list[str]:
        return [_with_decimals(cell, places) for cell, places in zip(row, decimals, strict=True)]

    headings = list(map(screen.writable, headings))
    widths = [
        max(map(_width, cells))
        for cells in zip(*map(padded, first), *[headings] * bool(headings), strict=True)
    ]

    whole = widths
    widths = _fitted(widths, are_numbers) if screen.is_live and len(widths) > 1 else widths

    def line(row: list[str]) -> str:
        row = [
            cell if width == full else _cut(cell, width)
            for cell, width, full in zip(row, widths, whole, strict=True)
        ]
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, are_numbers, strict=True)
        return "  ".join(gap + cell if is_it else cell + gap for cell, gap, is_it in cells).rstrip()

    if headings:
        screen.line(Span(line(headings), "bold"))
    room = min(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) - 1, _WIDEST_BAR)
    is_series = _is_series(columns) and 1 < len(first) < _MEASURED_ROWS and room >= _NARROWEST_BAR
    bars = _bars(by_column[-1], room, screen.writable(_EIGHTHS) == _EIGHTHS) if is_series else []
    for at, row in enumerate(chain(first, rows)):
        screen.line(line(padded(row)), *(("  ", Span(bars[at], "dim")) if bars and bars[at] else ()))
    if not first:
        screen.line(Span("no rows", "dim"))
    elif widths != whole:
        screen.line(Span("long cells are cut to fit; --format csv shows them whole", "dim"))


def _fitted(widths: list[int], are_numbers: list[bool]) -> list[int]:
    """With the widest text narrowed, if the table then fits the terminal."""
    room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
    for most in range(min(max(widths, default=0), room), _NARROWEST_TEXT - 1, -1):
        fitted = [
            width if is_number else min(width, most)
            for width, is_number in zip(widths, are_numbers, strict=True)
        ]
        if sum(fitted) <= room:
            return fitted
    return widths


def _cut(cell: str, width: int) -> str:
    if _width(cell) <= width:
        return cell
    kept = cell[: width - 3]
    while _width(kept) > width - 3:
        kept = kept[:-1]
    return f"{kept}..."


def _with_decimals(cell: str, decimals: int) -> str:
    if not (decimals and re.fullmatch(r"-?[\d.]+", cell)):
        return cell
    whole, _, fraction = cell.partition(".")
    return f"{whole}.{fraction.ljust(decimals, '0')}"


def _is_numeric(column: Column, cells: list[str]) -> bool:
    if column.value_type == "VARCHAR":
        return any(cells) and all(is_number(cell) for cell in cells[:100] if cell)
    return _has_type(column)


def _has_type(column: Column) -> bool:
    """Whether it is of numbers, and not of text that looks so."""
    return bool(re.fullmatch(_NUMBER_TYPES, column.value_type))


def _is_series(columns: list[Column]) -> bool:
    """A time, and a figure that was computed for it."""
    first, last = columns[0], columns[-1]
    is_time = first.type.startswith(("DATE", "TIME")) or first.heading.lower().partition("(")[0] in _PERIODS
    return 1 < len(columns) <= 3 and is_time and _has_type(last) and not last.is_stored


def _bars(cells: Iterable[str], room: int, has_blocks: bool) -> list[str]:
    values = [float(cell) if re.fullmatch(r"[\d.]+", cell) else 0 for cell in cells]
    lengths = [max(round(value / max(values) * room * 8), 1) if value else 0 for value in values]
    if not has_blocks:
        return ["#" * -(-length // 8) for length in lengths]
    return [(_BLOCK * (length // 8) + _EIGHTHS[length % 8]).rstrip() for length in lengths]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
