"""Compares the files, after an undo, with what its journal says they were."""

import stat
from collections.abc import Iterator
from typing import NamedTuple

from ai_cli.core.portable import user_id
from ai_cli.core.spelling import misspelt
from ai_cli.undo.rewind import MISSING_FOLDER, Rewind
from ai_cli.undo.special_files import is_special
from ai_cli.undo.state import (
    HIDDEN,
    NO_DIGEST,
    FileState,
    digest_at,
    is_folder,
    observe,
)


class Wanted(NamedTuple):
    path: str
    state: FileState | None
    only_kind: bool


class Mismatches(NamedTuple):
    wrong: list[str]
    foreign: list[str]  # these have lost their owner
    unmade: list[str]  # special files that the system refused


def wanted_by(goal: Rewind, is_partial: bool) -> Iterator[Wanted]:
    folders = {""}
    for path, node in goal.walk():
        state = node.state
        if is_folder(state):
            folders.add(path)
        if node in goal.touched and path.rpartition("/")[0] in folders and state is not HIDDEN:
            # The content of a hard-linked file may come back through another of its names, or wait there.
            only_kind = state is MISSING_FOLDER or bool(
                state and state.is_shared and (is_partial or node.pieces is None)
            )
            oldest = goal.shared.get(state.inode, state) if state and state.is_shared else state
            yield Wanted(path, oldest, only_kind)


def verify(goal: list[Wanted]) -> Mismatches:
    missed = [wanted for wanted in goal if not _is_as_wanted(wanted)]
    respelt = misspelt(wanted.path for wanted in goal) if missed else set()
    unmade = {path for path, state, _ in missed if is_special(state) and not observe(path)}
    wrong = [path for path, state, _ in missed if path not in unmade and (state or path not in respelt)]
    foreign = [path for path, state, _ in goal if _has_lost_its_owner(path, state)]
    goal.clear()
    return Mismatches(wrong, foreign, sorted(unmade))


def _has_lost_its_owner(path: str, wanted: FileState | None) -> bool:
    if not wanted or wanted is MISSING_FOLDER or user_id() in (0, wanted.uid):
        return False
    found = observe(path)
    return bool(found and found.uid != wanted.uid)


def _is_as_wanted(goal: Wanted) -> bool:
    path, wanted, only_kind = goal
    found = observe(path)
    if not wanted or not found or found is HIDDEN:
        return wanted is found or found is HIDDEN
    if stat.S_IFMT(found.mode) != stat.S_IFMT(wanted.mode):
        return False
    if only_kind:
        return True
    is_ours = user_id() in (0, found.uid)  # only its owner can set a file's mode and time
    if is_ours and (found.mode != wanted.mode or not (is_folder(found) or found.mtime == wanted.mtime)):
        return False
    if not found.is_file:
        return found.target == wanted.target
    if found.inode == wanted.inode and wanted.digest == NO_DIGEST:  # the very file, kept by a link
        return found.size >= wanted.size
    return found.size == wanted.size and (
        wanted.digest == NO_DIGEST or digest_at(path, found.size) in (wanted.digest, NO_DIGEST)
    )
