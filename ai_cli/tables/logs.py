"""Log files, each line of which is a row, by the formats of `logs.toml`."""

import os
import re
import time
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from ai_cli.tables.table import Record, Settings, Table, TableError, unique
from ai_cli.tables.text import BOM, has_hole

PAIR = r'([\w.@-]+)=(?:"((?:[^"\\]|\\.)*)"|([^ ]*))'
YEARLESS = r"[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d"
_TELLING_LINES = 40
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_DAY = 24 * 3600


class Layout(NamedTuple):
    about: str
    line: str
    examples: list[str]
    rest: str = "(?P<message>.*)"
    usual: str = ""
    optional: Iterable[str] = ()  # columns that a file has only if its first lines fill them
    blank: str = ""  # stands for no value
    pairs: str = ""
    last_resort: bool = False

    @property
    def whole(self) -> str:
        return self.line + self.rest


@cache
def layouts() -> dict[str, Layout]:
    with open(os.path.join(os.path.dirname(__file__), "logs.toml"), "rb") as file:
        entries = tomllib.loads(file.read().decode().replace("\\\n", ""))
    return {name: Layout(**entry) for name, entry in entries.items()}


def layout_of(start: str) -> Layout | None:
    """Indented lines don't count against a format, as a stack trace has many."""
    lines = [line for line in start.replace("\0", "").splitlines() if line[:1].strip()][:_TELLING_LINES]
    best, most = None, len(lines) / 5
    for layout in layouts().values():
        count = sum(bool(re.match(layout.line, line, re.ASCII)) for line in lines)
        if count > most * (2 if best and layout.last_resort else 1):
            best, most = layout, count
        if most == len(lines):
            break
    return best


class Log(Table):
    is_log = True
    misfits = 0  # the lines in another format that a copy has left out

    def __init__(
        self, path: str, settings: Settings, encoding: str, start: str, layout: Layout | None
    ) -> None:
        super().__init__(path, settings, encoding, start)
        if not layout:
            known = "; ".join(each.about for each in layouts().values())
            raise TableError(f"{path} is in no format that can be read as a table: {known}")
        self.layout = layout
        self._match = re.compile(layout.line, re.ASCII).match
        lines = re.split(r"\r\n?|\n", start.removeprefix(BOM).replace("\0", ""))[
            : None if self.is_whole else -1
        ]
        matches = map(re.compile(layout.whole, re.ASCII).match, lines)
        found = [self._fields(match) for match in matches if match]
        names = dict.fromkeys(name for fields in found for name in fields)
        self.fields = [n for n in names if n not in layout.optional or any(each[n] for each in found)]
        self.headings = unique(self.fields)
        self.rows = [[fields.get(name, "") for name in self.fields] for fields in found]
        self.needs_copy = bool(self.bom) or has_hole(path)
        self.has_traces = any(line[:1].isspace() and line.strip() for line in lines)
        self.is_yearless = bool(found) and bool(re.fullmatch(YEARLESS, found[0].get("time", "")))
        # No line is newer than its file, so one that would be is from the year before.
        self.latest = time.strftime("%Y %m %d", time.localtime(os.path.getmtime(path) + _DAY))
        for row in (row for row in self.rows if self.is_yearless and re.fullmatch(YEARLESS, row[0])):
            month, day, clock = row[0].split()
            is_later = f"{_MONTHS.find(month) // 3 + 1:02} {day:0>2}" > self.latest[5:]
            row[0] = f"{int(self.latest[:4]) - is_later} {month} {day} {clock}"

    def records(self) -> Iterator[Record]:
        with self.open() as file:
            for line in file:
                bare = line.removeprefix(BOM).lstrip("\0").rstrip("\r\n")
                yield Record(line, [] if self._match(bare) else None)

    def _fields(self, match: re.Match[str]) -> dict[str, str]:
        blank = self.layout.blank
        fields = {name: "" if text == blank else text for name, text in match.groupdict("").items()}
        for key, quoted, bare in re.findall(PAIR, fields.pop(self.layout.pairs, ""), re.ASCII):
            fields.setdefault(key, quoted.replace('\\"', '"') or bare)
        return fields
