"""`undo` never passes over a later command that changed files with nothing saved."""

import os
import time
from pathlib import Path

import pytest
from driving import Journalled, cli
from scratch import shell

from ai_cli import config
from ai_cli.core.records import Place
from ai_cli.pipeline.session import Options, Session
from ai_cli.shell.hooks import Hook
from ai_cli.shell.hooks.typed import Typed
from ai_cli.ui.typed_lines import note_typed_lines
from ai_cli.undo.unsaved import latest_unsaved


@pytest.fixture(autouse=True)
def journalled():
    shell("echo a > a; echo b > b; mkdir sub; touch sub/x.log")
    journalled = Journalled()
    journalled.run("rm a")
    return journalled


def test_after_no_undo_only_a_number_takes_back_the_earlier_command():
    cli("--yes", "--no-undo", "--command", "rm b")
    for words in (["undo", "--yes"], ["undo", "last"]):
        done = cli(*words)
        assert (done.returncode, Path("a").exists()) == (1, False)
        assert "`rm b`, wasn't saved; `undo 1` takes back the earlier `rm a`" in done.stderr
    assert (cli("undo", "1").returncode, Path("a").exists()) == (0, True)


def test_a_later_saved_command_is_taken_back_and_then_it_stops(journalled):
    cli("--yes", "--no-undo", "--command", "rm b")
    journalled.run("touch c")
    assert [cli("undo", "--yes").returncode for _ in range(2)] == [0, 1]
    assert os.listdir() == ["sub"]


def test_a_command_that_changed_nothing_or_ran_elsewhere_is_passed(home):
    cli("--yes", "--no-undo", "--command", "rm -f missing")
    cli("--yes", "--no-undo", "--command", "touch x", cwd=home)
    assert (cli("undo", "--yes").returncode, Path("a").exists()) == (0, True)


def test_a_purged_entry_counts_as_unsaved(journalled):
    journalled.run("rm b")
    cli("undo", "purge", "1", "--yes")
    assert (cli("undo", "--yes").returncode, Path("a").exists()) == (1, False)


@pytest.mark.parametrize(
    ("line", "ran", "status", "counts"),
    [
        ("rm b", "rm b", 0, True),
        ("find . -name '*.log' -delete", "rm sub/x.log", 0, True),
        ("rm b missing", "rm b", 1, True),
        ("./tidy.sh", ":", 0, True),
        ("tidy-alias", "rm b", 0, True),
        ("", "rm sub/x.log", 0, True),
        ("ls -l | wc", ":", 0, False),
        ("cd sub", ":", 0, False),
        ("rm missing", ":", 1, False),
        ("ll", ":", 0, False),
        ("", ":", 0, False),
        ("kill 1234567", ":", 0, False),
    ],
)
def test_lines_that_the_users_shell_ran(journalled, work, line, ran, status, counts):
    shell(f"sleep 0.02; {ran}")
    hook = Hook("bash", "", "", 0, None, "", (Typed(line, str(work), status, time.time()),), reports=True)
    settings = config.load(Place.here(), pytest.fail, pytest.fail)
    note_typed_lines(Session(settings, Place.here(), Options()), hook)
    assert bool(latest_unsaved(journalled.store, str(work), "another")) == counts


def test_a_command_that_ran_elsewhere_and_changed_this_folder(work):
    cli("--yes", "--no-undo", "--command", f"rm {work}/b", cwd=work.parent)
    assert (cli("undo", "--yes").returncode, Path("a").exists()) == (1, False)
