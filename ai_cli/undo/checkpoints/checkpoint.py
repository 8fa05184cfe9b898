"""One project's files as they last were: their statuses, in SQLite, and their contents."""

import errno
import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from ai_cli.undo.checkpoints import contents
from ai_cli.undo.checkpoints.folder import CheckpointFolder
from ai_cli.undo.checkpoints.survey import Bounds, Listing, Survey, changed_at, listing, signature, stamp
from ai_cli.undo.journal import decode_state, encode_state
from ai_cli.undo.state import FileState, read_xattrs, state_of

MOST_SECONDS = 60
_COMMIT_SECONDS = 1  # so that a first checkpoint that is cut off goes on where it was
# `replaced` has what an open run is to be compared with, where a later update has changed `files`.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN;
CREATE TABLE folders (id INTEGER PRIMARY KEY, path BLOB UNIQUE, signature INTEGER);
CREATE TABLE files (
    folder INTEGER, name BLOB, stamp INTEGER, state BLOB, content INTEGER, PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX files_by_content ON files (content);
CREATE TABLE replaced (
    run TEXT, folder BLOB, name BLOB, stamp INTEGER, state BLOB, content INTEGER,
    PRIMARY KEY (run, folder, name)
) WITHOUT ROWID;
CREATE INDEX replaced_by_content ON replaced (content);
{contents.SCHEMA}
PRAGMA user_version = 1;
COMMIT;
"""
_DROP_UNUSED = """DELETE FROM contents WHERE id = :id AND NOT EXISTS (SELECT * FROM files WHERE content = :id)
    AND NOT EXISTS (SELECT * FROM replaced WHERE content = :id)"""
_DATALESS, _RECALLED = 0x40000000, 0x400000  # SF_DATALESS, FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Saved(NamedTuple):
    stamp: int | None  # none where the status may stay the same though the file changes
    encoded: bytes
    content: int | None

    @property
    def state(self) -> FileState:
        return decode_state(self.encoded)


class DamagedError(OSError):
    pass


@contextmanager
def opened(folder: CheckpointFolder) -> Iterator["Checkpoint"]:
    """The checkpoint, locked. A damaged one is emptied, so that the next try begins anew."""
    with folder.locked():
        try:
            with closing(sqlite3.connect(f"{folder.path}/index.db")) as database:
                database.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
                if database.execute("PRAGMA user_version").fetchone() == (0,):
                    database.executescript(_SCHEMA)
                yield Checkpoint(folder, database)
        except sqlite3.Error as error:
            if (code := error.sqlite_errorcode & 0xFF) in _DAMAGE:
                folder.empty()
                raise DamagedError(errno.EIO, "the checkpoint is damaged") from error
            raise OSError(errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO, str(error)) from error


class Checkpoint:
    def __init__(self, folder: CheckpointFolder, database: sqlite3.Connection) -> None:
        self.contents = contents.Contents(database, folder.path)
        self.runs = list(folder.runs())
        self._folder = folder
        self._database = database
        self._released: set[int | None] = set()  # contents that have lost a user

    def update(self, survey: Survey, tell_progress: Callable[[float], object]) -> None:
        """Saves the folders that have changed. Open runs keep what they began with."""
        self._forget_closed_runs()
        if missing := self.contents.missing():
            self._drop(missing)
        bounds, known = survey.bounds, self._signatures()
        stale = [*_changed(survey.signatures, known, bounds), *known.keys() - survey.signatures.keys()]
        if not (stale or self._released):
            return
        self._folder.relabel(bounds.root, max(self._folder.size, survey.size))  # in case we are killed
        started = committed = time.monotonic()
        for count, folder in enumerate(stale):
            is_there = folder in survey.signatures
            for share in self._update_folder(
                folder, listing(folder, bounds.root) if is_there else None, bounds
            ):
                tell_progress((count + share) / len(stale))
                if (now := time.monotonic()) > committed + _COMMIT_SECONDS:
                    self._database.commit()
                    committed = now
                if now > started + MOST_SECONDS:
                    raise OSError(errno.ETIMEDOUT, f"the checkpoint took more than {MOST_SECONDS} s")
        self._tidy(bounds.root)

    def changed_folders(self, run: str, signatures: dict[str, int], bounds: Bounds) -> list[str]:
        """Those of a scan that may differ from what `run` began with."""
        rows = self._database.execute("SELECT DISTINCT folder FROM replaced WHERE run = ?", (run,))
        replaced = {os.fsdecode(folder) for (folder,) in rows}
        return sorted({*_changed(signatures, self._signatures(), bounds), *replaced & signatures.keys()})

    def before(self, run: str, folder: str) -> dict[str, Saved]:
        """What was in a folder when `run` began."""
        query = "SELECT name, stamp, state, content FROM replaced WHERE run = ? AND folder = ?"
        replaced = self._database.execute(query, (run, os.fsencode(folder)))
        saved = self._files_in(folder) | {os.fsdecode(name): Saved(*rest) for name, *rest in replaced}
        return {name: each for name, each in saved.items() if each.encoded}

    def paths_holding(self, content: int) -> list[str]:
        query = "SELECT path, name FROM files JOIN folders ON folder = id WHERE content = ?"
        return [os.fsdecode(b"/".join(row)) for row in self._database.execute(query, (content,))]

    def forget(self, is_wanted: Callable[[str, FileState], bool], destroy: Callable[[str], None]) -> None:
        """Drops the contents of some files, also from open runs. `destroy` gets each that is a file."""
        query = """SELECT path, name, state, content FROM files JOIN folders ON folder = id
            UNION ALL SELECT folder, name, state, content FROM replaced"""
        wanted = {
            content
            for folder, name, state, content in self._database.execute(query)
            if content and is_wanted(os.fsdecode(folder + b"/" + name), decode_state(state))
        }
        if wanted:
            self._drop(wanted)
            for path in self.contents.paths_of(wanted):
                destroy(path)
            self._tidy(self._folder.root)

    def _drop(self, numbers: set[int]) -> None:
        """The files that held these contents are read again at the next update."""
        self._database.execute("UPDATE folders SET signature = NULL")
        for table in ("files", "replaced"):
            statement = f"UPDATE {table} SET stamp = NULL, content = NULL WHERE content = ?"
            self._database.executemany(statement, zip(numbers))
        self._database.executemany(_DROP_UNUSED, ({"id": number} for number in numbers))
        self._database.commit()

    def _update_folder(self, folder: str, found: Listing | None, bounds: Bounds) -> Iterator[float]:
        """Yields the share that is done, at points where all may be committed."""
        execute, key, old = self._database.execute, os.fsencode(folder), self._files_in(folder)
        upsert = "INSERT INTO folders VALUES (NULL, ?, NULL) ON CONFLICT DO UPDATE SET signature = NULL"
        execute(upsert, (key,))
        (number,) = execute("SELECT id FROM folders WHERE path = ?", (key,)).fetchone()
        is_sure = True
        for name in old.keys() - (found or {}).keys():
            self._set_aside(key, name, old[name])
            execute("DELETE FROM files WHERE folder = ? AND name = ?", (number, os.fsencode(name)))
        for count, (name, status) in enumerate((found or {}).items()):
            earlier, current = old.get(name), stamp(status, bounds.largest)
            if earlier and earlier.stamp == current:
                continue
            is_steady = _is_steady(status)
            is_sure &= is_steady
            state, content = self._read(f"{folder}/{name}", status, bounds.largest)
            self._set_aside(key, name, earlier)
            saved = current if is_steady else None, encode_state(state), content
            execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", (number, os.fsencode(name), *saved))
            if not count % 64 or status.st_size > 1 << 20:
                yield count / len(found or ())
        if found is None:
            execute("DELETE FROM folders WHERE id = ?", (number,))
        elif is_sure:
            execute(
                "UPDATE folders SET signature = ? WHERE id = ?", (_salted(signature(found), bounds), number)
            )

    def _read(self, path: str, status: os.stat_result, largest: int) -> tuple[FileState, int | None]:
        state, content = state_of(status), None
        size, digest = state.size, state.digest
        if stat.S_ISLNK(state.mode):
            with suppress(OSError):
                state = state._replace(target=os.readlink(path))
        elif (
            state.is_file
            and size <= largest
            and _is_local(status)
            and (added := self.contents.add(path, state))
        ):
            content, size, digest = added
        # With no ctime, it is never taken for unchanged without a look at its bytes.
        return state._replace(size=size, ctime=0, digest=digest, xattrs=read_xattrs(path)), content

    def _set_aside(self, folder: bytes, name: str, earlier: Saved | None) -> None:
        if earlier:
            self._released.add(earlier.content)
        for run in self.runs:
            row = run, folder, os.fsencode(name), *(earlier or (None, b"", None))
            self._database.execute("INSERT OR IGNORE INTO replaced VALUES (?, ?, ?, ?, ?, ?)", row)

    def _forget_closed_runs(self) -> None:
        closed = f"FROM replaced WHERE run NOT IN ({', '.join('?' * len(self.runs))})"
        rows = self._database.execute(f"SELECT content {closed}", self.runs)
        self._released.update(content for (content,) in rows)
        if self._released:
            self._database.execute(f"DELETE {closed}", self.runs)

    def _tidy(self, root: str) -> None:
        self._database.executemany(_DROP_UNUSED, ({"id": number} for number in self._released))
        self._database.commit()
        self._released.clear()
        self._folder.relabel(root, self.contents.sweep() + os.path.getsize(f"{self._folder.path}/index.db"))

    def _signatures(self) -> dict[str, int | None]:
        rows = self._database.execute("SELECT path, signature FROM folders")
        return {os.fsdecode(path): known for path, known in rows}

    def _files_in(self, folder: str) -> dict[str, Saved]:
        query = "SELECT name, stamp, state, content FROM files JOIN folders ON folder = id WHERE path = ?"
        rows = self._database.execute(query, (os.fsencode(folder),))
        return {os.fsdecode(name): Saved(*rest) for name, *rest in rows}


def _changed(signatures: dict[str, int], known: dict[str, int | None], bounds: Bounds) -> list[str]:
    return [folder for folder, found in signatures.items() if known.get(folder) != _salted(found, bounds)]


def _salted(found: int, bounds: Bounds) -> int:
    return found ^ bounds.largest


def _is_steady(status: os.stat_result) -> bool:
    """Whether the clock that stamps files has ticked since its last change, so that the next will show."""
    changed = changed_at(status)
    tick = 20_000_000 if changed % 10_000_000 else 2_100_000_000  # FAT counts in twos of seconds
    return time.time_ns() - changed > tick


def _is_local(status: os.stat_result) -> bool:
    """Reading a file that iCloud or OneDrive keeps elsewhere would download it."""
    return not (
        getattr(status, "st_flags", 0) & _DATALESS or getattr(status, "st_file_attributes", 0) & _RECALLED
    )
