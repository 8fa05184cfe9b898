"""Asks a back end within its time limit, and turns whatever goes wrong into one line."""

import asyncio
import importlib
import time
from collections.abc import Coroutine
from contextlib import suppress
from functools import cached_property
from typing import Self, TypeVar

from ai_cli.config import keys
from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Backend
from ai_cli.providers import sdk_errors
from ai_cli.providers.messages import Attachment, OnText, Prompt, Reply, Tokens, written_calls
from ai_cli.providers.protocol import ModelHost, Progress, Provider, ProviderError
from ai_cli.providers.registry import PROVIDERS, is_hosted, is_local
from ai_cli.providers.windows import LARGEST_USED, SHORT_REPLY, reply_tokens

Result = TypeVar("Result")


class OutOfTimeError(AiCliError):
    """The seconds that the caller allowed for a reply have passed."""


class Connection:
    """A context in which to ask. Whatever reaches the server raises `ProviderError`, or lets Ctrl-C through.

    `backend.timeout` covers all that is asked in it, retries too. An agent's task is long, so `for_agent`
    makes it limit each silence instead, and keeps more of the window for the reply.
    """

    def __init__(self, backend: Backend, for_agent: bool = False) -> None:
        self.name = backend.name
        self.replies = 0
        self.spent = Tokens()
        self._provider = _load(backend)
        self.needs_example_call = self._provider.needs_example_call
        self._for_agent = for_agent
        self._timeout = backend.timeout * (self._provider.patience if for_agent else 1)
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self.restart_timeout()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # Not `Runner.close`, which would wait for a name look-up that hangs.
        loop = self._runner.get_loop()
        loop.run_until_complete(self._provider.close())
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
        if self.replies and (meter := self._provider.backend.meter):
            meter(self.model or self.name, self.replies, self.spent)

    def restart_timeout(self) -> None:
        self._deadline = time.monotonic() + self._timeout

    @property
    def model(self) -> str | None:
        """The model's name, or `None` until one has been chosen from the server's list."""
        return self._provider.model

    @cached_property
    def room(self) -> int | None:
        """The tokens that a prompt may take, or `None` where the window is large and unknown."""
        provider = self._provider
        if not (window := self._run(provider.window(self._for_agent), self._time_left())):
            return None
        window = provider.backend.window or min(window, LARGEST_USED)
        return window - reply_tokens(window, self._for_agent or provider.always_thinks)

    @cached_property
    def is_local(self) -> bool:
        """Whether the model surely runs on this machine."""
        provider = self._provider
        return is_local(provider.backend) and not self._run(provider.runs_elsewhere(), self._time_left())

    def accepts(self, attachment: Attachment) -> bool:
        return self._run(self._provider.accepts(attachment), self._time_left())

    def ask(self, prompt: Prompt, on_text: OnText | None = None, seconds: float | None = None) -> Reply:
        """Sends a prompt, and streams the reply to `on_text`. Raises `OutOfTimeError` after `seconds`."""
        reply = self._run(self._complete(prompt, on_text, seconds), None)
        self.replies += 1
        self.spent = self.spent.plus(reply.tokens)
        if prompt.tools and not reply.calls and (written := written_calls(reply.text, prompt.tools)):
            return reply._replace(text="", calls=written, reasoning=None)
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
        except AiCliError:
            raise
        except Exception as error:  # The SDKs share no base class, and raise anything at a strange reply.
            # No chain, because the SDK's message may hold the key.
            raise sdk_errors.explain(error, self._provider, self._timeout) from None

    async def _complete(self, prompt: Prompt, on_text: OnText | None, seconds: float | None) -> Reply:
        """Tries once more if a busy server asks for a short wait."""
        try:
            async with asyncio.timeout(seconds) as allowed:
                try:
                    return await self._attempt(prompt, on_text)
                except Exception as error:
                    pause = sdk_errors.short_pause(error)
                    if pause is None or pause >= self._time_left():
                        raise
                await asyncio.sleep(pause)
                return await self._attempt(prompt, on_text)
        except TimeoutError:
            if allowed.expired():
                raise OutOfTimeError(f"{self.name}'s reply took too long") from None
            raise

    async def _attempt(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        async with asyncio.timeout(self._time_left()) as limit:

            def on_chunk(text: str) -> None:
                if not limit.expired():
                    limit.reschedule(asyncio.get_running_loop().time() + self._time_left())
                if text and on_text:
                    on_text(text)

            return await self._provider.complete(prompt, on_chunk if on_text else None)

    def _time_left(self) -> float:
        return self._timeout if self._for_agent else self._deadline - time.monotonic()


def room_of(backend: Backend) -> int | None:
    """`Connection.room`, for showing a prompt without sending it."""
    if not is_hosted(backend):
        with suppress(ProviderError), Connection(backend) as model:
            return model.room
    return backend.window and backend.window - SHORT_REPLY


def warm(backend: Backend) -> None:
    """Imports the SDK ahead of use, and has a host of models load one. It sends no prompt."""
    kind = PROVIDERS[backend.name]
    with suppress(Exception):  # the first request will tell of it
        if issubclass(kind, ModelHost):
            with Connection(backend) as model:
                model.load()
        else:  # a connection would open the keyring
            importlib.import_module(kind.sdk)


def _checked_key(backend: Backend) -> str | None:
    key = (backend.key or keys.fetch(backend.name) or "").strip()
    if not backend.key and keys.is_for_another_server(key, backend.url):
        return None
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(backend.name, "the key has an invalid character", "paste it again")
    return key or None


def _load(backend: Backend) -> Provider:
    name = backend.name
    if name not in PROVIDERS:
        raise ProviderError(name, "there is no such back end", f"choose one of {', '.join(PROVIDERS)}")
    backend = backend._replace(key=_checked_key(backend) if PROVIDERS[name].takes_key(backend) else None)
    try:
        return PROVIDERS[name](backend)
    except ProviderError:
        raise
    except Exception as error:
        cause = f"its SDK did not start ({sdk_errors.quoted(str(error), backend.key)})"
        raise ProviderError(name, cause, "check the proxy variables and the installation") from None
