"""Compares a project with its checkpoint, and writes what differs to the journal, as if it had been seen."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ai_cli.core.paths import folders_above, is_within, relative
from ai_cli.core.spelling import Spellings
from ai_cli.undo.backups import Backups
from ai_cli.undo.checkpoints.checkpoint import Checkpoint
from ai_cli.undo.checkpoints.projects import CACHES
from ai_cli.undo.checkpoints.survey import Bounds, has_changed, listing, scan, stamp
from ai_cli.undo.comparison import same_xattrs
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.recorder import SWAP_PREFIX
from ai_cli.undo.state import HIDDEN, FileState, alike, is_folder, observe


class _Difference(NamedTuple):
    old: FileState | None
    new: FileState | None
    content: int | None = None

    @property
    def is_same_inode(self) -> bool:
        return bool(self.old and self.new and self.old.inode == self.new.inode)


class Differences:
    """`saved` are the paths that the journal holds already, from before the command."""

    def __init__(self, checkpoint: Checkpoint, run: str, bounds: Bounds, saved: Collection[str]) -> None:
        self.unsaved: list[str] = []  # changed, and neither saved nor moved
        self.has_lost_data = False  # so a new file may be the only copy of an old one
        self._checkpoint = checkpoint
        self._run = run
        self._bounds = bounds
        self._saved = {*saved}
        self._folders: dict[str, FileState] = {}  # as they were
        self._found: dict[str, _Difference] = {}
        self._moves: dict[str, str] = {}
        self._moved_out = {tuple(identity): path for path, identity in bounds.left_out.items()}
        signatures, _ = scan(bounds.root, self._is_left_out)
        for folder in checkpoint.changed_folders(run, signatures, bounds):
            self._compare(folder)
        self._find_moved_files()

    def _is_left_out(self, folder: str, status: os.stat_result, _: object) -> bool:
        if folder in self._bounds.left_out or folder == self._bounds.own_folder:
            return True
        source = self._moved_out.get((status.st_ino, status.st_mtime_ns))
        is_gone = source and (not os.path.lexists(source) or Spellings().stored(source) != source)
        if source and is_gone and source not in self._saved:
            self._moves[source] = folder
        return source in self._moves

    def _compare(self, folder: str) -> None:
        found = listing(folder, self._bounds.root)
        if found is None:
            return
        before = self._checkpoint.before(self._run, folder)
        for name in before.keys() | found.keys():
            saved, status, path = before.get(name), found.get(name), f"{folder}/{name}"
            if not (saved and status and saved.stamp == stamp(status, self._bounds.largest)):
                old, content = (saved.state, saved.content) if saved else (None, None)
                self._note(path, _Difference(old, observe(path) if status else None, content))

    def _note(self, path: str, difference: _Difference) -> None:
        pending = [(path, difference)]
        while pending:
            path, (old, new, content) = pending.pop()
            if new is not HIDDEN and (old or new) and path not in self._saved:
                is_kept = content and self._checkpoint.contents.has(content)
                self._found[path] = _Difference(old, new, content if is_kept else None)
            if old and is_folder(old):
                self._folders[path] = old
                below = {} if is_folder(new) or new is HIDDEN else self._checkpoint.before(self._run, path)
                pending += ((f"{path}/{n}", _Difference(s.state, None, s.content)) for n, s in below.items())

    def _find_moved_files(self) -> None:
        """A file whose content isn't saved can still come back, if it was only moved."""
        gone = {
            (old.inode, old.size, old.mtime): path
            for path, (old, new, content) in self._found.items()
            if old and old.is_file and content is None and not self._found[path].is_same_inode
        }
        for path, difference in self._found.items() if gone else ():
            new = None if difference.is_same_inode else difference.new
            if new and (source := gone.pop((new.inode, new.size, new.mtime), None)):
                self._moves[source] = path

    def records(self, backups: Backups) -> list[Record]:
        """In an order that an undo can play backwards: it removes, and then restores from the top down."""
        arrived, relinked = set(self._moves.values()), self._inodes_to_relink()
        removals: list[Record] = []
        restores: list[Record] = []
        survivors: list[Record] = []
        for path in sorted(self._found):
            difference = self._found[path]
            old = difference.old
            if path in arrived:
                difference = difference._replace(new=None)
            if not old or path in self._moves:
                removals += [Record(Op.NAME, path)] if difference.new else []
            elif record := self._restoring(path, old, difference, old.inode in relinked, backups):
                is_survivor = old.inode in relinked and difference.is_same_inode
                (survivors if is_survivor else restores).append(record)
        outward, inward = self._move_records()
        steps = [*outward, *reversed(restores), *survivors, *removals, *inward]
        if self._are_only_caches(steps):
            return []
        return [*self._folder_times(steps), *steps]

    def _inodes_to_relink(self) -> set[tuple[int, int]]:
        """The hard-linked files that have lost a name. Their other names are restored first, to link to."""
        lost = {
            old.inode: (old, content)
            for old, _, content in (each for each in self._found.values() if not each.is_same_inode)
            if old and old.is_shared and content
        }
        for old, content in lost.values():
            for path in self._checkpoint.paths_holding(content):
                if path not in self._saved and (new := observe(path)) and new.inode == old.inode:
                    self._found.setdefault(path, _Difference(old, new, content))
        return set(lost)

    def _restoring(
        self, path: str, old: FileState, difference: _Difference, is_relinked: bool, backups: Backups
    ) -> Record | None:
        _, new, content = difference
        if self._has_its_content(path, old, difference) and not is_relinked:
            is_same = alike(old, new) and same_xattrs(old, path)
            return None if is_same else Record(Op.ATTRIBUTES, path, old)
        if path in self._bounds.left_out or (old.is_file and content is None):
            if not _is_cache(path):
                self.unsaved.append(path)
                self.has_lost_data |= not new or old.is_file
            return None
        if content is None:
            return Record(Op.NAME, path, old)
        contents = self._checkpoint.contents
        backup = backups.write(old.size, lambda copy: contents.copy_to(copy, content, old.size))
        return Record(Op.NAME, path, old, backup)

    def _has_its_content(self, path: str, old: FileState, difference: _Difference) -> bool:
        _, new, content = difference
        if not new or (old.mode ^ new.mode) >> 12:
            return False
        if not old.is_file:
            return (old.target, old.rdev) == (new.target, new.rdev)
        if old.size != new.size or (new.is_shared and not difference.is_same_inode):
            return False
        if content is None:
            return difference.is_same_inode and old.mtime == new.mtime
        return self._checkpoint.contents.is_at(content, path, new)

    def _move_records(self) -> tuple[list[Record], list[Record]]:
        """Each goes by way of a spare name, so that no other record has to wait for it."""
        outward, inward = [], []
        for source, destination in self._moves.items():
            aside, state = f"{self._bounds.root}/{SWAP_PREFIX}{os.urandom(6).hex()}", observe(destination)
            outward.append(Record(Op.MOVED, source, state, aside))
            inward.append(Record(Op.MOVED, aside, state, destination))
        return outward, inward

    def _are_only_caches(self, steps: list[Record]) -> bool:
        return all(_is_cache(relative(step.path, self._bounds.root)) for step in steps)

    def _folder_times(self, steps: list[Record]) -> Iterator[Record]:
        parents = {end.rpartition("/")[0] for step in steps for end in step.ends}
        for folder in sorted(parents | self._folders.keys()):
            if old := self._folders.get(folder) or self._unchanged_folder(folder):
                yield Record(Op.FOLDER_TIME, folder, old)

    def _unchanged_folder(self, folder: str) -> FileState | None:
        is_old = folder not in self._found and is_within(folder, self._bounds.root)
        return observe(folder) if is_old else None

    def changed_left_out(self, since: int, most_files: int) -> list[str]:
        """The folders that were left out, and in which a look at `most_files` in all shows a change."""
        known = self._saved | folders_above(self._saved) | self._moves.keys()
        folders = [path for path in self._bounds.left_out if not _is_cache(path) and path not in known]
        return [path for path in folders if has_changed(path, since, most_files // len(folders))]


def _is_cache(path: str) -> bool:
    return not CACHES.isdisjoint(path.split("/"))
