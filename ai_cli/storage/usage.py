"""The tokens that each model has been sent and has written: in this session, and day by day."""

import sqlite3
import time
from collections.abc import Callable
from typing import NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.storage.database import Database

DAYS = 30

_MIGRATIONS = (
    """CREATE TABLE usage (
        day TEXT NOT NULL, model TEXT NOT NULL, replies INTEGER NOT NULL, prompt INTEGER NOT NULL,
        reply INTEGER NOT NULL, PRIMARY KEY (day, model))""",
)
_ADD = """INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (day, model)
    DO UPDATE SET replies = replies + ?3, prompt = prompt + ?4, reply = reply + ?5"""
_TOTALS = "SELECT model, sum(replies), sum(prompt), sum(reply) FROM usage WHERE day > ? GROUP BY model"


class Spent(NamedTuple):
    replies: int = 0
    prompt: int = 0
    reply: int = 0


class Usage:
    def __init__(self, lasts: bool) -> None:
        self.this_session: dict[str, Spent] = {}
        self._lasts = lasts

    def add(self, model: str, replies: int, tokens: tuple[int, int], warn: Callable[[str], None]) -> None:
        spent = Spent(replies, *tokens)
        self.this_session[model] = Spent(*map(int.__add__, spent, self.this_session.get(model, Spent())))

        def insert(database: sqlite3.Connection) -> None:
            database.execute(_ADD, (_day(0), model, *spent))
            database.execute("DELETE FROM usage WHERE day <= ?", (_day(DAYS),))

        try:
            if self._lasts:
                Database("usage", _MIGRATIONS, warn).transact(insert)
        except AiCliError as error:
            self._lasts = False
            warn(str(error))

    def lately(self, warn: Callable[[str], None]) -> dict[str, Spent]:
        rows = Database("usage", _MIGRATIONS, warn).query(_TOTALS, _day(DAYS))
        return {model: Spent(*counts) for model, *counts in rows}


def _day(days_ago: int) -> str:
    return time.strftime("%F", time.localtime(time.time() - days_ago * 24 * 3600))
