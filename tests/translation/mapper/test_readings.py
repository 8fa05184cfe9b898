"""The search for a request's readings: its best parse, the runners-up, and the refusals."""

import subprocess
import sys

import pytest
from few_patterns import compiling_few

from ai_cli.core.records import Place
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.parse import readings
from ai_cli.translation.mapper.translator import answer


@pytest.fixture(autouse=True)
def project(work):
    for name in ("a.txt", "b.txt", "x.tmp", "keep.zip"):
        (work / name).write_text("text\n")


def env():
    return Environment(Place.here(), "gnu", False, ())


def result(request):
    return answer(request, loading.load(), env())[0]


def parses(request, library):
    found = readings.read(request, split(request), library, env()).parses
    return [[clause.reading for clause in parse.clauses] for parse in found]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The library with some patterns of a user's, compiled once."""
    says = [
        "frob {x:word}", "frob {x:name}", "zonk {x:word} [and zonk {y:word}]",
        "blip {x:words} with {y:words}", "glom wub {x:word}", "glom wib {x:word}", "delete {x:paths}",
        "snarf {x:word}", "snarf {x:name}",
    ]  # fmt: skip
    text = 'format = 1\nsynonyms = { glam = "glom", wib = "wub" }\n'
    for number, say in enumerate(says):
        text += f'[[pattern]]\nid = "p{number}"\nsay = "{say}"\ndoes.action = "delete"\nposix = "rm {{x}}"\n'
    home = tmp_path_factory.mktemp("home")
    (home / "patterns").mkdir()
    (home / "patterns/own.toml").write_text(text + "priority = 1\n")
    with compiling_few(home), pytest.MonkeyPatch.context() as patch:
        patch.setenv("AI_CLI_HOME", str(home))
        return loading.load()


def test_runners_up_are_other_patterns_boundaries_divisions_and_paths(own):
    assert [one.pattern.id for (one,) in parses("frob a.txt", own)] == ["user/p0", "user/p1"]
    assert [len(parse) for parse in parses("zonk a.txt and zonk b.txt", own)] == [1, 2]
    assert {one.slots["x"] for (one,) in parses("blip p with q with r", own)} == {"p", "p with q"}
    assert [one.pattern.id for (one,) in parses("glam wib a.txt", own)] == ["user/p4", "user/p5"]


def test_a_tie_that_a_priority_or_the_user_wins_has_no_runner_up(own):
    assert [one.pattern.id for (one,) in parses("snarf a.txt", own)] == ["user/p8"]
    assert [one.pattern.id for (one,) in parses("delete a.txt", own)] == ["user/p6"]


def test_one_set_or_two_steps_are_both_kept():
    found = parses("delete tmp files and backup files older than 3 days", loading.load())
    assert [[step.pattern.does.action for step in parse] for parse in found] == [
        ["delete"],
        ["delete", "copy"],
    ]


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("delte a.txt", 'read "delte" as "delete"'),
        ("nkue a.txt", 'read "nkue" as "nuke"'),
        ("use rm to delte a.txt", 'read "delte" as "delete"'),
    ],
)
def test_a_typo_is_told_whatever_steps_follow_it(words, note):
    assert (result(words).command, result(words).warnings) == ("rm a.txt", (note,))


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("so what exactly is a load average?", "definition"),
        ("can you tell me what swap is", "definition"),
        ("delete a.txt, oops, b.txt", "self-correction"),
        ("create the folders d1, d2 ... d9", "ellipsis"),
        ("sort a.txt and send it to report.py", "pipe-to-program"),
        ("sort a.txt and pipe the result into 'uniq -c'", "pipe-to-program"),
        ("find the pdf files and keep the newest one", "keep-found"),
        ('delete "a.txt b.txt', "stray-quote"),
    ],
)
def test_a_refusal_has_its_code(words, code):
    assert result(words).code == code


@pytest.mark.parametrize(
    "words",
    ["what is the kernel", "what is PATH", "sorry, delete a.txt", "sort a.txt and send it to out.txt"],
)
def test_a_request_that_only_resembles_a_refusal_is_answered(words):
    assert result(words).command


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("copy Makefile to Makefile2", "cp -n Makefile Makefile2"),
        ("copy docs into a new folder old", "mkdir -p old && cp -Rn docs old/"),
    ],
)
def test_an_unlikely_reading_is_no_reason_to_ask(work, words, command):
    (work / "docs").mkdir()
    (work / "Makefile").touch()
    assert result(words).command == command


def test_a_semicolon_before_a_verb_ends_a_clause():
    assert result("copy the .txt files into old; create a folder called new").steps[1:] == ("mkdir -p new",)
    assert result("delete a.txt; b.txt").command == "rm a.txt b.txt"


def test_no_edge_changes_a_name():
    assert result("craete a folder named delte").command.endswith(" delte")
    assert result("whip up a folder named nuke").command.endswith(" nuke")


def test_a_request_that_matches_as_typed_loads_no_search():
    code = "import sys, ai_cli; ai_cli.translate('delete a.txt'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "mapper.parse.readings" in loaded
    assert "lattice" not in loaded
    assert "rewrites" not in loaded
