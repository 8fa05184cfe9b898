"""Takes back one step of a journal on disk. Each can be taken again after a kill in its middle."""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from typing import TypeVar

from ai_cli.core.paths import folders_above
from ai_cli.core.portable import BINARY, IS_WINDOWS, user_id
from ai_cli.undo.comparison import Piece, Version, same, same_xattrs
from ai_cli.undo.copying import copy_rest
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.patches import extents_of, old_bytes
from ai_cli.undo.recorder import NoRecorder, Recorder
from ai_cli.undo.rewind import with_attributes_of
from ai_cli.undo.special_files import is_special, make_special
from ai_cli.undo.state import (
    FileState,
    Inode,
    apply_attributes,
    is_folder,
    observe,
    open_quietly,
    read_state,
)

Result = TypeVar("Result")


class Replayer:
    """Every change goes through `recorder`, so that all it replaces is kept for a redo.

    `checked` is when the files were found free of conflicts.
    """

    def __init__(
        self,
        entry: Entry,
        recorder: Recorder | NoRecorder,
        untouched_twins: set[str],
        relinked: dict[Inode, str],
        checked: int,
    ) -> None:
        self._checked = checked
        self._untouched_twins = untouched_twins
        self._entry = entry
        self._recorder = recorder
        self._real_folders = {"/"}
        self._restored_links = relinked

    def take_back(self, record: Record) -> None:
        # A hard-linked file's other name may lie in a folder that is closed until a later step.
        sibling = self._restored_links.get(record.state.inode) if record.state and record.twin else None
        with _opened_above([sibling, *record.ends]) if sibling else nullcontext():
            _with_access(record.ends, lambda: self._play(record))

    def _play(self, record: Record) -> None:
        path, state = record.path, record.state
        if record.op is Op.MOVED:
            self._move_back(path, record.other)
        elif state is None:
            self._remove(path)
        elif record.op is Op.FOLDER_TIME:
            self._set_folder_time(path, state)
        elif record.op is Op.ATTRIBUTES:
            self._set_attributes(path, state)
        elif record.op is Op.PATCH:
            self._unpatch(record, state)
        else:
            self._put_back(record, state)

    def _put_back(self, record: Record, state: FileState) -> None:
        path = record.path
        found = self._find(path)
        if is_folder(state) and is_folder(found):
            self._set_attributes(path, state)
        elif found and self._can_rewrite(record, state, found):
            self._rewrite(record, state, found)
        else:
            if found:
                self._remove(path)
            self._make_folders(os.path.dirname(path))
            if not (state.is_file and state.is_shared and self._link_again(record, state)):
                with self._change(self._recorder.before_filling, path):
                    self._make(record, state)
        if state.is_shared:
            self._restored_links[state.inode] = path

    def _can_rewrite(self, record: Record, state: FileState, found: FileState) -> bool:
        if not (found.is_file and state.is_file and (record.op is Op.CONTENT or found.inode == state.inode)):
            return False
        # On a full disk the backup itself must take the file's place, where it can.
        return (
            isinstance(self._recorder, Recorder) or bool(record.kept) or found.is_shared or not record.backup
        )

    def _unpatch(self, record: Record, state: FileState) -> None:
        path, backup = record.path, self._entry.path_of(record.backup)
        found = self._find(path)
        if not found or not found.is_file:  # forced, and the backup holds all of it
            self._remove(path)
            self._make_folders(os.path.dirname(path))
            with self._change(self._recorder.before_create, path):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        else:
            self._check_idle(path, found)
            self._recorder.before_patch(path, state.size, found.size)
            for extent in extents_of(backup):
                self._recorder.before_patch(path, extent.offset, extent.offset + extent.length)
            _make_writable(path, found)
        with open(path, "r+b") as file:
            for offset, data in old_bytes(backup):
                file.seek(offset)
                file.write(data)
            file.truncate(state.size)
        apply_attributes(path, state)

    def _check_idle(self, path: str, found: FileState) -> None:
        """A long undo gives others time to write a file after it was checked."""
        if found.is_file and self._checked < found.mtime <= time.time_ns():
            raise OSError(errno.EBUSY, "another program has just written it", path)

    def _make(self, record: Record, state: FileState) -> None:
        path = record.path
        if is_folder(state):
            os.mkdir(path, 0o700)
        elif is_special(state):
            if not make_special(path, state):  # it holds no data, so the rest needn't wait for it
                return
        elif not _link(backup := self._entry.path_of(record.backup), path, state):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            try:
                _copy_into(path, backup, 0)
            except OSError:
                os.unlink(path)
                raise
        apply_attributes(path, state)

    def _link_again(self, record: Record, state: FileState) -> bool:
        """Rejoins a file with its other names, unless someone has changed it under one of them."""
        saved = Version(state._replace(ctime=0), (Piece(self._entry.path_of(record.backup), state.size),))
        twin = self._entry.path_of(record.twin) if record.twin else ""
        for sibling in filter(None, (twin, self._restored_links.get(state.inode))):
            found = observe(sibling)
            is_same = same(saved, Version.at(sibling, found))
            if found and (is_same or (sibling == twin and record.twin in self._untouched_twins)):
                try:
                    with self._change(self._recorder.before_create, record.path):
                        os.link(sibling, record.path)
                except OSError:
                    continue
                if not is_same or not same_xattrs(state, record.path):
                    self._rewrite(record, state, found)
                return True
        return False

    def _rewrite(self, record: Record, state: FileState, found: FileState) -> None:
        """In place, so that the file's other names, and programs that have it open, get it back too."""
        backup = self._entry.path_of(record.backup) if record.backup else None
        if backup and os.path.samestat(os.lstat(backup), os.lstat(record.path)):
            return
        self._check_idle(record.path, found)
        self._recorder.before_write(record.path, record.kept)
        self._recorder.commit()
        _make_writable(record.path, found)
        os.truncate(record.path, record.kept)
        if backup:
            _copy_into(record.path, backup, record.kept)
        apply_attributes(record.path, state)

    def _set_attributes(self, path: str, old: FileState) -> None:
        if wanted := with_attributes_of(old, self._find(path)):
            self._recorder.before_attributes(path)
            self._recorder.commit()
            apply_attributes(path, wanted)

    def _set_folder_time(self, path: str, old: FileState) -> None:
        found = self._find(path)
        if found and is_folder(found) and user_id() in (0, found.uid):
            with self._change(self._recorder.save_folder_time, path):
                os.utime(path, ns=(os.stat(path).st_atime_ns, old.mtime))

    def _move_back(self, source: str, destination: str) -> None:
        if not self._find(destination):
            return
        self._remove(source)
        self._make_folders(os.path.dirname(source))
        with self._change(self._recorder.before_rename, destination, source):
            os.rename(destination, source)
        if destination in self._real_folders:
            self._real_folders = {"/"}

    def _remove(self, path: str) -> None:
        try:
            self._remove_tree(path)
        except FileNotFoundError:
            # A FUSE mount that ignores case goes on reporting the other spellings of a removed name.
            if os.path.basename(path) in os.listdir(os.path.dirname(path)):
                raise

    def _remove_tree(self, path: str) -> None:
        found = self._find(path)
        if is_folder(found):
            for name in _with_access([f"{path}/."], lambda: os.listdir(path)):
                self.take_back(Record(Op.NAME, f"{path}/{name}"))
            self._real_folders.discard(path)
        if found:
            self._check_idle(path, found)
            with self._change(self._recorder.before_remove, path):
                if IS_WINDOWS and not is_special(found):  # where a read-only file can't be removed
                    os.chmod(path, stat.S_IWRITE)
                (os.rmdir if is_folder(found) else os.unlink)(path)

    def _make_folders(self, path: str) -> None:
        if not self._is_real_folder(path):
            self._make_folders(os.path.dirname(path))
            self._remove(path)
            with self._change(self._recorder.before_create, path):
                os.mkdir(path)

    def _find(self, path: str) -> FileState | None:
        """Never looks through a symlink that has taken a folder's place."""
        return read_state(path) if self._is_real_folder(os.path.dirname(path)) else None

    def _is_real_folder(self, path: str) -> bool:
        if path not in self._real_folders and (path.endswith("/") or is_folder(self._find(path))):  # or `C:/`
            self._real_folders.add(path)
        return path in self._real_folders

    @contextmanager
    def _change(self, save: Callable[..., None], *paths: str) -> Iterator[None]:
        try:
            save(*paths)
            yield
        except OSError:
            self._recorder.cancel()
            raise
        self._recorder.commit()


