"""Closes an entry after its command: drops steps that changed nothing, and records the files' final state."""

import os
import zlib
from collections import Counter, defaultdict
from contextlib import suppress
from operator import attrgetter
from stat import S_ISDIR
from typing import NamedTuple

from ai_cli.core.paths import folders_above
from ai_cli.core.records import Change
from ai_cli.undo.authorship import LOG, Authorship
from ai_cli.undo.comparison import list_changes, same, same_xattrs
from ai_cli.undo.databases import SUFFIXES, files_with, is_index
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import JournalWriter, Op, Record
from ai_cli.undo.rewind import Node, Rewind
from ai_cli.undo.state import (
    CHANGED_BY_OTHERS,
    NO_DIGEST,
    WHOLE_DIGEST_LIMIT,
    FileState,
    digest_at,
    is_folder,
    observe,
    seeing_into_closed_folders,
)

_BATCH = 1000
_LONGEST_READ = 256 << 20


class Sealed(NamedTuple):
    changes: tuple[Change, ...] = ()
    contested: tuple[str, ...] = ()  # paths that another program changed too


@seeing_into_closed_folders()
def seal(entry: Entry, journal: JournalWriter, authorship: Authorship | None = None) -> Sealed:
    """Deletes an entry in which nothing changed. Without `authorship`, every change counts as its own."""
    deleted = _plain_deletions(journal.steps, authorship)
    steps = {n: record for n, record in journal.steps.items() if record.path not in deleted}
    rewind = Rewind(entry, steps)
    marks = _marks(entry, steps, rewind, authorship) if authorship else {}
    idle = _idle_nodes(rewind, steps, marks)
    spent = {n for n, node in rewind.subjects.items() if node in idle and steps[n].op is not Op.FOLDER_TIME}
    if all(n in spent or record.op is Op.FOLDER_TIME for n, record in steps.items()):
        entry.delete()
        return Sealed()
    changes = [*list_changes(rewind.pairs()), *(Change(path, "deleted", deleted[path]) for path in deleted)]
    changes.sort(key=attrgetter("path"))
    sealed = Sealed(tuple(changes), tuple(node.site for node in marks if node not in idle))
    nodes = [*rewind.touched, *dict.fromkeys(n for n in rewind.subjects.values() if n not in rewind.touched)]
    size = sum(_size_kept(entry, record) for n, record in steps.items() if record.backup and n not in spent)
    try:
        entry.retire((n, steps[n]) for n in sorted(spent, reverse=True))
        for start in range(0, len(nodes), _BATCH):
            journal.append(
                *(
                    _left(n.site, n.site, marks.get(n, n.found), not n.bytes_needed)
                    for n in nodes[start : start + _BATCH]
                )
            )
        journal.append(*[Record(Op.LEFT, path) for path in deleted])
        for record in steps.values():
            if name := record.backup if record.op is Op.PATCH else record.twin:
                found = observe(path := entry.path_of(name))
                mark = authorship.mark_of(path, found) if authorship and record.twin else None
                journal.append(_left(name, path, mark if mark == CHANGED_BY_OTHERS else found))
        journal.append(Record(Op.SEALED))
        journal.commit()
        entry.note_changes(changes, size=size + sum(deleted.values()))
        needs_log = False
    except OSError:
        # On a full disk the entry stays unsealed, and is undone as one whose command was killed.
        journal.roll_back()
        needs_log = bool(marks)
    if authorship and not needs_log:
        with suppress(FileNotFoundError):
            os.unlink(entry.path_of(LOG))
    rewind.discard()
    return sealed


def _plain_deletions(steps: dict[int, Record], authorship: Authorship | None) -> dict[str, int]:
    """The sizes of the files that were deleted and met nothing else, so that they need no `Rewind`.

    One is left out in each folder, and stands there for the others.
    """
    uses = Counter([record.path for record in steps.values()])
    by_folder: defaultdict[str, dict[str, int]] = defaultdict(dict)
    not_folders: set[str] = set()  # at some time
    # A file of the same size as a new one may have moved there from another disk.
    made = (observe(record.path) for record in steps.values() if record.op is Op.NAME and not record.state)
    new_sizes = {state.size for state in made if state and state.is_file}
    for op, path, state, backup, _ in steps.values():
        if op is Op.MOVED:
            return {}
        is_plain = op is Op.NAME and state and backup and state.links == uses[path] == 1
        # Git's files are read, to tell what became of its branches.
        if state and is_plain and state.size not in new_sizes and ".git/" not in path:
            by_folder[path.rpartition("/")[0]][path] = state.size
        if not (state and S_ISDIR(state.mode)):
            not_folders.add(path)
    deleted: dict[str, int] = {}
    for folder, sizes in by_folder.items():
        if len(sizes) > 1 and not_folders.isdisjoint((folder, *folders_above([folder]))):
            is_gone = not observe(f"{folder}/")
            absent = [
                path for path in sizes if (is_gone or not observe(path)) and not path.endswith(SUFFIXES)
            ]
            own = [path for path in absent if not (authorship and authorship.mark_of(path, None))]
            deleted.update({path: sizes[path] for path in own[1:]})
    return deleted


