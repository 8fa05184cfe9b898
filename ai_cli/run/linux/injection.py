"""Adds a seccomp filter to a process that is already running. Only on x86-64.

The process is stopped at a call of its own. Another call is made in that one's place, and then its own
starts again. It takes two such turns: one gets memory for the filter, and one installs it.
"""

import ctypes
import errno
import mmap
import os
import struct
from collections.abc import Sequence

from ai_cli.run.linux import kernel, seccomp
from ai_cli.run.linux.seccomp import Rule, When, fail_with

IS_SUPPORTED = kernel.MACHINE == "x86_64"

_GETREGS, _SETREGS = 12, 13
_RAX, _ORIG_RAX, _RIP = 10, 15, 16  # places in user_regs_struct
_ARGUMENTS = (14, 13, 12, 7, 9, 8)
_SYSCALL_LENGTH = 2
_MMAP, _SECCOMP = 9, 317
_SET_FILTER, _ALL_THREADS = 1, 1
_MARK = 0x61692D63  # in an argument that the call ignores, so that the filter can refuse a second copy
_HEADER = struct.Struct("HP")

_Registers = ctypes.c_int64 * 27


class Injection:
    def __init__(self, pid: int, rules: Sequence[Rule]) -> None:
        self.succeeded: bool | None = None
        self._pid = pid
        self._rules = rules
        self._address = 0
        self._saved = _Registers()

    def begin_turn(self) -> None:
        kernel.libc.ptrace(_GETREGS, self._pid, 0, self._saved)
        call = (
            _MMAP,
            0,
            mmap.PAGESIZE,
            mmap.PROT_READ | mmap.PROT_WRITE,
            mmap.MAP_PRIVATE | mmap.MAP_ANON,
            -1,
            0,
        )
        registers = _Registers(*self._saved)
        number, *arguments = (
            (_SECCOMP, _SET_FILTER, _ALL_THREADS, self._address, _MARK) if self._address else call
        )
        registers[_ORIG_RAX] = number
        for place, argument in zip(_ARGUMENTS, arguments, strict=False):
            registers[place] = argument
        kernel.libc.ptrace(_SETREGS, self._pid, 0, registers)

    def end_turn(self, result: int) -> None:
        if self._address:
            self.succeeded = result in (0, -errno.EALREADY)
        elif result > 0 and self._write_filter(result):
            self._address = result
        else:
            self.succeeded = False
        self._saved[_RAX] = self._saved[_ORIG_RAX]
        self._saved[_RIP] -= _SYSCALL_LENGTH
        kernel.libc.ptrace(_SETREGS, self._pid, 0, self._saved)

    def _write_filter(self, address: int) -> bool:
        once = Rule((_SECCOMP, None), fail_with(errno.EALREADY), When(3, value=_MARK))
        program = seccomp.compiled([once, *self._rules], foreign=seccomp.ALLOW)
        data = _HEADER.pack(len(program), address + _HEADER.size) + b"".join(program)
        try:
            with open(f"/proc/{self._pid}/mem", "r+b", buffering=0) as memory:
                return os.pwrite(memory.fileno(), data, address) == len(data)
        except OSError:
            return False
