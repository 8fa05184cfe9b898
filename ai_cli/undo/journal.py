"""The journal's format: checksummed records, each written before the change that it describes.

See docs/undo-internals.md. Records are not synced: they outlive a killed process, not a power cut.
"""

import errno
import os
import struct
import sys
import zlib
from enum import IntEnum
from typing import NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.core.portable import pwrite
from ai_cli.undo.state import FileState

HEADER = b"ai-cli journal 2\n"
_READABLE = (b"ai-cli journal 1\n", HEADER)  # version 1 lacks only PATCH and DOUBT
TWIN = ".link"

_FRAME = struct.Struct("<II")  # the payload's length and CRC-32
_FIXED = struct.Struct("<BQHHH")  # op, kept, and the lengths of path, other and symlink target
_STATE = struct.Struct("<IQqIqIIIQQQQq")
_XATTR = struct.Struct("<HI")
_NANOSECONDS = 10**9
_ENCODING, _ERRORS = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()  # as `os.fsencode`, quicker


class Op(IntEnum):
    NAME = 1  # `path` named `state`, or nothing; a file's bytes are in the backup `other`
    CONTENT = 2  # the file at `path` held its first `kept` bytes, then those of the backup `other`
    ATTRIBUTES = 3  # what is at `path` had the mode, owner and time of `state`
    FOLDER_TIME = 4  # the folder `path` had the mtime of `state`
    MOVED = 5  # `state` went from `path` to `other`
    GAP = 6  # something escaped the journal; `other` says what
    LEFT = 7  # when all was over, `path` was in `state`
    SEALED = 8  # the LEFT records are complete
    PATCH = 9  # the file at `path` had `state`, and held the extents in the backup `other`
    DOUBT = 10  # the change of record number `kept` may be someone else's; `other` says why


_WITH_BACKUP = Op.NAME, Op.CONTENT, Op.PATCH
_NOT_STEPS = Op.GAP, Op.LEFT, Op.SEALED, Op.DOUBT


class Record(NamedTuple):
    op: Op
    path: str = ""
    state: FileState | None = None
    other: str = ""
    kept: int = 0

    @property
    def backup(self) -> str:
        return self.other if self.op in _WITH_BACKUP else ""

    @property
    def ends(self) -> tuple[str, ...]:
        return (self.path, self.other) if self.op is Op.MOVED else (self.path,)

    @property
    def twin(self) -> str:
        """Beside the backup of a hard-linked file: one more name for it, by which to rejoin the others."""
        is_shared = self.state and self.state.is_shared and self.other and self.op is Op.NAME
        return self.other + TWIN if is_shared else ""


class DamagedJournalError(AiCliError):
    pass


class JournalWriter:
    """Appends to an open journal. What was appended since the last `commit` can be taken off again."""

    def __init__(self, descriptor: int, records: list[Record], length: int) -> None:
        self.steps = steps_among(records)  # as in the file, so that sealing needn't read them again
        self._descriptor = descriptor
        self._length, self._count = length, len(records)
        os.ftruncate(descriptor, length)
        if not length:
            self._write(HEADER)
        self.commit()

    def append(self, *records: Record) -> None:
        self._write(b"".join(map(_encode, records)))
        for record in records:
            if record.op not in _NOT_STEPS:
                self.steps[self._count] = record
            self._count += 1

    @property
    def length(self) -> int:
        return self._length

    def commit(self) -> None:
        self._committed = self._length, self._count

    def roll_back(self) -> None:
        length, count = self._committed
        if self._length != length:
            os.ftruncate(self._descriptor, length)
            for number in range(count, self._count):
                self.steps.pop(number, None)
            self._length, self._count = length, count

    def _write(self, data: bytes) -> None:
        written = pwrite(self._descriptor, data, self._length)
        if written < len(data):
            os.ftruncate(self._descriptor, self._length)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._length += written


