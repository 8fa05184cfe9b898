"""Keys that come before a question don't answer it."""

import os
import time
from pathlib import Path

import pytest
from agent.replaying import call, recording
from driving import cli
from scratch import fill
from terminal_driver import PROMPT, Terminal


@pytest.fixture(autouse=True)
def project(work):
    fill(work)


@pytest.mark.parametrize(("early", "reply"), [("y\r", "n"), ("y", ""), ("y\r" * 6000, "n")], ids=range(3))
def test_one_shot(early, reply):
    with Terminal("--command", "rm -r docs") as terminal:
        terminal.child.setecho(False)
        assert terminal.type(early, then="Run it?").enter(reply).status() == 126
    assert Path("docs").exists()


def test_a_paste_that_is_still_coming():
    with Terminal("--command", "rm -r docs") as terminal:
        terminal.expect("Run it?").type("?\r")
        for _ in range(20):
            terminal.type("y\r" * 3)
            time.sleep(0.001)
        assert terminal.expect("Run it?").enter("n").status() == 126


def test_the_edit_line_and_the_question_after_it():
    with Terminal("delete notes.txt") as terminal:
        terminal.expect("Run it?").type("e\r a.txt\ry\r", then="edit: rm notes.txt")
        terminal.type(" b.txt\ry\r", then="\nrm notes.txt b.txt\n").expect("Run it?")
        assert terminal.enter("n").status() == 126


def test_an_unbracketed_paste_at_the_prompt():
    with Terminal() as terminal:
        terminal.expect(PROMPT).type("!rm -r docs\ry\ry", then="Run it?").enter(then="not run").expect(PROMPT)
        terminal.type("/strict off\r/theme plain\r", then="strict: off").expect("theme: plain")
    assert Path("docs").exists()


def test_each_step_of_a_plan():
    with Terminal("delete a.txt and then delete b.txt") as terminal:
        terminal.expect("Run it?").enter("s", then="Step 1").expect("Run it?")
        assert terminal.type("y\ry\r", then="Step 2").expect("Run it?").enter("n").status() == 126
    assert {"a.txt", "b.txt"} & set(os.listdir()) == {"b.txt"}


def test_undo():
    cli("--yes", "delete notes.txt")
    with Terminal("undo") as terminal:
        terminal.type("\r", then="Take back which?").enter("n").status()
    assert not Path("notes.txt").exists()


def test_the_agent():
    turns = recording(call("write_file", path="new.txt", content="x"), "Done.")
    with Terminal("--replay", turns, "agent", "write it") as terminal:
        terminal.type("y\r", then="Write it?").enter("n").status()
    assert not Path("new.txt").exists()
