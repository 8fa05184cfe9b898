"""Compiles rules about system calls to a seccomp filter, and installs it."""

import ctypes
import errno
import struct
from collections.abc import Iterable
from typing import NamedTuple

from ai_cli.run.linux import kernel

ALLOW = 0x7FFF0000
TRACE = 0x7FF00000

# Each architecture's audit number, and its column in the tables of call numbers.
_ARCHITECTURES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
IS_SUPPORTED = kernel.MACHINE in _ARCHITECTURES
ARCHITECTURE, _COLUMN = _ARCHITECTURES.get(kernel.MACHINE, (0, 0))

_LAST_KNOWN_CALL = 469
_LOAD, _IF_EQUAL, _IF_GREATER, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16

Numbers = tuple[int | None, int | None]  # on x86-64, and on arm64


class When(NamedTuple):
    """An argument has one of `bits` set or, without `bits`, equals `value`."""

    argument: int
    bits: int = 0
    value: int = 0


class Rule(NamedTuple):
    numbers: Numbers
    action: int
    when: When | None = None


def fail_with(error: int) -> int:
    return 0x00050000 | error


def native(numbers: Numbers) -> int | None:
    return numbers[_COLUMN]


def compiled(rules: Iterable[Rule], foreign: int) -> list[bytes]:
    """Compiles the rules to a BPF program.

    The first rule that fits decides. `foreign` is the action for another architecture's calls.
    """
    program = [
        _instruction(_LOAD, _ARCHITECTURE_AT),
        _instruction(_IF_EQUAL, ARCHITECTURE, 1, 0),
        _instruction(_RETURN, foreign),
        _instruction(_LOAD, _NUMBER_AT),
        # A call newer than our tables might change files, so it is refused as an older kernel would.
        _instruction(_IF_GREATER, _LAST_KNOWN_CALL, 0, 1),
        _instruction(_RETURN, fail_with(errno.ENOSYS)),
    ]
    for rule in rules:
        if (number := native(rule.numbers)) is not None:
            body = _body(rule)
            program += [_instruction(_IF_EQUAL, number, 0, len(body)), *body]
    return [*program, _instruction(_RETURN, ALLOW)]


def install(rules: Iterable[Rule], foreign: int) -> None:
    program = compiled(rules, foreign)
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    try:
        kernel.prctl(kernel.PR_SET_SECCOMP, 2, header)
    except PermissionError:
        # The price of a filter for all but an administrator: setuid programs gain nothing under it.
        kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
        kernel.prctl(kernel.PR_SET_SECCOMP, 2, header)


def _body(rule: Rule) -> list[bytes]:
    verdict = _instruction(_RETURN, rule.action)
    if not rule.when:
        return [verdict]
    argument, bits, value = rule.when
    return [
        _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument),
        _instruction(_IF_ANY_BIT, bits, 0, 1) if bits else _instruction(_IF_EQUAL, value, 0, 1),
        verdict,
        _instruction(_LOAD, _NUMBER_AT),
    ]


def _instruction(code: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, operand)
