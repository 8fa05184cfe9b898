"""A private SQLite file that several terminals share, with numbered migrations."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from ai_cli.core import locations
from ai_cli.core.errors import AiCliError, describe

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)

Result = TypeVar("Result")


class Database:
    """Migration n brings version n to version n + 1. A released one never changes.

    Text goes in as bytes through `CAST(? AS TEXT)`, which keeps a name that isn't UTF-8.
    """

    def __init__(
        self, name: str, migrations: Sequence[str], warn: Callable[[str], None], syncs: bool = True
    ) -> None:
        """Unless it `syncs`, a write doesn't wait for the disk, and a power cut may cost all its rows."""
        self.path = os.path.join(locations.data_dir(), f"{name}.db")
        self._name = name
        self._migrations = migrations
        self._warn = warn
        self._syncs = syncs

    def query(self, statement: str, *values: object) -> list[Any]:
        """Runs a statement and returns its rows. It doesn't create a missing database."""
        if not os.path.exists(self.path):
            return []
        return self.transact(lambda database: database.execute(statement, values).fetchall())

    def transact(self, work: Callable[[sqlite3.Connection], Result], may_start_anew: bool = True) -> Result:
        try:
            with self._transaction() as database:
                return work(database)
        except OSError as error:
            raise AiCliError(f"{self._name} is not kept: {describe(error)}") from error
        except sqlite3.Error as error:
            if may_start_anew and error.sqlite_errorcode & 0xFF in _DAMAGE:
                self._set_aside()
                return self.transact(work, may_start_anew=False)
            raise AiCliError(f"{self._name} is not kept: {self.path}: {error}") from error

    def _set_aside(self) -> None:
        aside, damaged = f"{self.path}.damaged-{time.time_ns()}", f"the {self._name}"
        try:
            os.rename(self.path, aside)
        except OSError as error:
            raise AiCliError(f"{damaged} is damaged, and can't be set aside: {describe(error)}") from error
        self._warn(f"{damaged} was damaged, so a new one was started; the old file is now {aside}")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        locations.make_private(os.path.dirname(self.path))
        os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        with closing(sqlite3.connect(self.path, timeout=10, isolation_level=None)) as database:
            database.text_factory = os.fsdecode
            database.execute("PRAGMA secure_delete = ON")
            database.execute(f"PRAGMA synchronous = {'NORMAL' if self._syncs else 'OFF'}")
            database.execute("BEGIN IMMEDIATE")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > len(self._migrations):
                raise AiCliError(f"{self._name} is not kept: {self.path} is from a newer ai-cli")
            for number, migration in enumerate(self._migrations[version:], version + 1):
                database.execute(migration)
                database.execute(f"PRAGMA user_version = {number}")
            yield database
            database.execute("COMMIT")
