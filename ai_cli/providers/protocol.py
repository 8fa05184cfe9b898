"""What is asked of a back end, and what comes back."""

from typing import Any, Literal, NamedTuple, Protocol

from ai_cli.errors import NO_COMMAND, AiCliError


class ProviderError(AiCliError):
    """A back end failed. The one line names it, the cause and the remedy, and never holds the key."""

    status = NO_COMMAND

    def __init__(self, backend: str, cause: str, remedy: str) -> None:
        super().__init__(f"{backend}: {cause}; {remedy}")


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str
    steps: tuple[Any, ...] = ()  # from a `Reply`


class Prompt(NamedTuple):
    system: str
    messages: tuple[Message, ...]
    schema: dict[str, Any]  # asked for, though a model may ignore it


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    steps: tuple[Any, ...] = ()  # the turn in the back end's own form, where it wants that sent back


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
    room: int | None  # tokens that a prompt may take, where the server would silently cut a longer one

    @property
    def remedies(self) -> Remedies: ...

    async def complete(self, prompt: Prompt) -> Reply: ...

    async def close(self) -> None: ...
