"""What a command would do, where it matters whether files change and not which."""

from ai_cli.effects import analyse
from ai_cli.records import Effects, Place

_WALK_LIMIT = 50


def effects_at_a_glance(command: str, place: Place) -> Effects:
    return analyse(command, place, _WALK_LIMIT)
