"""Finds an undo's conflicts before it changes anything."""

import os
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from ai_cli.core.paths import folders_above, is_within
from ai_cli.undo.authorship import Authorship
from ai_cli.undo.checkpoints.projects import CACHES
from ai_cli.undo.comparison import same
from ai_cli.undo.databases import is_database, is_index, logs_of
from ai_cli.undo.entry import Entry
from ai_cli.undo.joining import Contents
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.leases import has_writer
from ai_cli.undo.patches import is_sound
from ai_cli.undo.repositories import Repositories
from ai_cli.undo.rewind import MISSING_FOLDER, Node, Rewind
from ai_cli.undo.sealing import fingerprint, is_git_index
from ai_cli.undo.selection import is_among
from ai_cli.undo.state import (
    CHANGED_BY_OTHERS,
    CHANGED_BY_SERVER,
    HIDDEN,
    LOOKING_IN,
    MAY_HOLD_OTHERS_DATA,
    NO_DIGEST,
    WHOLE,
    WHOLE_DIGEST_LIMIT,
    FileState,
    alike,
    digest_at,
    is_disputed,
    is_folder,
    observe,
)

# In the home folder, what tools keep for themselves. It may be of value, so it stays as they have left it.
_TOOLS_OWN = (".cache", ".npm", ".local/state", ".viminfo", ".lesshst", ".wget-hsts", ".python_history")
_REASONS = {
    CHANGED_BY_OTHERS: "another program changed it while the command ran",
    CHANGED_BY_SERVER: "changed by a session or server that outlived the command",
    MAY_HOLD_OTHERS_DATA: "may hold what another program wrote to a file that the command then removed",
}


class Conflict(NamedTuple):
    path: str
    reason: str
    forceable: bool = True


