"""Confines a command to a fence, on the real files.

The kernel does the holding: every mount is read-only but the fence's folders, which stops chmod and
utime as well as writes. A mount can't cover a path that doesn't exist yet, so `Guard` also reads each
file-changing call, before the journal does. Paths are the same inside and out, as the journal needs.
"""

import errno
import fcntl
import os
import signal
import socket
import struct
import tempfile
from collections.abc import Callable
from functools import cache

from ai_cli.core.paths import is_within
from ai_cli.core.records import Place
from ai_cli.run.bounds import LINK_MET, Bounds
from ai_cli.run.executor import KILLED, Launch, shell_status
from ai_cli.run.fence import Fence
from ai_cli.run.hard_links import HardLinks
from ai_cli.run.linux import kernel, sandbox, seccomp
from ai_cli.run.linux.calls import CALLS, READERS, RULES, WRITING, Do, Request
from ai_cli.run.linux.listener import GO, Listener
from ai_cli.run.linux.tracee import OpaqueError, Tracee
from ai_cli.run.linux.tracer import Tracer
from ai_cli.run.linux.watcher import can_watch
from ai_cli.run.posix.helper import Channel, Helper

_MAKING_FOLDERS = {seccomp.native(CALLS[name].numbers) for name in ("mkdir", "mkdirat")}
_ONLY_NEW = os.O_CREAT | os.O_EXCL
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_SELF_TEST = """
echo > made || exit 1
test -s ../../hidden && exit 1
test -w ../../outside && exit 1
test -e ../private && exit 1
mkdir .ai-cli && exit 1
test $$ = 2
"""


@cache
def can_confine() -> bool:
    """Tests confinement: a real command must be able to write inside, and fail at all the rest."""
    if not can_watch():
        return False
    with tempfile.TemporaryDirectory(prefix="ai-cli-") as made:
        home, inside, private, temporary, hidden, outside = (
            os.path.join(os.path.realpath(made), name)
            for name in ("home", "home/inside", "home/private", "temporary", "hidden", "outside")
        )
        os.makedirs(inside)
        os.mkdir(temporary)
        for path in (hidden, outside, private):
            with open(path, "w") as file:
                file.write("text")
        bounds = Bounds(Fence((inside,), temporary, (hidden,), has_sandbox=True, homes=(home,)), 10)
        status = bounds.run(Launch(_SELF_TEST, Place(inside, {"PATH": os.environ.get("PATH", os.defpath)})))
        captured = bounds.collect()
        if captured.ended_by == "interrupt":
            raise KeyboardInterrupt  # which is no verdict on the sandbox
        return bool(captured.guards_met) and not status and os.listdir(inside) == ["made"]


def confine(fence: Fence) -> None:
    """Returns in process 2 of the sandbox. When that ends, or an ancestor is killed, all inside ends."""
    _enter_namespaces(fence.has_network)
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    _go_on_in_a_child()
    kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
    os.setsid()
    writable = [*fence.folders, fence.temporary]
    # A mount point can't be renamed, so no other folder can take the place of a repository's.
    pinned = [os.path.join(folder, ".git") for folder in fence.folders]
    sandbox.build_fenced_mounts(
        writable,
        pinned=[
            path for path in pinned if os.path.realpath(path) == path and not fence.guards_lifted_in(path)
        ],
        read_only=[path for path in fence.guarded if not fence.is_granted(path)],
        hidden=fence.hidden,
        homes=fence.homes,
        readable=fence.readable,
    )
    if not fence.has_network:
        with socket.socket() as handle:  # a loopback of its own, for tests that start a server
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    _go_on_in_a_child()
    sandbox.seal(writable, ())


def run_guarded(enter: Callable[[], object], start: Callable[[], object], guard: Listener) -> int:
    """Runs a command under the guard alone, for a run that has no journal and so no watcher."""

    def child_main() -> None:
        enter()
        seccomp.install(RULES, foreign=seccomp.TRACE)
        start()

    def follow(channel: Channel) -> None:
        kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
        tracer = Tracer(guard, child_main)
        os.setsid()
        status = tracer.follow_first()
        tracer.follow_rest()
        channel.send("ended", shell_status(status))

    helper = Helper(follow)
    try:
        kind, status = helper.channel.receive() or ("killed", 0)
    finally:
        helper.close()
    return int(status) if kind == "ended" else KILLED


