"""JSON as a table: an array of objects, an object that holds one such array, or one object after another."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from ai_cli.tables.formats import format_of
from ai_cli.tables.table import LONGEST_ROW, SAMPLE, Record, Settings, Table, TableError
from ai_cli.tables.text import BOM

# Numbers stay as they are written.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_GAP = re.compile(rf"[\s{BOM}]*")
_LINE_END = re.compile(r"[ \t]*(\r\n?|\n)")
_ROWS = re.compile(r"\[\s*\{")
_BLOCK = 1 << 16
_DEEPEST = 3  # levels of objects whose keys are columns


class JsonRows(Table):
    """A key of a nested object has a heading such as `address.city`."""

    def __init__(self, path: str, settings: Settings, encoding: str, start: str) -> None:
        super().__init__(path, settings, encoding, start)
        start = start.removeprefix(BOM)
        self.key = ""  # of the array, in an object that holds it
        self._first = _after_gap(start, 0)
        self._is_array = start[self._first] == "["
        if self._is_array:
            self._first += 1
        elif format_of(path) != "jsonl":
            self._find_array(start)
        self._between = ","
        self.nested: set[str] = set()
        items = self._sample()
        self.headings = list(dict.fromkeys(key for item in items for key in item))
        self.rows = [[item.get(key, "") for key in self.headings] for item in items]
        self.needs_copy = bool(self.key or self.bom) or self.newline == "\r"
        if not self.headings:
            raise TableError(f"{path} has no rows")

    def between(self, row: str) -> str:
        return self._between if self._is_array else super().between(row)

    def records(self) -> Iterator[Record]:
        """A row's cells are its keys. The commas between an array's items are left to `between`."""
        for at, (gap, text, item) in enumerate(self._items()):
            if gap and not (self._is_array and at and text):
                yield Record(gap)
            if text:
                yield Record(text, list(item))

    def write_copy(self, file: IO[str], rows: Iterable[Record]) -> None:
        """Keys that differ only in case are one column."""
        spellings: dict[str, str] = {}
        keys: list[str] = []  # of the last row that needed no change

        def respelt(row: Record) -> Record:
            if row.cells == keys:
                return row
            text = row.text
            for key in row.cells or ():
                if (first := spellings.setdefault(key.lower(), key or "column1")) != key:
                    old, new = (json.dumps(it, ensure_ascii=False) for it in (key, first))
                    text = new.join(re.split(rf"{re.escape(old)}(?=\s*:)", text, maxsplit=1))
            if text == row.text:
                keys[:] = row.cells or ()
            return Record(text, row.cells)

        super().write_copy(file, map(respelt, rows))

    def _sample(self) -> list[dict[str, str]]:
        items: list[dict[str, str]] = []
        length = 0
        for gap, text, item in self._items():
            if not text or length > SAMPLE:
                break
            if len(items) == 1:
                self._between = gap
            items.append(dict(self._flat(item)))
            length += len(text)
        return items

    def _find_array(self, start: str) -> None:
        """Goes to the array of objects in a file that is a single object, if it has just one."""
        arrays: list[tuple[str, int]] = []
        with suppress(ValueError, RecursionError):  # the sample may end within the object
            arrays.extend(_arrays_in(start, self._first))
            if start[_DECODER.raw_decode(start, self._first)[1] :].strip():
                return
        if len(arrays) == 1:
            (self.key, self._first), self._is_array = arrays[0], True
        elif arrays:
            self.note(
                f"{self.path} is one row, since it has several arrays; unnest({arrays[0][0]}) opens one"
            )

    def _items(self) -> Iterator[tuple[str, str, dict[str, object]]]:
        """What stands before each item, its text and its value. Last comes what stands after them all."""
        with self.open() as file:
            text, done, at, lines, is_all = file.read(self._first), 0, self._first, 1, False
            while True:
                try:
                    found = self._item_at(text, at, is_all)
                except ValueError as error:
                    if is_all or len(text) - done > LONGEST_ROW:
                        raise self._invalid(error, lines) from None
                    more = file.read(max(_BLOCK, len(text) - done))
                    lines += text.count("\n", 0, done)
                    text, done, at, is_all = text[done:] + more, 0, at - done, not more
                    continue
                if not found:
                    break
                begin, end, item = found
                yield text[done:begin], text[begin:end], item
                done = at = end
            yield self._checked_end(text[done:] + file.read()), "", {}

    def _item_at(self, text: str, at: int, is_all: bool) -> tuple[int, int, dict[str, object]] | None:
        """None after the last. Raises `ValueError` where the text is invalid, or may be cut short."""
        at = _after_gap(text, at)
        at = _after_gap(text, at + 1) if self._is_array and text.startswith(",", at) else at
        if text.startswith("]", at) if self._is_array else is_all and at == len(text):
            return None
        try:
            item, end = _DECODER.raw_decode(text, at)
        except RecursionError:
            raise TableError(f"{self.path} is nested too deeply") from None
        if not isinstance(item, dict):
            raise TableError(
                f"{self.path} is not a table, since this item is not an object: {text[at:end][:40]}"
            )
        if not is_all and _after_gap(text, end) == len(text):
            raise ValueError("its line may go on")
        ending = None if self._is_array else _LINE_END.match(text, end)
        return at, ending.end() if ending else end, item

    def _invalid(self, error: ValueError, first_line: int) -> TableError:
        if isinstance(error, json.JSONDecodeError):
            return TableError(
                f"{self.path} is not valid JSON at line {first_line + error.lineno - 1}: {error.msg}"
            )
        return TableError(f"{self.path} has an item that is too long")

    def _checked_end(self, text: str) -> str:
        others = text.partition("]")[2]
        if others.strip() and not self.key:
            raise TableError(f"{self.path} goes on after its array: {others.strip()[:40]}")
        if _ROWS.search(others):
            self.note(f"the rows of {self.path} are those of {self.key}, and its other arrays are left out")
        return text

    def _flat(self, item: dict[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
        for key, value in item.items():
            if prefix or isinstance(value, dict | list):
                self.nested.add(prefix + key)
            if isinstance(value, dict) and prefix.count(".") < _DEEPEST - 1:
                yield from self._flat(value, f"{prefix}{key}.")
            else:
                yield prefix + key, value if isinstance(value, str) else _as_text(value)


def _as_text(value: object) -> str:
    return "" if value is None else json.dumps(value)


def _after_gap(text: str, at: int) -> int:
    found = _GAP.match(text, at)
    return found.end() if found else at


def _arrays_in(text: str, at: int) -> Iterator[tuple[str, int]]:
    """The key and the inside of each array of objects, in the object here and in those within it."""
    while text[at : at + 1] in ("{", ",") and text.startswith('"', at := _after_gap(text, at + 1)):
        key, at = _DECODER.raw_decode(text, at)
        at = _after_gap(text, _after_gap(text, at) + 1)
        if _ROWS.match(text, at):
            yield key, at + 1
        yield from _arrays_in(text, at)
        at = _after_gap(text, _DECODER.raw_decode(text, at)[1])
