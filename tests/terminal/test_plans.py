import os
from pathlib import Path

import pytest
from driving import APPROVING, cli, cli_json
from model_server import ModelServer, answer
from scratch import fill, picture
from terminal_driver import CLEAR_LINE, Terminal

from ai_cli.config import from_environment
from ai_cli.core.records import Proposal
from ai_cli.pipeline.assessment import assess
from ai_cli.pipeline.session import Options, Session

ARCHIVING = "create a folder named archive and move notes.txt into it"
FAILING = "create a folder named out, then copy gone.txt to out, then delete a.txt"


@pytest.fixture(autouse=True)
def project(work):
    fill(work)


def verdicts(place, *steps):
    session = Session(from_environment(place), place, Options())
    return assess(Proposal(" && ".join(steps), "pattern", steps=steps), session).steps


def risks(place, *steps):
    return [str(verdict.risk) for verdict in verdicts(place, *steps)]


def test_each_step_has_its_own_risk_where_the_steps_before_leave_it(place):
    assert risks(place, "ls", "rm -r src") == ["low", "high"]
    assert risks(place, "rm -r src", "ls", "touch x") == ["high", "low", "medium"]
    assert "build/main.o" in verdicts(place, "cd build", "rm main.o")[1].reasons[0]
    assert risks(place, "git push", "git push") == ["high", "high"]


def test_steps_that_share_a_variable_run_as_one_command(place):
    assert risks(place, "n=3", "echo $n") == []


def test_a_plan_is_shown_whole_and_undone_at_once(work):
    before = picture(work)
    with Terminal(ARCHIVING) as terminal:
        terminal.expect("1. medium   mkdir").expect("2. medium   mv").expect("[s]tep through")
        assert terminal.enter("y").status() == 0
    assert os.listdir("archive") == ["notes.txt"]
    assert len(cli_json("undo", "list")["entries"]) == 1
    cli("undo", "--yes")
    assert picture(work) == before


def test_json_of_a_plan_that_fails_without_a_terminal():
    found = cli_json(*APPROVING, FAILING)
    assert (found["command"], found["exit_code"]) == (" && ".join(found["steps"]), 1)
    assert (found["changes"], "step 2 of 3" in found["error"]) == (
        [{"path": "out", "change": "created"}],
        True,
    )
    assert Path("a.txt").exists()


def test_stepping_through_with_edit_and_skip():
    with Terminal(FAILING) as terminal:
        terminal.expect("Run it?").enter("s", then="Step 1 of 3").expect("Run it?").enter("e", then="edit:")
        terminal.enter(CLEAR_LINE + "mkdir other", then="Run it?").enter("y", then="Step 2 of 3")
        terminal.expect("[s]kip").enter("s", then="Step 3 of 3").expect("Run it?")
        assert terminal.enter("y").status() == 0
    assert [Path(name).exists() for name in ("out", "other", "a.txt")] == [False, True, False]


@pytest.mark.parametrize(("reply", "is_kept"), [("", True), ("b", False)])
def test_stopping_and_rolling_back(reply, is_kept):
    with Terminal(FAILING) as terminal:
        assert terminal.expect("Run it?").enter("y", then="roll [b]ack").enter(reply).status() == 1
    assert (Path("out").exists(), Path("a.txt").exists()) == (is_kept, True)


def test_going_on_asks_about_files_that_the_list_left_out():
    with Terminal(FAILING) as terminal:
        terminal.expect("Run it?").enter("y", then="[g]o on").enter("g", then="deleted  a.txt")
        assert terminal.expect("Run it?").enter("y").status() == 1
    assert not Path("a.txt").exists()


def test_a_model_repairs_a_failed_step():
    with (
        ModelServer(answer("cp b.txt out")) as server,
        Terminal(FAILING, env=server.settings("ollama")) as user,
    ):
        user.expect("Run it?").enter("y", then="[r]epair").enter("r", then="cp b.txt out").expect("Run it?")
        assert user.enter("y", then="Step 3").expect("Run it?").enter("y").status() == 0
    assert (os.listdir("out"), Path("a.txt").exists()) == (["b.txt"], False)


def test_a_step_that_has_grown_is_asked_about_again():
    Path("Makefile").write_text("all:\n\ttouch logs/made.log\n")
    with Terminal("build the project and then delete all .log files") as terminal:
        terminal.expect("Run it?").enter("y", then="do more than was shown").expect("logs/made.log").expect(
            "Run it?"
        )
        assert terminal.enter("n").status() == 126
    assert len(os.listdir("logs")) == 3


def test_deleting_a_folder_that_earlier_steps_emptied_is_not_asked_about_again():
    Path("cam/a").mkdir(parents=True)
    Path("cam/a/x.jpg").write_text("x")
    with Terminal("move the jpg files from cam to album and then delete cam") as terminal:
        assert terminal.expect("Run it?").enter("y").status() == 0
    assert (Path("album/x.jpg").read_text(), Path("cam").exists()) == ("x", False)