class Inspection:
    """Compares an entry's journal with the files as they are now.

    `trusted_until` is the end of a run or an undo that left no account of how it left the files.
    """

    def __init__(
        self, entry: Entry, contents: Contents, trusted_until: int, repositories: Repositories
    ) -> None:
        self.rewind = Rewind(entry, contents.steps)
        self._entry = entry
        self._contents = contents
        self._trusted_until = trusted_until
        self._repositories = repositories
        self._disputed = set(entry.label.disputed)
        self._is_first_try = not entry.last_undone  # later ones meet files that an undo has changed
        is_cut_off = contents.cut_off and self._is_first_try
        self._authorship = Authorship.read(contents.cut_off) if is_cut_off else None

    def conflicts(self, chosen: Container[int] = ()) -> list[Conflict]:
        """Steps that the user has `chosen` by their paths are in no doubt."""
        edits = (conflict for conflict in self._edits() if not self._is_cache(conflict.path))
        found = (*self._doubts(chosen), *self._surroundings(), *self._in_use(), *edits, *self._losses())
        return sorted({conflict.path: conflict for conflict in found}.values())

    def creations_around_others_files(self) -> set[int]:
        """Steps to skip: making a folder from which the command deleted another's file."""
        deleted = [node.site for node in self.rewind.strays if not node.found and node in self.rewind.touched]
        folders = folders_above(deleted)
        steps = self._contents.steps if folders else {}
        return {
            n for n, step in steps.items() if step.op is Op.NAME and not step.state and step.path in folders
        }

    def stale_folder_times(self) -> set[int]:
        """Steps to skip: resetting the time of a folder that someone has worked in since."""
        return {
            index
            for index, record in self._contents.steps.items()
            if record.op is Op.FOLDER_TIME and self._has_new_time(self.rewind.subjects[index])
        }

    def untouched_twins(self) -> set[str]:
        """Hard-linked files that no one has changed since, under any of their names."""
        untouched = set()
        for twin in filter(None, (record.twin for record in self._contents.steps.values())):
            path = self._entry.path_of(twin)
            node = Node(None, path, observe(path))
            left = self._contents.left.get(twin)
            is_trusted = self._is_trusted(node) and not is_disputed(left) and not self._mark_of(node)
            if node.found and (_is_as_left(node, left) or is_trusted):
                untouched.add(twin)
        return untouched

    def _doubts(self, chosen: Container[int]) -> Iterator[Conflict]:
        for index, reason in self._contents.doubts.items():
            node = self.rewind.subjects.get(index)
            if node and node.found and index not in chosen and not same(node.before, node.now):
                yield Conflict(node.site, reason)

    def _edits(self) -> Iterator[Conflict]:
        rewind = self.rewind
        for node in rewind.touched:
            if mark := self._mark_of(node):
                if not node.found or node in rewind.moved or not same(node.before, node.now):
                    yield Conflict(node.site, _REASONS[mark])
            elif self._changed_since(node) and (node in rewind.moved or not same(node.before, node.now)):
                is_recreated = node.site in self._contents.left and not self._contents.left[node.site]
                reason = "recreated" if is_recreated else "changed" if node.found else "deleted"
                yield Conflict(node.site, f"{reason} since")
        for node in rewind.strays:
            if node.found and (self._authorship or not self._is_trusted(node)):
                yield Conflict(node.site, "added since")
        for node in rewind.missing_folders:
            if not node.found and is_within(self._entry.label.cwd, node.site):
                yield Conflict(node.site, "is gone; put the folder back, or run undo where it is now", False)
            elif node.state is MISSING_FOLDER or (node.found and node not in rewind.touched):
                yield Conflict(node.site, "is not a folder any more" if node.found else "is gone")

    def _surroundings(self) -> Iterator[Conflict]:
        """Files that are as they were left, in a place that isn't."""
        for index, record in self._contents.steps.items():
            node = self.rewind.subjects[index]
            if record.op is Op.FOLDER_TIME:
                left, found = self._contents.left.get(node.site), node.found
                if left and found and _is_on_another_disk(found, left):
                    yield Conflict(node.site, "is on another disk now; was one unmounted?")
            elif is_git_index(node.site) and self._repositories.has_moved_on(os.path.dirname(node.site)):
                yield Conflict(node.site, "the repository has changed since")

    def _in_use(self) -> Iterator[Conflict]:
        """What another program is writing would be lost, or spoilt by the bytes that come back."""
        known = {node.site for node in self.rewind.touched}
        for node in self.rewind.touched:
            found = node.found
            if not found or not found.is_file:
                continue
            keeps_its_bytes = node.state and node.pieces is None
            if keeps_its_bytes and not (node in self.rewind.moved and is_database(node.site)):
                continue
            if has_writer(node.site, found) and not self._is_cache(node.site):
                yield Conflict(node.site, "another program has it open for writing")
            elif any(log not in known and _has_bytes(log) for log in logs_of(node.site)) and is_database(
                node.site
            ):
                yield Conflict(node.site, "its database has changed since")

    def lost_moves(self) -> dict[int, Node]:
        return {
            index: node
            for index, node in self.rewind.subjects.items()
            if self._contents.steps[index].op is Op.MOVED and not node.found and self._changed_since(node)
        }

    def _losses(self) -> Iterator[Conflict]:
        """What even force can't bring back."""
        for index, record in self._contents.steps.items():
            node = self.rewind.subjects[index]
            if not record.state:
                continue
            if record.backup and not self._is_intact(record, record.state):
                yield Conflict(node.site, "its backup is damaged or gone", False)
            elif (record.kept or record.op is Op.PATCH) and self._has_lost_its_base(
                node, record, record.state
            ):
                when = _REASONS[mark] if (mark := self._mark_of(node)) else "changed since"
                saved = "its length was" if record.kept else "the parts that the command changed were"
                yield Conflict(node.site, f"{when}, and only {saved} saved", False)
        for node in self.lost_moves().values():
            yield Conflict(node.site, "moved here, and gone since", False)

    def _has_lost_its_base(self, node: Node, record: Record, old: FileState) -> bool:
        """Whether the unsaved rest of a large file, which its backup builds on, may have changed."""
        if not self._changed_since(node):
            return False
        if record.op is Op.PATCH and _has_bytes(self._entry.path_of(record.backup)):
            from_backups = (piece for piece in node.pieces or () if piece.path != node.site)
            return bool(node.state and sum(piece.length for piece in from_backups) < node.state.size)
        return not _starts_alike(node, old)

    def _is_intact(self, record: Record, state: FileState) -> bool:
        path = self._entry.path_of(record.backup)
        backup = observe(path)
        if record.op is Op.PATCH:
            left = self._contents.left.get(record.backup)
            return bool(backup and (not left or left.size == backup.size)) and is_sound(path)
        if not backup or backup.size != state.size - record.kept:
            # Between the link and the removal, another program or a kill can leave the file free to change.
            return bool(
                backup and backup.inode == state.inode and (backup.is_shared or backup.size > state.size)
            )
        return state.digest == NO_DIGEST or bool(record.kept) or digest_at(path, state.size) == state.digest

    def _mark_of(self, node: Node) -> FileState | None:
        """Where another program changed it while the command ran."""
        left = self._contents.left.get(node.site)
        if is_disputed(left):
            return left if self._is_first_try or not self._is_trusted(node) else None
        if not self._authorship or (node.site in self._contents.left and _is_as_left(node, left)):
            return None
        is_later = node.found and node.found.ctime > self._trusted_until
        return None if is_later else self._authorship.mark_of(node.site, node.found)

    def _changed_since(self, node: Node) -> bool:
        left = self._contents.left.get(node.site)
        if left == HIDDEN:  # only its time can tell
            return bool(node.found and node.found.mtime > max(self._entry.last_written, self._trusted_until))
        if node.site in self._contents.left and _is_as_left(node, left):
            return False
        return not self._is_trusted(node) or bool(self._mark_of(node))

    def _has_new_time(self, node: Node) -> bool:
        left = self._contents.left.get(node.site)
        return bool(
            node.found and not (left and left.mtime == node.found.mtime) and not self._is_trusted(node)
        )

    def _is_trusted(self, node: Node) -> bool:
        if not self._trusted_until or any(above.site in self._disputed for above in node.lineage()):
            return False
        return not node.found or node.found.ctime <= self._trusted_until

    def _is_cache(self, path: str) -> bool:
        # A project that itself lies in a cache folder is no cache.
        below = path[len(os.path.commonpath([path, self._entry.label.cwd])) :]
        return not CACHES.isdisjoint(below.split(os.sep)) or "node_modules/.cache" in below


