"""The hook beside what else people load, here model-written stand-ins, and the words and commands of `ai`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from driving import Journalled
from fixing import make
from hooked_shell import CTRL_G, HookedShell
from model_server import ModelServer

# Each notes in ~/noted the lines or statuses that it sees, in the way of the tool that it stands for.
_LIKE_BASH_PREEXEC = r"""
before() { [[ -t 1 && -n $waits ]] || return 0; waits=; history 1 | cut -c8- >> ~/noted; }
PROMPT_COMMAND=${PROMPT_COMMAND:+$PROMPT_COMMAND$'\n'}'waits=yes'
trap 'before "$_"' DEBUG"""
_LIKE_STARSHIP = r"""
theme() { echo "${PIPESTATUS[*]}" >> ~/noted; eval "$others"; }
others=$PROMPT_COMMAND PROMPT_COMMAND=theme PS0='${n:0:0}'$PS0 PS2='more '"""
_LIKE_OH_MY_ZSH = """
zle-line-finish() { print -r -- $BUFFER >> ~/noted }; zle -N zle-line-finish
alias ls='ls --color=tty' -g ...=../..
autoload -Uz add-zsh-hook; title() { : $1 }; add-zsh-hook preexec title"""
LINES = ["ls", "rm a", "true | false"]


@pytest.mark.parametrize("order", ["first", "also"])
@pytest.mark.parametrize(
    ("name", "other", "noted"),
    [
        ("bash", _LIKE_BASH_PREEXEC, LINES),
        ("bash", _LIKE_STARSHIP, ["0", "0", "0 1"]),
        ("zsh", _LIKE_OH_MY_ZSH, LINES),
    ],
    ids=["bash-preexec", "starship", "oh-my-zsh"],
)
def test_another_tool_sees_what_it_would_alone(name, other, noted, order, home):
    make("a")
    with HookedShell(name, home, **{order: other}) as shell:
        (home / "noted").write_text("")
        for line in LINES:
            shell.run(line)
    assert (home / "noted").read_text().splitlines() == noted
    Journalled().undo()
    assert os.listdir() == ["a"]


@pytest.mark.parametrize("after", ['"history -a; history -n; $PROMPT_COMMAND"', "'history -a; history -n'"])
def test_fix_gets_this_terminals_line_and_status_from_a_shared_history(after, home):
    with HookedShell("bash", home, f"PROMPT_COMMAND={after}") as shell:
        shell.run("true").run("yes 'sl -l' | head -n 3 >> $HISTFILE; gti status")
        shell.type(CTRL_G, then="gti status (status 127)").expect("]$").clear_line()
        assert "  sl -l" in shell.output_of("history")


def test_doctor_says_when_enter_is_unprotected(home):
    with HookedShell("bash", home, "AI_CLI_PROTECT=no") as shell:
        shell.enter("ai doctor", then="ok     hook    loaded in bash; Enter is unprotected").ready()
        shell.enter("shopt -u promptvars")
        shell.enter("ai doctor", then="broken hook").expect("promptvars")


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_a_request_gets_its_words_as_typed_and_a_command_gets_them_expanded(name, home):
    make("a.log", "b.log", "left1")
    with HookedShell(name, home, "v=held") as shell:
        (home / "bin/ai-cli").write_text('#!/bin/sh\n[ "$1" = --serve-hook ] || printf "<%s>" "$@"; echo\n')
        shell.run("AI_CLI_PROTECT=off")
        for line, words in [
            ("ai is any left?", "<is><any><left?>"),
            ("cd . && ai-cli --yes find *.log 'a; b' $v [x] | cat", "<--yes><find><*.log><a; b><held><[x]>"),
            ('''ai what's (new) in #12 "it's"''', "<what's><(new)><in><#12><it's>"),
            ("ai --command rm *.log", "<--command><rm><a.log><b.log>"),
            ("ai explain rm *.log", "<explain><rm><a.log><b.log>"),
            ("for f in *.log; do ai zip $f; done", "<zip><a.log>\n<zip><b.log>"),
            ("echo *.log", "a.log b.log"),
        ]:
            assert shell.output_of(line) == words


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_an_environment_is_activated_as_if_by_hand(name, home, work):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", ".venv"], check=True)
    with HookedShell(name, home) as shell:
        path = shell.output_of("echo $PATH")
        assert shell.run("ai --yes activate the virtual environment").text.endswith("(.venv) [3]$")
        assert shell.output_of("command -v python") == f"{work}/.venv/bin/python"
        shell.run("deactivate")
        assert (shell.output_of("echo $PATH"), shell.text.endswith("\n[6]$")) == (path, True)


@pytest.mark.parametrize("name", ["bash", "zsh"])
def test_what_only_the_users_shell_can_run_is_run_there(name, home, monkeypatch):
    Path("kept").write_text("old")
    also = "alias grep='touch aliased; grep'; HISTSIZE=99; deactivate() { PS1=left$PS1; }"
    with ModelServer("history | grep ssh") as server:
        for setting in server.settings("ollama").items():
            monkeypatch.setenv(*setting)
        with HookedShell(name, home, also) as shell:
            assert "left[2]$" in shell.run("ai --yes deactivate the virtual environment").text
            shell.run("echo ssh far").enter("ai frobnicate my past", then="Run it?")
            shell.enter("y", then="  echo ssh far").ready()
            shell.run("ai --yes --command 'history > kept'")
    assert "echo ssh far" in Path("kept").read_text()
    Journalled().undo()
    assert (Path("kept").read_text(), os.listdir()) == ("old", ["kept"])
