"""The interface of a back end, and its prompts, replies and errors."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from ai_cli.core.errors import NoCommandError

Progress = Callable[[int, int], None]  # bytes done, and bytes in all


class ProviderError(NoCommandError):
    """A back end failed. The one line names it, the cause and the remedy, and never holds the key."""

    def __init__(self, backend: str, cause: str, remedy: str) -> None:
        super().__init__(f"{backend}: {cause}; {remedy}")


class MissingModelError(ProviderError):
    """The server runs, and could fetch the model that it lacks."""

    def __init__(self, backend: str, cause: str, remedy: str, model: str) -> None:
        super().__init__(backend, cause, remedy)
        self.model = model


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str
    steps: tuple[object, ...] = ()  # from a `Reply`


class Prompt(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    schema: dict[str, Any] | None = None  # asked for, though a model may ignore it
    sample: int = 0  # 0 asks a local model for its likeliest answer, and n > 0 for its nth random draw


class Tokens(NamedTuple):
    """As the server counted them. A reply's include the model's thinking."""

    prompt: int = 0
    reply: int = 0

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(self.prompt + other.prompt, self.reply + other.reply)


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    steps: tuple[object, ...] = ()  # the turn in the back end's own form, where it wants that sent back
    tokens: Tokens = Tokens()


class Remedies(NamedTuple):
    """What the user can do when the key is refused, the model is missing or nothing answers."""

    key: str
    model: str
    server: str


class Provider(Protocol):
    """One SDK, set never to retry. Its exceptions pass through, for `Connection` to explain.

    The calls are coroutines because only those can be cancelled: that hangs up, which stops the model.
    """

    url: str
    model: str | None  # None until one is chosen from the server's

    @property
    def remedies(self) -> Remedies: ...

    async def complete(self, prompt: Prompt) -> Reply: ...

    async def models(self) -> list[str]:
        """The names of the server's chat models."""

    async def close(self) -> None: ...

    async def runs_elsewhere(self) -> bool:
        """Whether the server says that it passes the model's requests on to another host."""


@runtime_checkable
class ModelHost(Protocol):
    """A provider whose server keeps models on the user's own disk."""

    async def pull(self, model: str, progress: Progress) -> None: ...

    async def load(self) -> None:
        """Brings the model into memory, and asks it nothing."""
