"""Copies a file's bytes, by sharing its blocks where the file system can."""

import os
import sys
from contextlib import suppress
from typing import BinaryIO

_FICLONE = 0x40049409
_CLONED_FROM = 1 << 16  # a smaller file is copied as quickly
_CHUNK = 1 << 18
_HOLE = bytes(_CHUNK)


def copy_file(source: BinaryIO, path: str, size: int, start: int = 0) -> None:
    """Creates `path` with the bytes of `source` from `start` on. After an error, nothing is left there."""
    try:
        if start or size < _CLONED_FROM or not clone(source.fileno(), path):
            with open(path, "wb") as copy:
                source.seek(start)
                copy_rest(source, copy)
    except OSError:
        with suppress(FileNotFoundError):
            os.unlink(path)
        raise


def copy_rest(source: BinaryIO, copy: BinaryIO) -> None:
    """Copies the rest of `source`. Long runs of zeros become holes, so that a sparse file stays sparse."""
    while chunk := source.read(_CHUNK):
        if chunk == _HOLE:
            copy.truncate(copy.seek(_CHUNK, os.SEEK_CUR))
        else:
            copy.write(chunk)


def clone(source: int, path: str) -> bool:
    """Whether `path` could be created with the blocks of `source`. If not, it may be left empty."""
    if sys.platform != "linux":
        return False
    import fcntl

    with open(path, "wb") as copy:
        try:
            fcntl.ioctl(copy, _FICLONE, source)
        except OSError:
            return False
    return True
