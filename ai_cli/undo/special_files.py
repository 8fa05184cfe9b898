"""Recreates the files that have no content: links, pipes, sockets and devices."""

import errno
import os
import stat
import sys
from contextlib import chdir

from ai_cli.undo.state import JUNCTION, FileState

# How a system or a file system says that it has no such files, or none for this user.
_REFUSALS = {errno.EPERM, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_LONGEST_ADDRESS = 103


def is_special(state: FileState | None) -> bool:
    return state is not None and stat.S_IFMT(state.mode) not in (0, stat.S_IFREG, stat.S_IFDIR)


def make_special(path: str, state: FileState) -> bool:
    """Whether it was made. An error is raised only where a later try may succeed."""
    try:
        if sys.platform == "win32":
            return _make_on_windows(path, state)
        if state.target:
            os.symlink(state.target, path)
        elif stat.S_ISFIFO(state.mode):
            os.mkfifo(path, 0o600)
        elif stat.S_ISSOCK(state.mode) and sys.platform != "linux":  # where mknod makes none
            _bind(path)
        else:
            os.mknod(path, state.mode, state.rdev)
    except OSError as error:
        if error.errno in _REFUSALS:
            return False
        raise
    return True


def _make_on_windows(path: str, state: FileState) -> bool:
    if not state.target:
        return False
    if sys.platform == "win32" and state.rdev == JUNCTION:
        import _winapi

        # A junction can't be made to a folder that isn't there, and its target may come back later.
        target = state.target.removeprefix("\\\\?\\")
        if not os.path.isdir(target):
            return False
        _winapi.CreateJunction(target, path)
    else:  # which takes a right that most users lack
        os.symlink(state.target, path, target_is_directory=bool(state.rdev))
    return True


def _bind(path: str) -> None:
    """By its name alone, or by a shorter one first, since a socket's address is shorter than a path."""
    import socket

    folder, name = os.path.split(path)
    address = name if len(os.fsencode(name)) <= _LONGEST_ADDRESS else f".ai-cli-{os.urandom(6).hex()}"
    with chdir(folder), socket.socket(socket.AddressFamily["AF_UNIX"]) as unused:
        unused.bind(address)
        os.rename(address, name)
