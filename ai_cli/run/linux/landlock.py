"""Landlock, which the sandbox needs because a FIFO on a read-only mount can still be written."""

import errno
import os
import struct
from collections.abc import Iterable
from typing import NamedTuple

from ai_cli.run.linux import kernel

_CREATE, _ADD, _RESTRICT = 444, 445, 446
_ASK_VERSION = 1
_WRITE_FILE, _REFER = 1 << 1, 1 << 13
_NEEDED_ABI = 2  # under the first, no file can be moved to another folder
_NEWER_KERNEL = "use Linux 5.19 or later, built with Landlock"


class Lack(NamedTuple):
    what: str
    remedy: str


def abi() -> int:
    """Raises `OSError` where there is no Landlock."""
    return kernel.call("syscall", _CREATE, None, 0, _ASK_VERSION)


def lack() -> Lack | None:
    try:
        found = abi()
    except OSError as error:
        if error.errno == errno.EOPNOTSUPP:
            return Lack("Landlock is turned off", "add landlock to the kernel's lsm= option")
        return Lack("Landlock is not available", f"{_NEWER_KERNEL}, and let a container make its calls")
    if found < _NEEDED_ABI:
        return Lack(f"Landlock has ABI {found}, and {_NEEDED_ABI} is needed", _NEWER_KERNEL)
    return None


def allow_writes_only_below(folders: Iterable[str]) -> None:
    access = _WRITE_FILE | _REFER
    ruleset = kernel.call("syscall", _CREATE, struct.pack("Q", access), 8, 0)
    for folder in folders:
        kernel.call("syscall", _ADD, ruleset, 1, struct.pack("=Qi", access, os.open(folder, os.O_PATH)), 0)
    kernel.call("syscall", _RESTRICT, ruleset, 0)
