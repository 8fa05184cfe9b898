"""What was asked and what ran, in a private SQLite file that several terminals share."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple, TypeVar

from ai_cli import locations
from ai_cli.errors import AiCliError, UsageError, describe

# Migration n brings version n to version n + 1. A released one never changes.
_MIGRATIONS = (
    """CREATE TABLE history (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, folder TEXT NOT NULL, line TEXT NOT NULL,
        command TEXT NOT NULL, source TEXT NOT NULL, status INTEGER)""",
)
# The casts keep the bytes of a name that isn't UTF-8.
_INSERT = """INSERT INTO history (time, folder, line, command, source, status)
    VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), ?, ?)"""
_TRIM = "DELETE FROM history WHERE id NOT IN (SELECT id FROM history ORDER BY time DESC, id DESC LIMIT ?)"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Result = TypeVar("Result")


class Item(NamedTuple):
    time: float
    folder: str
    line: str  # as typed
    command: str  # empty where there was none
    source: str
    status: int | None  # `None` where nothing ran


class History:
    def __init__(self, size: int, warn: Callable[[str], None]) -> None:
        self.path = os.path.join(locations.data_dir(), "history.db")
        self._size = size
        self._warn = warn

    def add(self, *items: Item) -> None:
        def insert(database: sqlite3.Connection) -> None:
            rows = [(item.time, *map(os.fsencode, item[1:4]), item.source, item.status) for item in items]
            database.executemany(_INSERT, rows)
            database.execute(_TRIM, (self._size,))

        if self._size:
            self._transact(insert)

    def items(self) -> list[Item]:
        """Oldest first."""
        query = f"SELECT {', '.join(Item._fields)} FROM history ORDER BY time, id"
        if not os.path.exists(self.path):
            return []
        return self._transact(lambda database: [Item(*row) for row in database.execute(query)])

    def clear(self) -> None:
        if os.path.exists(self.path):
            self._transact(lambda database: database.execute("DELETE FROM history"))

    def import_text(self, path: str) -> tuple[int, int]:
        """Takes in ai-cli-llm's file, a command a line. Returns how many it held, and how many fitted."""
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                commands = [line.strip() for line in file if line.strip()]
            when = os.path.getmtime(path)
        except OSError as error:
            raise UsageError(describe(error)) from error
        if any("\0" in command for command in commands):
            raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8")
        known = {item.command for item in self.items() if item.source == "imported"}
        self.add(
            *(Item(when, "", f"!{text}", text, "imported", None) for text in commands if text not in known)
        )
        kept = {item.command for item in self.items() if item.source == "imported"}
        return len(commands), sum(command in kept for command in commands)

    def _transact(self, work: Callable[[sqlite3.Connection], Result], may_start_anew: bool = True) -> Result:
        try:
            with self._transaction() as database:
                return work(database)
        except OSError as error:
            raise AiCliError(f"history is not kept: {describe(error)}") from error
        except sqlite3.Error as error:
            if may_start_anew and error.sqlite_errorcode & 0xFF in _DAMAGE:
                self._set_aside()
                return self._transact(work, may_start_anew=False)
            raise AiCliError(f"history is not kept: {self.path}: {error}") from error

    def _set_aside(self) -> None:
        aside = f"{self.path}.damaged-{time.time_ns()}"
        try:
            os.rename(self.path, aside)
        except OSError as error:
            raise AiCliError(f"the history is damaged, and can't be set aside: {describe(error)}") from error
        self._warn(f"the history was damaged, so a new one is begun; the old file is now {aside}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        locations.make_private(os.path.dirname(self.path))
        os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        with closing(sqlite3.connect(self.path, timeout=10, isolation_level=None)) as database:
            database.text_factory = os.fsdecode
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > len(_MIGRATIONS):
                raise AiCliError(f"history is not kept: {self.path} is from a newer ai-cli")
            for number, migration in enumerate(_MIGRATIONS[version:], version + 1):
                database.execute(migration)
                database.execute(f"PRAGMA user_version = {number}")
            yield database
            database.execute("COMMIT")
