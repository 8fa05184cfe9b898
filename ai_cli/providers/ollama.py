"""Ollama, through its own client."""

import re
from typing import TYPE_CHECKING, Any

from ai_cli.core.records import Backend
from ai_cli.providers.protocol import (
    MissingModelError,
    Progress,
    Prompt,
    ProviderError,
    Remedies,
    Reply,
    Tokens,
)
from ai_cli.providers.sdk_errors import quoted
from ai_cli.providers.servers import (
    LOCAL_REPLY,
    LOCAL_WINDOW,
    OLLAMA_PORT,
    checked_url,
    is_cloud_model,
    not_local,
    only_embeds,
    sampling,
    transport_options,
    variables,
)

if TYPE_CHECKING:
    from httpx import Request
    from ollama import ChatResponse

RECOMMENDED_MODEL = "qwen2.5-coder:3b"
# By default a token is made less likely by having appeared, and a command must repeat the request's names.
_SAMPLING = {"temperature": 0, "repeat_penalty": 1}


class Ollama:
    def __init__(self, backend: Backend) -> None:
        # The import builds a client from the environment, and dies on a SOCKS proxy or a bad host.
        with variables(no_proxy="*", OLLAMA_HOST=""):
            import ollama

        self.url = server_url(backend.url or "")
        self.model = backend.model
        self.key = backend.key
        self.streams = True
        self._must_be_checked = backend.local_only
        self.options = {**_SAMPLING, "num_ctx": backend.window or LOCAL_WINDOW}
        self.client = ollama.AsyncClient(self.url, auth=self._sign, **transport_options(self.url))

    @property
    def remedies(self) -> Remedies:
        return Remedies(
            key="run `ollama signin`, or check OLLAMA_API_URL",
            model=f"run `ollama pull {self.model}`, or set OLLAMA_MODEL",
            server="start it with `ollama serve`, or check OLLAMA_API_URL",
        )

    async def complete(self, prompt: Prompt) -> Reply:
        turns = [{"role": message.role, "content": message.text} for message in prompt.messages]
        response = await self.client.chat(
            await self.chosen_model(),
            [{"role": "system", "content": prompt.system}, *turns],
            format=prompt.schema,
            think=False,  # thinking would use up the reply's share of the window
            options=self.options | sampling(prompt.sample) | {"num_predict": LOCAL_REPLY},
        )
        return Reply(response.message.content or "", is_cut_off(response), tokens=tokens_of(response))

    async def load(self) -> None:
        if not is_cloud_model(model := await self.chosen_model()):
            await self.client.generate(model, options=self.options)  # with no prompt, it only loads

    async def models(self) -> list[str]:
        """The installed chat models, newest first."""
        return _chat_models(await self._tags())

    async def pull(self, model: str, progress: Progress) -> None:
        import ollama

        layers: dict[str, tuple[int, int]] = {}
        status = None
        try:
            async for part in await self.client.pull(model, stream=True):
                status = part.status
                if part.digest and part.total:
                    layers[part.digest] = part.completed or 0, part.total
                    progress(*map(sum, zip(*layers.values(), strict=True)))
        except ollama.ResponseError as error:
            status = str(error.error)
        if status != "success":
            cause = f"{model} was not pulled ({quoted(status or 'no answer', self.key)})"
            raise ProviderError("ollama", cause, "check its name, the network and the free disk space")

    async def runs_elsewhere(self) -> bool:
        return is_cloud_model(await self.chosen_model(), await self._tags())

    async def close(self) -> None:
        await self.client.close()  # type: ignore[no-untyped-call]

    async def chosen_model(self) -> str:
        if self.model and self._must_be_checked and is_cloud_model(self.model, await self._tags()):
            raise not_local("ollama", self.model)
        self._must_be_checked = False
        self.model = self.model or await self._installed_model()
        return self.model

    async def _installed_model(self) -> str:
        """One made for code, else the newest. Never a cloud model, which the user didn't ask for."""
        tags = await self._tags()
        names = [name for name in _chat_models(tags) if not is_cloud_model(name, tags)]
        if not names:
            remedy = f"run `ollama pull {RECOMMENDED_MODEL}`"
            raise MissingModelError("ollama", "no chat model is installed", remedy, RECOMMENDED_MODEL)
        return next((name for name in names if "code" in name), names[0])

    async def _tags(self) -> Any:
        """The server's list as it came, since the SDK's own drops `remote_host`."""
        return (await self.client._request_raw("GET", "/api/tags")).json()  # type: ignore[no-untyped-call]

    def _sign(self, request: "Request") -> "Request":
        """Only the back end's key is sent, where the SDK would take one from the environment."""
        request.headers.pop("authorization", None)
        if self.key:
            request.headers["authorization"] = f"Bearer {self.key}"
        return request


def _chat_models(tags: Any) -> list[str]:
    import ollama

    return [
        entry.model
        for entry in ollama.ListResponse(**tags).models
        if entry.model and not only_embeds(f"{entry.model} {entry.details.family if entry.details else ''}")
    ]


def is_cut_off(response: "ChatResponse") -> bool:
    return response.done is False or response.done_reason == "length"


def tokens_of(response: "ChatResponse") -> Tokens:
    return Tokens(response.prompt_eval_count or 0, response.eval_count or 0)


def server_url(address: str) -> str:
    """Takes what `OLLAMA_HOST` takes (`box`, `:8080`, `0.0.0.0`), and the URL of an endpoint."""
    address = re.sub(r"(?<![:/])(/api(/chat|/generate)?|/v1)?/*$", "", address.strip(), count=1)
    if "://" not in address:
        server, slash, path = address.partition("/")
        host, port = re.split(r"(?=:[^:\]]*$)|$", server, maxsplit=1)
        address = f"http://{host or '127.0.0.1'}{port or f':{OLLAMA_PORT}'}{slash}{path}"
    return checked_url("ollama", "OLLAMA_API_URL or OLLAMA_HOST", address)
