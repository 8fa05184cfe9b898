"""The back ends, behind one small protocol. An SDK is imported only when its back end is asked."""

from ai_cli.providers.connection import NAMES, Connection
from ai_cli.providers.protocol import Message, Prompt, ProviderError, Reply

__all__ = ["NAMES", "Connection", "Message", "Prompt", "ProviderError", "Reply"]
