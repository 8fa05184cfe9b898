"""CSV and TSV files: finds the separator and the header, and cuts the file into records."""

import csv
import io
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import IO

from ai_cli.tables import cells
from ai_cli.tables.formats import format_of, is_gzipped
from ai_cli.tables.table import LONGEST_ROW, Record, Settings, Table, TableError, unique
from ai_cli.tables.text import BOM

_SEPARATORS = ",;\t|"
_TELLING_ROWS = 60
TOTAL = r"(?i)\W*(grand |sub)?(totals?|sum|summe|gesamt|totaal|totale)\W*"
_FENCE = "```"
_MAY_BE_NO_ROW = re.compile(rf"{TOTAL}$|\s|{_FENCE}").match
_QUOTED = '"(?:[^"]|"")*+"'


class Delimited(Table):
    def __init__(self, path: str, settings: Settings, encoding: str, start: str) -> None:
        super().__init__(path, settings, encoding, start)
        csv.field_size_limit(LONGEST_ROW)
        lines = io.StringIO(start, newline="").readlines()
        lines = lines if self.is_whole else lines[:-1] or lines
        self.separator = _separator(lines, "\t" if format_of(path) == "tsv" else ",")
        self.usual_mark = {",": ".", ";": ""}.get(self.separator, ".?")
        self._has_quotes = True
        pieces = self._sample(lines)
        # A database's TSV has no quoting, so a quotation mark there is text.
        if self.separator == "\t" and any(self._is_misquoted(text) for text, _ in pieces if '"' in text):
            self._has_quotes = False
            pieces = self._sample(lines)
        self.header_at = _header_position([row for _, row in pieces])  # among the records
        first, *below = (row for _, row in pieces[self.header_at :])
        self.has_header = _is_header(first, below)
        self.header = first if self.has_header else None
        self._has_units = self.has_header and _has_units(below)
        self._width = max(len(_filled(row)) for row in [first, *([] if self.has_header else below)])
        while self._width < len(first) and any(len(_filled(row)) > self._width for row in below):
            self._width += 1
        self.headings = unique((first if self.has_header else [""] * self._width)[: self._width])
        records = list(self._classified(iter(pieces), self.is_whole))
        self.rows = [record.cells for record in records if record.cells is not None]
        body = pieces[self.header_at :]
        self._title_length = sum(len(text) for text, _ in pieces[: self.header_at])
        self.needs_copy = not (
            self._has_quotes
            and len(self.rows) + self.has_header == len(body)
            and all(len(row) == self._width for _, row in body)
            and not re.search(rf'(?:^|[\n{re.escape(self.separator)}]) +"|\0', start)
        )
        self.last_rows = self._read_last_rows()
        is_framed = self.header_at or any(map(_is_total, self.last_rows[-1:]))
        self.needs_trimming = bool(is_framed) or encoding != "utf-8"

    def write_trimmed(self, path: str) -> None:
        """Copies the header and the rows as UTF-8, without any title or last row of totals."""
        with (
            self.open() as source,
            open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file,
        ):
            source.read(max(self._title_length - len(self.bom), 0))
            shutil.copyfileobj(source, file)
        pieces = self._last_pieces(path)
        filled = [at for at, (_, row) in enumerate(pieces) if not _is_empty(row)]
        if filled and _is_total(pieces[filled[-1]][1]):
            self._note_left_out(pieces[filled[-1]][0])
            end = "".join(text for text, _ in pieces[filled[-1] :]).encode(errors="surrogateescape")
            os.truncate(path, os.path.getsize(path) - len(end))

    def records(self) -> Iterator[Record]:
        with self.open() as file:
            yield from self._classified(_split(file, self.separator, self._has_quotes), is_whole=True)

    def write_copy(self, file: IO[str], rows: Iterable[Record]) -> None:
        writer, blanks = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n"), [""] * self._width
        writer.writerows(((row.cells or []) + blanks)[: self._width] for row in rows)

    def raw_cells(self, record: str) -> tuple[list[str], str]:
        """A record's cells with their quotes and padding, and its line ending."""
        body, other = record.rstrip("\r\n"), f"[^{re.escape(self.separator)}]"
        if '"' not in body:
            return body.split(self.separator), record[len(body) :]
        quoted = f"{BOM}? *{_QUOTED}{other}*|" * self._has_quotes
        found = re.findall(f"({quoted}{other}*).", body + self.separator, re.DOTALL)
        return found, record[len(body) :]

    def quoted(self, cell: str, like: str = "") -> str:
        """In quotes if it needs them, or if the cell that it is `like` has them."""
        if not self._has_quotes:
            if re.search(r"[\t\r\n]", cell):
                raise TableError(f"{self.path} has no quoting, so a cell can't hold a tab or a line break")
            return cell
        return quoted(cell, self.separator, like.lstrip().startswith('"'))

    def _sample(self, lines: list[str]) -> list[tuple[str, list[str]]]:
        pieces = list(_split(lines, self.separator, self._has_quotes))
        return pieces if self.is_whole else pieces[:-1] or pieces  # the last may be cut short

    def _is_misquoted(self, record: str) -> bool:
        """Whether a cell starts with a quotation mark, and doesn't end with its match."""
        found = (cell.strip(f"{BOM} ") for cell in self.raw_cells(record)[0])
        return any(cell.startswith('"') and not re.fullmatch(_QUOTED, cell) for cell in found)

    def _classified(self, pieces: Iterator[tuple[str, list[str]]], is_whole: bool) -> Iterator[Record]:
        held: list[Record] = []  # totals and footnotes are such only if no other row follows
        first_row, is_apart = self.header_at + self.has_header + self._has_units, False
        for number, (text, row) in enumerate(pieces):
            if not held and number > first_row and self._is_usual(text, row):
                yield Record(text, row)
                continue
            if number < first_row or _is_empty(row) or (row == self.header and len(row) > 1):
                held.append(Record(text))
                is_apart = number > first_row
                continue
            self._check(number, text, row)
            is_footnote = is_apart and len(row) == 1 < self._width
            is_apart = is_footnote or (number > first_row and _is_total(row))
            if held and not is_footnote:
                yield from held
                held = []
            if is_apart:
                held.append(Record(text, row))
            else:
                yield Record(text, row)
        for record in held:
            if record.cells is not None and is_whole:
                self._note_left_out(record.text)
            yield Record(record.text) if is_whole else record
        if self._has_units:
            self.note(f"the row below the header of {self.path} holds units, and is left out")

    def _is_usual(self, text: str, row: list[str]) -> bool:
        """Whether it is a row beyond doubt, which is quick to tell."""
        is_even = len(row) == self._width and ('"' not in text or "\n" not in "".join(row))
        return is_even and row[0] > "!" and row != self.header and not _MAY_BE_NO_ROW(row[0])

    def _check(self, number: int, text: str, row: list[str]) -> None:
        if len(row) > self._width and len(_filled(row)) > self._width:
            raise TableError(
                f"row {number + 1} of {self.path} has {len(_filled(row))} cells, and the header has"
                f" {self._width}; a cell with the separator in it needs quotes: {text.strip()[:80]}"
            )
        # A stray quotation mark would swallow the rows below it.
        if '"' in text and "\n" in "".join(row) and self._is_misquoted(text):
            raise TableError(f"row {number + 1} of {self.path} has a quotation mark that is never closed")

    def _note_left_out(self, line: str) -> None:
        self.note(f"this line below the rows of {self.path} is left out: {line.strip()[:80]}")

    def _read_last_rows(self) -> list[list[str]]:
        if self.is_whole or is_gzipped(self.path):
            return []
        return [row for _, row in self._last_pieces(self.path) if not _is_empty(row)]

    def _last_pieces(self, path: str) -> list[tuple[str, list[str]]]:
        with open(path, "rb") as file:
            file.seek(max(os.path.getsize(path) - 4096, 0))
            end = io.StringIO(file.read().decode(errors="surrogateescape"), newline="")
        return list(_split(end.readlines()[1:], self.separator))


