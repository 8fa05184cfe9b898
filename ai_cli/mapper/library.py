"""The compiled patterns, shipped and the user's own, each unpacked when it is first needed."""

import os
from collections.abc import Container, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ai_cli import catalog, locations
from ai_cli.mapper.nodes import Template, Words

FORMAT = 1
MEANING = "="  # the slot in which a term's template leaves what it means

Pattern = dict[str, Any]


class Form(NamedTuple):
    """One wording. `owner` is its pattern's id, the question to ask, or the sentence to read instead."""

    owner: str
    kind: str  # say, noun, ask or rephrasing
    template: Template
    firsts: Words
    needed: Words  # somewhere from its start on


class Library(dict[str, Any]):
    def __init__(self, entries: catalog.Catalog) -> None:
        super().__init__()
        self._entries = entries
        self.form = cache(lambda number: Form(*entries[f"form:{number}"]))
        self._keyword = cache(lambda key: entries.get(f"keyword:{key}"))

    def __missing__(self, key: str) -> Any:
        entry = self[key] = self._entries[key]
        return entry

    def pattern(self, name: str) -> Pattern:
        pattern: Pattern = self[f"pattern:{name}"]
        return pattern

    def keywords(self, word_class: str) -> Container[str]:
        """The words of a class that is a plain list of them."""
        by_keyword: dict[str, Any] = self[word_class][0][1]
        return by_keyword

    def is_plain_keyword(self, text: str) -> bool:
        """Letters only, and no capital but the first."""
        key = text.lower()
        return key.isalpha() and text in (key, key.title()) and self._keyword(key) is not None

    def phrases(self, table: str, first: str) -> list[tuple[tuple[str, ...], list[str]]]:
        """The synonyms or stand-ins that start with this word, longest first, each with its meaning."""
        key = f"{table}:{first}"
        return self[key] if key in self or key in self._entries else []

    def patterns(self) -> Iterator[Pattern]:
        return (self[key] for key in self._entries if key.startswith("pattern:"))

    def candidates(self, keys: Iterable[str]) -> list[Form]:
        """The forms that have all their needed words among `keys`, in the order of the files."""
        entries = list(filter(None, map(self._keyword, {*keys, ""})))
        has_all = set[int]().union(*(groups for groups, _ in entries)).issuperset
        numbers = {number for _, forms in entries for number, needed in forms if has_all(needed)}
        return list(map(self.form, sorted(numbers)))


_loaded: dict[object, Library] = {}


def user_folder() -> str:
    return os.path.join(locations.config_dir(), "patterns")


def load() -> Library:
    """Kept between calls for as long as the user's files stay as they are."""
    folder = user_folder()
    try:
        with os.scandir(folder) as entries:
            stamp = tuple((entry.path, entry.stat().st_mtime_ns, entry.stat().st_size) for entry in entries)
    except OSError:
        stamp = ()
    if stamp not in _loaded:
        _loaded[stamp] = Library(catalog.load("requests", _compile, folder))
    return _loaded[stamp]


def _compile(documents: catalog.Documents) -> dict[str, Any]:
    from ai_cli.mapper.compiler import compile_documents

    return compile_documents(documents)
