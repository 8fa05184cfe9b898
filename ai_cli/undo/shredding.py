"""Destroys the backups of files that have been shredded."""

import os
from collections.abc import Collection
from contextlib import suppress

from ai_cli.core.errors import AiCliError
from ai_cli.core.formatting import some_of
from ai_cli.core.paths import is_within
from ai_cli.undo.entry import Entry
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.selection import is_among
from ai_cli.undo.state import Inode, observe
from ai_cli.undo.store import Store

_CHUNK = 1 << 20


def forget_files(store: Store, files: Collection[tuple[str, Inode, int]]) -> None:
    """Destroys all backups of these files, under any name. Each is a path, an inode and an mtime."""
    if not files or (store.oldest_time() is None and not store.checkpoints()):
        return
    names, signs = {file[0] for file in files}, {file[1:] for file in files}
    with store.restore_lock():
        for entry in store.entries():
            with suppress(AiCliError):  # a damaged journal says nothing of whose its backups are
                entry.follow_rename(os.path.dirname(min(names)))
                _forget_in(store, entry, names, signs)
    for folder in store.checkpoints():
        if folder.root and any(is_within(name, folder.root) for name in names):
            from ai_cli.undo.checkpoints.checkpoint import opened

            with suppress(OSError), opened(folder) as checkpoint:
                checkpoint.forget(
                    lambda path, state: is_among(path, names) or (state.inode, state.mtime) in signs,
                    _overwrite,
                )


def _forget_in(store: Store, entry: Entry, names: set[str], signs: set[tuple[Inode, int]]) -> None:
    """Adds to `names` those that the files had before this entry."""
    steps, left = entry.read()[:2]
    states = *left.items(), *((step.path, step.state) for step in steps.values())
    names.update(path for path, state in states if state and (state.inode, state.mtime) in signs)
    theirs: dict[int, Record] = {}
    set_aside: set[Inode] = set()  # as an editor does with the old version
    for index in sorted(steps, reverse=True):
        record = steps[index]
        if record.op is Op.MOVED and record.state:
            if is_among(record.path, names):
                set_aside.add(record.state.inode)
            if is_among(record.other, names):
                names.add(record.path)
                theirs[index] = record
            names |= {record.path + n[len(record.other) :] for n in names if is_within(n, record.other)}
        elif record.state and record.state.is_file and is_among(record.path, names):
            theirs[index] = record
    theirs |= {n: r for n, r in steps.items() if r.backup and r.state and r.state.inode in set_aside}
    if not theirs:
        return
    store.forget_size(entry)
    for record in theirs.values():
        if record.backup:
            _overwrite(entry.path_of(record.backup))
    entry.retire(theirs.items(), must_note=False)
    rest = (record for index, record in steps.items() if index not in theirs)
    if all(r.op is Op.FOLDER_TIME or is_among(r.path, names) for r in rest) and entry.purge():
        return
    gone = some_of(list(dict.fromkeys(record.path for record in theirs.values())))
    with suppress(OSError):
        entry.relabel(size=None, beyond=(*entry.label.beyond, f"{gone}, shredded since"))


def _overwrite(backup: str) -> None:
    """As shred would have, unless the bytes are also those of a file that is still in use."""
    state = observe(backup)
    if not state or not state.is_file or state.links != 1:
        return
    with suppress(OSError):
        os.chmod(backup, 0o600)
        with open(backup, "r+b", buffering=0) as file:
            for start in range(0, state.size, _CHUNK):
                file.write(os.urandom(min(_CHUNK, state.size - start)))
            os.fsync(file.fileno())
