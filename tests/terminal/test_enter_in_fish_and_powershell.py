"""Enter is protected in fish and PowerShell. A test takes many steps, since PowerShell is slow to start."""

import os
import shlex
import signal
import venv
from pathlib import Path

import pytest
from commands import FORESEEABLE, IN_A_REPOSITORY, UNFORESEEABLE
from driving import PROGRAM, cli, wait_until
from fixing import make
from hooked_shell import CTRL_C, CTRL_G, HookedShell
from scratch import GIT_SET_UP, fill, picture
from scratch import shell as in_bash
from terminal_driver import CLEAR_LINE

both = pytest.mark.parametrize("name", ["fish", "pwsh"])
ASKS = "Type yes"

SAMPLE = {
    "fish": [
        "rm -r src docs",
        "mv *.txt docs",
        "for f in **.log; mv $f (string replace .log .old $f); end",
        "cd src; and rm main.py; cd ..",
        "zap; and rm $kept $several",
        "tidy",
    ],
    "pwsh": ["rm -r src docs", "Move-Item logs/*.log docs", "zap notes.txt, $kept; zap $several", "tidy"],
}
SET_UP = {
    "fish": "alias zap 'rm notes.txt'; function tidy; rm -r logs; end\n"
    "function __zoxide_z; builtin cd $argv; end; alias z __zoxide_z\n"
    "set kept ../outside; set several a.txt b.txt",
    "pwsh": "Set-StrictMode -Version Latest; Set-Alias zap Remove-Item; function tidy { rm -r logs }\n"
    "function prompt { '[{0}]$ ' -f $MyInvocation.HistoryId }\n"
    "function __zoxide_z { cd @args }; Set-Alias z __zoxide_z\n"
    "$kept, $several = '../outside', ('a.txt', 'b.txt')",
}
# As starship and atuin do, these replace what draws the prompt and what reads the line, and enter lines.
OTHER_TOOLS = {
    "fish": "function others --on-event fish_postexec; echo $status >> ~/seen; env true & disown 2>&-; end\n"
    "function shorten; echo >> ~/entered; commandline -f execute; end; bind -M insert \\r shorten\n"
    "bind -M insert \\cr 'commandline -r \"doom; touch ran\"; commandline -f execute'",
    "pwsh": "function prompt { \"$?\" >> ~/seen; '[{0}]$ ' -f (@(Get-History).Count + 1) }\n"
    "function PSConsoleHostReadLine { $ok = $?; '' >> ~/entered\n"
    "[Microsoft.PowerShell.PSConsoleReadLine]::ReadLine($Host.Runspace, $ExecutionContext, $ok) }",
}


@pytest.fixture
def doom(home):
    """A program that does nothing, and is described as critical."""
    for folder in ("bin", "ai-cli/programs"):
        (home / folder).mkdir(parents=True)
    (home / "bin/doom").symlink_to("/bin/true")
    (home / "ai-cli/programs/doom.toml").write_text('[doom]\nabout = "ends it all"\nrisk = "critical"\n')


def replace_program(home, script):
    (home / "bin/ai-cli").write_text(f"#!/bin/sh\necho $$ $2 > ~/helper\n{script}\n")


def real_program(home):
    replace_program(home, f'exec {shlex.join(PROGRAM)} "$@"')


def helper(home):
    pid, folder = (home / "helper").read_text().split()
    return int(pid), Path(folder)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@both
def test_what_enter_ran_is_restored_exactly(name, home, work):
    fill(work)
    in_bash(GIT_SET_UP, work)
    outside = work.parent / "outside"
    outside.write_text("kept")
    shared = FORESEEABLE[-3], UNFORESEEABLE[0], "perl -pi -e s/one/uno/ a.txt", IN_A_REPOSITORY[2]
    with HookedShell(name, home, SET_UP[name]) as shell:
        shell.run("ls | head -n 1").run("cd src; git status -s; z ..")
        assert not shell.calls.exists(), "a reader started ai-cli"
        before = picture(work)
        for line in (*SAMPLE[name], *shared):
            shell.run(line.replace("{}", "'{}'"))
            assert picture(work) != before, shell.text
            shell.run("ai undo --yes")
            assert picture(work) == before, shell.text
            assert outside.read_text() == "kept"


