"""Finds the secrets in a column of passwords: in CSV, in a printed table, an SQL INSERT or a mapping."""

import re
from collections.abc import Iterator

from ai_cli.safety.masking.mentions import Span
from ai_cli.safety.masking.names import Likelihood, likelihood
from ai_cli.safety.masking.values import is_literal, looks_generated, looks_like_password

_HEADING = r"""(?m)^(?=[^\n]{0,1000}?(?i:pass|pwd|secret|token|key))[\w "-]*+([,;\t|])[\w ",;\t|-]*+\n"""
_SQL_CELL = r"'(?:[^'\n]|''){0,300}+'|\w{1,40}\([^()]{0,300}\)|[^\s,()']{1,300}+"


def in_columns(text: str, is_data: bool) -> Iterator[Span]:
    """Finds the values under a secret's heading.

    Unless the text `is_data`, the heading may be any row of a document's table, so plain words stay.
    """
    position = 0
    while heading := re.compile(_HEADING).search(text, position):
        delimiter, position = heading[1], heading.end()
        columns = [likelihood(name.strip(' "\n')) for name in heading[0].split(delimiter)]
        cell = re.compile(
            rf' *+"((?:[^"\n]|"")*+)" *+(?:[{delimiter}]|$)| *+([^{delimiter}]*+)(?:[{delimiter}]|$)'
        )
        while max(columns) >= Likelihood.MEDIUM and (row := re.compile(r"[^\n]+\n?").match(text, position)):
            cells = list(cell.finditer(text, position, position + len(row[0].rstrip("\n"))))
            if len(cells) < len(columns) and row[0].strip("+-=| \n"):
                break
            for chance, found in zip(columns, cells, strict=False):
                group = found.lastindex or 0
                if _is_secret(value := found[group].rstrip(), chance, is_data):
                    yield found.start(group), found.start(group) + len(value)
            position = row.end()


def in_inserts(text: str) -> Iterator[Span]:
    rows = re.compile(rf"[\s,]*+\(((?:\s*+(?:{_SQL_CELL})\s*+,?)++)\)")
    for insert in re.finditer(r"(?i)insert into [^\s(]{1,100} ?\(([^()]{1,1000})\)\s{0,40}values", text):
        columns = [likelihood(column.strip('`"[] \n')) for column in insert[1].split(",")]
        position = insert.end()
        while row := rows.match(text, position):
            for chance, cell in zip(
                columns, re.compile(_SQL_CELL).finditer(text, *row.span(1)), strict=False
            ):
                if cell[0].startswith("'") and _is_secret(cell[0][1:-1], chance, is_data=True):
                    yield cell.start() + 1, cell.end() - 1
            position = row.end()


def in_mappings(text: str) -> Iterator[Span]:
    """As in `PASSWORDS = {"ann": "…"}`."""
    for mapping in re.finditer(r"""(?i)passwords["']? ?[=:] ?\{([^{}]{1,2000})\}""", text):
        for value in re.compile(r"""(?::|=>) *["']([^"'\n]+)["']""").finditer(text, *mapping.span(1)):
            if _is_secret(value[1], Likelihood.HIGH, is_data=False):
                yield value.span(1)


def _is_secret(value: str, chance: Likelihood, is_data: bool) -> bool:
    if not chance or not is_literal(value):
        return False
    if chance is Likelihood.HIGH:
        return is_data or looks_like_password(value)
    return looks_generated(value)
