"""Tool calls, streaming, images and audio on OpenAI's chat completions."""

import json
from typing import Any

import openai
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from ai_cli.providers.openai import CUT_OFF, OpenAI
from ai_cli.providers.protocol import Tokens
from ai_cli.providers.turns import Attachment, ChatPrompt, ChatReply, OnText, ToolCall, Turn

_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}


async def accepts(provider: OpenAI, attachment: Attachment) -> bool:
    return attachment.media_type in (*_IMAGES, *_AUDIO_FORMATS)


async def stream_reply(provider: OpenAI, prompt: ChatPrompt, on_text: OnText) -> ChatReply:
    pieces, ending, tokens = [], None, Tokens()
    calls: list[dict[str, Any]] = []
    async with await _open_stream(provider, prompt) as chunks:
        is_labelled_a_stream = "event-stream" in chunks.response.headers.get("content-type", "")
        if not is_labelled_a_stream and (body := await chunks.response.aread()).lstrip().startswith(b"{"):
            return _whole(json.loads(body), on_text)
        async for chunk in chunks:
            if chunk.usage:
                tokens = Tokens(chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0)
            for choice in (chunk.choices or ())[:1]:
                ending = choice.finish_reason or ending
                pieces.append(choice.delta.content or "")
                on_text(pieces[-1])
                for part in choice.delta.tool_calls or ():
                    _extend(calls, part)
    if not pieces:
        raise ValueError("not a reply")
    made = tuple(ToolCall.of(call["id"], call["name"], call["arguments"]) for call in calls)
    # Some servers give no reason for ending. A stream that breaks off raises, or leaves half a call.
    has_half_a_call = not ending and any(isinstance(call.arguments, str) for call in made)
    return ChatReply(Turn("assistant", "".join(pieces), made), ending in CUT_OFF or has_half_a_call, tokens)


def _whole(completion: dict[str, Any], on_text: OnText) -> ChatReply:
    """Reads the complete reply of a server that ignores `stream`."""
    if not completion.get("choices"):
        raise ValueError("not a reply")
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    on_text(text := choice["message"].get("content") or "")
    calls = tuple(
        ToolCall.of(call.get("id"), call["function"].get("name"), call["function"].get("arguments") or {})
        for call in choice["message"].get("tool_calls") or ()
    )
    tokens = Tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
    return ChatReply(Turn("assistant", text, calls), choice.get("finish_reason") in CUT_OFF, tokens)


async def _open_stream(provider: OpenAI, prompt: ChatPrompt) -> Any:
    counted: dict[str, Any] = {"stream_options": {"include_usage": True}}
    request: dict[str, Any] = {
        "model": await provider.chosen_model(),
        "messages": [{"role": "system", "content": prompt.system}, *map(_message, prompt.turns)],
        "tools": [{"type": "function", "function": tool._asdict()} for tool in prompt.tools],
        "stream": True,
    }
    if "stream_options" not in provider.refused:
        try:
            return await provider.client.chat.completions.create(**request, **counted)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if "stream_options" not in str(error):
                raise
            provider.refused.add("stream_options")
    return await provider.client.chat.completions.create(**request)


def _extend(calls: list[dict[str, Any]], part: ChoiceDeltaToolCall) -> None:
    """Adds a delta to the calls. A new id begins a new call, since some servers number none, or all alike."""
    fitting = [call for call in calls if call["index"] == part.index and part.id in (None, "", call["id"])]
    if not fitting:
        calls.append({"index": part.index, "id": part.id, "name": "", "arguments": ""})
    call = (fitting or calls)[-1]
    if part.function:
        call["name"] = call["name"] or part.function.name or ""
        call["arguments"] += part.function.arguments or ""


def _message(turn: Turn) -> dict[str, object]:
    if turn.role == "tool":
        return {"role": "tool", "tool_call_id": turn.calls[0].id, "content": turn.text}
    message: dict[str, object] = {"role": turn.role, "content": turn.text}
    if turn.attachments:
        message["content"] = [{"type": "text", "text": turn.text}, *map(_media, turn.attachments)]
    if turn.calls:
        message["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.fields)}}
            for c in turn.calls
        ]
    return message


def _media(file: Attachment) -> dict[str, object]:
    if file.kind == "image":
        return {"type": "image_url", "image_url": {"url": f"data:{file.media_type};base64,{file.data}"}}
    return {
        "type": "input_audio",
        "input_audio": {"data": file.data, "format": _AUDIO_FORMATS[file.media_type]},
    }
