"""Ollama, through its own client."""

import json
import re
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from ai_cli.core.records import Backend
from ai_cli.providers.messages import Attachment, Json, Message, OnText, Prompt, Reply, Tokens, ToolCall
from ai_cli.providers.protocol import MissingModelError, ModelHost, Progress, ProviderError, Remedies
from ai_cli.providers.sdk_errors import quoted
from ai_cli.providers.servers import (
    LOCAL_WINDOW,
    OLLAMA_PORT,
    checked_url,
    is_cloud_model,
    not_local,
    only_embeds,
    reply_tokens,
    sampling,
    transport_options,
    variables,
)

if TYPE_CHECKING:
    from httpx import Request

_AGENT_WINDOW = 8192  # tokens; the default would be half taken by the tools and the reply
# By default a token is made less likely by having appeared, and a command must repeat the request's names.
_SAMPLING = {"repeat_penalty": 1}


class Ollama(ModelHost):
    sdk = "ollama"
    set_up = "install Ollama, and set OLLAMA_MODEL to a model that it has"
    recommended_model = "qwen2.5-coder:3b"
    pull_command = "ollama pull"
    needs_example_call = True
    patience = 5  # it is silent until a tool call is whole

    def __init__(self, backend: Backend) -> None:
        # The import builds a client from the environment, and dies on a SOCKS proxy or a bad host.
        with variables(no_proxy="*", OLLAMA_HOST=""):
            import ollama

        super().__init__(backend)
        self.url = server_url(backend.url or "")
        self._can_stream = True
        self._must_be_checked = backend.local_only
        self.client: Any = ollama.AsyncClient(self.url, auth=self._sign, **transport_options(self.url))

    @property
    def remedies(self) -> Remedies:
        return Remedies(
            key="run `ollama signin`, or check OLLAMA_API_URL",
            model=f"run `ollama pull {self.model}`, or set OLLAMA_MODEL",
            server="start it with `ollama serve`, or check OLLAMA_API_URL",
        )

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        import ollama

        pieces, calls, last = [], [], {}
        try:
            async for last in self._parts(await self._request(prompt), bool(on_text)):
                pieces.append(last["message"].get("content") or "")
                if on_text:
                    on_text(pieces[-1])
                calls += [call["function"] for call in last["message"].get("tool_calls") or ()]
        except ollama.ResponseError as error:
            if "does not support tools" not in str(error):
                raise
            remedy = f"set OLLAMA_MODEL to one that can, such as {self.recommended_model}"
            raise ProviderError("ollama", f"{self.model} can't call tools", remedy) from None
        if not last:
            raise ValueError("not a reply")
        return Reply(
            "".join(pieces),
            last.get("done") is False or last.get("done_reason") == "length",
            Tokens(last.get("prompt_eval_count") or 0, last.get("eval_count") or 0),
            tuple(ToolCall.of(None, call.get("name"), call.get("arguments") or {}) for call in calls),
        )

    async def _request(self, prompt: Prompt) -> Json:
        window = await self.window(bool(prompt.tools))
        limits = {"num_ctx": window, "num_predict": reply_tokens(window, bool(prompt.tools))}
        return {
            "model": await self.chosen_model(),
            "messages": [{"role": "system", "content": prompt.system}, *map(_message, prompt.messages)],
            "tools": [{"type": "function", "function": tool._asdict()} for tool in prompt.tools],
            "think": False,  # thinking would use up the reply's share of the window
            "options": _SAMPLING | sampling(prompt.sample) | limits,
            **({"format": prompt.schema} if prompt.schema else {}),
        }

    async def _parts(self, body: Json, streams: bool) -> AsyncIterator[Json]:
        """Yields the reply's parts. If the server indents its JSON, it is asked again without streaming."""
        if streams and self._can_stream:
            try:
                sent = self.client._request(
                    dict, "POST", "/api/chat", json=body | {"stream": True}, stream=True
                )
                async for part in await sent:
                    yield part
                return
            except json.JSONDecodeError as error:
                if error.doc.strip() != "{":
                    raise
                self._can_stream = False
        yield await self.client._request(dict, "POST", "/api/chat", json=body | {"stream": False})

    async def window(self, for_agent: bool) -> int:
        return self.backend.window or (_AGENT_WINDOW if for_agent else LOCAL_WINDOW)

    async def accepts(self, attachment: Attachment) -> bool:
        """Whether the model can read the attachment. Ollama would silently drop one that it can't."""
        import ollama

        if attachment.media_type not in ("image/png", "image/jpeg", "image/webp"):
            return False
        try:
            abilities = (await self.client.show(await self.chosen_model())).capabilities
        except ollama.ResponseError as error:
            if error.status_code != HTTPStatus.NOT_FOUND:
                raise
            abilities = None  # a simple server has no such route, and the chat will tell of a missing model
        return abilities is None or "vision" in abilities

    async def load(self) -> None:
        if not is_cloud_model(model := await self.chosen_model()):
            await self.client.generate(
                model, options={"num_ctx": await self.window(False)}
            )  # with no prompt, it only loads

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
            cause = f"{model} was not pulled ({quoted(status or 'no answer', self.backend.key)})"
            raise ProviderError("ollama", cause, "check its name, the network and the free disk space")

    async def runs_elsewhere(self) -> bool:
        return is_cloud_model(await self.chosen_model(), await self._tags())

    async def close(self) -> None:
        await self.client.close()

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
            remedy = f"run `ollama pull {self.recommended_model}`"
            raise MissingModelError("ollama", "no chat model is installed", remedy, self.recommended_model)
        return next((name for name in names if "code" in name), names[0])

    async def _tags(self) -> Any:
        """The server's list as it came, since the SDK's own drops `remote_host`."""
        return await self.client._request(dict, "GET", "/api/tags")

    def _sign(self, request: "Request") -> "Request":
        """Only the back end's key is sent, where the SDK would take one from the environment."""
        request.headers.pop("authorization", None)
        if self.backend.key:
            request.headers["authorization"] = f"Bearer {self.backend.key}"
        return request


def _chat_models(tags: Any) -> list[str]:
    import ollama

    return [
        entry.model
        for entry in ollama.ListResponse(**tags).models
        if entry.model and not only_embeds(f"{entry.model} {entry.details.family if entry.details else ''}")
    ]


def _message(message: Message) -> Json:
    if message.role == "tool":
        return {"role": "tool", "content": message.text, "tool_name": message.calls[0].name}
    optional = {
        "images": [file.data for file in message.attachments],
        "tool_calls": [{"function": {"name": call.name, "arguments": call.fields}} for call in message.calls],
    }
    return {"role": message.role, "content": message.text} | {k: v for k, v in optional.items() if v}


def server_url(address: str) -> str:
    """Takes what `OLLAMA_HOST` takes (`box`, `:8080`, `0.0.0.0`), and the URL of an endpoint."""
    address = re.sub(r"(?<![:/])(/api(/chat|/generate)?|/v1)?/*$", "", address.strip(), count=1)
    if "://" not in address:
        server, slash, path = address.partition("/")
        host, port = re.split(r"(?=:[^:\]]*$)|$", server, maxsplit=1)
        address = f"http://{host or '127.0.0.1'}{port or f':{OLLAMA_PORT}'}{slash}{path}"
    return checked_url("ollama", "OLLAMA_API_URL or OLLAMA_HOST", address)
