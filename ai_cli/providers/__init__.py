"""The back ends, behind one small protocol. An SDK is imported only when its back end is asked."""

from ai_cli.providers.connection import Connection, OutOfTimeError, room_of, warm
from ai_cli.providers.fallback import chain
from ai_cli.providers.messages import Message, Prompt, Reply, Tokens
from ai_cli.providers.protocol import MissingModelError, ModelHost, ProviderError
from ai_cli.providers.registry import PROVIDERS, is_local

__all__ = [
    "PROVIDERS",
    "Connection",
    "Message",
    "MissingModelError",
    "ModelHost",
    "OutOfTimeError",
    "Prompt",
    "ProviderError",
    "Reply",
    "Tokens",
    "chain",
    "is_local",
    "room_of",
    "warm",
]
