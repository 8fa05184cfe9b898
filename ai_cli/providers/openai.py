"""OpenAI, and the many servers that speak its chat completions."""

import os
from typing import Any

import openai

from ai_cli.config.keys import is_openai
from ai_cli.core.records import Backend
from ai_cli.providers.protocol import Prompt, ProviderError, Remedies, Reply, Tokens
from ai_cli.providers.servers import (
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
CUT_OFF = ("length", "content_filter")  # reasons for which a reply ends
_LOCAL_LIMIT = 2048  # tokens of a reply, with room for thinking, which this route can't turn off
_NO_KEY_FOR_THIS_SERVER = (
    "set OPENAI_API_KEY to its key, or use /auth"
    " (a key from OpenAI goes to another server only if both are set in one place)"
)


class OpenAI:
    remedies = Remedies(
        key="set OPENAI_API_KEY to a valid key, or use /auth",
        model="set OPENAI_MODEL to one that the server has; /model lists them",
        server="check that it is running, the network connection and OPENAI_BASE_URL",
    )

    def __init__(self, backend: Backend) -> None:
        if not backend.key and not backend.url:
            raise ProviderError(
                "openai", "there is no key", "set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"
            )
        self.url = checked_url("openai", "OPENAI_BASE_URL", backend.url or DEFAULT_URL)
        self.model = backend.model or (None if is_loopback(self.url) else DEFAULT_MODEL)
        self.refused: set[str] = set()
        self._must_be_checked = backend.local_only
        if not (backend.key or is_openai(self.url)):
            self.remedies = self.remedies._replace(key=_NO_KEY_FOR_THIS_SERVER)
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

    async def complete(self, prompt: Prompt) -> Reply:
        model = await self.chosen_model()
        turns: list[Any] = [{"role": message.role, "content": message.text} for message in prompt.messages]
        optional = {
            name: wish for name, wish in self._optional_parameters(prompt).items() if name not in self.refused
        }
        try:
            completion = await self.client.chat.completions.create(
                model=model, messages=[{"role": "system", "content": prompt.system}, *turns], **optional
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            refused = {name for name in optional if name in str(error).replace("schema", "response_format")}
            if not refused:
                raise
            self.refused |= refused
        else:
            choice, usage = completion.choices[0], completion.usage
            cut_off = choice.finish_reason in CUT_OFF
            tokens = Tokens(usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else Tokens()
            return Reply(choice.message.content or "", cut_off, tokens=tokens)
        return await self.complete(prompt)

    def _optional_parameters(self, prompt: Prompt) -> dict[str, Any]:
        """Parameters that are dropped if the server rejects them. A local model's reply is capped."""
        optional: dict[str, Any] = (
            {**sampling(prompt.sample), "max_tokens": _LOCAL_LIMIT} if is_loopback(self.url) else {}
        )
        if prompt.schema:
            schema = {"name": "reply", "strict": True, "schema": _all_required(prompt.schema)}
            optional["response_format"] = {"type": "json_schema", "json_schema": schema}
        return optional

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
        try:
            listed = await self.models()
        except openai.APIStatusError:
            listed = []
        tags = await self._ollamas_tags() if listed else None
        return next((name for name in listed if not is_cloud_model(name, tags)), DEFAULT_MODEL)

    async def _ollamas_tags(self) -> object:
        """Where the server is Ollama, only its own list says which models run elsewhere."""
        try:
            return await self.client.get(
                f"{self.url.rstrip('/').removesuffix('/v1')}/api/tags", cast_to=object
            )
        except (openai.APIStatusError, ValueError):
            return None


def _all_required(schema: dict[str, Any]) -> dict[str, Any]:
    """A strict schema has no optional field, so one that was becomes one that may be null."""
    fields, required = schema["properties"], schema.get("required", schema["properties"])
    nullable = {name: {"anyOf": [fields[name], {"type": "null"}]} for name in fields if name not in required}
    return schema | {"properties": fields | nullable, "required": list(fields)} if nullable else schema
