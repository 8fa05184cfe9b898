"""What the user runs with Enter: their own shell runs it unchanged, and `ai undo` takes it back."""

import os
import signal
from pathlib import Path

import commands
import pytest
import scratch
from driving import Journalled, wait_until
from fixing import make
from hooked_shell import CTRL_C, CTRL_G, HookedShell
from own_programs import described

POSIX = ("bash", "zsh")
SHELLS = POSIX  # for the tests that suit any shell; fish and PowerShell have a file of their own
UNPROTECTED = "Enter is unprotected"
QUESTION = "Type yes in full"
CTRL_R, CTRL_Z = "\x12", "\x1a"

# Here a prompt counts the prompts, since a line may be cancelled or hold several commands.
_COUNTING = {
    "bash": "seen=0; PS1='[$seen]$ '; PROMPT_COMMAND+=$'\\n: $((++seen))'",
    "zsh": "seen=0; PS1='[$seen]$ '; precmd() { ((++seen)) }",
}
HIDING = {"bash": "HISTCONTROL=ignoreboth", "zsh": "setopt histignorespace histignoredups"}


def opened(name, home, also="", first=""):
    return HookedShell(name, home, f"{_COUNTING.get(name, '')}\n{also}", first=first)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def labels():
    return [entry.label.command for entry in reversed(Journalled().entries())]


def takes_back(shell, keys):
    """Types the keys and Enter, which must change the working folder in one undo entry, and undoes that."""
    before, count = scratch.picture(".", folder_times=False), len(labels())
    shell.run(keys)
    assert scratch.picture(".", folder_times=False) != before, shell.text
    assert len(labels()) == count + 1, shell.text
    label = labels()[-1]
    Journalled().undo()
    assert scratch.picture(".", folder_times=False) == before, shell.text
    return label


def helper_of(shell):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"\0%d\0" % shell.child.pid):
                return int(pid)
        except OSError:
            continue
    return None


@pytest.fixture
def critical(home):
    """Makes `boom`, which only leaves a mark, a critical command."""
    (home / "bin").mkdir()
    (home / "bin/boom").write_text("#!/bin/sh\necho >> boomed\n")
    (home / "bin/boom").chmod(0o755)
    with described('[boom]\nabout = "goes off"\nrisk = "critical"\nchanges = true\n'):
        yield


@pytest.mark.parametrize("name", SHELLS)
def test_readers_start_nothing_and_a_deletion_is_told_and_taken_back(name, home):
    make("a.txt", "b.txt", "sub/c.txt")
    with opened(name, home) as shell:
        shell.run("ls | wc -l").run("cd sub; pwd").run("cd ..").run("git status 2>&1")
        assert not shell.calls.exists()
        assert shell.output_of("rm a.txt") == "ai-cli: deleted a.txt; `ai undo` takes that back"
        assert shell.output_of("touch new") == ""
        assert takes_back(shell, "cd sub && rm c.txt") == "cd sub && rm c.txt"
        shell.run("cd ..").run("rm b.txt; ai undo --yes; rm new")
        assert sorted(os.listdir()) == ["b.txt", "sub"]
        shell.run("ai undo last 3 --yes")
        assert sorted(os.listdir()) == ["a.txt", "b.txt", "sub"], shell.text

        shell.type(f"delete a.txt{CTRL_G}", then="risk:").expect("]$")
        takes_back(shell, "")
        shell.enter("rm a.txt; exit").status()
        wait_until(lambda: not os.listdir(shell.helpers))
        Journalled().undo()
        assert Path("a.txt").exists()


