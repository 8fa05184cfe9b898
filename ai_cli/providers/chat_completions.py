"""The wire format of chat completions, which many servers speak, each in its own way."""

import json
from collections.abc import AsyncIterator

from ai_cli.providers.messages import (
    Attachment,
    Json,
    Message,
    OnText,
    Prompt,
    Reasoning,
    Reply,
    Tokens,
    ToolCall,
    logprobs_in,
)
from ai_cli.providers.protocol import ReportedError

PATH = "/chat/completions"
AUDIO_FORMATS = {"audio/wav": "wav", "audio/mpeg": "mp3"}
_CUT_OFF = ("length", "model_length", "content_filter")  # reasons for which a reply ends
_THINKING = ("reasoning_content", "reasoning")  # DeepSeek's and llama.cpp's name; Ollama's and vLLM's
_DETAILS = "reasoning_details"  # OpenRouter's
_EXTRA = "extra_content"  # where Gemini signs a message or a call


def request(prompt: Prompt, origin: str) -> Json:
    messages = (_message(message, origin) for message in prompt.messages)
    body: Json = {"messages": [{"role": "system", "content": prompt.system}, *messages]}
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": tool._asdict()} for tool in prompt.tools]
    return body


def options(schema: Json | None, streams: bool) -> Json:
    wanted = {"response_format": {"type": "json_schema", "json_schema": schema}} if schema else {}
    return {"stream_options": {"include_usage": True}, **wanted} if streams else wanted


async def read(chunks: AsyncIterator[Json], on_text: OnText, origin: str) -> Reply:
    """Joins a stream's chunks. A whole reply is read as a stream of one."""
    pieces, logprobs, ending = [], [], None
    usage: Json = {}
    thoughts: Json = {}
    calls: list[Json] = []
    async for chunk in chunks:
        usage = chunk.get("usage") or usage
        for choice in (chunk.get("choices") or ())[:1]:
            ending = choice.get("finish_reason") or ending
            if ending == "error" or choice.get("error"):
                raise ReportedError(choice.get("error"))
            delta = choice.get("delta") or choice.get("message") or {}
            pieces.append(_text(delta.get("content") or delta.get("refusal") or ""))
            on_text(pieces[-1])
            logprobs += logprobs_in((choice.get("logprobs") or {}).get("content"))
            _extend_thoughts(thoughts, delta)
            for number, part in enumerate(delta.get("tool_calls") or ()):
                _extend_calls(calls, part if choice.get("delta") else part | {"index": number})
    if not pieces:
        raise ValueError("not a reply")
    made = tuple(ToolCall.of(call["id"], call["name"], call["arguments"]) for call in calls)
    # Some servers give no reason for ending. A stream that breaks off raises, or leaves half a call.
    has_half_a_call = not ending and any(isinstance(call.arguments, str) for call in made)
    tokens = Tokens(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
    cut_off = ending in _CUT_OFF or has_half_a_call
    return Reply("".join(pieces), cut_off, tokens, made, _reasoning(origin, thoughts, calls), tuple(logprobs))


def _text(content: str | list[Json]) -> str:
    """Mistral sends a list of parts, with its thinking among them."""
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content if part.get("type", "text") == "text")


def _extend_calls(calls: list[Json], part: Json) -> None:
    """Adds a delta to the calls. A new id begins a new call, since some servers number none, or all alike."""
    index, id, function = part.get("index"), part.get("id"), part.get("function") or {}
    fitting = [call for call in calls if call["index"] == index and id in (None, "", call["id"])]
    if not fitting:
        calls.append({"index": index, "id": id, "name": "", "arguments": "", "extra": {}})
    call, arguments = (fitting or calls)[-1], function.get("arguments") or ""
    call["name"] = call["name"] or function.get("name")
    call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    if part.get(_EXTRA):
        call["extra"] = {_EXTRA: part[_EXTRA]}


def _extend_thoughts(thoughts: Json, delta: Json) -> None:
    for name in _THINKING:
        if isinstance(delta.get(name), str):
            thoughts[name] = thoughts.get(name, "") + delta[name]
    if delta.get(_EXTRA):
        thoughts[_EXTRA] = delta[_EXTRA]
    for detail in delta.get(_DETAILS) or ():
        details = thoughts.setdefault(_DETAILS, [])
        # A text comes in pieces, and the signature in the last piece is for all of it.
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail.get("type"))
        last = details[-1] if details else {}
        if (
            field
            and not last.get("signature")
            and all(last.get(k) == detail.get(k) for k in ("type", "index"))
        ):
            joined = (last.get(field) or "") + (detail.get(field) or "")
            last |= {name: value for name, value in detail.items() if value} | {field: joined}
        else:
            details.append(detail)


def _reasoning(origin: str, thoughts: Json, calls: list[Json]) -> Reasoning | None:
    """The fields that go back with the message, and then those for each of its calls."""
    length = max(len(thoughts.get(name, "")) for name in _THINKING)
    if _DETAILS in thoughts:
        thoughts.pop("reasoning", None)  # the same text again
    parts = [thoughts, *(call["extra"] for call in calls)]
    return Reasoning(origin, parts, length) if any(parts) else None


def _message(message: Message, origin: str) -> Json:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.calls[0].id, "content": message.text}
    parts = iter(message.reasoning_for(origin))
    fields: Json = {"role": message.role, "content": message.text, **next(parts, {})}
    if message.attachments:
        fields["content"] = [{"type": "text", "text": message.text}, *map(_media, message.attachments)]
    if message.calls:
        fields["tool_calls"] = [_call(call) | next(parts, {}) for call in message.calls]
    return fields


def _call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.fields)}
    return {"id": call.id, "type": "function", "function": function}


def _media(file: Attachment) -> Json:
    if file.kind == "image":
        return {"type": "image_url", "image_url": {"url": file.url}}
    audio = {"data": file.data, "format": AUDIO_FORMATS[file.media_type]}
    return {"type": "input_audio", "input_audio": audio}
