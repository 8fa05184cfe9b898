"""A question's options at the prompt and on Ctrl-G."""

from pathlib import Path

import pytest
from hooked_shell import CTRL_G, HookedShell
from terminal_driver import PROMPT, Terminal

REQUEST = "move all jpg files from p to out"


@pytest.fixture(autouse=True)
def clashing_names():
    for folder in ("p", "out"):
        Path(folder).mkdir()
        Path(folder, "a.jpg").write_text(folder)


def test_the_prompt_lists_the_options_and_runs_none():
    with Terminal() as terminal:
        terminal.expect(PROMPT).enter(REQUEST, then="out/a.jpg")
        for shown in ("1. ", "2. ", "Reword the request", PROMPT):
            terminal.expect(shown)
    assert [Path(folder, "a.jpg").read_text() for folder in ("p", "out")] == ["p", "out"]


def test_ctrl_g_lists_the_options_and_leaves_the_request_on_the_line(home):
    with HookedShell("bash", home) as shell:
        shell.type(REQUEST + CTRL_G, then="1. ").expect("2. ").expect("Reword the request").expect("]$")
        shell.shows_line(REQUEST)