@pytest.mark.parametrize("name", SHELLS)
def test_commands_of_each_kind_are_restored_exactly(name, home, work):
    scratch.fill(work)
    scratch.shell(scratch.GIT_SET_UP)
    at = SHELLS.index(name)
    sample = [
        *commands.FORESEEABLE[at::9],
        *commands.UNFORESEEABLE[at + 2 : 24 : 6],
        *commands.IN_A_REPOSITORY[at::4],
    ]
    before = scratch.picture(work, folder_times=False)
    with opened(name, home) as shell:
        for command in sample:
            takes_back(shell, command if name in POSIX else f"bash -c '{command}'")
            shell.run(f"cd {work}")
        shell.run("make -s clean").run("git commit -qam three").run("ai undo last 2 --yes")
    assert scratch.picture(work, folder_times=False) == before


@pytest.mark.usefixtures("critical")
@pytest.mark.parametrize("name", SHELLS)
def test_no_part_of_a_critical_line_runs_unless_confirmed(name, home):
    with opened(name, home) as shell:
        for reply in ("\r", "y\r", CTRL_C):
            shell.enter("touch first; boom; touch last", then=QUESTION).type(reply).ready()
        shell.enter(pasted("touch first\nboom\ntouch last"), then=QUESTION).run("no")
        shell.run("ls")
        assert os.listdir() == []
        shell.enter("boom", then=QUESTION).run("yes")
        assert (os.listdir(), labels()) == (["boomed"], ["boom"])


@pytest.mark.usefixtures("critical")
@pytest.mark.parametrize("name", POSIX)
def test_a_line_is_held_through_an_alias_a_redirection_and_the_users_own_trap(name, home):
    with opened(name, home, "alias ls=boom") as shell:
        for trap in ("-", "'echo mine'", "''"):
            traps = shell.run(f"trap {trap} INT").output_of("trap")
            for line, reply in (
                ("{ ls; } > first", "no\r"),
                ("(touch first; boom)", CTRL_C * bool(trap != "''")),
            ):
                shell.enter(line, then=QUESTION).type(reply or "\r").ready()
            assert (os.listdir(), shell.output_of("trap")) == ([], traps), shell.text
        assert takes_back(shell, "touch made")


@pytest.mark.parametrize("name", SHELLS)
def test_two_terminals_and_a_helper_that_is_killed_or_hangs(name, home):
    make("a", "b", "c", "d")
    with opened(name, home) as one, opened(name, home) as other:
        one.run("rm a")
        first = helper_of(one)
        other.run("rm b")
        one.run("ai undo last 2 --yes")
        assert sorted(os.listdir()) == ["a", "b", "c", "d"], one.text
        os.kill(first, signal.SIGKILL)
        takes_back(one, "rm a")
        assert UNPROTECTED not in one.text
        other.enter("exit").status()
        wait_until(lambda: len(os.listdir(one.helpers)) == 1)

        os.kill(hanging := helper_of(one), signal.SIGSTOP)
        try:
            one.run("rm c").run("rm d")
        finally:
            os.kill(hanging, signal.SIGCONT)
        assert (sorted(os.listdir()), one.text.count(UNPROTECTED)) == (["a", "b"], 1)


@pytest.mark.parametrize("name", SHELLS)
@pytest.mark.parametrize("fault", ["missing", "broken"])
def test_without_ai_cli_lines_run_and_that_is_said_once(name, fault, home, monkeypatch):
    make("a", "b", "c")
    folders = os.environ["PATH"].split(":")
    monkeypatch.setenv("PATH", ":".join(each for each in folders if not Path(each, "ai-cli").exists()))
    with opened(name, home) as shell:
        program = home / "bin/ai-cli"
        working = program.rename(home / "working")
        if fault == "broken":
            program.symlink_to("/bin/false")
        said = shell.output_of("rm a")
        assert (UNPROTECTED in said, "\n" in said, shell.output_of("rm b")) == (True, False, ""), shell.text
        working.replace(program)
        shell.run("ai --print list files")
        assert [line.command for line in shell.reported().typed] == ["rm a", "rm b"]
        takes_back(shell, "rm c")


