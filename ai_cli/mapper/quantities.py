"""Slot types for numbers, sizes, spans of time and dates."""

from collections.abc import Iterator, Mapping

from ai_cli.mapper.matcher import Match, Matcher

_COST = 2
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000, "dozen": 12}


def _units(names: dict[str, int]) -> dict[str, int]:
    return {name: amount for group, amount in names.items() for name in group.split()}


_BYTES = _units({
    "b byte bytes": 1,
    "k kb kib kilobyte kilobytes kbytes": 1 << 10,
    "m mb mib meg megs megabyte megabytes mbytes": 1 << 20,
    "g gb gib gig gigs gigabyte gigabytes": 1 << 30,
    "t tb tib terabyte terabytes": 1 << 40,
})  # fmt: skip
_SECONDS = _units({
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 86400,
    "w week weeks": 7 * 86400,
    "fortnight": 14 * 86400,
    "month months": 30 * 86400,
    "y year years": 365 * 86400,
})  # fmt: skip


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 19


def _value_text(matcher: Matcher, at: int) -> str:
    """A quantity may be quoted."""
    return matcher.keys[at] or matcher.words[at].text.lower()


def number(matcher: Matcher, at: int) -> Iterator[Match]:
    key = _value_text(matcher, at)
    head, *groups = key.split(",")
    tens, _, ones = key.partition("-")
    end = at + 1
    if _is_digits(head) and all(len(group) == 3 and _is_digits(group) for group in groups):
        value = int(key.replace(",", ""))
    elif tens in _NUMBERS and (not ones or ones in _NUMBERS):
        value = _NUMBERS[tens] + _NUMBERS.get(ones, 0)
        if value >= 20 and not ones and 0 < _NUMBERS.get(matcher.keys[end], 0) < 10:
            value += _NUMBERS[matcher.keys[end]]
            end += 1
    elif key in _SCALES and at and matcher.keys[at - 1] == "a":
        value = _SCALES[key]
    else:
        return
    yield end, _COST, value
    if scale := _SCALES.get(matcher.keys[end]):
        yield end + 1, _COST, value * scale


def decimal(matcher: Matcher, at: int) -> Iterator[Match]:
    yield from matcher.read("number", at)
    text = _value_text(matcher, at)
    if not text.isdecimal() and _is_digits(text.removeprefix("-").replace(".", "", 1)):
        yield at + 1, _COST, text


def ordinal(matcher: Matcher, at: int) -> Iterator[Match]:
    key = matcher.keys[at]
    if key in (names := _ORDINALS.split()):
        yield at + 1, _COST, names.index(key) + 1
    elif key.endswith(("st", "nd", "rd", "th")) and _is_digits(key[:-2]) and int(key[:-2]):
        yield at + 1, _COST, int(key[:-2])


def port(matcher: Matcher, at: int) -> Iterator[Match]:
    text = _value_text(matcher, at).removeprefix(":")
    if _is_digits(text) and 0 < int(text) < 65536:
        yield at + 1, _COST, int(text)


def mode(matcher: Matcher, at: int) -> Iterator[Match]:
    text = matcher.words[at].text if at < len(matcher.words) else ""
    is_octal = len(text) in (3, 4) and set(text) <= set("01234567")
    if is_octal or all(map(_is_symbolic_mode, text.split(","))):
        yield at + 1, _COST, text


def _is_symbolic_mode(text: str) -> bool:
    change = text.lstrip("ugoa")
    return len(change) > 1 and change[0] in "+-=" and set(change[1:]) <= set("rwxXst") and text[0] != "-"


def size(matcher: Matcher, at: int) -> Iterator[Match]:
    """In bytes. Units are powers of 1024."""
    return _measure(matcher, at, _BYTES)


def duration(matcher: Matcher, at: int) -> Iterator[Match]:
    """In seconds. A month is 30 days and a year 365."""
    if matcher.keys[at] in ("minute", "hour", "day", "week", "fortnight", "month", "year"):
        yield at + 1, _COST, _SECONDS[matcher.keys[at]]
    yield from _measure(matcher, at, _SECONDS)


def _measure(matcher: Matcher, at: int, units: Mapping[str, int]) -> Iterator[Match]:
    text = _value_text(matcher, at)
    unit = text.lstrip("0123456789.")
    amount = text.removesuffix(unit)
    if _is_digits(amount.replace(".", "", 1)) and (unit := unit.removeprefix("-")) in units:
        yield at + 1, _COST, round(float(amount) * units[unit])
    amounts = [(end, float(value)) for end, _, value in matcher.read("decimal", at)]
    if text in ("a", "an"):
        amounts.append((at + 1, 1))
    elif text == "half" and matcher.keys[at + 1] in ("a", "an"):
        amounts.append((at + 2, 0.5))
    for end, value in amounts:
        if matcher.keys[end] in units and value >= 0:
            yield end + 1, _COST, round(value * units[matcher.keys[end]])


def date(matcher: Matcher, at: int) -> Iterator[Match]:
    """As YYYY-MM-DD. A date with slashes has two readings, so it has none."""
    text = _value_text(matcher, at)
    if len(text) == 10 and text[4] == text[7] == "-" and _is_digits(text.replace("-", "")):
        yield from _real_date(at + 1, text)
        return
    rest = [(n, key) for n, key in enumerate(matcher.keys[at : at + 5], at) if key not in (",", "of")][:3]
    if len(rest) == 3 and rest[0][0] == at and len(year := rest[2][1]) == 4 and _is_digits(year):
        for month, day in ((rest[0][1], rest[1][1]), (rest[1][1], rest[0][1])):
            for n, name in enumerate(_MONTHS.split(), 1):
                if month in (name, name[:3]):
                    yield from _real_date(rest[2][0] + 1, f"{year}-{n:02}-{day.rstrip('stndrh'):0>2}")


def _real_date(end: int, text: str) -> Iterator[Match]:
    import datetime

    try:
        yield end, _COST, datetime.date.fromisoformat(text).isoformat()
    except ValueError:
        return
