"""The whole road in each shell: the choice of it, its status, what carries over, and undo."""

import os

import pytest
from driving import APPROVING, cli, cli_json
from other_shells import needs
from scratch import picture, shell

from ai_cli.shell.dialects import users_shell


@pytest.mark.parametrize(
    ("login", "dialect"),
    [("/bin/zsh", "zsh"), ("/opt/microsoft/pwsh", "pwsh"), ("/usr/bin/fish", "bash"), ("", "bash")],
)
def test_the_dialect_is_the_users_shell_or_else_bash(login, dialect):
    assert users_shell({"SHELL": login}) == dialect


def test_the_flag_beats_the_login_shell():
    request = ("--print", "show the last 2 lines of a.txt")
    assert cli(*request, env={"SHELL": "/usr/bin/pwsh"}).stdout.startswith("Get-Content -LiteralPath a.txt")
    assert cli("--shell", "bash", *request, env={"SHELL": "/usr/bin/pwsh"}).stdout == "tail -n 2 a.txt\n"


def test_a_shell_that_is_missing_is_named(work):
    done = cli("--shell", "pwsh", "--yes", "--command", "gci", env={"PATH": str(work)})
    assert done.returncode
    assert "pwsh is not installed" in done.stderr


@needs("zsh")
def test_zsh_runs_what_it_judged_without_the_users_start_up_files(work, home):
    (home / ".zshenv").write_text("touch ran\n")
    shell("mkdir -p 'a b/c'; touch 'a b/c/x.log' kept")
    lines = "!cd 'a b'; export WORDS='x y'\n!printf '[%s]' $WORDS **/*.log\n"
    lines += "!rm ../kept *.none; echo next\n!exit 7\n"
    done = cli("--shell", "zsh", "--batch", *APPROVING, stdin=lines)
    assert (done.stdout, done.returncode) == ("[x y][c/x.log]next\n", 7)
    assert sorted(os.listdir(work)) == ["a b", "kept"]


@needs("pwsh")
def test_powershell_carries_over_its_folder_and_variables_and_keeps_a_programs_status(work):
    (work / "a [b]").mkdir()
    lines = "!cd -LiteralPath 'a [b]'; $env:WORDS = \"x 'y'\"\n"
    lines += '!"$env:WORDS $env:POWERSHELL_UPDATECHECK"; gi -LiteralPath . | select Name; sh -c "exit 7"\n'
    done = cli("--shell", "pwsh", "--batch", *APPROVING, stdin=lines)
    assert (done.stdout.split(), done.returncode) == (["x", "'y'", "Name", "----", "a", "[b]"], 7)


@needs("pwsh")
@pytest.mark.parametrize("watch", ["on", "off"])
def test_undo_takes_back_cmdlets_and_redirects(work, watch):
    shell("mkdir src; echo 1 > src/a.py; echo 2 > a.txt; echo 3 > b.txt; echo 4 > log")
    before = picture(work)
    command = "ri src -r; ni -it dir out && mi a.txt out; 'x' > b.txt; 'y' >> log; cpi log copy"
    result = cli_json("--shell", "pwsh", *APPROVING, "--command", command, env={"AI_CLI_WATCH": watch})
    assert (result["undo"], result["exit_code"]) == ("full", 0)
    # Nothing of PowerShell's own is among them.
    assert {change["path"] for change in result["changes"]} == {
        "src/a.py",
        "a.txt",
        "out/a.txt",
        "b.txt",
        "log",
        "copy",
    }
    assert cli("--yes", "undo").returncode == 0
    assert picture(work) == before


@needs("pwsh")
@pytest.mark.slow
def test_a_command_saved_in_powershell_answers_only_there():
    command = "'it''s' | % { \"{x} $_\" }"
    done = cli("--shell", "pwsh", "--batch", "--yes", stdin=f"!{command}\n/save greet me\n")
    assert done.stdout.startswith("{x} it's\n")
    answers = [cli("--shell", name, "--print", "greet me").stdout for name in ("pwsh", "bash")]
    assert answers == [command + "\n", ""]
    assert cli("patterns", "check").returncode == 0


@pytest.mark.parametrize("dialect", ["bash", pytest.param("zsh", marks=needs("zsh"))])
def test_carrying_over_sets_no_trap_and_leaves_the_commands_own_alone(work, dialect):
    lines = "!trap; trap 'echo bye' EXIT; mkdir w; cd w; sh -c 'exit 3'\n!pwd\n"
    done = cli("--shell", dialect, "--batch", *APPROVING, stdin=lines)
    assert (done.stdout.split(), done.returncode) == (["bye", f"{work}/w"], 3)
