"""The records that a run and its caller exchange: streams, progress callbacks and the final report."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from ai_cli.core.records import Change

KERNEL_FOLDERS = ("/dev/", "/proc/", "/sys/")


def is_watched(path: str) -> bool:
    return not path.startswith(KERNEL_FOLDERS) or path.startswith("/dev/shm/")


def bytes_lost(changes: Sequence[Change]) -> int:
    """What was deleted less what was created, so that a move counts as nothing."""
    signs = {"deleted": 1, "modified": 0, "created": -1}
    return sum(signs[change.kind] * change.size for change in changes)


class Streams(NamedTuple):
    """The descriptors that become the command's standard input and output."""

    stdin: int = 0
    stdout: int = 1


class Observer(Protocol):
    def working(
        self, what: str, progress: Callable[[], float | None] | None = None
    ) -> AbstractContextManager[object]:
        """Surrounds work that may be long enough to want a sign of progress."""

    def may_exceed_quota(self) -> bool: ...


class Shredded(NamedTuple):
    """A file as it was just before, by which its backups under other names are known."""

    path: str
    inode: tuple[int, int]
    mtime: int


class Report(NamedTuple):
    status: int
    changes: tuple[Change, ...] = ()
    gaps: tuple[str, ...] = ()  # what turned out to escape the journal
    refused: tuple[str, ...] = ()  # changes that were failed because the old state could not be kept
    setuid_programs: tuple[str, ...] = ()  # which ran without their privileges: setgid and capabilities too
    has_background_jobs: bool = False
    fault: str = ""
    contested: tuple[str, ...] = ()  # paths that another program changed too
    shredded: tuple[Shredded, ...] = ()
    entries_dropped: int = 0  # the oldest, to make room
    debuggers: tuple[str, ...] = ()  # which could not trace, since the watcher did

    @classmethod
    def of_several(cls, reports: Sequence["Report"], status: int, changes: tuple[Change, ...]) -> "Report":
        return cls(
            status,
            changes,
            tuple(gap for report in reports for gap in report.gaps),
            tuple(refusal for report in reports for refusal in report.refused),
            tuple(program for report in reports for program in report.setuid_programs),
            any(report.has_background_jobs for report in reports),
            next((report.fault for report in reports if report.fault), ""),
            tuple(path for report in reports for path in report.contested),
            tuple(path for report in reports for path in report.shredded),
            sum(report.entries_dropped for report in reports),
            debuggers=tuple(program for report in reports for program in report.debuggers),
        )
