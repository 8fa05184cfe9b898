"""Confines a command to a fence, on the real files.

The kernel does the holding: every mount is read-only but the fence's folders, which stops chmod and
utime as well as writes. A mount can't cover a path that doesn't exist yet, so `Guard` also reads each
file-changing call, before the journal does. Paths are the same inside and out, as the journal needs.
"""

import fcntl
import os
import signal
import socket
import struct
import tempfile
from collections.abc import Callable
from functools import cache

from ai_cli.core.records import Place
from ai_cli.run.bounds import Bounds
from ai_cli.run.executor import KILLED, Launch, shell_status
from ai_cli.run.fence import Fence
from ai_cli.run.linux import kernel, landlock, sandbox, seccomp
from ai_cli.run.linux.calls import RULES
from ai_cli.run.linux.listener import Listener
from ai_cli.run.linux.tracer import Tracer
from ai_cli.run.linux.watcher import can_watch
from ai_cli.run.posix.helper import Channel, Helper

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
    if landlock.lack() or not can_watch():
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
    pinned += [path for own in fence.git_folders[1:] for path in (os.path.dirname(own), own)]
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
