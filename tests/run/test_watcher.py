"""The traps of watching a run."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from commands import PYTHON
from driving import APPROVING, PROGRAM, Journalled, cli, wait_until
from scratch import fill, picture

from ai_cli.core.records import Coverage
from ai_cli.run.protection import Method
from ai_cli.undo.entry import BusyError
from ai_cli.undo.restore_plan import OnConflict

WAIT = "until [ -e ../go ]; do sleep 0.05; done"


def test_a_command_that_only_reads_is_not_watched():
    assert Journalled().plan("grep -r x . | wc -l")[:3] == (Method.NOTHING, Coverage.FULL, Coverage.FULL)
    assert cli("--command", "--yes", "grep TracerPid /proc/self/status").stdout.split() == ["TracerPid:", "0"]


@pytest.mark.parametrize(("command", "status"), [("touch x; exit 7", 7), ("touch x; kill -TERM $$", 143)])
def test_the_status_passes_through(command, status):
    assert Journalled().run(command).status == status


def test_files_outside_the_working_folder_count_but_devices_do_not(work, home):
    journalled = Journalled()
    report = journalled.run(
        f"""{PYTHON} -c 'open("../beside", "w"); open("{home}/x", "w"); open("/dev/null", "w")'"""
    )
    assert {change.path for change in report.changes} == {f"{work.parent}/beside", f"{home}/x"}
    journalled.undo()
    assert not (home / "x").exists()


def test_a_background_job_holds_up_neither_the_caller_nor_its_pipe(work):
    Path("a").write_text("a")
    done = cli("--command", *APPROVING, f"({WAIT}; rm a; touch late) > /dev/null 2>&1 &")
    assert "background jobs are still running" in done.stderr
    journalled = Journalled()
    with pytest.raises(BusyError):
        journalled.undo()
    Path("../go").write_text("\n")
    wait_until(lambda: not journalled.entries()[0].is_running)
    assert os.listdir() == ["late"]
    journalled.undo()
    assert os.listdir() == ["a"]


def test_a_daemon_is_followed(work):
    journalled = Journalled()
    journalled.run("setsid -f sh -c 'sleep 0.3; touch late'")
    wait_until(lambda: not journalled.entries()[0].is_running)
    assert os.listdir() == ["late"]
    journalled.undo(OnConflict.FORCE)
    assert os.listdir() == []


def test_clean_up_after_ctrl_c_is_journalled(work):
    fill(work)
    before = picture(work)
    command = "trap 'rm a.txt; exit 9' INT; touch ../ready; while :; do sleep 0.05; done"
    process = subprocess.Popen([*PROGRAM, "--command", *APPROVING, command], start_new_session=True)
    wait_until(Path("../ready").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.wait(), Path("a.txt").exists()) == (9, False)
    Journalled().undo()
    assert picture(work) == before


BURST = "for n in {1..50}; do : > $n; done"
CORES = "grep Cpus_allowed_list /proc/self/status"


@pytest.mark.parametrize("asking", ["nproc", CORES, f"exec {CORES}", "taskset -cp $$ | cut -d: -f2"])
def test_a_command_has_all_its_cores_after_a_burst_of_changes(asking):
    Journalled().run(f"exec > cores; {BURST}; {asking}")
    assert Path("cores").read_text() == subprocess.check_output(["bash", "-c", asking], text=True)


def test_a_command_keeps_the_cores_that_it_chose():
    core = max(os.sched_getaffinity(0))
    Journalled().run(f"taskset -c {core} bash -c '{BURST}; {CORES}' > cores")
    assert Path("cores").read_text().split()[1] == str(core)


def test_io_uring_is_not_available():
    probe = "import ctypes; c = ctypes.CDLL(None, use_errno=True); "
    probe += "c.syscall(425, 1, 0); c.exit(ctypes.get_errno())"
    assert Journalled().run(f"{PYTHON} -c '{probe}'").status == 38


def test_an_inherited_descriptor_is_the_callers_redirect(work):
    with open("../out", "w") as out:
        subprocess.run([*PROGRAM, "--command", *APPROVING, "touch x; echo hi > /dev/stdout"], stdout=out)
    Journalled().undo()
    assert (Path("../out").read_text(), os.listdir()) == ("hi\n", [])


def test_a_process_that_hides_its_memory_runs_and_makes_undo_partial(work):
    hiding = 'import ctypes; ctypes.CDLL(None).prctl(4, 0); open("unseen", "w")'
    report = Journalled().run(f"touch seen; {PYTHON} -B -c '{hiding}'")
    assert (report.status, sorted(os.listdir())) == (0, ["seen", "unseen"])
    if os.geteuid():
        assert "hides its memory" in report.gaps[0]
    else:  # root may read it all the same
        assert len(report.changes) == 2


def test_a_change_of_mounts_makes_undo_partial(work):
    done = cli("--command", "--json", *APPROVING, "touch x; unshare -Urm true")
    assert '"undo": "partial"' in done.stdout
    assert "changed how it sees the file system" in done.stderr


def test_under_another_tracer_the_self_test_chooses_snapshots(work):
    Path("a").write_text("a")
    inner = f"AI_CLI_HOME=../inner {' '.join(PROGRAM)} --command --yes --verbose 'rm a' 2> ../said"
    assert Journalled().run(inner).status == 0
    assert "saving: snapshot" in Path("../said").read_text()
    assert cli("undo", "--yes", env={"AI_CLI_HOME": "../inner"}).returncode == 0
    assert Path("a").read_text() == "a"


def test_a_debugger_is_not_watched():
    plan = Journalled().plan("strace -o log ./program")
    assert plan.method is not Method.WATCH
    assert plan.coverage is not Coverage.FULL


SETUID = next(
    (
        path
        for path in map(shutil.which, ("su", "mount", "passwd"))
        if path and os.stat(path).st_mode & 0o4000
    ),
    None,
)


@pytest.mark.unprivileged
@pytest.mark.skipif(not os.geteuid() or not SETUID, reason="needs an unprivileged user and a setuid program")
class TestSetuid:
    def test_one_that_is_named_gets_a_snapshot(self):
        assert Journalled().plan(f"{SETUID} --help > out").method is Method.SNAPSHOT

    def test_sudo_is_partial_and_says_so(self):
        plan = Journalled().plan("sudo touch x")
        assert plan[:3] == (Method.SNAPSHOT, Coverage.PARTIAL, Coverage.PARTIAL)

    def test_one_that_is_not_foreseen_is_explained(self):
        Path("name").write_text(SETUID[::-1])
        Path("script").write_text("$(rev name) --help > /dev/null")
        Path("script").chmod(0o755)
        assert "AI_CLI_WATCH=off" in cli("--command", *APPROVING, "./script").stderr
