"""Slot types for numbers, sizes, spans of time and arithmetic."""

from collections.abc import Iterator, Mapping

from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, SlotType
from ai_cli.translation.mapper.slots.names import several

_Numbers = tuple[int, ...]
_COST = 2
_TO = ("to", "through", "-")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000, "dozen": 12}


def _units(names: dict[str, int]) -> dict[str, int]:
    return {name: amount for group, amount in names.items() for name in group.split()}


_BYTES = _units({
    "b byte bytes": 1,
    "block blocks": 512,
    "k kb kbs kib kibibytes kilobyte kilobytes kbytes": 1 << 10,
    "m mb mbs mib mebibytes meg megs megabyte megabytes mbytes": 1 << 20,
    "g gb gbs gib gibibytes gig gigs gigabyte gigabytes": 1 << 30,
    "t tb tib terabyte terabytes": 1 << 40,
})  # fmt: skip
_SECONDS = _units({
    "s sec secs second seconds": 1,
    "m min mins minute minutes": 60,
    "h hr hrs hour hours": 3600,
    "d day days": 86400,
    "w week weeks": 7 * 86400,
    "fortnight": 14 * 86400,
    "mo mos month months": 30 * 86400,
    "y yr yrs year years": 365 * 86400,
})  # fmt: skip


class Months(int):
    """The seconds of whole months or years, which a file's age counts by the calendar."""

    number: int


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 19


def _value_text(matcher: Matcher, at: int) -> str:
    """A quantity may be quoted."""
    return matcher.keys[at] or matcher.words[at].text.lower()


def number(matcher: Matcher, at: int) -> Iterator[Match[int]]:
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
    elif key in _SCALES and at and matcher.keys[at - 1] in ("a", "first", "last", "top"):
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


def ordinal(matcher: Matcher, at: int) -> Iterator[Match[int]]:
    key = matcher.keys[at]
    if key in (names := _ORDINALS.split()):
        yield at + 1, _COST, names.index(key) + 1
    elif key.endswith(("st", "nd", "rd", "th")) and _is_digits(key[:-2]) and int(key[:-2]):
        yield at + 1, _COST, int(key[:-2])


def up_to(matcher: Matcher, at: int) -> Iterator[Match[_Numbers]]:
    """The numbers from 1 to this one, as "the first 3 columns" means them."""
    counts = matcher.read_as(int, "number", at)
    return ((end, cost, tuple(range(1, n + 1))) for end, cost, n in counts if 0 < n < 100)


def number_range(matcher: Matcher, at: int) -> Iterator[Match[_Numbers]]:
    """Each number of "2 to 4"."""
    for middle, cost, first in matcher.read_as(int, "number", at):
        for end, _, last in matcher.read_as(int, "number", middle + 1) if matcher.keys[middle] in _TO else ():
            if 0 < first < last < 100:
                yield end, cost, tuple(range(first, last + 1))


def port(matcher: Matcher, at: int) -> Iterator[Match[int]]:
    text = _value_text(matcher, at).removeprefix(":")
    if _is_digits(text) and 0 < int(text) < 65536:
        yield at + 1, _COST, int(text)


def mode(matcher: Matcher, at: int) -> Iterator[Match]:
    text = matcher.words[at].text if at < len(matcher.words) else ""
    is_octal = len(text) in (3, 4) and set(text) <= set("01234567")
    if is_octal or all(map(_is_symbolic_mode, text.split(","))):
        yield at + 1, _COST, text
    elif len(text) in (9, 10) and all(c in ("rwx"[n % 3], "-") for n, c in enumerate(text[-9:])):
        bits = "".join("0" if c == "-" else "1" for c in text[-9:])  # as ls shows it: rw-r--r--
        yield at + 1, _COST, f"{int(bits, 2):03o}"


def _is_symbolic_mode(text: str) -> bool:
    change = text.lstrip("ugoa")
    is_change = (len(change) > 1 or change == "=" != text) and change[0] in "+-="
    return is_change and set(change[1:]) <= set("rwxXst") and text[0] != "-"


