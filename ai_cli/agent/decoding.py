"""Turns a file's bytes into the text that the model is shown."""

import codecs

UNREADABLE = "\ufffd"  # stands for bytes that are not UTF-8
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def encoding_of(data: bytes) -> str:
    """The encoding that the byte-order mark names, or UTF-8 without one."""
    return next((name for name in _WIDE if data.startswith("\ufeff".encode(name))), "utf-8")


def decoded(data: bytes) -> str:
    """The text, with no byte-order mark and with LF line ends."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def is_utf8(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="replace").encode() == data


def has_unknown_encoding(data: bytes) -> bool:
    """Whether the data looks like Latin-1 or similar, rather than UTF-8 with a stray byte."""
    if encoding_of(data) != "utf-8" or data.startswith(codecs.BOM_UTF8):
        return False
    readable = data.decode(errors="ignore")
    return len(data) - len(readable.encode()) > len(readable) - len(readable.encode("ascii", "ignore"))
