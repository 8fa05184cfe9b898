"""Saves the targets that a command is foreseen to change, for when its run can't be watched."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum

from ai_cli.core.paths import folders_above
from ai_cli.core.portable import user_id
from ai_cli.core.records import Act, Effects
from ai_cli.core.spelling import Spellings, folded
from ai_cli.undo.checkpoints.survey import Bounds
from ai_cli.undo.recorder import END, Recorder
from ai_cli.undo.selection import is_among
from ai_cli.undo.state import (
    HIDDEN,
    WHOLE_DIGEST_LIMIT,
    FileState,
    is_folder,
    names_in,
    observe,
)

# A link changes a file's ctime and link count, which `find` may be about to test; these don't.
_PLAIN_REMOVERS = {"rm", "rmdir", "unlink", "sudo", "cd"}
# These move a file by renaming it, where it stays on its file system.
_PLAIN_MOVERS = {"mv", "mkdir", "find", "xargs", "Move-Item", "Rename-Item", "New-Item"}


class Need(IntEnum):
    """How much of a path must be saved."""

    ATTRIBUTES = 1
    LENGTH = 2
    ALL = 3


class Snapshot:
    """Leaves out what the checkpoints of `projects` hold, and the content of what is only renamed."""

    def __init__(self, effects: Effects, projects: Sequence[Bounds] = ()) -> None:
        moves = _plain_moves(effects)
        self.moves = {source: moves[source] for source in moves if _is_rename(source, moves[source])}
        self._leaving = moves.keys() - self.moves.keys()  # for another file system, by a copy and a removal
        self.trees: set[str] = set()
        self._effects = effects
        self._paths: dict[str, tuple[Need, FileState | None]] = {}
        spellings = Spellings()
        moved = {*self.moves, *(path for path in self.moves.values() if not observe(path))}
        for target in (target for target in effects.targets if target.path not in moved):
            need = {Act.ATTRIBUTES: Need.ATTRIBUTES, Act.APPEND: Need.LENGTH}.get(target.act, Need.ALL)
            if effects.unforeseen:
                need = Need.ALL
            path = _first_missing(spellings.stored(target.path))
            if target.tree and target.act is not Act.ATTRIBUTES:
                self.trees.add(path)
            for below, state in walk(path) if target.tree else [(path, observe(path))]:
                if any(bounds.holds(below, state) for bounds in projects):
                    continue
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

    def take(self, recorder: Recorder, tell_progress: Callable[[float], object]) -> None:
        effects = self._effects
        only_removes = (
            not effects.unforeseen
            and all(target.act is Act.DELETE for target in effects.targets)
            and _PLAIN_REMOVERS.issuperset(effects.programs)
        )
        unreadable = set(self.out_of_reach())
        for folder in {os.path.dirname(end) for move in self.moves.items() for end in move}:
            recorder.save_folder_time(folder)
        recorder.commit()
        # What lies in a folder comes before the folder, so that backwards the folder is made first.
        for count, path in enumerate(sorted(self._paths.keys() - unreadable, reverse=True)):
            tell_progress(count / len(self._paths))
            need, state = self._paths[path]
            if need is Need.ALL:
                recorder.save_name(path, state, by_link=only_removes or is_among(path, self._leaving))
            elif need is Need.LENGTH and state and state.is_file:
                recorder.before_write(path, END)
            else:
                recorder.save_folder_time(path)
                recorder.before_attributes(path)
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


def _plain_moves(effects: Effects) -> dict[str, str]:
    """Each source's destination, for moves whose two ends nothing else in the command touches."""
    if effects.unforeseen or not all(call.quiet or call.program in _PLAIN_MOVERS for call in effects.calls):
        return {}
    targets = set(effects.targets)
    uses = Counter(target.path for target in targets)
    sources = {target.path for target in targets if target.act is Act.MOVE}
    arrivals = Counter(target.source for target in targets)
    holding, trees = folders_above(uses), {target.path for target in targets if target.tree}
    moves = {}
    for destination, _, _, source in targets:
        if not source or source not in sources or arrivals[source] > 1 or _is_respelt(source, destination):
            continue
        ends = source, destination
        is_apart = all(uses[end] == 1 and end not in holding for end in ends)
        if is_apart and trees.isdisjoint(folders_above(ends)) and not is_folder(observe(destination)):
            moves[source] = destination
    return moves


def _is_rename(source: str, destination: str) -> bool:
    """By the folders, since on an overlay a file may have its layer's device."""
    one, other = (observe(os.path.dirname(_first_missing(end))) for end in (source, destination))
    return not (one and other and one.device != other.device)


def _is_respelt(source: str, destination: str) -> bool:
    return folded(source) == folded(destination) and bool(observe(destination))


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
