import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from driving import cli

from ai_cli.core.errors import AiCliError
from ai_cli.storage.history import History, Item


def item(number):
    return Item(number, "/", f"line {number}'; --", "true", "pattern", 0)


def test_it_is_bounded_and_private():
    history = History(3, pytest.fail)
    for number in range(5):
        history.add(item(number))
    assert history.items() == [item(2), item(3), item(4)]
    assert stat.S_IMODE(os.stat(history.path).st_mode) == 0o600


def test_several_writers_lose_nothing():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: History(100, pytest.fail).add(item(number)), range(40)))
    assert len(History(100, pytest.fail).items()) == 40


def test_a_damaged_file_is_set_aside_and_work_goes_on(home):
    (home / "ai-cli").mkdir()
    (home / "ai-cli/history.db").write_text("not a database, but someone's bytes")
    done = cli("--yes", "!true")
    assert (done.returncode, done.stderr.count("history was damaged")) == (0, 1)
    assert [path.read_text()[:5] for path in home.rglob("history.db.damaged-*")] == ["not a"]
    assert "!true" in cli("--history").stdout


def test_a_newer_file_is_left_alone():
    history = History(5, pytest.fail)
    history.add(item(1))
    sqlite3.connect(history.path).execute("PRAGMA user_version = 99").connection.close()
    before = Path(history.path).read_bytes()
    with pytest.raises(AiCliError, match="newer"):
        history.add(item(2))
    assert Path(history.path).read_bytes() == before


def test_importing_twice_and_clearing(home):
    Path("ai_cli_history.txt").write_bytes(b"\xef\xbb\xbfls -la\r\n\r\nmkdir hush\r\nls -la\r\n")
    for _ in range(2):
        assert "Imported 3 commands." in cli("--import-history", "ai_cli_history.txt").stderr
    assert [found.command for found in History(5, pytest.fail).items()] == ["ls -la", "mkdir hush", "ls -la"]
    cli("--clear-history")
    assert cli("--history").stdout == ""
    assert b"hush" not in (home / "ai-cli/history.db").read_bytes()


def test_an_import_that_does_not_fit_says_so():
    Path("old").write_text("a\nb\nc\n")
    assert "2 commands of 3" in cli("--import-history", "old", env={"HISTORY_SIZE": "2"}).stderr
