"""Whether any program has a file open for writing. Linux grants a read lease only while none has."""

import os
import signal
import sys
from contextlib import suppress
from functools import cache

from ai_cli.undo.state import FileState, open_quietly


def has_writer(path: str, state: FileState) -> bool | None:
    """Whether any program has the file open for writing, or `None` if that can't be told."""
    try:
        descriptor = open_quietly(path, state)
    except OSError:
        return None
    try:
        return is_lease_refused(descriptor, will_close=True)
    finally:
        os.close(descriptor)


def is_lease_refused(descriptor: int, will_close: bool = False) -> bool | None:
    """As `has_writer`. The lease must end at once, since it fails an O_NONBLOCK open; closing ends it too."""
    if sys.platform != "linux":
        return None
    import fcntl

    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease's SIGIO would kill us
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        if not will_close:
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return True if _leases_tell(os.fstat(descriptor).st_dev) else None
    except OSError:  # another user's file, or a file system without leases
        return None
    return False


@cache
def _leases_tell(device: int) -> bool:
    """A network file system refuses a lease that its server hasn't granted, whoever has the file open."""
    if sys.platform != "linux":
        return False
    number = f"{os.major(device)}:{os.minor(device)}".encode()
    with suppress(OSError), open("/proc/self/mountinfo", "rb") as mounts:
        kinds = [line.partition(b" - ")[2] for line in mounts if line.split()[2] == number]
        return not any(kind.startswith((b"nfs", b"cifs", b"smb")) for kind in kinds)
    return False
