"""Turns a file's bytes into the text that the model is shown."""

import codecs

UNREADABLE = "\ufffd"  # stands for bytes that are not UTF-8
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


def encoding_of(data: bytes) -> str:
    """By its byte-order mark. Nothing is guessed: a file without one is taken for UTF-8."""
    return next((name for name in _WIDE if data.startswith("\ufeff".encode(name))), "utf-8")


def decoded(data: bytes) -> str:
    """With no byte-order mark, and with plain line ends."""
    return data.decode(encoding_of(data), "replace").removeprefix("\ufeff").replace("\r\n", "\n")


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def is_utf8(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="replace").encode() == data


def has_unknown_encoding(data: bytes) -> bool:
    """Latin-1 and the like, as against UTF-8 with a stray byte."""
    if encoding_of(data) != "utf-8" or data.startswith(codecs.BOM_UTF8):
        return False
    readable = data.decode(errors="ignore")
    return len(data) - len(readable.encode()) > len(readable) - len(readable.encode("ascii", "ignore"))