def quoted(cell: str, separator: str, is_forced: bool = False) -> str:
    is_needed = is_forced or not set(cell).isdisjoint(f'{separator}"\r\n')
    return '"' + cell.replace('"', '""') + '"' if is_needed else cell


def _split(lines: Iterable[str], separator: str, has_quotes: bool = True) -> Iterator[tuple[str, list[str]]]:
    """Each record's text, and its cells."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line.removeprefix(BOM).replace("\0", "")

    quote = '"' if has_quotes else None
    try:
        for row in csv.reader(remembered(), delimiter=separator, quotechar=quote, skipinitialspace=True):
            yield "".join(taken), row
            taken.clear()
    except csv.Error as error:
        raise TableError(f"a quotation mark is never closed, or a cell is too long: {error}") from None


def _separator(lines: list[str], usual: str) -> str:
    """The one that a `sep=` line names, or else the one that gives most rows the same number of cells."""
    if named := re.match(rf'(?i){BOM}?"?sep=(.)', lines[0]):
        return named[1]

    def evenness(separator: str) -> tuple[int, bool, int]:
        rows = (row for _, row in _split(lines[:_TELLING_ROWS], separator))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (0, 0)
        # A comma is in many a number and text, so it wins no tie.
        return count, separator != ",", width

    best = max(_SEPARATORS, key=evenness)
    filled = [line for line in lines[:_TELLING_ROWS] if line.strip()]
    is_rare = evenness(best)[0] * 2 <= len(filled) and best not in filled[0]
    if best == "," and "," not in filled[0] and all(cells.is_number(line.strip()) for line in filled[1:]):
        return ";"  # one column, with decimal commas
    return usual if is_rare or not evenness(best)[0] else best


def _filled(row: list[str]) -> list[str]:
    """Without the empty cells at its end."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def _is_empty(row: list[str]) -> bool:
    return not "".join(row).strip() or (len(row) == 1 and row[0].startswith(_FENCE))


