"""Opens a table's file as text, in whatever encoding it was saved."""

import codecs
import io
import re
from typing import IO, cast

from ai_cli.tables.formats import format_of, is_gzipped

BOM = "\ufeff"
_BLOCK = 1 << 18
# What Windows and spreadsheets write. Among all encodings, a few accents are too little to go by.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1250", "cp1251", "cp1252", "cp1253",
    "cp1254", "cp932", "cp949", "gb18030",
)  # fmt: skip
# A euro, pound or yen sign outside a word. Alone, it would be taken for a Cyrillic or Polish letter.
_CURRENCY = rb"(?<![A-Za-z\x80-\xff])\xa0?[\x80\xa3\xa5]\xa0?(?![A-Za-z\x80-\xff])"


def open_bytes(path: str, mode: str = "rb", name: str = "") -> IO[bytes]:
    """Gzipped if its `name` is, which is by default the path. A log is read from after any hole."""
    file = _opened(path, mode, name)
    if mode == "rb" and has_hole(path):
        while (block := file.read(_BLOCK)) and not block.lstrip(b"\0"):
            pass
        file.seek(file.tell() - len(block.lstrip(b"\0")))
    return file


def has_hole(path: str) -> bool:
    """Whether it is a log that starts with NULs, as one does that was truncated under its writer."""
    if format_of(path) != "log":
        return False
    with _opened(path, "rb") as file:
        return file.read(4) == bytes(4)


def _opened(path: str, mode: str, name: str = "") -> IO[bytes]:
    if not is_gzipped(name or path):
        return open(path, mode)
    import gzip

    return cast(IO[bytes], gzip.open(path, mode))


def open_text(path: str, encoding: str, mode: str = "r", name: str = "") -> IO[str]:
    """Line endings, a byte-order mark and stray bytes stay, so that what is read can be written back."""
    return io.TextIOWrapper(open_bytes(path, f"{mode}b", name), encoding, "surrogateescape", newline="")


def encoding_of(path: str, is_thorough: bool) -> str:
    """By the file's start or, if `is_thorough`, by its first part that isn't ASCII."""
    with open_bytes(path) as file:
        block = file.read(_BLOCK)
        while is_thorough and block.isascii() and b"\0" not in block and (more := file.read(_BLOCK)):
            block = more
        block += file.readline(_BLOCK)
    is_wide = block.count(0) > len(block) / 8
    if block.isascii() and not is_wide:
        return "utf-8"
    import chardet

    # Headings and digits would pass for English, and drown the few cells that tell. So would repeats.
    accented = re.findall(rb'[^",;\t\r\n\d]{0,40}[\x80-\xff][^",;\t\r\n\d]*', re.sub(_CURRENCY, b"", block))
    telling = block if is_wide else b" ".join(dict.fromkeys(accented))
    found = chardet.detect(telling, include_encodings=_ENCODINGS, empty_input_encoding="cp1252")
    name = codecs.lookup(found["encoding"] or "utf-8").name
    byte_order = "utf-16-be" if block.startswith(codecs.BOM_UTF16_BE) else "utf-16-le"
    return {"utf-8-sig": "utf-8", "utf-16": byte_order}.get(name, name)