_SLOW_HELPER = """#!/bin/sh
trap '' INT
while read number verb; do
    echo ${verb##* } >> ~/asked
    [ $verb = begin ] || exit
    echo "stale done"; echo "$number wait saving 1%"
    for _ in $(seq 999); do rm ~/gate && break; sleep 0.02; done
    echo "$number idle"
done"""


@pytest.mark.parametrize("name", POSIX)
def test_progress_is_erased_and_ctrl_c_cancels_the_waiting_line(name, home):
    with opened(name, home) as shell:
        (home / "bin/ai-cli").write_text(_SLOW_HELPER)
        shell.enter("touch one", then="saving 1%")
        (home / "gate").touch()
        assert "saving" not in shell.ready().text
        shell.enter("touch two", then="saving 1%").type(CTRL_C).ready()
        (home / "gate").touch()
        wait_until(lambda: (home / "asked").read_text().split() == ["begin", "begin", "drop"])
    assert os.listdir() == ["one"]


@pytest.mark.parametrize("name", POSIX)
def test_every_way_to_enter_a_line_is_protected(name, home):
    make("a", "b", "sub/c")
    with opened(name, home, f"{HIDING[name]}\nalias cat='rm' del='command rm '; gone=b") as shell:
        rows = ["for f in a b\rdo rm $f\rdone", "tee a > b <<END\rnew\rEND", "ls \\\r> a", "ls |\rtee a"]
        for keys in (
            "( rm a )",
            "{ ls; } > a",
            "cat a",
            "del b",
            "rm $gone",
            *rows,
            pasted("ls\nrm a\nrm b"),
        ):
            takes_back(shell, keys)
        assert [takes_back(shell, keys) for keys in ("rm a", "rm a", "!!", "^a^b")] == [*["rm a"] * 3, "rm b"]
        assert takes_back(shell, f"{CTRL_R}( rm") == "( rm a )"
        shell.run("ls() { rm b; }")
        takes_back(shell, "ls")
        shell.run("source ~/hook")
        takes_back(shell, "rm a")

        shell.run("set -o vi" if name == "bash" else "bindkey -v")
        assert [takes_back(shell, keys) for keys in ("rm b", "rm a\x1bh")] == ["rm b", "rm a"]
        assert "secret" not in takes_back(shell, " mv a secret")
        if name == "zsh":
            assert "secret" not in takes_back(shell.run("zshaddhistory() { return 1 }"), "mv a secret")
        shell.run("AI_CLI_PROTECT=Off").run("rm a")
        assert labels() == []
    assert not [
        path
        for path in (home / "ai-cli").rglob("*")
        if path.is_file() and b"mv a secret" in path.read_bytes()
    ]


def test_output_with_no_last_newline_outlasts_the_next_enter_in_bash(home):
    with opened("bash", home) as shell:
        assert shell.run("printf x").run("echo y").text == "[1]$ printf x\nx\n[2]$ echo y\ny\n[3]$"


def test_bash_saves_for_commands_that_are_pasted_after_a_here_document(home):
    make("a")
    with opened("bash", home) as shell:
        takes_back(shell.enter("cat <<END", then=">"), pasted("text\nEND\nrm a"))


@pytest.mark.parametrize("name", POSIX)
def test_a_line_that_ends_in_another_shell_gets_its_entry(name, home):
    make("a")
    with opened(name, home) as shell:
        shell.enter(f"rm a; exec {name}")
        wait_until(lambda: [entry.label.files for entry in Journalled().entries()] == [1])


@pytest.mark.parametrize("name", POSIX)
def test_a_hidden_call_of_ai_leaves_no_text(name, home):
    with opened(name, home, HIDING[name]) as shell:
        takes_back(shell, " ai --yes --command 'touch a # swordfish'")
    assert not [path for path in home.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]


