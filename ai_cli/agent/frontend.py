"""What the agent needs of whoever shows and asks, beyond what the pipeline does."""

from contextlib import AbstractContextManager
from typing import Protocol

from ai_cli.pipeline.frontend import FrontEnd
from ai_cli.providers.turns import OnText, ToolCall, Turn
from ai_cli.run.report import Report


class AgentFrontEnd(FrontEnd, Protocol):
    @property
    def seconds_asking(self) -> float:
        """The user's own time, which no limit counts."""

    def showing_reply(self, who: str, shows_words: bool) -> AbstractContextManager[OnText]:
        """Surrounds one reply."""

    def show_call(self, call: ToolCall, helper: str) -> None: ...

    def show_result(self, result: Turn) -> None: ...

    def show_report(self, report: Report) -> None:
        """Of anything in a run that limits its undo."""
