"""The tokens of a request, and a list of them from which each step takes those that it understands."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from types import MappingProxyType
from typing import NamedTuple

from ai_cli.translation.mapper.meaning.values import Value
from ai_cli.translation.mapper.tables.columns import Column, UnreadError

# These only tell what belongs together, which the next token's `gap` keeps.
PASSED_OVER = (
    "small",
    "soft",
    "is",
    "with",
    "which",
    "in",
    "on",
    "show",
    "file",
    "label",
    "naming",
    "unread",
)


class Token(NamedTuple):
    """Its kind is one of `query_words.toml`, or column, value, number, text, file or target."""

    kind: str
    start: int
    end: int
    detail: str = ""
    slots: Mapping[str, Value] = MappingProxyType({})
    columns: tuple[Column, ...] = ()
    is_plural: bool = False
    is_labelled: bool = False  # by the word "column"
    gap: frozenset[str] = frozenset()  # the kinds that were passed over just before it
    note: str = ""  # how its words were read, if that isn't plain

    def follows(self, *kinds: str) -> bool:
        return not self.gap.isdisjoint(kinds)

    def follows_only(self, *kinds: str) -> bool:
        return self.gap <= {"small", *kinds}

    @property
    def is_number_column(self) -> bool:
        return self.kind == "column" and any(column.is_number for column in self.columns)


NONE = Token("", -1, -1)


class Tokens:
    def __init__(self, tokens: Iterable[Token]) -> None:
        self.left = list(tokens)

    def of(self, *kinds: str) -> list[Token]:
        return [token for token in self.left if token.kind in kinds]

    def first(self, *kinds: str) -> Token | None:
        return next(iter(self.of(*kinds)), None)

    def before(self, token: Token, steps: int = 1) -> Token:
        at = self.left.index(token) - steps
        return self.left[at] if at >= 0 else NONE

    def next(self, token: Token) -> Token:
        return [*self.left, NONE][self.left.index(token) + 1]

    def after(self, token: Token, steps: int = 1) -> Token:
        """Conditions are passed over, as "EU" is in "how many EU customers"."""
        later = [each for each in self.left[self.left.index(token) + 1 :] if each.kind != "condition"]
        return later[steps - 1] if len(later) >= steps else NONE

    def take(self, *tokens: Token) -> None:
        for token in tokens:
            self.left.remove(token)

    def take_all(self, *kinds: str) -> list[Token]:
        self.take(*(found := self.of(*kinds)))
        return found

    def insert(self, following: Token, *tokens: Token) -> None:
        at = self.left.index(following)
        self.left[at:at] = tokens

    def replace(self, token: Token, other: Token) -> None:
        self.left[self.left.index(token)] = other

    @property
    def are_used(self) -> bool:
        return all(token.kind in ("and", "condition", "rows") for token in self.left)


def significant(tokens: list[Token]) -> list[Token]:
    """Without those that are passed over, or that only add to the one before."""
    kept: list[Token] = []
    gap: set[str] = set()
    has_file = False
    for token in chain.from_iterable(map(_spread, tokens)):
        last = kept[-1] if kept else NONE
        if token.kind == "file" and has_file and _is_absent_from(last, gap):
            kept[-1] = last._replace(kind="not", detail="elsewhere")
        elif token.kind == "file" and last.kind in ("to", "by") and not gap - {"small"}:
            kept.pop()  # "added to a.csv", "according to a.csv"
        elif (
            token.kind == "file"
            and last.kind == "format"
            and not (gap - {"soft", "naming"} or _is_wanted(kept))
        ):
            gap |= kept.pop().gap | {"file"}  # "the csv file a.csv"
        elif token.kind == "file" and last.kind == "value" and _is_all_said_of(kept, gap):
            raise UnreadError  # "open a.csv", "delete the new a.csv"
        elif token.kind == "label" and last.kind == "column" and not gap:
            kept[-1] = last._replace(is_labelled=True)
        elif token.kind == "again" and [each.columns for each in kept[-2:]] == [token.columns, ()]:
            kept.pop()  # "the amount column (the 4th)"
        elif token.kind == "soft" and _is_first_verb(kept, gap):
            raise UnreadError  # as the first verb it is an order: "make the status done"
        elif token.kind in PASSED_OVER:
            gap.add(token.kind)
        elif not _adds_nothing(token, last, gap):
            is_labelled = token.is_labelled or (token.kind == "column" and "label" in gap)
            kept.append(token._replace(gap=frozenset(gap), is_labelled=is_labelled))
            gap = set()
        has_file |= token.kind == "file"
    return kept


def _is_first_verb(kept: list[Token], gap: set[str]) -> bool:
    before = gap.union(*(token.gap for token in kept))
    return all(token.kind == "and" for token in kept) and before.isdisjoint(("show", "which", "is", "with"))


def _is_all_said_of(kept: list[Token], gap: set[str]) -> bool:
    """Whether the last token stands right before a file, with at most a verb before it."""
    return gap <= {"small"} and all(token.kind == "action" for token in kept[:-1])


def _is_absent_from(last: Token, gap: set[str]) -> bool:
    """As in "not in b.csv" and "missing from b.csv"."""
    return "in" in gap and (last.kind == "not" or (last.kind, last.detail) == ("test", "blank"))


def _is_wanted(kept: list[Token]) -> bool:
    """Whether the last token follows "to" or "with"."""
    return kept[-1].follows("with") or any(token.kind == "to" for token in kept[-2:-1])


def _adds_nothing(token: Token, last: Token, gap: set[str]) -> bool:
    """As the last word does in "the issued date" and "mm of rain"."""
    if last.kind != "column" or gap - {"small"}:
        return False
    is_date = (token.kind, token.detail) == ("unit", "day") and last.columns[0].is_time and not gap
    return is_date or (token.kind == "column" and token.columns == last.columns)


def _spread(token: Token) -> Iterator[Token]:
    """One token for each column of "columns 1 to 3", and two for "unpaid"."""
    if token.kind in ("uncolumn", "unvalue"):
        yield from (Token("not", token.start, token.start), token._replace(kind=token.kind[2:]))
    elif token.kind != "columns":
        yield token
    for at, column in enumerate(token.columns if token.kind == "columns" else ()):
        yield from [Token("and", token.start, token.start, str(at))] * bool(at)
        yield token._replace(kind="column", columns=(column,))
