"""Uses inotify to learn when any program closes a file that was open for writing."""

import mmap
import os
import struct
from collections import Counter
from contextlib import suppress

from ai_cli.run.linux import kernel

NO_WATCH = OVERFLOW = -1
_CLOSE_WRITE, _QUEUE_OVERFLOW, _WATCH_ENDED = 0x8, 0x4000, 0x8000
# inotify merges an event with its like, unless another comes between the two. An open does, and so does
# the close as the file's folder reports it.
_OPEN = 0x20
_EVENT = struct.Struct("iI4xI")  # the watch, the mask, and the length of the name that follows
_BUFFER = 1 << 16


class CloseEvents:
    """Made before the watcher is forked, so that ai-cli can read what a killed watcher has left."""

    def __init__(self) -> None:
        self.descriptor = kernel.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._buffer = mmap.mmap(-1, _BUFFER)  # shared, so that no event is ever in the watcher alone
        self._filled = 0

    def watch(self, path: str, is_folder: bool = False) -> int:
        """Adds an inotify watch. Returns `NO_WATCH` if the system has none to spare."""
        events = _CLOSE_WRITE if is_folder else _CLOSE_WRITE | _OPEN
        watch: int = kernel.libc.inotify_add_watch(self.descriptor, os.fsencode(path), events)
        return watch

    def unwatch(self, watch: int) -> None:
        kernel.libc.inotify_rm_watch(self.descriptor, watch)

    def read(self, events: int = _CLOSE_WRITE | _QUEUE_OVERFLOW) -> list[int]:
        """The watch of each new close, or `OVERFLOW`. Call `done` once they have been dealt with."""
        watches: list[int] = []
        with suppress(OSError):
            while True:
                self._filled = max(self._filled, length := os.readv(self.descriptor, [self._buffer]))
                watches += self._parse(length, events)
                if length < _BUFFER // 2:
                    break
        return watches

    def done(self) -> None:
        self._buffer[: self._filled] = bytes(self._filled)
        self._filled = 0

    def left_over(self) -> Counter[int]:
        """Counts unread closes by watch.

        A freed file counts one more, since its inode may have been reused.
        """
        events = _CLOSE_WRITE | _WATCH_ENDED
        return Counter([*self._parse(_BUFFER, events), *self.read(events)])

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
        self.descriptor = -1

    def _parse(self, length: int, events: int) -> list[int]:
        watches, offset = [], 0
        while offset < length:
            watch, mask, name_length = _EVENT.unpack_from(self._buffer, offset)
            if not mask:
                break
            if mask & events:
                watches.append(watch)
            offset += _EVENT.size + name_length
        return watches
