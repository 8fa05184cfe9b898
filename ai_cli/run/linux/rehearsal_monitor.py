"""Follows a rehearsal, and notes where the sandbox treats the command otherwise than the real system."""

import errno
import os
import re
import socket
import stat
from contextlib import suppress

from ai_cli.core.paths import is_within
from ai_cli.run.linux import sandbox
from ai_cli.run.linux.calls import CALLS, OPENS, READERS, RULES, WRITING, Do, Request
from ai_cli.run.linux.copy_up import copy_up
from ai_cli.run.linux.listener import GO, GO_ALONE
from ai_cli.run.linux.privileges import asks_for_rights
from ai_cli.run.linux.seccomp import TRACE, Rule, When, native
from ai_cli.run.linux.tracee import OpaqueError, Tracee
from ai_cli.undo.state import is_folder, observe

_READ = (0, 63)
_SOCKET_LISTING = 4  # netlink's protocol for it
_BY_PROCESS = [(62, 129), (434, 434), (121, 155), (124, 156)]  # kill, pidfd_open, getpgid, getsid
# The calls behind `test -e`, with the position of the path. Tools that walk a tree use others.
_LOOKS = {
    Rule((4, None), TRACE): 0,
    Rule((21, None), TRACE): 0,
    Rule((262, 79), TRACE, When(3, value=0)): 1,
    Rule((269, 48), TRACE): 1,
    Rule((439, 439), TRACE): 1,
}
_PATH_POSITIONS = {native(rule.numbers): position for rule, position in _LOOKS.items()}
_PROCESS_CALLS = set(map(native, _BY_PROCESS))
_OF_PROCESSES = r"/proc(?:/\d+/root/proc/(\d+)(?:/.*)?|/\d+/net/.*)?"  # as `Tracee.resolve` spells them
_OTHER_PROCESSES = "it depends on other processes, which a rehearsal can't see"
_NETWORK = "it uses the network, which a rehearsal doesn't have"

MONITOR_RULES = [
    *(Rule(call.numbers, TRACE) for call in OPENS.values()),  # reading an outside FIFO changes it too
    *RULES,
    Rule(_READ, TRACE, When(0, value=0)),
    Rule(sandbox.SOCKET, TRACE, When(0, value=socket.AF_INET)),
    Rule(sandbox.SOCKET, TRACE, When(0, value=socket.AF_INET6)),
    Rule(sandbox.SOCKET, TRACE, When(0, value=socket.AF_NETLINK)),
    *(Rule(numbers, TRACE) for numbers in _BY_PROCESS),
    *_LOOKS,
]
# For a caller that checks afterwards that all went. These calls are made once or twice for each file.
_REMOVALS = [
    CALLS[name].numbers for name in ("unlink", "unlinkat", "rmdir", "rename", "renameat", "renameat2")
]
RULES_FOR_FORESEEN_REMOVALS = [r for r in MONITOR_RULES if r.numbers not in _REMOVALS and r not in _LOOKS]