class Guard:
    """Fails each call that would pass the fence, and hands the others to `saver`."""

    def __init__(self, fence: Fence, saver: Listener | None, tell: Callable[[str], None]) -> None:
        self._fence = fence
        self._saver = saver
        self._tell = tell
        self._told: set[str] = set()
        self._links = HardLinks(fence)

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        if number is None:
            return errno.ENOSYS
        try:
            request = READERS[number](tracee, arguments) if number in READERS else None
        except OpaqueError:
            return errno.EACCES
        except OSError as error:
            return error.errno or errno.EIO
        if not request or (request.do is Do.OPEN and not request.number & WRITING):
            return GO
        if request.do is Do.EVADE:
            return errno.EPERM
        paths = [end.path for end in (request.where, request.other) if end.path]
        temporary = [is_within(path, self._fence.temporary) for path in paths]
        if any(temporary):
            return GO if all(temporary) else errno.EXDEV
        if refusal := self._refusal(request, paths, makes_folder=number in _MAKING_FOLDERS):
            return refusal
        return self._saver.before_call(tracee, number, arguments) if self._saver else GO

    def after_call(self, error: int | None) -> None:
        if self._saver:
            self._saver.after_call(error)

    def on_exec(self, tracee: Tracee) -> None:
        if self._saver:
            self._saver.on_exec(tracee)

    def _refusal(self, request: Request, paths: list[str], makes_folder: bool) -> int:
        if request.do is Do.CREATE and os.path.lexists(request.where.path):
            return errno.EEXIST  # which `mkdir -p` counts on
        if not all(self._fence.holds(path) or path.startswith("/dev/") for path in paths):
            return errno.EROFS
        if _changes_content(request) and self._links.lead_outside(request.where.path):
            self._tell(LINK_MET + request.where.path)
            return errno.EROFS
        is_move = request.do in (Do.RENAME, Do.EXCHANGE)
        if is_move and any(is_within(hidden, path) for hidden in self._fence.hidden for path in paths):
            return errno.EACCES
        # Nothing is planted by one of git's folders while it is empty, or by a removal.
        if makes_folder and request.where.path.endswith(("/.git", "/.git/hooks")):
            return 0
        guards = {self._fence.guard_over(path, by_name=request.do is not Do.REMOVE) for path in paths}
        if is_move or (request.do is Do.CREATE and not makes_folder):
            guards.update(self._guards_brought(paths))
        met = {guard for guard in guards if guard}
        for guard in sorted(met - self._told):
            self._tell(guard)
        self._told |= met
        return errno.EACCES if met else 0

    def _guards_brought(self, ends: list[str]) -> list[str]:
        """A moved folder, or a link to one, brings along whatever was put there under a harmless name."""
        guards = [guard for path in ends for guard in self._fence.guards_below(path)]
        if len(ends) == 1 or any(map(os.path.isdir, ends)):
            in_git = [path for path in ends if "/.git/" in f"{path}/"]
            guards += [path for path in in_git if _may_hold_hooks(path) or in_git != ends]
        return [guard for guard in guards if not self._fence.is_granted(guard)]


def _changes_content(request: Request) -> bool:
    if request.do is Do.OPEN:
        return bool(request.number & (os.O_ACCMODE | os.O_TRUNC)) and request.number & _ONLY_NEW != _ONLY_NEW
    return request.do is Do.OVERWRITE


def _may_hold_hooks(path: str) -> bool:
    return f"{path}/".rpartition("/.git/")[2].partition("/")[0] in ("", "modules", "worktrees")


def _enter_namespaces(keeps_network: bool) -> None:
    """Only a process outside can map root's ids, so one is left there for that."""
    inside, (entered, tell) = os.getpid(), os.pipe()
    if not (mapper := os.fork()):
        os.close(tell)
        if os.read(entered, 1):
            sandbox.map_ids(inside)
        os._exit(0)
    sandbox.enter_namespaces(keeps_network)
    os.write(tell, b"!")
    if os.waitpid(mapper, 0)[1]:
        raise OSError("the sandbox's users could not be mapped")


def _go_on_in_a_child() -> None:
    """The parent only reaps, and ends with that child's status."""
    if child := os.fork():
        while (ended := os.wait())[0] != child:
            pass
        os._exit(shell_status(os.waitstatus_to_exitcode(ended[1])))
