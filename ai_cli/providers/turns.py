"""Provider-neutral records of a conversation with tool calls."""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ai_cli.providers.protocol import Tokens

REPLY_SHARE = 4  # a quarter of Ollama's window is for the reply, which may hold a file

OnText = Callable[[str], None]  # is given each piece of a reply's text, and "" for any other sign of life


class Tool(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any] | str  # as text where they are no JSON object

    @classmethod
    def of(cls, id: str | None, name: str | None, arguments: object) -> "ToolCall":
        try:
            parsed = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
        except (ValueError, RecursionError):
            parsed = arguments
        return cls(
            id or f"call{os.urandom(4).hex()}",
            name or "",
            parsed if isinstance(parsed, dict) else str(parsed),
        )

    @property
    def fields(self) -> dict[str, Any]:
        """The arguments to send back: empty if they were malformed, which a server would reject."""
        return self.arguments if isinstance(self.arguments, dict) else {}


class Attachment(NamedTuple):
    name: str
    media_type: str
    data: str  # in base64

    @property
    def kind(self) -> str:
        return self.media_type.partition("/")[0]


class Turn(NamedTuple):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()  # those that the assistant makes, or the one that a tool answers
    attachments: tuple[Attachment, ...] = ()
    steps: tuple[dict[str, Any], ...] = ()  # Gemini's own form of its turn, with the signed thoughts
    failed: bool = False
    output: int = 0  # the number under which a tool's full output is kept


class ChatPrompt(NamedTuple):
    """All that a model is sent."""

    system: str
    turns: Sequence[Turn]
    tools: Sequence[Tool]


class ChatReply(NamedTuple):
    turn: Turn
    cut_off: bool = False
    tokens: Tokens = Tokens()
