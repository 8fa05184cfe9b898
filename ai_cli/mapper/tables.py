"""What a table's name and first rows tell: its separator, and the headings of its columns."""

from collections.abc import Iterator

from ai_cli.intent.words import split
from ai_cli.mapper.matcher import Match, Matcher
from ai_cli.mapper.surroundings import Surroundings

_SEPARATORS = {"csv": ",", "tsv": "\t", "/etc/passwd": ":", "/etc/group": ":"}
_COST = -2  # a word that heads a column is more likely that column than a keyword
_START = 1 << 14  # characters


def separator_of(path: str, around: Surroundings) -> str | None:
    separator = _SEPARATORS.get(path.lower().rpartition(".")[2])
    if separator == ",":
        first = around.text_of(path, _START).partition("\n")[0]
        return ";" if ";" in first and "," not in first else ","
    return separator


def _rows(path: str, around: Surroundings) -> list[list[str]]:
    separator = separator_of(path, around)
    lines = around.text_of(path, _START).splitlines()[:2] if separator else []
    return [[cell.strip().strip('"').lower() for cell in line.split(separator)] for line in lines]


def has_header(path: str, around: Surroundings) -> bool:
    """Taken to be so where the second row has a number and the first has none."""
    numbers = [
        any(cell.lstrip("-").replace(".", "", 1).isdecimal() for cell in row) for row in _rows(path, around)
    ]
    return numbers == [False, True]


def has_quoted_separator(path: str, around: Surroundings) -> bool:
    """cut and awk would split such a cell in two."""
    separator = separator_of(path, around)
    return separator in (",", ";") and any(
        separator in cell for cell in around.text_of(path, _START).split('"')[1::2]
    )


class Heading(int):
    """The number of a column that was called by its name."""


def heading(matcher: Matcher, at: int) -> Iterator[Match]:
    if at < len(matcher.words) and (headings := matcher.read("headings", 0)):
        word = matcher.words[at].text.lower()
        for name in (word, word.removesuffix("s"), word.removesuffix("ies") + "y"):
            if headings[0][2].count(name) == 1:
                yield at + 1, _COST, Heading(headings[0][2].index(name) + 1)
                return


def restated(matcher: Matcher, at: int) -> Iterator[Match]:
    """A column that is given twice over, as in "the amount column (the 4th)". The two must agree."""
    for middle, cost, first in matcher.read("words:text.one-column", at):
        for end, more, second in matcher.read_past_filler("words:text.column-again", middle):
            if end > middle and dict(first)["column"] == (column := dict(second)["column"]):
                yield end, cost + more, Heading(column)


def headings(matcher: Matcher, at: int) -> Iterator[Match]:
    """The first row of the one table that the request names and that exists. It takes no word."""
    named = {word.text for word in split(matcher.request) if word.text.lower().endswith((".csv", ".tsv"))}
    tables = [rows for path in named if (rows := _rows(path, matcher.around))]
    if len(tables) == 1:
        yield at, 0, tables[0][0]
