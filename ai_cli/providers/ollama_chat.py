"""Tool calls, streaming and images on Ollama."""

import base64
import json
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from ai_cli.providers.ollama import RECOMMENDED_MODEL, Ollama, is_cut_off, tokens_of
from ai_cli.providers.protocol import ProviderError
from ai_cli.providers.turns import REPLY_SHARE, Attachment, ChatPrompt, ChatReply, OnText, ToolCall, Turn

if TYPE_CHECKING:
    from ollama import ChatResponse


async def accepts(provider: Ollama, attachment: Attachment) -> bool:
    """Whether the model can read the attachment. Ollama would silently drop one that it can't."""
    import ollama

    if attachment.media_type not in ("image/png", "image/jpeg", "image/webp"):
        return False
    model = await provider.chosen_model()
    try:
        abilities = (await provider.client.show(model)).capabilities
    except ollama.ResponseError as error:
        if error.status_code != HTTPStatus.NOT_FOUND:
            raise
        abilities = None  # a simple server has no such route, and the chat will tell of a missing model
    return abilities is None or "vision" in abilities


async def stream_reply(provider: Ollama, prompt: ChatPrompt, on_text: OnText) -> ChatReply:
    import ollama

    pieces, calls, last = [], [], None
    try:
        async for last in _parts(provider, prompt):
            pieces.append(last.message.content or "")
            on_text(pieces[-1])
            for call in last.message.tool_calls or ():
                calls.append(ToolCall.of(None, call.function.name, dict(call.function.arguments)))
    except ollama.ResponseError as error:
        if "does not support tools" not in str(error):
            raise
        remedy = f"set OLLAMA_MODEL to one that can, such as {RECOMMENDED_MODEL}"
        raise ProviderError("ollama", f"{provider.model} can't call tools", remedy) from None
    if last is None:
        raise ValueError("not a reply")
    return ChatReply(Turn("assistant", "".join(pieces), tuple(calls)), is_cut_off(last), tokens_of(last))


async def _parts(provider: Ollama, prompt: ChatPrompt) -> AsyncIterator["ChatResponse"]:
    """Yields the reply's parts. If the server indents its JSON, it is asked again without streaming."""
    request: dict[str, Any] = {
        "model": await provider.chosen_model(),
        "messages": [{"role": "system", "content": prompt.system}, *map(_message, prompt.turns)],
        "tools": [{"type": "function", "function": tool._asdict()} for tool in prompt.tools],
        "think": False,
        "options": provider.options | {"num_predict": provider.options["num_ctx"] // REPLY_SHARE},
    }
    if provider.streams:
        try:
            async for part in await provider.client.chat(**request, stream=True):
                yield part
        except json.JSONDecodeError as error:
            if error.doc.strip() != "{":
                raise
            provider.streams = False
    if not provider.streams:
        yield await provider.client.chat(**request)


def _message(turn: Turn) -> dict[str, object]:
    if turn.role == "tool":
        return {"role": "tool", "content": turn.text, "tool_name": turn.calls[0].name}
    return {
        "role": turn.role,
        "content": turn.text,
        "images": [base64.b64decode(file.data) for file in turn.attachments],
        "tool_calls": [{"function": {"name": call.name, "arguments": call.fields}} for call in turn.calls],
    }
