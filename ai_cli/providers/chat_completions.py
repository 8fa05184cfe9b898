"""The wire format of chat completions, which many servers speak, each in its own way."""

import json
from collections.abc import AsyncIterator

from ai_cli.providers.messages import Attachment, Json, Message, OnText, Prompt, Reply, Tokens, ToolCall

IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")
AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}
_CUT_OFF = ("length", "content_filter")  # reasons for which a reply ends


def request(prompt: Prompt) -> Json:
    body: Json = {"messages": [{"role": "system", "content": prompt.system}, *map(_message, prompt.messages)]}
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": tool._asdict()} for tool in prompt.tools]
    return body


async def read(chunks: AsyncIterator[Json], on_text: OnText) -> Reply:
    """Joins a stream's chunks. A whole reply is read as a stream of one."""
    pieces, ending = [], None
    usage: Json = {}
    calls: list[Json] = []
    async for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in (chunk.get("choices") or ())[:1]:
            ending = choice.get("finish_reason") or ending
            delta = choice.get("delta") or choice.get("message") or {}
            pieces.append(delta.get("content") or "")
            on_text(pieces[-1])
            for number, part in enumerate(delta.get("tool_calls") or ()):
                _extend(calls, part if choice.get("delta") else part | {"index": number})
    if not pieces:
        raise ValueError("not a reply")
    made = tuple(ToolCall.of(call["id"], call["name"], call["arguments"]) for call in calls)
    # Some servers give no reason for ending. A stream that breaks off raises, or leaves half a call.
    has_half_a_call = not ending and any(isinstance(call.arguments, str) for call in made)
    tokens = Tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
    return Reply("".join(pieces), ending in _CUT_OFF or has_half_a_call, tokens, made)


def _extend(calls: list[Json], part: Json) -> None:
    """Adds a delta to the calls. A new id begins a new call, since some servers number none, or all alike."""
    index, id, function = part.get("index"), part.get("id"), part.get("function") or {}
    fitting = [call for call in calls if call["index"] == index and id in (None, "", call["id"])]
    if not fitting:
        calls.append({"index": index, "id": id, "name": "", "arguments": ""})
    call, arguments = (fitting or calls)[-1], function.get("arguments") or ""
    call["name"] = call["name"] or function.get("name")
    call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)


def _message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.calls[0].id, "content": message.text}
    fields: Json = {"role": message.role, "content": message.text}
    if message.attachments:
        fields["content"] = [{"type": "text", "text": message.text}, *map(_media, message.attachments)]
    if message.calls:
        fields["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.fields)}}
            for c in message.calls
        ]
    return fields


def _media(file: Attachment) -> Json:
    if file.kind == "image":
        return {"type": "image_url", "image_url": {"url": f"data:{file.media_type};base64,{file.data}"}}
    return {
        "type": "input_audio",
        "input_audio": {"data": file.data, "format": AUDIO_FORMATS[file.media_type]},
    }
