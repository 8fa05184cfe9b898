"""The calls of macOS that Python's `os` lacks. Those on extended attributes follow no link."""

import ctypes
import os
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_void_p
from functools import cache

_XATTR_NOFOLLOW = 1
_AT_FDCWD = -2
_CLONE_NOOWNERCOPY = 2
_PROTOTYPES = {
    "listxattr": (c_ssize_t, [c_char_p, c_void_p, c_size_t, c_int]),
    "getxattr": (c_ssize_t, [c_char_p, c_char_p, c_void_p, c_size_t, c_uint32, c_int]),
    "setxattr": (c_int, [c_char_p, c_char_p, c_void_p, c_size_t, c_uint32, c_int]),
    "removexattr": (c_int, [c_char_p, c_char_p, c_int]),
    "fclonefileat": (c_int, [c_int, c_int, c_char_p, c_uint32]),
}


def listxattr(path: str) -> list[str]:
    return [os.fsdecode(name) for name in _read("listxattr", (path,), ()).split(b"\0")[:-1]]


def getxattr(path: str, name: str) -> bytes:
    return _read("getxattr", (path, name), (0,))


def setxattr(path: str, name: str, value: bytes) -> None:
    _call("setxattr", path, name, value, len(value), 0, _XATTR_NOFOLLOW)


def removexattr(path: str, name: str) -> None:
    _call("removexattr", path, name, _XATTR_NOFOLLOW)


def clonefile(source: int, path: str) -> None:
    """The clone is ours, but has its source's mode, times, flags and extended attributes."""
    _call("fclonefileat", source, _AT_FDCWD, path, _CLONE_NOOWNERCOPY)


def _read(function: str, names: tuple[str, ...], position: tuple[int, ...]) -> bytes:
    if not (size := _call(function, *names, None, 0, *position, _XATTR_NOFOLLOW)):
        return b""
    buffer = ctypes.create_string_buffer(size)
    size = _call(function, *names, buffer, size, *position, _XATTR_NOFOLLOW)
    return buffer.raw[:size]


def _call(name: str, *arguments: object) -> int:
    function = getattr(_libc(), name)
    result: int = function(*(os.fsencode(each) if isinstance(each, str) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@cache
def _libc() -> ctypes.CDLL:
    library = ctypes.CDLL("/usr/lib/libSystem.B.dylib", use_errno=True)
    for name, prototype in _PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = prototype
    return library
