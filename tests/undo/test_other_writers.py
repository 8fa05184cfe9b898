"""What another program writes while a command runs, or by way of a session that it started, is not undone."""

import mmap
import os
import random
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from commands import PYTHON
from driving import APPROVING, PROGRAM, Journalled, cli, cli_json, run_series, wait_until, watcher_of
from other_writer import OtherWriter, lines_in
from random_scripts import PATHS, SET_UP, random_script
from scratch import picture, shell

from ai_cli.core.errors import AiCliError
from ai_cli.undo.replay import Replayer
from ai_cli.undo.restore_plan import ConflictError, OnConflict

PAUSE = "echo > ../ready; read -r _ < ../go"


@contextmanager
def paused(command):
    """The block runs while the command waits at `PAUSE`."""
    os.mkfifo("../go")
    os.mkfifo("../ready")
    if not (pid := os.fork()):
        try:
            os._exit(Journalled().run(command).status)
        finally:
            os._exit(99)
    Path("../ready").read_text()

    def go_to_next_pause():
        Path("../go").write_text("\n")
        Path("../ready").read_text()

    yield go_to_next_pause
    Path("../go").write_text("\n")
    assert os.waitpid(pid, 0)[1] == 0


def conflicts():
    with pytest.raises(ConflictError) as raised:
        Journalled().undo()
    return {os.path.relpath(conflict.path): conflict.reason for conflict in raised.value.conflicts}


@pytest.mark.parametrize(
    ("before", "after", "other", "path"),
    [
        ("exec 3>> f", ":", "echo theirs >> f", "f"),
        ("exec 3<> f", ":", "echo theirs >> f", "f"),
        ("exec 3>> f; echo 1 >&3", "echo 2 >&3", "echo theirs >> f", "f"),
        ("exec 3>> new", "echo 2 >&3; exec 3>&-; echo 3 >> new", "echo theirs >> new", "new"),
        ("echo 1 >> f", ":", "echo theirs >> f", "f"),
        ("echo 1 >> f", "sed -i s/1/2/ f", "echo theirs >> f", "f"),
        ("echo 1 >> f", "chmod 600 f", "echo theirs > t; mv t f", "f"),
        ("rm f", ":", "echo theirs > f", "f"),
        ("rm f", "echo 2 >> f", "echo theirs > f", "f"),
        ("mkdir d", "echo 2 >> d/x", "echo theirs > d/x", "d/x"),
        ("mkdir d; echo 1 > d/x", "mv d e", "echo theirs >> d/x", "e/x"),
        ("echo 1 > t", "mv t u", "echo theirs >> t", "u"),
        ("exec 3>> linked", ":", "echo theirs >> sub/twin", "linked"),
        ("exec 3<> large; echo 1 >&3", "echo 2 >&3", "echo theirs >> large", "large"),
    ],
)
def test_a_file_that_another_program_wrote_meanwhile(before, after, other, path):
    shell("echo old | tee f linked; mkdir sub; ln linked sub/twin; truncate -s 2M large")
    with paused(f"touch own; {before}; {PAUSE}; {after}"):
        shell(other)
    assert path in conflicts()
    Journalled().undo(OnConflict.SKIP)
    assert (b"theirs" in Path(path).read_bytes(), Path("own").exists()) == (True, False)


def test_what_was_written_to_a_temporary_file_may_have_been_copied_on():
    with paused(f"echo 1 > t; {PAUSE}; cp t kept; rm t"):
        shell("echo theirs >> t")
    assert list(conflicts()) == ["kept", "t"]


def test_a_file_that_someone_deleted_meanwhile_is_not_brought_back_unasked():
    shell("echo old > f")
    with paused(f"echo 1 >> f; {PAUSE}"):
        os.unlink("f")
    assert list(conflicts()) == ["f"]


def test_a_program_that_had_the_file_open_all_along():
    with open("log", "a", buffering=1) as log, paused(f"exec 3>> log; {PAUSE}; echo own >&3"):
        log.write("theirs\n")
    assert list(conflicts()) == ["log"]


