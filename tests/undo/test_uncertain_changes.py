"""A checkpoint can't tell who made a change, so undo asks where it may have been the user."""

import os
import signal
import subprocess
import time

import pytest
from driving import APPROVING, PROGRAM, Journalled, cli, wait_until
from terminal_driver import Terminal

from ai_cli.undo import unwatched

WORK = "./job"


@pytest.fixture(autouse=True)
def project(work, monkeypatch):
    monkeypatch.setenv("AI_CLI_WATCH", "off")
    for name in ("gone", "mine", "its"):
        (work / name).write_text("old")
    (work / "job").write_text('#!/bin/bash\nrm gone; echo -n new > its; touch ../begun; eval "$1"\n')
    (work / "job").chmod(0o755)


def texts(work):
    return [
        path.read_text() if path.exists() else None for path in (work / "gone", work / "its", work / "mine")
    ]


def test_after_a_long_command_yes_alone_takes_back_no_edit(work, monkeypatch):
    monkeypatch.setattr(unwatched, "LONG_SECONDS", 0.05)
    Journalled(watch=False).run(f"{WORK} 'sleep 0.1; echo -n edit > mine'")
    refused = cli("undo", "--yes")
    assert (refused.returncode, texts(work)) == (1, [None, "new", "edit"])
    assert "mine: changed while the command ran, perhaps by you" in refused.stderr

    assert cli("undo", "1", "--", "its").returncode == 0
    assert cli("undo", "--yes", "--skip").returncode == 0
    assert texts(work) == ["old", "old", "edit"]


def test_nor_after_one_whose_targets_were_foreseen(work, monkeypatch):
    monkeypatch.setattr(unwatched, "LONG_SECONDS", 0.05)
    Journalled(watch=False).run("echo -n new > its; sleep 0.1")
    assert "its: changed while the command ran" in cli("undo", "--yes").stderr


def test_after_a_short_command_that_read_the_terminal_it_lists_the_files_and_asks(work):
    with Terminal(*APPROVING, "--command", f"{WORK} read") as terminal:
        wait_until((work / "../begun").exists)
        (work / "mine").write_text("edit")
        assert terminal.enter().status() == 0
    with Terminal("undo", "1") as terminal:
        assert terminal.expect("its: changed while").expect("mine").expect("[f]orce").enter("f").status() == 0
    assert texts(work) == ["old", "old", "old"]


def test_a_short_command_on_a_terminal_is_in_no_doubt(work):
    with Terminal(*APPROVING, "--command", f"{WORK} 'echo done'") as terminal:
        assert terminal.status() == 0
    assert (cli("undo", "--yes").returncode, texts(work)) == (0, ["old", "old", "old"])


@pytest.mark.parametrize("edits_later", [False, True])
def test_after_a_kill_the_changes_are_worked_out_and_later_work_is_kept(edits_later, work):
    argv = [*PROGRAM, *APPROVING, "--command", f"{WORK} 'sleep 60'"]
    with subprocess.Popen(argv, start_new_session=True, stdin=subprocess.DEVNULL) as run:
        wait_until((work / "../begun").exists)
        assert "still running, and is passed over" in cli("undo", "list").stderr
        os.killpg(run.pid, signal.SIGKILL)
    if edits_later:
        time.sleep(0.35)
        (work / "mine").write_text("edit")
        assert cli("undo", "--yes").returncode == 1
    assert cli("undo", "--yes", "--skip").returncode == 0
    assert texts(work) == ["old", "old", "edit" if edits_later else "old"]