@both
def test_a_critical_line_runs_only_when_confirmed(name, home, doom):
    alias = "alias j doom; abbr -a dm doom" if name == "fish" else "sal j doom; sal dm doom"
    with HookedShell(name, home, alias) as shell:
        shell.enter("ls; j", then="ends it all").expect(ASKS).enter("y", then="]$")
        shell.enter("touch ran; dm", then=ASKS).type(CTRL_C, then="]$")
        shell.enter("touch ran &&").enter("doom", then=ASKS).enter("", then="]$")
        if name == "fish":
            shell.type("\x1b[200~touch ran\rdoom\rtrue\x1b[201~", then="true")
            shell.enter("", then=ASKS).enter("no", then="]$")
            shell.enter("read -P 'say? ' reply", then="\nsay?").run("doom")
        shell.run("pwd")
        assert not Path("ran").exists()
        shell.enter("touch ran; dm", then=ASKS).run("yes")
        assert Path("ran").exists()
        shell.run("ai undo --yes")
        assert not Path("ran").exists()
        shell.run("set AI_CLI_PROTECT Off").run("doom; touch ran")
        assert Path("ran").exists()


@both
def test_it_lives_beside_other_tools_and_in_vi_mode(name, home, doom):
    vi = "fish_vi_key_bindings" if name == "fish" else "Set-PSReadLineOption -EditMode Vi"
    again = "source ~/hook" if name == "fish" else ". ~/hook.ps1"
    make("a", "b", "c.log")
    with HookedShell(name, home, OTHER_TOOLS[name]) as shell:
        shell.run(vi).run(again)
        shell.enter("rm a; sh -c 'exit 3'", then="deleted a").ready()
        assert (home / "seen").read_text().split()[-1] == ("3" if name == "fish" else "False")
        assert (home / "entered").exists()
        shell.run("ai undo --yes")
        if name == "fish":
            shell.run("true | sh -c 'exit 4' | touch x").run("echo $status $pipestatus (jobs -p) > state")
            assert Path("state").read_text() == "0 0 4 0\n"
        else:
            shell.run("sh -c 'exit 4'").run('"$? $LASTEXITCODE $($Error.Count) $(Get-Job)" > state')
            assert Path("state").read_text() == "False 4 0 \n"
        shell.run("cd .; gti status").enter("ai fix", then="(status 127)").expect("Run it?").run("n")
        shell.type("delete b" + CTRL_G, then="risk:").expect("]$").enter("", then="deleted b").ready()
        shell.run("ai undo --yes")
        assert Path("a").exists()
        assert Path("b").exists()
        shell.enter("doom; touch ran", then=ASKS).enter("no", then="]$")
        if name == "fish":
            shell.type("\x12", then="restarts fish").expect(ASKS).enter("no", then="[1]$")
        assert not Path("ran").exists()


@both
def test_hidden_lines_and_lines_that_call_ai(name, home):
    hidden = " rm hush" if name == "fish" else "rm hush # password"
    make("hush", "a", "b", "c.log")
    with HookedShell(name, home) as shell:
        shell.run(hidden).enter("ai undo list", then="hidden from the history").ready()
        shell.run("rm a; ai undo --yes; rm b")
        assert {*os.listdir()} == {"a", "c.log"}
        shell.run("ai undo --yes").run("ai undo --yes -- hush")
        assert {*os.listdir()} == {"a", "b", "c.log", "hush"}
        assert shell.reported().typed == ()
        shell.run("set AI_CLI_PROTECT 0").run(hidden).run("touch d").run("ai undo list")
        assert [line.command for line in shell.reported().typed][-2:] == ["", "touch d"]

        replace_program(home, 'printf "[%s]" "$@" > ~/words')
        for words in ("how much is left?", "find all named *.log c.lo?", "--command -- ls"):
            shell.run(f"cd .; ai {words}")
            assert (home / "words").read_text() == f"[{words.replace(' ', '][')}]"
        shell.run("ai undo -- *.log")
        assert (home / "words").read_text() == "[undo][--][c.log]"


