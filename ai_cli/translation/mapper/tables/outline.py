"""Finds the parts of a request that a follow-up may replace: its conditions, groups, order and files."""

from collections.abc import Iterable
from typing import NamedTuple

from ai_cli.translation.mapper.tables import filters, money
from ai_cli.translation.mapper.tables.columns import UnreadError
from ai_cli.translation.mapper.tables.conditions import Condition
from ai_cli.translation.mapper.tables.draft import Draft
from ai_cli.translation.mapper.tables.reader import Cut
from ai_cli.translation.mapper.tables.select import Select
from ai_cli.translation.mapper.tables.tokens import Token, significant

_KEYS = ("column", "unit")
_OUTPUT = ("save", "target", "format", "no-header", "table")
_LEADS = ("in", "on", "with", "to", "and", "naming")
_OWN_PART = {"figure": "figure", "count": "figure", "every": "groups"}


class Part(NamedTuple):
    """Its kind is condition, groups, sort, limit, figure, output, or else that of its token."""

    kind: str
    tokens: tuple[Token, ...]
    condition: Condition | None = None

    @property
    def start(self) -> int:
        return min(token.start for token in self.tokens)

    @property
    def end(self) -> int:
        return max(token.end for token in self.tokens)


class Outline:
    def __init__(self, cut: Cut) -> None:
        """Raises `UnreadError` if a condition can't be read."""
        self.cut, self.text = cut, cut.matcher.request
        tokens, _ = money.resolved(significant(cut.tokens), cut.columns)
        draft = Draft(tokens, Select("", ""), cut.columns, cut.matcher.env)
        filters.read(draft)
        self.is_ranked = bool(draft.tokens.first("rank"))
        self.parts = [Part("condition", found.taken, found.condition) for found in draft.found]
        self.parts += [Part("file", (token,)) for token in cut.tokens if token.kind == "file"]
        left = [token for token in draft.tokens.left if token.kind not in ("condition", "to")]
        while left:
            kind, length = _next_part(left, self.is_ranked)
            self.parts += [Part(kind, tuple(left[:length]))] * (kind != "and")
            left = left[length:]
        if self.of("number") and not self.of("rank", "end", "beside"):
            raise UnreadError  # as where "502s" is cut as seconds
        self.parts.sort(key=lambda part: part.start)

    def of(self, *kinds: str) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    def span(self, part: Part, with_lead: bool = False) -> tuple[int, int]:
        """Its place in the text. Its lead is a word such as "where", "in" or "for" before it."""
        start, matcher = part.start, self.cut.matcher
        for token in reversed(self.cut.tokens) if with_lead else ():
            is_lead = token.kind in _LEADS or matcher.keys[token.start] in ("for", "of", "the", "only")
            start = token.start if token.end == start and is_lead else start
        return matcher.words[start].start, matcher.words[part.end - 1].end

    def words(self, parts: Iterable[Part], with_lead: bool = False) -> str:
        return " ".join(self.text[slice(*self.span(part, with_lead))] for part in parts)


def _next_part(tokens: list[Token], is_ranked: bool) -> tuple[str, int]:
    """The kind of the part that these start with, and the number of its tokens."""
    first, kinds = tokens[0], [token.kind for token in tokens] + ["", ""]

    def run_of(*wanted: str) -> int:
        length = next(at for at, kind in enumerate(kinds) if at and kind not in wanted)
        return length - (length > 1 and kinds[length - 1] in ("and", "by"))

    if first.kind in ("sort", "direction"):
        return "sort", run_of("by", "and", "direction", "measure", "figure", "count", *_KEYS)
    if first.kind in ("per", "by") and kinds[1] in _KEYS and not (is_ranked and tokens[1].is_number_column):
        length = 2
        while kinds[length] in ("and", "per", "by") and kinds[length + 1] in _KEYS:
            length += 2
        return "groups", length
    if first.kind in ("rank", "end") and kinds[1] == "number":
        return "limit", 2
    if first.kind in _OUTPUT:
        return "output", run_of(*_OUTPUT)
    return _OWN_PART.get(first.kind, first.kind), 1
