"""Every system call that changes a file, and what its arguments ask for."""

import errno
import os
import struct
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.run.linux.kernel import AT_FDCWD as CWD
from ai_cli.run.linux.seccomp import TRACE, Numbers, Rule, When, fail_with, native
from ai_cli.run.linux.tracee import Tracee, Where

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_AT_SYMLINK_NOFOLLOW = 0x100
_AT_SYMLINK_FOLLOW = 0x400
_RENAME_EXCHANGE = 2
_RESOLVE_IN_ROOT = 0x10
_RWF_NOAPPEND = 0x20
_F_SETFL = 4
_AF_UNIX = 1
_NEW_LISTENER = 8


class Do(Enum):
    OPEN = auto()  # `number` is the flags
    CREATE = auto()
    LINK = auto()  # `other` is the new name
    REMOVE = auto()
    OVERWRITE = auto()  # `number` is how many leading bytes stay
    ATTRIBUTES = auto()
    RENAME = auto()
    EXCHANGE = auto()
    EVADE = auto()  # from here on, paths may not mean what they seem to


class Request(NamedTuple):
    do: Do
    where: Where = Where("")
    other: Where = Where("")
    number: int = 0


Arguments = tuple[int, ...]
Reader = Callable[[Tracee, Arguments], Request | None]


class Call(NamedTuple):
    numbers: Numbers
    read: Reader
    when: When | None = None


def _by_path(do: Do, position: int = 0, follow: bool = False) -> Reader:
    return lambda tracee, a: Request(do, tracee.at(CWD, a[position], follow))


def _in_folder(do: Do, position: int = 0) -> Reader:
    return lambda tracee, a: Request(do, tracee.at(a[position], a[position + 1], False))


def _attributes_at(flags: int | None) -> Reader:
    def read(tracee: Tracee, a: Arguments) -> Request:
        follow = flags is None or not a[flags] & _AT_SYMLINK_NOFOLLOW
        return Request(Do.ATTRIBUTES, tracee.at(a[0], a[1], follow))

    return read


def _attributes_of_descriptor(tracee: Tracee, a: Arguments) -> Request:
    return Request(Do.ATTRIBUTES, tracee.descriptor(a[0]))


def _open(tracee: Tracee, folder: int, address: int, flags: int) -> Request:
    exclusive = flags & os.O_CREAT and flags & os.O_EXCL
    follow = not exclusive and not flags & os.O_NOFOLLOW
    return Request(Do.OPEN, tracee.at(folder, address, follow), number=flags)


def _open_how(tracee: Tracee, a: Arguments) -> Request:
    flags, _, resolve = struct.unpack("QQQ", tracee.read(a[2], 24).ljust(24, b"\0"))
    if resolve & _RESOLVE_IN_ROOT and flags & WRITING:
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))  # callers fall back to openat
    return _open(tracee, a[0], a[1], flags)


def _pair(do: Do, tracee: Tracee, a: Arguments, follow: bool = False) -> Request:
    return Request(do, tracee.at(a[0], a[1], follow), tracee.at(a[2], a[3], False))


def _stop_appending(tracee: Tracee, a: Arguments) -> Request | None:
    """Only a file's length was saved while it could only be appended to."""
    where = tracee.descriptor(a[0])
    return Request(Do.OVERWRITE, where) if where.path and tracee.open_flags(a[0]) & os.O_APPEND else None


def _allocate(tracee: Tracee, a: Arguments) -> Request:
    """Modes 0 and 1 only reserve space; the others punch, zero or shift from the offset on."""
    return Request(Do.OVERWRITE, tracee.descriptor(a[0]), number=a[2] if a[1] > 1 else 1 << 62)


def _bind(tracee: Tracee, a: Arguments) -> Request | None:
    address = tracee.read(a[1], min(a[2] & 0xFFFF, 110))
    path = address[2:].partition(b"\0")[0]
    if not path or address[:2] != struct.pack("H", _AF_UNIX):
        return None
    return Request(Do.CREATE, tracee.resolve(CWD, os.fsdecode(path), False))


def _evade(tracee: Tracee, a: Arguments) -> Request:
    return Request(Do.EVADE)


