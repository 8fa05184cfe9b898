"""Work done since a command is never lost to its undo."""

import os
from pathlib import Path

import pytest
from driving import Journalled
from scratch import GIT_SET_UP, fill, picture, shell

from ai_cli.undo.restore_plan import ConflictError, OnConflict


@pytest.fixture(params=["watched", "snapshot"])
def journalled(request, work):
    fill(work)
    return Journalled(watch=request.param == "watched")


def conflicts_of(journalled, work, number=1):
    before = picture(work)
    with pytest.raises(ConflictError) as raised:
        journalled.undo(number=number)
    assert picture(work) == before
    return {os.path.relpath(conflict.path, work): conflict.reason for conflict in raised.value.conflicts}


CASES = [
    ("echo x >> a.txt", "echo mine >> a.txt; echo mine >> b.txt", {"a.txt": "changed since"}),
    ("echo x > a.txt", "cp -p a.txt t; echo y > a.txt; touch -r t a.txt; rm t", {"a.txt": "changed since"}),
    ("echo x > a.txt", "rm a.txt", {"a.txt": "deleted since"}),
    ("echo x > new", "chmod 600 new", {"new": "changed since"}),
    ("rm a.txt b.txt notes.txt", "echo mine > b.txt", {"b.txt": "recreated since"}),
    ("mkdir out", "echo mine > out/mine", {"out/mine": "added since"}),
    ("cp -r src out", "mkdir out/pkg/sub; echo mine > out/pkg/sub/f", {"out/pkg/sub": "added since"}),
    ("mv a.txt z.txt", "echo mine > a.txt", {"a.txt": "recreated since"}),
    ("mv a.txt z.txt", "echo mine >> z.txt", {"z.txt": "changed since"}),
    ("rm docs/d.md", "rm -r docs", {"docs": "is gone"}),
    ("rm docs/d.md", "mv docs manual; ln -s src docs", {"docs": "is not a folder any more"}),
    ("rm -r docs", "echo mine > docs", {"docs": "recreated since"}),
]


@pytest.mark.parametrize(("command", "later", "expected"), CASES)
def test_nothing_is_touched_and_force_keeps_what_it_replaces(journalled, work, command, later, expected):
    journalled.run(command)
    shell(later)
    mine = picture(work, folder_times=False)
    assert conflicts_of(journalled, work) == expected
    assert journalled.undo(OnConflict.FORCE).replaced
    assert picture(work, folder_times=False) != mine
    journalled.redo()
    assert picture(work, folder_times=False) == mine


@pytest.mark.parametrize(("command", "later", "expected"), CASES)
def test_skipping_leaves_those_paths_as_they_are(journalled, work, command, later, expected):
    journalled.run(command)
    shell(later)
    mine = picture(work, folder_times=False)
    journalled.undo(OnConflict.SKIP)
    now = picture(work, folder_times=False)
    assert {path: now.get(path) for path in expected} == {path: mine.get(path) for path in expected}


def test_what_was_skipped_can_be_restored_later(journalled, work):
    before = picture(work, folder_times=False)
    journalled.run("rm a.txt b.txt notes.txt")
    shell("echo mine > b.txt")
    journalled.undo(OnConflict.SKIP)
    assert [Path(name).read_text()[:4] for name in ("a.txt", "b.txt", "notes.txt")] == [
        "one\n",
        "mine",
        "note",
    ]
    assert conflicts_of(journalled, work) == {"b.txt": "recreated since"}
    os.rename("b.txt", "../aside")
    journalled.undo()
    assert picture(work, folder_times=False) == before
    assert not journalled.entries()


