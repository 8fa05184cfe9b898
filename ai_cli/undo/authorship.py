"""Tells a watched command's changes from those that other programs make while it runs.

Each file that the command changes is claimed, by its inode, in the state in which the command left it.
Found in another state, or unclaimed under a name that the command has used, it is someone else's work.
The claims are logged as they are made, so that they still count after the watcher has been killed.
"""

import json
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ai_cli.core.paths import folders_above, is_within
from ai_cli.undo.databases import files_with
from ai_cli.undo.state import (
    CHANGED_BY_OTHERS,
    CHANGED_BY_SERVER,
    HIDDEN,
    MAY_HOLD_OTHERS_DATA,
    FileState,
    Inode,
    is_folder,
)

LOG = "claims"


class Claim(NamedTuple):
    """The state in which the command left a file. `None` matches anything: it may still be changing."""

    size: int | None = None
    mtime: int | None = None
    mode: int | None = None

    @classmethod
    def of(cls, state: FileState) -> "Claim":
        return (
            cls(state.size, state.mtime, state.mode) if state.is_file else cls(mode=stat.S_IFMT(state.mode))
        )

    def fits(self, state: FileState) -> bool:
        size, mtime, mode = self
        found_mode = state.mode if state.is_file else stat.S_IFMT(state.mode)
        return size in (None, state.size) and mtime in (None, state.mtime) and mode in (None, found_mode)


_LOST = Claim(size=-1)  # fits nothing


