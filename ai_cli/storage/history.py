"""What was asked and what ran, with its secrets masked."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ai_cli.core.errors import UsageError, describe
from ai_cli.safety.masking import mask, mask_together
from ai_cli.storage import failures
from ai_cli.storage.database import Database

_MIGRATIONS = (
    """CREATE TABLE history (
        id INTEGER PRIMARY KEY, time REAL NOT NULL, folder TEXT NOT NULL, line TEXT NOT NULL,
        command TEXT NOT NULL, source TEXT NOT NULL, status INTEGER)""",
)
_INSERT = """INSERT INTO history (time, folder, line, command, source, status)
    VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), ?, ?)"""
_TRIM = """DELETE FROM history WHERE id IN (
    SELECT id FROM history ORDER BY time, id LIMIT max(0, (SELECT count(*) FROM history) - ?))"""


class Item(NamedTuple):
    time: float
    folder: str
    line: str  # as typed
    command: str  # empty where there was none
    source: str
    status: int | None  # `None` where nothing ran


class History:
    def __init__(self, size: int, warn: Callable[[str], None]) -> None:
        self._database = Database("history", _MIGRATIONS, warn)
        self._size = size
        self.path = self._database.path

    def add(self, *items: Item, keys: Sequence[str] = ()) -> None:
        """Stores items. `keys` are further secrets to mask, which may not look like any."""
        items = tuple(_masked(item, keys) for item in items)

        def insert(database: sqlite3.Connection) -> None:
            rows = [(item.time, *map(os.fsencode, item[1:4]), item.source, item.status) for item in items]
            database.executemany(_INSERT, rows)
            database.execute(_TRIM, (self._size,))

        if self._size:
            self._database.transact(insert)

    def items(self) -> list[Item]:
        """All items, oldest first."""
        query = f"SELECT {', '.join(Item._fields)} FROM history ORDER BY time, id"
        return [Item(*row) for row in self._database.query(query)]

    def clear(self) -> None:
        self._database.query("DELETE FROM history")
        failures.forget()

    def import_text(self, path: str) -> tuple[int, int]:
        """Takes in ai-cli-llm's file, a command a line. Returns how many it held, and how many fitted."""
        try:
            with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
                commands = [mask(line.strip()) for line in file if line.strip()]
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


def _masked(item: Item, keys: Sequence[str]) -> Item:
    line, command = mask_together(item.line, item.command, known=keys)
    return item._replace(line=line, command=command)
