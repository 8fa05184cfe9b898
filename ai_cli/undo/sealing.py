"""Closes an entry once its command is over: drops what came to nothing, and notes how files were left."""

import os
import zlib
from collections.abc import Collection

from ai_cli.records import Change
from ai_cli.undo.comparison import list_changes, same, same_xattrs
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import JournalWriter, Op, Record
from ai_cli.undo.rewind import Node, Rewind
from ai_cli.undo.state import DISTURBED, NO_DIGEST, FileState, digest_at, is_folder, observe

_BATCH = 1000


def seal(entry: Entry, journal: JournalWriter, disturbed: Collection[str] = ()) -> tuple[Change, ...]:
    """Returns what changed, or deletes an entry in which nothing did. Others have changed `disturbed`."""
    steps = journal.steps
    rewind = Rewind(entry, steps)
    idle = _idle_nodes(rewind, steps)
    spent = {n for n, node in rewind.subjects.items() if node in idle and steps[n].op is not Op.FOLDER_TIME}
    if all(n in spent or record.op is Op.FOLDER_TIME for n, record in steps.items()):
        entry.delete()
        return ()
    changes = list_changes(rewind.pairs())
    nodes = [*rewind.touched, *dict.fromkeys(n for n in rewind.subjects.values() if n not in rewind.touched)]
    size = sum(r.state.size - r.kept for n, r in steps.items() if r.state and r.backup and n not in spent)
    try:
        entry.retire((n, steps[n]) for n in sorted(spent, reverse=True))
        for start in range(0, len(nodes), _BATCH):
            batch = nodes[start : start + _BATCH]
            journal.append(
                *(_left(n.site, n.site, DISTURBED if n.site in disturbed else n.found) for n in batch)
            )
        for twin in filter(None, (record.twin for record in steps.values())):
            journal.append(_left(twin, entry.path_of(twin), observe(entry.path_of(twin))))
        journal.append(Record(Op.SEALED))
        journal.commit()
        entry.relabel(files=len(changes), size=size)
    except OSError:
        # On a full disk the entry stays unsealed, and is undone as one whose command was killed.
        journal.roll_back()
    rewind.discard()
    return changes


def fingerprint(path: str, state: FileState) -> int:
    """What tells whether someone has changed a file's content since."""
    if not state.is_file:
        return NO_DIGEST
    return _staged_digest(path) if is_git_index(path) else digest_at(path, state.size)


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


def _left(name: str, path: str, state: FileState | None) -> Record:
    if state and state.is_file:
        state = state._replace(digest=fingerprint(path, state))
    return Record(Op.LEFT, name, state)


def _idle_nodes(rewind: Rewind, steps: dict[int, Record]) -> set[Node]:
    """Temporary files, and files that were saved and then left alone."""
    retimed = {rewind.subjects[n] for n, record in steps.items() if record.op is Op.ATTRIBUTES}
    for node in rewind.touched:
        if not _unchanged(node) or (node in retimed and _has_new_time(node)):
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
