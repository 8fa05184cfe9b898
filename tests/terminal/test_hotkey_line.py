"""The line that Ctrl-G leaves does, in the user's own shell, what its preview said."""

import os
import subprocess

import pytest
from fixing import make
from hooked_shell import CTRL_G, SHELLS, HookedShell

from ai_cli.shell.hooks.command_line import for_command_line
from ai_cli.shell.hooks.shell_state import ShellState

FILES = {"a.txt", "b.txt", "c.log", "d!!.txt", "G", ".hidden.log", "UPPER.LOG", "notes.txt", "e'"}
SET_UP = {
    "bash": "shopt -s dotglob nocaseglob; alias rm='rm notes.txt'\n"
    "unlink() { command rm notes.txt; }; v=notes.txt",
    "zsh": "setopt globdots nocaseglob extendedglob rcquotes; alias rm='rm notes.txt'; alias -g G=notes.txt\n"
    "unlink() { command rm notes.txt; }; v=notes.txt",
    "fish": "alias rm 'rm notes.txt'; set -g VAR notes.txt; abbr -a --position anywhere G notes.txt",
    "pwsh": "function Clear-Content { rm notes.txt }; Set-Alias del Clear-Content -Force -Option AllScope\n"
    "$PSDefaultParameterValues['Remove-Item:Force'] = $true; $v = 'notes.txt'",
}
# Each command with the files that it deletes in a fresh shell.
POSIX = [
    ("rm a.txt  # leaves notes.txt alone", {"a.txt"}),
    ("rm *.log", {"c.log"}),
    ('rm "d!!.txt"', {"d!!.txt"}),
    ("rm G", {"G"}),
    ('rm -f "$v" "$VAR"; unlink b.txt', {"b.txt"}),
    ("rm 'e'''\\'", {"e'"}),
]
POWERSHELL = [
    ("del a.txt # not notes.txt", {"a.txt"}),
    ("clc G", set()),
    ("Remove-Item *.log -Exclude U*", {"c.log"}),
    ('rm -f b.txt "$v"', {"b.txt"}),
]


def accept(shell, command):
    shell.type(f"!{command}{CTRL_G}", then="undo:").expect("]$").run("")


@pytest.mark.parametrize("is_released", [False, True], ids=["current", "released"])
@pytest.mark.parametrize("name", SHELLS)
def test_options_aliases_and_functions_change_nothing(name, is_released, home):
    make(*FILES)
    left = set(FILES)
    rows = POWERSHELL if name == "pwsh" else POSIX
    with HookedShell(name, home, SET_UP[name], is_released) as shell:
        for command, deleted in rows[: 1 if name == "pwsh" else 3] if is_released else rows:
            accept(shell, command)
            left -= deleted
            assert set(os.listdir()) == left, shell.text


@pytest.mark.parametrize("name", SHELLS)
def test_a_usual_shell_gets_the_command_itself_and_an_early_enter_is_dropped(name, home):
    make("a.log")
    with HookedShell(name, home, "alias ls='ls --color=auto'" * (name in ("bash", "zsh"))) as shell:
        command = (
            "gci $HOME | Out-Null; Remove-Item *.log" if name == "pwsh" else 'ls "$HOME" > x && rm *.log'
        )
        shell.type(f"!{command}{CTRL_G}\r", then="undo:").shows_line(command).clear_line()
    assert os.listdir() == ["a.log"]


def state(shell, options):
    usual = {
        "bash": "braceexpand globasciiranges",
        "zsh": "bareglobqual caseglob casematch clobber exec glob multios nomatch unset",
    }
    aliases = {"cd": "z", "ll": "ls -l", "sudo": "sudo "}
    return ShellState(frozenset(f"{usual[shell]} {options}".split()), aliases, frozenset(), frozenset())


@pytest.mark.parametrize(
    ("shell", "options", "command", "line"),
    [
        ("bash", "dotglob", "find . ! -name '*.c' -exec wc {} +", None),
        ("bash", "extglob globstar", 'for f in *.c; do wc "$f" "$HOME"; done', None),
        ("bash", "", "ll", None),
        ("bash", "", "sudo ll", "command sudo ll"),
        ("bash", "nocasematch", "[[ A == a ]] && rm a", "bash -c '[[ A == a ]] && rm a'"),
        ("bash", "", "cd src", "builtin cd src"),
        ("bash", "CDPATH", "cd 'a b' && rm c", "builtin cd ./'a b' && rm c"),
        ("bash", "dotglob", "cd s*", "ai --command -- 'cd s*'"),
        ("bash", "globstar", "rm **/a", "bash -c 'rm **/a'"),
        ("bash", "nullglob", "ls *.x", "bash -c 'ls *.x'"),
        ("bash", "noclobber", "ls > a 2>&1", "bash -c 'ls > a 2>&1'"),
        ("bash", "noclobber", "ls 2>/dev/null", None),
        ("bash", "", "^a^b", "bash -c '^a^b'"),
        ("bash", "", "rm $_ $1", "bash -c 'rm $_ $1'"),
        ("bash", "", "rm !(a)", "bash -c 'rm !(a)'"),
        ("bash", "", "echo $(cd x; ls)", "bash -c 'echo $(cd x; ls)'"),
        ("bash", "", "cat <<E\n# a\nE", "bash -c 'cat <<E\n# a\nE'"),
        ("zsh", "", "git show HEAD^ # the last but one", "git show HEAD^"),
        ("zsh", "extendedglob", "rm ^a", "zsh -fc 'rm ^a'"),
        ("zsh", "", "rm -r ~work", "zsh -fc 'rm -r ~work'"),
    ],
)
def test_only_what_could_differ_is_rewritten(shell, options, command, line):
    written = for_command_line(
        command, shell, state(shell, options), {"HOME": "/"}, lambda name: name != "ll"
    )
    assert written == (line or command)


def test_an_exported_function_does_not_follow_into_the_fresh_shell():
    env = os.environ | {"BASH_FUNC_ls%%": "() { echo function; }"}
    make("a.txt")
    line = for_command_line("ls *", "bash", None, env, lambda name: True)
    assert subprocess.check_output(["bash", "-c", line], env=env) == b"a.txt\n"
