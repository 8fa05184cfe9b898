"""The few system calls that Python's `os` lacks."""

import ctypes
import os

MACHINE = os.uname().machine

AT_FDCWD = -100
PR_SET_PDEATHSIG = 1
PR_SET_SECCOMP = 22
PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p)
libc.ptrace.restype = ctypes.c_long


def call(function: str, *arguments: int | bytes | None) -> int:
    """Calls into libc, with every integer as wide as a register."""
    widened = (ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments)
    return _checked(function, getattr(libc, function)(*widened))


def ptrace(request: int, pid: int, address: int = 0, data: int = 0) -> None:
    _checked("ptrace", libc.ptrace(request, pid, address, data))


def _checked(function: str, result: int) -> int:
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{function}: {os.strerror(number)}")
    return result


def prctl(option: int, value: int, data: bytes | int = 0) -> None:
    call("prctl", option, value, data, 0, 0)


def stat_of(pid: int) -> list[bytes]:
    """The fields of a process's `stat` file that follow its name. Raises `OSError`."""
    with open(f"/proc/{pid}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()


def status_of(pid: int | str) -> dict[str, str]:
    """The fields of a process's or a thread's `status` file. Raises `OSError`."""
    with open(f"/proc/{pid}/status", errors="replace") as file:
        return {name: value.strip() for name, _, value in (line.partition(":") for line in file)}
