"""Ollama, through its own client."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ai_cli.providers.protocol import Prompt, ProviderError, Remedies, Reply
from ai_cli.providers.servers import (
    OLLAMA_PORT,
    OLLAMA_REPLY,
    OLLAMA_WINDOW,
    checked_url,
    only_embeds,
    transport_options,
)
from ai_cli.records import Backend

RECOMMENDED_MODEL = "qwen2.5-coder:3b"


class Ollama:
    room: int | None = OLLAMA_WINDOW - OLLAMA_REPLY

    def __init__(self, backend: Backend) -> None:
        # The import builds a client from the environment, and dies on a SOCKS proxy or a bad host.
        with _variables(no_proxy="*", OLLAMA_HOST=""):
            import ollama

        self.url = server_url(backend.url or "")
        self.model = backend.model
        self._key = backend.key
        self._client = ollama.AsyncClient(self.url, auth=self._sign, **transport_options(self.url))

    @property
    def remedies(self) -> Remedies:
        return Remedies(
            key="run `ollama signin`, or check OLLAMA_API_URL",
            model=f"run `ollama pull {self.model}`, or set OLLAMA_MODEL",
            server="start it with `ollama serve`, or check OLLAMA_API_URL",
        )

    async def complete(self, prompt: Prompt) -> Reply:
        self.model = self.model or await self._installed_model()
        turns = [{"role": message.role, "content": message.text} for message in prompt.messages]
        response = await self._client.chat(
            self.model,
            [{"role": "system", "content": prompt.system}, *turns],
            format=prompt.schema,
            think=False,  # thinking would use up the reply's share of the window
            options={"temperature": 0, "num_ctx": OLLAMA_WINDOW, "num_predict": OLLAMA_REPLY},
        )
        cut_off = response.done is False or response.done_reason == "length"
        return Reply(response.message.content or "", cut_off)

    async def close(self) -> None:
        await self._client.close()  # type: ignore[no-untyped-call]

    async def _installed_model(self) -> str:
        """One made for code, else the newest. Never a cloud model, which the user didn't ask for."""
        names = [
            entry.model
            for entry in (await self._client.list()).models
            if entry.model
            and not entry.model.endswith("cloud")
            and not only_embeds(f"{entry.model} {entry.details.family if entry.details else ''}")
        ]
        if not names:
            raise ProviderError(
                "ollama", "no chat model is installed", f"run `ollama pull {RECOMMENDED_MODEL}`"
            )
        return next((name for name in names if "code" in name), names[0])

    def _sign(self, request: Any) -> Any:
        """Only the back end's key is sent, where the SDK would take one from the environment."""
        request.headers.pop("authorization", None)
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        return request


def server_url(address: str) -> str:
    """Takes what `OLLAMA_HOST` takes (`box`, `:8080`, `0.0.0.0`), and the URL of an endpoint."""
    address = re.sub(r"(?<![:/])(/api(/chat|/generate)?|/v1)?/*$", "", address.strip(), count=1)
    if "://" not in address:
        server, slash, path = address.partition("/")
        host, port = re.split(r"(?=:[^:\]]*$)|$", server, maxsplit=1)
        address = f"http://{host or '127.0.0.1'}{port or f':{OLLAMA_PORT}'}{slash}{path}"
    return checked_url("ollama", "OLLAMA_API_URL or OLLAMA_HOST", address)


@contextmanager
def _variables(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
