"""The interface between the pipeline and a user interface, and the outcome of a line."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ai_cli.core.records import Backend, Category, Change, NoAnswer, Option, Proposal
from ai_cli.run.report import Observer, Report, Streams

if TYPE_CHECKING:
    from ai_cli.pipeline.assessment import Assessment
    from ai_cli.run.preview import Preview
else:  # slow to import, and `Outcome` would compile their names if they were quoted
    Assessment = Preview = object


class Choice(Enum):
    RUN = auto()
    DECLINE = auto()
    EDIT = auto()  # the text is the new command
    REVISE = auto()  # the text says what to change
    COPY = auto()
    EXPLAIN = auto()
    PREVIEW = auto()
    ANOTHER = auto()
    STEP = auto()  # through a plan, one step at a time
    SKIP = auto()  # this step
    ALWAYS = auto()  # run it, and again unasked for the rest of the agent's task


class Recovery(Enum):
    """What to do after a plan's step has failed."""

    STOP = auto()
    REPAIR = auto()
    GO_ON = auto()
    ROLL_BACK = auto()


class Answer(NamedTuple):
    choice: Choice
    text: str = ""


class Pick(NamedTuple):
    """The option that the user chose, with its values filled in."""

    proposal: Proposal
    request: str = ""  # in the patterns' words; none for one meaning of the request as it was typed
    unread: tuple[str, ...] = ()


class Outcome(NamedTuple):
    request: str
    status: int = 0
    category: Category | None = None
    assessment: Assessment | None = None
    preview: Preview | None = None
    report: Report | None = None
    unjudged: Proposal | None = None
    error: str | None = None
    suggestions: tuple[str, ...] = ()
    options: tuple[Option, ...] = ()  # what the request may mean, where the user wasn't asked
    words: str = ""  # a model's answer to a question
    is_for_a_model: bool = False  # no model was asked, and one might have had an answer
    changes: tuple[Change, ...] = ()  # made by a built-in
    details: tuple[tuple[str, object], ...] = ()  # what a built-in lists, as further JSON keys


class FrontEnd(Observer, Protocol):
    @property
    def can_ask(self) -> bool: ...

    @property
    def can_pick(self) -> bool: ...

    def streams(self) -> Streams: ...

    def piped_input(self) -> str:
        """The text piped to ai-cli. It is read only when a model is asked."""

    def notice(self, text: str) -> None: ...

    def trace(self, text: str) -> None:
        """Logs a detail, for `--verbose` and the debug log."""

    def show(self, assessment: Assessment, preview: Preview | None) -> None: ...

    def show_in_full(self, preview: Preview) -> None: ...

    def begin_step(self, name: str) -> None: ...

    def show_command(self, command: str) -> None: ...

    def show_options(self, options: Sequence[Option]) -> None: ...

    def pick(self, question: NoAnswer) -> Pick | None:
        """Shows the options, and asks for one and for its missing values."""

    def approve(self, assessment: Assessment, needs_full_yes: bool, offers: Sequence[Choice]) -> Answer: ...

    def recover(self, status: int, offers: Sequence[Recovery]) -> Recovery: ...

    def confirm(self, question: str) -> bool: ...

    def ask(self, question: str) -> str | None: ...

    def offer_to_pull(self, backend: Backend, model: str) -> bool: ...
