"""Later work that depends on what a command did, or that is done while it runs."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from commands import PYTHON
from driving import APPROVING, PROGRAM, Journalled, cli, cli_json, wait_until
from scratch import GIT_SET_UP, fill, picture, shell

from ai_cli.undo.restore_plan import ConflictError, OnConflict

SOUND = "git fsck --full 2>&1 | (! grep -e missing -e error); git log -p > /dev/null"


@pytest.fixture
def journalled(work):
    fill(work)
    return Journalled()


@pytest.mark.parametrize("on_conflict", [OnConflict.SKIP, OnConflict.FORCE])
@pytest.mark.parametrize("command", ["git add a.txt", "git commit -qam three"])
def test_objects_that_later_commits_need_stay(journalled, command, on_conflict):
    shell(GIT_SET_UP)
    journalled.run(command)
    shell("sleep 0.02; git commit -q --allow-empty -m mine; git tag mine")
    with pytest.raises(ConflictError):
        journalled.undo()
    journalled.undo(on_conflict)
    shell(f"{SOUND}; git show mine:a.txt | grep -q edited")


def test_undoing_a_fetch_after_a_merge(journalled):
    shell(f"{GIT_SET_UP}\ngit clone -q . ../copy; git commit -qam three")
    os.chdir("../copy")
    journalled.run("git fetch -q")
    shell("sleep 0.02; git merge -q origin/main")
    journalled.undo()
    shell(f"{SOUND}; git show HEAD:a.txt | grep -q edited")


def test_an_edit_while_a_background_job_runs(journalled):
    journalled.run("echo cmd >> a.txt; (until [ -e ../go ]; do sleep 0.05; done) > /dev/null &")
    shell("echo mine >> a.txt; touch ../go")
    wait_until(lambda: not journalled.entries()[0].is_running)
    with pytest.raises(ConflictError):
        journalled.undo()


def test_an_edit_while_the_command_runs(journalled):
    command = "rm a.txt; echo 1 > own; sleep 1.5; touch ../ready;"
    command += " until [ -e ../go ]; do sleep 0.05; done; echo 2 > own"
    with subprocess.Popen([*PROGRAM, *APPROVING, "--command", command], start_new_session=True):
        wait_until(Path("../ready").exists)
        shell("echo mine > a.txt; touch ../go")
    assert [conflict["path"] for conflict in cli_json("undo", "--yes")["conflicts"]] == ["a.txt"]


def test_a_file_that_the_command_keeps_writing_is_no_conflict(journalled, work):
    before = picture(work)
    journalled.run("exec 3> log; mkdir d; echo 1 > d/f; sleep 0.7; echo late >&3; mv d e; echo 2 >> e/f")
    journalled.undo()
    assert picture(work) == before


def test_a_redo_never_takes_work_done_between_two_undos(journalled):
    journalled.run("rm a.txt b.txt")
    shell("echo new > b.txt")
    journalled.undo(OnConflict.SKIP)
    shell("echo mine > a.txt; rm b.txt")
    journalled.undo()
    journalled.redo()
    with pytest.raises(ConflictError):
        journalled.redo()
    assert Path("a.txt").read_text() == "mine\n"


def test_a_tools_own_file_is_left_and_holds_nothing_up(journalled, home):
    journalled.run("echo x > a.txt; echo 1 > ~/.viminfo")
    shell("echo 2 >> ~/.viminfo")
    assert ".viminfo" in journalled.undo().not_restored[0]
    assert (Path("a.txt").read_text()[:3], (home / ".viminfo").read_text()) == ("one", "1\n2\n")
    assert not journalled.entries()


@pytest.mark.parametrize("folder", ["p/.cache", "~/.cache/app"])
def test_a_cache_that_the_command_is_about_is_no_exception(journalled, folder):
    journalled.run(f"mkdir -p {folder}")
    shell(f"echo mine > {folder}/notes")
    with pytest.raises(ConflictError):
        journalled.undo()


def test_force_brings_back_what_a_lost_move_replaced(journalled):
    journalled.run("mv a.txt notes.txt")
    shell("rm notes.txt")
    assert "a.txt was moved" in journalled.undo(OnConflict.FORCE).not_restored[0]
    assert Path("notes.txt").read_text() == "notes\n"


def test_a_disk_that_was_unmounted(work):
    ai = " ".join(PROGRAM)
    script = (
        f"mkdir m; mount -t tmpfs t m; echo x > m/t; {ai} --yes --command 'rm m/t'; umount m; {ai} undo --yes"
    )
    done = subprocess.run(["unshare", "-Urm", "bash", "-ec", script], capture_output=True, text=True)
    assert (done.returncode, "on another disk" in done.stderr, os.listdir("m")) == (1, True, [])


def test_files_in_shared_memory_are_saved():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder, "f").write_text("kept")
        assert cli_json("--dry-run", "--command", f"rm {folder}/f")["changes"]
        cli("--yes", "--max-risk", "high", "--command", f"rm {folder}/f")
        assert (os.listdir(folder), cli("undo", "--yes").returncode) == ([], 0)
        assert Path(folder, "f").read_text() == "kept"


def test_also_where_a_script_deletes_them():
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        Path(folder, "f").write_text("kept")
        Path("script").write_text(f"rm {folder}/f")
        Journalled().run("sh script")
        assert os.listdir(folder) == []
        Journalled().undo()
        assert Path(folder, "f").read_text() == "kept"


@pytest.mark.parametrize(
    ("rename", "now", "cwd"),
    [
        ("mv top/project top/shop", "top/shop", "top/shop"),
        ("mv top/project top/shop", "top/shop", "."),
        ("mv top clients", "clients/project", "."),
        ("mkdir far; mv top/project far/shop", "far/shop", "far/shop/docs"),
    ],
)
def test_a_project_that_was_renamed_is_found(work, rename, now, cwd):
    shell("mkdir -p top/project/docs; cd top/project; echo a > docs/a; echo b > b")
    before = picture("top/project")
    os.chdir("top/project")
    Journalled().run("rm docs/a; mv b c")
    os.chdir(work)
    shell(rename)
    assert cli("undo", *(["--yes"] if cwd == now else ["1"]), cwd=cwd).returncode == 0
    assert (picture(now), Path("top/project").exists()) == (before, False)
    assert cli("redo", cwd=now).returncode == 0
    assert sorted(os.listdir(now)) == ["c", "docs"]


def test_a_project_that_has_gone_is_not_made_again_nor_taken_for_a_new_folder(work):
    shell("mkdir project; echo a > project/a")
    os.chdir("project")
    Journalled().run("rm a")
    os.chdir(work)
    shell("rmdir project; mkdir unrelated")
    done = cli("undo", "1", "--force")
    assert (done.returncode, "project: is gone" in done.stderr) == (1, True)
    assert (os.listdir(), os.listdir("unrelated")) == (["unrelated"], [])


@pytest.mark.unprivileged
@pytest.mark.skipif(not os.geteuid(), reason="no folder is closed to root")
def test_an_edit_in_a_folder_that_the_command_closed(journalled):
    journalled.run("echo x > docs/d.md; chmod 600 docs")
    shell("sleep 0.02; chmod 700 docs; echo mine > docs/d.md; chmod 600 docs")
    with pytest.raises(ConflictError):
        journalled.undo()


@pytest.mark.unprivileged
@pytest.mark.skipif(not os.geteuid(), reason="no folder is closed to root")
def test_a_removal_that_a_closed_folder_forbids_is_not_blamed_on_undo(journalled):
    report = journalled.run("chmod 600 docs; rm -r docs; chmod 700 docs")
    assert (report.refused, Path("docs/d.md").exists()) == ((), True)


def test_a_very_deep_tree(journalled):
    journalled.run(f"""{PYTHON} -c 'import os\nfor _ in range(1100): os.mkdir("d"); os.chdir("d")'""")
    journalled.undo()
    assert not Path("d").exists()


def test_a_sparse_file_stays_sparse(journalled):
    shell("echo start > holes; truncate -s 64M holes")
    journalled.run("echo x > holes")
    journalled.undo()
    assert (os.path.getsize("holes"), os.stat("holes").st_blocks < 2000) == (64 << 20, True)


def test_a_rehearsal_that_would_pass_the_quota_says_so(journalled):
    shown = cli("--dry-run", "--command", "echo nib.gib | rev | xargs rm", env={"AI_CLI_BACKUP_QUOTA": "1MB"})
    assert "would exceed the backup quota" in shown.stdout


def test_a_rehearsal_that_fails_is_not_called_complete():
    Path("script").write_text("exit 3; touch x")
    assert "status 3" in cli_json("--dry-run", "--command", "sh script")["preview_doubts"][0]


def test_a_bare_repository_that_was_pushed_to_is_skipped_whole(journalled):
    shell(GIT_SET_UP)
    journalled.run("git clone -q --bare --no-local . ../hub.git")
    shell("sleep 0.02; git commit -qam three; git push -q ../hub.git main")
    journalled.undo(OnConflict.SKIP)
    shell(f"cd ../hub.git; {SOUND}")


def test_an_edit_in_the_middle_of_a_large_file_that_keeps_its_time(journalled):
    journalled.run("head -c 3M /dev/zero > made")
    shell(
        "touch -r made t; printf x | dd of=made bs=1 seek=1500000 conv=notrunc status=none; touch -r t made"
    )
    with pytest.raises(ConflictError):
        journalled.undo()


def test_a_renamed_project_whose_name_is_used_again(work):
    shell("mkdir project; echo a > project/a")
    cli("--yes", "--command", "rm a", cwd="project")
    shell("mv project old; mkdir project")
    assert cli("undo", "--yes", cwd="old").returncode == 0
    assert (os.listdir("old"), os.listdir("project")) == (["a"], [])


def test_a_renamed_folder_below_the_working_folder(journalled):
    journalled.run("rm src/pkg/util.py")
    shell("mv src lib")
    journalled.undo()
    assert (Path("lib/pkg/util.py").exists(), Path("src").exists()) == (True, False)


def test_a_rename_that_is_undone_first(work):
    shell("mkdir p; echo a > p/a")
    session = "cd p\nrm a\ncd ..\nmv p q\nundo last 2\n"
    assert cli("--batch", "--command", *APPROVING, stdin=session).returncode == 0
    assert (os.listdir(), os.listdir("p")) == (["p"], ["a"])
