"""Reads and sets extended attributes, on Linux and macOS. No link is followed."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

Xattrs = tuple[tuple[str, bytes], ...]


class _Calls(NamedTuple):
    names: Callable[[str], list[str]]
    get: Callable[[str, str], bytes]
    set: Callable[[str, str, bytes], None]
    remove: Callable[[str, str], None]


def read_xattrs(path: str) -> Xattrs:
    """Those that this user may read."""
    if not (calls := _calls(sys.platform)):
        return ()
    try:
        names = calls.names(path)
    except OSError:
        return ()
    found = []
    for name in sorted(names):
        with suppress(OSError):
            found.append((name, calls.get(path, name)))
    return tuple(found)


def change_xattrs(path: str, found: Xattrs, wanted: Xattrs) -> None:
    """As far as this user may: security labels are the system's to set."""
    if not (calls := _calls(sys.platform)):
        return
    values = dict(wanted)
    for name, value in found:
        # A resource fork that is only written over keeps its old end.
        if name not in values or (name == "com.apple.ResourceFork" and value != values[name]):
            with suppress(OSError):
                calls.remove(path, name)
    for name, value in wanted:
        if (name, value) not in found:
            with suppress(OSError):
                calls.set(path, name, value)


@cache
def _calls(platform: str) -> _Calls | None:
    if platform == "darwin":
        from ai_cli.undo import darwin

        return _Calls(darwin.listxattr, darwin.getxattr, darwin.setxattr, darwin.removexattr)
    if sys.platform != "linux":
        return None
    return _Calls(
        partial(os.listxattr, follow_symlinks=False),
        partial(os.getxattr, follow_symlinks=False),
        partial(os.setxattr, follow_symlinks=False),
        partial(os.removexattr, follow_symlinks=False),
    )