OPENS = {
    "open": Call((2, None), lambda t, a: _open(t, CWD, a[0], a[1]), When(1, WRITING)),
    "openat": Call((257, 56), lambda t, a: _open(t, a[0], a[1], a[2]), When(2, WRITING)),
}
CALLS = OPENS | {
    "openat2": Call((437, 437), _open_how),
    "creat": Call((85, None), lambda t, a: _open(t, CWD, a[0], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)),
    "unlink": Call((87, None), _by_path(Do.REMOVE)),
    "unlinkat": Call((263, 35), _in_folder(Do.REMOVE)),
    "rmdir": Call((84, None), _by_path(Do.REMOVE)),
    "mkdir": Call((83, None), _by_path(Do.CREATE)),
    "mkdirat": Call((258, 34), _in_folder(Do.CREATE)),
    "mknod": Call((133, None), _by_path(Do.CREATE)),
    "mknodat": Call((259, 33), _in_folder(Do.CREATE)),
    "symlink": Call((88, None), _by_path(Do.CREATE, 1)),
    "symlinkat": Call((266, 36), _in_folder(Do.CREATE, 1)),
    "bind": Call((49, 200), _bind),
    "link": Call((86, None), lambda t, a: _pair(Do.LINK, t, (CWD, a[0], CWD, a[1]))),
    "linkat": Call((265, 37), lambda t, a: _pair(Do.LINK, t, a, bool(a[4] & _AT_SYMLINK_FOLLOW))),
    "rename": Call((82, None), lambda t, a: _pair(Do.RENAME, t, (CWD, a[0], CWD, a[1]))),
    "renameat": Call((264, 38), lambda t, a: _pair(Do.RENAME, t, a)),
    "renameat2": Call(
        (316, 276), lambda t, a: _pair(Do.EXCHANGE if a[4] & _RENAME_EXCHANGE else Do.RENAME, t, a)
    ),
    "truncate": Call((76, 45), lambda t, a: Request(Do.OVERWRITE, t.at(CWD, a[0], True), number=a[1])),
    "ftruncate": Call((77, 46), lambda t, a: Request(Do.OVERWRITE, t.descriptor(a[0]), number=a[1])),
    "fallocate": Call((285, 47), _allocate),
    "fcntl": Call(
        (72, 25), lambda t, a: None if a[2] & os.O_APPEND else _stop_appending(t, a), When(1, value=_F_SETFL)
    ),
    "pwritev2": Call((328, 287), _stop_appending, When(5, _RWF_NOAPPEND)),
    "chmod": Call((90, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "fchmod": Call((91, 52), _attributes_of_descriptor),
    "fchmodat": Call((268, 53), _attributes_at(None)),
    "fchmodat2": Call((452, 452), _attributes_at(3)),
    "chown": Call((92, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "lchown": Call((94, None), _by_path(Do.ATTRIBUTES)),
    "fchown": Call((93, 55), _attributes_of_descriptor),
    "fchownat": Call((260, 54), _attributes_at(4)),
    "utime": Call((132, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "utimes": Call((235, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "futimesat": Call((261, None), _attributes_at(None)),
    "utimensat": Call((280, 88), _attributes_at(3)),
    "setxattr": Call((188, 5), _by_path(Do.ATTRIBUTES, follow=True)),
    "lsetxattr": Call((189, 6), _by_path(Do.ATTRIBUTES)),
    "fsetxattr": Call((190, 7), _attributes_of_descriptor),
    "setxattrat": Call((463, 463), _attributes_at(2)),
    "removexattr": Call((197, 14), _by_path(Do.ATTRIBUTES, follow=True)),
    "lremovexattr": Call((198, 15), _by_path(Do.ATTRIBUTES)),
    "fremovexattr": Call((199, 16), _attributes_of_descriptor),
    "removexattrat": Call((466, 466), _attributes_at(2)),
    "chroot": Call((161, 51), _evade),
    "mount": Call((165, 40), _evade),
    "move_mount": Call((429, 429), _evade),
    "pivot_root": Call((155, 41), _evade),
    "setns": Call((308, 268), _evade),
    "open_by_handle_at": Call((304, 265), _evade, When(2, WRITING)),
    "seccomp": Call((317, 277), _evade, When(1, _NEW_LISTENER)),
}

READERS = {native(call.numbers): call.read for call in CALLS.values()}

RULES = [
    *(Rule(call.numbers, TRACE, call.when) for call in CALLS.values()),
    Rule((425, 425), fail_with(errno.ENOSYS)),  # io_uring changes files without a call that we could stop
]
