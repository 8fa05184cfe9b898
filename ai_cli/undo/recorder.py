"""Writes to the journal what a change is about to destroy.

Call one `before_…` method, make the change, then `commit` or, if it failed, `cancel`. Paths are
absolute, with their folders' symlinks resolved. An `OSError` means that the old state could not be
kept, so the change must not be made.
"""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from ai_cli.undo.backups import Backups
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.patches import Patch
from ai_cli.undo.state import (
    WHOLE_DIGEST_LIMIT,
    FileState,
    Inode,
    is_folder,
    observe,
    open_quietly,
    read_state,
    read_xattrs,
)

END = sys.maxsize  # as `kept`: all that the file now holds stays
SWAP_PREFIX = ".ai-cli-swap-"  # an exchange is written as three moves, by way of such a name


class Recorder:
    def __init__(self, entry: Entry, backups: Backups) -> None:
        self._entry = entry
        self._backups = backups
        self.journal = entry.writer()
        # By folder, the names that an earlier record already puts back, whatever they come to hold.
        self._settled: dict[str, set[str]] = {}
        self._unsaved: dict[Inode, int] = {}  # of a file with a record: its leading bytes in no backup
        self._linked: dict[Inode, str] = {}
        self._patches: dict[Inode, Patch] = {}  # of the files whose latest record is one
        self._given_up: set[Inode] = set()
        self.gaps: set[str] = set()
        self._written: list[Record] = []
        self._on_commit: list[Callable[[], object]] = []

    def before_create(self, path: str) -> None:
        if not self._is_settled(path) and read_state(path) is None:
            self.save_name(path, None)

    def before_filling(self, vacant_path: str) -> None:
        if not self._is_settled(vacant_path):
            self.save_name(vacant_path, None)

    def before_remove(self, path: str, state: FileState | None = None) -> None:
        """`state` spares a second look, if the caller has just taken one."""
        state = state or read_state(path)
        # A folder's removal is always written: older records below it need a folder to be played in.
        if state and (is_folder(state) or not self._is_settled(path)):
            self.save_name(path, state, by_link=True)

    def before_unlink_in(self, descriptor: int, folder: str, name: str, state: FileState) -> None:
        """As `before_remove`, for a file of an open folder that has one name, no writer and no record."""
        self.save_folder_time(folder)
        if not (backup := self._backups.link_unchecked(name, state.size, descriptor)):
            raise OSError(errno.EPERM, "it can't be linked", f"{folder}/{name}")
        self._linked[state.inode] = backup
        self._append(Record(Op.NAME, f"{folder}/{name}", state, backup))

    def before_write(self, path: str, kept: int = 0) -> None:
        """Saves a file before it is written. Its first `kept` bytes will stay as they are."""
        state = read_state(path)
        if not state or not state.is_file or self.is_new(path, state):
            return
        kept = min(kept, state.size)
        if self._unsaved.get(state.inode, END) <= kept:
            return
        if state.size <= WHOLE_DIGEST_LIMIT:  # cheap, and it can be put back whatever is edited later
            kept = 0
        backup, state = self._backups.copy(path, state, kept)
        state = state._replace(xattrs=read_xattrs(path))
        self._save_inode(Record(Op.CONTENT, path, state, backup, kept), state.inode, kept)

    def before_patch(self, path: str, start: int, end: int, in_case: bool = False) -> None:
        """Saves the bytes from `start` to `end` before they are written, and commits at once.

        What is saved only `in_case` takes no entry's place, since `trim_patch` may drop it all again.
        """
        state = read_state(path)
        if not state or not self.needs_saving(path, state):
            return
        if state.inode not in self._patches and state.size <= WHOLE_DIGEST_LIMIT:
            self.before_write(path)
        elif state.inode not in self._patches:
            backup, old = self._backups.begin_patch(path, state)
            record = Record(Op.PATCH, path, old._replace(xattrs=read_xattrs(path)), backup)
            self._save_inode(record, state.inode, self._unsaved.get(state.inode, END))
        self.commit()
        if patch := self._patches.get(state.inode):
            self._backups.add_to_patch(patch, path, state, start, end, in_case)

    def needs_saving(self, path: str, state: FileState) -> bool:
        """Whether the file holds bytes from before the command that are in no backup yet."""
        return state.is_file and not self.is_new(path, state) and self._unsaved.get(state.inode) != 0

    def has_backup_of(self, path: str) -> bool:
        return any(record.path == path and record.backup for record in self.journal.steps.values())

    def give_up(self, path: str, state: FileState) -> None:
        """Stops saving this file."""
        folder, name = _split(path)
        self.save_folder_time(folder)
        self.commit()
        self._settled.setdefault(folder, set()).add(name)
        self._given_up.add(state.inode)

    def trim_patch(self, path: str) -> None:
        """Drops what was saved of a file in case it changed, as for a mapping, and then didn't."""
        state = observe(path)
        if state and (patch := self._patches.pop(state.inode, None)):
            with suppress(OSError), open(open_quietly(path, state), "rb", buffering=0) as source:
                patch.drop_unchanged(source.fileno())

    def before_attributes(self, path: str) -> None:
        state = read_state(path)
        if state and state.inode not in self._unsaved and not self.is_new(path, state):
            record = Record(Op.ATTRIBUTES, path, state._replace(xattrs=read_xattrs(path)))
            self._save_inode(record, state.inode, END)

    def before_rename(self, source: str, destination: str) -> None:
        moved, replaced = read_state(source), read_state(destination)
        if not moved or (replaced and replaced.inode == moved.inode):
            return
        if replaced:
            self.before_remove(destination)
        if self._is_settled(source) and not is_folder(moved):
            self.before_create(destination)
        else:
            self._save_moves(Record(Op.MOVED, source, moved, destination))

    def before_exchange(self, one: str, other: str) -> None:
        first, second = read_state(one), read_state(other)
        if first and second and first.inode != second.inode:
            aside = os.path.join(os.path.dirname(one), SWAP_PREFIX + os.urandom(6).hex())
            self._save_moves(
                Record(Op.MOVED, one, first, aside),
                Record(Op.MOVED, other, second, one),
                Record(Op.MOVED, aside, first, other),
            )

    def before_reaching_deleted(self, inode: Inode) -> None:
        """Copies a deleted file's backup before the file is changed through an open descriptor."""
        if backup := self._linked.get(inode):
            self._backups.detach(backup)
            del self._linked[inode]

    def save_name(self, path: str, state: FileState | None, by_link: bool = False) -> None:
        """Records that `path` names `state`. With `by_link`, the name is about to go."""
        folder, name = _split(path)
        self.save_folder_time(folder)
        backup = ""
        if state and state.is_file:
            state, backup = self._keep_file(path, state, by_link)
        elif state:
            state = state._replace(xattrs=read_xattrs(path))
        self._append(Record(Op.NAME, path, state, backup))

        def settle() -> None:
            self._settled.setdefault(folder, set()).add(name)
            if state:
                self._settled.pop(path, None)
                self._unsaved.pop(state.inode, None)
                self._patches.pop(state.inode, None)

        self._on_commit.append(settle)

    def save_folder_time(self, folder: str) -> None:
        if folder not in self._settled and is_folder(state := read_state(folder)):
            self._append(Record(Op.FOLDER_TIME, folder, state))
            self._on_commit.append(lambda: self._settled.setdefault(folder, set()))

    def note_gap(self, what: str) -> None:
        if what not in self.gaps:
            self.gaps.add(what)
            self._append(Record(Op.GAP, other=what))

    @property
    def is_mid_change(self) -> bool:
        return bool(self._written)

    def commit(self) -> None:
        self.journal.commit()
        for effect in self._on_commit:
            effect()
        self._written.clear()
        self._on_commit.clear()

    def cancel(self) -> None:
        self.journal.roll_back()
        for record in self._written:
            if record.op is Op.GAP:
                self.gaps.discard(record.other)
            elif record.backup and record.state:
                self._entry.drop_backup(record)
                self._backups.release(0 if record.op is Op.PATCH else record.state.size - record.kept)
                if self._linked.get(record.state.inode) == record.backup:
                    del self._linked[record.state.inode]
        self._written.clear()
        self._on_commit.clear()

    def conclude(self) -> bool:
        """Commits or cancels by a look at the files, for a change whose outcome no one saw. Says which."""
        last = self._written[-1] if self._written else None
        not_created = last and last.op is Op.NAME and not last.state and not observe(last.path)
        if not_created or count_not_carried_out(self._written):
            self.cancel()
            return False
        self.commit()
        return True

    def finish(self) -> None:
        """Frees what it knows of each file, since sealing needs as much memory again."""
        self._settled, self._unsaved, self._linked, self._patches = {}, {}, {}, {}

    def _keep_file(self, path: str, state: FileState, by_link: bool) -> tuple[FileState, str]:
        if by_link and (backup := self._backups.link(path, state)):
            self._linked[state.inode] = backup
            xattrs = read_xattrs(path)
            return (state._replace(xattrs=xattrs) if xattrs else state), backup
        backup, state = self._backups.copy(path, state)
        if state.is_shared and not self._backups.add_twin(path, backup) and state.inode in self._unsaved:
            self.note_gap(f"other hard links to {path} may keep what was written to it")
        return state._replace(xattrs=read_xattrs(path)), backup

    def _save_inode(self, record: Record, inode: Inode, unsaved: int) -> None:
        self._append(record)

        def note() -> None:
            self._unsaved[inode] = unsaved
            self._patches.pop(inode, None)
            if record.op is Op.PATCH and record.state:
                self._patches[inode] = Patch(self._entry.path_of(record.backup), record.state.size)
            # The record is played through this name, so the name's removal must be written too.
            self._unsettle(record.path)

        self._on_commit.append(note)

    def _save_moves(self, *moves: Record) -> None:
        ends = [end for move in moves for end in (move.path, move.other)]
        for folder in {_split(end)[0] for end in ends}:
            self.save_folder_time(folder)
        self._append(*moves)
        self._on_commit.append(lambda: self._unsettle(*ends))
        if any(is_folder(move.state) for move in moves):
            self._on_commit.append(self._settled.clear)

    def _append(self, *records: Record) -> None:
        self._written += records
        self.journal.append(*records)

    def is_new(self, path: str, state: FileState) -> bool:
        """Whether the file needs no saving.

        A hard link can bring an old file to a new name, and that does.
        """
        return (not state.is_shared or state.inode in self._given_up) and self._is_settled(path)

    def _is_settled(self, path: str) -> bool:
        folder, name = _split(path)
        return name in self._settled.get(folder, ())

    def _unsettle(self, *paths: str) -> None:
        for folder, name in map(_split, paths):
            self._settled.get(folder, set()).discard(name)


class NoRecorder:
    """A recorder that saves nothing, for an undo that has no room to keep what it replaces."""

    def _skip(self, *_: object) -> None:
        pass

    before_create = before_remove = before_write = before_patch = before_attributes = _skip
    before_filling = before_rename = save_folder_time = commit = cancel = _skip


def count_not_carried_out(records: Sequence[Record]) -> int:
    """How many of the last records describe a removal or rename that a kill came just before."""
    if not records or records[-1].op not in (Op.NAME, Op.MOVED):
        return 0
    count = 3 if records[-1].path.rpartition("/")[2].startswith(SWAP_PREFIX) else 1
    first = records[-count]
    if not (first.state and (found := observe(first.path))) or found.inode != first.state.inode:
        return 0
    # A removed file's number may have gone to a new one.
    return count if first.op is Op.MOVED or found.mtime == first.state.mtime else 0


def _split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder or "/", name
