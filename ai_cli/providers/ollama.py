"""Ollama, through its own client."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ai_cli.core.records import Backend
from ai_cli.providers import windows
from ai_cli.providers.messages import (
    Attachment,
    Json,
    Message,
    OnText,
    Prompt,
    Reasoning,
    Reply,
    Tokens,
    ToolCall,
    logprobs_in,
)
from ai_cli.providers.protocol import (
    MissingModelError,
    ModelHost,
    Progress,
    ProviderError,
    Remedies,
    ReportedError,
)
from ai_cli.providers.sdk_errors import quoted
from ai_cli.providers.servers import (
    ListingProvider,
    checked_url,
    is_cloud_model,
    is_loopback,
    only_embeds,
    sampling,
    split_query,
    transport_options,
    variables,
)

if TYPE_CHECKING:
    from httpx import Request

_PORT = 11434
_CLOUD = "ollama.com"
_AGENT_WINDOW = 8192  # tokens; a smaller one would be half taken by the tools and the reply
# By default a token is made less likely by having appeared, and a command must repeat the request's names.
_SAMPLING = {"repeat_penalty": 1}


class Ollama(ListingProvider, ModelHost):
    sdk = "ollama"
    set_up = "install Ollama, and set OLLAMA_MODEL to a model that it has"
    recommended_model = "qwen2.5-coder:7b"  # under Apache 2.0, where the 3b is for research only
    pull_command = "ollama pull"
    needs_example_call = True
    patience = 5  # it is silent until a tool call is whole

    def __init__(self, backend: Backend) -> None:
        # The import builds a client from the environment, and dies on a SOCKS proxy or a bad host.
        with variables(no_proxy="*", OLLAMA_HOST=""):
            import ollama

        super().__init__(backend)
        self.url, query = split_query(server_url(backend.url or ""))
        self._can_stream = True
        self._is_inspected = False
        self._served_window: int | None = None
        self._shown: Json = {}
        self.client: Any = ollama.AsyncClient(
            self.url, auth=self._sign, params=query, **transport_options(self.url)
        )

    @classmethod
    def takes_key(cls, backend: Backend) -> bool:
        """Ollama on this machine reads no key. One that is set for its cloud doesn't make it a gateway."""
        with suppress(ProviderError):
            url = server_url(backend.url or "")
            return not (is_loopback(url) and urlsplit(url).port == _PORT)
        return True

    @property
    def remedies(self) -> Remedies:
        return Remedies(
            key="run `ollama signin`, or set OLLAMA_API_KEY for the server at OLLAMA_API_URL",
            model=f"run `ollama pull {self.model}`, or set OLLAMA_MODEL",
            server="start it with `ollama serve`, or check OLLAMA_API_URL",
        )

    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        import ollama

        origin = f"ollama {await self.chosen_model()}"
        messages, last = [], {}
        try:
            async for last in self._parts(await self._request(prompt, origin), bool(on_text)):
                if last.get("error"):
                    raise ReportedError(last)
                messages.append(last["message"])
                if on_text:
                    on_text(last["message"].get("content") or "")
        except ollama.ResponseError as error:
            if "does not support tools" in str(error):
                remedy = f"set OLLAMA_MODEL to one that can, such as {self.recommended_model}"
                raise ProviderError("ollama", f"{self.model} can't call tools", remedy) from None
            if error.status_code < 0:  # it came in the stream
                raise ReportedError(error.error) from None
            raise
        if not last:
            raise ValueError("not a reply")
        calls = (call["function"] for each in messages for call in each.get("tool_calls") or ())
        thinking = "".join(each.get("thinking") or "" for each in messages)
        return Reply(
            "".join(each.get("content") or "" for each in messages),
            last.get("done") is False or last.get("done_reason") == "length",
            Tokens(last.get("prompt_eval_count") or 0, last.get("eval_count") or 0),
            tuple(ToolCall.of(None, call.get("name"), call.get("arguments") or {}) for call in calls),
            Reasoning(origin, [{"thinking": thinking}], len(thinking)) if thinking else None,
            tuple(logprobs_in(last.get("logprobs"))),
        )

    async def _request(self, prompt: Prompt, origin: str) -> Json:
        window = await self.window(for_agent := bool(prompt.tools))
        longest = windows.reply_tokens(min(window, windows.LARGEST_USED), for_agent or self.always_thinks)
        limits = {"num_predict": max(longest, windows.THINKING_REPLY) if self.always_thinks else longest}
        # A request that names no window, or another, makes Ollama load the model again.
        if for_agent or self.backend.window or self._served_window:
            limits["num_ctx"] = window
        messages = (_message(message, origin) for message in prompt.messages)
        return {
            "model": self.model,
            "messages": [{"role": "system", "content": prompt.system}, *messages],
            "tools": [{"type": "function", "function": tool._asdict()} for tool in prompt.tools],
            "think": _least_thinking(self.model or "", self._shown),
            "options": _SAMPLING | sampling(prompt.sample) | limits,
            **({"format": prompt.schema, "logprobs": True} if prompt.schema else {}),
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
        if not self._is_inspected:
            await self._inspect_model(await self.chosen_model())
        served = self._served_window or windows.SMALLEST_DEFAULT
        needed = min(_AGENT_WINDOW, windows.trained_window(self._shown) or _AGENT_WINDOW) if for_agent else 0
        return self.backend.window or max(served, needed)

    async def _inspect_model(self, model: str) -> None:
        if urlsplit(self.url).hostname == _CLOUD:
            self._shown = await self._fetch("/api/show", {"model": model})
            self._served_window = windows.trained_window(self._shown)
        elif running := await self._fetch("/api/ps", None):  # a simple server has only the chat
            self._shown = await self._fetch("/api/show", {"model": model})
            if not self.backend.window:
                self._served_window = await windows.ollama_window(self._fetch, model, self._shown, running)
        self.always_thinks = bool(_least_thinking(model, self._shown))
        self._is_inspected = True

    async def accepts(self, attachment: Attachment) -> bool:
        """Whether the model can read the attachment. Ollama would silently drop one that it can't."""
        if attachment.media_type not in ("image/png", "image/jpeg", "image/webp"):
            return False
        abilities = (await self._fetch("/api/show", {"model": await self.chosen_model()})).get("capabilities")
        return abilities is None or "vision" in abilities

    async def load(self) -> None:
        if is_cloud_model(model := await self.chosen_model()):
            return
        if self.backend.window:
            await self._fetch("/api/generate", {"model": model, "options": {"num_ctx": self.backend.window}})
        else:
            await self._inspect_model(model)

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
        model, tags = await self.chosen_model(), await self._fetch("/api/tags", None)
        return not tags or is_cloud_model(model, tags)

    async def close(self) -> None:
        await self.client.close()

    async def _default_model(self) -> str:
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

    async def _fetch(self, path: str, body: Json | None) -> Json:
        """A route that the server may lack. The chat will tell of a missing model, or a refused key."""
        import ollama

        found: Json = {}
        with suppress(ollama.ResponseError, ValueError, TypeError):
            found = await self.client._request(dict, "POST" if body else "GET", path, json=body)
        return found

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


def _least_thinking(model: str, shown: Json) -> bool | str:
    """Thinking uses up the reply's share of the window, but some models can only do less of it."""
    if levels := (shown.get("thinking") or {}).get("values"):
        least: bool | str = next((level for level in (False, "low") if level in levels), levels[0])
        return least
    is_gpt_oss = re.search("gpt-?oss", f"{model.lower()} {(shown.get('details') or {}).get('family')}")
    return "low" if is_gpt_oss and "thinking" in shown.get("capabilities", ["thinking"]) else False


def _message(message: Message, origin: str) -> Json:
    if message.role == "tool":
        return {"role": "tool", "content": message.text, "tool_name": message.calls[0].name}
    optional = {
        "thinking": "".join(part["thinking"] for part in message.reasoning_for(origin)),
        "images": [file.data for file in message.attachments],
        "tool_calls": [{"function": {"name": call.name, "arguments": call.fields}} for call in message.calls],
    }
    return {"role": message.role, "content": message.text} | {k: v for k, v in optional.items() if v}


def server_url(address: str) -> str:
    """Takes what `OLLAMA_HOST` takes (`box`, `:8080`, `0.0.0.0`), and the URL of an endpoint."""
    address, mark, query = address.strip().partition("?")
    address = re.sub(r"(?<![:/])(/api(/chat|/generate)?|/v1)?/*$", "", address, count=1)
    if "://" not in address:
        server, slash, path = address.partition("/")
        host, port = re.split(r"(?=:[^:\]]*$)|$", server, maxsplit=1)
        address = f"http://{host or '127.0.0.1'}{port or f':{_PORT}'}{slash}{path}"
    return checked_url("ollama", "OLLAMA_API_URL or OLLAMA_HOST", address + mark + query)
