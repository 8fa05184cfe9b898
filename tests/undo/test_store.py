import json
import os
import stat
from pathlib import Path

from driving import APPROVING, Bystander, Journalled, cli, cli_json
from scratch import fill, picture, shell

from ai_cli.core.records import Coverage
from ai_cli.undo.entry import Entry, Label
from ai_cli.undo.restore import restore
from ai_cli.undo.shredding import forget_files


def backups_of(journalled):
    return [path.stat() for path in Path(journalled.entries()[0].path_of("files")).iterdir()]


def test_the_backup_directory_is_private(work):
    fill(work)
    journalled = Journalled()
    journalled.run("rm a.txt")
    assert stat.S_IMODE(os.stat(journalled.store.folder).st_mode) == 0o700


def test_deleting_costs_a_link_and_appending_or_touching_nothing(work):
    fill(work)
    for journalled in (Journalled(), Journalled(watch=False)):
        for command in ("echo x >> big.bin", "touch big.bin", "chmod 600 big.bin", "touch x"):
            journalled.run(command)
            assert backups_of(journalled) == [], command
            journalled.undo()
        number = os.stat("big.bin").st_ino
        journalled.run("rm big.bin")
        assert [backup.st_ino for backup in backups_of(journalled)] == [number]
        journalled.undo()
        assert (os.stat("big.bin").st_ino, os.stat("big.bin").st_nlink) == (number, 1)


def test_a_file_that_someone_is_writing_is_copied_not_linked(work):
    with open("log", "w", buffering=1) as log:
        log.write("before\n")
        journalled = Journalled()
        journalled.run("rm log")
        log.write("after\n")
    journalled.undo()
    assert Path("log").read_text() == "before\n"


def test_a_command_that_changes_nothing_leaves_no_entry(work):
    fill(work)
    for journalled in (Journalled(), Journalled(watch=False)):
        journalled.run("rm -f missing; echo x > temporary; rm temporary; mkdir -p docs; : <> a.txt")
        assert os.listdir(journalled.store.folder) == []


def test_passing_the_quota_is_announced(work):
    fill(work)
    journalled = Journalled(quota=1 << 20)
    assert journalled.plan("touch x").coverage is Coverage.FULL
    plan = journalled.plan("rm big.bin")
    assert plan.coverage is Coverage.NONE
    assert "quota" in plan.limits[0]


def test_passing_the_quota_midway_asks_once_and_else_fails_that_call(work):
    fill(work)
    before, journalled = picture(work), Journalled(quota=1 << 20)
    command = 'for f in $(echo a.txt big.bin big.bin | rev | rev); do rm -f "$f"; done'
    refusing = Bystander(exceeds=False)
    report = journalled.run(command, refusing)
    assert (refusing.asked, Path("a.txt").exists(), Path("big.bin").exists()) == (1, False, True)
    assert "big.bin: it is more than the backup quota" in report.refused[0]
    journalled.undo()

    assert journalled.run(command, Bystander(exceeds=True)).status == 0
    assert not Path("big.bin").exists()
    journalled.undo()
    assert picture(work) == before


def test_the_held_space_is_told_shown_and_freed(work):
    fill(work)
    assert "still held until `undo purge`" in cli("--command", *APPROVING, "rm big.bin").stderr
    assert cli_json("undo", "size")["size"] == 1500000
    assert cli("undo", "purge").returncode == 126
    assert "Freed 1.4 MB" in cli("undo", "purge", "--yes").stderr
    assert cli_json("undo", "size")["size"] == 0


def test_an_entry_of_a_newer_format_is_named_and_kept(work):
    shell("touch a b")
    journalled = Journalled()
    journalled.run("rm a")
    journalled.run("rm b")
    label = Path(journalled.entries()[0].path_of("entry.json"))
    label.write_text(json.dumps({"format": 99}))
    assert "from a newer ai-cli" in cli("undo", "--yes").stderr
    assert (label.exists(), Path("a").exists()) == (True, True)


def test_a_command_cannot_destroy_its_own_backups(work, home):
    shell("echo kept > a")
    journalled = Journalled()
    assert journalled.plan("rm -r ~/ai-cli").coverage is Coverage.NONE
    report = journalled.run('rm a; rm -rf "$(echo "$AI_CLI_HOME" | rev | rev)"')
    assert "backups of this very command" in report.refused[0]
    journalled.undo()
    assert Path("a").read_text() == "kept\n"


def add_entries(store, count):
    """Of ten bytes each, from another folder and session."""
    for _ in range(count):
        store.begin(Label("", "true", "/", "other", files=1, size=10)).unlock()


def test_few_labels_are_read_however_many_entries_there_are(work, monkeypatch):
    journalled, read = Journalled(), []
    add_entries(journalled.store, 100)
    assert journalled.store.size() == 1000
    monkeypatch.setattr(Entry, "load", lambda folder, load=Entry.load: read.append(folder) or load(folder))
    shell("echo four > a")
    journalled.run("rm a")
    assert journalled.store.size() == 1005
    assert next(journalled.store.entries()).label.command == "rm a"
    assert len(set(read)) == 1


def test_cached_sizes_follow_every_change_of_an_entry(work):
    shell("for f in a b c d; do head -c 1000 /dev/zero > $f; done")
    journalled = Journalled()
    store = journalled.store
    journalled.run("rm a b c")
    journalled.run("rm d")
    last, first = journalled.entries()
    running = store.begin(Label("", "true", "/", "other"))
    add_entries(store, 20)
    assert store.size() == 4200
    Path(running.path_of("files/1")).write_text("late")
    assert store.size() == 4204
    restore(store, first, "test", paths=[str(work / "a")])
    assert store.size() == 3204
    forget_files(store, [(str(work / "d"), (0, 0), 0)])
    assert (store.find(last.name), store.size()) == (None, 2204)
    for damaged in ("{", '{"format": 9, "sizes": {}}', "[]"):
        Path(store.folder, "sizes.json").write_text(damaged)
        with store.restore_lock():
            assert store.size() == 2204
        assert store.size() == 2204
    forget_files(store, [(str(work / "b"), (0, 0), 0)])
    assert store.size() == 1204
    first.purge()
    assert store.size() == 204
