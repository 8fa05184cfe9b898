"""Tells a call of `ai-cli query` from a request that starts with that word."""

import re
from collections.abc import Sequence

_OPTIONS = (
    "--format",
    "--separator",
    "--dates",
    "--decimal",
    "--encoding",
    "--no-header",
    "--traces",
    "--help",
    "-h",
)
# Also statements that are refused, and a mistyped first word, so that neither is taken for English.
_SQL = r"""(?isx) \s* (?: \( | /\* | --.*\n | .* \b from \s* ['"\[] | (?:
    select|from|with|describe|summarize|values|table|pivot|unpivot|copy|insert|delete|update|alter|create|drop
    |truncate|merge|install|load|attach|set|pragma|call|export|import|explain ) [\s(*'"/] )"""


def is_query(arguments: Sequence[str]) -> bool:
    """`query` with one of its options, with SQL as one argument, or with nothing.

    `query the dns for example.com` is a request, and so is `query "dns for example.com"`.
    """
    if list(arguments[:1]) != ["query"]:
        return False
    for word in arguments[1:]:
        if word.partition("=")[0] in _OPTIONS or is_sql(word):
            return True
        if word.strip() and not word.startswith("-"):
            return False
    return True


def is_sql(text: str) -> bool:
    return bool(re.match(_SQL, text))
