"""Lets a query write `Sales_Rep` for "Sales Rep" and `Price` for "Price ($)", which spares it quotes."""

import re
from collections import Counter
from collections.abc import Iterable

from ai_cli.tables import sql


def expanded(query: str, headings: Iterable[str]) -> str:
    """With its heading for each plain name. A word that the query uses for anything else is left alone."""
    names, tokens = _by_plain_name(headings), sql.tokens(query)
    keys = ["", *(token.key for token in tokens), ""]
    for at, token in enumerate(tokens):
        if token.kind == "word" and (keys[at] in ("as", ":", "with") or keys[at + 2] in ("(", ".")):
            names.pop(token.text, None)
    return _replaced(query, "word", {name: sql.quoted_name(heading) for name, heading in names.items()})


def shortened(query: str, headings: list[str]) -> str:
    """The opposite of `expanded`."""
    short = _replaced(query, "name", {heading: name for name, heading in _by_plain_name(headings).items()})
    return short if expanded(short, headings) == query else query


def _by_plain_name(headings: Iterable[str]) -> dict[str, str]:
    """Only for headings that need quotes, and whose plain name no other has."""
    names = {heading: "_".join(re.findall(r"[^\W_]+", heading)) for heading in headings}
    counts = Counter(name.lower() for name in names.values())
    return {
        name: heading
        for heading, name in names.items()
        if sql.name(heading) != heading and name.isidentifier()
        if counts[name.lower()] == 1 and name.lower() not in sql.RESERVED
    }


def _replaced(query: str, kind: str, texts: dict[str, str]) -> str:
    for token in reversed(sql.tokens(query)) if texts else ():
        if token.kind == kind and token.text in texts:
            query = query[: token.start] + texts[token.text] + query[token.end :]
    return query
