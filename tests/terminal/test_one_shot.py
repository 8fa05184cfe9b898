import base64
import os
import re
import time
from pathlib import Path

import pytest
from driving import cli, wait_until
from scratch import fill, picture, shell
from terminal_driver import CLEAR_LINE, Terminal


@pytest.fixture(autouse=True)
def project(work):
    fill(work)


@pytest.mark.parametrize(
    ("keys", "status"), [("y\r", 0), ("n\r", 126), ("\r", 126), ("\x04", 126), ("\x03", 126)]
)
def test_approval(keys, status):
    with Terminal("delete", "notes.txt") as terminal:
        terminal.expect("[p]review:")
        time.sleep(0.3)  # Python misses a signal that comes in the instant before it starts to read
        assert terminal.type(keys).status() == status
    assert Path("notes.txt").exists() == bool(status)


def test_a_piped_yes_is_no_answer_and_a_piped_output_no_obstacle():
    with Terminal.in_shell() as terminal:
        terminal.enter("echo y | ai delete notes.txt | cat", then="Run it?")
        assert Path("notes.txt").exists()
        terminal.enter("y", then="shell$")
    assert not Path("notes.txt").exists()


def test_editing():
    with Terminal("delete notes.txt") as terminal:
        terminal.expect("Run it?").enter("e", then="edit: rm").enter(CLEAR_LINE + "rm a.txt", then="Run it?")
        assert terminal.enter("y").status() == 0
    assert (Path("notes.txt").exists(), Path("a.txt").exists()) == (True, False)


def test_safety_levels():
    with Terminal("--command", "rev notes.txt", env={"SAFETY_LEVEL": "low"}) as terminal:
        assert terminal.expect("seton").status() == 0
    with Terminal("--command", "rm -r docs", env={"SAFETY_LEVEL": "high"}) as terminal:
        terminal.expect("yes in full").enter("y", then="yes in full")
        assert Path("docs").exists()
        assert terminal.enter("yes").status() == 0
    assert not Path("docs").exists()


def test_yes_leaves_what_is_above_its_limit_to_the_user():
    with Terminal("--yes", "--command", "rm -r docs") as terminal:
        assert terminal.expect("Run it?").enter("n").status() == 126


def test_a_long_command_is_shown_in_lines_and_copied_whole(work):
    command = "echo " + " ".join(["word"] * 29) + " | tee out"
    with Terminal("--command", command, columns=60, env={"SSH_TTY": "/dev/pts/0"}) as terminal:
        shown = terminal.expect("Run it?").text.partition("\n  risk:")[0]
        assert terminal.enter("c", then="Sent to your terminal").expect("Run it?").enter("n").status() == 126
    assert b"\x1b]52;c;" + base64.b64encode(command.encode()) + b"\a" in terminal.raw
    assert (shown.count("\n"), Path("out").exists()) == (3, False)
    shell(shown)
    assert Path("out").read_text().split() == ["word"] * 29


def test_no_color():
    for env, is_coloured in (({}, True), ({"NO_COLOR": "1"}, False)):
        with Terminal("--dry-run", "delete notes.txt", env=env) as terminal:
            terminal.status()
            assert bool(re.search(rb"\x1b\[3\dm", terminal.raw)) == is_coloured


def test_ctrl_z_stops_a_watched_command_and_fg_goes_on(work):
    before = picture(work)
    with Terminal.in_shell() as terminal:
        terminal.enter("""ai --command 'echo $$ > ../pid; rm a.txt; read -p "go? " x; echo $x > b.txt'""")
        terminal.expect("Run it?").enter("y", then="\ngo?").type("\x1a", then="Stopped").expect("shell$")
        status = Path(f"/proc/{Path('../pid').read_text().strip()}/stat")
        wait_until(lambda: status.read_text().split()[2] in "tT")
        terminal.enter("fg", then="ai_cli.main").enter("typed", then="takes that back")
    assert Path("b.txt").read_text() == "typed\n"
    assert cli("undo", "--yes").returncode == 0
    assert picture(work) == before


def test_a_full_screen_program_has_the_terminal_while_watched():
    keys = "stty raw -echo; printf ready; head -c 1 > key; stty sane"
    with Terminal("--yes", "--max-risk", "high", "--command", keys) as terminal:
        assert terminal.expect("\nready").type("k").status() == 0
    assert Path("key").read_text() == "k"


@pytest.mark.parametrize(("reply", "remains"), [("y", False), ("n", True)])
def test_the_quota_is_asked_about_midway(reply, remains):
    command = "echo nib.gib | rev | xargs rm"
    with Terminal(
        "--yes", "--max-risk", "high", "--command", command, env={"AI_CLI_BACKUP_QUOTA": "1MB"}
    ) as terminal:
        terminal.expect("Go over it?").enter(reply).status()
    assert Path("big.bin").exists() == remains


def test_undo_lists_folders_and_enter_never_takes_another_projects(work):
    cli("--yes", "delete notes.txt")
    shell("mkdir ../other; touch ../other/x")
    cli("--yes", "delete x", cwd=work.parent / "other")
    with Terminal("undo") as terminal:
        terminal.expect("1  delete x").expect("/other").expect("2  delete notes.txt").expect("Enter for 2")
        assert terminal.enter().status() == 0
    assert (Path("notes.txt").exists(), os.listdir("../other")) == (True, [])


@pytest.mark.parametrize(("reply", "status"), [("y", 0), ("n", 126)])
def test_a_dotenv_is_asked_about_once(reply, status):
    Path(".env").write_text("SAFETY_LEVEL=low\n")
    with Terminal("--history") as terminal:
        terminal.expect(".env sets SAFETY_LEVEL").enter(reply).status()
    done = cli("--command", "true")
    assert done.returncode == status
    assert ".env" not in done.stderr


def test_long_work_shows_progress():
    with Terminal("--dry-run", "--command", "sleep 3; touch x") as terminal:
        terminal.expect("Rehearsing")


def test_a_long_undo_list_keeps_the_newest_on_the_screen():
    cli("--batch", "--yes", stdin="".join(f"!touch file{number}\n" for number in range(1, 18)))
    with Terminal("undo", "list") as terminal:
        assert terminal.status() == 0
        assert ("file17" in terminal.text, "file2\n" in terminal.text) == (True, False)
        assert "2 older ones" in terminal.text
    assert "touch file1\n" in cli("undo", "list").stdout
