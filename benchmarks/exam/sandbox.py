"""Runs a command on a fresh overlay, in new namespaces with no network.

It contains accidents. It has no seccomp filter, so it is not meant for hostile code.
"""

import ctypes
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from .changes import FRESH, changes
from .tasks import CACHE, FILE_SYSTEMS

SECONDS = 6
MAX_OUTPUT = 1_000_000
CLONE_NEWNS, MNT_DETACH = 0x20000, 2
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "USER": "root",
    "HOSTNAME": "exambox",
    "TERM": "xterm",
    "FILES": "/testbed/hello.c /testbed/FooBar.html",
}
UNSHARE = ["unshare", "--mount", "--pid", "--net", "--ipc", "--uts", "--kill-child"]
# Process 1 of the new namespaces. Arguments: root, command, whether pid_max is per namespace (Linux 6.14).
ENTER = r"""set -e; cd "$1"
mount -n -t proc -o nosuid,nodev,noexec proc proc; mount -n -t sysfs -o ro,nosuid,nodev,noexec sysfs sys
echo 1000 >proc/self/oom_score_adj; echo exambox >proc/sys/kernel/hostname
[ "$3" = False ] || echo 400 >proc/sys/kernel/pid_max
mount -n -o remount,bind,ro proc; pivot_root . mnt; cd /; umount -nl /mnt; ifconfig lo up
ulimit -v 1048576; ulimit -f 131072; ulimit -c 0; umask 022; unset OLDPWD
caps=+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+setfcap,+net_bind_service,+net_raw
exec setsid setpriv --no-new-privs --inh-caps=-all --bounding-set=-all,$caps,+sys_chroot,+audit_write \
  bash -o pipefail -c '/bin/bash -c "$1" | head -c 1000000' init "$2" </dev/null"""


class Run(NamedTuple):
    status: int
    output: str
    changes: dict[str, str]  # path -> type, mode, owner and content
    live: bool = False  # a reference that depends on the clock or the machine, run again for each scoring


def call(*argv: str | Path) -> None:
    subprocess.run(argv, check=True, stdout=sys.stderr)


def enter_cache() -> None:
    """Moves to a private mount namespace, so that no mount outlives this process."""
    _libc("unshare", CLONE_NEWNS)
    call("mount", "--make-rprivate", "/")
    os.umask(0o022)
    os.chdir(CACHE)


@contextmanager
def overlay(lower: str) -> Iterator[Path]:
    """Yields the folder that holds `upper` and `root`."""
    with ExitStack() as stack:
        box = _scratch_folder(stack)
        stack.enter_context(_mounted("tmpfs", box, "size=256m,nr_inodes=50k"))
        for name in ("upper", "spare"):
            (box / name).mkdir()
        options = f"lowerdir={lower},upperdir={box}/upper,workdir={box}/spare,redirect_dir=off,metacopy=off"
        stack.enter_context(_mounted("overlay", box / "root", options))
        yield box


@contextmanager
def sandbox(lower: str, command: str) -> Iterator[tuple[Run, Path]]:
    """Yields the command's result, and its overlay."""
    with overlay(lower) as box, ExitStack() as stack:
        out, err = (stack.enter_context(os.fdopen(os.memfd_create(name), "rb")) for name in ("out", "err"))
        own_pid_max = [int(n) for n in re.findall(r"\d+", os.uname().release)[:2]] >= [6, 14]
        enter = ["sh", "-c", ENTER, "sh", str(box / "root"), command, str(own_pid_max)]
        status = subprocess.call(
            ["timeout", "-sKILL", str(SECONDS), *UNSHARE, *enter],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            env=ENVIRONMENT,
            process_group=0,
        )
        text, notes = (os.pread(file.fileno(), MAX_OUTPUT, 0).decode(errors="replace") for file in (out, err))
        if status == 0:  # Some programs report on stderr (time, ssh -V): keep that, but not warnings.
            text += re.sub(r"(?m)^([\w./-]+: .*)?\n", "", notes)
        yield Run(status, text, {}), box


def execute(world: Path, fs: int, command: str) -> Run:
    with sandbox(f"{world}/fs{fs}:base", command) as (run, box):
        with suppress(OSError, RecursionError):
            if run.status >= 0:
                return run._replace(changes=dict(changes(box / "upper", box / "root", world / f"view{fs}")))
        return Run(-9, "", {})  # out of time, or a tree that cannot be read


@contextmanager
def fresh_world(age: int = 0) -> Iterator[Path]:
    """Copies of the five layers, dated as if built `age` seconds ago, so that scores do not drift."""
    with ExitStack() as stack:
        world, now = _scratch_folder(stack), time.time() - age
        call("cp", "-a", "layers/.", world)
        for path in list(world.rglob("*")):
            made = path.lstat().st_mtime
            os.utime(path, (now, made if made < FRESH else now), follow_symlinks=False)
        for fs in FILE_SYSTEMS:
            stack.enter_context(_mounted("overlay", world / f"view{fs}", f"lowerdir={world}/fs{fs}:base"))
        if (probe := execute(world, 1, "echo ok")) != Run(0, "ok\n", {}):
            raise ValueError(f"the sandbox does not work here: {probe}")
        yield world


def _scratch_folder(stack: ExitStack) -> Path:
    return Path(os.path.relpath(stack.enter_context(tempfile.TemporaryDirectory(dir="tmp"))))


def _libc(name: str, *args: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*args):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


@contextmanager
def _mounted(kind: str, target: Path, options: str) -> Iterator[Path]:
    target.mkdir(exist_ok=True)
    _libc("mount", kind.encode(), bytes(target), kind.encode(), 0, options.encode())
    try:
        yield target
    finally:
        _libc("umount2", bytes(target), MNT_DETACH)
