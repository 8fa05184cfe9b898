"""The back ends by name, and what their settings say without a server being asked."""

from ai_cli.config import keys
from ai_cli.core.records import Backend
from ai_cli.providers.gemini import Gemini
from ai_cli.providers.ollama import Ollama
from ai_cli.providers.openai import OpenAI
from ai_cli.providers.protocol import Provider
from ai_cli.providers.servers import is_cloud_model, is_loopback

PROVIDERS: dict[str, type[Provider]] = {"gemini": Gemini, "ollama": Ollama, "openai": OpenAI}


def is_hosted(backend: Backend) -> bool:
    """Whether it is surely a company's service."""
    return bool(PROVIDERS[backend.name].key_page) and not backend.url


def is_local(backend: Backend) -> bool:
    """Whether the settings put the model on this machine. A local server with a key may be a gateway.

    No server is asked, so a renamed cloud model passes. `Connection.is_local` rules that out too.
    """
    has_key = backend.key and PROVIDERS[backend.name].takes_key(backend)
    if is_hosted(backend) or has_key or is_cloud_model(backend.model or ""):
        return False
    return is_loopback(backend.url or "") and backend.name not in keys.kept()
