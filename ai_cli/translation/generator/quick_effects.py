"""A command's effects from a very short walk, for when it only matters whether files change."""

from ai_cli.core.records import Effects, Place
from ai_cli.safety.effects import analyse

_WALK_LIMIT = 50


def quick_effects(command: str, place: Place) -> Effects:
    return analyse(command, place, _WALK_LIMIT)
