"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Iterable, Iterator, Sequence

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.meaning.environment import Environment

__all__ = ["phrasings", "search_terms", "similar", "translate"]


def translate(request: str, place: Place) -> Proposal | NoAnswer:
    return translator.answer(request, loading.load(), Environment.of(place))[0]


def similar(request: str, place: Place) -> Iterator[tuple[str, Proposal]]:
    """Requests near this one, which leave none of its words unread, each with its answer."""
    return translator.similar(request, loading.load(), Environment.of(place))


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(loading.load().examples))


def search_terms(sentences: Iterable[str]) -> list[frozenset[str]]:
    """For each, its words as the search takes them. A value is only its kind, such as `<path>`."""
    from ai_cli.translation.mapper.search.sentence_terms import sentence_terms

    same = loading.load().same
    return [sentence_terms(sentence, same) for sentence in sentences]
