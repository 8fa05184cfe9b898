"""A rehearsal tells what the real run does, and nothing gets out of it."""

import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from commands import FORESEEABLE, IN_A_REPOSITORY, PYTHON, UNFORESEEABLE
from driving import PROGRAM, cli, cli_json
from sandboxed import TERMINALS_AND_SOCKETS
from scratch import GIT_SET_UP, changed_files, fill, picture, shell

from ai_cli.core.records import Place
from ai_cli.run.executor import Launch
from ai_cli.run.linux import landlock, rehearsal, sandbox
from ai_cli.run.preview import predict, preview
from ai_cli.safety.effects import analyse
from ai_cli.ui import doctor


def previewed(command, seconds=30):
    return preview(command, analyse(command, Place.here()), Place.here(), seconds)


def rehearsed(command, seconds=30):
    """Past the rules on what may be rehearsed, to test the sandbox itself."""
    return rehearsal.rehearse(Launch(command, Place.here()), [os.getcwd()], seconds)


def named(changes, work):
    return {c.path.removeprefix(f"{work}/"): c.kind for c in changes if not c.is_folder}


@pytest.mark.slow
def test_previews_name_the_files_that_the_real_run_changes(tmp_path, monkeypatch, record_property):
    commands, inexact = FORESEEABLE + UNFORESEEABLE + IN_A_REPOSITORY, []
    fill(template := tmp_path / "work")
    for number, command in enumerate(commands):
        shell(f"cp -a {template} {number}", tmp_path)
        monkeypatch.chdir(work := tmp_path / str(number))
        if command in IN_A_REPOSITORY:
            shell(GIT_SET_UP)
        before = picture(work)
        shown = previewed(command)
        assert picture(work) == before, command
        subprocess.run(["bash", "-c", command], capture_output=True)
        if named(shown.changes, work) != changed_files(before, picture(work)):
            inexact.append(command)
    print(f"exact: {len(commands) - len(inexact)} of {len(commands)}", *inexact, sep="\n")  # noqa: T201
    assert len(inexact) <= len(commands) // 10


def previewed_as_large(command):
    effects = analyse(command, Place.here())
    return preview(command, effects, Place.here(), 30, predict(effects))


@pytest.mark.parametrize(
    "command",
    [
        "rm -r src logs/*.log",
        "mv *.txt docs",
        "mv src source",
        r"find . -name '*.txt' -exec grep -q two {} \; -delete",
        "chmod -R g+r,o-x,u=rwX .",
        "chmod 644 *.txt run.sh",
    ],
)
def test_the_quicker_preview_of_a_large_tree_lists_the_same(work, command):
    fill(work)
    os.unlink("twin2")
    assert named(previewed_as_large(command).changes, work) == named(previewed(command).changes, work) != {}


def test_a_removal_that_fails_in_the_sandbox_alone_is_still_listed(work, monkeypatch):
    fill(work)
    monkeypatch.setattr(sandbox, "overlay_roots", lambda folders: [])
    assert named(previewed_as_large("rm a.txt 2>/dev/null; true").changes, work) == {"a.txt": "deleted"}


def test_sizes_and_diffs(work):
    fill(work)
    shown = cli("--dry-run", "--command", "perl -pi -e s/two/2/ a.txt; make -s clean").stdout
    assert "files (rehearsed): 2 deleted (8 B), 1 modified (12 B)" in shown
    assert "-two\n      +2\n" in shown
    assert "deleted  build/main.o  4 B" in shown


def test_a_long_list_is_summed_up_by_folder(work):
    shell("mkdir -p big/x big/y; cd big; touch x/{1..150} y/{1..20}")
    shown = cli("--dry-run", "--command", "rm -r big").stdout
    assert "in big/x/: 150 deleted" in shown
    assert len(cli_json("--dry-run", "--command", "rm -r big")["changes"]) == 170


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ("touch x", {"AI_CLI_REHEARSE": "off"}),
        ("sudo touch x", {}),
        ("touch x; git push", {}),
        ("touch x; kill 4000000", {}),
    ],
)
def test_what_is_not_rehearsed_is_labelled_predicted(work, command, env):
    answer = cli_json("--dry-run", "--command", command, env=env)
    assert (answer["preview"], answer["changes"]) == ("predicted", [{"path": "x", "change": "created"}])
    assert os.listdir() == []


