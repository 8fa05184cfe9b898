"""Each hook in its own shell. A test takes several steps, since PowerShell is slow to start."""

import subprocess
import time
from pathlib import Path

import pytest
from driving import cli
from hooked_shell import ALT_G, CTRL_C, CTRL_G, SHELLS, HookedShell
from terminal_driver import TAB, UP

HOSTILE = 'it\'s "$(touch pwned)" `touch pwned` (touch pwned) \\n\n*;é\n'
UNPROTECT = {
    **dict.fromkeys(("bash", "zsh"), "AI_CLI_PROTECT=off"),
    **dict.fromkeys(("fish", "pwsh"), "set AI_CLI_PROTECT off"),
}


@pytest.fixture(params=SHELLS)
def shell(request, home):
    with HookedShell(request.param, home) as hooked:
        yield hooked


def offline_command(shell, request):
    return cli("--print", "--shell", shell.shell.replace("fish", "bash"), request).stdout.strip()


def test_ctrl_g_runs_nothing_and_alt_g_can_be_undone(shell):
    assert not shell.calls.exists(), "opening a shell started ai-cli"
    Path("it's mine.txt").write_text("kept")
    shell.type("frobnicate" + CTRL_G, then="ai-cli:").expect("]$")
    shell.shows_line("frobnicate").clear_line()

    request = 'delete "it\'s mine.txt"'
    shell.type(request + CTRL_G, then="risk: medium").expect("undo: full")
    shell.shows_line(offline_command(shell, request))
    assert Path("it's mine.txt").exists()

    shell.type(ALT_G, then="Run it?").run("y")
    assert not Path("it's mine.txt").exists()
    shell.run("ai undo --yes")
    assert Path("it's mine.txt").read_text() == "kept"

    Path("b.txt").write_text("other")
    clash = 'copy b.txt to "it\'s mine.txt"'
    shell.type(clash + CTRL_G, then="Pick 1-").type(CTRL_C, then="nothing was picked").shows_line(clash)
    shell.type(CTRL_G, then="Pick 1-").enter("1", then="risk:")
    shell.shows_line(
        offline_command(shell, f"{clash}, {'overwriting' if shell.shell == 'pwsh' else 'keeping both'}")
    )
    assert Path("it's mine.txt").read_text() == "kept"


def test_ai_carries_cd_and_export_as_data_and_adds_to_the_history(shell, work):
    folder = work / HOSTILE.replace("\\", "")
    folder.mkdir()
    Path("value").write_text(HOSTILE)
    command = 'IFS= read -rd "" V < value; export V; unset TERM; cd ./it*'
    shell.run(f"ai --shell bash --yes --max-risk high --command '{command}'")
    shell.run("sh -c 'printenv V > ../seen; printenv TERM > ../term; pwd -P > ../where'")
    assert Path("seen").read_text() == HOSTILE + "\n"
    assert Path("term").read_text() == ""
    assert Path("where").read_text() == f"{folder}\n"
    assert not list(work.rglob("pwned"))


def test_the_accepted_command_is_under_the_up_arrow(shell):
    shell.enter("ai create folder named projects", then="Run it?")
    time.sleep(1.1)  # fish 3 merges no history within the second in which it started
    shell.run("y")
    assert Path("projects").is_dir()
    shell.type(UP).shows_line(offline_command(shell, "create folder named projects"))
    shell.type(UP).shows_line("ai create folder named projects")


def test_fix_knows_the_shells_last_command_and_does_not_run_it_again(shell):
    subprocess.run(["git", "init", "-q"], check=True)
    shell.run("sh -c 'echo >> runs'; gti status")
    shell.type(CTRL_G, then="there is no gti").shows_line("sh -c 'echo >> runs'; git status").clear_line()
    shell.run("gti status").enter("ai-cli fix", then="(status 127)").expect("Run it?").run("n")
    shell.enter("ai fix", then="git status").expect("Run it?").enter("y", then="No commits yet").ready()
    assert Path("runs").read_text() == "\n"