def locks_folders(mode: str) -> bool:
    """Whether the mode leaves a folder's owner without the right to enter it."""
    if mode.isdecimal():
        return int(mode[-3]) % 2 == 0
    changes = [(part.lstrip("ugoa"), part[0] not in "go" or "u" in part) for part in mode.split(",")]
    has_right = True
    for change in (change for change, is_for_owner in changes if is_for_owner):
        if "x" in change.lower() or change[0] == "=":
            has_right = change[0] != "-" and "x" in change.lower()
    return not has_right


def duration(matcher: Matcher, at: int, is_age: bool = False) -> Iterator[Match[int]]:
    """In seconds. A month is 30 days and a year 365. As an age, "6m" may be minutes or months."""
    if matcher.keys[at] in ("minute", "hour", "day", "week", "fortnight", "month", "year"):
        yield at + 1, _COST, _amount(1, _SECONDS[matcher.keys[at]])
    is_age |= matcher.keys[max(at - 2, 0) : at] in (["older", "than"], ["newer", "than"])
    for end, cost, seconds in _measure(matcher, at, _SECONDS):
        if _unit_of(matcher, end) == "m" and (is_age or matcher.keys[end] in ("ago", "old")):
            months = _amount(seconds / 60, _SECONDS["month"])
            question = f"Is {matcher.typed(at, end)} in minutes or in months?"
            seconds = matcher.env.either(question, seconds, months)
        yield end, cost, seconds


def _unit_of(matcher: Matcher, end: int) -> str:
    return _value_text(matcher, end - 1).lstrip("0123456789.-")


def _amount(count: float, unit: int) -> int:
    months = count * {_SECONDS["month"]: 1, _SECONDS["year"]: 12}.get(unit, 0)
    if not months or months % 1:
        return round(count * unit)
    seconds = Months(round(count * unit))
    seconds.number = int(months)
    return seconds


def _measure(matcher: Matcher, at: int, units: Mapping[str, int]) -> Iterator[Match[int]]:
    text = _value_text(matcher, at)
    unit = text.lstrip("0123456789.")
    amounts = [(end, float(str(value))) for end, _, value in matcher.read("decimal", at)]
    if text in ("a", "an"):
        amounts.append((at + 1, 1.0))
    elif text == "half":
        amounts.append((at + 1 + (matcher.keys[at + 1] in ("a", "an")), 0.5))
    elif text.count("*") == 1 and all(map(_is_digits, factors := text.split("*"))):
        amounts.append((at + 1, float(factors[0]) * int(factors[1])))
    elif text == "couple":
        amounts.append((at + 1 + (matcher.keys[at + 1] == "of"), 2.0))
    found = [(end + 1, value, matcher.keys[end]) for end, value in amounts]
    if _is_digits((amount := text.removesuffix(unit)).replace(".", "", 1)):
        found.insert(0, (at + 1, float(amount), unit.removeprefix("-")))
    for end, value, unit in found:
        if unit in units and value >= 0 and (units[unit] > 1 or value.is_integer()):  # no half a second
            yield end, _COST, (whole := _amount(value, units[unit]))
            if end < len(matcher.words) and matcher.words[end].text == "(":  # "1 MB (1024 KB)"
                yield from (it for it in _measure(matcher, end + 1, units) if it[2] == whole)


def _joined_amounts(text: str, units: Mapping[str, int]) -> Iterator[int]:
    unit = text.lstrip("0123456789")
    if unit in units and _is_digits(count := text.removesuffix(unit)) and units[unit] != _SECONDS["m"]:
        yield _amount(int(count), units[unit])


def least_size(matcher: Matcher, at: int) -> Iterator[Match[int]]:
    """As in "100MB+ files"."""
    if matcher.keys[at].endswith("+"):
        yield from ((at + 1, _COST, size) for size in _joined_amounts(matcher.keys[at][:-1], _BYTES))


