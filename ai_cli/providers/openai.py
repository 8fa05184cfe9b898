"""OpenAI, and the many servers that speak its chat completions."""

import json
import os
from collections.abc import AsyncIterator
from typing import Any

from ai_cli.config.keys import is_openai
from ai_cli.core.records import Backend
from ai_cli.providers import chat_completions
from ai_cli.providers.messages import Attachment, Json, OnText, Prompt, Reply
from ai_cli.providers.protocol import Provider, ProviderError, Remedies
from ai_cli.providers.servers import (
    LOCAL_WINDOW,
    OLLAMA_PORT,
    checked_url,
    is_cloud_model,
    is_loopback,
    not_local,
    only_embeds,
    sampling,
    transport_options,
    variables,
)

DEFAULT_MODEL = "gpt-6.2-sol"
DEFAULT_URL = "https://api.openai.com/v1"
_LOCAL_LIMIT = 2048  # tokens of a reply, with room for thinking, which this route can't turn off
_NO_KEY_FOR_THIS_SERVER = (
    "set OPENAI_API_KEY to its key, or use /auth"
    " (a key from OpenAI goes to another server only if both are set in one place)"
)


class OpenAI(Provider):
    sdk = "openai"
    set_up = "set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own"
    key_page = "https://platform.openai.com/api-keys"

    def __init__(self, backend: Backend) -> None:
        import openai

        super().__init__(backend)
        if not backend.key and not backend.url:
            raise ProviderError(
                "openai", "there is no key", "set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"
            )
        self.url = checked_url("openai", "OPENAI_BASE_URL", backend.url or DEFAULT_URL)
        self.model = backend.model or (None if is_loopback(self.url) else DEFAULT_MODEL)
        self._refused: set[str] = set()
        self._must_be_checked = backend.local_only
        # From these the SDK takes the organisation, the project and more headers, which are for OpenAI alone.
        hidden = [] if is_openai(self.url) else [name for name in os.environ if name.startswith("OPENAI_")]
        with variables(hidden):
            self.client = openai.AsyncOpenAI(
                api_key=backend.key or "none",  # the SDK insists on one, and would take the environment's
                base_url=self.url,
                max_retries=0,
                timeout=None,
                http_client=openai.DefaultAsyncHttpxClient(**transport_options(self.url)),
            )

    @property
    def remedies(self) -> Remedies:
        has_key = self.backend.key or is_openai(self.url)
        return Remedies(
            key="set OPENAI_API_KEY to a valid key, or use /auth" if has_key else _NO_KEY_FOR_THIS_SERVER,
            model="set OPENAI_MODEL to one that the server has; /model lists them",
            server="check that it is running, the network connection and OPENAI_BASE_URL",
        )

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        import openai

        wanted = self._optional_parameters(prompt, bool(on_text))
        optional = {name: wanted[name] for name in wanted if name not in self._refused}
        body = {"model": await self.chosen_model(), **chat_completions.request(prompt), **optional}
        try:
            return await chat_completions.read(self._post(body, bool(on_text)), on_text or (lambda _: None))
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            refused = {name for name in optional if name in str(error).replace("schema", "response_format")}
            if not refused:
                raise
            self._refused |= refused
        return await self.complete(prompt, on_text)

    def _optional_parameters(self, prompt: Prompt, streams: bool) -> Json:
        """Parameters that are dropped if the server rejects them. A local model's command is capped."""
        optional: Json = {"stream_options": {"include_usage": True}} if streams else {}
        if is_loopback(self.url) and not prompt.tools:
            optional |= {**sampling(prompt.sample), "max_tokens": _LOCAL_LIMIT}
        if prompt.schema:
            schema = {"name": "reply", "strict": True, "schema": _all_required(prompt.schema)}
            optional["response_format"] = {"type": "json_schema", "json_schema": schema}
        return optional

    async def _post(self, body: Json, streams: bool) -> AsyncIterator[Json]:
        """Yields a stream's events, or else the whole reply, which some servers send even so."""
        import openai

        body = body | {"stream": True} if streams else body
        async with await self.client.post(
            "/chat/completions", cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[Any]
        ) as events:
            is_labelled_a_stream = "event-stream" in events.response.headers.get("content-type", "")
            if not is_labelled_a_stream and (whole := await events.response.aread()).lstrip().startswith(
                b"{"
            ):
                yield json.loads(whole)
            else:
                async for event in events:
                    yield event

    async def accepts(self, attachment: Attachment) -> bool:
        return attachment.media_type in (*chat_completions.IMAGES, *chat_completions.AUDIO_FORMATS)

    async def window(self, for_agent: bool) -> int | None:
        may_be_ollama = is_loopback(self.url) or f":{OLLAMA_PORT}" in self.url
        return self.backend.window or (LOCAL_WINDOW if may_be_ollama else None)

    async def models(self) -> list[str]:
        listed = (await self.client.models.list()).data or []
        return [entry.id for entry in listed if not only_embeds(entry.id)]

    async def runs_elsewhere(self) -> bool:
        return is_cloud_model(await self.chosen_model(), await self._ollamas_tags())

    async def close(self) -> None:
        await self.client.close()

    async def chosen_model(self) -> str:
        if self.model and self._must_be_checked and is_cloud_model(self.model, await self._ollamas_tags()):
            raise not_local("openai", self.model)
        self._must_be_checked = False
        self.model = self.model or await self._served_model()
        return self.model

    async def _served_model(self) -> str:
        """A local server's first chat model. One that keeps no list serves one model, under any name."""
        import openai

        try:
            listed = await self.models()
        except openai.APIStatusError:
            listed = []
        tags = await self._ollamas_tags() if listed else None
        return next((name for name in listed if not is_cloud_model(name, tags)), DEFAULT_MODEL)

    async def _ollamas_tags(self) -> object:
        """Where the server is Ollama, only its own list says which models run elsewhere."""
        import openai

        try:
            return await self.client.get(
                f"{self.url.rstrip('/').removesuffix('/v1')}/api/tags", cast_to=object
            )
        except (openai.APIStatusError, ValueError):
            return None


def _all_required(schema: Json) -> Json:
    """A strict schema has no optional field, so one that was becomes one that may be null."""
    fields: Json = schema["properties"]
    required = schema.get("required", fields)
    nullable = {name: {"anyOf": [fields[name], {"type": "null"}]} for name in fields if name not in required}
    return schema | {"properties": fields | nullable, "required": list(fields)} if nullable else schema
