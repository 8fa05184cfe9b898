"""The command mapper: offline translation that accounts for every word, or gives no answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ai_cli.mapper import library
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.translator import answer
from ai_cli.records import NoAnswer, Place, Proposal

if TYPE_CHECKING:
    from ai_cli.mapper.shortening import Shortened

__all__ = ["phrasings", "shortened", "translate"]


def translate(request: str, place: Place) -> Proposal | NoAnswer:
    return answer(request, library.load(), Surroundings.of(place))[0]


def shortened(request: str, place: Place) -> "Shortened | None":
    from ai_cli.mapper.shortening import shorten

    return shorten(request, library.load(), Surroundings.of(place))


def phrasings() -> Sequence[str]:
    """Example requests, the user's own first."""
    return list(dict.fromkeys(request for request, *_ in library.load()["examples"]))
