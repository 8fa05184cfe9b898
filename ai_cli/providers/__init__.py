"""The back ends, behind one small protocol. An SDK is imported only when its back end is asked."""

from ai_cli.providers.connection import Connection, warm
from ai_cli.providers.fallback import chain
from ai_cli.providers.protocol import Message, MissingModelError, Prompt, ProviderError, Reply, Tokens
from ai_cli.providers.servers import is_local, room_of

__all__ = [
    "Connection",
    "Message",
    "MissingModelError",
    "Prompt",
    "ProviderError",
    "Reply",
    "Tokens",
    "chain",
    "is_local",
    "room_of",
    "warm",
]