def test_a_sandbox_that_fails_its_self_test_runs_nothing(work, monkeypatch):
    monkeypatch.setattr(sandbox, "SEALING_RULES", [])
    with pytest.raises(rehearsal.SandboxError, match="self-test"):
        rehearsed("touch x")
    assert previewed("touch x").kind == "predicted"


def test_a_folder_without_an_overlay_is_read_only(work, monkeypatch):
    (work.parent / "outside").write_text("real")
    monkeypatch.setattr(sandbox, "overlay_roots", lambda folders: [str(work)])
    before = picture(work.parent)
    remounting = "mount -no remount,rw /; unshare -Urm sh -c 'mount -no remount,bind,rw /; touch ../nested'"
    found = rehearsed(f"{remounting}; echo x > ../outside; chmod 0 ../outside; echo x > /proc/1/cwd/../new")
    assert (found.changes, found.read_only) == ((), (str(work.parent),))
    assert picture(work.parent) == before


def test_a_write_elsewhere_gets_an_overlay_on_a_second_try(work, monkeypatch):
    (work.parent / "other").mkdir()
    monkeypatch.setattr(
        sandbox, "overlay_roots", lambda folders: sorted({str(work), f"{work.parent}/other"} & {*folders})
    )
    shown = previewed(f"""{PYTHON} -c 'open("../other/x", "w")'""")
    assert ([change.path for change in shown.changes], shown.doubts) == ([f"{work.parent}/other/x"], ())


@pytest.mark.parametrize("overlaid", [True, False])
def test_sockets_and_fifos_are_out_of_reach(work, monkeypatch, overlaid):
    if not overlaid:
        monkeypatch.setattr(sandbox, "overlay_roots", lambda folders: [])
    for name in ("in", "out"):
        os.mkfifo(name)
    fifos = [os.open(name, os.O_RDWR | os.O_NONBLOCK) for name in ("in", "out")]
    os.write(fifos[0], b"waiting")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server("stream", family=socket.AF_UNIX) as stream,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        datagrams.bind("datagrams")
        attempts = [
            f"socket.create_connection({tcp.getsockname()})",
            "socket.socket(socket.AF_UNIX).connect('stream')",
            "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', 'datagrams')",
            "os.write(os.open('out', os.O_RDWR), b'x')",
            "os.read(os.open('in', os.O_RDONLY | os.O_NONBLOCK), 9)",
        ]
        found = rehearsed("; ".join(f'{PYTHON} -c "import os, socket; {attempt}"' for attempt in attempts))
        for server in (tcp, stream, datagrams):
            server.setblocking(False)
        for receive in (tcp.accept, stream.accept, lambda: datagrams.recv(1), lambda: os.read(fifos[1], 1)):
            with pytest.raises(BlockingIOError):
                receive()
    assert os.read(fifos[0], 99) == b"waiting"
    assert "it uses the network, which a rehearsal doesn't have" in found.doubts
    assert f"it connects to {work}/stream, which is outside the rehearsal's sandbox" in found.doubts


def test_signals_and_output_stay_inside(work):
    """In a session of its own, so that a leak could hit only this test's processes."""
    script = """
import os, subprocess
from ai_cli.core.records import Place
from ai_cli.run.executor import Launch
from ai_cli.run.linux.rehearsal import rehearse
bystander = subprocess.Popen(["sleep", "30"])
rehearse(Launch(f"echo leaked; echo leaked >&2; kill {bystander.pid}; kill 0", Place.here()), ["."], 30)
print(bystander.poll())
bystander.kill()
"""
    done = subprocess.run([PYTHON.split()[0], "-c", script], capture_output=True, start_new_session=True)
    assert (done.stdout, done.stderr) == (b"None\n", b"")


def test_time_is_capped_and_what_was_done_until_then_is_listed(work):
    found = rehearsed("touch early; sleep 600 & sleep 600", seconds=1)
    assert (named(found.changes, work), found.doubts) == ({"early": "created"}, ("it was stopped after 1 s",))


