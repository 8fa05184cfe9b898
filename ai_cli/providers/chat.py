"""Streams a conversation's turns from a back end. Each SDK's part is in its `*_chat` module."""

import asyncio
import importlib
import json
import re
from collections.abc import Sequence

from ai_cli.core.records import Backend
from ai_cli.providers import sdk_errors
from ai_cli.providers.connection import Connection
from ai_cli.providers.servers import room_of
from ai_cli.providers.turns import REPLY_SHARE, Attachment, ChatPrompt, ChatReply, OnText, Tool, ToolCall

OLLAMA_WINDOW = 8192  # tokens; its default would be half taken by the tools and the reply
_HOSTED_ROOM = 100_000
_OLLAMA_TIMEOUT_FACTOR = 5  # times the time limit, since it is silent until a tool call is whole
_WRITTEN_CALL = r"(?s)\s*(?:<tool_call>|```(?:json)?)?\s*([\[{].*[\]}])\s*(?:</tool_call>|```)?\s*"


class Chat(Connection):
    """A connection that streams. `backend.timeout` limits each silence, not the whole reply."""

    def __init__(self, backend: Backend) -> None:
        if backend.name == "ollama":
            patience = backend.timeout * _OLLAMA_TIMEOUT_FACTOR
            backend = backend._replace(window=backend.window or OLLAMA_WINDOW, timeout=patience)
        super().__init__(backend)
        self._wire = importlib.import_module(f"{__package__}.{backend.name}_chat")

    @property
    def room(self) -> int:
        if self.name == "ollama" and (window := self._backend.window):
            return window - window // REPLY_SHARE
        return room_of(self._backend) or _HOSTED_ROOM

    def accepts(self, attachment: Attachment) -> bool:
        return bool(self._run(self._wire.accepts(self._provider, attachment), self._backend.timeout))

    def stream_reply(self, prompt: ChatPrompt, on_text: OnText, seconds: float) -> ChatReply | None:
        """Streams one reply to `on_text`. Returns `None` if it was not complete within `seconds`."""
        chat_reply = self._run(self._stream_within(prompt, on_text, seconds), None)
        if not chat_reply:
            return None
        self.replies += 1
        self.spent = self.spent.plus(chat_reply.tokens)
        if not chat_reply.turn.calls and not chat_reply.turn.steps:
            written = _written_calls(chat_reply.turn.text, prompt.tools)
            return (
                chat_reply._replace(turn=chat_reply.turn._replace(text="", calls=written))
                if written
                else chat_reply
            )
        return chat_reply

    async def _stream_within(self, prompt: ChatPrompt, on_text: OnText, seconds: float) -> ChatReply | None:
        try:
            async with asyncio.timeout(seconds) as limit:
                try:
                    return await self._stream_reply(prompt, on_text)
                except Exception as error:
                    if (pause := sdk_errors.short_pause(error)) is None:
                        raise
                await asyncio.sleep(pause)
                return await self._stream_reply(prompt, on_text)
        except TimeoutError:
            if limit.expired():
                return None
            raise

    async def _stream_reply(self, prompt: ChatPrompt, on_text: OnText) -> ChatReply:
        async with asyncio.timeout(self._backend.timeout) as silence:

            def on_chunk(text: str) -> None:
                if not silence.expired():
                    silence.reschedule(asyncio.get_running_loop().time() + self._backend.timeout)
                if text:
                    on_text(text)

            chat_reply: ChatReply = await self._wire.stream_reply(self._provider, prompt, on_chunk)
            return chat_reply


def _written_calls(text: str, tools: Sequence[Tool]) -> tuple[ToolCall, ...]:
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
