"""Reads `query "SELECT …"` where a request is expected."""

import re

from ai_cli.core import locations
from ai_cli.core.records import Place
from ai_cli.shell.dialects import dialect_of, suits_double_quotes
from ai_cli.tables.call import is_query, is_sql

_LINE = r"(?s)(?P<program>ai(?:-cli)? +)?query +(?P<rest>.+)"


def as_command(line: str, place: Place) -> str:
    """The shell text for such a line, and else nothing."""
    if not (found := re.fullmatch(_LINE, line)):
        return ""
    dialect, rest = dialect_of(place.shell), found["rest"]
    inner = rest[1:-1] if rest[0] == rest[-1] and rest[0] in "'\"" else ""
    # Without the program's name it isn't shell text: the quotes only mark where the SQL starts and ends.
    if not found["program"] and is_sql(inner):
        rest = f'"{inner}"' if suits_double_quotes(inner) and '"' not in inner else dialect.quote(inner)
    elif not (
        is_sql(rest[1:]) if rest[0] in "'\"" else rest[0] == "-" and is_query(["query", *rest.split()])
    ):
        return ""
    program = locations.own_command(place.env.get("PATH", ""))
    return f"{dialect.quote_program(program)} query {rest}"
