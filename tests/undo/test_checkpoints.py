"""What a checkpoint holds and leaves out, and what it does to the store and to the user's files."""

import os
import stat
import time
from pathlib import Path

import pytest
from driving import APPROVING, Journalled, cli, cli_json, run_series, with_small_disk
from hook_client import HookClient
from scratch import GIT_SET_UP, fill, picture, shell

from ai_cli.core.records import Coverage
from ai_cli.run.protection import Method
from ai_cli.undo.checkpoints import survey
from ai_cli.undo.expiry import expire
from ai_cli.undo.restore_plan import ConflictError, OnConflict

PACKAGES = "mkdir -p node_modules/p .venv/bin; echo js > node_modules/p/i.js; touch .venv/pyvenv.cfg a.txt"


def script(text):
    """A command of which nothing can be foreseen."""
    path = Path(os.environ["HOME"], f"script{time.monotonic_ns()}")
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def journalled():
    return Journalled(watch=False)


@pytest.fixture
def small(monkeypatch):
    """Files of over 1,000 bytes are left out."""
    monkeypatch.setattr(survey, "_LARGEST_FILES", (1000,))


def stored(journalled):
    return b"".join(path.read_bytes() for path in Path(journalled.store.folder).rglob("*") if path.is_file())


def test_it_changes_nothing_of_the_project(journalled, work):
    fill(work)
    shell(GIT_SET_UP + "touch -a -d @1000 a.txt big.bin")

    def statuses():
        found = {path: path.lstat() for path in work.rglob("*")}
        return {
            path: (s.st_ctime_ns, s.st_nlink, stat.S_ISREG(s.st_mode) and s.st_atime_ns)
            for path, s in found.items()
        }

    before = statuses()
    assert journalled.run(script("true")).changes == ()
    assert (statuses(), journalled.entries()) == (before, [])


def test_the_store_grows_by_what_changed_and_keeps_a_content_once(journalled, work):
    for number in range(40):
        (work / f"f{number}").write_bytes(os.urandom(100_000 if number % 2 else 30_000))
    shell("cp -r . ../copy; mv ../copy copy")
    journalled.run(script("true"))
    first = len(stored(journalled))
    assert 2_600_000 < first < 2_900_000
    for number in range(10):
        journalled.run(script(f"echo x >> f{number}; rm copy/f{number}"))
    assert len(stored(journalled)) - first < 1.15 * 2 * 650_000
    assert journalled.store.size() == pytest.approx(len(stored(journalled)), rel=0.02)


def test_an_edit_that_keeps_size_and_time_is_seen(journalled, work):
    (work / "a").write_text("old")
    edit = script('t=$(stat -c %y a); echo -n new > a; touch -d "$t" a')
    assert [change.kind for change in journalled.run(edit).changes] == ["modified"]
    journalled.undo()
    assert (work / "a").read_text() == "old"


def test_the_project_is_the_repository_that_the_command_works_in(journalled, work, monkeypatch):
    fill(work)
    shell(GIT_SET_UP + "git worktree add -q ../linked other; mkdir ../plain; touch ../plain/p")
    before = picture(work.parent)
    for cwd, command in [
        ("src/pkg", script("rm ../../a.txt")),
        ("../plain", "git -C ../work commit -qam three"),
        ("../linked", "git commit -q --allow-empty -m three"),
        (os.environ["HOME"], f"cd {work}/../plain && {script('rm p')}"),
    ]:
        monkeypatch.chdir(work / cwd)
        assert journalled.run(command).changes
        journalled.undo()
        assert picture(work.parent) == before, command


@pytest.mark.parametrize("folder", ["~", "~/..", "/tmp", "/", "/usr/lib", "~/.config"])
def test_no_checkpoint_is_taken_of_a_shared_folder(folder, journalled, home, monkeypatch):
    (home / ".config").mkdir()
    monkeypatch.chdir(os.path.expanduser(folder))
    plan = journalled.plan("./tidy")
    assert (plan.method, plan.coverage) == (Method.NOTHING, Coverage.NONE)
    assert plan.limits[-1].endswith("is not a project, so it gets no checkpoint")


def test_a_repository_past_a_limit_gives_way_to_the_working_folder(journalled, work, monkeypatch):
    monkeypatch.setattr(survey, "MOST_FILES", 5)
    shell("mkdir .git few many; touch few/a many/{1..6}")
    assert journalled.plan("./x").limits[-1].endswith("has more than 5 files, so it gets no checkpoint")
    monkeypatch.chdir("few")
    assert journalled.plan("./x").limits == (
        f"files outside {work}/few aren't saved (watching is turned off)",
    )


