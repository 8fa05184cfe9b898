"""OpenAI through its Responses API, and the many servers that speak its chat completions."""

import asyncio
import json
import os
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from ai_cli.config.keys import is_openai
from ai_cli.core.records import Backend
from ai_cli.providers import chat_completions, responses, windows
from ai_cli.providers.messages import Attachment, Json, OnText, Prompt, Reasoning, Reply
from ai_cli.providers.protocol import ProviderError, Remedies, ReportedError
from ai_cli.providers.sdk_errors import TOO_LONG
from ai_cli.providers.servers import (
    ListingProvider,
    checked_url,
    host_and_port,
    is_cloud_model,
    is_loopback,
    only_embeds,
    sampling,
    split_query,
    transport_options,
    variables,
)

DEFAULT_MODEL = "gpt-6.2-sol"
DEFAULT_URL = "https://api.openai.com/v1"
_IMAGES = ("image/png", "image/jpeg", "image/webp", "image/gif")
_LOOK_UP_SECONDS = 3  # for a window, which a request can do without
_NO_KEY_FOR_THIS_SERVER = (
    "set OPENAI_API_KEY to its key, or use /auth"
    " (a key from OpenAI goes to another server only if both are set in one place)"
)
# What a refusal may say.
_WRONG_ROUTE = re.compile(r"(?i)v1/responses|responses (?:api|endpoint)")
_LACKS_REASONING = re.compile(
    r"(?i)reasoning_content.{0,60}(?:passed back|missing)|missing.{0,9}reasoning_content"
)
_BAD_REASONING = re.compile(r"(?i)reasoning(?!.effort)|encrypted.content|signature|extra_content")


