"""For a request that is still being typed: what the grammar could take next, and its command so far."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from ai_cli.core.records import Place, Proposal
from ai_cli.translation.intent.words import Word, split
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.grammar.library import Form, Library
from ai_cli.translation.mapper.grammar.matcher import Match, Matcher, States
from ai_cli.translation.mapper.grammar.nodes import CHOICE, SLOT, Indexed, IndexedNode
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.plan import Earlier
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.parse.readings import is_readable
from ai_cli.translation.mapper.slot_types import SLOT_TYPES
from ai_cli.translation.mapper.translator import MAX_WORDS, by_grammar


class Expected(NamedTuple):
    """Each with the number of ways that lead to it."""

    kinds: dict[str, int]  # of values: size, port, folder, git.branch
    keywords: dict[str, int]


def expected(typed: str, place: Place) -> Expected:
    words, loaded = split(typed), loading.load()
    if not 0 < len(words) <= MAX_WORDS:
        return Expected({}, {})
    matcher = _NextWordMatcher(typed, words, loaded, Environment.of(place))
    for form in _forms(loaded):
        if form.kind in ("say", "noun"):
            matcher.follow(form)
    return matcher.found


def so_far(typed: str, place: Place) -> Proposal | None:
    """Most half lines have no answer, and for those it spends nothing on reasons or suggestions."""
    library, env = loading.load(), Environment.of(place)
    if not (0 < len(split(typed)) <= MAX_WORDS and is_readable(typed, library, env)):
        return None
    found = by_grammar(typed, library, env)
    return found if isinstance(found, Proposal) else None


def _forms(loaded: Library) -> Iterator[Form]:
    """All of them: the index would leave out those whose keywords are still to be typed."""
    with suppress(KeyError):
        for number in count():
            yield loaded.form(number)


class _NextWordMatcher(Matcher):
    """Notes each node that a template reaches just as the words run out."""

    def __init__(self, typed: str, words: list[Word], library: Library, env: Environment) -> None:
        super().__init__(typed, words, library, SLOT_TYPES, env, Earlier())
        self.found = Expected({}, {})
        self._end = len(self.words)
        self._lacks = [lambda _: False] * len(self.keys)  # any word may be still to come
        self._is_ahead = False  # inside a value that starts after the last word

    def follow(self, form: Form) -> None:
        self._is_ahead = False
        with suppress(Declined):
            self.match([form._replace(firsts=None)], 0)

    def read(self, kind: str, at: int) -> list[Match]:
        was_ahead, self._is_ahead = self._is_ahead, self._is_ahead or at == self._end
        found = super().read(kind, at)
        self._is_ahead = was_ahead
        return found

    def _run(self, template: Indexed, states: States) -> States:
        for node in template:
            if self._end in states:
                self._note(node)
            if not (states := super()._run((node,), states)):
                break
        return states

    def _note(self, node: IndexedNode) -> None:
        """A value counts where the typed words have called for it, not where a phrase may begin with one."""
        kinds, keywords = self.found
        if isinstance(node, str) or node[0] == CHOICE:
            for keyword in [node] if isinstance(node, str) else node[1]:
                keywords[keyword] = keywords.get(keyword, 0) + 1
        elif node[0] == SLOT and not self._is_ahead:
            kind = node[2].rpartition(":")[2]
            kind = "duration" if kind == "age" else kind  # typed in the same words
            kinds[kind] = kinds.get(kind, 0) + 1
