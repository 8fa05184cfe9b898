"""Saves the targets that a command is foreseen to change, for when its run can't be watched."""

import os
from collections.abc import Iterator
from enum import IntEnum

from ai_cli.core.portable import user_id
from ai_cli.core.records import Act, Effects
from ai_cli.undo.recorder import END, Recorder
from ai_cli.undo.state import (
    HIDDEN,
    WHOLE_DIGEST_LIMIT,
    FileState,
    is_folder,
    names_in,
    observe,
    seeing_into_closed_folders,
)

# A link changes a file's ctime and link count, which `find` may be about to test; these don't.
_PLAIN_REMOVERS = {"rm", "rmdir", "unlink", "sudo", "cd"}


class Need(IntEnum):
    """How much of a path must be saved."""

    ATTRIBUTES = 1
    LENGTH = 2
    ALL = 3


class Snapshot:
    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._paths: dict[str, tuple[Need, FileState | None]] = {}
        self._trees: set[str] = set()
        for target in effects.targets:
            need = {Act.ATTRIBUTES: Need.ATTRIBUTES, Act.APPEND: Need.LENGTH}.get(target.act, Need.ALL)
            if effects.unforeseen:
                need = Need.ALL
            path = _first_missing(target.path)
            if target.tree and target.act is not Act.ATTRIBUTES:
                self._trees.add(path)
            for below, state in walk(path) if target.tree else [(path, observe(path))]:
                if not (state and target.act is Act.CREATE):
                    self._add(below, need if state else Need.ALL, state)
                elif below not in self._paths:
                    self._add(below, Need.ATTRIBUTES, state)

    @property
    def size(self) -> int:
        """The bytes that saving would take."""
        return sum(
            state.size
            for need, state in self._paths.values()
            if state and state.is_file
            if need is Need.ALL or (need is Need.LENGTH and state.size <= WHOLE_DIGEST_LIMIT)
        )

    def out_of_reach(self) -> list[str]:
        """Paths that this user could not save."""
        return [
            path
            for path, (need, state) in self._paths.items()
            if state is HIDDEN or (state and need is Need.ALL and not _can_read(path, state))
        ]

    def take(self, recorder: Recorder) -> None:
        effects = self._effects
        only_removes = (
            not effects.unforeseen
            and all(target.act is Act.DELETE for target in effects.targets)
            and _PLAIN_REMOVERS.issuperset(effects.programs)
        )
        unreadable = set(self.out_of_reach())
        # What lies in a folder comes before the folder, so that backwards the folder is made first.
        for path in sorted(self._paths.keys() - unreadable, reverse=True):
            need, state = self._paths[path]
            if need is Need.ALL:
                recorder.save_name(path, state, by_link=only_removes)
            elif need is Need.LENGTH:
                recorder.before_write(path, END)
            else:
                recorder.save_folder_time(path)
                recorder.before_attributes(path)
            recorder.commit()

    @seeing_into_closed_folders()
    def add_what_appeared(self, recorder: Recorder) -> None:
        """After the run: all that is new in a saved tree, or in a folder that the command made."""
        made = {path for path, (_, state) in self._paths.items() if not is_folder(state)}
        known = set(self._paths)
        for top in sorted(made | self._trees):
            for path, state in walk(top):
                if state and path not in known:
                    known.add(path)
                    recorder.save_absence(path)
        recorder.commit()

    def _add(self, path: str, need: Need, state: FileState | None) -> None:
        earlier, _ = self._paths.get(path, (need, None))
        self._paths[path] = max(need, earlier), state


def walk(top: str) -> Iterator[tuple[str, FileState | None]]:
    """`top` and all below it, each folder before what it holds. Symlinks are not followed."""
    pending = [top]
    while pending:
        path = pending.pop()
        state = observe(path)
        yield path, state
        if is_folder(state):
            pending += [f"{path.rstrip('/')}/{name}" for name in names_in(path)]


def _first_missing(path: str) -> str:
    """Where folders above `path` are yet to be made, the topmost of them stands for it."""
    parent = os.path.dirname(path)
    while parent != path and not is_folder(state := observe(parent)) and state is not HIDDEN:
        path, parent = parent, os.path.dirname(parent)
    return path


def _can_read(path: str, state: FileState) -> bool:
    if is_folder(state):
        return os.access(path, os.R_OK | os.X_OK)
    return not state.is_file or state.uid == user_id() or os.access(path, os.R_OK)
