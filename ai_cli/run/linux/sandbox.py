"""A sealed view of the system. A rehearsal's writes land in memory, and the agent's in a few real folders.

The process that calls `enter_namespaces` must fork. Its child, process 1 inside, builds the mounts,
and that one's child calls `seal` or `seal_with_limits` before it becomes the command.
"""

import errno
import os
import resource
import socket
import stat
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core.paths import is_within
from ai_cli.run.linux import kernel, landlock, seccomp
from ai_cli.run.linux.calls import CALLS
from ai_cli.run.linux.connections import CONNECT
from ai_cli.run.linux.kernel import AT_FDCWD
from ai_cli.run.linux.seccomp import ALLOW, TRACE, Rule, When, fail_with

_NAMESPACES = 0x10000000 | 0x00020000 | 0x20000000 | 0x08000000 | 0x04000000  # user, mount, pid, ipc, uts
_NETWORK_NAMESPACE = 0x40000000
_MS_RDONLY, _MS_BIND, _MS_REC, _MS_PRIVATE = 1, 0x1000, 0x4000, 1 << 18
_ATTR_RDONLY, _ATTR_NOSUID, _ATTR_NODEV, _ATTR_NOSYMFOLLOW = 1, 2, 4, 0x200000
_OPEN_TREE, _MOVE_MOUNT, _AS_A_CLONE, _FROM_DESCRIPTOR = 428, 429, 1, 4
_AT_RECURSIVE = 0x8000
_MOUNT_SETATTR = 442
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")  # tty is only ever one made inside
_DEVICE_LINKS = {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}
_FILE_CAPABILITIES = {0, 1, 3, 4, 6, 7}  # chown, dac_override, fowner, fsetid, setgid, setuid
_LIMITS = {
    resource.RLIMIT_CORE: 1,  # 1, unlike 0, also stops a dump that is piped to a program outside
    resource.RLIMIT_NPROC: 1024,
    resource.RLIMIT_DATA: 4 << 30,
}

SOCKET, SOCKETPAIR = (41, 198), (53, 199)
# A Unix socket for datagrams can send to any address. Others must connect, which `Connections` does.
_STREAMS = [
    kind | close | block
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    for close in (0, socket.SOCK_CLOEXEC)
    for block in (0, socket.SOCK_NONBLOCK)
]
SEALING_RULES = [
    *(
        Rule(SOCKET, ALLOW, When(0, value=family))
        for family in (socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)
    ),
    Rule(SOCKET, fail_with(errno.EACCES), When(0, bits=0xFFFFFFFF & ~socket.AF_UNIX)),
    *(Rule(call, ALLOW, When(1, value=kind)) for call in (SOCKET, SOCKETPAIR) for kind in _STREAMS),
    *(Rule(call, fail_with(errno.EACCES)) for call in (SOCKET, SOCKETPAIR)),
    Rule(CONNECT, TRACE),
    *(Rule(keyring, fail_with(errno.ENOSYS)) for keyring in ((248, 217), (249, 218), (250, 219))),
]
# A listener of the command's own would be asked in place of the tracer.
_NO_LISTENER = Rule(CALLS["seccomp"].numbers, fail_with(errno.EPERM), CALLS["seccomp"].when)


class Overlay(NamedTuple):
    root: str
    lower: str  # the real folder, read-only
    upper: str  # what was written


def enter_namespaces(keeps_network: bool = False) -> None:
    kernel.call("unshare", _NAMESPACES | (0 if keeps_network else _NETWORK_NAMESPACE))


def map_ids(pid: int) -> None:
    """Maps user and group ids, from outside. Root keeps every owner; anyone else can map only themselves."""
    maps = {"setgroups": "deny"} if os.geteuid() else {}
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        with open(f"/proc/self/{name}") as file:
            ranges = [(own, own, 1)] if os.geteuid() else [line.split() for line in file]
        maps[name] = "".join(f"{first} {first} {count}\n" for first, _, count in ranges)
    for name, text in maps.items():
        with open(f"/proc/{pid}/{name}", "w") as file:
            file.write(text)


