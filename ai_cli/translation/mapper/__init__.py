"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

if TYPE_CHECKING:
    from ai_cli.translation.mapper.shortening import Shortened

__all__ = ["phrasings", "shortened", "translate"]


def translate(request: str, place: Place) -> Proposal | NoAnswer:
    return answer(request, loading.load(), Environment.of(place))[0]


def shortened(request: str, place: Place) -> "Shortened | None":
    from ai_cli.translation.mapper.shortening import shorten

    return shorten(request, loading.load(), Environment.of(place))


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(request for request, *_ in loading.load().examples))
