"""Slot types for dates, times of day and stretches of the calendar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.slots.quantities import Months, duration, measure_range

if TYPE_CHECKING:
    import datetime

_COST = 2
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {key: n for n, name in enumerate(_MONTH_NAMES.split(), 1) for key in (name, name[:3])}
_UNITS = ("week", "month", "year")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _is_year(key: str) -> bool:
    return len(key) == 4 and key.isascii() and key.isdecimal() and key.startswith(("19", "20"))


def date(matcher: Matcher, at: int) -> Iterator[Match]:
    """As YYYY-MM-DD. With the year last, as in 01/02/2026, the day or the month may come first."""
    text = matcher.keys[at] or matcher.words[at].text
    if len(text) == 10 and text[4] == text[7] and text[4] in "-/" and text[:4].isdecimal():
        yield from _real_date(at + 1, text.replace("/", "-"))
        return
    parts = text.replace("-", "/").replace(".", "/").split("/")
    if len(parts) == 3 and all(map(str.isdecimal, parts)) and not matcher.env.exists(text):
        one, other, year = parts
        year = "20" + year if len(year) == 2 and "." not in text else year
        orders = dict.fromkeys(f"{year}-{a:0>2}-{b:0>2}" for a, b in ((one, other), (other, one)))
        days = [day for written in orders if _is_year(year) for day in _real_date(at + 1, written)]
        if days:
            yield matcher.env.either(f"In {text}, is the month or the day first?", *days)
    rest = [(n, key) for n, key in enumerate(matcher.keys[at : at + 5], at) if key not in (",", "of")][:3]
    if len(rest) == 3 and rest[0][0] == at and _is_year(year := rest[2][1]):
        for month, day in ((rest[0][1], rest[1][1]), (rest[1][1], rest[0][1])):
            if month in _MONTHS:
                written = f"{year}-{_MONTHS[month]:02}-{day.rstrip('stndrh'):0>2}"
                yield from _real_date(rest[2][0] + 1, written)


def past_date(matcher: Matcher, at: int) -> Iterator[Match]:
    """A day without its year, such as "February 1", is the last that has come."""
    keys = [key for key in matcher.keys[at : at + 2] if key not in _MONTHS]
    if len(keys) != 1 or not (day := keys[0].rstrip("stndrh")).isdecimal() or matcher.read("date", at):
        return
    today = today_of(matcher).isoformat()
    month = _MONTHS.get(matcher.keys[at]) or _MONTHS.get(matcher.keys[at + 1], 0)
    year, rest = int(today[:4]), f"-{month:02}-{day:0>2}"
    yield from _real_date(at + 2, f"{year - (rest > today[4:])}{rest}")
    for end, _, _ in matcher.read("words:selection_formal.this-year", at + 2):
        yield from _real_date(end, f"{year}{rest}")


def _real_date(end: int, text: str) -> Iterator[Match]:
    import datetime

    try:
        yield end, _COST, datetime.date.fromisoformat(text).isoformat()
    except ValueError:
        return


def time(matcher: Matcher, at: int) -> Iterator[Match]:
    """As HH:MM, from `14:30`, `9am`, `9:15 pm`, `noon` or `midnight`."""
    text, end = {"noon": "12:00", "midnight": "0:00"}.get(matcher.keys[at], matcher.keys[at]), at + 1
    if not (text[:1].isdecimal() and text.isascii()):
        return
    if matcher.keys[end] in ("am", "pm"):
        text, end = text + matcher.keys[end], end + 1
    half = text[-2:] if text.endswith(("am", "pm")) else ""
    hour, colon, minute = text.removesuffix(half).partition(":")
    is_clock = (
        hour.isdecimal() and len(hour) < 3 and (len(minute) == 2 and minute.isdecimal() if colon else half)
    )
    if is_clock and int(minute or 0) < 60 and (1 <= int(hour) <= 12 if half else int(hour) < 24):
        hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
        yield end, _COST, f"{hours:02}:{minute or '00'}"


def period(matcher: Matcher, at: int) -> Iterator[Match]:
    """Its first day and the day after its last: `2023`, `March 2024`, `this week`, `Monday`."""
    key, following = [*matcher.keys[at : at + 2], ""][:2]
    is_last = _is_last_period(matcher, at)
    if not (
        is_last
        or _is_year(key)
        or key in _MONTHS
        or key in _WEEKDAYS
        or (key == "this" and following in _UNITS)
    ):
        return
    today = today_of(matcher)
    if _is_year(key):
        yield at + 1, _COST, _months(int(key), 1, 12)
    elif key in _MONTHS:
        year = int(following) if _is_year(following) else today.year - (_MONTHS[key] > today.month)
        yield at + 1 + _is_year(following), _COST, _months(year, _MONTHS[key])
    elif key in _WEEKDAYS:
        yield at + 1, _COST, _days(today, (today.weekday() - _WEEKDAYS.index(key)) % 7, 1)
    else:
        days = {
            "week": _days(today, today.weekday() + 7 * is_last, 7),
            "month": _months(today.year, today.month - is_last),
            "year": _months(today.year - is_last, 1, 12),
        }[following]
        ago = 7 if following == "week" else _days_back(today, 1 if following == "month" else 12)
        question = f"The calendar {following}, or the {ago} days up to now?"
        yield (
            at + 2,
            _COST,
            matcher.env.either(question, days, _days(today, ago, ago + 1)) if is_last else days,
        )


def _is_last_period(matcher: Matcher, at: int) -> bool:
    """True of "from last year" and "the previous year", but "in the last year" runs up to now."""
    before, key, unit = [" ", *matcher.keys, ""][at : at + 3]
    is_rolling = before in ("the", "in", "within", "over", "for")
    return unit in _UNITS and (key == "previous" or (key == "last" and not is_rolling))


def age(matcher: Matcher, at: int) -> Iterator[Match]:
    """A file's age in seconds, with months and years as long as the calendar has them."""
    if not (at and _is_last_period(matcher, at - 1)):
        for end, cost, seconds in duration(matcher, at, is_age=True):
            yield end, cost, _by_calendar(matcher, seconds)