def overlay_roots(folders: Iterable[str]) -> list[str]:
    """Where overlays must stand for `folders` to be writable, outermost first.

    An overlay can't span a mount, and can't copy up a folder of someone else's, so each stands on
    the topmost folder of the user's own that has no mount below it.
    """
    mounts = _mount_points()

    def can_overlay(folder: str) -> bool:
        is_special = any(is_within(folder, special) for special in ("/dev", "/proc", "/sys"))
        return not is_special and not any(point != folder and is_within(point, folder) for point in mounts)

    roots = set()
    for folder in map(os.path.realpath, folders):
        while not os.path.isdir(folder):
            folder = os.path.dirname(folder)
        while _is_own(folder) and _is_own(parent := os.path.dirname(folder)) and can_overlay(parent):
            folder = parent
        if can_overlay(folder):
            roots.add(folder)
    return sorted(root for root in roots if not (os.path.dirname(root) in roots and _is_own(root)))


def build_mounts(roots: Sequence[str], owners: Sequence[os.stat_result | None], size: int) -> list[Overlay]:
    """Mounts a rehearsal's overlays.

    `owners` has each root's status from outside, or `None` where it is someone else's.
    """
    _mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    _close_all_mounts()
    lowers = [_hold(root) for root in roots]
    devices = _hold_devices()

    # The uppers' memory is mounted on /dev and then covered by the new /dev, out of the command's sight.
    _mount("tmpfs", "/dev", "tmpfs", options=f"size={size},nr_inodes=500000")
    scratch = _hold("/dev")
    overlays = []
    for number, (root, lower, own) in enumerate(zip(roots, lowers, owners, strict=True)):
        upper, work = f"{scratch}/upper{number}", f"{scratch}/work{number}"
        os.mkdir(work)
        os.mkdir(upper)
        os.chmod(upper, stat.S_IMODE(own.st_mode) if own else 0o755)
        if own:
            os.chown(upper, own.st_uid, own.st_gid)
        with suppress(OSError):  # then it stays read-only, and a write to it marks the preview
            _mount(
                "overlay",
                root,
                "overlay",
                options=f"lowerdir={lower},upperdir={upper},workdir={work},userxattr",
            )
            overlays.append(Overlay(root, lower, upper))
    _build_dev(devices)
    return overlays


def build_fenced_mounts(
    writable: Sequence[str],
    pinned: Iterable[str],
    read_only: Iterable[str],
    hidden: Iterable[str],
    homes: Sequence[str],
    readable: Iterable[str],
) -> None:
    """Mounts the agent's view of the system.

    Only `writable` can be changed. What is `pinned` can't be renamed, and what is `hidden` looks empty. Of
    `homes`, only what is `writable` or `readable` is there at all.
    """
    _mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    clones = {
        folder: kernel.call("syscall", _OPEN_TREE, AT_FDCWD, os.fsencode(folder), _AS_A_CLONE | _AT_RECURSIVE)
        for folder in sorted(writable)
    }
    _close_all_mounts()
    _cover(homes, [*readable, *writable])
    for folder, clone in clones.items():
        kernel.call("syscall", _MOVE_MOUNT, clone, b"", AT_FDCWD, os.fsencode(folder), _FROM_DESCRIPTOR)
        _set_attributes(folder, _AT_RECURSIVE, add=_ATTR_NOSUID | _ATTR_NODEV)
    for path in filter(os.path.exists, pinned):
        _mount(path, path, None, _MS_BIND | _MS_REC)
    for path in filter(os.path.exists, read_only):
        _mount(path, path, None, _MS_BIND | _MS_REC)
        _set_attributes(path, _AT_RECURSIVE, add=_ATTR_RDONLY)

    _build_dev(_hold_devices())
    os.mknod("/dev/hidden")
    _set_attributes("/dev", 0, add=_ATTR_RDONLY)
    # The watcher can't see in here, so a link must not lead from here to a file that it should save.
    _mount("tmpfs", "/dev/shm", "tmpfs", options="size=256m")
    _set_attributes("/dev/shm", 0, add=_ATTR_NOSYMFOLLOW)
    for path in hidden:
        if os.path.isdir(path):
            _mount("tmpfs", path, "tmpfs", _MS_RDONLY)
        elif os.path.exists(path):
            _mount("/dev/hidden", path, None, _MS_BIND)


def own_status(root: str) -> os.stat_result | None:
    return os.stat(root) if _is_own(root) else None


def seal_with_limits(writable: Iterable[str], rules: Iterable[Rule]) -> None:
    """As `seal`, with resource limits, for a command that nobody has approved yet."""
    for limit, value in _LIMITS.items():
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (value if hard < 0 else min(value, hard),) * 2)
    seal(writable, rules)


