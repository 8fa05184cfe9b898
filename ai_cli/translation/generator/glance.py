"""What a command would do, where it matters whether files change and not which."""

from ai_cli.core.records import Effects, Place
from ai_cli.safety.effects import analyse

_WALK_LIMIT = 50


def effects_at_a_glance(command: str, place: Place) -> Effects:
    return analyse(command, place, _WALK_LIMIT)
