"""Gemini, through google-genai's interactions."""

import os
from typing import Any
from urllib.parse import urlsplit

from google import genai
from google.genai import types

from ai_cli.core.records import Backend
from ai_cli.providers.protocol import Message, Prompt, ProviderError, Remedies, Reply, Tokens
from ai_cli.providers.sdk_errors import quoted
from ai_cli.providers.servers import checked_url, only_embeds, transport_options, variables

DEFAULT_MODEL = "gemini-4-hydrogen"
DEFAULT_URL = "https://generativelanguage.googleapis.com/"
_URL_VARIABLE = "GOOGLE_GEMINI_BASE_URL"


class Gemini:
    remedies = Remedies(
        key="set GEMINI_API_KEY to a key from https://aistudio.google.com/apikey, or use /auth",
        model="set GEMINI_MODEL to a current one; /model lists them",
        server="check the network connection",
    )

    def __init__(self, backend: Backend) -> None:
        if not backend.key:
            raise ProviderError("gemini", "there is no key", self.remedies.key)
        address = backend.url or os.environ.get(_URL_VARIABLE) or DEFAULT_URL
        self.url = checked_url("gemini", _URL_VARIABLE, address)
        self.model: str | None = backend.model or DEFAULT_MODEL
        self.key = backend.key
        transport = transport_options(self.url)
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

    async def complete(self, prompt: Prompt) -> Reply:
        wanted = {"type": "text", "mime_type": "application/json", "schema": prompt.schema}
        interaction = await self.interactions.create(
            model=self.model,
            system_instruction=prompt.system,
            input=[step for message in prompt.messages for step in _steps(message)],
            store=False,
            **({"response_format": wanted} if prompt.schema else {}),
        )
        if not interaction.status:
            raise ValueError("not an interaction")  # the SDK takes any JSON object for one
        if interaction.status == "failed":
            raise self.failure(" ".join(error.message or "" for error in interaction.errors or ()))
        steps = tuple(step for step in interaction.steps or () if step.type != "user_input")
        cut_off = interaction.status != "completed"
        return Reply(interaction.output_text or "", cut_off, steps, tokens_of(interaction.usage))

    def failure(self, said: str) -> ProviderError:
        quote = quoted(said, self.key)
        cause = "the request failed or was blocked" + (f" ({quote})" if quote else "")
        return ProviderError("gemini", cause, "try again in other words")

    async def models(self) -> list[str]:
        names = [
            (entry.name or "").removeprefix("models/") async for entry in await self.client.aio.models.list()
        ]
        return [name for name in names if name.startswith(("gemini", "gemma")) and not only_embeds(name)]

    async def runs_elsewhere(self) -> bool:
        return True

    async def close(self) -> None:
        await self.client.aio.aclose()
        self.client.close()


def tokens_of(usage: Any) -> Tokens:
    if not usage:
        return Tokens()
    written = (usage.total_output_tokens or 0) + (usage.total_thought_tokens or 0)
    return Tokens(usage.total_input_tokens or 0, written)


def _steps(message: Message) -> tuple[object, ...]:
    """A turn of the model's goes back as it came, since its thoughts are signed."""
    kind = "user_input" if message.role == "user" else "model_output"
    return message.steps or ({"type": kind, "content": [{"type": "text", "text": message.text}]},)
