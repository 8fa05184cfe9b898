"""What more than one back end needs."""

import ipaddress
import os
import re
import ssl
import threading
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ai_cli.core.records import Backend
from ai_cli.providers.messages import Json
from ai_cli.providers.protocol import Provider, ProviderError

_CHANGING_VARIABLES = threading.Lock()  # the prompt warms the model in a thread


def sampling(sample: int) -> dict[str, float]:
    """A local model's options for `Prompt.sample`."""
    return {"temperature": 0.7, "seed": sample} if sample else {"temperature": 0}


def checked_url(backend: str, setting: str, address: str) -> str:
    """`address` as a URL. Without a scheme it is http on this machine, and https elsewhere."""
    url = address.strip()
    try:
        if "://" not in url:
            url = f"http://{url}" if is_loopback(url) else f"https://{url}"
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url
    except ValueError:
        pass
    # The address is not shown: it may hold a password, or be a key in the wrong setting.
    raise ProviderError(backend, f"{setting} is not a web address", "write it like http://localhost:8080")


def split_query(url: str) -> tuple[str, dict[str, str]]:
    """The SDKs append a route to the whole address, so its query must be given to them apart."""
    address, _, query = url.partition("?")
    return address.rstrip("/"), dict(parse_qsl(query, keep_blank_values=True))


def is_loopback(url: str) -> bool:
    """Whether the server is this machine, which a proxy can't reach. An address with no host means it."""
    try:
        host = urlsplit(url if re.search("^//|://", url) else f"//{url}").hostname or "localhost"
    except ValueError:
        return False
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def transport_options(url: str) -> dict[str, Any]:
    """Arguments for an httpx client that reaches `url`."""
    if not is_loopback(url):
        return {}
    if urlsplit(url).scheme == "https":
        return {"trust_env": False}
    # Loading certificates takes longer than a fast local answer. This context has none, and trusts no one.
    return {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}


@contextmanager
def variables(hidden: Iterable[str] = (), **values: str) -> Iterator[None]:
    """Changes the environment while an SDK reads it."""
    with _CHANGING_VARIABLES:
        before = {name: os.environ.pop(name) for name in (*hidden, *values) if name in os.environ}
        os.environ.update(values)
        try:
            yield
        finally:
            for name in values:
                del os.environ[name]
            os.environ.update(before)


def host_and_port(url: str) -> str:
    """Also of an address that has no scheme, or is faulty."""
    return re.split("[/?#]", url.strip().split("://", 1)[-1])[0].rpartition("@")[2]


def only_embeds(model: str) -> bool:
    return any(mark in model.lower() for mark in ("embed", "bert", "minilm", "bge-"))


def is_cloud_model(model: str, tags: object = None) -> bool:
    """Whether Ollama passes it on to another host. `tags` is its reply to /api/tags, where that is at hand.

    A model that is made from a cloud model, or is a copy of one, can have any name.
    """
    entry = ollama_entry(model, tags)
    return model.lower().endswith((":cloud", "-cloud")) or bool(
        entry.get("remote_host") or entry.get("remote_model")
    )


def ollama_entry(model: str, listing: object) -> Json:
    """What Ollama's /api/tags or /api/ps says of a model, under any spelling of its name."""
    entries = listing.get("models") if isinstance(listing, dict) else None
    name = re.sub(r"^(?:(?:https?://)?registry\.ollama\.ai/)?(?:library/)?", "", model.lower())
    names = name, f"{name}:latest"
    return next(
        (each for each in entries or () if str(each.get("model") or each.get("name")).lower() in names), {}
    )


class ListingProvider(Provider):
    """A provider whose server may be the user's own, so that the model is chosen from the server's list."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._must_be_local = backend.local_only

    async def chosen_model(self) -> str:
        name = self.backend.name
        if self.model and self._must_be_local and is_cloud_model(self.model, await self._tags()):
            cause = f"{self.model} is a cloud model, so the request was not passed on to it"
            raise ProviderError(name, cause, f"name {name} in AI_CLI_FALLBACK to allow that")
        self._must_be_local = False  # checked once
        self.model = self.model or await self._default_model()
        return self.model

    @abstractmethod
    async def _tags(self) -> object:
        """The reply to Ollama's /api/tags, which says which models run elsewhere."""

    @abstractmethod
    async def _default_model(self) -> str: ...
