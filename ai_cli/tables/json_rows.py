"""JSON as a table: an array of objects, an object that holds one such array, or one object after another."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.tables.table import Record, Settings, Table, TableError
from ai_cli.tables.text import BOM

# Numbers stay as they are written.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_GAP = re.compile(rf"[\s{BOM}]*")
_LINE_END = re.compile(r"[ \t]*(\r\n?|\n)")
_DEEPEST = 3  # levels of objects whose keys are columns


class JsonRows(Table):
    """A key of a nested object has a heading such as `address.city`."""

    def __init__(self, path: str, settings: Settings, encoding: str, start: str) -> None:
        super().__init__(path, settings, encoding, start)
        self.key = ""  # of the array, in an object that holds it
        self._first = _after_gap(start, 0)
        self._is_array = start[self._first] == "["
        if self._is_array:
            self._first += 1
        else:
            self._find_array(start)
        self._between = ","
        items: list[dict[str, str]] = []
        self.nested: set[str] = set()
        try:
            for begin, end, item in self._items(start):
                if len(items) == 1:
                    self._between = start[len(start[:begin].rstrip().removesuffix(",").rstrip()) : begin]
                items.append(dict(self._flat(item, start[begin:end])))
        except TableError:
            if self.is_whole or not items:
                raise
        self.headings = list(dict.fromkeys(key for item in items for key in item))
        self.rows = [[item.get(key, "") for key in self.headings] for item in items]
        self.needs_copy = bool(self.key) or start.startswith(BOM) or self.newline == "\r"
        if not self.headings:
            raise TableError(f"{path} has no rows")

    def between(self, row: str) -> str:
        return self._between if self._is_array else super().between(row)

    def records(self) -> Iterator[Record]:
        """The commas between an array's items are left to `between`."""
        with self.open() as file:
            text = file.read()
        done = 0
        for begin, end, _ in self._items(text):
            if not self._is_array and (ending := _LINE_END.match(text, end)):
                end = ending.end()
            if begin > done and not (self._is_array and done):
                yield Record(text[done:begin])
            yield Record(text[begin:end], [])
            done = end
        yield Record(text[done:])

    def _find_array(self, start: str) -> None:
        """Goes to the array of objects in a file that is a single object, if it has just one."""
        with suppress(ValueError, RecursionError):
            whole, end = _DECODER.raw_decode(start, self._first)
            arrays = [key for key, it in whole.items() if _is_rows(it)] if isinstance(whole, dict) else []
            if start[end:].strip() or len(arrays) != 1:
                return
        at = self._first
        with suppress(ValueError, RecursionError):
            while start[at : at + 1] in ("{", ","):
                key, at = _DECODER.raw_decode(start, _after_gap(start, at + 1))
                at = _after_gap(start, _after_gap(start, at) + 1)
                if re.compile(r"\[\s*\{").match(start, at):
                    self.key, self._first, self._is_array = key, at + 1, True
                    return
                at = _after_gap(start, _DECODER.raw_decode(start, at)[1])

    def _items(self, text: str) -> Iterator[tuple[int, int, object]]:
        at = _after_gap(text, self._first)
        while not text.startswith("]", at) if self._is_array else at < len(text):
            try:
                item, end = _DECODER.raw_decode(text, at)
            except (json.JSONDecodeError, RecursionError) as error:
                raise TableError(f"{self.path} is not valid JSON: {error}") from None
            yield at, end, item
            at = _after_gap(text, end)
            at = _after_gap(text, at + 1) if self._is_array and text.startswith(",", at) else at

    def _flat(self, item: object, text: str, prefix: str = "") -> Iterator[tuple[str, str]]:
        if not isinstance(item, dict):
            raise TableError(f"{self.path} is no table, as it has an item that is no object: {text[:40]}")
        for key, value in item.items():
            if prefix or isinstance(value, dict | list):
                self.nested.add(prefix + key)
            if isinstance(value, dict) and prefix.count(".") < _DEEPEST - 1:
                yield from self._flat(value, text, f"{prefix}{key}.")
            else:
                yield prefix + key, value if isinstance(value, str) else _as_text(value)


def _as_text(value: object) -> str:
    return "" if value is None else json.dumps(value)


def _after_gap(text: str, at: int) -> int:
    found = _GAP.match(text, at)
    return found.end() if found else at


def _is_rows(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
