"""The compiled patterns, shipped and the user's own, each unpacked when it is first needed."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from ai_cli.core import catalog
from ai_cli.translation.mapper.grammar.nodes import CHOICE, Indexed, IndexedNode, Words
from ai_cli.translation.mapper.meaning.patterns import Does, Pattern, Way

FORMAT = 1
MEANING = "="  # the slot in which a term's template leaves what it means

_Phrases = list[tuple[tuple[str, ...], list[str]]]
FormKind: TypeAlias = Literal["say", "noun", "ask", "rephrasing", "refusal", "task"]


class Form(NamedTuple):
    """One wording. `owner` is its pattern's id, its question, the sentence to read instead, or a code."""

    owner: str
    kind: FormKind
    template: tuple[IndexedNode, ...]
    firsts: Words
    needed: Words  # somewhere from its start on


class Indexing(NamedTuple):
    """What the search knows of a term."""

    weight: float  # higher for a rarer one; 0 if no operation has it
    operations: Mapping[int, int]  # by their numbers: how much it says of each, in percent
    keywords: tuple[str, ...]  # that reduce to it


class _Vocabulary:
    """The keywords, looked up singly: unpacking them all would take longer than most requests' few."""

    def __init__(self, entries: catalog.Catalog) -> None:
        self._has = cache(lambda key: f"word:{key}" in entries)

    def __contains__(self, key: object) -> bool:
        return self._has(key)


class Library:
    """Each of the entries below is unpacked when it is first read."""

    word_counts: Mapping[str, int]  # each keyword, with how often the templates use it
    asides: list[str]  # the names of the tables
    listings: frozenset[str]  # the ids of the patterns with `lines`
    refusals: Mapping[str, str]  # the reason, by its code
    roles: Mapping[str, str]  # the pattern's id, by its role
    examples: list[str]
    same: Mapping[str, list[tuple[tuple[str, ...], str]]]  # the phrases that the search takes as one term
    tasks: list[tuple[int, str, bool]]  # its number, its first description, and whether it is the user's
    usual_names: frozenset[str]  # the values of the examples

    def __init__(self, entries: catalog.Catalog) -> None:
        self._entries = entries
        self.vocabulary = _Vocabulary(entries)
        self.form: Callable[[int], Form] = cache(lambda number: Form(*entries[f"form:{number}"]))
        self.pattern = cache(self._unpack)
        # A word class or a table of terms; and a type's expression, with the keywords that fit it if few.
        self.rule: Callable[[str], Indexed] = cache(entries.__getitem__)
        self.regex: Callable[[str], tuple[str, frozenset[str] | None]] = cache(entries.__getitem__)
        self._phrases: Callable[[str], _Phrases] = cache(lambda key: entries.get(key, []))
        self._term = cache(lambda term: entries.get(f"term:{term}", (0, {}, ())))
        self._keyword = cache(lambda key: entries.get(f"keyword:{key}"))

    if not TYPE_CHECKING:  # so that mypy still reports a misspelt entry

        def __getattr__(self, name: str) -> object:
            if name not in self._entries:
                raise AttributeError(name)
            setattr(self, name, self._entries[name])
            return getattr(self, name)

    def _unpack(self, name: str) -> Pattern:
        entry = self._entries[f"pattern:{name}"]
        ways = tuple(Way(**way) for way in entry["ways"])
        return Pattern(**entry | {"ways": ways, "does": Does(*entry["does"])})

    def role(self, name: str) -> Pattern:
        return self.pattern(self.roles[name])

    def keywords(self, word_class: str) -> Collection[str]:
        """The words of a class that is a plain list of them."""
        node = self.rule(word_class)[0]
        return node[1] if not isinstance(node, str) and node[0] == CHOICE else ()

    def search_words(self, name: str) -> Collection[str]:
        """One of the lists in `search/search.toml`."""
        return self.keywords(f"words:search.{name}")

    def is_plain_keyword(self, text: str) -> bool:
        """Letters only, and no capital but the first."""
        key = text.lower()
        return key.isalpha() and text in (key, key.title()) and self._keyword(key) is not None

    def phrases(self, table: str, first: str) -> _Phrases:
        """The synonyms or stand-ins that start with this word, longest first, each with its meaning."""
        return self._phrases(f"{table}:{first}")

    def operation(self, number: int) -> Any:
        return self._entries[f"operation:{number}"]

    def term(self, term: str) -> Indexing:
        return Indexing(*self._term(term))

    def samples(self, slot_type: str) -> list[str]:
        """What can stand for a value of a pattern file's type."""
        shapes: list[str] = self._entries.get(f"samples:{slot_type}", [])
        return shapes

    def only(self, pattern: str) -> "Library":
        """The same, but a request is read by this pattern alone."""
        forms = list(map(self.form, self._entries.get(f"forms:{pattern}", ())))
        narrowed = object.__new__(Library)
        vars(narrowed).update(vars(self), candidates=lambda _: forms)
        return narrowed

    def patterns(self) -> Iterator[Pattern]:
        return (self.pattern(key.partition(":")[2]) for key in self._entries if key.startswith("pattern:"))

    def candidates(self, keys: Iterable[str]) -> list[Form]:
        """The forms that have all their needed words among `keys`, in the order of the files."""
        entries = list(filter(None, map(self._keyword, {*keys, ""})))
        has_all = set[int]().union(*(groups for groups, _ in entries)).issuperset
        numbers = {number for _, forms in entries for number, needed in forms if has_all(needed)}
        return list(map(self.form, sorted(numbers)))
