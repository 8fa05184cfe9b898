"""Every system call that changes a file, and what its arguments ask for."""

import errno
import os
import struct
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from ai_cli.run.linux.kernel import AT_FDCWD as CWD
from ai_cli.run.linux.leak_checks import ATTACH, LEAK_CHECK_RULES, PTRACE
from ai_cli.run.linux.seccomp import TRACE, Numbers, Rule, When, fail_with, native
from ai_cli.run.linux.tracee import Tracee, Where

FAR = 1 << 62  # past the end of any file
ANY_SIZE = -1
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_AT_SYMLINK_NOFOLLOW = 0x100
_AT_SYMLINK_FOLLOW = 0x400
_RENAME_EXCHANGE = 2
_RESOLVE_IN_ROOT = 0x10
_RWF_APPEND, _RWF_NOAPPEND = 0x10, 0x20
_PROT_WRITE, _MAP_SHARED, _MAP_ANONYMOUS = 2, 1, 0x20
_CONTROL_LENGTH_AT = 40  # in struct msghdr
_MOST_VECTORS = 1024
_HERE = (1 << 64) - 1  # as an offset: the descriptor's own
_AT_END = -1
_PUNCH_OR_ZERO = 0x02 | 0x10
_IOCTL = (16, 29)
_CLONE_INTO = (0x40049409, 0x4020940D)
_DROP_SUBVOLUME = (0x5000940F, 0x5000943F)
_F_SETFL = 4
_AF_UNIX = 1
_NEW_LISTENER = 8
_TRACE_ME, _SEIZE = 0, 0x4206


class Do(Enum):
    OPEN = auto()  # `number` is the flags
    CREATE = auto()
    LINK = auto()  # `other` is the new name
    REMOVE = auto()
    OVERWRITE = auto()  # `number` is how many leading bytes stay, and `end` the size that it may get
    PUNCH = auto()  # the bytes from the offset `number` to `end` become zeros
    WRITE = auto()  # from the offset `number` to `end`
    WRITE_UNSEEN = auto()  # likewise, but at any time from now on
    MAP_TO_READ = auto()  # by a descriptor that would let the mapping be made writable
    REMAP = auto()  # the mappings from the address `number` to `end` may become writable, or grow
    HAND_OVER = auto()  # any file that the process has open may be written unseen
    ATTRIBUTES = auto()
    TIMES = auto()
    RENAME = auto()
    EXCHANGE = auto()
    EVADE = auto()  # from here on, paths may not mean what they seem to
    PAIR = auto()  # two sockets that lead only to each other, to be stored at the address `number`
    DROP_VOLUME = auto()  # a whole btrfs subvolume goes
    DEBUG = auto()  # the process `number` is to get a tracer, or with 0 the caller


class Request(NamedTuple):
    do: Do
    where: Where = Where("")
    other: Where = Where("")
    number: int = 0
    end: int = 0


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


def _attributes_at(flags: int | None, do: Do = Do.ATTRIBUTES) -> Reader:
    def read(tracee: Tracee, a: Arguments) -> Request:
        follow = flags is None or not a[flags] & _AT_SYMLINK_NOFOLLOW
        return Request(do, tracee.at(a[0], a[1], follow))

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
    return (
        Request(Do.OVERWRITE, where, end=ANY_SIZE)
        if where.path and tracee.open_flags(a[0]) & os.O_APPEND
        else None
    )


def _allocate(tracee: Tracee, a: Arguments) -> Request:
    """Modes 0 and 1 only reserve space; the others punch, zero or shift from the offset on."""
    if a[1] & _PUNCH_OR_ZERO:
        return Request(Do.PUNCH, tracee.descriptor(a[0]), number=a[2], end=a[2] + a[3])
    return Request(Do.OVERWRITE, tracee.descriptor(a[0]), number=a[2] if a[1] > 1 else FAR, end=ANY_SIZE)


def _resize(where: Where, size: int) -> Request:
    return Request(Do.OVERWRITE, where, number=size, end=size)


def _write(
    tracee: Tracee, descriptor: int, length: int, offset: int = _HERE, do: Do = Do.WRITE
) -> Request | None:
    where = tracee.descriptor(descriptor)
    if not where.path or where.path.startswith("/dev/pts/"):
        return None
    position, flags = tracee.position_and_flags(descriptor)
    if not flags & os.O_ACCMODE:
        return None
    if offset == _AT_END or (flags & os.O_APPEND and do is Do.WRITE):
        offset = os.stat(tracee.link_of(descriptor)).st_size
    start = position if offset == _HERE else offset
    return Request(do, where, number=start, end=start + length)


def _write_vector(tracee: Tracee, a: Arguments, offset: int = _HERE) -> Request | None:
    vectors = tracee.read(a[1], min(a[2] & 0xFFFFFFFF, _MOST_VECTORS) * 16)
    length = sum(size for (size,) in struct.iter_unpack("8xQ", vectors[: len(vectors) & ~15]))
    return _write(tracee, a[0], length, offset)


def _write_with_flags(tracee: Tracee, a: Arguments) -> Request | None:
    if a[5] & _RWF_NOAPPEND and (request := _stop_appending(tracee, a)):
        return request
    return _write_vector(tracee, a, _AT_END if a[5] & _RWF_APPEND else a[3])


def _copy_in(do: Do) -> Reader:
    def read(tracee: Tracee, a: Arguments) -> Request | None:
        offset = int.from_bytes(tracee.read(a[3], 8), "little") if a[3] else _HERE
        return _write(tracee, a[2], a[4], offset, do)

    return read


