"""Slot types for what a column is compared with: amounts, texts and moments."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from ai_cli.translation.mapper.grammar.matcher import FILLER, Match, Matcher
from ai_cli.translation.mapper.slots.dates import today_of

SECONDS = {"ms": Decimal("0.001"), "s": Decimal(1), "min": Decimal(60), "h": Decimal(3600)}
BYTES = {"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30}
MONEY, TIMES = "money", "times"
_UNITS = {
    "ms": "ms msec millisecond milliseconds", "s": "s sec secs second seconds",
    "min": "min mins minute minutes", "h": "h hr hrs hour hours", "b": "b bytes", "kb": "kb", "mb": "mb",
    "gb": "gb", "%": "% percent", MONEY: "$ \u20ac \u00a3 usd eur gbp dollar dollars euro euros pounds",
    "kg": "kg", "g": "g", "km": "km", "cm": "cm", "mm": "mm", "degrees": "degrees \u00b0 \u00b0c \u00b0f",
}  # fmt: skip
_QUARTERS = ("first", "second", "third", "fourth", "1st", "2nd", "3rd", "4th")
_UNIT_OF = {word: unit for unit, words in _UNITS.items() for word in words.split()}
_AMOUNT = r"(-?)([$\u20ac\u00a3]?)(\d{1,3}(?:,\d{3})+|\d*)(\.\d+|,\d\d?)?(\D*)"
_WITH_POINTS = r"\D{0,2}\d{1,3}((\.\d{3})+,\d\d?|(\.\d{3}){2}|(\.\d{3}){4,})\D*"  # not an IP address
_CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)(:[0-5]\d)?"
_LONGEST_TEXT = 5  # words


class Amount(NamedTuple):
    number: str
    unit: str = ""
    grouped: str = ""  # what `4.000` is where the comma is the decimal mark


class Moment(NamedTuple):
    """A stretch of the calendar, a time of day, or both."""

    first: str = ""  # day, as YYYY-MM-DD
    after: str = ""  # the day after the last
    clock: str = ""
    has_year: bool = True
    swapped: str = ""  # the first day, if it was typed with the day before the month; only where that is open


def unit_named(word: str) -> str:
    return _UNIT_OF.get(word, "")


def amount(matcher: Matcher, at: int) -> Iterator[Match]:
    """`5`, `five`, `$3,000`, `1.5k`, `500ms`, `2 seconds`."""
    key = matcher.keys[at]
    if re.fullmatch(_WITH_POINTS, key):
        key = key.replace(".", "")
    found = re.fullmatch(_AMOUNT, key)
    if key == "twice":
        yield at + 1, 1, Amount("2", TIMES)
    if matcher.keys[at - 1] in ("a", "an") and key in ("second", "minute", "hour"):
        yield at + 1, 1, Amount("1", _UNIT_OF[key])
    if not (found and (found[3] or found[4])):
        for end, _, count in matcher.read("number", at):
            yield end, 1, Amount(str(count))
            yield from [(end + 1, 1, Amount(str(count), unit_named(matcher.keys[end])))] * (
                matcher.keys[end] in _UNIT_OF
            )
        return
    sign, currency, whole, fraction, ending = found.groups("")
    number = Decimal(f"{sign}{whole.replace(',', '') or 0}{fraction.replace(',', '.')}")
    scaled = {"k": 1000, "thousand": 1000, "million": 10**6} | ({"m": 10**6} if currency else {})
    unit = MONEY if currency else ""
    for end, word in [(at + 1, ending)] + [(at + 2, matcher.keys[at + 1])] * (not ending):
        if word in scaled:
            yield end, 1, Amount(f"{(number * scaled[word]).normalize():f}", unit)
        elif not word or word in _UNIT_OF:
            is_open = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", whole + fraction)
            grouped = f"{number * 1000:.0f}" if is_open else ""
            yield end, 1, Amount(f"{number:f}", _UNIT_OF.get(word, unit), grouped)


def text(matcher: Matcher, at: int) -> Iterator[Match]:
    """Quoted text, one word, or several with capitals, as a name has them."""
    if at == len(matcher.words) or matcher.keys[at] in FILLER:
        return
    if matcher.words[at].text.islower() and matcher.keys[at] in matcher.library.keywords(
        "words:query.no-text"
    ):
        return
    yield at + 1, 0, matcher.words[at].text
    for end in range(at + 2, min(at + _LONGEST_TEXT, len(matcher.words)) + 1):
        words = matcher.words[at:end]
        if any(word.quoted or word.key == "," or "." in word.text.strip(".") for word in words):
            return
        is_name = all(word.text[0].isupper() for word in words)
        is_plain = all(word.text.islower() for word in words)
        if is_name or (is_plain and not any(is_term(matcher, place) for place in range(at + 1, end))):
            yield end, 0 if is_name else 6 * (end - at), matcher.typed(at, end)


def is_term(matcher: Matcher, at: int) -> bool:
    tables = ("small", "word", "test")
    return matcher.keys[at] in FILLER or any(matcher.read(f"terms:query.{table}", at) for table in tables)


def url_path(matcher: Matcher, at: int) -> Iterator[Match]:
    if at < len(matcher.words) and matcher.words[at].text.startswith("/"):
        yield at + 1, 0, matcher.words[at].text


def moment(matcher: Matcher, at: int) -> Iterator[Match]:
    if at == len(matcher.words):
        return
    day, mark, clock = matcher.keys[at].partition("t")
    if mark and re.fullmatch(r"\d{4}-\d\d-\d\d", day) and re.fullmatch(_CLOCK, clock := clock.rstrip("z")):
        yield from ((at + 1, 1, it._replace(clock=clock.zfill(5))) for it in _real_day(day))
    yield from ((end, 1, Moment(clock=clock)) for end, clock in _clocks(matcher, at))
    for end, found in _days(matcher, at):
        yield end, 1, found
        is_one_day = day_after(found.first) == found.after
        for last, clock in _clocks(matcher, end + (matcher.keys[end] == "at")) if is_one_day else ():
            yield last, 1, found._replace(clock=clock)


def _clocks(matcher: Matcher, at: int) -> Iterator[tuple[int, str]]:
    if (found := re.fullmatch(_CLOCK, matcher.keys[at])) and found[3]:
        yield at + 1, found[0].zfill(8)
    yield from ((end, clock) for end, _, clock in matcher.texts("time", at))


def day_after(day: str) -> str:
    return (date.fromisoformat(day) + timedelta(1)).isoformat()


def _real_day(day: str) -> Iterator[Moment]:
    try:
        yield Moment(day, day_after(day))
    except (ValueError, OverflowError):
        return


def _months(year: int, month: int, count: int, has_year: bool = True) -> Moment:
    starts = (divmod(year * 12 + month - 1 + later, 12) for later in (0, count))
    first, after = (f"{year:04}-{month + 1:02}-01" for year, month in starts)
    return Moment(first, after, has_year=has_year)


def _days(matcher: Matcher, at: int) -> Iterator[tuple[int, Moment]]:
    key, keys = matcher.keys[at], matcher.keys
    if key in ("today", "yesterday"):
        day = (today_of(matcher) - timedelta(key == "yesterday")).isoformat()
        yield at + 1, Moment(day, day_after(day))
    elif found := re.fullmatch(r"(\d{4})-(0[1-9]|1[0-2])", key):
        yield at + 1, _months(int(found[1]), int(found[2]), 1)
    elif found := re.fullmatch(r"(\d\d?)\.(\d\d?)\.", key):
        day = f"{today_of(matcher).year}-{found[2]:0>2}-{found[1]:0>2}"
        yield from ((at + 1, it._replace(has_year=False)) for it in _real_day(day))
    elif key in ("first", "second") and keys[at + 1] == "half":
        end = at + 5 if keys[at + 2 : at + 5] == ["of", "the", "year"] else at + 2
        yield end, _months(today_of(matcher).year, 1 if key == "first" else 7, 6, has_year=False)
    elif re.fullmatch("q[1-4]", key) or (key in _QUARTERS and keys[at + 1] == "quarter"):
        end, number = (at + 2, _QUARTERS.index(key) % 4 + 1) if key in _QUARTERS else (at + 1, int(key[1]))
        year_at = end + (keys[end] == "of")
        has_year = bool(re.fullmatch(r"(19|20)\d\d", keys[year_at]))
        year = int(keys[year_at]) if has_year else today_of(matcher).year
        yield year_at + 1 if has_year else end, _months(year, number * 3 - 2, 3, has_year)
    elif found := re.fullmatch(r"(0?[1-9]|1[0-2])([-/.])(0?[1-9]|1[0-2])\2(\d{4})", key):
        month_first, day_first = (
            f"{found[4]}-{a:0>2}-{b:0>2}" for a, b in (found.group(1, 3), found.group(3, 1))
        )
        day = day_first if found[2] == "." else month_first
        yield at + 1, Moment(day, day_after(day), swapped=day_first * (day != day_first))
        return
    for kind in ("date", "past-date"):
        for end, _, day in matcher.texts(kind, at):
            yield from ((end, it._replace(has_year=kind == "date")) for it in _real_day(day))
    for end, _, days in matcher.read("period", at):
        if isinstance(days, tuple):
            is_bare_month = end == at + 1 and (key.isalpha() or key[0] == "q") and not key.endswith("day")
            yield end, Moment(str(days[0]), str(days[1]), has_year=not is_bare_month)


TYPES = {"table-number": amount, "table-text": text, "table-path": url_path, "table-time": moment}