def seal(writable: Iterable[str], rules: Iterable[Rule]) -> None:
    """Raises unless the seal holds, so that a command never starts in a sandbox that leaks."""
    for capability in set(range(64)) - _FILE_CAPABILITIES:
        with suppress(OSError):  # past the last one that this kernel has
            kernel.prctl(kernel.PR_CAPBSET_DROP, capability)
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    landlock.allow_writes_only_below([*writable, "/dev"])
    seccomp.install([_NO_LISTENER, *rules, *SEALING_RULES], foreign=fail_with(errno.ENOSYS))
    _test_seal()


def _test_seal() -> None:
    try:
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).close()
    except PermissionError:
        alone = os.getppid() == os.getsid(0) == 1
        if alone and os.statvfs("/").f_flag & os.ST_RDONLY:
            return
    raise OSError("the sandbox failed its self-test")


def _close_all_mounts() -> None:
    _set_attributes("/", _AT_RECURSIVE, add=_ATTR_RDONLY | _ATTR_NOSUID | _ATTR_NODEV)
    _mount("proc", "/proc", "proc", _MS_RDONLY)


def _cover(folders: Sequence[str], kept: Iterable[str]) -> None:
    """Mounts an empty, read-only folder on each of `folders`, and puts back what is `kept` of them."""
    inside = sorted(path for path in kept if any(is_within(path, folder) for folder in folders))
    links = {path: os.readlink(path) for path in inside if os.path.islink(path)}
    sources = {path: _hold(path) for path in inside if path not in links and os.path.exists(path)}
    covered = []
    for folder in sorted(folders):
        if os.path.isdir(folder):
            _mount("tmpfs", folder, "tmpfs", options="mode=755")
            covered.append(folder)
        elif any(is_within(folder, outer) for outer in covered):
            os.makedirs(folder)
    for path in inside:
        if (path in links or path in sources) and not os.path.lexists(path):  # else its parent has brought it
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if path in links:
                os.symlink(links[path], path)
                continue
            (os.mkdir if os.path.isdir(sources[path]) else os.mknod)(path)
            _mount(sources[path], path, None, _MS_BIND | _MS_REC)
    for folder in covered:
        _set_attributes(folder, 0, add=_ATTR_RDONLY | _ATTR_NOSUID | _ATTR_NODEV)


def _hold_devices() -> dict[str, str]:
    return {name: _hold(f"/dev/{name}") for name in _DEVICES if os.path.exists(f"/dev/{name}")}


def _build_dev(devices: dict[str, str]) -> None:
    _mount("tmpfs", "/dev", "tmpfs", options="size=64m,mode=755")
    os.mkdir("/dev/shm")
    os.mkdir("/dev/pts")
    _mount("devpts", "/dev/pts", "devpts", options="newinstance,ptmxmode=666,mode=600,max=256")
    os.symlink("pts/ptmx", "/dev/ptmx")
    for name, device in devices.items():
        os.mknod(f"/dev/{name}")
        _mount(device, f"/dev/{name}", None, _MS_BIND)
        _set_attributes(f"/dev/{name}", 0, clear=_ATTR_NODEV)
    for name, descriptor in _DEVICE_LINKS.items():
        os.symlink(f"/proc/self/fd{descriptor}", f"/dev/{name}")


def _mount(source: str, target: str, kind: str | None, flags: int = 0, options: str = "") -> None:
    kernel.call(
        "mount",
        os.fsencode(source),
        os.fsencode(target),
        kind.encode() if kind else None,
        flags,
        options.encode() or None,
    )


def _set_attributes(target: str, flags: int, add: int = 0, clear: int = 0) -> None:
    attributes = struct.pack("4Q", add, clear, 0, 0)
    kernel.call("syscall", _MOUNT_SETATTR, AT_FDCWD, os.fsencode(target), flags, attributes, len(attributes))


def _hold(path: str) -> str:
    """A name for `path` that still works once something is mounted over it."""
    return f"/proc/self/fd/{os.open(path, os.O_PATH)}"


def _is_own(folder: str) -> bool:
    found = os.stat(folder)
    return not os.geteuid() or (found.st_uid, found.st_gid) == (os.geteuid(), os.getegid())


def _mount_points() -> list[str]:
    with open("/proc/self/mountinfo", "rb") as file:
        escaped = [line.split()[4] for line in file]
    return [os.fsdecode(point.decode("unicode_escape").encode("latin-1")) for point in escaped]
