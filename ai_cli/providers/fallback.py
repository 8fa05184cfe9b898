"""Which back ends are asked, and in which order."""

from ai_cli.config import Settings
from ai_cli.core.records import Backend
from ai_cli.providers.servers import is_cloud_model, is_loopback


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
        is_own = _is_surely_own(other) and other.name not in settings.in_keyring
        may_leave = all(map(_is_surely_hosted, backends))
        if other.name != first.name and (is_own or may_leave):
            backends.append(other._replace(local_only=not may_leave))
    return backends


def _is_surely_hosted(backend: Backend) -> bool:
    return backend.name == "gemini" or (backend.name == "openai" and not backend.url)


def _is_surely_own(backend: Backend) -> bool:
    """Whether the model surely runs locally. A local server with a key may be a gateway."""
    if _is_surely_hosted(backend) or backend.key or is_cloud_model(backend.model or ""):
        return False
    return is_loopback(backend.url or "")