def measure_range(
    matcher: Matcher, at: int, units: Mapping[str, int] = _SECONDS
) -> Iterator[Match[_Numbers]]:
    """The lower and the higher of two amounts. In "1 and 5 MB", the one unit is that of both."""
    low, dash, high = matcher.keys[at].partition("-")
    if dash and _is_digits(low) and _is_digits(high) and (each := units.get(matcher.keys[at + 1])):
        yield at + 2, 2 * _COST, tuple(sorted((_amount(int(low), each), _amount(int(high), each))))
    elif len(bounds := [it for text in (low, high) for it in _joined_amounts(text, units)]) == 2:  # 1k-5k
        yield at + 1, 2 * _COST, tuple(sorted(bounds))
    firsts: list[tuple[int, float]] = [(end, value) for end, _, value in _measure(matcher, at, units)]
    firsts += [(end, float(str(value))) for end, _, value in matcher.read("decimal", at)]
    for middle, first in firsts:
        is_bounded = matcher.keys[middle : middle + 3] == ["but", "less", "than"]
        if is_bounded or matcher.keys[middle] in ("and", "to", "-"):
            for end, cost, second in _measure(matcher, middle + (3 if is_bounded else 1), units):
                least = first if isinstance(first, int) else _amount(first, units[_unit_of(matcher, end)])
                if isinstance(first, int) or least < 100 * second:  # "500 and 1GB" leaves out another unit
                    yield end, 2 * cost, tuple(sorted((least, second)))


_OPERATORS = {
    **dict(zip(("plus", "minus", "times", "x", "\u00d7", "mod", "modulo"), "+-***%%", strict=True)),
    "multiplied by": "*",
    "divided by": "/",
    "\u00f7": "/",
    "**": "^",
    "to the power of": "^",
}


def expression(matcher: Matcher, at: int) -> Iterator[Match]:
    """Arithmetic with at least one operator, as awk and bc read it. Brackets are kept."""
    text, end = "", at
    while end < len(matcher.words):
        spelled = [" ".join(matcher.keys[end : end + count]) for count in (4, 2, 1)]
        operator = next((words for words in spelled if words in _OPERATORS), "")
        piece = _OPERATORS.get(operator) or str(_NUMBERS.get(matcher.keys[end], matcher.words[end].text))
        if set(piece) - set("0123456789.+-*/%^() "):
            return
        text, end = f"{text} {piece.replace('**', '^')}".lstrip(), end + (len(operator.split()) or 1)
        if _is_arithmetic(text):
            yield end, _COST, text


def outgrows_floats(text: str) -> bool:
    """Whether arithmetic on whole numbers may pass 15 digits on its way. It is never worked out in full."""
    if not set(text) <= set("0123456789+-*%^() "):
        return False
    import ast
    import math

    def digits(node: ast.expr) -> float:
        if isinstance(node, ast.UnaryOp):
            return digits(node.operand)
        if not isinstance(node, ast.BinOp):
            return math.log10(ast.literal_eval(node) or 1)
        left, right = digits(node.left), digits(node.right)
        if isinstance(node.op, ast.Pow):
            return left * 10 ** min(right, 9) * (not isinstance(node.right, ast.UnaryOp))
        return left + right if isinstance(node.op, ast.Mult) else max(left, right)

    return digits(ast.parse(text.replace("^", "**"), mode="eval").body) >= 15


def _is_arithmetic(text: str) -> bool:
    if not any(operator in text[1:] for operator in "+-*/%^"):
        return False
    import ast

    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, RecursionError, MemoryError):
        return False
    is_date = " " not in text and any(text.count(mark) == 2 for mark in "-/")
    has_others = any(type(node) in (ast.Call, ast.Tuple, ast.FloorDiv, ast.Pow) for node in ast.walk(tree))
    return isinstance(tree, ast.BinOp) and not (is_date or has_others or "..." in text)


SLOT_TYPES: dict[str, SlotType] = {
    "number": number,
    "numbers": several("number"),
    "decimal": decimal,
    "ordinal": ordinal,
    "first-columns": up_to,
    "number-range": number_range,
    "port": port,
    "mode": mode,
    "size": lambda matcher, at: _measure(matcher, at, _BYTES),
    "joined-size": lambda matcher, at: (it for it in matcher.read("size", at) if it[0] == at + 1),
    "least-size": least_size,
    "duration": duration,
    "expression": expression,
    "size-range": lambda matcher, at: measure_range(matcher, at, _BYTES),
    "ordinals": several("ordinal"),
}