def _is_total(row: list[str]) -> bool:
    first = next(cell for cell in row if cell.strip())
    if len(first) > 16 or not re.fullmatch(TOTAL, first):
        return False
    others = [cell.strip() for cell in row if cell.strip()][1:]
    return bool(others) and all(map(cells.is_number, others))


def _header_position(rows: list[list[str]]) -> int:
    """That of the first record that is no `sep=` line, title, detail of the export or row of group names."""
    filled = [at for at, row in enumerate(rows[:_TELLING_ROWS]) if not _is_empty(row)] or [0]
    counts = {at: sum(bool(cell.strip()) for cell in rows[at]) for at in filled}
    usual = Counter(len(rows[at]) for at in reversed(filled)).most_common(1)[0][0]
    for at in filled[:-1]:
        fuller = next((later for later in filled if later > at and counts[later] > counts[at]), None)
        if rows[at][0].lower().startswith("sep=") or (fuller and len(rows[at]) == 1 < usual):
            continue
        if at == filled[0] and _is_set_apart(rows[at : at + _TELLING_ROWS]):
            continue
        # Anything else gives way only to a fuller row that looks like a header.
        if not (fuller and _is_all_text(rows[fuller])):
            return at
        is_apart = any(map(_is_empty, rows[at:fuller])) or len(rows[at]) < usual
        is_above_values = _has_values(rows[fuller + 1 : fuller + 2]) and not any(
            len(_filled(row)) == usual and _has_values([row]) for row in rows[at:fuller]
        )
        if not (is_apart or is_above_values):
            return at
    return filled[-1]


def _is_set_apart(rows: list[list[str]]) -> bool:
    """Whether the first is a title such as `Sales, 2026`, with empty rows between it and a header."""
    at = next((at for at, row in enumerate(rows) if at and not _is_empty(row)), 0)
    is_header = not any(cells.is_missing(cell.strip()) or cells.is_value(cell.strip()) for cell in rows[at])
    return at > 1 and is_header and _has_values(rows[at + 1 : at + 2]) and _has_values(rows[:1])


def _is_all_text(row: list[str]) -> bool:
    return not any(cells.is_value(cell.strip()) for cell in row)


def _has_values(rows: list[list[str]]) -> bool:
    return bool(rows) and not all(map(_is_all_text, rows))


def _is_header(first: list[str], below: list[list[str]]) -> bool:
    """Not if it has numbers or dates just where the next rows have them. Years in a row are headings."""
    values = {at for at, cell in enumerate(first) if cells.is_value(cell.strip())}
    years = [int(first[at]) for at in sorted(values) if re.fullmatch(r"(19|20)\d\d", first[at].strip())]
    if not values or (len(years) == len(values) > 1 and all(b - a in (1, -1) for a, b in pairwise(years))):
        return True
    later = {at for row in below[:5] for at, cell in enumerate(row) if cells.is_value(cell.strip())}
    return any(first[at].strip() for at in later - values if at < len(first))


def _has_units(below: list[list[str]]) -> bool:
    """Whether the first row has only short words, and those only above numbers."""
    if len(below) < 3 or _is_empty(below[0]):
        return False
    units = {at: cell.strip() for at, cell in enumerate(below[0]) if cell.strip("- ")}
    return (
        bool(units)
        and all(
            len(unit) <= 12
            and not (cells.is_value(unit) or cells.is_missing(unit))
            and all(at < len(row) and cells.is_value(row[at].strip()) for row in below[1:3])
            for at, unit in units.items()
        )
        and len(below[0]) > 1
    )
