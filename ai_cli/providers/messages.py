"""What a model is sent and what it replies, in one form for every back end."""

import json
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
OnText = Callable[[str], None]  # is given each piece of a reply's text

_WRITTEN_CALL = r"(?s)\s*(?:<tool_call>|```(?:json)?)?\s*([\[{].*[\]}])\s*(?:</tool_call>|```)?\s*"


class Tool(NamedTuple):
    name: str
    description: str
    parameters: Json  # a JSON schema


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json | str  # as text where they are no JSON object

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
    def fields(self) -> Json:
        """The arguments to send back: empty if they were malformed, which a server would reject."""
        return self.arguments if isinstance(self.arguments, dict) else {}


class Attachment(NamedTuple):
    name: str
    media_type: str
    data: str  # in base64

    @property
    def kind(self) -> str:
        return self.media_type.partition("/")[0]

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


class Reasoning(NamedTuple):
    """What a server wants sent back with its reply, in its own form. Any other may refuse it."""

    origin: str
    parts: Sequence[Json]
    length: int = 0  # the characters of thinking in them, which take up the window


class Message(NamedTuple):
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()  # those that the assistant makes, or the one that a tool answers
    attachments: tuple[Attachment, ...] = ()
    reasoning: Reasoning | None = None
    failed: bool = False
    output: int = 0  # the number under which a tool's full output is kept

    def reasoning_for(self, origin: str) -> Sequence[Json]:
        return self.reasoning.parts if self.reasoning and self.reasoning.origin == origin else ()


class Prompt(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    schema: Json | None = None  # asked for, though a model may ignore it
    sample: int = 0  # 0 asks a local model for its likeliest answer, and n > 0 for its nth random draw
    tools: Sequence[Tool] = ()

    def without(self, refused: Sequence[Reasoning]) -> "Prompt":
        kept = (
            each._replace(reasoning=None) if each.reasoning in refused else each for each in self.messages
        )
        return self._replace(messages=tuple(kept))


class Tokens(NamedTuple):
    """As the server counted them. A reply's include the model's thinking."""

    prompt: int = 0
    reply: int = 0

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(self.prompt + other.prompt, self.reply + other.reply)


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    tokens: Tokens = Tokens()
    calls: tuple[ToolCall, ...] = ()
    reasoning: Reasoning | None = None
    logprobs: tuple[tuple[str, float], ...] = ()  # of each token, where a local server gives them

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls, reasoning=self.reasoning)


def written_calls(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
    """Parses tool calls that a small model wrote as its reply's text, which the server didn't recognise."""
    names = [tool.name for tool in tools]
    try:
        found = json.loads(whole[1]) if (whole := re.fullmatch(_WRITTEN_CALL, text)) else []
    except (ValueError, RecursionError):
        return ()
    calls = found if isinstance(found, list) else [found]
    if not all(isinstance(call, dict) and call.get("name") in names for call in calls):
        return ()
    return tuple(ToolCall.of(None, c["name"], c.get("arguments", c.get("parameters", {}))) for c in calls)


def logprobs_in(entries: list[Json] | None) -> list[tuple[str, float]]:
    """Ollama and chat completions list them alike."""
    return [(entry["token"], entry["logprob"]) for entry in entries or () if entry.get("logprob") is not None]
