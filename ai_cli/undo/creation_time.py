"""When a file was created. A move keeps that time, and on Linux and Windows no copy does."""

import os
import struct
import sys
from functools import cache
from typing import Any

_AT_FDCWD, _NO_FOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("I76xqI164x")  # the mask, and the time's seconds and nanoseconds


def creation_time(path: str) -> int | None:
    """In nanoseconds. `None` where the system doesn't tell."""
    if sys.platform == "linux":
        import ctypes

        found = ctypes.create_string_buffer(_STATX.size)
        if not (statx := _statx()) or statx(_AT_FDCWD, os.fsencode(path), _NO_FOLLOW, _STATX_BTIME, found):
            return None
        mask, seconds, rest = _STATX.unpack(found)
        return seconds * 10**9 + rest if mask & _STATX_BTIME else None
    try:
        status = os.lstat(path)
    except OSError:
        return None
    born = getattr(status, "st_birthtime", status.st_ctime if sys.platform == "win32" else None)
    return int(born * 1e9) if born else None


@cache
def _statx() -> Any:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