@pytest.mark.parametrize(
    ("command", "later"),
    [
        ("echo x >> a.txt", "echo mine >> b.txt; echo mine > other"),
        ("echo x > new", "rm new"),
        ("echo x > a.txt", "echo x > a.txt"),
        ("rm a.txt", "chmod 700 ."),
        ("rm a.txt && false && rm b.txt", "echo mine >> b.txt"),
        ("echo x > tmp; rm tmp a.txt", "echo mine > tmp"),
        ("rm twin1", ":"),
    ],
)
def test_other_work_is_no_conflict_and_stays(journalled, work, command, later):
    shell(
        f"cp -a . ../expected; cd ../expected; {later.replace('rm new', ':').replace('echo x > a.txt', ':')}"
    )
    journalled.run(command)
    shell(later)
    journalled.undo()

    def contents(top):
        return {name: (facts[0], facts[4]) for name, facts in picture(top).items()}

    assert contents(work) == contents(work.parent / "expected")


def test_an_edit_under_another_hard_link_stays(journalled):
    journalled.run("rm twin1")
    shell("echo mine >> twin2")
    journalled.undo()
    assert (Path("twin1").read_text(), Path("twin2").read_text()) == ("shared\n", "shared\nmine\n")


def test_a_symlink_in_a_made_folders_place_is_not_followed(journalled):
    journalled.run("mkdir out; touch out/d.md")
    shell("rm -r out; ln -s docs out")
    journalled.undo(OnConflict.FORCE)
    assert Path("docs/d.md").exists()
    assert not os.path.lexists("out")


def test_a_failed_undo_blocks_nothing_older(journalled, work):
    journalled.run("rm notes.txt")
    journalled.run("echo x > a.txt")
    shell("echo mine > a.txt")
    assert conflicts_of(journalled, work)
    journalled.undo(number=2)
    assert Path("notes.txt").read_text() == "notes\n"


def test_several_steps_back_and_forth(journalled, work):
    pictures = [picture(work)]
    for command in ("mv src lib", "sed -i s/1/2/ lib/main.py", "echo x >> lib/main.py", "rm -r lib"):
        journalled.run(command)
        pictures.append(picture(work))
    for expected in reversed(pictures[:-1]):
        journalled.undo()
        assert picture(work) == expected
    for expected in pictures[1:]:
        journalled.redo()
        assert picture(work) == expected


def test_an_older_entry_conflicts_with_a_newer_one(journalled, work):
    journalled.run("echo 1 > a.txt")
    journalled.run("echo 22 > a.txt")
    assert conflicts_of(journalled, work, number=2) == {"a.txt": "changed since"}


def test_a_large_file_that_was_rewritten_since_an_append_is_not_cut(journalled):
    journalled.run("echo x >> big.bin")
    shell("head -c 2000000 /dev/zero > big.bin")
    restored = journalled.undo(OnConflict.FORCE)
    assert [conflict.forceable for conflict in restored.skipped] == [False]
    assert os.path.getsize("big.bin") == 2000000


def test_a_damaged_backup_is_found_before_anything_is_touched(journalled, work):
    journalled.run("echo x > a.txt; rm b.txt")
    (entry,) = journalled.entries()
    backup = next(step.backup for step in entry.read().steps.values() if step.path.endswith("a.txt"))
    Path(entry.path_of(backup)).write_text("ONE\ntwo\nthree\n")
    assert conflicts_of(journalled, work) == {"a.txt": "its backup is damaged or gone"}


def test_rewritten_caches_are_no_conflict(journalled, work):
    shell("mkdir src/__pycache__; echo 1 > src/__pycache__/main.pyc")
    journalled.run("rm -r src/__pycache__; mkdir lib")
    shell("mkdir src/__pycache__ lib/__pycache__; echo 2 > src/__pycache__/main.pyc")
    journalled.undo()
    assert Path("src/__pycache__/main.pyc").read_text() == "1\n"
    assert not Path("lib").exists()


def test_git_status_is_no_conflict_but_staging_is(work):
    fill(work)
    shell(GIT_SET_UP)
    journalled = Journalled()
    journalled.run("git add b.txt")
    shell("touch docs/d.md; git status")
    journalled.undo()
    journalled.run("git add b.txt")
    shell("git add notes.txt")
    assert ".git/index" in conflicts_of(journalled, work)
