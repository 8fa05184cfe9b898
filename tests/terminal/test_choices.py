"""Picking on a real terminal. `test_hooks.py` has Ctrl-G in each shell."""

import os
from pathlib import Path
from zipfile import ZipFile

from driving import PROGRAM
from terminal_driver import PROMPT, TAB, Terminal


def test_at_the_prompt_only_a_key_that_follows_the_question_picks():
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(name)
    with Terminal() as terminal:
        terminal.expect(PROMPT).type("copy a.txt to b.txt\r2y\r", then="Pick 1-")
        terminal.type("\x1b", then="nothing was picked").expect(PROMPT)
        terminal.enter("copy a.txt to b.txt", then="Pick 1-").type("\x1b[1;2A")
        terminal.child.delaybeforesend = 0.05
        terminal.type("2\ry\r", then="\ncp -f a.txt b.txt").expect("Run it?")
        assert Path("b.txt").read_text() == "b.txt"
        terminal.enter("y", then="`undo` takes that back")
    assert Path("b.txt").read_text() == "a.txt"


def test_scripts_are_never_asked_although_there_is_a_terminal():
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(name)
    line = "copy a.txt to b.txt"
    calls = (
        f'"$@" --yes {line}',
        f'"$@" --json {line}',
        f'"$@" --print {line} > /dev/null',
        f'echo 2 | "$@" {line}',
        f'echo {line} | "$@" --batch',
    )
    script = "".join(f"{call}; echo status $?\n" for call in calls)
    with Terminal(program=["sh", "-c", script, "sh", *PROGRAM]) as terminal:
        assert (terminal.status(), terminal.text.count("status 125")) == (0, len(calls))


def test_a_missing_file_is_completed_and_its_command_is_printed():
    for name in ("other.zip", os.fsdecode(b"-caf\xe9 $(touch x).zip")):
        ZipFile(name, "w").close()
    Path("-cafe.txt").touch()
    with Terminal("--print", "unzip a file") as terminal:
        terminal.type("1\r", then="Pick 1").enter("1", then="\narchive")
        terminal.type("-c" + TAB, then=r"-caf\xe9 $(touch x).zip")
        assert terminal.enter().status() == 0
    assert terminal.text.rstrip().endswith(r"$'./-caf\xe9 $(touch x).zip'")
