"""Makes a sandboxed command's connections, so that it reaches only the Unix sockets that it has bound.

A read-only mount doesn't stop a connection to a socket on it, such as Docker's. Nor would a look at the
call, since another thread can change the address or the descriptor after it. So the call itself is never
let through: the tracer connects a copy of the descriptor, to the very file that it has checked.
"""

import errno
import os
import signal
import socket
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ai_cli.run.linux import kernel
from ai_cli.run.linux.calls import CALLS, READERS
from ai_cli.run.linux.listener import ASK_AGAIN, DONE, GO, GO_AND_TELL, Listener
from ai_cli.run.linux.seccomp import native
from ai_cli.run.linux.tracee import OpaqueError, Tracee

CONNECT = (42, 203)
_BINDING, _CONNECTING = native(CALLS["bind"].numbers), native(CONNECT)
_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_LONGEST_ADDRESS = 128
_UNFINISHED = (errno.EINPROGRESS, errno.EALREADY, errno.EAGAIN)
_TCP_CLOSED, _DNS_PORT = b"\x07", b"\x00\x35"
_ENDING = sum(1 << number - 1 for number in (signal.SIGHUP, signal.SIGINT, signal.SIGALRM, signal.SIGTERM))
# The C library tries these for names and logs, and does without them.
_OPTIONAL = ("/run/nscd/", "/run/systemd/userdb/", "/run/systemd/journal/", "/var/lib/sss/")


class Connections:
    """A listener around `inner`.

    `tell` is called with each socket that is denied to the command, and with "" when it needs the network.
    """

    def __init__(self, inner: Listener, has_network: bool, tell: Callable[[str], None]) -> None:
        self._inner = inner
        self._has_network = has_network
        self._tell = tell
        self._bound: set[tuple[int, int, int]] = set()
        self._binding: tuple[Tracee, str] | None = None
        self._inner_waits = False

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        if number == _CONNECTING:
            return self._connect(tracee, *arguments[:3])
        answer = self._inner.before_call(tracee, number, arguments)
        self._inner_waits, self._binding = answer < GO, None
        if number == _BINDING and answer <= GO:
            with suppress(OSError, OpaqueError):
                request = READERS[number](tracee, arguments)
                if request and not os.path.lexists(tracee.view_of(request.where.path)):
                    self._binding = tracee, request.where.path
                    return GO_AND_TELL
        return answer

    def after_call(self, error: int | None) -> None:
        if self._binding and error == 0:
            tracee, path = self._binding
            with suppress(OSError), _held(tracee.view_of(path)) as file:
                if os.readlink(file) == path:  # and not where a new link on the way leads
                    self._bound.add(_identity(os.stat(file)))
        if self._inner_waits:
            self._inner.after_call(error)

    def on_exec(self, tracee: Tracee) -> None:
        self._inner.on_exec(tracee)

    def _connect(self, tracee: Tracee, descriptor: int, start: int, length: int) -> int:
        try:
            address = tracee.read(start, min(length & 0xFFFFFFFF, _LONGEST_ADDRESS))
            with _socket_of(tracee, descriptor) as own:
                if own.family == socket.AF_UNIX:
                    error = self._connect_locally(tracee, own, address)
                elif own.family == socket.AF_NETLINK and any(address[4:]):
                    error = errno.EPERM  # to any but the kernel, it would be made with our rights
                else:
                    error = self._connect_by_network(own, address)
                if error in _UNFINISHED and os.get_blocking(own.fileno()):
                    return errno.EINTR if _is_told_to_end(tracee.pid) else ASK_AGAIN
        except OpaqueError:
            return errno.EACCES
        except OSError as failure:
            return failure.errno or errno.EIO
        tracee.result = 0
        return error or DONE

    def _connect_by_network(self, own: socket.socket, address: bytes) -> int:
        error = _begin(own, address)
        if not self._has_network and own.family != socket.AF_NETLINK:
            if error == errno.EINPROGRESS:  # on a loopback, the refusal has come already
                has_failed = own.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1) == _TCP_CLOSED
            else:
                has_failed = error in (errno.ENETUNREACH, errno.ECONNREFUSED) or address[2:4] == _DNS_PORT
            if has_failed:
                self._tell("")
        return error

    def _connect_locally(self, tracee: Tracee, own: socket.socket, address: bytes) -> int:
        if len(address) < 3 or int.from_bytes(address[:2], sys.byteorder) != socket.AF_UNIX:
            return errno.EINVAL
        if not (name := address[2:].partition(b"\0")[0]):  # an abstract name, which is the network's
            if not self._has_network:
                return _begin(own, address)
            self._tell("@" + os.fsdecode(address[3:].replace(b"\0", b"")))
            return errno.EACCES
        path = tracee.resolve(kernel.AT_FDCWD, os.fsdecode(name), True).path
        with _held(tracee.view_of(path)) as file:
            if not stat.S_ISSOCK((found := os.stat(file)).st_mode):
                return errno.ECONNREFUSED
            if _identity(found) in self._bound:
                return _begin(own, address[:2] + os.fsencode(file))
        if not path.startswith(_OPTIONAL):
            self._tell(path)
        return errno.EACCES


def _begin(own: socket.socket, address: bytes) -> int:
    """Connects without waiting, since the server may be a process that waits for the tracer."""
    descriptor = own.fileno()
    blocks = os.get_blocking(descriptor)
    os.set_blocking(descriptor, False)
    try:
        kernel.call("connect", descriptor, address, len(address))
    except OSError as error:
        return error.errno or errno.EIO
    finally:
        os.set_blocking(descriptor, blocks)
    return 0


def _socket_of(tracee: Tracee, descriptor: int) -> socket.socket:
    process = kernel.call("syscall", _PIDFD_OPEN, int(kernel.status_of(tracee.pid)["Tgid"]), 0)
    try:
        copy = kernel.call("syscall", _PIDFD_GETFD, process, descriptor, 0)
    finally:
        os.close(process)
    try:
        return socket.socket(fileno=copy)
    except OSError:
        os.close(copy)
        raise


@contextmanager
def _held(path: str) -> Iterator[str]:
    """A name that goes on meaning the file that is at `path` now."""
    descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    try:
        yield f"/proc/self/fd/{descriptor}"
    finally:
        os.close(descriptor)


def _identity(found: os.stat_result) -> tuple[int, int, int]:
    """With its time, since an inode's number is used again."""
    return found.st_dev, found.st_ino, found.st_mtime_ns


def _is_told_to_end(pid: int) -> bool:
    """A stopped process gets no signal, so its wait is ended for it."""
    status = kernel.status_of(pid)
    own, shared, blocked, ignored = (int(status[n], 16) for n in ("SigPnd", "ShdPnd", "SigBlk", "SigIgn"))
    return bool((own | shared) & ~blocked & ~ignored & _ENDING)
