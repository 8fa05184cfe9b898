"""Reads and changes the registers of a process that is stopped under ptrace."""

import ctypes

from ai_cli.run.linux import kernel

GENERAL = 1
GET_SET = 0x4204
_POKEUSER, _SET_SET = 6, 0x4205
_RAX, _RDI, _ORIG_RAX = 80, 112, 120  # offsets in x86-64's user_regs_struct
_CALL_NUMBER = 0x404  # a set of its own on arm64
_LARGEST_SET = 1 << 16


def read(pid: int, kind: int, size: int = _LARGEST_SET) -> bytes:
    """Up to `size` bytes of one set of registers. Raises `OSError`."""
    data = ctypes.create_string_buffer(min(size, _LARGEST_SET))
    vector = (ctypes.c_size_t * 2)(ctypes.addressof(data), len(data))
    kernel.ptrace(GET_SET, pid, kind, ctypes.addressof(vector))
    return data.raw[: vector[1]]


def skip_call(pid: int, result: int) -> None:
    """The kernel skips a call whose number is -1, and returns what the result register holds."""
    if kernel.MACHINE == "x86_64":
        kernel.libc.ptrace(_POKEUSER, pid, _ORIG_RAX, -1)
        kernel.libc.ptrace(_POKEUSER, pid, _RAX, result)
    else:
        _write(pid, GENERAL, ctypes.c_int64(result))
        _write(pid, _CALL_NUMBER, ctypes.c_int(-1))


def set_first_argument(pid: int, value: int) -> None:
    if kernel.MACHINE == "x86_64":
        kernel.libc.ptrace(_POKEUSER, pid, _RDI, value)
    else:
        _write(pid, GENERAL, ctypes.c_int64(value))


def _write(pid: int, kind: int, first: ctypes.c_int64 | ctypes.c_int) -> None:
    """Changes the first register of a set. The kernel keeps those that a short vector leaves out."""
    vector = (ctypes.c_size_t * 2)(ctypes.addressof(first), ctypes.sizeof(first))
    kernel.libc.ptrace(_SET_SET, pid, kind, vector)
