"""What a hook and ai-cli tell each other. The hooks themselves are driven in tests/terminal."""

import re

import pytest
from driving import cli
from fixing import make

from ai_cli.shell.hooks import SUFFIXES, Hook
from ai_cli.shell.hooks.typed import Typed, typed_lines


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
    assert ("risk: high" in done.stderr, answer) == (True, ["line", "", "command sh ./run.sh"])


@pytest.mark.parametrize("line", ["!rm -r ~", "!echo \x1b[8m", "frobnicate", "/clear all", ""])
def test_the_hotkey_leaves_the_line_alone(line, home):
    done, answer = press_hotkey(line, home)
    assert (done.returncode in (125, 126), answer) == (True, [])


def test_the_hotkey_does_not_undo(home):
    assert press_hotkey("undo 2", home)[1] == ["line", "", "ai undo 2"]


def test_a_hook_of_another_protocol_is_told_of():
    done = cli("--print", "show all files", env={"AI_CLI_HOOK": "2 bash 0"})
    assert (done.returncode, "ai-cli init" in done.stderr) == (0, True)


def test_an_older_hook_hands_over_its_last_command():
    variables = {"AI_CLI_HOOK": "1 bash 0", "AI_CLI_HOOK_LAST": "rm x", "AI_CLI_HOOK_STATUS": "0"}
    assert Hook.take_from(variables).typed == (Typed("rm x", "", 0, 0),)


@pytest.mark.parametrize(
    ("line", "running", "finished"),
    [
        ("rm x; ls; ai undo --yes", ["rm x; ls; echo"], []),
        ("ai undo > log && rm x", [], ["echo && rm x"]),
        ("for f in a; do rm $f; X=1 ai-cli ls; done", ["for f in a; do rm $f; echo; done"], []),
        ("rm ai", [], ["rm ai"]),
        ("ai 'delete a; rm b'", [], []),
    ],
)
def test_a_line_that_calls_us_counts_for_its_other_commands(line, running, finished):
    record = [("0 1,5 /a b", line)]
    assert [each.command for each in typed_lines([], record)] == running
    assert typed_lines(record, []) == tuple(Typed(command, "/a b", 0, 1.5) for command in finished)


def test_lines_that_the_hook_has_forgotten_are_one_unknown_line():
    assert [each.command for each in typed_lines([("0 0 /", "ls")] * 50, [])] == ["", *["ls"] * 49]
