"""What a hook and ai-cli tell each other. The hooks themselves are driven in tests/terminal."""

import re

import pytest
from driving import cli
from fixing import make

from ai_cli.shell.hooks import SUFFIXES


def press_hotkey(line, home, shell="bash"):
    (answer := home / "answer").write_text("")
    env = {"AI_CLI_HOOK": f"1 {shell} 0", "AI_CLI_HOOK_LINE": f" {line}", "AI_CLI_HOOK_FILE": str(answer)}
    return cli(env=env), answer.read_text().split("\0")[:-1]


@pytest.mark.parametrize("shell", SUFFIXES)
def test_every_flag_and_subcommand_of_the_help_completes(shell):
    script, manual = cli("init", shell).stdout, cli("--help").stdout
    for flag in re.findall(r"(?m)^  (--[a-z-]+)", manual):
        assert f"\n- {flag} " in script
    for name in {*re.findall(r"(?m)^  ai-cli ([a-z]+)\b", manual), "untrust"}:
        assert f"\n^ {name} " in script


def test_init_needs_a_shell_and_other_words_are_a_request():
    assert cli("init").returncode == 2
    assert cli("--print", "init", "a", "git", "repository").stdout == "git init\n"


def test_the_hotkey_judges_a_command_as_one_that_has_no_undo(home):
    make("run.sh")
    done, answer = press_hotkey("!sh ./run.sh", home)
    assert ("risk: high" in done.stderr, answer) == (True, ["line", "", "sh ./run.sh"])


@pytest.mark.parametrize("line", ["!rm -r ~", "!echo \x1b[8m", "frobnicate", "/clear all", ""])
def test_the_hotkey_leaves_the_line_alone(line, home):
    done, answer = press_hotkey(line, home)
    assert (done.returncode in (125, 126), answer) == (True, [])


def test_the_hotkey_does_not_undo(home):
    assert press_hotkey("undo 2", home)[1] == ["line", "", "ai undo 2"]


def test_a_hook_of_another_protocol_is_told_of():
    done = cli("--print", "show all files", env={"AI_CLI_HOOK": "2 bash 0"})
    assert (done.returncode, "ai-cli init" in done.stderr) == (0, True)