def is_a_tools_own(path: str, cwd: str) -> bool:
    places = (os.path.join(os.path.realpath(os.path.expanduser("~")), name) for name in _TOOLS_OWN)
    return is_index(path) or any(is_within(path, place) and not is_within(cwd, place) for place in places)


def held_steps(steps: dict[int, Record], paths: Iterable[str]) -> set[int]:
    """The steps that must wait so that `paths`, and all below them, stay as and where they are."""
    held_paths = set(paths)
    above = folders_above(held_paths)
    held = set()
    for index in sorted(steps, reverse=True) if held_paths else ():
        record = steps[index]
        ends = record.ends
        displaces = record.op is Op.MOVED or (record.op is Op.NAME and not is_folder(record.state))
        if any(is_among(end, held_paths) or (displaces and end in above) for end in ends):
            held.add(index)
            if record.op is Op.MOVED:
                held_paths.update(ends)
                above |= folders_above(ends)
    return held


def _is_as_left(node: Node, left: FileState | None) -> bool:
    found = node.found
    if found and left and is_folder(left) and found.mode == left.mode | LOOKING_IN:
        found = found._replace(mode=left.mode)  # opened for a look, perhaps by us just before a kill
    if not found or not left or not (found.is_file and left.is_file):
        return alike(found, left)
    if (found.inode, found.ctime) == (left.inode, left.ctime):
        return True
    if left.digest == NO_DIGEST:
        return alike(found, left)
    if not is_git_index(node.site):
        # Saving the same bytes again is no change, where the digest covers them all.
        comparable = left._replace(mtime=found.mtime) if left.size <= WHOLE_DIGEST_LIMIT else left
        if not alike(found, comparable):
            return False
    return fingerprint(node.site, found, bool(left.digest & WHOLE)) == left.digest


def _has_bytes(path: str) -> bool:
    return bool((state := observe(path)) and state.size)


def _is_on_another_disk(found: FileState, left: FileState) -> bool:
    return HIDDEN not in (found, left) and found.device != left.device and found.number != left.number


def _starts_alike(node: Node, old: FileState) -> bool:
    """Whether a large file that was appended to still begins with what it held."""
    if not node.found or not node.found.is_file or node.found.size < old.size:
        return False
    return digest_at(node.site, old.size) == old.digest
