"""A checkpoint's folder in the backup directory: its label, its lock, and the runs that depend on it."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ai_cli.core.locations import make_private, write_atomically
from ai_cli.core.portable import IS_WINDOWS, lock
from ai_cli.undo.entry import PENDING
from ai_cli.undo.expiry import CHECKPOINTS
from ai_cli.undo.state import names_in, observe

FORMAT = 1
_LABEL, _LOCK, _RUNS = "checkpoint.json", "lock", "runs"


class CheckpointFolder:
    def __init__(self, path: str) -> None:
        self.path = path

    @classmethod
    def of(cls, store: str, root: str) -> "CheckpointFolder":
        name = os.fsencode(root)
        return cls(f"{store}/{CHECKPOINTS}/{FORMAT}-{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}")

    @classmethod
    def all_in(cls, store: str) -> list["CheckpointFolder"]:
        """The longest unused first."""
        folders = (cls(f"{store}/{CHECKPOINTS}/{name}") for name in names_in(f"{store}/{CHECKPOINTS}"))
        return sorted(folders, key=lambda folder: folder.last_used)

    @property
    def root(self) -> str:
        """Empty for one of another format."""
        label = self._label()
        return str(label["root"]) if label.get("format") == FORMAT else ""

    @property
    def size(self) -> int:
        return size if isinstance(size := self._label().get("size"), int) else 0

    @property
    def last_used(self) -> float:
        return state.mtime / 1e9 if (state := observe(self.path)) else 0

    def relabel(self, root: str, size: int) -> None:
        text = json.dumps({"format": FORMAT, "root": root, "size": size})
        write_atomically(f"{self.path}/{_LABEL}", text.encode())

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        while True:
            make_private(f"{self.path}/{_RUNS}")
            with open(f"{self.path}/{_LOCK}", "ab") as file:
                lock(file.fileno(), wait)
                if os.fstat(file.fileno()).st_nlink:  # or it was purged as we waited
                    yield
                    return

    def pin(self, entry: str) -> None:
        """Keeps the checkpoint, as it is now, for the entry in that folder."""
        with open(f"{self.path}/{_RUNS}/{os.path.basename(entry)}", "wb") as file:
            file.write(os.fsencode(os.path.relpath(entry, self.path)))
        os.utime(self.path)

    def runs(self) -> dict[str, str]:
        """The folders of the entries that have yet to be compared with it, by name. Unpins the others."""
        runs = {}
        for name in names_in(f"{self.path}/{_RUNS}"):
            with suppress(FileNotFoundError):
                with open(pin := f"{self.path}/{_RUNS}/{name}", "rb") as file:
                    entry = os.path.normpath(os.path.join(self.path, os.fsdecode(file.read())))
                if os.path.exists(f"{entry}/{PENDING}"):
                    runs[name] = entry
                else:
                    os.unlink(pin)
        return runs

    @property
    def is_running(self) -> bool:
        try:
            with self.locked(wait=False):
                return bool(self.runs())
        except OSError:
            return True

    def purge(self) -> bool:
        """Deletes it and frees its space, unless a run depends on it."""
        try:
            with self.locked(wait=False):
                if self.runs():
                    return False
                self.empty()
                shutil.rmtree(self.path, ignore_errors=True)
        except BlockingIOError:
            return False
        if IS_WINDOWS:  # where the lock can't be removed while it is open
            shutil.rmtree(self.path, ignore_errors=True)
        return True

    def empty(self) -> None:
        """The database goes first, so that it never names a file that has gone."""
        for name in sorted(set(names_in(self.path)) - {_LOCK}, key=lambda name: ".db" not in name):
            if os.path.isdir(path := f"{self.path}/{name}"):
                shutil.rmtree(path, ignore_errors=True)
            else:
                os.unlink(path)
        make_private(f"{self.path}/{_RUNS}")

    def _label(self) -> dict[str, object]:
        with suppress(OSError, ValueError, TypeError), open(f"{self.path}/{_LABEL}", "rb") as file:
            return dict(json.load(file))
        return {}
