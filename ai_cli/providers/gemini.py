"""Gemini, through google-genai's interactions."""

import os
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

from ai_cli.core.records import Backend
from ai_cli.providers.messages import Json, Message, OnText, Prompt, Reasoning, Reply, Tokens, ToolCall
from ai_cli.providers.protocol import Provider, ProviderError, Remedies, ReportedError
from ai_cli.providers.servers import checked_url, only_embeds, split_query, transport_options, variables

DEFAULT_MODEL = "gemini-4-hydrogen"
DEFAULT_URL = "https://generativelanguage.googleapis.com/"
_URL_VARIABLE = "GOOGLE_GEMINI_BASE_URL"
ORIGIN = "gemini"  # each of its models takes another's signed thoughts
_WHOLE = ("completed", "requires_action")


class _RefusalError(Exception):
    """The SDK uses up a streamed response's body, so this puts it back where `sdk_errors` reads it."""

    def __init__(self, refusal: Any) -> None:
        self.response = SimpleNamespace(
            status_code=refusal.status_code, headers=refusal.headers, text=refusal.body
        )


class Gemini(Provider):
    sdk = "google.genai"
    set_up = "set GEMINI_API_KEY, or use /auth at the prompt"
    key_page = "https://aistudio.google.com/apikey"
    remedies = Remedies(
        key=f"set GEMINI_API_KEY to a key from {key_page}, or use /auth",
        model="set GEMINI_MODEL to a current one; /model lists them",
        server="check the network connection",
    )

    def __init__(self, backend: Backend) -> None:
        from google import genai
        from google.genai import types

        super().__init__(backend)
        if not backend.key:
            raise ProviderError("gemini", "there is no key", self.remedies.key)
        address = backend.url or os.environ.get(_URL_VARIABLE) or DEFAULT_URL
        self.url, query = split_query(checked_url("gemini", _URL_VARIABLE, address))
        self.model = backend.model or DEFAULT_MODEL
        transport = transport_options(self.url) | ({"params": query} if query else {})
        options = types.HttpOptions(
            base_url=self.url,
            api_version="v1beta" if self.model.endswith("-latest") else None,  # v1 has no aliases
            retry_options=types.HttpRetryOptions(attempts=1),
            client_args=transport,
            async_client_args=transport,
        )
        # Key and platform are given outright, or the SDK would prefer other programs' variables.
        # A gateway gets nothing of the Google account that those name, such as its project.
        is_google = (urlsplit(self.url).hostname or "").endswith(".googleapis.com")
        with variables([] if is_google else [name for name in os.environ if name.startswith("GOOGLE_")]):
            self.client = genai.Client(api_key=backend.key, vertexai=False, http_options=options)
            self.interactions: Any = self.client.aio.interactions

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        response = await self._create(prompt, bool(on_text))
        is_stream = hasattr(response, "__aiter__")  # an error may come whole even so
        interaction = await _joined(response, on_text) if on_text and is_stream else _plain(response)
        status, usage = interaction.get("status"), interaction.get("usage", {})
        if status == "failed" or interaction.get("error"):
            raise ReportedError(interaction.get("error") or interaction.get("errors"))
        steps = [
            s for s in interaction.get("steps", ()) if s["type"] not in ("user_input", "function_result")
        ]
        if not status and not steps:
            raise ValueError("not an interaction")  # the SDK takes any JSON object for one
        calls = []
        for step in steps:
            if step["type"] == "function_call":
                calls.append(call := ToolCall.of(step.get("id"), step.get("name"), step.get("arguments", {})))
                step |= {"id": call.id, "arguments": call.fields}
        written = usage.get("total_output_tokens", 0) + usage.get("total_thought_tokens", 0)
        tokens = Tokens(usage.get("total_input_tokens", 0), written)
        text = "".join(map(_text_of, steps))
        if on_text and not is_stream:
            on_text(text)
        return Reply(text, status not in _WHOLE, tokens, tuple(calls), Reasoning(ORIGIN, steps))

    async def _create(self, prompt: Prompt, streams: bool) -> Any:
        wanted = {"type": "text", "mime_type": "application/json", "schema": prompt.schema}
        optional = {
            "response_format": prompt.schema and wanted,
            "tools": [{"type": "function", **tool._asdict()} for tool in prompt.tools],
            "stream": streams,
        }
        try:
            return await self.interactions.create(
                model=self.model,
                system_instruction=prompt.system,
                input=[step for message in prompt.messages for step in _steps(message)],
                store=False,
                **{name: value for name, value in optional.items() if value},
            )
        except Exception as error:
            if not hasattr(error.__cause__, "raw_response"):
                raise
            raise _RefusalError(error.__cause__) from None

    async def models(self) -> list[str]:
        names = [
            (entry.name or "").removeprefix("models/") async for entry in await self.client.aio.models.list()
        ]
        return [name for name in names if name.startswith(("gemini", "gemma")) and not only_embeds(name)]

    async def close(self) -> None:
        await self.client.aio.aclose()
        self.client.close()


async def _joined(events: Any, on_text: OnText) -> Json:
    """The interaction that a stream's events add up to."""
    steps: dict[int, Json] = {}
    ending: Json = {}
    async with events:
        async for event in events:
            if event.event_type == "step.start":
                steps[event.index] = _plain(event.step)
                on_text(_text_of(steps[event.index]))
            elif event.event_type == "step.delta":
                on_text(_extend(steps.setdefault(event.index, {"type": "model_output"}), _plain(event.delta)))
            elif event.event_type == "interaction.completed":
                ending = _plain(event.interaction)
            elif event.event_type == "error" or "error" in _plain(event):
                raise ReportedError(_plain(event).get("error"))
    return ending | {"steps": list(steps.values())}


def _extend(step: Json, delta: Json) -> str:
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


def _steps(message: Message) -> list[Json]:
    """A turn of the model's goes back as it came, since its thoughts are signed."""
    if steps := message.reasoning_for(ORIGIN):
        return list(steps)
    if message.role == "tool":
        call = message.calls[0]
        result = {"call_id": call.id, "name": call.name, "result": message.text, "is_error": message.failed}
        return [{"type": "function_result", **result}]
    media = [
        {"type": file.kind, "mime_type": file.media_type, "data": file.data} for file in message.attachments
    ]
    kind = "user_input" if message.role == "user" else "model_output"
    words = (
        [{"type": kind, "content": [{"type": "text", "text": message.text}, *media]}] if message.text else []
    )
    calls = [
        {"type": "function_call", "id": c.id, "name": c.name, "arguments": c.fields} for c in message.calls
    ]
    return [*words, *calls]


def _text_of(step: Json) -> str:
    parts = step.get("content", ()) if step["type"] == "model_output" else ()
    return "".join(part.get("text", "") for part in parts)


def _plain(model: Any) -> Json:
    """What the SDK doesn't know, it keeps as it came."""
    return dict(getattr(model, "raw", None) or model.model_dump(mode="json", exclude_none=True))
