"""A forked process that does one job, and the messages between it and its parent."""

import gc
import marshal
import os
import select
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_detached: list[int] = []


class Channel:
    """Carries plain tuples. A closed far end reads as `None`, and swallows what is sent to it."""

    def __init__(self, reading: int, writing: int) -> None:
        self.descriptors = self._reading, self._writing = reading, writing

    def send(self, *message: Any) -> None:
        data = marshal.dumps(message)
        with suppress(BrokenPipeError), open(self._writing, "wb", closefd=False) as pipe:
            pipe.write(len(data).to_bytes(8) + data)

    def is_ready(self, seconds: float) -> bool:
        return bool(select.select([self._reading], [], [], seconds)[0])

    def receive(self) -> Any:
        length = self._read(8)
        data = length and self._read(int.from_bytes(length))
        return marshal.loads(data) if data else None

    def close(self) -> None:
        os.close(self._reading)
        os.close(self._writing)

    def _read(self, length: int) -> bytes | None:
        data = bytearray()
        while len(data) < length:
            if not (chunk := os.read(self._reading, length - len(data))):
                return None
            data += chunk
        return bytes(data)


class Helper:
    """Forking spares a second start of Python, which would double the cost of a short command."""

    def __init__(self, job: Callable[[Channel], object]) -> None:
        _detached[:] = [pid for pid in _detached if not _has_ended(pid)]
        (from_helper, to_parent), (from_parent, to_helper) = os.pipe(), os.pipe()
        self.channel, helpers_end = Channel(from_helper, to_helper), Channel(from_parent, to_parent)
        self.pid = os.fork()
        if not self.pid:
            try:
                gc.disable()
                self.channel.close()
                job(helpers_end)
            except Exception as error:
                helpers_end.send("failed", str(error) or repr(error))
            finally:
                os._exit(0)
        helpers_end.close()

    def close(self) -> None:
        """Closes the channel. The helper may live on, and is reaped when a later one starts."""
        self.channel.close()
        _detached.append(self.pid)


def _has_ended(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] == pid
    except ChildProcessError:
        return True
