"""Which back ends are asked, and in which order."""

from ai_cli.config import Settings
from ai_cli.core.records import Backend
from ai_cli.providers.registry import is_hosted, is_local


def chain(settings: Settings) -> list[Backend]:
    """The back ends to try: the chosen one, then those of `AI_CLI_FALLBACK`.

    Without that setting the others that are set up follow, but once a model may be the user's own, the
    question goes on only to one that surely is.
    """
    if (first := settings.backend) is None:
        return []
    if (named := settings.fallbacks) is not None:
        return [first, *(settings.backend_named(name) for name in named if name != first.name)]
    backends = [first]
    for other in settings.configured_backends:
        may_leave = all(map(is_hosted, backends))
        if other.name != first.name and (may_leave or is_local(other)):
            backends.append(other._replace(local_only=not may_leave))
    return backends
