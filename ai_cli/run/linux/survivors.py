"""Tells a plain background job from a session or a server, whose later work is somebody else's."""

import os
import stat
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

JOB_SECONDS = 60  # what runs on for longer is taken for a server
_WAYS_IN = ("socket:", "anon_inode:inotify", "/dev/ptmx", "/dev/pts/ptmx")
_DETACHED = 0  # stands for all the processes that have left the command's session, or come after its end


class Survivors:
    """Make it while the watcher is still in the command's session, and has its descriptors."""

    def __init__(self) -> None:
        self.is_serving = False
        self._session = os.getsid(0)
        self._inherited = set(_descriptors_of(os.getpid()).values())
        self._changed_by: defaultdict[int, list[str]] = defaultdict(list)
        self._ended: float | None = None

    def note(self, pid: int, path: str) -> None:
        self._changed_by[_DETACHED if self._ended or self._is_detached(pid) else pid].append(path)

    def command_ended(self, alive: Iterable[int]) -> None:
        self._ended = time.monotonic()
        kept = [path for pid in (_DETACHED, *alive) for path in self._changed_by.get(pid, ())]
        self._changed_by = defaultdict(list, {_DETACHED: kept})

    def others_work(self, alive: Iterable[int]) -> list[str]:
        """The paths that a session or a server has changed since this was last asked."""
        if not self._ended:
            return []
        is_old = time.monotonic() - self._ended > JOB_SECONDS
        self.is_serving = self.is_serving or is_old or any(map(self._takes_orders, alive))
        return self._changed_by.pop(_DETACHED, []) if self.is_serving else []

    def _is_detached(self, pid: int) -> bool:
        try:
            return os.getsid(pid) != self._session
        except OSError:
            return False

    def _takes_orders(self, pid: int) -> bool:
        """It has a session of its own, a socket, a terminal for others, a watch on files, or a FIFO."""
        try:
            for link, target in _descriptors_of(pid).items():
                if target not in self._inherited and (target.startswith(_WAYS_IN) or _is_fifo(link, target)):
                    return True
            with open(f"/proc/{pid}/wchan") as waiting_in:
                return waiting_in.read() in ("wait_for_partner", "fifo_open") or self._is_detached(pid)
        except OSError:
            return self._is_detached(pid)


def _descriptors_of(pid: int) -> dict[str, str]:
    targets = {}
    for name in os.listdir(folder := f"/proc/{pid}/fd"):
        with suppress(OSError):
            targets[f"{folder}/{name}"] = os.readlink(f"{folder}/{name}")
    return targets


def _is_fifo(link: str, target: str) -> bool:
    return target.startswith("/") and stat.S_ISFIFO(os.stat(link).st_mode)
