"""The stores of context and usage."""

import os
import sqlite3
import stat
import time
from contextlib import closing

import pytest

from ai_cli.storage import context
from ai_cli.storage.context import Context, Exchange
from ai_cli.storage.usage import Spent, Usage

CONTEXT_VERSION_1 = """
CREATE TABLE exchanges (id INTEGER PRIMARY KEY, session TEXT NOT NULL, folder TEXT NOT NULL,
    time REAL NOT NULL, request TEXT NOT NULL, command TEXT NOT NULL, source TEXT NOT NULL,
    said TEXT NOT NULL,
    status INTEGER, follows INTEGER NOT NULL);
INSERT INTO exchanges VALUES (1, 'then', '/a', 9e9, 'list', 'ls', 'pattern', '', 0, 0);
PRAGMA user_version = 1;
"""
USAGE_VERSION_1 = """
CREATE TABLE usage (day TEXT NOT NULL, model TEXT NOT NULL, replies INTEGER NOT NULL, prompt INTEGER NOT NULL,
    reply INTEGER NOT NULL, PRIMARY KEY (day, model));
INSERT INTO usage VALUES ('9999-01-01', 'm', 1, 20, 3), ('2001-01-01', 'm', 5, 5, 5);
PRAGMA user_version = 1;
"""


def keep(folder, *requests):
    Context("one", lasts=True).add(folder, [Exchange(request, "ls") for request in requests], (), pytest.fail)


def kept(folder):
    return [exchange.request for exchange in Context("two", lasts=True).recent(folder, pytest.fail)]


def write(home, name, script):
    (home / "ai-cli").mkdir(exist_ok=True)
    with closing(sqlite3.connect(home / "ai-cli" / name)) as database:
        database.executescript(script)


def test_it_is_bounded_for_each_folder_and_private(home):
    odd = os.fsdecode(b"/caf\xe9")
    keep(odd, odd)
    keep("/a", *"0123456789")
    assert (kept("/a"), kept(odd)) == (list("23456789"), [odd])
    assert stat.S_IMODE((home / "ai-cli/context.db").stat().st_mode) == 0o600


def test_it_expires(monkeypatch, home):
    keep("/a", "long ago")
    later = time.time() + (context.DAYS + 1) * 24 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert kept("/a") == []
    keep("/b", "today")
    assert b"long ago" not in (home / "ai-cli/context.db").read_bytes()


def test_clearing_leaves_nothing_in_the_file(home):
    keep("/a", "hush")
    keep("/b", "stays")
    Context("three", lasts=True).clear("/a", pytest.fail)
    assert (kept("/a"), kept("/b")) == ([], ["stays"])
    assert b"hush" not in (home / "ai-cli/context.db").read_bytes()
    Context("three", lasts=True).clear(None, pytest.fail)
    assert kept("/b") == []


def test_version_1_is_read(home):
    write(home, "context.db", CONTEXT_VERSION_1)
    write(home, "usage.db", USAGE_VERSION_1)
    assert Context("now", True).recent("/a", pytest.fail) == (
        Exchange("list", "ls", "pattern", "", 0, False, 9e9),
    )
    Usage(lasts=True).add("m", 2, (100, 10), pytest.fail)
    assert Usage(lasts=True).lately(pytest.fail) == {"m": Spent(3, 120, 13)}


def test_a_newer_file_is_told_of_once_and_the_session_goes_on(home):
    write(home, "context.db", "PRAGMA user_version = 99")
    told, own = [], Context("one", lasts=True)
    for request in ("a", "b"):
        own.add("/a", [Exchange(request)], (), told.append)
    assert [exchange.request for exchange in own.recent("/a", told.append)] == ["a", "b"]
    assert ["newer ai-cli" in line for line in told] == [True]
