"""The checks on a command that would run, the filling of its placeholders, and its steps."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.records import Place, Proposal
from ai_cli.shell.tools import tools
from ai_cli.translation.generator import Question
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.generator.programs import how_to_install
from ai_cli.translation.generator.shell_text import filled, tidied
from ai_cli.translation.generator.steps import with_steps
from ai_cli.translation.generator.validation import problems

on_gnu = pytest.mark.skipif(tools(os.environ) != "GNU", reason="needs GNU's tools")


def warnings(command, request="do it", **more):
    return "; ".join(doubt.warning for doubt in problems(command, Question(request, **more), Place.here()))


@pytest.mark.parametrize(
    "command",
    [
        "frob -a",
        "ls | frob",
        "echo $(frob)",
        "A=1 env B=2 nice frob",
        "ls | xargs -n 1 frob",
        r"find . -exec frob {} \;",
        "for a in *; do frob $a; done",
    ],
)
def test_a_missing_program_is_found_wherever_it_stands(command):
    assert warnings(command).startswith("frob is not installed; ")


@pytest.mark.parametrize(
    "command",
    [
        "frob() { ls; }; frob",
        "./frob",
        "$SHELL",
        "command -v frob",
        "echo frob",
        "source bin/activate && frob",
        "cd .. && [[ -f a ]] && ((1 + 1)) && ulimit -u",
    ],
)
def test_what_is_no_missing_program(command):
    assert warnings(command) == ""


@pytest.mark.parametrize(
    ("installer", "program", "advice"),
    [
        ("apt", "rg", "apt install ripgrep`"),
        ("apt", "dig", "apt install dnsutils`"),
        ("dnf", "dig", "dnf install bind-utils`"),
        ("brew", "jq", "`brew install jq`"),
        ("apt", "made-up", "`apt search made-up`"),
        ("none", "jq", "this system's package manager"),
    ],
)
def test_how_to_install(work, installer, program, advice):
    (work / installer).touch(0o755)
    assert how_to_install(program, Place(str(work), {"PATH": str(work)})).endswith(advice)


@on_gnu
@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("sed -i '' s/a/b/ f", "separate suffix"),
        ("stat -f %z f", "needs -c"),
        ("date -v-1d", "flag -v"),
        ("find . -type f -bigger 3", "flag -bigger"),
        ("find . -exec du --summary {} +", "flag --summary"),
        ("wc -lz f", "flag -z"),
    ],
)
def test_flags_that_gnus_tools_lack(command, fault):
    assert fault in warnings(command)


@on_gnu
@pytest.mark.parametrize(
    "command",
    [
        "sed -i.bak -e s/a/b/ f",
        "head -5 f | tail -n -2 | od -tx1 -An",
        "date -d -1day -Iseconds",
        "find . -name -odd -newermt today -mtime -3 -perm -u+x -exec ls -lh {} +",
        "grep -e -x -- -y f",
        "ls --human -1 --color=auto",
        "sort -k2,2nr -t, f",
    ],
)
def test_flags_that_gnus_tools_have(command):
    assert warnings(command) == ""


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("sed -i s/cat/dog/ n", "needs -i ''"),
        ("sed -i '' s/cat/dog/ n", ""),
        ("du --max-depth=1", "flag --max-depth, which BSD du"),
        ("find -name a", "no folder"),
        ("find -E . -name a", ""),
        ("find . -printf %s", "flag -printf"),
        ("date -d yesterday", "flag -d"),
        ("stat -f %z n", ""),
    ],
)
def test_flags_on_bsd(command, fault, monkeypatch):
    monkeypatch.setattr("ai_cli.translation.generator.flags.tools", lambda env: "BSD")
    assert fault in warnings(command) if fault else warnings(command) == ""


def test_another_make_of_sed_says_nothing_about_the_systems_tools(work, monkeypatch):
    (work / "sed").write_text("#!/bin/sh\nexit 1\n")  # as BSD's answers --version
    (work / "sed").chmod(0o755)
    monkeypatch.setenv("PATH", f"{work}:{os.environ['PATH']}")
    assert warnings("date -d yesterday") == ""


def test_a_program_of_the_users_is_not_run_for_its_help(work, monkeypatch):
    (work / "ls").write_text(f"#!/bin/sh\ntouch {work}/ran\n")
    (work / "ls").chmod(0o755)
    monkeypatch.setenv("PATH", f"{work}:{os.environ['PATH']}")
    assert warnings("ls --frob") == ""
    assert not (work / "ran").exists()


@pytest.mark.parametrize(
    ("request_", "command", "dropped"),
    [
        ("delete *.tmp except keep.tmp", "rm *.tmp", "keep.tmp"),
        ("count the files in /var/data.", "ls | wc -l", "/var/data"),
        ('copy "My Notes.txt" to ~/safe', 'cp My\\ Notes.txt "$HOME/safe"', ""),
        ("sum up logs/a.log", "find logs -name a.log", ""),
        ("make a1.txt and a2.txt", "touch a{1,2}.txt", ""),
        ("is node.js 3.1 and/or *.py here, e.g. in I/O", "ls", ""),
    ],
)
def test_a_name_of_the_request_must_be_in_the_command(request_, command, dropped):
    expected = f"the command leaves out {dropped}, which the request names" if dropped else ""
    assert warnings(command, request_) == expected


def test_an_exception_that_the_command_does_not_make_is_doubted():
    request = "remove all files but the '*txt' ones"
    assert warnings("find . -type f ! -name '*txt' -delete", request) == ""
    assert "seems to make no exception" in warnings("find . -type f -name '*txt' -delete", request)


def test_a_name_from_an_example_is_doubted_unless_it_is_here(work):
    examples = (Example("sort names.txt", "sort names.txt", ""),)
    assert "names names.txt, which comes from an example" in warnings("sort names.txt", examples=examples)
    (work / "names.txt").touch()
    assert warnings("sort names.txt", examples=examples) == ""


def test_a_request_to_see_something_should_change_nothing(work):
    (work / "a").touch()
    assert "changes files" in warnings("find . -empty -delete", "list the empty files")
    assert warnings("find . -empty -delete", "find the empty files and get rid of them") == ""
    assert warnings("ls 2>/dev/null", "list the files") == ""
    assert (work / "a").exists()


@settings(max_examples=25)
@given(st.text("a '\"\\$`;*\n(", min_size=1, max_size=6).map("<{}>".format))
def test_a_value_stays_text_wherever_its_placeholder_stands(value):
    places = ("HOLE", "'HOLE'", '"HOLE"', "$'HOLE'", '"$(printf %s HOLE)"')
    command = f"printf '%s\\n' {' '.join(places)}; cat <<A\nHOLE\nA\ncat <<'B'\nHOLE\nB"
    done = subprocess.run(["bash", "-c", filled(command, {"HOLE": value})], capture_output=True, text=True)
    assert done.stdout == f"{value}\n" * 7


@pytest.mark.parametrize(
    ("command", "is_doubted"),
    [
        ("ls $BUILD/", True),
        ('echo "${BUILD}"', True),
        ("echo $HOME $RANDOM $1 $$ ${BUILD:-.} '$BUILD' $NAMED", False),
        ("for f in *; do read line; n=1; echo $f $line $n; done", False),
        (". ./settings; echo $BUILD", False),
    ],
)
def test_a_variable_that_is_not_set(command, is_doubted):
    assert (
        warnings(command, "use NAMED")
        == "the command uses the variable $BUILD, which is not set" * is_doubted
    )


def test_a_pattern_for_find_is_quoted():
    assert tidied("find .  -name  *.gz -o -ipath a/*") == "find . -name '*.gz' -o -ipath 'a/*'"
    for command in ("echo 'find . -name *.gz '", "find . | frob -name *.gz", "find . -name a"):
        assert tidied(command) == command


def test_only_spaces_between_words_are_tidied():
    assert tidied("grep  -r  'a  b'  \"c  d\" e\\  f") == "grep -r 'a  b' \"c  d\" e\\  f"


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("mkdir a && cd a && ls | wc -l", ("mkdir a", "cd a", "ls | wc -l")),
        ("mkdir a\n\ntouch a/b", ("mkdir a", "touch a/b")),
        ("echo 'a && b' && echo $(ls && pwd)", ("echo 'a && b'", "echo $(ls && pwd)")),
        ("for a in *; do ls && pwd; done && ls", ("for a in *; do ls && pwd; done", "ls")),
        ("ls \\\n -l", ()),
        ("[ -f a ] && rm a", ()),
        ("grep -q x a && rm a", ()),
        ("n=3 && echo $n", ()),
        ("ls && pwd || echo no", ()),
        ("ls; pwd && date", ()),
        ("sleep 1 &\nls", ()),
        ("ls\necho $?", ()),
        ("ls # a && b", ()),
        ("cat <<E\na && b\nE\nls", ()),
    ],
)
def test_steps(command, steps):
    proposal = with_steps(Proposal(command, "ollama"))
    assert (proposal.steps, proposal.command) == (steps, " && ".join(steps) or command)