class Authorship:
    def __init__(self) -> None:
        self._claims: dict[Inode, Claim] = {}
        self._disputed: dict[str, FileState] = {}  # CHANGED_BY_OTHERS or CHANGED_BY_SERVER
        self._names: dict[str, bool] = {}  # that the command has used, and whether it left a file there
        self._made_folders: set[str] = set()
        self._moved_folders: set[str] = set()
        self._log: int | None = None
        self._started = 0
        self._was_cut_off = False
        self._destroyed: int | None = (
            None  # the time of the oldest of others' writes that the command destroyed
        )

    @classmethod
    def logged_in(cls, folder: str) -> "Authorship":
        authorship = cls()
        with suppress(OSError):
            authorship._log = os.open(f"{folder}/{LOG}", os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600)
            authorship._started = os.fstat(authorship._log).st_ctime_ns
        return authorship

    @classmethod
    def read(cls, folders: Iterable[str]) -> "Authorship | None":
        """Rebuilds it from the logs of runs that were cut off. Returns `None` if one of them has no log."""
        authorship = cls()
        authorship._was_cut_off = True
        for folder in folders:
            if not os.path.exists(f"{folder}/{LOG}"):
                return None
            for kind, *values in _lines(folder):
                if kind == "disputed":
                    authorship._disputed[values[0]] = CHANGED_BY_OTHERS
                elif kind == "destroyed":
                    authorship._destroyed = values[0]
                elif kind == "gone":
                    authorship._claims.pop((values[0], values[1]), None)
                elif kind == "claim":
                    authorship._claims[values[0], values[1]] = Claim(*values[2:])
                else:  # with no close to come, what still held it open was not the command
                    authorship._claims[values[0], values[1]] = Claim() if values[3] > 0 else _LOST
        return authorship

    def check(self, path: str, state: FileState | None) -> None:
        """Notes whether someone else has been at `path`, which the command is about to change."""
        if not state or state is HIDDEN or is_folder(state):
            return
        claim = self._claims.get(state.inode)
        if not claim.fits(state) if claim else self._is_intruder(path, state):
            self.lose(state.inode, path)

    def adopt(self, path: str, state: FileState, is_open: bool) -> None:
        """Checks a file, and claims it and its name as they are."""
        self.check(path, state)
        if not is_open:
            self.claim(state.inode, Claim.of(state))
        self._names[path] = True

    def has_used(self, path: str) -> bool:
        return path in self._names

    def claim(self, inode: Inode, claim: Claim, is_new: bool = False) -> None:
        if is_new or self._claims.get(inode) not in (claim, _LOST):
            self._claims[inode] = claim
            self._write("claim", *inode, *claim)

    def claim_open(self, inode: Inode, watch: int, closes_to_come: int) -> None:
        """Claims a file that the command has open, and may write unseen."""
        if self._claims.get(inode) != _LOST:
            self._claims[inode] = Claim()
            self._write("open", *inode, watch, closes_to_come)

    def lose(self, inode: Inode, path: str) -> None:
        """Gives up the claim on a file that another program has written too."""
        self.claim(inode, _LOST)
        self.dispute(path)

    def dispute(self, path: str, mark: FileState = CHANGED_BY_OTHERS) -> None:
        if path and path not in self._disputed:
            self._disputed[path] = mark
            self._write("disputed", path)

    def created(self, path: str, state: FileState) -> None:
        if is_folder(state):
            self._made_folders.add(path)
        self._names[path] = not is_folder(state)

    def destroying(self, path: str, state: FileState) -> None:
        """Notes that the command is about to destroy a file.

        If it holds another program's bytes, whatever the command has written since may hold them.
        """
        is_theirs = self._claims.get(state.inode) == _LOST and len(files_with(path)) == 1
        if is_theirs and (self._destroyed is None or state.mtime < self._destroyed):
            self._destroyed = state.mtime
            self._write("destroyed", state.mtime)

    def removed(self, path: str, state: FileState) -> None:
        self._names[path] = False
        self.drop_claim(state)

    def drop_claim(self, state: FileState) -> None:
        """Drops the claim on a file that has lost its last name, since its inode may be reused."""
        if state.links == 1 and self._claims.pop(state.inode, None) is not None:
            self._write("gone", *state.inode)

    def moved(self, moves: dict[str, str], is_of_folders: bool) -> None:
        """Records renames. `moves` maps each source to its destination; an exchange has two."""
        self._names |= dict.fromkeys(moves, False) | dict.fromkeys(moves.values(), not is_of_folders)
        if is_of_folders:
            self._moved_folders.update(moves, moves.values())
            for path, mark in list(self._disputed.items()):
                for source in (source for source in moves if is_within(path, source)):
                    self.dispute(moves[source] + path[len(source) :], mark)

    def mark_of(self, path: str, state: FileState | None) -> FileState | None:
        """A mark, where what is now at a path of the journal is not the command's work."""
        if mark := self._disputed.get(path):
            return mark
        if not state:
            was_deleted = self._names.get(path) and self._moved_folders.isdisjoint(folders_above([path]))
            return CHANGED_BY_OTHERS if was_deleted else None
        if state is HIDDEN or is_folder(state):
            return None
        if claim := self._claims.get(state.inode):
            if not claim.fits(state):
                return CHANGED_BY_OTHERS
            is_derived = self._destroyed is not None and state.size and state.ctime >= self._destroyed
            return MAY_HOLD_OTHERS_DATA if is_derived and state.is_file else None
        # A kill can come between a file's creation and its claim, but before anything is written to it.
        return None if self._was_cut_off and not (state.is_file and state.size) else CHANGED_BY_OTHERS

    def dispute_servers_work(self, paths: Iterable[str]) -> None:
        for path in paths:
            self.dispute(path, CHANGED_BY_SERVER)

    def close_log(self) -> None:
        if self._log is not None:
            os.close(self._log)
        self._log = None

    def _is_intruder(self, path: str, state: FileState) -> bool:
        above = folders_above([path]) if self._made_folders or self._moved_folders else set()
        if not above.isdisjoint(self._moved_folders):  # where the names now mean other files
            return state.ctime > self._started
        return path in self._names or not above.isdisjoint(self._made_folders)

    def _write(self, *line: object) -> None:
        if self._log is None:
            return
        data = json.dumps(line).encode() + b"\n"
        with suppress(OSError):
            if os.write(self._log, data) == len(data):
                return
        os.ftruncate(self._log, 0)  # a log with a gap would claim too much; an empty one claims nothing
        self.close_log()


def count_last_closes(folder: str, closes: dict[int, int]) -> None:
    """Completes a killed watcher's log with the `closes` that it never read, counted by watch."""
    last = {
        (values[0], values[1]): (kind, values)
        for kind, *values in _lines(folder)
        if kind in ("claim", "open", "gone")
    }
    authorship = Authorship.logged_in(folder)
    for inode, (kind, values) in last.items():
        if kind == "open":
            authorship.claim(inode, _LOST if closes.get(values[2], 0) > values[3] else Claim())
    authorship.close_log()


def _lines(folder: str) -> list[list[Any]]:
    with open(f"{folder}/{LOG}", "rb") as log:
        try:
            return [json.loads(line) for line in log if line.endswith(b"\n")]
        except ValueError:
            return []
