"""The toolbar, the colours and narrow terminals."""

import re

import pytest
from fixing import make
from terminal_driver import CLEAR_LINE, PROMPT, Terminal

COLOUR = rb"\x1b\[(?:\d+;)*(?:3|4|9|10)\d(?:;\d+)*m"


def wait_for_toolbar(user, wanted):
    while user.toolbar != wanted:
        assert user._read(), f"the toolbar is {user.toolbar!r}"


def test_the_toolbar_follows_the_line_and_the_mode():
    with Terminal() as user:
        user.expect(PROMPT).type("create folder named projects")
        wait_for_toolbar(user, "[fallback: offline] -> mkdir -p projects")
        user.type(" unless it rains")
        wait_for_toolbar(user, "[fallback: offline]")
        user.enter(CLEAR_LINE + "/model openai tiny")
        wait_for_toolbar(user, "[llm: openai tiny]")


def test_a_narrow_terminal_shows_that_the_command_is_cut():
    with Terminal(columns=30) as user:
        user.expect(PROMPT).type("delete log files older than 7 days")
        wait_for_toolbar(user, "-> find . -type f -name '*...")


def test_commands_are_highlighted_in_the_theme():
    make("a.txt")
    with Terminal() as user:
        user.expect(PROMPT).enter("!rm -v a.txt", then="Run it?").enter("n", then=PROMPT)
        assert b"\x1b[1;36mrm\x1b[0m \x1b[36m-v\x1b[0m" in user.raw
        user.enter("/theme light", then="theme: light").expect(PROMPT).enter("!rm -v a.txt", then="Run it?")
        assert b"\x1b[38;5;130mrisk: medium" in user.raw


@pytest.mark.parametrize("setting", [{"NO_COLOR": "1"}, {"AI_CLI_THEME": "plain"}], ids=str)
def test_without_colour_the_risk_is_still_told(setting):
    make("src/a.txt", "sun")
    with Terminal(env=setting) as user:
        user.expect(PROMPT).type("!rm -r s\t", then="sun").enter("rc", then="Run it?")
        assert "risk: high" in user.text
        assert not re.search(COLOUR, user.raw)