def age_range(matcher: Matcher, at: int) -> Iterator[Match]:
    for end, cost, bounds in measure_range(matcher, at):
        yield end, cost, tuple(_by_calendar(matcher, seconds) for seconds in bounds)


def _by_calendar(matcher: Matcher, seconds: int) -> int:
    if isinstance(seconds, Months) and seconds.number < 12_000:
        return 86400 * _days_back(today_of(matcher), seconds.number)
    return seconds


def _days_back(today: "datetime.date", months: int) -> int:
    """To the same day of an earlier month, or to its last: a month before March 31 is in February."""
    days = _months(today.year, today.month - months)
    first, following = (today.fromisoformat(day).toordinal() for day in days)
    return today.toordinal() - min(first + today.day, following) + 1


def today_of(matcher: Matcher) -> "datetime.date":
    import datetime

    return datetime.date.fromisoformat(matcher.env.today) if matcher.env.today else datetime.date.today()


def _months(year: int, month: int, count: int = 1) -> tuple[str, ...]:
    """`month` may run over into other years."""
    starts = (divmod(year * 12 + month - 1 + later, 12) for later in (0, count))
    return tuple(f"{year:04}-{month + 1:02}-01" for year, month in starts)


def _days(today: "datetime.date", ago: int, count: int) -> tuple[str, ...]:
    first = today.toordinal() - ago
    return today.fromordinal(first).isoformat(), today.fromordinal(first + count).isoformat()


SLOT_TYPES: dict[str, SlotType] = {
    "date": date,
    "past-date": past_date,
    "time": time,
    "period": period,
    "age": age,
    "age-range": age_range,
}
