"""What a run tells its caller, while it goes and when it is over."""

from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ai_cli.records import Change


class Observer(Protocol):
    def working(self, what: str) -> AbstractContextManager[object]:
        """Surrounds work that may be long enough to want a sign of progress."""

    def may_exceed_quota(self) -> bool: ...


class Report(NamedTuple):
    status: int
    changes: tuple[Change, ...] = ()
    gaps: tuple[str, ...] = ()  # what turned out to escape the journal
    refused: tuple[str, ...] = ()  # changes that were failed because the old state could not be kept
    setuid_programs: tuple[str, ...] = ()  # which ran without their privileges
    has_background_jobs: bool = False
    fault: str = ""
