"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Iterator, Mapping, Sequence

from ai_cli.core.records import NoAnswer, Origin, Place, Proposal
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.meaning.environment import Environment

__all__ = ["completed", "phrasings", "similar", "translate"]


def translate(request: str, place: Place) -> Proposal | NoAnswer:
    return translator.answer(request, loading.load(), Environment.of(place))[0]


def completed(origin: Origin, values: Mapping[str, str], place: Place) -> Proposal | NoAnswer:
    """The command of a picked option, with a value for each of its blanks, by name."""
    return translator.completed(origin, values, loading.load(), Environment.of(place))


def similar(request: str, place: Place) -> Iterator[tuple[str, Proposal, str]]:
    """Requests near this one, each with its answer and the words of this one that it leaves out."""
    return translator.similar(request, loading.load(), Environment.of(place))


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(request for request, *_ in loading.load().examples))
