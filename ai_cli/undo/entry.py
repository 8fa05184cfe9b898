"""One undo entry on disk: its label, its journal, its backups and how far its undo has come."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from ai_cli.core.errors import NO_SPACE, AiCliError, despite_full_disk
from ai_cli.core.locations import make_private, write_atomically
from ai_cli.core.paths import is_within
from ai_cli.core.portable import BINARY, IS_WINDOWS, lock, pwrite
from ai_cli.core.records import Change
from ai_cli.undo.joining import Contents, join
from ai_cli.undo.journal import TWIN, JournalWriter, Op, Record, read_journal, steps_among
from ai_cli.undo.relocation import find_renamed, renamed, with_renamed
from ai_cli.undo.state import names_in, observe

FORMAT = 3
_READABLE = (1, 2, FORMAT)  # earlier versions lack only the last fields of a label
HEARTBEAT_SECONDS = 0.25
_HEARTBEAT_SLACK = int(HEARTBEAT_SECONDS * 1.2e9)
OTHER_DISK = "disk-"  # a symlink to this entry's backups on another file system
PENDING = "pending.json"  # while an unwatched command's changes have yet to be worked out
_PARTS = "parts"  # the entries of its steps, where it has several
_DONE, _BEGUN = b"\1", b"\2"  # the progress file has a byte for each record


class Label(NamedTuple):
    request: str
    command: str
    cwd: str
    session: str
    undone: bool = False  # this journal is that of an undo, so reversing it is a redo
    beyond: tuple[str, ...] = ()  # what the user was told would not come back
    files: int | None = None  # these two are known once the entry is sealed
    size: int | None = None
    reversal: str = ""  # the entry that holds the latest begun undo of this one
    disputed: tuple[str, ...] = ()  # conflicts which that undo passed over
    cwd_identity: tuple[int, ...] = ()
    renames: tuple[tuple[str, str], ...] = ()  # of that folder or one above it, since the journal was written
    summary: str = ""  # what changed, in a line for `undo list`


class BusyError(AiCliError):
    pass


class Entry:
    def __init__(self, folder: str, label: Label) -> None:
        self.folder = folder
        self.label = label
        self.name = os.path.basename(folder)
        self._whole: Entry | None = None
        self._journal = f"{folder}/journal"
        self._progress = f"{folder}/progress"
        self._lock: int | None = None

    @classmethod
    def create(cls, store: str, label: Label) -> "Entry":
        """A new entry, locked. It is listed only once it has its label, by when the lock is held."""
        entry = cls(os.path.join(store, f"{time.time_ns():020}-{os.getpid()}"), label)
        os.mkdir(entry.folder, 0o700)
        try:
            os.mkdir(os.path.join(entry.folder, "files"), 0o700)
            os.close(os.open(entry._journal, os.O_CREAT | os.O_WRONLY, 0o600))
            entry.lock()
            entry.relabel()
        except OSError:
            entry.delete()
            raise
        return entry

    @classmethod
    def load(cls, folder: str) -> "Entry":
        with open(f"{folder}/entry.json", "rb", buffering=0) as file:
            fields = json.loads(file.read().decode())
        if fields.pop("format") not in _READABLE:
            raise ValueError("from a newer ai-cli")
        fields |= {name: _frozen(value) for name, value in fields.items() if isinstance(value, list)}
        return cls(folder, Label(**fields))

    @property
    def whole(self) -> "Entry":
        """The entry that this is a part of, or else itself."""
        return self._whole or self

    def add_part(self, label: Label) -> "Entry":
        part = Entry.create(make_private(self.path_of(_PARTS)), label)
        part._whole = self
        return part

    def parts(self) -> list["Entry"]:
        """The entries of a plan's or a task's steps, oldest first."""
        folders = (self.path_of(f"{_PARTS}/{name}") for name in sorted(names_in(self.path_of(_PARTS))))
        return [
            Entry(folder, self.label._replace(size=None, renames=()))
            for folder in folders
            if _is_whole(folder)
        ]

    @property
    def created(self) -> float:
        return int(self.name.partition("-")[0]) / 1e9

    @property
    def last_written(self) -> int:
        """When its journals were last written, in nanoseconds, by the clock that stamps files."""
        return max(os.stat(entry._journal).st_mtime_ns for entry in (self, *self.parts()))

    @property
    def last_alive(self) -> int:
        """The latest moment at which this entry's writer may have been at work."""
        return self.last_written + _HEARTBEAT_SLACK

    @property
    def last_undone(self) -> int:
        """As `last_alive`, for the latest attempt to undo it; 0 where there was none."""
        progress = observe(self._progress) if self.label.reversal else None
        return progress.mtime + _HEARTBEAT_SLACK if progress else 0

    @property
    def size(self) -> int:
        """The bytes that its backups hold."""
        if self.label.size is not None:
            return self.label.size
        folders = [self.path_of("files"), *self._other_disks()]
        paths = (os.path.join(folder, name) for folder in folders for name in names_in(folder))
        own = sum(state.size for path in paths if not path.endswith(TWIN) and (state := observe(path)))
        return own + sum(part.size for part in self.parts())

    def follow_rename(self, cwd: str, find: Callable[..., tuple[str, str] | None] = find_renamed) -> None:
        """Where its folder has been renamed since, takes its paths to be under the new name."""
        label = self.label
        if (rename := find(label.cwd, label.cwd_identity, cwd)) and not self._has_changed(rename[0]):
            self.label = label._replace(cwd=renamed(label.cwd, *rename), renames=(*label.renames, rename))

    def _has_changed(self, folder: str) -> bool:
        """Whether the command itself moved or removed `folder`."""
        with suppress(AiCliError, OSError):
            steps = self.read().steps.values()
            return any(step.op in (Op.NAME, Op.MOVED) and is_within(folder, step.path) for step in steps)
        return True

    def path_of(self, backup: str) -> str:
        return f"{self.folder}/{backup}"

    def relabel(self, **fields: Any) -> None:
        self.label = self.label._replace(**fields)
        text = json.dumps({"format": FORMAT, **self.label._asdict()})
        write_atomically(os.path.join(self.folder, "entry.json"), text.encode())

    def note_changes(self, changes: Sequence[Change], **fields: Any) -> None:
        from ai_cli.core.summary import summarise

        self.relabel(files=len(changes), summary=summarise(changes).headline(self.label.cwd), **fields)

    def lock(self) -> None:
        """Locks the entry, or raises `BusyError`.

        A forked watcher holds the lock until the command has ended.
        """
        descriptor = os.open(self._journal, os.O_RDWR | BINARY)
        try:
            lock(descriptor)
        except BlockingIOError:
            os.close(descriptor)
            raise BusyError(f"`{self.label.command}` or a background job of it is still running") from None
        self._lock = descriptor

    def unlock(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    @property
    def is_running(self) -> bool:
        try:
            self.lock()
        except BusyError:
            return True
        except FileNotFoundError:
            return False
        self.unlock()
        return False

    def writer(self, length: int | None = None) -> JournalWriter:
        """With a `length`, what follows that is dropped."""
        assert self._lock is not None
        if length is not None:
            os.ftruncate(self._lock, length)
        return JournalWriter(self._lock, *read_journal(self._journal))

    def beat(self, undoing: bool = False) -> None:
        with suppress(OSError):
            os.utime(self._progress if undoing else self._journal)

    @contextmanager
    def heartbeat(
        self,
        undoing: bool = False,
        also: Callable[[], object] = lambda: None,
        seconds: float = HEARTBEAT_SECONDS,
    ) -> Iterator[None]:
        """Keeps `last_alive` current, so that after a kill our changes can be told from later ones."""

        def beat(*_: object) -> None:
            self.beat(undoing)
            also()

        if sys.platform == "win32":  # which has no timer's signal, and no ctime to hold against the beat
            yield
            return
        earlier = signal.signal(signal.SIGALRM, beat)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier)

    def read(self) -> Contents:
        parts = {f"{_PARTS}/{part.name}": part.read() for part in self.parts()}
        contents = join(parts) if parts else self._read_own()
        for old, new in self.label.renames:
            contents = with_renamed(contents, old, new)
        done = b""
        with suppress(FileNotFoundError), open(self._progress, "rb") as file:
            done = file.read()
        past = filter(None, [contents.steps.pop(n, None) for n, mark in enumerate(done) if mark == _DONE[0]])
        return contents._replace(
            begun=[n for n, mark in enumerate(done) if mark == _BEGUN[0]],
            relinked={step.state.inode: step.path for step in past if step.state and step.twin},
        )

    def _read_own(self) -> Contents:
        records, _ = read_journal(self._journal)
        return Contents(
            steps=steps_among(records),
            left={record.path: record.state for record in records if record.op is Op.LEFT},
            gaps=[record.other for record in records if record.op is Op.GAP],
            length=len(records),
            begun=[],
            doubts={record.kept: record.other for record in records if record.op is Op.DOUBT},
            cut_off=() if records and records[-1].op is Op.SEALED else (self.folder,),
        )

    def retire(self, steps: Iterable[tuple[int, Record]], must_note: bool = True) -> None:
        """Marks each step as needing no undo, as it is yielded, and frees its backup.

        Unless it `must_note` them, it goes on where a full disk has no room for the marks.
        """
        unnoted: list[int] = []
        with ExitStack() as stack:
            descriptor = -1
            with nullcontext() if must_note else despite_full_disk():
                descriptor = os.open(self._progress, os.O_CREAT | os.O_WRONLY | BINARY, 0o600)
                stack.callback(os.close, descriptor)
                os.utime(self._progress)
            for index, record in steps:
                unnoted.append(index)
                try:
                    while unnoted and descriptor >= 0:
                        pwrite(descriptor, _DONE, unnoted[-1])
                        unnoted.pop()
                except OSError as error:
                    if must_note or error.errno not in NO_SPACE:
                        raise
                if record.backup:
                    self.drop_backup(record)

    def mark_begun(self, index: int) -> None:
        with open(self._progress, "r+b", buffering=0) as progress:
            pwrite(progress.fileno(), _BEGUN, index)

    def drop_backup(self, record: Record) -> None:
        for name in filter(None, (record.backup, record.twin)):
            with suppress(FileNotFoundError):
                os.unlink(self.path_of(name))

    def purge(self) -> bool:
        """Deletes it and frees its space, unless its command is still running."""
        try:
            with suppress(FileNotFoundError):
                self.lock()
        except BusyError:
            return False
        self.delete()
        return True

    def delete(self) -> None:
        # The label goes first, so that a half-deleted entry is never offered.
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.folder, "entry.json"))
        for part in self.parts():
            part.delete()
        for folder in self._other_disks():
            if os.path.basename(folder) == self.name:
                shutil.rmtree(folder, ignore_errors=True)
                with suppress(OSError):
                    os.rmdir(os.path.dirname(folder))
        if IS_WINDOWS:  # where an open file can't be removed
            self.unlock()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.unlock()

    def _other_disks(self) -> list[str]:
        return [os.readlink(self.path_of(n)) for n in names_in(self.folder) if n.startswith(OTHER_DISK)]


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _is_whole(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, "entry.json"))
