"""Detects the programs that gain rights as they start: setuid, setgid, and those with file capabilities."""

import os
import stat
from functools import cache

from ai_cli.run.linux.kernel import status_of

_SETGID = stat.S_ISGID | stat.S_IXGRP  # without the second, it is a mark for locking
_SYS_ADMIN = 1 << 21


def asks_for_rights(program: str, pid: int | str = "self") -> bool:
    """Whether it would have more than the process that starts it. Raises `OSError`."""
    found = os.stat(program)
    has_capabilities = _has_capabilities(program)
    if not (has_capabilities or found.st_mode & (stat.S_ISUID | stat.S_ISGID)):
        return False
    status = status_of(pid)
    user, group = int(status["Uid"].split()[1]), int(status["Gid"].split()[1])
    return bool(
        (found.st_mode & stat.S_ISUID and found.st_uid != user)
        or (found.st_mode & _SETGID == _SETGID and found.st_gid != group)
        or (has_capabilities and user)
    )


def loses_rights(program: str, pid: int | str = "self") -> bool:
    """Whether it gains rights bare that it doesn't under the watcher. Raises `OSError`."""
    return asks_for_rights(program, pid) and _are_withheld() and not os.statvfs(program).f_flag & os.ST_NOSUID


@cache
def _are_withheld() -> bool:
    """Only an administrator may install a seccomp filter without giving up new privileges."""
    status = status_of("self")
    return status.get("NoNewPrivs") != "1" and not int(status["CapEff"], 16) & _SYS_ADMIN


def _has_capabilities(program: str) -> bool:
    try:
        return bool(os.getxattr(program, "security.capability"))
    except OSError:
        return False
