"""The checks on a command that would run, the filling of its placeholders, and its steps."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.records import Place, Proposal
from ai_cli.translation.generator.instructions import Example
from ai_cli.translation.generator.programs import how_to_install
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.shell_text import filled, tidied
from ai_cli.translation.generator.steps import with_steps
from ai_cli.translation.generator.validation import problems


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
