"""Numbers as people write them: `1,234.50`, `1.234,5`, `$10`, `(19.99)`, `12 kg`."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ai_cli.tables import sql

MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "\u00b5s": 1e-3, "ms": 1, "s": 1000}
_CURRENCY = (
    "[A-Z]{0,2}[$]|[\u20ac\u00a3\u00a5\u20b9\u20a9\u20bd\u20ba\u20aa]"
    "|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|kr[.]?|z\u0142"
)
_UNIT = f"{_CURRENCY}|%|\u00b0[CF]?|[mn\u00b5u]?s|min|h|[kKMGT]i?B|[kcm]?m|[km]?g|lbs?|oz|m?l|k?Wh?|px"
_SPACE = "[ \u00a0\u202f]"
_GROUP_MARKS = "' \u2019\u00a0\u202f"
_PLAIN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_DIGITS = f"[0-9](?:[0-9.,{_GROUP_MARKS}]*[0-9])?|[.,][0-9]+"
# In the syntax that Python and DuckDB share.
_FORMATTED = (
    f"[-+(\u2212]?(?:({_CURRENCY}){_SPACE}?)?[-+(\u2212]?({_DIGITS})"
    f"(?:{_SPACE}?({_UNIT})|{_SPACE}([a-z]{{1,7}}))?[-)]?"
)
_LABEL = r"0[0-9 ]+|\+[0-9 ]{8,}|[0-9]{3} [0-9]{3} [0-9]{3}|[0-9]{19,}|[0-9]+[eE][0-9]+"
_MOST_DECIMALS = 4  # with more, a product of two exact numbers could overflow


class Spelling(NamedTuple):
    digits: str
    mark: str  # the decimal mark that it shows; "" if it has no point or comma, and "?" for `1,234`
    unit: str = ""


def is_plain(cell: str) -> bool:
    return bool(re.fullmatch(_PLAIN, cell))


def is_label(cell: str) -> bool:
    """As a postcode, a telephone number or the code `12E3`."""
    return bool(re.fullmatch(_LABEL, cell))


def spelling_of(cell: str) -> Spelling | None:
    if cell.isascii() and cell.isdecimal():
        return Spelling(cell, "")
    if is_plain(cell) and "e" in cell.lower():
        return Spelling(cell, "." * ("." in cell))
    if not (found := re.fullmatch(_FORMATTED, cell)) or ("(" in cell) != (")" in cell):
        return None
    digits = found[2]
    marks = [mark for mark in ".," if re.fullmatch(_with_mark(mark), digits)]
    if not marks or re.fullmatch(r"\d+(\.\d+){3}", digits):  # the last is an IP address
        return None
    mark = marks[0] if len(marks) == 1 else "?" * (not set(digits).isdisjoint(".,"))
    return Spelling(digits, mark, found[1] or found[3] or found[4] or "")


def _with_mark(mark: str) -> str:
    """Digits in groups of three or, as in India, of two before the last three."""
    between = f"[{',' if mark == '.' else '.'}{_GROUP_MARKS}]"
    whole = f"[0-9]*|[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    return f"(?:{whole})(?:[{mark}][0-9]+)?"


def readers(spelt: Mapping[str, Spelling], mark: str, units: list[str]) -> tuple[str, str]:
    """SQL for the value of `cell`. It is NULL where the cell is unlike these, or would lose digits.

    The second is much faster, and reads only the usual cells.
    """
    parts = [found.digits.partition(mark) for found in spelt.values()]
    decimals = max(len(fraction) for _, _, fraction in parts)
    length = max(sum(map(str.isdecimal, whole)) for whole, _, _ in parts)
    is_inexact = len(units) > 1 or any("e" in found.digits.lower() for found in spelt.values())
    if is_inexact or decimals > _MOST_DECIMALS or length > 30:
        kind, decimals = "DOUBLE", 400
    elif length > 12:
        kind = f"DECIMAL(38, {decimals})" if decimals else "HUGEINT"
    else:
        kind = f"DECIMAL(18, {decimals})" if decimals else "BIGINT"
    plain = _PLAIN if kind == "DOUBLE" else rf"[-+]?[0-9]+(?:\.[0-9]{{0,{decimals}}})?"
    cases = [] if any(map(is_label, spelt)) else [f"WHEN regexp_full_match(cell, '{_LABEL}') THEN NULL"]
    if mark == ".":
        cases.append(f"WHEN regexp_full_match(cell, '{plain}') THEN try_cast(cell AS {kind})")
    if mark != "." or any(not re.fullmatch(plain, cell) for cell in spelt):
        cases.append(_formatted_case(mark, units, decimals, kind))
    reader = f"CASE {' '.join(cases)} END"
    if kind == "DOUBLE":
        return reader, ""
    quick = _quick_reader(mark, {len(fraction) for _, _, fraction in parts} - {0}, kind)
    return reader, _formatted_reader(spelt, mark, decimals, kind) or quick


def _formatted_reader(spelt: Mapping[str, Spelling], mark: str, decimals: int, kind: str) -> str:
    """For cells such as `-$1,200.50` with the signs and marks that these have. Empty if all these are bare.

    A match without groups is far quicker than taking a cell apart.
    """
    parts = [
        cell.partition(found.digits)
        for cell, found in spelt.items()
        if not re.search(r"[()+\u2212]|-$", cell)
    ]
    affixes = sorted({(before, after) for before, _, after in parts})
    groups = sorted({each for _, digits, _ in parts for each in digits if not each.isdecimal()} - {mark})
    signs = {text.strip("-") for pair in affixes for text in pair} - {""}
    if not (signs or groups) or any(map(is_label, spelt)):
        return ""
    grouped = f"|[1-9][0-9]{{0,2}}(?:[{''.join(groups)}][0-9]{{3}})+" if groups else ""
    number = f"(?:0|[1-9][0-9]{{0,11}}{grouped})" + f"(?:[{mark}][0-9]{{1,{decimals}}})?" * bool(decimals)
    pattern = "|".join(f"{_literal(before)}{number}{_literal(after)}" for before, after in affixes)
    plain = "cell"
    for text in (*sorted(signs, key=lambda it: (-len(it), it)), *groups):
        plain = f"replace({plain}, {sql.string(text)}, '')"
    plain = f"replace({plain}, ',', '.')" if mark == "," else plain
    return f"try_cast(CASE WHEN regexp_full_match(cell, {sql.string(pattern)}) THEN {plain} END AS {kind})"


def _literal(text: str) -> str:
    """As a regular expression. RE2 doesn't take all of `re.escape`'s backslashes."""
    return re.sub(r"[$.]", r"[\g<0>]", text)


def _quick_reader(mark: str, decimals: set[int], kind: str) -> str:
    """For bare numbers. A cast alone would round, and drop a label's zeros."""
    is_whole = "cell >= '1' AND NOT contains(cell, '.') AND NOT contains(cell, '-') OR cell = '0'"
    is_usual = " OR ".join(f"cell LIKE '%{mark}{'_' * count}'" for count in sorted(decimals, reverse=True))
    plain = "replace(cell, ',', '.')" if decimals and mark == "," else "cell"
    return f"try_cast(CASE WHEN {is_usual or is_whole} THEN {plain} END AS {kind})"


def _formatted_case(mark: str, units: list[str], decimals: int, kind: str) -> str:
    digits, unit = (
        f"regexp_replace(cell, {sql.string(f'^{_FORMATTED}$')}, '{n}')" for n in (r"\2", r"\1\3\4")
    )
    number = _with_mark(mark).removesuffix("+)?") + f"{{1,{max(decimals, 1)}}})?"
    tests = (
        f"regexp_full_match(cell, {sql.string(_FORMATTED)})",
        f"regexp_full_match({digits}, {sql.string(number if decimals else number.rpartition('(?:[')[0])})",
        f"list_contains({sql.strings(['', *units])}, {unit})",
    )
    sign = "CASE WHEN regexp_matches(cell, '[-(\u2212]') THEN '-' ELSE '' END"
    value = (
        f"try_cast({sign} || replace(regexp_replace({digits}, '[^0-9{mark}]', '', 'g'), ',', '.') AS {kind})"
    )
    if len(units) > 1:
        factors = " ".join(f"WHEN '{name}' THEN {MILLISECONDS[name]}" for name in units)
        value += f" * CASE {unit} {factors} ELSE 1 END"
    return f"WHEN {' AND '.join(tests)} THEN {value}"
