"""The wire format of OpenAI's Responses API, used so that the server stores nothing."""

import json
from collections.abc import AsyncIterator

from ai_cli.providers.messages import Json, Message, OnText, Prompt, Reasoning, Reply, Tokens, ToolCall
from ai_cli.providers.protocol import ReportedError

PATH = "/responses"
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
_WORDS = ("response.output_text.delta", "response.refusal.delta")


def request(prompt: Prompt, origin: str) -> Json:
    items = [item for message in prompt.messages for item in _items(message, origin)]
    body: Json = {"instructions": prompt.system, "input": items, "store": False}
    if prompt.tools:  # a strict tool could have no optional argument
        body["tools"] = [{"type": "function", **tool._asdict(), "strict": False} for tool in prompt.tools]
    return body


def options(schema: Json | None, streams: bool) -> Json:
    wanted = {"text": {"format": {"type": "json_schema", **schema}}} if schema else {}
    return {"include": ["reasoning.encrypted_content"], **wanted}


async def read(events: AsyncIterator[Json], on_text: OnText, origin: str) -> Reply:
    response = await _joined(events, on_text)
    if response.get("status") == "failed" or response.get("error"):
        raise ReportedError(response.get("error"))
    items, calls = response["output"], []
    for item in items:
        if item["type"] == "function_call":
            calls.append(call := ToolCall.of(item.get("call_id"), item.get("name"), item.get("arguments")))
            item |= {"call_id": call.id, "arguments": call.fields}  # as fields, which can be masked
    usage = response.get("usage") or {}
    # Nothing is stored, so a thought without its content can't be sent back, nor can what refers to it.
    is_whole = all(item.get("encrypted_content") for item in items if item["type"] == "reasoning")
    return Reply(
        _text(items, with_commentary=bool(calls)),
        response.get("status") != "completed",
        Tokens(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0),
        tuple(calls),
        Reasoning(origin, items) if is_whole else None,
    )


async def _joined(events: AsyncIterator[Json], on_text: OnText) -> Json:
    """The response that a stream's events add up to. One that breaks off has no status."""
    items: list[Json] = []
    response: Json | None = None
    async for event in events:
        kind = event.get("type") or ""
        if not kind and "output" in event:  # the whole response, not streamed
            on_text(_text(event["output"], with_commentary=True))
            return event
        on_text(event["delta"] if kind in _WORDS else "")
        if kind == "response.output_item.done":
            items.append(event["item"])
        if kind.startswith("response."):
            response = event["response"] if kind in _ENDINGS else response or {}
    if response is None:
        raise ValueError("not a response")
    return response | {"output": response.get("output") or items}


def _text(items: list[Json], with_commentary: bool) -> str:
    """A model may remark on its work before it answers, which would spoil an answer in JSON."""
    messages = [item for item in items if item["type"] == "message"]
    answers = [item for item in messages if with_commentary or item.get("phase") != "commentary"]
    parts = (part for item in answers or messages for part in item["content"])
    return "".join(part.get("text") or part.get("refusal") or "" for part in parts)


def _items(message: Message, origin: str) -> list[Json]:
    if message.role == "tool":
        return [{"type": "function_call_output", "call_id": message.calls[0].id, "output": message.text}]
    items = message.reasoning_for(origin) or [
        *([{"role": message.role, "content": _content(message)}] if message.text else []),
        *(
            {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.fields}
            for c in message.calls
        ),
    ]
    return [
        item | {"arguments": json.dumps(item["arguments"])} if "arguments" in item else item for item in items
    ]


def _content(message: Message) -> str | list[Json]:
    images = [
        {"type": "input_image", "image_url": file.url, "detail": "auto"} for file in message.attachments
    ]
    return [{"type": "input_text", "text": message.text}, *images] if images else message.text
