"""OpenAI, and the many servers that speak its chat completions."""

from typing import Any
from urllib.parse import urlsplit

import openai

from ai_cli.providers.protocol import Prompt, ProviderError, Remedies, Reply
from ai_cli.providers.servers import (
    OLLAMA_PORT,
    OLLAMA_REPLY,
    OLLAMA_WINDOW,
    checked_url,
    is_loopback,
    only_embeds,
    transport_options,
)
from ai_cli.records import Backend

DEFAULT_MODEL = "gpt-6.2-sol"
DEFAULT_URL = "https://api.openai.com/v1"


class OpenAI:
    remedies = Remedies(
        key="set OPENAI_API_KEY to a valid key",
        model="set OPENAI_MODEL to one that the server has",
        server="check that it is running, the network connection and OPENAI_BASE_URL",
    )

    def __init__(self, backend: Backend) -> None:
        if not backend.key and not backend.url:
            raise ProviderError(
                "openai", "there is no key", "set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server"
            )
        self.url = checked_url("openai", "OPENAI_BASE_URL", backend.url or DEFAULT_URL)
        self.model = backend.model or (None if is_loopback(self.url) else DEFAULT_MODEL)
        # Other servers refuse a prompt that is too long. Ollama cuts it, on this route too.
        self.room = OLLAMA_WINDOW - OLLAMA_REPLY if urlsplit(self.url).port == OLLAMA_PORT else None
        self._takes_schema = True
        self._client = openai.AsyncOpenAI(
            api_key=backend.key or "none",  # the SDK insists on one, and would take the environment's
            base_url=self.url,
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(**transport_options(self.url)),
        )

    async def complete(self, prompt: Prompt) -> Reply:
        self.model = self.model or await self._served_model()
        turns: list[Any] = [{"role": message.role, "content": message.text} for message in prompt.messages]
        wanted: Any = {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema},
        }
        try:
            completion = await self._client.chat.completions.create(
                model=self.model,
                messages=[{"role": "system", "content": prompt.system}, *turns],
                response_format=wanted if self._takes_schema else openai.omit,
            )
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            if not self._takes_schema or not any(
                word in str(error) for word in ("response_format", "schema")
            ):
                raise
            self._takes_schema = False
        else:
            choice = completion.choices[0]
            return Reply(choice.message.content or "", choice.finish_reason in ("length", "content_filter"))
        return await self.complete(prompt)

    async def close(self) -> None:
        await self._client.close()

    async def _served_model(self) -> str:
        """A local server's first chat model. One that keeps no list serves one model, under any name."""
        try:
            listed = (await self._client.models.list()).data or []
        except openai.APIStatusError:
            listed = []
        return next((entry.id for entry in listed if not only_embeds(entry.id)), DEFAULT_MODEL)
