"""Tells a command's background jobs from servers and detached sessions, whose changes are not its own."""

import os
import stat
import struct
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ai_cli.run.linux import kernel
from ai_cli.run.linux.tracee import OpaqueError, Tracee

JOB_SECONDS = 60  # what runs on for longer is taken for a server
_TERMINALS = ("/dev/ptmx", "/dev/pts/ptmx")
_WAYS_IN = ("socket:", "anon_inode:inotify", *_TERMINALS)
_DETACHED = 0  # stands for all the processes that have left the command's session, or come after its end
_IN_A_TERMINAL = -1  # stands for those in a detached terminal, such as tmux's


class BackgroundJobs:
    """Processes that outlive the command. Create it while the watcher is in the command's session."""

    def __init__(self) -> None:
        self.is_serving = False
        self._session = os.getsid(0)
        self._harmless = set(_descriptors_of(os.getpid()).values())
        self._changed_by: defaultdict[int, list[str]] = defaultdict(list)
        self._sessions: dict[int, int] = {}
        self._ended: float | None = None

    def note(self, pid: int, *paths: str) -> None:
        session = self._other_session(pid)
        if session and session not in self._sessions:
            self._sessions[session] = _IN_A_TERMINAL if self._is_in_detached_terminal(session) else _DETACHED
        self._changed_by[self._sessions[session] if session else _DETACHED if self._ended else pid] += paths

    def note_pair(self, tracee: Tracee, address: int) -> None:
        """Marks a socket pair as harmless: nothing outside can reach it, so it is no sign of a server."""
        with suppress(OSError, OpaqueError):
            descriptors = struct.unpack("ii", tracee.read(address, 8))
            self._harmless.update(os.readlink(tracee.link_of(descriptor)) for descriptor in descriptors)

    def command_ended(self, alive: set[int], creators: Mapping[int, int]) -> None:
        """Notes the command's end. Changes by the threads and children of a live job count as that job's."""
        self._ended = time.monotonic()
        for pid in [pid for pid in self._changed_by if pid > 0]:
            paths, line = self._changed_by.pop(pid), {pid}
            while (pid := creators.get(pid, pid)) not in line:
                line.add(pid)
            if not line.isdisjoint(alive):
                self._changed_by[_DETACHED] += paths

    def others_work(self, alive: Iterable[int]) -> list[str]:
        """The paths that a session or a server has changed since this was last asked."""
        if self._ended and not self.is_serving:
            self.is_serving = time.monotonic() - self._ended > JOB_SECONDS or any(map(self._is_server, alive))
        served = self._changed_by.pop(_DETACHED, []) if self.is_serving else []
        return served + self._changed_by.pop(_IN_A_TERMINAL, [])

    def _other_session(self, pid: int) -> int:
        """The process's session id, or 0 if that is the command's own."""
        try:
            return 0 if (session := os.getsid(pid)) == self._session else session
        except OSError:
            return 0

    def _is_in_detached_terminal(self, leader: int) -> bool:
        """Its terminal is held by a process that has detached, and so is now the watcher's child."""
        with suppress(OSError):
            holder = _parent_of(leader)
            is_orphan = _parent_of(holder) == os.getpid() and self._other_session(holder)
            return bool(is_orphan) and not set(_TERMINALS).isdisjoint(_descriptors_of(holder).values())
        return False

    def _is_server(self, pid: int) -> bool:
        """Whether it has its own session, a socket, a terminal for others, a watch on files, or a FIFO."""
        if self._other_session(pid) and Tracee(pid).program != "git":  # which detaches for its own upkeep
            return True
        with suppress(OSError):
            for link, target in _descriptors_of(pid).items():
                if target not in self._harmless and (target.startswith(_WAYS_IN) or _is_fifo(link, target)):
                    return True
            with open(f"/proc/{pid}/wchan") as waiting_in:
                return waiting_in.read() in ("wait_for_partner", "fifo_open")
        return False


def _parent_of(pid: int) -> int:
    return int(kernel.stat_of(pid)[1])


def _descriptors_of(pid: int) -> dict[str, str]:
    targets = {}
    for name in os.listdir(folder := f"/proc/{pid}/fd"):
        with suppress(OSError):
            targets[f"{folder}/{name}"] = os.readlink(f"{folder}/{name}")
    return targets


def _is_fifo(link: str, target: str) -> bool:
    return target.startswith("/") and stat.S_ISFIFO(os.stat(link).st_mode)