def test_flags_and_subcommands_complete(shell):
    shell.type("ai-cli --dry" + TAB).shows_line("ai-cli --dry-run").clear_line()
    shell.type("ai doc" + TAB).shows_line("ai doctor").clear_line()
    shell.type("ai --mode f" + TAB).shows_line("ai --mode fallback").clear_line()
    shell.type("ai init z" + TAB).shows_line("ai init zsh").clear_line()
    Path("notes.txt").touch()
    shell.type("ai delete ./not" + TAB).shows_line("ai delete ./notes.txt")
    assert not shell.calls.exists()


def test_what_is_wrapped_for_fish_is_unwrapped_for_ai_cli(home):
    also = "function fish_prompt; printf 'two lines\\n[%s]$ ' $n; end"
    with HookedShell("fish", home, also=also) as shell:
        shell.type("!echo $(echo 'a\\\\b') > out" + CTRL_G, then="undo:").expect("two lines").expect(
            "bash -c"
        )
        shell.type(ALT_G, then="Run it?").run("y")
        shell.type("echo 'it'\\''s' >> out" + ALT_G, then="Run it?").run("y")
    assert Path("out").read_text() == "a\\\\b\nit's\n"


def test_zsh_completes_with_a_compinit_that_comes_later(home):
    with HookedShell("zsh", home, also="autoload -U compinit; compinit -u") as shell:
        shell.type("ai --max-risk h" + TAB).shows_line("ai --max-risk high").clear_line()
        shell.type("ai --" + TAB, then="change nothing")


def test_bash_keeps_the_users_prompt_command_status_and_vi_keys(home):
    also = "set -uo vi; PROMPT_COMMAND+='; echo status=$?'; source ~/hook"
    with HookedShell("bash", home, also=also) as shell:
        shell.enter("(exit 3)", then="status=3").ready()
        shell.enter("ai --yes --command 'exit 4'", then="status=4").ready()
        shell.enter("ai --yes --command 'env | grep -c AI_CLI_HOOK'", then="\n0\n").ready()
        shell.enter("ai doctor", then="loaded in bash").ready()
        shell.type("show disk usage" + CTRL_G, then="risk: low")


def test_unprotected_lines_are_handed_over_once(shell, work):
    Path("sub").mkdir()
    shell.run("touch saved").run(UNPROTECT[shell.shell]).run("ai --print list files")
    assert "touch saved" not in [line.command for line in shell.reported().typed]
    began = time.time()
    shell.run("cd sub; touch a").run("sh -c 'exit 3'").run("cd ..; ai --print list files; touch after")
    moved, failed, running = shell.reported().typed
    assert (moved.command, moved.cwd) == ("cd sub; touch a", str(work))
    assert failed[:3] == ("sh -c 'exit 3'", f"{work}/sub", 3)
    assert failed.time == 0 if shell.shell == "fish" else began < moved.time < failed.time < time.time()
    assert running[:2] == ("cd ..; echo; echo", f"{work}/sub")

    shell.run("ai --yes --command 'mkdir made'")
    assert [line.command for line in shell.reported().typed] == ["echo; echo; touch after"]
    shell.run("ai --print list files")
    assert shell.reported().typed == ()


@pytest.mark.parametrize(
    ("name", "hiding"), [("bash", "HISTCONTROL=ignorespace"), ("zsh", "setopt histignorespace"), ("fish", "")]
)
def test_a_hidden_line_is_handed_over_without_its_text(name, hiding, home):
    with HookedShell(name, home, also=f"{hiding}\n{UNPROTECT[name]}") as shell:
        shell.run("touch a").enter().run(" rm a").run(" ai --print list files")
        assert [line.command for line in shell.reported().typed] == ["touch a", ""]
        shell.run("ai --print list files")
        assert shell.reported().typed == ()
