"""What was lately asked in each folder and how it went, for follow-ups and for a model's prompt."""

import os
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.safety.masking import is_everyday, mask, secrets_in

if TYPE_CHECKING:
    import sqlite3

    from ai_cli.storage.database import Database

KEPT = 8  # for each folder
DAYS = 30
_ANSWER_SECONDS = 600  # for which the next request is taken as the answer to a model's question
_LONGEST = 8000  # characters; a longer command is a script, which no prompt has room for

_MIGRATIONS = (
    """CREATE TABLE exchanges (
        id INTEGER PRIMARY KEY, session TEXT NOT NULL, folder TEXT NOT NULL, time REAL NOT NULL,
        request TEXT NOT NULL, command TEXT NOT NULL, source TEXT NOT NULL, said TEXT NOT NULL,
        status INTEGER, follows INTEGER NOT NULL)""",
)
_INSERT = """INSERT INTO exchanges (session, folder, request, command, said, source, status, follows, time)
    VALUES (?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT), ?, ?, ?, ?)"""
_TRIM = """DELETE FROM exchanges WHERE time < ?1 OR (folder = CAST(?2 AS TEXT) AND id NOT IN (
    SELECT id FROM exchanges WHERE folder = CAST(?2 AS TEXT) ORDER BY id DESC LIMIT ?3))"""
_SELECT = """SELECT request, command, source, said, status, follows, time FROM exchanges
    WHERE folder = CAST(? AS TEXT) AND session != ? AND time >= ? ORDER BY id"""
_DELETE = "DELETE FROM exchanges WHERE ?1 IS NULL OR folder = CAST(?1 AS TEXT)"

Warn = Callable[[str], None]


class Exchange(NamedTuple):
    """A request and what came of it. What a command printed is never part of it."""

    request: str
    command: str = ""
    source: str = ""
    said: str = ""  # a model's question, or its answer in words
    status: int | None = None  # `None` where nothing ran
    follows: bool = False  # it continues the exchange before it
    time: float = 0

    @property
    def is_unanswered_follow_up(self) -> bool:
        return self.follows and not (self.command or self.said)

    @property
    def awaits_answer(self) -> bool:
        return not self.command and self.said.endswith("?") and time.time() - self.time < _ANSWER_SECONDS


Thread = tuple[Exchange, ...]  # oldest first


def last_thread(exchanges: Sequence[Exchange]) -> tuple[Exchange, ...]:
    """The last request that stands on its own, and its follow-ups."""
    start = max((index for index, exchange in enumerate(exchanges) if not exchange.follows), default=0)
    return tuple(exchanges[start:])


class Context:
    """Recent exchanges: this session's in memory as typed, and all on disk with secrets masked."""

    def __init__(self, session: str, lasts: bool) -> None:
        """Unless it `lasts`, the file is only read."""
        self.secrets: set[str] = set()  # that were typed in this session
        self._session = session
        self._lasts = lasts
        self._own: dict[str, list[Exchange]] = {}
        self._cleared: set[str | None] = set()  # folders whose stored context this session passes over

    def learn(self, secrets: Sequence[str]) -> None:
        """Keeps these to be masked in later lines too, unless that would garble them."""
        self.secrets.update(secret for secret in secrets if not is_everyday(secret))

    def recent(self, folder: str, warn: Warn) -> tuple[Exchange, ...]:
        """A folder's exchanges, oldest first.

        This session's come last, so a follow-up amends one of its own.
        """
        rows = []
        try:
            if self._cleared.isdisjoint((None, folder)):
                rows = _database(warn).query(_SELECT, os.fsencode(folder), self._session, _oldest())
        except AiCliError as error:
            self._give_up(error, warn)
        return (*(Exchange(*row) for row in rows), *self._own.get(folder, ()))[-KEPT:]

    def add(self, folder: str, exchanges: Sequence[Exchange], keys: Sequence[str], warn: Warn) -> None:
        """Stores exchanges. `keys` are further secrets to mask, which may not look like any."""
        exchanges = [_bounded(exchange)._replace(time=time.time()) for exchange in exchanges]
        self._own[folder] = [*self._own.get(folder, ()), *exchanges][-KEPT:]
        if not self._lasts:
            return
        found = secrets_in(*(text for each in exchanges for text in each[:2]))
        self.learn(found)
        known = [*keys, *found, *self.secrets]

        def insert(database: "sqlite3.Connection") -> None:
            for each in exchanges:
                texts = (os.fsencode(mask(text, known)) for text in (each.request, each.command, each.said))
                facts = each.source, each.status, each.follows, each.time
                database.execute(_INSERT, (self._session, os.fsencode(folder), *texts, *facts))
            database.execute(_TRIM, (_oldest(), os.fsencode(folder), KEPT))

        try:
            _database(warn).transact(insert)
        except AiCliError as error:
            self._give_up(error, warn)

    def clear(self, folder: str | None, warn: Warn, on_disk: bool = True) -> None:
        """Forgets one folder's context, or every folder's."""
        self._cleared.add(folder)
        self._own = {name: own for name, own in self._own.items() if folder not in (None, name)}
        if on_disk:
            _database(warn).query(_DELETE, folder and os.fsencode(folder))

    def _give_up(self, error: AiCliError, warn: Warn) -> None:
        self._lasts = False
        self._cleared.add(None)
        warn(str(error))


def _database(warn: Warn) -> "Database":
    from ai_cli.storage.database import Database

    return Database("context", _MIGRATIONS, warn, syncs=False)


def _bounded(exchange: Exchange) -> Exchange:
    """A command is kept whole or not at all, since a part of one could be taken for the whole."""
    if len(exchange.command) <= _LONGEST and len(exchange.request) <= _LONGEST:
        return exchange
    return exchange._replace(request="(a long script)", command="", follows=False)


def _oldest() -> float:
    return time.time() - DAYS * 24 * 3600