class RehearsalMonitor:
    def __init__(self, roots: list[str], no_input: os.stat_result, deadline: float) -> None:
        self.roots = roots
        self.has_started = False
        self.is_full = False
        self.doubts: dict[str, None] = {}
        self.read_only: set[str] = set()
        self._no_input = no_input.st_dev, no_input.st_ino
        self._deadline = deadline
        self._request = Request(Do.EVADE)
        self._tracee = Tracee(0)
        self._starting_zsh: set[int] = set()

    def doubt(self, why: str) -> None:
        self.doubts[why] = None

    def note_unreached(self, path: str) -> None:
        self.doubt(f"it connects to {path}, which is outside the rehearsal's sandbox" if path else _NETWORK)

    def on_exec(self, tracee: Tracee) -> None:
        self.has_started = True
        name = tracee.program
        (self._starting_zsh.add if name.startswith("zsh") else self._starting_zsh.discard)(tracee.pid)
        with suppress(OSError):
            if asks_for_rights(tracee.executable(), tracee.pid):
                self.doubt(f"{name} can't gain its privileges in a rehearsal's sandbox")

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        if number is None:
            return GO
        try:
            if number in READERS:
                request = READERS[number](tracee, arguments)
                return self._admit(tracee, request) if request else GO
            self._note_query(tracee, number, arguments)
        except OpaqueError:
            self.doubt(f"{tracee.program} hides its memory, so it was denied all file access")
            return errno.EACCES
        except OSError as error:
            return error.errno or errno.EIO
        return GO

    def after_call(self, error: int | None) -> None:
        request = self._request
        path = request.other.path or request.where.path
        if (
            error == errno.EROFS
            and (folder := os.path.dirname(path))
            and not path.startswith(("/proc/", "/sys/"))
        ):
            self.read_only.add(folder)
        elif error == errno.EXDEV and self._tracee.program != "mv":  # mv copies instead
            self.doubt(f"it renames or links {request.where.path}, which a rehearsal can't")
        elif error == errno.ENXIO and path == "/dev/tty":
            self.doubt("it wants the terminal, which a rehearsal doesn't have")
        elif error in (errno.EOVERFLOW, errno.EIO):
            self.doubt(f"a rehearsal can't change {path}")
        elif error == errno.ENOSPC:
            self.is_full = True

    def _note_query(self, tracee: Tracee, number: int, arguments: tuple[int, ...]) -> None:
        """The calls that change nothing, but whose answer may steer the command."""
        if number in _PATH_POSITIONS:
            with suppress(OSError):
                if (path := tracee.string(arguments[_PATH_POSITIONS[number]])).startswith("/proc/"):
                    self._note_look(tracee.resolve(0, path, False).path)
        elif number in _PROCESS_CALLS:
            pid = (arguments[0] & 0x7FFFFFFF) - (arguments[0] & 0x80000000)
            if pid == -1 or abs(pid) > _last_pid():
                self.doubt(_OTHER_PROCESSES)
        elif number == native(sandbox.SOCKET):
            if arguments[0] != socket.AF_NETLINK or arguments[2] == _SOCKET_LISTING:
                self.doubt(_NETWORK)
        elif number == native(_READ) and tracee.descriptor(0).opened == self._no_input:
            self.doubt("it reads input, and the rehearsal gave it none")

    def _note_look(self, path: str) -> None:
        if (found := re.fullmatch(_OF_PROCESSES, path)) and (not found[1] or int(found[1]) > _last_pid()):
            self.doubt(_OTHER_PROCESSES)

    def _admit(self, tracee: Tracee, request: Request) -> int:
        path = request.where.path
        if request.do is Do.DEBUG:
            self.doubt(f"{tracee.program} can't trace a process in a rehearsal's sandbox")
            return errno.EPERM
        if request.do is Do.OPEN:
            if path == "/dev/tty":
                if self._is_shells_trial(tracee.pid, request.number):
                    return GO
            elif (answer := self._open(path, request.number)) is not None:
                return answer
        elif request.do is Do.RENAME:
            self._prepare_rename(path, request.other.path)
        self._request, self._tracee = request, tracee
        return GO_ALONE

    def _is_shells_trial(self, pid: int, flags: int) -> bool:
        """bash and zsh try the terminal at every start, whether or not they will use it."""
        is_starting = pid in self._starting_zsh
        self._starting_zsh.discard(pid)
        return is_starting or bool(flags & os.O_NONBLOCK)

    def _open(self, path: str, flags: int) -> int | None:
        """`None` if its outcome must be seen."""
        if path.startswith("/proc"):
            self._note_look(path)
        state = observe(path) if path else None
        if state and stat.S_ISFIFO(state.mode):
            if any(is_within(path, root) for root in (*self.roots, "/dev")):
                return GO  # an overlay has its own pipe behind the same name
            self.doubt(f"it opens the FIFO {path}")
            return errno.EACCES
        return None if path and flags & WRITING else GO

    def _prepare_rename(self, source: str, destination: str) -> None:
        is_overlaid = any(is_within(source, root) and is_within(destination, root) for root in self.roots)
        if is_overlaid and is_folder(observe(source)):
            with suppress(OSError):  # then the call fails, and that is noted
                copy_up(source, self._deadline)


def _last_pid() -> int:
    """The sandbox numbers its processes from 1, so a higher number was meant for one outside."""
    with open("/proc/loadavg", "rb") as file:
        return int(file.read().split()[-1])