def _map(tracee: Tracee, a: Arguments) -> Request | None:
    if a[3] & _MAP_ANONYMOUS:
        return None
    if not a[2] & _PROT_WRITE:
        request = _write(tracee, a[4], 0)
        return request and Request(Do.MAP_TO_READ, request.where)
    return _write(tracee, a[4], a[1] + -a[1] % os.sysconf("SC_PAGESIZE"), a[5], Do.WRITE_UNSEEN)


def _remap(tracee: Tracee, a: Arguments) -> Request:
    return Request(Do.REMAP, number=a[0], end=a[0] + a[1])


def _send_message(tracee: Tracee, a: Arguments) -> Request | None:
    """One with control data may carry a descriptor, to a process whose writes are not stopped."""
    return Request(Do.HAND_OVER) if any(tracee.read(a[1] + _CONTROL_LENGTH_AT, 8)) else None


def _control(tracee: Tracee, a: Arguments) -> Request | None:
    command = a[1] & 0xFFFFFFFF
    if command in _DROP_SUBVOLUME:
        return Request(Do.DROP_VOLUME)
    return _write(tracee, a[0], FAR, 0, Do.WRITE_UNSEEN) if command in _CLONE_INTO else None


def _bind(tracee: Tracee, a: Arguments) -> Request | None:
    address = tracee.read(a[1], min(a[2] & 0xFFFF, 110))
    path = address[2:].partition(b"\0")[0]
    if not path or address[:2] != struct.pack("H", _AF_UNIX):
        return None
    return Request(Do.CREATE, tracee.resolve(CWD, os.fsdecode(path), False))


def _evade(tracee: Tracee, a: Arguments) -> Request:
    return Request(Do.EVADE)


def _debug(tracee: Tracee, a: Arguments) -> Request | None:
    if a[0] == _TRACE_ME:
        return Request(Do.DEBUG)
    pid = a[1] & 0xFFFFFFFF
    return Request(Do.DEBUG, number=pid) if pid and a[0] in (ATTACH, _SEIZE) else None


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
    "truncate": Call((76, 45), lambda t, a: _resize(t.at(CWD, a[0], True), a[1])),
    "ftruncate": Call((77, 46), lambda t, a: _resize(t.descriptor(a[0]), a[1])),
    "fallocate": Call((285, 47), _allocate),
    "fcntl": Call(
        (72, 25), lambda t, a: None if a[2] & os.O_APPEND else _stop_appending(t, a), When(1, value=_F_SETFL)
    ),
    "pwritev2": Call((328, 287), _write_with_flags, When(5, _RWF_NOAPPEND)),
    "chmod": Call((90, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "fchmod": Call((91, 52), _attributes_of_descriptor),
    "fchmodat": Call((268, 53), _attributes_at(None)),
    "fchmodat2": Call((452, 452), _attributes_at(3)),
    "chown": Call((92, None), _by_path(Do.ATTRIBUTES, follow=True)),
    "lchown": Call((94, None), _by_path(Do.ATTRIBUTES)),
    "fchown": Call((93, 55), _attributes_of_descriptor),
    "fchownat": Call((260, 54), _attributes_at(4)),
    "utime": Call((132, None), _by_path(Do.TIMES, follow=True)),
    "utimes": Call((235, None), _by_path(Do.TIMES, follow=True)),
    "futimesat": Call((261, None), _attributes_at(None, Do.TIMES)),
    "utimensat": Call((280, 88), _attributes_at(3, Do.TIMES)),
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
    **{f"ioctl {command:x}": Call(_IOCTL, _control, When(1, value=command)) for command in _DROP_SUBVOLUME},
    **{f"ptrace {n}": Call(PTRACE, _debug, When(0, value=n)) for n in (_TRACE_ME, ATTACH, _SEIZE)},
}

# Stopped only in a process that has opened a large file or a database to change it in place.
WRITES = {
    "write": Call((1, 64), lambda t, a: _write(t, a[0], a[2])),
    "pwrite64": Call((18, 68), lambda t, a: _write(t, a[0], a[2], a[3])),
    "writev": Call((20, 66), _write_vector),
    "pwritev": Call((296, 70), lambda t, a: _write_vector(t, a, a[3])),
    "pwritev2": Call((328, 287), _write_with_flags),
    "copy_file_range": Call((326, 285), _copy_in(Do.WRITE)),
    # These two may wait for another of the command's processes, so nothing must wait for them.
    "splice": Call((275, 76), _copy_in(Do.WRITE_UNSEEN)),
    "sendfile": Call((40, 71), lambda t, a: _write(t, a[0], a[3], do=Do.WRITE_UNSEEN)),
    "mmap": Call((9, 222), _map, When(3, _MAP_SHARED)),
    "mprotect": Call((10, 226), _remap, When(2, _PROT_WRITE)),
    "pkey_mprotect": Call((329, 288), _remap, When(2, _PROT_WRITE)),
    "mremap": Call((25, 216), _remap),
    "sendmsg": Call((46, 211), _send_message),
    "io_submit": Call((209, 2), lambda t, a: Request(Do.HAND_OVER)),
    **{f"ioctl {command:x}": Call(_IOCTL, _control, When(1, value=command)) for command in _CLONE_INTO},
}
WRITE_RULES = [Rule(call.numbers, TRACE, call.when) for call in WRITES.values()]

# Not among RULES, where it would come before a sandbox's own rule for this call.
_PAIR = Call((53, 199), lambda t, a: Request(Do.PAIR, number=a[3]))
PAIR_RULE = Rule(_PAIR.numbers, TRACE)

READERS = {native(call.numbers): call.read for call in (*CALLS.values(), *WRITES.values(), _PAIR)}

RULES = [
    *(Rule(call.numbers, TRACE, call.when) for call in CALLS.values()),
    *LEAK_CHECK_RULES,
    Rule((425, 425), fail_with(errno.ENOSYS)),  # io_uring changes files without a call that we could stop
]