def test_a_program_that_has_it_open_now():
    Journalled().run("echo own > log")
    with open("log", "a"):
        assert conflicts() == {"log": "another program has it open for writing"}
    Journalled().undo()
    assert os.listdir() == []


def test_readers_and_other_files_are_no_conflict(work):
    shell("echo old | tee f g")
    with paused(f"exec 3>> f 4> new; echo 1 >&3; {PAUSE}; echo 2 | tee -a f g new > /dev/null"):
        shell("cat f new; cp f copy; echo theirs >> g")
    Journalled().undo()
    assert {p.name: p.read_text() for p in work.iterdir()} == {
        "f": "old\n",
        "g": "old\ntheirs\n",
        "copy": "old\n1\n",
    }


def test_a_file_put_into_a_folder_that_an_earlier_step_made():
    journalled = Journalled()
    run_series(journalled, "mkdir out", lambda: shell("echo theirs > out/notes"), "echo own >> out/notes")
    assert list(conflicts()) == ["out/notes"]


def test_a_write_during_the_undo_stops_it(monkeypatch):
    journalled, take_back = Journalled(), Replayer.take_back
    journalled.run("echo 1 > a; echo 1 > b")

    def meddling(self, record):
        if record.path.endswith("/b"):
            shell("sleep 0.02; echo theirs >> a")
        take_back(self, record)

    monkeypatch.setattr(Replayer, "take_back", meddling)
    with pytest.raises(AiCliError, match="a: another program has just written it"):
        journalled.undo()
    assert Path("a").read_text() == "1\ntheirs\n"


def make_database(mode, megabytes=0):
    with closing(sqlite3.connect("app.db")) as database, database:
        database.execute(f"pragma journal_mode={mode}")
        database.execute("create table t(x)")
        database.executemany("insert into t values (zeroblob(1 << 20))", [()] * megabytes)


def insert(count):
    with closing(sqlite3.connect("app.db")) as database, database:
        database.executemany("insert into t values ('theirs')", [()] * count)