def test_rebuildable_folders_are_left_out_unless_named(journalled, work):
    shell(PACKAGES)
    assert journalled.plan(".venv/bin/x").limits[1] == ".venv, node_modules are left out"
    time.sleep(0.02)
    report = journalled.run(script("echo new > node_modules/p/i.js; rm a.txt"))
    assert report.gaps == ("node_modules changed, and was not saved",)
    before = picture(work)
    assert journalled.run(script('rm -r "$1"') + " node_modules").gaps == ()
    journalled.undo()
    assert picture(work) == before


def test_new_packages_are_taken_back_and_caches_alone_make_no_entry(journalled, work):
    before = picture(work)
    journalled.run(script(PACKAGES))
    journalled.undo()
    assert picture(work) == before
    assert journalled.run(script("mkdir __pycache__; touch __pycache__/a.pyc")).changes == ()


@pytest.mark.usefixtures("small")
@pytest.mark.parametrize(
    "moves",
    [
        "mv big.bin docs/new; mv node_modules old",
        "mkdir all; mv big.bin src node_modules all; echo x > big.bin",
        "mv big.bin t; mv pack.tar big.bin; mv t pack.tar",
        "mv big.bin a.txt; chmod 600 pack.tar",
    ],
)
def test_what_is_left_out_comes_back_from_a_move(moves, journalled, work):
    fill(work)
    shell(PACKAGES)
    time.sleep(0.02)
    before = picture(work)
    assert journalled.run(script(moves)).gaps == ()
    after = picture(work)
    journalled.undo()
    assert picture(work) == before
    journalled.redo()
    assert picture(work) == after


@pytest.mark.usefixtures("small")
def test_the_only_copy_of_an_unsaved_file_is_not_removed(journalled, work):
    fill(work)
    assert "files over 1000 B are left out" in journalled.plan("./x").limits
    assert journalled.run(script("gzip big.bin")).gaps == ("big.bin changed, and was not saved",)
    with pytest.raises(ConflictError):
        journalled.undo()
    assert (work / "big.bin.gz").exists()


@pytest.mark.usefixtures("small")
def test_foreseen_targets_that_it_does_not_hold_are_saved_too(journalled, work):
    fill(work)
    shell("mkdir ../outside; echo x > ../outside/a; cp big.bin src")
    before = picture(work.parent)
    assert journalled.run(f"rm -r ../outside src; {script('rm a.txt')}").gaps == ()
    journalled.undo()
    assert picture(work.parent) == before


def test_a_foreseen_move_copies_nothing(journalled, work):
    fill(work)
    journalled.run("mkdir box && mv big.bin src box")
    assert journalled.store.size() == 0


def test_nor_does_one_to_another_file_system(work):
    (work / "a").write_text("data")
    number = (work / "a").stat().st_ino
    ai = f"AI_CLI_WATCH=off ai {' '.join(APPROVING)}"
    done = with_small_disk(work / "disk", "1m", f"{ai} --command 'mv a disk' && ai undo --yes && ls disk")
    assert (done.returncode, done.stdout, (work / "a").stat().st_ino) == (0, "", number)


def test_a_git_lock_is_never_brought_back(journalled, work):
    shell("mkdir .git; touch a .git/index.lock")
    journalled.run(script("rm a .git/index.lock"))
    journalled.undo()
    assert sorted(picture(work)) == [".", ".git", "a"]


def test_our_own_folder_in_the_project_is_passed_over(work, monkeypatch):
    monkeypatch.setenv("AI_CLI_HOME", str(work / "ours"))
    monkeypatch.setenv("AI_CLI_WATCH", "off")
    for name in "ab":
        (work / name).touch()
        cli(*APPROVING, "--command", script(f"rm {name}"))
    assert [change["path"] for change in cli_json("undo", "--yes")["changes"]] == ["b"]


def test_a_run_keeps_its_own_start_while_others_update_the_checkpoint(journalled, work):
    fill(work)
    before = picture(work)
    with HookClient() as other_terminal:
        other_terminal.begin("./run.sh")
        shell("rm -r src; echo 1 > big.bin; echo 1 > a.txt")
        journalled.run(script("echo 2 > a.txt"))
        journalled.run(script("true"))
        assert not journalled.store.checkpoints()[0].purge()
        other_terminal.ask("end")
    with pytest.raises(ConflictError):  # since it holds the other command's work too
        journalled.undo(number=2)
    journalled.undo(OnConflict.FORCE, number=2)
    assert picture(work) == before


