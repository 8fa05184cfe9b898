"""The interface of a back end, and its errors."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ai_cli.core.errors import NoCommandError
from ai_cli.core.records import Backend
from ai_cli.providers.messages import Attachment, OnText, Prompt, Reply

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


class ReportedError(Exception):
    """An error in a stream, or with a status of success. `said` is its JSON, which may hold the key."""

    def __init__(self, said: object) -> None:
        self.said = said


class Remedies(NamedTuple):
    """What the user can do when the key is refused, the model is missing or nothing answers."""

    key: str
    model: str
    server: str


class Provider(ABC):
    """One SDK, set never to retry. Its exceptions pass through, for `Connection` to explain.

    The SDK is imported only when an instance is made, so the class's attributes are cheap to read.
    The calls are coroutines because only those can be cancelled: that hangs up, which stops the model.
    """

    sdk: ClassVar[str]  # the module
    set_up: ClassVar[str]  # what the user does to begin
    key_page: ClassVar[str | None] = None  # where keys are made, if the service that it defaults to needs one
    needs_example_call: ClassVar[bool] = False  # its models are small, and call tools better after one
    patience: ClassVar[int] = 1  # how many time limits a stream may be silent for

    url: str  # without its query
    always_thinks = False  # known once `window` has been asked

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.model = backend.model  # None until one is chosen from the server's

    @classmethod
    def takes_key(cls, backend: Backend) -> bool:
        return True

    @property
    @abstractmethod
    def remedies(self) -> Remedies: ...

    @abstractmethod
    async def complete(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        """With `on_text` the reply is streamed, and any sign of life that holds no text is passed as ""."""

    @abstractmethod
    async def models(self) -> list[str]:
        """The names of the server's chat models."""

    @abstractmethod
    async def close(self) -> None: ...

    async def accepts(self, attachment: Attachment) -> bool:
        return True

    async def runs_elsewhere(self) -> bool:
        """Whether the server may pass the model's requests on to another host."""
        return True

    async def window(self, for_agent: bool) -> int | None:
        """The tokens that prompt and reply share, where that is known."""
        return self.backend.window


class ModelHost(Provider):
    """A provider whose server keeps models on the user's own disk."""

    recommended_model: ClassVar[str]
    pull_command: ClassVar[str]

    @abstractmethod
    async def pull(self, model: str, progress: Progress) -> None: ...

    @abstractmethod
    async def load(self) -> None:
        """Brings the model into memory, and asks it nothing."""
