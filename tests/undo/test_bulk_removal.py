"""The watcher removes files for `rm`, and the outcome is that of the bare command."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from driving import Journalled
from scratch import picture, shell

from ai_cli.run.linux import bulk_removal
from ai_cli.undo.restore_plan import ConflictError

TREE = """mkdir -p t/a/b t/empty other/sub
    for f in t/1 t/2 t/a/3 t/a/4 t/a/b/5 other/6 other/sub/7; do echo $f > $f; done
    ln other/6 t/shared; ln -s ../other t/link; mkfifo t/fifo; echo x > t/protected; chmod 444 t/protected"""


@pytest.fixture
def in_bulk(monkeypatch, home):
    """Gives the paths that the forked watcher has removed by itself."""
    log, on_exec = home / "bulk", bulk_removal.BulkRemoval.on_exec
    log.touch()

    def logged(self, tracee):
        removed = on_exec(self, tracee)
        with log.open("a") as file:
            print(*map(os.path.basename, removed), file=file)
        return removed

    monkeypatch.setattr(bulk_removal, "_MANY_OPERANDS", 4)
    monkeypatch.setattr(bulk_removal.BulkRemoval, "on_exec", logged)
    return lambda: "".join(sorted(log.read_text().split()))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -r t", "12345"),
        ("rm -rf -- ./t/ missing 2>/dev/null && mkdir t && echo new > t/1", "12345protected"),
        ("rm -R t/a t/link/sub t/link/", "345"),
        ("rm --recursive t", ""),
        ("rm -r t/a t/a/../../other", "345"),
        ("rm -r t/. t/a/..", ""),
        ("rm t/* other/sub/7 t/a/3", "127"),
        ("rm -- t/1 t/2/ t/link/6 t/a/3 t/a/4", "13"),
        ("rm t/1 t/2 t/1 t/a/3", "12"),
        ("rm t/1 t/2 t/a/3 t/a/4", "123"),
        ("rm -r t/1 t/a t/a/3 t/2", "1345"),
        ("rm -r t/link/6 t/link/sub/7 other", ""),
        ("rm -f t", ""),
        ("rm -r t -i", ""),
        ("rm -rv t", ""),
        ("echo more >> t/1; rm -r t", ""),
        ("nice rm -r t", ""),
    ],
)
def test_the_same_files_go_and_all_come_back(work, home, in_bulk, command, expected):
    (bare := home / "bare").mkdir()
    for folder in (bare, work):
        subprocess.run(["bash", "-ec", TREE], cwd=folder, check=True)
    command = f"{{ {command}; }} </dev/null"
    before, journalled = picture(work), Journalled()
    status = subprocess.run(["bash", "-c", command], cwd=bare, check=False).returncode
    report = journalled.run(command)
    assert (report.status, picture(work).keys(), in_bulk()) == (status, picture(bare).keys(), expected)
    gone = {str(work / path) for path in before.keys() - picture(work).keys()}
    assert {path for path in gone if path[-1].isdigit()} <= {change.path for change in report.changes}
    if report.changes:
        journalled.undo()
    assert picture(work) == before


def test_a_file_that_is_being_written_is_copied_and_attributes_are_kept(work, in_bulk):
    shell("mkdir t; echo a > t/a; echo b > t/b")
    os.setxattr("t/a", "user.colour", b"red")
    journalled = Journalled()
    with open("t/log", "w", buffering=1) as log:
        log.write("before\n")
        journalled.run("rm -r t")
        log.write("after\n")
    assert (in_bulk(), journalled.store.size()) == ("ab", 11)
    journalled.undo()
    assert (Path("t/log").read_text(), os.getxattr("t/a", "user.colour")) == ("before\n", b"red")


def test_another_program_in_the_place_of_rm_decides_for_itself(monkeypatch, in_bulk):
    shell("mkdir t; touch t/1; cp /bin/true safe-rm; ln -s safe-rm rm")
    monkeypatch.setattr(bulk_removal, "_system_program", lambda pid: "rm")
    Journalled().run("./rm -r t")
    assert (in_bulk(), os.listdir("t")) == ("", ["1"])


def test_what_the_quota_cannot_hold_stays(work):
    shell("mkdir t; for n in 1 2 3 4; do head -c 400K /dev/zero > t/$n; done; echo t > name")
    before, journalled = picture(work), Journalled(quota=1 << 20)
    report = journalled.run("xargs rm -r < name")
    assert (len(report.refused), len(os.listdir("t"))) == (2, 2)
    journalled.undo()
    assert picture(work) == before


def test_a_signal_to_rm_ends_the_removal(work, monkeypatch):
    shell("mkdir t; touch t/{1..9}")
    check = bulk_removal._check_for_signal

    def interrupting(pid):
        if len(os.listdir(work / "t")) == 6:
            os.kill(pid, signal.SIGTERM)
        check(pid)

    monkeypatch.setattr(bulk_removal, "_check_for_signal", interrupting)
    monkeypatch.setattr(bulk_removal, "_FILES_BETWEEN_CHECKS", 3)
    report = Journalled().run("rm -r t")
    assert (report.status, len(report.changes), len(os.listdir("t"))) == (128 + signal.SIGTERM, 3, 6)


def test_a_name_that_is_used_again_is_a_conflict(work):
    shell("mkdir t; for n in 1 2 3; do echo old > t/$n; done")
    journalled = Journalled()
    journalled.run("rm -r t")
    shell("mkdir t; for n in 1 2 3; do echo later > t/$n; done")
    with pytest.raises(ConflictError) as raised:
        journalled.undo()
    assert [conflict.reason for conflict in raised.value.conflicts] == ["recreated since"] * 3
