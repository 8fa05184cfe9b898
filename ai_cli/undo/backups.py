"""Keeps a file's bytes for an entry: by a hard link where that is safe, and else by a copy."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, TypeVar

from ai_cli.core.errors import NO_SPACE
from ai_cli.core.paths import is_within
from ai_cli.core.portable import user_id
from ai_cli.undo.copying import copy_file
from ai_cli.undo.entry import OTHER_DISK, Entry
from ai_cli.undo.journal import TWIN
from ai_cli.undo.leases import has_writer
from ai_cli.undo.patches import Patch
from ai_cli.undo.quota import Quota
from ai_cli.undo.state import FileState, digest_of, open_quietly, read_state

# A smaller file on another file system is copied home: that is quick, and leaves no folder there.
OTHER_DISK_FROM = 16 << 20

Result = TypeVar("Result")


class Backups:
    def __init__(self, entry: Entry, quota: Quota) -> None:
        self._entry = entry
        self._quota = quota
        self._device = os.stat(entry.folder).st_dev
        self._prefix, self._count = f"{os.getpid()}-{id(self):x}", 0

    def link(self, path: str, state: FileState) -> str | None:
        """Backs a file up by a hard link, if nothing else can write it. Returns the backup, or `None`."""
        if state.links != 1 or has_writer(path, state) is not False:
            return None
        folder = "files" if state.device == self._device else self._folder_on_disk_of(path, state)
        if not folder:
            return None
        return self.link_unchecked(path, state.size, folder=folder)

    def link_unchecked(
        self, name: str, size: int, at: int | None = None, folder: str = "files"
    ) -> str | None:
        """As `link`, for a file that is known to suit. Its `name` may be relative to the descriptor `at`."""
        self._quota.take(size)
        backup = self._name_in(folder)
        try:
            os.link(name, self._entry.path_of(backup), src_dir_fd=at, follow_symlinks=False)
        except OSError:
            self.release(size)
            return None
        return backup

    def copy(self, path: str, state: FileState, start: int = 0) -> tuple[str, FileState]:
        """Keeps the bytes from `start` on. Returns the backup, if there are any, and the state it holds."""
        with open(open_quietly(path, state), "rb", buffering=0) as source:
            if start and start >= state.size:
                return "", state._replace(digest=digest_of(source.fileno(), state.size))
            backup = self._name_in("files")
            size, digest = self._within_quota(state.size - start, self._copy, source, state, start, backup)
        return backup, state._replace(size=size, digest=digest)

    def write(self, size: int, create: Callable[[str], None]) -> str:
        """Returns a backup that `create` has made at the path that it was given."""
        backup = self._name_in("files")
        self._within_quota(size, create, self._entry.path_of(backup))
        return backup

    def begin_patch(self, path: str, state: FileState) -> tuple[str, FileState]:
        """Returns an empty backup, and the state that its extents will bring back."""
        with open(open_quietly(path, state), "rb", buffering=0) as source:
            digest = digest_of(source.fileno(), state.size)
        backup = self._name_in("files")
        os.close(os.open(self._entry.path_of(backup), os.O_CREAT | os.O_WRONLY, 0o600))
        return backup, state._replace(digest=digest)

    def add_to_patch(
        self, patch: Patch, path: str, state: FileState, start: int, end: int, in_case: bool
    ) -> None:
        for first, last in patch.unsaved(start, end):
            with open(open_quietly(path, state), "rb", buffering=0) as source:
                if in_case:
                    patch.save(source.fileno(), first, last)
                else:
                    self._within_quota(last - first, patch.save, source.fileno(), first, last)

    def add_twin(self, path: str, backup: str) -> bool:
        try:
            os.link(path, self._entry.path_of(backup + TWIN), follow_symlinks=False)
        except OSError:
            return False
        return True

    def detach(self, backup: str) -> None:
        """Turns a link into a copy, because the deleted file is about to be written after all."""
        path = self._entry.path_of(backup)
        shutil.copy2(path, path + ".copy")
        os.replace(path + ".copy", path)

    def release(self, size: int) -> None:
        self._quota.release(size)

    def _copy(self, source: BinaryIO, state: FileState, start: int, backup: str) -> tuple[int, int]:
        copy_file(source, path := self._entry.path_of(backup), state.size, start)
        with open(path, "rb", buffering=0) as copy:
            # A process that has the file open may have written to it since `state` was read.
            size = start + copy.seek(0, os.SEEK_END)
            return size, digest_of((source if start else copy).fileno(), size)

    def _within_quota(self, size: int, write: Callable[..., Result], *arguments: object) -> Result:
        self._quota.take(size)
        while True:
            try:
                return write(*arguments)
            except OSError as error:
                if error.errno not in NO_SPACE or not self._quota.clear_disk_for(size):
                    self.release(size)
                    raise

    def _name_in(self, folder: str) -> str:
        self._count += 1
        return f"{folder}/{self._prefix}-{self._count}"

    def _folder_on_disk_of(self, path: str, state: FileState) -> str | None:
        """A private folder at the top of another file system, as a desktop's trash has."""
        if state.size < OTHER_DISK_FROM:
            return None
        pointer = f"{OTHER_DISK}{state.device}"
        if os.path.isdir(self._entry.path_of(pointer)):
            return pointer
        top = os.path.dirname(path)
        while not os.path.ismount(top):
            top = os.path.dirname(top)
        if is_within(top, self._entry.label.cwd):  # it would turn up among the user's own files
            return None
        shared = os.path.join(top, f".ai-cli-{user_id()}")
        try:
            with suppress(FileExistsError):
                os.mkdir(shared, 0o700)
            found = read_state(shared)
            if not found or (found.uid, found.mode & 0o170777) != (user_id(), 0o040700):
                return None
            os.symlink(os.path.join(shared, self._entry.name), self._entry.path_of(pointer))
            os.mkdir(os.path.join(shared, self._entry.name), 0o700)
        except OSError:
            return None
        return pointer