class OpenAI(ListingProvider):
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
        address, query = split_query(checked_url("openai", "OPENAI_BASE_URL", backend.url or DEFAULT_URL))
        self.url = address.removesuffix(responses.PATH).removesuffix(chat_completions.PATH)
        self.model = backend.model or (None if is_loopback(self.url) else DEFAULT_MODEL)
        self._has_responses = address.endswith(responses.PATH) or (is_openai(address) and address == self.url)
        # What the server's refusals have taught.
        self._has_changed_route = False
        self._needs_reasoning = False
        self._may_think = False  # until then the cap is low, since a small model may ramble for minutes
        self._refused_options: set[str] = set()
        self._refused_reasoning: list[Reasoning] = []
        # llama.cpp may close a kept connection just as the next request is sent on it.
        headers = {"Connection": "close"} if is_loopback(self.url) else {}
        if backend.key and "api-version" in query:
            headers["api-key"] = backend.key  # where Azure's dated routes read it
        # From these the SDK takes the organisation, the project and more headers, which are for OpenAI alone.
        hidden = [] if is_openai(self.url) else [name for name in os.environ if name.startswith("OPENAI_")]
        with variables(hidden):
            self.client = openai.AsyncOpenAI(
                api_key=backend.key or "none",  # the SDK insists on one, and would take the environment's
                base_url=self.url,
                default_query=query,
                default_headers=headers,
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

        has_audio = any(file.kind == "audio" for message in prompt.messages for file in message.attachments)
        wire = responses if self._has_responses and not has_audio else chat_completions
        model = await self.chosen_model()
        origin = f"{host_and_port(self.url)}{wire.PATH} {model}"
        prompt = prompt.without(self._refused_reasoning)
        options = self._options(wire, prompt, bool(on_text))
        body: Json = {"model": model, **wire.request(prompt, origin), **options, "stream": bool(on_text)}
        for message in body.get("messages", ()) if self._needs_reasoning else ():
            if message["role"] == "assistant":  # DeepSeek wants it even with another model's message
                message.setdefault("reasoning_content", "")
        try:
            reply: Reply = await wire.read(self._post(wire.PATH, body), on_text or (lambda _: None), origin)
            was_thinking = reply.reasoning or "<think>" in reply.text
            if self._may_think or not (reply.cut_off and was_thinking and "max_tokens" in options):
                return reply
            self._may_think = True  # this route can't turn that off
        except (openai.BadRequestError, openai.NotFoundError, openai.UnprocessableEntityError) as error:
            sent = [
                each.reasoning for each in prompt.messages if each.reasoning and each.reasoning_for(origin)
            ]
            if not self._learn(str(error), options, sent):
                raise
        return await self.complete(prompt, on_text)

    def _options(self, wire: ModuleType, prompt: Prompt, streams: bool) -> Json:
        """Parameters that are dropped if the server rejects them. A local model's command is capped."""
        is_own = is_loopback(self.url) and wire is chat_completions
        # A local server holds to any schema, and a null in each reply would cost its model time.
        shape = prompt.schema and (prompt.schema if is_own else _all_required(prompt.schema))
        wanted = wire.options(shape and {"name": "reply", "strict": not is_own, "schema": shape}, streams)
        if is_own and not prompt.tools:
            longest = windows.THINKING_REPLY if self._may_think else windows.SHORT_REPLY
            wanted |= {**sampling(prompt.sample), "max_tokens": longest, "logprobs": True}
        return {name: wanted[name] for name in wanted if name not in self._refused_options}

    def _learn(self, refusal: str, options: Json, reasoning: list[Reasoning]) -> bool:
        """Changes the next request as a refusal asks, and returns whether there was anything to change."""
        named = set(re.findall(r"\w+", refusal))
        named |= {"response_format", "text"} if "schema" in refusal else set()
        named |= {"max_tokens"} if TOO_LONG.search(refusal) else set()
        if _LACKS_REASONING.search(refusal) and not self._needs_reasoning:
            self._needs_reasoning = True
        elif refused := named & options.keys():
            self._refused_options |= refused
        elif _WRONG_ROUTE.search(refusal) and not self._has_changed_route:
            self._has_responses, self._has_changed_route = not self._has_responses, True
        elif _BAD_REASONING.search(refusal) and reasoning:
            self._refused_reasoning += reasoning  # as after a change of account, or where it was masked
        else:
            return False
        return True

    async def _post(self, path: str, body: Json) -> AsyncIterator[Json]:
        """Yields a stream's events, or else the whole reply, which some servers send even so."""
        import openai

        async with await self.client.post(
            path, cast_to=object, body=body, stream=True, stream_cls=openai.AsyncStream[Any]
        ) as events:
            is_labelled_a_stream = "event-stream" in events.response.headers.get("content-type", "")
            if not is_labelled_a_stream and (whole := await events.response.aread()).lstrip().startswith(
                b"{"
            ):
                yield _unless_error(json.loads(whole))
                return
            try:
                async for event in events:
                    yield _unless_error(event)
            except openai.APIError as error:
                if error.body is None:
                    raise
                raise ReportedError(error.body) from None

    async def accepts(self, attachment: Attachment) -> bool:
        return attachment.media_type in (*_IMAGES, *chat_completions.AUDIO_FORMATS)

    async def window(self, for_agent: bool) -> int | None:
        if self.backend.window or is_openai(self.url):
            return self.backend.window
        model, address = await self.chosen_model(), urlsplit(self.url)
        if window := windows.listed_window(model, await self._look_up(f"{self.url}/models")):
            return window
        may_be_own = is_loopback(self.url) or address.port or address.scheme == "http"
        return await windows.own_servers_window(self._fetch, model) if may_be_own else None

    async def models(self) -> list[str]:
        listed = (await self.client.models.list()).data or []
        return [entry.id for entry in listed if not only_embeds(entry.id)]

    async def runs_elsewhere(self) -> bool:
        model, tags = await self.chosen_model(), await self._tags()
        return tags is None or is_cloud_model(model, tags)

    async def close(self) -> None:
        await self.client.close()

    async def _default_model(self) -> str:
        """A local server's first chat model. One that keeps no list serves one model, under any name."""
        import openai

        try:
            listed = await self.models()
        except openai.APIStatusError:
            listed = []
        tags = await self._tags() if listed else None
        return next((name for name in listed if not is_cloud_model(name, tags)), DEFAULT_MODEL)

    async def _tags(self) -> object:
        """Where the server is Ollama, only its own list says which models run elsewhere. None if it broke."""
        import openai

        try:
            return await self.client.get(f"{self.url.removesuffix('/v1')}/api/tags", cast_to=object)
        except openai.APIStatusError as error:
            return None if error.status_code in (500, 502, 503, 504) else {}
        except ValueError:
            return {}

    async def _fetch(self, path: str, body: Json | None) -> Json:
        return await self._look_up(self.url.removesuffix("/v1") + path, body)

    async def _look_up(self, url: str, body: Json | None = None) -> Json:
        """A route that the server may lack. A post may load a model, which takes its time."""
        import openai

        found: object = None
        with suppress(openai.APIError, ValueError, TimeoutError):
            if body:
                found = await self.client.post(url, cast_to=object, body=body)
            else:
                found = await asyncio.wait_for(self.client.get(url, cast_to=object), _LOOK_UP_SECONDS)
        return found if isinstance(found, dict) else {}


def _unless_error(event: Json) -> Json:
    if event.get("error") or "error" in (event.get("type"), event.get("object")):
        raise ReportedError(event)
    return event


def _all_required(schema: Json) -> Json:
    """A strict schema has no optional field, so one that was becomes one that may be null."""
    fields: Json = schema["properties"]
    required = schema.get("required", fields)
    nullable = {name: {"anyOf": [fields[name], {"type": "null"}]} for name in fields if name not in required}
    return schema | {"properties": fields | nullable, "required": list(fields)} if nullable else schema