def read_journal(path: str) -> tuple[list[Record], int]:
    """The records, and the length that they take. A last record that was cut short never counted."""
    with open(path, "rb") as file:
        data = file.read()
    if any(header.startswith(data) for header in _READABLE):
        return [], 0
    if not data.startswith(_READABLE):
        raise DamagedJournalError(f"{path} is damaged, or from a newer ai-cli")
    records: list[Record] = []
    offset = len(HEADER)
    while offset + _FRAME.size <= len(data):
        length, checksum = _FRAME.unpack_from(data, offset)
        payload = data[offset + _FRAME.size : offset + _FRAME.size + length]
        if len(payload) < length:
            break
        if length < _FIXED.size or zlib.crc32(payload) != checksum:
            raise DamagedJournalError(f"{path} is damaged at record {len(records) + 1}")
        records.append(_decode(payload))
        offset += _FRAME.size + length
    return records, offset


def steps_among(records: list[Record]) -> dict[int, Record]:
    """Those that describe a change, by their place in the journal."""
    return {n: record for n, record in enumerate(records) if record.op not in _NOT_STEPS}


def encode_state(state: FileState) -> bytes:
    """As the payload of a record that holds nothing else."""
    return _payload(Record(Op.LEFT, "", state))


def decode_state(payload: bytes) -> FileState:
    state = _decode(payload).state
    assert state
    return state


def _encode(record: Record) -> bytes:
    payload = _payload(record)
    return _FRAME.pack(len(payload), zlib.crc32(payload)) + payload


def _payload(record: Record) -> bytes:
    op, path, state, other, kept = record
    raw_path, raw_other = path.encode(_ENCODING, _ERRORS), other.encode(_ENCODING, _ERRORS)
    if not state:
        return _FIXED.pack(op, kept, len(raw_path), len(raw_other), 0) + raw_path + raw_other
    mode, size, mtime, ctime, uid, gid, device, number, links, rdev, digest, target, xattrs = state
    raw_target = target.encode(_ENCODING, _ERRORS)
    fixed = _FIXED.pack(op, kept, len(raw_path), len(raw_other), len(raw_target))
    status = _STATE.pack(
        mode, size, mtime // _NANOSECONDS, mtime % _NANOSECONDS, ctime // _NANOSECONDS, ctime % _NANOSECONDS,
        uid, gid, device, number, links, rdev, digest,
    )  # fmt: skip
    payload = b"".join((fixed, raw_path, raw_other, raw_target, status))
    for name, value in xattrs:
        raw_name = os.fsencode(name)
        payload += _XATTR.pack(len(raw_name), len(value)) + raw_name + value
    return payload


def _decode(payload: bytes) -> Record:
    op, kept, path_length, other_length, target_length = _FIXED.unpack_from(payload)
    path_end = _FIXED.size + path_length
    other_end = path_end + other_length
    offset = other_end + target_length
    state = None
    if offset < len(payload):
        target = os.fsdecode(payload[other_end:offset]) if target_length else ""
        mode, size, m_seconds, m_rest, c_seconds, c_rest, *identity = _STATE.unpack_from(payload, offset)
        times = m_seconds * _NANOSECONDS + m_rest, c_seconds * _NANOSECONDS + c_rest
        xattrs = _decode_xattrs(rest) if (rest := payload[offset + _STATE.size :]) else ()
        state = FileState._make((mode, size, *times, *identity, target, xattrs))
    path, other = payload[_FIXED.size : path_end], payload[path_end:other_end]
    return Record(Op(op), path.decode(_ENCODING, _ERRORS), state, other.decode(_ENCODING, _ERRORS), kept)


def _decode_xattrs(data: bytes) -> tuple[tuple[str, bytes], ...]:
    xattrs = []
    while data:
        name_length, value_length = _XATTR.unpack_from(data)
        name_end = _XATTR.size + name_length
        xattrs.append((os.fsdecode(data[_XATTR.size : name_end]), data[name_end : name_end + value_length]))
        data = data[name_end + value_length :]
    return tuple(xattrs)