def test_size_is_capped(monkeypatch):
    monkeypatch.setattr(rehearsal, "SIZE_LIMIT", 1 << 20)
    assert "it writes more than" in rehearsed("cat /dev/zero > huge").doubts[0]
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("command", "doubt"),
    [
        (f"""{PYTHON} -c 'import os; os.link("a.txt", "/dev/shm/a")'""", "it renames or links"),
        ("xargs rm", "it reads input"),
    ],
)
def test_what_a_rehearsal_cannot_do_marks_it_incomplete(work, command, doubt):
    fill(work)
    assert doubt in previewed(command).doubts[0]
    assert "(rehearsed, incomplete)" in cli("--dry-run", "--command", command).stdout


def test_a_question_that_the_rehearsal_cannot_answer_leaves_the_prediction(work):
    Path("a").touch()
    shown = previewed("rm -i a")
    assert (shown.kind, named(shown.changes, work)) == ("predicted", {"a": "deleted"})


def test_a_working_folder_with_a_mount_below_it_is_never_written(work):
    (work / "mounted").mkdir()
    rehearsal = shlex.join([*PROGRAM, "--dry-run", "--command", "touch $(echo a mounted/b | rev | rev)"])
    script = f"mount -t tmpfs t mounted; {rehearsal}; find ."
    done = subprocess.run(["unshare", "-Urm", "bash", "-c", script], capture_output=True, text=True)
    assert "created  mounted/b" in done.stdout
    assert f"a rehearsal can't write in {work}" in done.stdout
    assert done.stdout.endswith("\n.\n./mounted\n")


@pytest.mark.parametrize("command", ["git mv a b", f"""{PYTHON} -c 'import os; os.rename("a", "b")'"""])
def test_a_renamed_folder_shows_its_files(work, command):
    shell("mkdir -p a/in; echo 1 > a/x; echo 2 > a/in/y; git init -q; git add a")
    shown = previewed(command)
    files = {path: kind for path, kind in named(shown.changes, work).items() if not path.startswith(".git/")}
    assert files == {"a/x": "deleted", "a/in/y": "deleted", "b/x": "created", "b/in/y": "created"}
    assert (shown.doubts, sorted(os.listdir())) == ((), [".git", "a"])


def test_a_rename_that_fails_changes_nothing(work):
    shell("mkdir -p a/in b/full; echo 1 > a/in/x; ln -s in a/link")
    assert rehearsed("mv -T a b")[:3] == (1, (), ())


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_is_rehearsed_until_it_wants_the_terminal(work):
    Path("app.log").touch()
    place = Place.here()._replace(shell="zsh")
    shown = preview("rm app.log", analyse("rm app.log", place), place, 30)
    assert (shown.kind, named(shown.changes, work)) == ("rehearsed", {"app.log": "deleted"})
    for asking in ("read -q", "read answer < /dev/tty"):
        assert "terminal" in rehearsal.rehearse(Launch(asking, place), [str(work)], 30).doubts[0]


@pytest.mark.parametrize(
    ("test", "is_in_doubt"),
    [
        ("kill -0 $(cat pid)", True),
        ("test -d /proc/$(cat pid)", True),
        ("grep -q . /proc/$(cat pid)/cmdline", True),
        ("ls /proc | grep -qxf pid", True),
        ("true & wait; kill -0 $! $$; test -d /proc/$$ && cat /proc/self/stat /proc/cpuinfo", False),
    ],
)
def test_a_script_that_depends_on_outside_processes_is_in_doubt(test, is_in_doubt):
    shell(f"echo {os.getpid() + 1000} > pid; touch f")
    Path("s").write_text(f"{test} && rm f; true")
    assert ["other processes" in doubt for doubt in previewed("bash s").doubts] == [True] * is_in_doubt


def test_terminals_and_own_sockets_work(work, monkeypatch):
    monkeypatch.setenv("TMPDIR", "/dev/shm")  # the working folder's path may be too long for a socket
    Path("s.py").write_text(TERMINALS_AND_SOCKETS)
    found = rehearsed(f"{PYTHON} s.py")
    assert (found.status, named(found.changes, work), found.doubts) == (0, {"done": "created"}, ())


def test_an_old_landlock_is_named(monkeypatch):
    assert landlock.abi() >= 2
    monkeypatch.setattr(landlock, "abi", lambda: 1)
    with pytest.raises(rehearsal.SandboxError, match="ABI 1, and 2 is needed"):
        rehearsed("touch x")
    assert "5.19" in doctor._sandbox_remedy()
