"""Copies a file's bytes, by sharing its blocks where the file system can."""

import errno
import os
import stat
import sys
from contextlib import suppress
from typing import BinaryIO

from ai_cli.core.portable import pread, pwrite

_FICLONE = 0x40049409
_CLONED_FROM = 1 << 16  # a smaller file is copied as quickly
_CHUNK = 1 << 18
_HOLE = bytes(_CHUNK)
_RANGE = 1 << 26  # between two, a signal gets its turn
# The flags that only say how macOS stores a file. The second is UF_TRACKED.
_HARMLESS_FLAGS = stat.UF_COMPRESSED | 0x40


def copy_file(source: BinaryIO, path: str, size: int, start: int = 0) -> None:
    """Creates `path` with the bytes of `source` from `start` on. After an error, nothing is left there."""
    try:
        if start or size < _CLONED_FROM or not clone(source.fileno(), path):
            with open(path, "wb") as copy:
                source.seek(start)
                (copy_rest if size - start >= _CLONED_FROM else _copy_by_reading)(source, copy)
    except OSError:
        with suppress(FileNotFoundError):
            os.unlink(path)
        raise


def copy_rest(source: BinaryIO, copy: BinaryIO) -> None:
    """Adds the rest of `source` to the end of `copy`, where it must stand. A sparse file stays sparse."""
    if sys.platform == "linux":  # macOS has been known to report data as holes
        start, shift = source.tell(), copy.tell() - source.tell()
        done = _copy_in_kernel(source.fileno(), copy.fileno(), start, shift)
        source.seek(done)
        if done > start:
            copy.truncate(copy.seek(done + shift))
    _copy_by_reading(source, copy)


def _copy_by_reading(source: BinaryIO, copy: BinaryIO) -> None:
    while chunk := source.read(_CHUNK):
        if chunk == _HOLE:
            copy.truncate(copy.seek(_CHUNK, os.SEEK_CUR))
        else:
            copy.write(chunk)


def _copy_in_kernel(source: int, copy: int, offset: int, shift: int) -> int:
    """Copies all but the holes, and returns how far it got. Reading meets a real error again."""
    if sys.platform != "linux":
        return offset
    size, position = os.fstat(source).st_size, os.lseek(source, 0, os.SEEK_CUR)
    try:
        while offset < size:
            offset = os.lseek(source, offset, os.SEEK_DATA)
            end = os.lseek(source, offset, os.SEEK_HOLE)
            while offset < end:
                if not (count := _copy_range(source, copy, min(end - offset, _RANGE), offset, shift)):
                    return offset
                offset += count
    except OSError as error:
        return size if error.errno == errno.ENXIO else offset  # which says that the rest is a hole
    finally:
        os.lseek(source, position, os.SEEK_SET)  # where its buffer takes it to be
    return offset


def _copy_range(source: int, copy: int, length: int, offset: int, shift: int) -> int:
    try:
        if sys.platform == "linux" and hasattr(os, "copy_file_range"):
            return os.copy_file_range(source, copy, length, offset, offset + shift)
    except OSError:  # as between two file systems
        pass
    return pwrite(copy, pread(source, min(length, _CHUNK), offset), offset + shift)


def clone(source: int, path: str) -> bool:
    """Whether `path` could be created with the blocks of `source`. If not, it may be left empty."""
    try:
        if sys.platform == "darwin":
            from ai_cli.undo.darwin import clonefile

            if os.fstat(source).st_flags & ~_HARMLESS_FLAGS:  # the clone of a locked file can't be deleted
                return False
            clonefile(source, path)
            os.chmod(path, 0o600)
        elif sys.platform == "linux":
            import fcntl

            with open(path, "wb") as copy:
                fcntl.ioctl(copy, _FICLONE, source)
        else:
            return False
    except OSError:
        return False
    return True