def rows(value):
    with closing(sqlite3.connect("app.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        return database.execute("select count(*) from t where x = ?", [value]).fetchone()[0]


def script(statement):
    Path("../script.py").write_text(
        f"import os, sqlite3\nd = sqlite3.connect('app.db')\nd.execute({statement!r}).fetchall()\n"
        f"d.commit()\nopen('report', 'w').close()\nos.system({PAUSE!r})\nd.close()"
    )
    return f"{PYTHON} ../script.py"


@pytest.mark.parametrize("megabytes", [0, 2])
def test_a_database_that_was_only_read_is_left_alone(megabytes):
    make_database("delete", megabytes)
    with paused(script("select count(*) from t")):
        insert(500)
    assert [os.path.basename(change.path) for change in Journalled().undo().changes] == ["report"]
    assert rows("theirs") == 500


@pytest.mark.parametrize("megabytes", [0, 2])
@pytest.mark.parametrize(
    ("mode", "statement"),
    [
        ("wal", "select count(*) from t"),
        ("wal", "insert into t values (1)"),
        ("delete", "insert into t values (1)"),
    ],
)
def test_rows_that_another_program_committed_stay(mode, statement, megabytes):
    make_database(mode, megabytes)
    with paused(script(statement)):
        insert(500)
    assert "app.db" in conflicts()
    Journalled().undo(OnConflict.SKIP)
    assert (rows("theirs"), Path("report").exists()) == (500, False)


def test_rows_that_are_still_in_the_log_count_as_a_change():
    make_database("wal")
    connect = "import os, sqlite3; d = sqlite3.connect('app.db', isolation_level=None)"
    Journalled().run(f"""{PYTHON} -c "{connect}; d.execute('insert into t values (1)'); d.close()" """)
    shell(f"""{PYTHON} -c "{connect}; d.execute('insert into t values (2)'); os._exit(0)" """)
    assert conflicts() == {"app.db": "its database has changed since"}


@pytest.mark.parametrize("is_written", [True, False])
def test_a_file_that_was_open_when_the_watcher_was_killed(work, is_written):
    shell("echo old > f; mkfifo ../ready")
    before, journalled = picture(work, folder_times=False), Journalled()
    command = "echo 1 > closed; exec 3>> f; echo own >&3; echo > ../ready; sleep 60"
    with subprocess.Popen([*PROGRAM, *APPROVING, "--command", command], start_new_session=True):
        Path("../ready").read_text()
        os.kill(watcher_of(journalled.entries()[0]), signal.SIGKILL)
        if is_written:
            shell("echo theirs | tee -a f closed")
    if is_written:
        assert set(conflicts()) == {"f", "closed"}
    else:
        journalled.undo()
        assert picture(work, folder_times=False) == before


@pytest.mark.parametrize("seed", range(15))
def test_random_scripts_beside_a_random_writer(seed):
    shell(SET_UP)
    chance, journalled = random.Random(seed), Journalled()
    command = f"touch ran; {random_script(chance)}"
    if not (pid := os.fork()):  # before the writer's thread, whose open files a fork would share
        try:
            journalled.run(command)
        finally:
            os._exit(0)
    writer = OtherWriter(chance, PATHS, Path("ran").exists)
    os.waitpid(pid, 0)
    writer.finish()
    in_place = {line for line, inodes in lines_in(".").items() if writer.inodes.get(line) in inodes}
    journalled.undo(OnConflict.SKIP)
    assert (in_place - lines_in(".").keys(), Path("ran").exists()) == (set(), False)


CHANGED_BY_SERVER = "changed by a session or server that outlived the command"


def wait_for_the_end():
    wait_until(lambda: not Journalled().entries()[0].is_running)


def test_work_in_a_tmux_session_that_the_command_started(home):
    shell("echo old > notes")
    tmux = "SHELL=/bin/sh tmux -f /dev/null -S ../tmux"
    Journalled().run(f"touch own; {tmux} new -d 'bash --norc'")
    shell(f"{tmux} send-keys 'echo theirs >> notes; echo theirs > made; exit' Enter")
    wait_for_the_end()
    done = cli_json("undo", "--yes")
    assert {"path": "notes", "reason": CHANGED_BY_SERVER} in done["conflicts"]
    assert cli("undo", "--yes", "--skip").returncode == 0
    assert (sorted(os.listdir()), Path("notes").read_text()) == (["made", "notes"], "old\ntheirs\n")
    assert "theirs" in (home / ".bash_history").read_text()


def test_what_a_server_stores_for_its_clients():
    Path("../server.py").write_text(
        "import socket\ns = socket.socket(socket.AF_UNIX)\ns.bind('../socket')\ns.listen()\n"
        "log = open('log', 'wb')\nlog.write(data := s.accept()[0].recv(99))\nopen('upload', 'wb').write(data)"
    )
    Journalled().run(f"touch own; {PYTHON} ../server.py > /dev/null & until [ -e log ]; do sleep 0.02; done")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("../socket")
        client.send(b"theirs")
    wait_for_the_end()
    assert conflicts() == dict.fromkeys(("log", "upload", "../socket"), CHANGED_BY_SERVER)


def test_a_job_that_takes_orders_from_a_fifo():
    os.mkfifo("../orders")
    Journalled().run('touch own; (read -r text < ../orders; echo "$text" > made) > /dev/null &')
    Path("../orders").write_text("theirs\n")
    wait_for_the_end()
    assert conflicts() == {"made": CHANGED_BY_SERVER}


def test_a_session_that_ends_before_the_command():
    shell("echo old > notes")
    tmux = "SHELL=/bin/sh tmux -f /dev/null -S ../tmux"
    with paused(f"{tmux} new -d; {PAUSE}"):
        shell(f"{tmux} send-keys 'echo theirs >> notes; exit' Enter; while {tmux} has; do sleep 0.02; done")
    assert conflicts()["notes"] == CHANGED_BY_SERVER


def test_what_a_servers_thread_wrote_before_the_command_ended():
    Path("../server.py").write_text(
        "import os, socket, threading, time\ns = socket.create_server(('127.0.0.1', 0))\n"
        "t = threading.Thread(target=lambda: open('upload', 'w').close()); t.start(); t.join()\n"
        "os.mkdir('../done')\nwhile os.path.isdir('../done'): time.sleep(0.02)"
    )
    Journalled().run(f"{PYTHON} ../server.py > /dev/null & until [ -e ../done ]; do sleep 0.02; done")
    os.rmdir("../done")
    wait_for_the_end()
    assert conflicts()["upload"] == CHANGED_BY_SERVER


def test_a_job_with_an_event_loop_is_no_server():
    code = "import asyncio; asyncio.run(asyncio.sleep(0.4)); open('late', 'w')"
    assert Journalled().run(f'{PYTHON} -c "{code}" > /dev/null &').has_background_jobs
    wait_for_the_end()
    Journalled().undo()
    assert os.listdir() == []


def test_two_files_written_in_turn_are_no_conflict():
    code = "import os\nfor _ in range(40000): os.write(1, b'.'); os.write(2, b'.')"
    assert Journalled().run(f'{PYTHON} -c "{code}" > out 2> err').contested == ()


def test_skipping_keeps_the_file_into_which_the_command_carried_their_bytes():
    with paused(f"echo 1 > early; sleep 0.02; echo own >> f; {PAUSE}; gzip f"):
        shell("echo theirs >> f")
    Journalled().undo(OnConflict.SKIP)
    assert (os.listdir(), subprocess.check_output(["zcat", "f.gz"])) == (["f.gz"], b"own\ntheirs\n")


def test_an_old_folder_that_someone_moved_into_one_that_the_command_made():
    shell("mkdir ../old; echo theirs > ../old/f; sleep 0.02")
    with paused(f"mkdir out; {PAUSE}; mv out/old/f .; rm -r out"):
        shell("mv ../old out")
    assert "f" in conflicts()


def test_someones_file_that_a_later_step_deleted_comes_back():
    journalled = Journalled()
    run_series(journalled, "mkdir out; touch out/own", lambda: shell("echo theirs > out/notes"), "rm -r out")
    journalled.undo()
    assert os.listdir("out") == ["notes"]


def test_a_store_through_someones_mapping_of_a_large_file():
    shell("truncate -s 2M large")
    command = f"{PAUSE}; exec 3<> large; printf own >&3; {PAUSE}"
    with paused(command) as resume, open("large", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[10] = 1
        resume()
        mapped[20] = 2
    assert list(conflicts()) == ["large"]


def test_a_moved_database_is_not_parted_from_its_newer_log():
    make_database("wal")
    Journalled().run("mv app.db new.db")
    code = "import os, sqlite3; d = sqlite3.connect('new.db'); d.execute('insert into t values (2)')"
    shell(f'{PYTHON} -c "{code}; d.commit(); os._exit(0)"')
    assert conflicts() == {"new.db": "its database has changed since"}


def test_someones_new_file_is_not_taken_for_ours_by_a_number_that_was_freed():
    with paused(f"echo 1 > f; echo 1 > t; ln -s nowhere link; mv t link; {PAUSE}"):
        shell("echo theirs > draft; mv draft f")
    assert list(conflicts()) == ["f"]


def test_skipping_one_name_of_a_hard_linked_file():
    shell("echo old > a; ln a b")
    with paused(f"echo own >> a; rm b; touch own; {PAUSE}"):
        shell("echo theirs > draft; mv draft a")
    Journalled().undo(OnConflict.SKIP)
    assert (sorted(os.listdir()), Path("a").read_text()) == (["a", "b"], "theirs\n")