def test_the_steps_of_a_plan_are_one_entry(journalled, work):
    fill(work)
    before = picture(work)
    run_series(journalled, script("mv src lib"), "rm lib/main.py", script("echo x > lib/main.py; rm a.txt"))
    journalled.undo()
    assert picture(work) == before


def test_it_counts_towards_the_quota_and_goes_before_any_entry(work, monkeypatch):
    journalled = Journalled(watch=False, quota=1_000_000)
    for name in "abc":
        (work / name).mkdir()
        (work / name / "data").write_bytes(os.urandom(400_000))
        monkeypatch.chdir(work / name)
        journalled.run(script("touch new"))
    assert [os.path.basename(folder.root) for folder in journalled.store.checkpoints()] == ["b", "c"]
    assert len(journalled.entries()) == 3


def test_purging_and_expiry_delete_it(journalled, work):
    (work / "a").write_text("precious")
    journalled.run(script("true"))
    assert "is the checkpoint of" in cli("undo", "size").stdout
    assert cli("undo", "purge", "--yes").returncode == 0
    assert stored(journalled) == b""
    journalled.run(script("true"))
    expire(journalled.store.folder, 1)
    assert b"precious" in stored(journalled)
    os.utime(journalled.store.checkpoints()[0].path, (0, 0))
    expire(journalled.store.folder, 1)
    assert stored(journalled) == b""


@pytest.mark.parametrize("copies", [1, 20_000])
def test_shredding_reaches_it(copies, journalled, work):
    (work / "key").write_text("swordfish" * copies)
    journalled.run(script("mv key renamed"))
    journalled.run("shred -u renamed")
    assert b"swordfish" not in stored(journalled)


def test_a_damaged_one_is_made_again(journalled, work):
    (work / "a").write_text("x")
    journalled.run(script("true"))
    Path(journalled.store.checkpoints()[0].path, "index.db").write_bytes(b"damaged" * 1000)
    journalled.run(script("rm a"))
    journalled.undo()
    assert (work / "a").read_text() == "x"


def test_a_content_that_has_gone_holds_up_nothing_else(journalled, work):
    for name in "abc":
        (work / name).write_bytes(os.urandom(100 if name == "a" else 100_000))
    assert journalled.run(script("rm -r $AI_CLI_HOME/backups/checkpoints/*/large a b")).gaps == (
        "b changed, and was not saved",
    )
    journalled.run(script("rm c"))
    journalled.undo()
    journalled.undo()
    assert sorted(os.listdir()) == ["a", "c"]


def test_it_leaves_the_disk_room_for_the_command(work, home):
    for number in range(9):
        (work / str(number)).write_bytes(os.urandom(100_000))
    run = (
        f"AI_CLI_WATCH=off ai {' '.join(APPROVING)} --command {script('rm 1')} && du -sk $AI_CLI_HOME/backups"
    )
    done = with_small_disk(home / "ai-cli/backups", "1m", run)
    assert "that there is room for, so it gets no checkpoint" in done.stderr
    assert int(done.stdout.split()[0]) < 100


def test_it_does_not_take_the_place_of_a_recent_entry(work):
    journalled = Journalled(watch=False, quota=1_000_000)
    (work / "thesis").write_bytes(os.urandom(800_000))
    (work / "other").write_bytes(os.urandom(400_000))
    journalled.run("rm thesis")
    journalled.run(script("true"))
    assert [entry.label.command for entry in journalled.entries()] == ["rm thesis"]


def test_a_file_that_was_moved_in_from_outside_is_not_removed(journalled, work):
    shell("mkdir -p ../photos; echo 1 > ../photos/1.jpg; cp -a ../photos ../kept")
    time.sleep(0.02)
    journalled.run(script("cp -a ../kept copy; echo ../photos | rev | rev | xargs mv -t ."))
    assert [conflict.path for conflict in journalled.undo(OnConflict.SKIP).skipped] == [
        f"{work}/photos/1.jpg"
    ]
    assert sorted(picture(work)) == [".", "photos", "photos/1.jpg"]


def test_a_file_that_another_program_has_open_is_not_taken_for_the_commands(journalled, work):
    with open(work / "server.log", "ab") as log:
        journalled.run(script(f"echo line >> /proc/{os.getpid()}/fd/{log.fileno()}; touch made"))
    journalled.undo(OnConflict.SKIP)
    assert [(path.name, path.read_text()) for path in work.iterdir()] == [("server.log", "line\n")]
