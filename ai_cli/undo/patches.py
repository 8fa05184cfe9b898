"""The backup of a large file that is changed in place: the old bytes of just those parts."""

import errno
import os
import struct
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from ai_cli.core.portable import pread

_BLOCK = 4096
_LONGEST_EXTENT = 1 << 18
_HEADER = struct.Struct("<QII")  # the extent's offset in the file, its length and its CRC-32


class Extent(NamedTuple):
    offset: int  # in the file
    length: int
    position: int  # of its bytes in the backup
    checksum: int


class Patch:
    """Adds to the backup at `path`, for a file that had `size` bytes. Each block is saved once."""

    def __init__(self, path: str, size: int) -> None:
        self._path = path
        self._size = size
        self._bounds: list[int] = []  # of the saved ranges: start, end, start, end and so on

    def unsaved(self, start: int, end: int) -> list[tuple[int, int]]:
        """The ranges of whole blocks that must be saved before `start` to `end` is written."""
        if start >= min(end, self._size):
            return []
        start, end = start - start % _BLOCK, min(end + -end % _BLOCK, self._size)
        first, last = bisect_right(self._bounds, start), bisect_left(self._bounds, end)
        edges = [start, *self._bounds[first:last], end][first % 2 :]
        return list(zip(edges[::2], edges[1::2], strict=False))

    def save(self, source: int, start: int, end: int) -> None:
        length = os.path.getsize(self._path)
        try:
            with open(self._path, "ab") as backup:
                for offset in range(start, end, _LONGEST_EXTENT):
                    _add(backup, offset, pread(source, min(_LONGEST_EXTENT, end - offset), offset))
        except OSError:
            os.truncate(self._path, length)
            raise
        first, last = bisect_left(self._bounds, start), bisect_right(self._bounds, end)
        self._bounds[first:last] = [start][first % 2 :] + [end][last % 2 :]

    def drop_unchanged(self, source: int) -> None:
        """Keeps only the blocks that differ from the file as it is now."""
        draft = self._path + ".draft"
        try:
            with open(draft, "wb") as backup:
                for offset, old in old_bytes(self._path):
                    new = pread(source, len(old), offset)
                    for at in range(0, len(old), _BLOCK) if old != new else ():
                        if old[at : at + _BLOCK] != new[at : at + _BLOCK]:
                            _add(backup, offset + at, old[at : at + _BLOCK])
        except OSError:
            os.unlink(draft)
            raise
        os.replace(draft, self._path)


def extents_of(path: str) -> Iterator[Extent]:
    """Yields a patch's extents. A last one that was cut short is ignored, as its write never happened."""
    with open(path, "rb") as backup:
        position, size = _HEADER.size, os.fstat(backup.fileno()).st_size
        while position <= size:
            header = pread(backup.fileno(), _HEADER.size, position - _HEADER.size)
            offset, length, checksum = _HEADER.unpack(header)
            if position + length <= size:
                yield Extent(offset, length, position, checksum)
            position += length + _HEADER.size


def old_bytes(path: str) -> Iterator[tuple[int, bytes]]:
    """Each extent's offset and bytes. Raises `OSError` for a damaged one."""
    with open(path, "rb") as backup:
        for offset, length, position, checksum in extents_of(path):
            data = pread(backup.fileno(), length, position)
            if zlib.crc32(data) != checksum:
                raise OSError(errno.EIO, "the backup is damaged", path)
            yield offset, data


def is_sound(path: str) -> bool:
    try:
        return all(True for _ in old_bytes(path))
    except OSError:
        return False


def _add(backup: BinaryIO, offset: int, data: bytes) -> None:
    backup.write(_HEADER.pack(offset, len(data), zlib.crc32(data)) + data)