def _marks(
    entry: Entry, steps: dict[int, Record], rewind: Rewind, authorship: Authorship
) -> dict[Node, FileState]:
    """The nodes that hold, or held, someone else's work."""
    marks = {node: mark for node in rewind.touched if (mark := authorship.mark_of(node.site, node.found))}
    for index, record in steps.items():  # a removed name's file may live on, and have been written
        twin = observe(entry.path_of(record.twin)) if record.twin else None
        if twin and authorship.mark_of("", twin) == CHANGED_BY_OTHERS:
            marks[rewind.subjects[index]] = CHANGED_BY_OTHERS
    # A reader that closes a database last moves others' rows into it from the log.
    shared = {path for node in marks if not is_index(node.site) for path in files_with(node.site)}
    return {node: CHANGED_BY_OTHERS for node in rewind.touched if shared and node.site in shared} | marks


def _size_kept(entry: Entry, record: Record) -> int:
    if record.op is Op.PATCH:
        return backup.size if (backup := observe(entry.path_of(record.backup))) else 0
    return record.state.size - record.kept if record.state else 0


def fingerprint(path: str, state: FileState, whole: bool) -> int:
    """A checksum that shows later whether the file's content has changed."""
    if not state.is_file:
        return NO_DIGEST
    return _staged_digest(path) if is_git_index(path) else digest_at(path, state.size, whole)


def is_git_index(path: str) -> bool:
    return path.endswith("/index") and "/.git/" in path and os.path.exists(path[: -len("index")] + "HEAD")


def _staged_digest(index: str) -> int:
    """Even `git status` rewrites the index, so only what is staged counts."""
    from ai_cli.shell import git

    env = {"PATH": os.environ.get("PATH", os.defpath)}
    listing = git.answer(
        "/", env, "--git-dir", os.path.dirname(index), "ls-files", "--stage", "-z", seconds=30
    )
    return NO_DIGEST if listing is None else zlib.crc32(os.fsencode(listing))


def _left(name: str, path: str, state: FileState | None, is_rewritten: bool = False) -> Record:
    """Where undo would replace all of a file, an edit in its middle must show even if its time is kept."""
    if state and state.is_file:
        whole = is_rewritten and WHOLE_DIGEST_LIMIT < state.size <= _LONGEST_READ
        digest, after = fingerprint(path, state, whole), observe(path)
        is_steady = after and (after.inode, after.size, after.mtime) == (state.inode, state.size, state.mtime)
        state = state._replace(digest=digest) if is_steady or is_git_index(path) else CHANGED_BY_OTHERS
    return Record(Op.LEFT, name, state)


def _idle_nodes(rewind: Rewind, steps: dict[int, Record], marks: dict[Node, FileState]) -> set[Node]:
    """Temporary files, and files that were saved and then left alone."""
    retimed = {rewind.subjects[n] for n, record in steps.items() if record.op is Op.ATTRIBUTES}
    for node in rewind.touched:
        if not _unchanged(node) or (node in retimed and _has_new_time(node)):
            node.pin()
    if any(node.pinned for node in rewind.touched):
        for node in marks:
            if not node.found:  # what someone wrote there may have been copied on
                node.pin()
    return {
        node
        for node in rewind.touched
        if not node.pinned and not (node.found and any(above.emptied for above in node.lineage()))
    }


def _unchanged(node: Node) -> bool:
    if node.state is None or node.found is None:
        return node.state is node.found
    return same(node.before, node.now) and same_xattrs(node.state, node.site)


def _has_new_time(node: Node) -> bool:
    return bool(node.state and node.found and is_folder(node.found) and node.state.mtime != node.found.mtime)