def _link(backup: str, path: str, state: FileState) -> bool:
    if IS_WINDOWS and not state.mode & stat.S_IWRITE:  # the backup would be read-only too, and so stay
        return False
    try:
        os.link(backup, path)
    except OSError:  # another file system
        return False
    return True


def _make_writable(path: str, found: FileState) -> None:
    if not os.access(path, os.W_OK):
        os.chmod(path, found.mode | stat.S_IWUSR)


def _copy_into(path: str, backup: str, offset: int) -> None:
    state = read_state(backup)
    if not state:
        raise FileNotFoundError(f"the backup of {path} is gone")
    with (
        open(open_quietly(backup, state), "rb") as source,
        open(os.open(path, os.O_WRONLY | BINARY), "wb") as file,
    ):
        file.seek(offset)
        copy_rest(source, file)


def _with_access(paths: Sequence[str], act: Callable[[], Result]) -> Result:
    """Where the user's own read-only folders are in the way, opens them for this one act."""
    with suppress(PermissionError):
        return act()
    with _opened_above(paths):
        return act()


@contextmanager
def _opened_above(paths: Sequence[str]) -> Iterator[None]:
    with ExitStack() as closing:
        for folder in sorted(folders_above(paths)):
            state = observe(folder)
            if state and is_folder(state) and state.uid == user_id() and ~state.mode & stat.S_IRWXU:
                os.chmod(folder, state.mode | stat.S_IRWXU)
                closing.callback(os.chmod, folder, state.mode)
        yield
