"""Kills, full disks, damage and two terminals lose nothing."""

import errno
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driving import APPROVING, PROGRAM, Journalled, cli, wait_until, watcher_of, with_small_disk
from scratch import fill, picture, shell

from ai_cli.core.errors import AiCliError
from ai_cli.undo.backups import Backups
from ai_cli.undo.entry import BusyError, Label
from ai_cli.undo.journal import DamagedJournalError
from ai_cli.undo.quota import NoQuota
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.replay import Replayer
from ai_cli.undo.restore_plan import ConflictError

HALFWAY = "rm -r src; mv docs manual; echo x > a.txt; echo new > made; echo > ../halfway; sleep 60; rm b.txt"


def start(command, **env):
    arguments = [*PROGRAM, "--command", *APPROVING, command]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(arguments, start_new_session=True, env=os.environ | env, **quiet)


@pytest.mark.parametrize("victim", ["ai-cli and the command", "the watcher", "a snapshot run"])
def test_a_kill_during_the_run(work, victim):
    fill(work)
    before, journalled = picture(work), Journalled()
    process = start(HALFWAY, AI_CLI_WATCH="off" if victim == "a snapshot run" else "on")
    wait_until(Path("../halfway").exists)
    (entry,) = journalled.entries()
    with pytest.raises(BusyError, match="still running"):
        journalled.undo()
    if victim == "the watcher":
        os.kill(watcher_of(entry), signal.SIGKILL)
    else:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    wait_until(lambda: not entry.is_running)
    journalled.undo()
    assert picture(work) == before


def test_an_edit_after_a_killed_run_is_a_conflict(work):
    fill(work)
    journalled, process = Journalled(), start(HALFWAY)
    wait_until(Path("../halfway").exists)
    (entry,) = journalled.entries()
    os.kill(watcher_of(entry), signal.SIGKILL)
    process.wait()
    wait_until(lambda: time.time_ns() > entry.last_alive + 20_000_000)
    shell("echo mine >> a.txt")
    with pytest.raises(ConflictError):
        journalled.undo()


MIXED = """rm -r logs; mv src lib; echo x > lib/main.py; mv a.txt b.txt
mkdir n; echo > n/f; echo x >> big.bin; rm twin1"""


@pytest.mark.parametrize("watch", [True, False])
def test_a_kill_before_each_call_of_the_undo(work, watch):
    fill(work)
    before, journalled = picture(work), Journalled(watch)
    for fatal_call in range(1, 1000, 3):
        journalled.run(MIXED)
        if not (pid := os.fork()):
            die_at_call(fatal_call)
            try:
                journalled.undo()
            finally:
                os._exit(0)
        was_killed = os.waitpid(pid, 0)[1] != 0
        if journalled.entries():
            journalled.undo()
        assert picture(work) == before, fatal_call
        if not was_killed:
            break
    assert 20 < fatal_call < 990


def die_at_call(number):
    calls = iter(range(1, number))

    def mortal(function):
        def call(*arguments, **options):
            if next(calls, None) is None:
                os.kill(os.getpid(), signal.SIGKILL)
            return function(*arguments, **options)

        return call

    for name in (
        "pwrite",
        "rename",
        "replace",
        "link",
        "unlink",
        "rmdir",
        "mkdir",
        "truncate",
        "chmod",
        "utime",
    ):
        setattr(os, name, mortal(getattr(os, name)))


def test_an_undo_that_fails_midway_can_be_finished(work, monkeypatch):
    fill(work)
    before, journalled = picture(work), Journalled()
    journalled.run(MIXED)
    take_back = Replayer.take_back

    def failing(self, record):
        if record.path.endswith("logs"):
            raise OSError(errno.ENOSPC, "No space left on device", record.path)
        take_back(self, record)

    with monkeypatch.context() as patch, pytest.raises(AiCliError, match="logs: No space left"):  # noqa: PT012
        patch.setattr(Replayer, "take_back", failing)
        journalled.undo()
    journalled.undo()
    assert picture(work) == before


@pytest.mark.parametrize("save", [Recorder.before_rename, Recorder.before_exchange])
def test_a_rename_that_was_recorded_but_never_made(work, save):
    fill(work)
    before, journalled = picture(work), Journalled()
    entry = journalled.store.begin(Label("", "mv", str(work), "test"))
    save(Recorder(entry, Backups(entry, NoQuota(journalled.store))), f"{work}/a.txt", f"{work}/b.txt")
    entry.unlock()
    journalled.undo()
    assert picture(work) == before


def test_a_torn_last_record_is_dropped_and_a_damaged_one_is_named(work):
    fill(work)
    journalled = Journalled()
    journalled.run("rm a.txt")
    journal = Path(journalled.entries()[0].path_of("journal"))
    whole = journal.read_bytes()
    journal.write_bytes(whole.replace(b"a.txt", b"b.txt", 1))
    with pytest.raises(DamagedJournalError, match="damaged at record 2"):
        journalled.undo()
    journal.write_bytes(whole + b"\x40\0\0\0torn record")
    journalled.undo()
    assert Path("a.txt").exists()


def test_two_terminals_undo_one_entry_once(work):
    shell("mkdir many; cd many; seq 500 | xargs touch")
    before = picture(work)
    Journalled().run("mv many/1 one; rm -r many")
    undos = [subprocess.Popen([*PROGRAM, "undo", "1"], stderr=subprocess.DEVNULL) for _ in range(2)]
    assert sorted(bool(undo.wait()) for undo in undos) == [False, True]
    assert picture(work) == before


def test_two_terminals_run_at_once(work):
    shell("mkdir x y; seq 300 | (cd x; xargs touch); seq 300 | (cd y; xargs touch)")
    before = picture(work, folder_times=False)
    assert [process.wait() for process in (start("rm -r x"), start("rm -r y"))] == [0, 0]
    assert cli("undo", "last", "2").returncode == 0
    assert picture(work, folder_times=False) == before


@pytest.mark.parametrize("watch", ["on", "off"])
def test_a_full_backup_disk_stops_the_change_and_undo_stays_exact(work, home, watch):
    fill(work)
    before = picture(work)
    script = f"export AI_CLI_WATCH={watch}; ai --command {' '.join(APPROVING)} 'rm a.txt big.bin'; echo $?"
    done = with_small_disk(home / "ai-cli/backups", "512k", f"{script}; ai undo --yes")
    assert done.stdout == "1\n"
    assert "No space left on device" in done.stderr
    assert picture(work) == before


def test_another_file_system_gets_a_store_of_its_own_for_large_files(work):
    script = f"""
        mkdir "$0/p"; cd "$0/p"; truncate -s 20M large; echo small > small; number=$(stat -c %i large)
        ai --command {" ".join(APPROVING)} 'rm large small'
        find .. "$AI_CLI_HOME" -size +1M -printf '%i\\n' | grep -cx $number
        ai undo --yes; stat -c %i large | grep -cx $number; cat small; ls -A ..
    """
    assert with_small_disk(work / "disk", "64m", script).stdout == "1\n1\nsmall\np\n"
