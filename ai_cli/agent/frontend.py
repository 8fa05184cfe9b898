"""What the agent needs from a user interface, in addition to what the pipeline needs."""

from contextlib import AbstractContextManager
from typing import Protocol

from ai_cli.pipeline.frontend import FrontEnd
from ai_cli.providers.messages import Message, OnText, ToolCall
from ai_cli.run.report import Report


class AgentFrontEnd(FrontEnd, Protocol):
    instruction: str  # what the user has typed in place of an approval, until the model is told

    @property
    def seconds_asking(self) -> float:
        """The time spent waiting for the user, which doesn't count towards any limit."""

    def showing_reply(self, who: str, shows_words: bool) -> AbstractContextManager[OnText]:
        """Shows one reply while it streams in."""

    def show_call(self, call: ToolCall, helper: str) -> None: ...

    def show_result(self, result: Message) -> None: ...

    def show_report(self, report: Report) -> None:
        """Shows anything in a run's report that limits undo."""
