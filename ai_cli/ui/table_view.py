"""Draws a query's result on a terminal: aligned columns, and bars beside figures over time."""

import csv
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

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


class _Layout(NamedTuple):
    """How one column is drawn."""

    at: int
    width: int
    decimals: int
    is_number: bool
    is_cut: bool = False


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
    headings = list(map(screen.writable, headings))
    layouts = [_layout(at, column, first, headings) for at, column in enumerate(columns)]
    room, is_measured = shutil.get_terminal_size().columns, len(first) < _MEASURED_ROWS
    blocks = _fitted(layouts, room, may_split=is_measured) if screen.is_live and layouts[1:] else [layouts]
    bar_room = min(room - _span(blocks[0]) - 3, _WIDEST_BAR)
    is_series = _is_series(columns) and len(first) > 1 and is_measured and not blocks[1:]
    has_bars = is_series and bar_room >= _NARROWEST_BAR
    has_blocks = screen.writable(_EIGHTHS) == _EIGHTHS
    bars = _bars((row[-1] for row in first), bar_room, has_blocks) if has_bars else []
    for block in blocks:
        if block is not blocks[0]:
            screen.line("")
        if headings:
            screen.line(Span(_line([it._replace(decimals=0) for it in block], headings), "bold"))
        for at, row in enumerate(chain(first, rows)):
            screen.line(_line(block, row), *(("  ", Span(bars[at], "dim")) if bars and bars[at] else ()))
    if not first:
        screen.line(Span("no rows", "dim"))
    elif any(layout.is_cut for block in blocks for layout in block):
        screen.line(Span("long cells are cut to fit; --format csv shows them whole", "dim"))


def _layout(at: int, column: Column, rows: list[list[str]], headings: list[str]) -> _Layout:
    cells = [row[at] for row in rows]
    decimals = max((len(cell.partition(".")[2]) for cell in cells), default=0) * _has_type(column)
    texts = [*(_with_decimals(cell, decimals) for cell in cells), *headings[at : at + 1]]
    return _Layout(at, max(map(_width, texts), default=0), decimals, _is_numeric(column, cells))


def _line(layouts: list[_Layout], row: list[str]) -> str:
    cells = []
    for layout in layouts:
        cell = _with_decimals(row[layout.at], layout.decimals)
        cell = _cut(cell, layout.width) if layout.is_cut else cell
        gap = " " * (layout.width - _width(cell))
        cells.append(gap + cell if layout.is_number else cell + gap)
    return "  ".join(cells).rstrip()


def _span(layouts: list[_Layout]) -> int:
    return sum(layout.width + 2 for layout in layouts) - 2


def _narrowed(layouts: list[_Layout], most: int) -> list[_Layout]:
    return [
        it if it.is_number or it.width <= most else it._replace(width=most, is_cut=True) for it in layouts
    ]


def _fitted(layouts: list[_Layout], room: int, may_split: bool) -> list[list[_Layout]]:
    """The table with its widest text narrowed, or else in blocks of columns that each repeat the first."""
    for most in range(room, _NARROWEST_TEXT - 1, -1):
        if _span(narrowed := _narrowed(layouts, most)) <= room:
            return [narrowed]
    if not may_split:
        return [layouts]
    key, *others = _narrowed(layouts, max(room // 2 - 1, _NARROWEST_TEXT))
    blocks = [[key]]
    for layout in others:
        if blocks[-1][1:] and _span([*blocks[-1], layout]) > room:
            blocks.append([key])
        blocks[-1].append(layout)
    return blocks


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
