"""Asks a back end within one time limit, and turns whatever goes wrong into one line."""

import asyncio
import importlib
import time
from typing import Self

from ai_cli.providers import faults
from ai_cli.providers.protocol import Prompt, Provider, ProviderError, Reply
from ai_cli.records import Backend

_PROVIDERS = {"gemini": "Gemini", "ollama": "Ollama", "openai": "OpenAI"}  # module: class
NAMES = tuple(_PROVIDERS)


class Connection:
    """A context in which to ask. `backend.timeout` covers all that is asked in it, retries too."""

    def __init__(self, backend: Backend) -> None:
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

    @property
    def room(self) -> int | None:
        return self._provider.room

    def ask(self, prompt: Prompt) -> Reply:
        """Raises `ProviderError`, or `KeyboardInterrupt` on Ctrl-C."""
        try:
            # An SDK's own limit is for each read, so a server that trickles would never reach it.
            return self._runner.run(asyncio.wait_for(self._complete(prompt), self._time_left()))
        except ProviderError:
            raise
        except Exception as error:  # The SDKs share no base class, and raise anything at a strange reply.
            # No chain, because the SDK's message may hold the key.
            raise faults.explain(error, self._backend, self._provider) from None

    async def _complete(self, prompt: Prompt) -> Reply:
        try:
            return await self._provider.complete(prompt)
        except Exception as error:
            pause = faults.short_pause(error)
            if pause is None or pause >= self._time_left():
                raise
        await asyncio.sleep(pause)
        return await self._provider.complete(prompt)

    def _time_left(self) -> float:
        return self._deadline - time.monotonic()


def _checked_key(backend: Backend) -> str | None:
    key = (backend.key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ProviderError(backend.name, "the key holds a character that no key has", "paste it again")
    return key or None


def _load(backend: Backend) -> Provider:
    name = backend.name
    if name not in _PROVIDERS:
        raise ProviderError(name, "there is no such back end", f"choose one of {', '.join(NAMES)}")
    try:
        module = importlib.import_module(f"{__package__}.{name}")
        provider: Provider = getattr(module, _PROVIDERS[name])(backend)
    except ProviderError:
        raise
    except Exception as error:
        cause = f"its SDK did not start ({faults.quoted(str(error), backend.key)})"
        raise ProviderError(name, cause, "check the proxy variables and the installation") from None
    return provider