@both
def test_the_shell_works_whatever_becomes_of_the_helper(name, home):
    make("a", "b")
    with HookedShell(name, home) as shell:
        real_program(home)
        shell.run("rm a")
        pid, folder = helper(home)
        assert folder.stat().st_mode & 0o777 == 0o700
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not is_running(pid))
        shell.enter("rm b", then="deleted b").ready()
        assert not folder.exists()
        assert "unprotected" not in shell.text

        pid, folder = helper(home)
        parsers = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        assert len(parsers) == (name == "pwsh")
        os.kill(pid, signal.SIGSTOP)
        try:
            shell.enter("touch c", then="unprotected").ready().run("touch d")
        finally:
            os.kill(pid, signal.SIGCONT)
        assert shell.text.count("unprotected") == 1
        shell.run("ai undo list").enter("rm c d", then="deleted c").ready()
        assert all(map(is_running, parsers))
    wait_until(lambda: not any(map(is_running, (pid, *parsers))) and not folder.exists())


@both
def test_ctrl_c_cancels_a_line_that_waits_and_a_broken_program_is_told_once(name, home):
    with HookedShell(name, home) as shell:
        replace_program(home, 'trap "" INT; read n verb; echo "$n wait saving much"; head -n 1 > ~/dropped')
        shell.enter("touch cancelled", then="saving much").type(CTRL_C)
        wait_until(lambda: not is_running(helper(home)[0]))
        assert (home / "dropped").read_text().endswith("drop\n")
        replace_program(home, "echo broken >&2; exit 1")
        shell.type(CLEAR_LINE).run("touch a")
        (home / "bin/ai-cli").unlink()
        shell.run("touch b")
        assert sorted(os.listdir()) == ["a", "b"]
        assert shell.text.count("unprotected") == 1
        assert not helper(home)[1].exists()
        if name == "pwsh":
            shell.enter('"errors: $($Error.Count)"', then="errors: 0")


@both
def test_a_job_and_what_only_the_users_shell_can_run(name, home):
    make("a")
    os.mkfifo(gate := home / "gate")
    venv.create(".venv")
    with HookedShell(name, home) as shell:
        shell.run(f"sh -c 'read x < {gate}; rm a' &")
        gate.write_text("\n")
        shell.run("wait" if name == "fish" else "Get-Job | Wait-Job")
        assert not Path("a").exists()
        wait_until(lambda: cli("undo", "--yes") and Path("a").exists())

        shell.enter("ai --yes activate the virtual environment", then="(.venv)").ready()
        shell.enter("ai --yes --command 'history | grep gate'", then="read x").ready()
        shell.run("deactivate")
        assert "(.venv)" not in shell.text.splitlines()[-1]


def test_two_fish_keep_their_variables_and_one_is_private(home):
    make("a", "b")
    names = "name line word parts piece rest text each pid last now start script"
    mine = f"for v in {names}; set -g $v mine; end; set -e v; alias l ls"
    with HookedShell("fish", home, mine) as one, HookedShell("fish", home, mine) as other:
        other.run("set fish_private_mode 1").run("rm b")
        one.run("l | cat").run("rm a").run("ai undo list")
        assert "hidden from the history" in one.text
        assert "rm b" not in one.text
        one.run("ai undo last 2 --yes").run(f"for v in {names}; echo $$v; end > seen")
    assert sorted(os.listdir()) == ["a", "b", "seen"]
    assert set(Path("seen").read_text().split()) == {"mine"}
