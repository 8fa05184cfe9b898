"""Tool calls, streaming and attachments on Gemini's interactions."""

from types import SimpleNamespace
from typing import Any

from ai_cli.providers.gemini import Gemini, tokens_of
from ai_cli.providers.turns import Attachment, ChatPrompt, ChatReply, OnText, ToolCall, Turn

Step = dict[str, Any]

_WHOLE = ("completed", "requires_action")


class _RefusalError(Exception):
    """The SDK uses up a streamed response's body, so this puts it back where `sdk_errors` reads it."""

    def __init__(self, refusal: Any) -> None:
        self.response = SimpleNamespace(
            status_code=refusal.status_code, headers=refusal.headers, text=refusal.body
        )


async def accepts(provider: Gemini, attachment: Attachment) -> bool:
    return True


async def stream_reply(provider: Gemini, prompt: ChatPrompt, on_text: OnText) -> ChatReply:
    events = await _open_stream(provider, prompt)
    steps: dict[int, Step] = {}
    status, usage, said = None, None, ""
    async with events:
        async for event in events:
            if event.event_type == "step.start":
                steps[event.index] = _plain(event.step)
                on_text(_text_of(steps[event.index]))
            elif event.event_type == "step.delta":
                on_text(_extend(steps.setdefault(event.index, {"type": "model_output"}), _plain(event.delta)))
            elif event.event_type == "interaction.completed":
                status, usage = event.interaction.status, event.interaction.usage
            elif event.event_type == "error":
                status, said = "failed", (event.error and event.error.message) or ""
    if status == "failed":
        raise provider.failure(said)
    if not status and not steps:
        raise ValueError("not an interaction")
    own = [step for step in steps.values() if step["type"] not in ("user_input", "function_result")]
    return ChatReply(_turn(own), status not in _WHOLE, tokens_of(usage))


async def _open_stream(provider: Gemini, prompt: ChatPrompt) -> Any:
    try:
        return await provider.interactions.create(
            model=provider.model,
            system_instruction=prompt.system,
            input=[step for turn in prompt.turns for step in _steps(turn)],
            tools=[{"type": "function", **tool._asdict()} for tool in prompt.tools],
            store=False,
            stream=True,
        )
    except Exception as error:
        if not hasattr(error.__cause__, "raw_response"):
            raise
        raise _RefusalError(error.__cause__) from None


def _extend(step: Step, delta: Step) -> str:
    """Returns the text that the delta adds to the reply."""
    match delta.get("type"):
        case "text":
            content = step.setdefault("content", [])
            if not content or content[-1]["type"] != "text":
                content.append({"type": "text", "text": ""})
            content[-1]["text"] += delta["text"]
            return str(delta["text"]) if step["type"] == "model_output" else ""
        case "thought_signature":
            step["signature"] = step.get("signature", "") + delta.get("signature", "")
        case "thought_summary" if "content" in delta:
            step.setdefault("summary", []).append(delta["content"])
        case "arguments_delta":
            so_far = step["arguments"] if isinstance(step.get("arguments"), str) else ""
            step["arguments"] = so_far + delta.get("arguments", "")
    return ""


def _turn(steps: list[Step]) -> Turn:
    calls = []
    for step in steps:
        if step["type"] == "function_call":
            calls.append(call := ToolCall.of(step.get("id"), step.get("name"), step.get("arguments", {})))
            step |= {"id": call.id, "arguments": call.fields}
    return Turn("assistant", "".join(map(_text_of, steps)), tuple(calls), steps=tuple(steps))


def _steps(turn: Turn) -> list[Step]:
    """A turn of the model's goes back as it came, since its thoughts are signed."""
    if turn.steps:
        return list(turn.steps)
    if turn.role == "tool":
        call = turn.calls[0]
        result = {"call_id": call.id, "name": call.name, "result": turn.text, "is_error": turn.failed}
        return [{"type": "function_result", **result}]
    media = [
        {"type": file.kind, "mime_type": file.media_type, "data": file.data} for file in turn.attachments
    ]
    kind = "user_input" if turn.role == "user" else "model_output"
    words = [{"type": kind, "content": [{"type": "text", "text": turn.text}, *media]}] if turn.text else []
    calls = [{"type": "function_call", "id": c.id, "name": c.name, "arguments": c.fields} for c in turn.calls]
    return [*words, *calls]


def _text_of(step: Step) -> str:
    parts = step.get("content", ()) if step["type"] == "model_output" else ()
    return "".join(part.get("text", "") for part in parts)


def _plain(model: Any) -> Step:
    """What the SDK doesn't know, it keeps as it came."""
    return dict(getattr(model, "raw", None) or model.model_dump(mode="json", exclude_none=True))
