"""Reads the journals of a transaction's steps as one."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from ai_cli.core.paths import folders_above, is_within
from ai_cli.undo.journal import Op, Record
from ai_cli.undo.state import CHANGED_BY_OTHERS, FileState, Inode, alike, is_disputed

States = dict[str, FileState | None]


class Contents(NamedTuple):
    steps: dict[int, Record]  # the changes still to be taken back, by their place in the journal
    left: States
    gaps: list[str]
    length: int  # the number of all its records
    begun: list[int]  # steps in the middle of which an undo was stopped
    doubts: dict[int, str]  # why a step's change may be someone else's
    cut_off: tuple[str, ...] = ()  # the folders of the entry or the parts that aren't sealed
    relinked: Mapping[Inode, str] = {}  # a name that each hard-linked file has got back from an earlier undo

    @property
    def sealed(self) -> bool:
        return not self.cut_off


def join(parts: dict[str, Contents]) -> Contents:
    """Merges the steps' journals. `parts` maps each one's relative folder to its contents, oldest first."""
    steps: dict[int, Record] = {}
    doubts: dict[int, str] = {}
    left, length = _Left(), 0
    for folder, part in parts.items():
        for index, record in part.steps.items():
            left.follow(record)
            backup = f"{folder}/{record.other}"
            steps[length + index] = record._replace(other=backup) if record.backup else record
        # A twin is named relative to its entry, and a file by its absolute path.
        left.add({os.path.join(folder, name): state for name, state in part.left.items()})
        doubts |= {length + index: reason for index, reason in part.doubts.items()}
        length += part.length
    gaps = [gap for part in parts.values() for gap in part.gaps]
    cut_off = tuple(folder for part in parts.values() for folder in part.cut_off)
    return Contents(steps, left.states, gaps, length, [], doubts, cut_off)


class _Left:
    """How the parts so far have left each path."""

    def __init__(self) -> None:
        self.states: States = {}
        self._folders: set[str] = set()  # those with a known path below them, and perhaps more
        self._met: set[Inode] = set()  # in this part, perhaps by another name

    def follow(self, record: Record) -> None:
        path = record.path
        if record.op is Op.FOLDER_TIME:
            return
        was, found = self.states.pop(path, record.state), record.state
        if is_disputed(was):
            self.states[path] = was
        elif not (alike(was, found) or (found and found.inode in self._met)):
            self.states[path] = CHANGED_BY_OTHERS
        if found and found.is_shared:
            self._met.add(found.inode)
        if record.op is Op.MOVED:  # `Rewind` swaps the two ends
            there, back = self._take(path, record.other), self._take(record.other, path)
            self._put(there | back)

    def add(self, later: States) -> None:
        self._met.clear()
        files = {state.inode: state for state in later.values() if state and state.is_file}
        if any(state.is_shared for state in files.values()):
            for name, state in self.states.items():
                self.states[name] = state and files.get(state.inode, state)
        self._put({n: s for n, s in later.items() if not is_disputed(self.states.get(n))})

    def _take(self, top: str, renamed: str) -> States:
        names = [name for name in self.states if is_within(name, top)] if top in self._folders else [top]
        return {renamed + name[len(top) :]: self.states.pop(name) for name in names if name in self.states}

    def _put(self, states: States) -> None:
        self.states |= states
        self._folders |= folders_above(name for name in states if os.path.isabs(name))
