"""Undo is there when the quota or the disk is full, or the user is told beforehand."""

import os
from pathlib import Path

import pytest
from driving import APPROVING, Journalled, cli, cli_json, with_small_disk
from scratch import shell

from ai_cli.undo.quota import Quota

SMALL = {"AI_CLI_BACKUP_QUOTA": "1MB"}
RUN = f"ai --command {' '.join(APPROVING)}"


def commands(journalled):
    return [entry.label.command for entry in journalled.entries()]


@pytest.mark.parametrize("watch", [True, False])
def test_the_oldest_entries_make_room(watch):
    shell("for f in a b c d; do head -c 300K /dev/urandom > $f; done")
    journalled, d = Journalled(watch, quota=1 << 20), Path("d").read_bytes()
    for name in "abc":
        journalled.run(f"rm {name}")
    assert journalled.plan("rm d").notes == (
        "the backups of the oldest 1 change will be deleted, to make room",
    )
    assert journalled.run("rm d").entries_dropped == 1
    assert commands(journalled) == ["rm d", "rm c", "rm b"]
    journalled.undo()
    assert Path("d").read_bytes() == d


def test_an_entry_that_another_process_takes_meanwhile_is_passed_over(monkeypatch):
    shell("echo 1 > a; echo 2 > b")
    journalled = Journalled()
    journalled.run("rm a")
    journalled.run("rm b")
    oldest, choose = journalled.entries()[-1], journalled.store.oldest_holding

    def racing(size):
        chosen = choose(size)
        if chosen[0].name == oldest.name:
            oldest.lock()
        return chosen

    monkeypatch.setattr(journalled.store, "oldest_holding", racing)
    Quota(journalled.store, free=0).take(2)
    oldest.unlock()
    assert commands(journalled) == ["rm a"]


def test_room_is_made_in_the_middle_of_a_script():
    shell("head -c 900K /dev/zero > old; for n in 1 2 3 4 5; do seq 15000 > $n.txt; done")
    Path("script").write_text("sed -i s/1/x/ *.txt; true")
    journalled = Journalled(quota=1 << 20)
    journalled.run("rm old")
    report = journalled.run("sh script")
    assert (report.status, len(report.changes), commands(journalled)) == (0, 5, ["sh script"])


def test_nothing_is_dropped_for_a_file_that_would_not_fit_anyway_and_the_status_fails():
    shell("echo a > a; head -c 2M /dev/zero > large; echo 'rm large; true' > script")
    journalled = Journalled(quota=1 << 20)
    journalled.run("rm a")
    assert journalled.run("sh script").status == 1
    assert (Path("large").exists(), commands(journalled)) == (True, ["rm a"])


def test_what_cannot_be_saved_is_high():
    shell("head -c 2M /dev/zero > thesis.txt")
    done = cli_json("--yes", "delete", "thesis.txt", env=SMALL)
    assert (done["risk"], done["undo"], Path("thesis.txt").exists()) == ("high", "none", True)
    assert cli_json("--no-undo", "--dry-run", "delete", "thesis.txt", env=SMALL)["risk"] == "medium"


def test_unknown_code_is_covered_for_files_only():
    done = cli_json("--dry-run", "--command", "./build.sh")
    assert (done["risk"], done["undo"]) == ("medium", "full")
    assert done["undo_limits"][0].startswith("only files come back")
    assert Journalled().plan("touch x").notes == ()


def test_an_entry_expires_under_use_that_only_reads():
    shell("echo a > a")
    journalled = Journalled()
    journalled.run("rm a")
    os.rename(journalled.entries()[0].folder, f"{journalled.store.folder}/01500000000000000000-1")
    cli("--yes", "--command", "ls")
    assert os.listdir(journalled.store.folder) == []


@pytest.mark.parametrize(
    ("command", "flags"),
    [("rm old.txt; cp a.bin b.bin", "--force"), ("echo > a.bin; cat /dev/zero > b.bin", "")],
)
def test_undo_on_a_disk_that_the_command_filled(work, command, flags):
    script = f"""
        cd "$0"; export AI_CLI_HOME=$0/home; mkdir p; cd p; echo old > old.txt
        head -c {5 if flags else 2}M /dev/urandom > a.bin; md5sum * > ~/sums
        {RUN} '{command}'; cat /dev/zero > ../filler
        ai undo 1 {flags}; echo $?; ls; ai undo --yes {flags}; echo $?; md5sum -c ~/sums; ls
    """
    done = with_small_disk(work / "disk", "8m", script)
    untouched = "a.bin\nb.bin\n" + ("" if flags else "old.txt\n")
    assert done.stdout == f"1\n{untouched}0\na.bin: OK\nold.txt: OK\na.bin\nold.txt\n"
    assert "nothing was undone (" in done.stderr
    assert "there is no `redo`" in done.stderr


def test_undo_with_a_home_that_is_too_small_for_the_redo(home):
    shell("echo old > old.txt; head -c 600K /dev/urandom > a.bin")
    script = f"{RUN} 'rm old.txt; cp a.bin b.bin; cp a.bin c.bin'; ai undo 1; ls; ai undo --yes; echo $?; ls"
    done = with_small_disk(home / "ai-cli/backups", "1m", script)
    assert done.stdout == "a.bin\nb.bin\nc.bin\n0\na.bin\nold.txt\n"


def test_force_never_gives_up_later_work_unasked(home):
    script = f"{RUN} 'echo own > f'; head -c 2M /dev/zero > f; ai undo --yes --force; echo $?; wc -c < f"
    assert with_small_disk(home / "ai-cli/backups", "1m", script).stdout == f"1\n{2 << 20}\n"


def test_the_oldest_entries_make_room_on_the_disk_too(home):
    shell("head -c 600K /dev/urandom | tee a > b")
    script = f"{RUN} 'rm a'; {RUN} 'rm b'; echo $?; ai undo --yes; ls"
    assert with_small_disk(home / "ai-cli/backups", "1m", script).stdout == "0\nb\n"


def test_what_the_backups_disk_cannot_hold_is_high_too(home):
    shell("head -c 2M /dev/zero > thesis.txt")
    done = with_small_disk(home / "ai-cli/backups", "1m", "ai --yes --command 'rm thesis.txt'; echo $?")
    assert (done.stdout, "risk: high" in done.stderr, os.listdir()) == ("126\n", True, ["thesis.txt"])


def test_what_filled_the_disk_goes_before_what_needs_its_space_comes_back(work):
    script = f"""
        cd "$0"; head -c 1M /dev/urandom > old; md5sum old > ~/sums
        {RUN} 'echo x > log; rm old; cat /dev/zero >> log'; ai undo --yes; md5sum -c ~/sums; ls
    """
    assert with_small_disk(work / "disk", "3m", script).stdout == "old: OK\nold\n"


def test_an_old_entry_makes_room_for_a_new_one_on_a_full_disk(work):
    script = f"""
        cd "$0"; export AI_CLI_HOME=$0/home; mkdir p; cd p; head -c 1M /dev/zero > old; echo a > a
        {RUN} 'rm old'; cat /dev/zero > ../filler; {RUN} 'rm a'; ls; ai undo --yes; ls
    """
    assert with_small_disk(work / "disk", "8m", script).stdout == "a\n"
