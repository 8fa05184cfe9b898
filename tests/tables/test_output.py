"""The program on a terminal and in a pipe."""

import os
import signal
import subprocess

import pytest
from driving import PROGRAM
from querying import read, write
from terminal_driver import Terminal

BY_MONTH = "SELECT month(day), max(city) AS city, sum(n) FROM 'a.csv' GROUP BY 1 ORDER BY 1"
ENDLESS = "SELECT sum(n * range) FROM 'a.csv', range(100000000000)"
SALES = "day,city,n\n2026-03-04,Zürich,10\n2026-04-01,\x1b[2J,2.5\n"


@pytest.fixture(autouse=True)
def scratch(work, tmp_path, monkeypatch):
    """The folder for temporary files."""
    write("a.csv", SALES)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def test_a_terminal_gets_aligned_columns_with_bars_and_no_control_characters():
    with Terminal("query", BY_MONTH, columns=40) as terminal:
        assert terminal.status() == 0
        assert terminal.text.splitlines() == [
            "month(day)  city     sum(n)",
            "         3  Zürich     10.0  ██████████",
            "         4  \\x1b[2J     2.5  ██▌",
        ]


def test_long_text_is_cut_to_fit_and_a_change_says_what_it_did():
    with Terminal("query", "SELECT repeat('ab', 40) AS long, n FROM 'a.csv' LIMIT 1", columns=60) as terminal:
        assert terminal.status() == 0
        _, row, note = terminal.text.splitlines()
        assert (row, "cut to fit" in note) == (f"{'ab' * 26}a...  10", True)
    with Terminal("query", "DELETE FROM 'a.csv' WHERE n < 5") as terminal:
        assert (terminal.status(), terminal.text.strip()) == (0, "ai-cli: deleted 1 row of a.csv")


def test_an_ascii_terminal_gets_escapes():
    ascii_only = {"LC_ALL": "POSIX", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    with Terminal("query", BY_MONTH, env=ascii_only, columns=40) as terminal:
        assert terminal.status() == 0
        assert terminal.text.splitlines()[1] == "         3  Z\\xfcrich    10.0  ########"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_long_work_is_shown_and_leaves_nothing_when_stopped(number, scratch):
    with Terminal("query", f"COPY ({ENDLESS}) TO 'a.csv'") as terminal:
        terminal.expect("Working").child.kill(number)
        assert terminal.status() == 130
    assert (os.listdir(), os.listdir(scratch), read("a.csv")) == (["a.csv"], [], SALES)


def test_a_closed_pipe_ends_it(scratch):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "query", "FROM range(100000)"], **pipes) as process:
        assert process.stdout.readline() == b"range\n"
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, os.listdir(scratch)) == (141, [])


def test_a_wide_table_is_drawn_in_blocks_of_columns():
    query = "SELECT city, day, n * 1000000 AS millions, day AS again FROM 'a.csv' LIMIT 1"
    with Terminal("query", query, columns=32) as terminal:
        assert terminal.status() == 0
        assert [line.split() for line in terminal.text.splitlines() if line] == [
            ["city", "day", "millions"],
            ["Zürich", "2026-03-04", "10000000"],
            ["city", "again"],
            ["Zürich", "2026-03-04"],
        ]
