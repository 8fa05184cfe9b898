"""Tells a call of `ai-cli query` from a request that starts with that word."""

from collections.abc import Sequence


def is_query(arguments: Sequence[str]) -> bool:
    """SQL comes as one argument, unlike the words of `query the dns for example.com`."""
    if list(arguments[:1]) != ["query"]:
        return False
    first = "".join(arguments[1:2])
    return not first.strip() or first.startswith("-") or len(first.split()) > 1
