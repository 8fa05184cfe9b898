"""Asks a back end within one time limit, and turns whatever goes wrong into one line."""

import asyncio
import importlib
import time
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeVar

from ai_cli.config import keys
from ai_cli.core.records import Backend
from ai_cli.providers import sdk_errors
from ai_cli.providers.protocol import ModelHost, Progress, Prompt, Provider, ProviderError, Reply, Tokens
from ai_cli.providers.servers import is_local, room_of

_PROVIDERS = {"gemini": "Gemini", "ollama": "Ollama", "openai": "OpenAI"}  # module: class

Result = TypeVar("Result")


class Connection:
    """A context in which to ask. `backend.timeout` covers all that is asked in it, retries too."""

    def __init__(self, backend: Backend) -> None:
        self.name = backend.name
        self.replies = 0
        self.spent = Tokens()
        self._backend = backend._replace(key=_checked_key(backend))
        self._provider = _load(self._backend)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._deadline = time.monotonic() + backend.timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Not `Runner.close`, which would wait for a name look-up that hangs.
        loop = self._runner.get_loop()
        loop.run_until_complete(self._provider.close())
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
        if self.replies and self._backend.meter:
            self._backend.meter(self.model or self.name, self.replies, self.spent)

    @property
    def room(self) -> int | None:
        return room_of(self._backend)

    @property
    def model(self) -> str | None:
        """The model's name, or `None` until one has been chosen from the server's list."""
        return self._provider.model

    @cached_property
    def is_local(self) -> bool:
        """Whether the model surely runs on this machine. It may ask the server, and raise `ProviderError`."""
        return is_local(self._backend) and not self._run(self._provider.runs_elsewhere(), self._time_left())

    def ask(self, prompt: Prompt) -> Reply:
        """Sends a prompt.

        Like the methods below, raises `ProviderError`, or `KeyboardInterrupt` on Ctrl-C.
        """
        reply = self._run(self._complete(prompt), self._time_left())
        self.replies += 1
        self.spent = self.spent.plus(reply.tokens)
        return reply

    def models(self) -> list[str]:
        return self._run(self._provider.models(), self._time_left())

    def load(self) -> None:
        assert isinstance(self._provider, ModelHost)
        self._run(self._provider.load(), None)

    def pull(self, model: str, progress: Progress) -> None:
        """Downloads a model. That may take hours, so it has no time limit."""
        assert isinstance(self._provider, ModelHost)
        self._run(self._provider.pull(model, progress), None)

    def _run(self, work: Coroutine[object, object, Result], seconds: float | None) -> Result:
        try:
            # An SDK's own limit is for each read, so a server that trickles would never reach it.
            return self._runner.run(asyncio.wait_for(work, seconds))
        except ProviderError:
            raise
        except Exception as error:  # The SDKs share no base class, and raise anything at a strange reply.
            # No chain, because the SDK's message may hold the key.
            raise sdk_errors.explain(error, self._backend, self._provider) from None

    async def _complete(self, prompt: Prompt) -> Reply:
        try:
            return await self._provider.complete(prompt)
        except Exception as error:
            pause = sdk_errors.short_pause(error)
            if pause is None or pause >= self._time_left():
                raise
        await asyncio.sleep(pause)
        return await self._provider.complete(prompt)

    def _time_left(self) -> float:
        return self._deadline - time.monotonic()


def warm(backend: Backend) -> None:
    """Imports the SDK ahead of use. It contacts only Ollama, sends no prompt and doesn't open the keyring."""
    if backend.name == "ollama":
        with suppress(ProviderError), Connection(backend) as model:  # the first request will tell of it
            model.load()
    else:
        with suppress(Exception):  # `_load` will tell of it
            importlib.import_module(f"{__package__}.{backend.name}")


def _checked_key(backend: Backend) -> str | None:
    key = (backend.key or keys.fetch(backend.name) or "").strip()
    if not backend.key and keys.is_for_another_server(key, backend.url):
        return None
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(backend.name, "the key has an invalid character", "paste it again")
    return key or None


def _load(backend: Backend) -> Provider:
    name = backend.name
    if name not in _PROVIDERS:
        raise ProviderError(name, "there is no such back end", f"choose one of {', '.join(_PROVIDERS)}")
    try:
        module = importlib.import_module(f"{__package__}.{name}")
        provider: Provider = getattr(module, _PROVIDERS[name])(backend)
    except ProviderError:
        raise
    except Exception as error:
        cause = f"its SDK did not start ({sdk_errors.quoted(str(error), backend.key)})"
        raise ProviderError(name, cause, "check the proxy variables and the installation") from None
    return provider
