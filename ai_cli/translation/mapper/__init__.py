"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Iterator, Sequence

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.meaning.environment import Environment

__all__ = ["phrasings", "similar", "translate"]


def translate(request: str, place: Place) -> Proposal | NoAnswer:
    return translator.answer(request, loading.load(), Environment.of(place))[0]


def similar(request: str, place: Place) -> Iterator[tuple[str, Proposal, str]]:
    """Requests near this one, each with its answer and the words of this one that it leaves out."""
    return translator.similar(request, loading.load(), Environment.of(place))


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(loading.load().examples))