def test_bash_protects_what_its_history_or_its_enter_key_does_not_see(home):
    make("a", "b")
    also = """counting="PROMPT_COMMAND='((++seen))'"; HISTIGNORE='mv *'
        bind '"\\C-t": accept-line'; ask() { read -ep 'name? ' x; echo "<$x>"; }"""
    with opened("bash", home, also) as shell:
        assert "secret" not in takes_back(shell, "mv a secret")
        for keys in ("rm a", "mv a secret"):
            shell.type(f"{keys}\x14").ready()
            assert "secret" not in labels()[-1]
            Journalled().undo()
            assert sorted(os.listdir()) == ["a", "b"]
        shell.enter("ask", then="name?").enter("ai what's this", then="<ai what's this>").ready()
        shell.run("unset PS0").run("unset PROMPT_COMMAND; eval $counting")
        takes_back(shell, "rm b")
        shell.run("shopt -s histverify").enter("rm 'a'").ready()
        Journalled().undo()
        shell.enter("!!", then="rm 'a'")
        assert takes_back(shell, " b") == "rm 'a' b"
        shell.run("set +o history")
        assert "rm" not in takes_back(shell, "rm b")


@pytest.mark.parametrize("name", POSIX)
def test_an_interrupted_or_stopped_or_background_line_is_taken_back(name, home):
    make("a", "b")
    gate = home / "gate"
    with opened(name, home) as shell:
        shell.enter("rm a; sh -c 'echo $((6 * 7)); exec cat'", then="42").type(CTRL_C).ready()
        Journalled().undo()
        shell.enter("sh -c 'echo $((6 * 7)); read x; rm b'", then="42").type(CTRL_Z).ready()
        shell.enter("fg", then="sh -c").run("")
        shell.run(f"(until [ -e {gate} ]; do sleep 0.02; done; rm a) &")
        gate.touch()
        shell.run("wait").run("touch -c none")
        assert os.listdir() == []
        shell.run("ai undo last 2 --yes")
        assert sorted(os.listdir()) == ["a", "b"], shell.text


_STRICT = {
    "bash": "set -euCa -o pipefail; shopt -s failglob; IFS=:; trap 'echo erred' ERR",
    "zsh": "setopt ksharrays nounset noclobber shwordsplit errreturn warncreateglobal allexport\n"
    "setopt bashrematch; IFS=:",
}
_STATE = {
    "bash": '"$? $_ ${PIPESTATUS[*]} ${BASH_REMATCH[*]}"',
    "zsh": '"$? $_ ${pipestatus[*]} ${MATCH-} ${BASH_REMATCH[*]-}"',
}


@pytest.mark.parametrize("is_strict", [False, True], ids=["usual", "strict"])
@pytest.mark.parametrize("name", POSIX)
def test_the_shell_behaves_as_it_does_without_the_hook(name, is_strict, home):
    state = f"\\\r{_STATE[name]}"
    lines = [
        "sleep 60 & job=$!",
        *(
            "[[ abc =~ (b)c ]]",
            "! touch made last | true",
            f"echo {_STATE[name]}",
            "! ls made",
            f"echo {state}",
        ),
        *("! ls made", "echo $? $_", "test $! = $job && jobs | wc -l", "ls /proc/self/fd; touch made"),
        *("trap; echo $-; touch made", "env | grep -c _ai_ || :", "fc -ln -4", "disown; kill $job"),
    ]
    if name == "bash":  # its parser is in the middle of a line at each of these Enters
        lines += [
            "echo 'a\r!!\rb'",
            "[[ a =~ (a|\rb) ]]; echo $?",
            "cat <<A <<B\r1\rA\r!2\rB",
            "for i\rin 1\r{\recho $i\r}",
        ]
    seen = []
    for first in ("", "source() { :; }"):
        with opened(name, home, _STRICT[name] * is_strict + "\nunset HISTFILE", first) as shell:
            seen.append([shell.output_of(line) for line in lines][1:])
    assert seen[0] == seen[1]
    assert labels()
