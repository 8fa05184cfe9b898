"""Model-written orders about the text of files: what they change, and what the user is told first."""

import os
import subprocess

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import translate

FILES = {
    "a.txt": "Pear\nfig\n",
    "b.txt": "kiwi",
    "Read.md": "  a   b \t\n",
    "s.py": "#!/usr/bin/python\n  # note\nx = 1  # one\n",
    "c.ini": "a=1\nname=al\n",
    "c.json": '{"x": {"b": 1, "d": 2}, "y": {"d": 3}}\n',
}
UNCOMMENTED = {"s.py": "#!/usr/bin/python\nx = 1  # one\n"}


@pytest.fixture(autouse=True)
def project(work):
    for name, text in FILES.items():
        (work / name).write_text(text)


def answer(words):
    return translate(words, Place.here())


def changes(words, work):
    subprocess.run(["bash", "-c", answer(words).command], cwd=work, check=True, capture_output=True)
    now = {path.name: path.read_text() for path in work.iterdir() if path.is_file()}
    return {name: text for name, text in now.items() if text != FILES.get(name)}


@pytest.mark.parametrize(
    ("words", "changed"),
    [
        ("uppercase the contents of a.txt", {"a.txt": "PEAR\nFIG\n"}),
        ("convert the text in a.txt to uppercase", {"a.txt": "PEAR\nFIG\n"}),
        ("make a.txt lowercase", {"a.txt": "pear\nfig\n"}),
        ("turn a.txt upside down", {"a.txt": "fig\nPear\n"}),
        ("convert a.txt to uppercase and save it to n.txt", {"n.txt": "PEAR\nFIG\n"}),
        ("convert a.txt to uppercase and print it", {}),
        ("set a to 5 in c.ini", {"c.ini": "a=5\nname=al\n"}),
        ("change a to 5 in c.ini", {"c.ini": "a=5\nname=al\n"}),
        ("strip comments from s.py", UNCOMMENTED),
        ("delete the comments in all py files", UNCOMMENTED),
        ("append hi to a.txt and b.txt", {"a.txt": "Pear\nfig\nhi\n", "b.txt": "kiwi\nhi\n"}),
        ("remove extra whitespace from Read.md", {"Read.md": "  a b\n"}),
        ("remove trailing spaces and tabs from Read.md", {"Read.md": "  a   b\n"}),
        ("make sure b.txt ends with a newline", {"b.txt": "kiwi\n"}),
        ('add the header "# MIT" to all python files', {"s.py": FILES["s.py"].replace("\n", "\n# MIT\n", 1)}),
        ("keep only the lines longer than 3 characters in a.txt", {"a.txt": "Pear\n"}),
    ],
)
def test_changes_just_this(words, changed, work):
    assert changes(words, work) == changed


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("keep only the lines longer than 4 characters in a.txt", "emptied"),
        ("keep only the lines shorter than 3 characters in a.txt", "emptied"),
        ("make Read.md lowercase", "name-or-text"),
        ("append timestamp to a.txt", "no-way"),
        ("show the value of d in c.json", "ambiguous"),
    ],
)
def test_asks(words, code):
    assert answer(words).code == code


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ('search for cat in "ls -l"', "ls -l | grep -F -- cat"),
        ('count words in "ls -a"', "ls -a | wc -w"),
        ('count words in "make it so"', "printf %s 'make it so' | wc -w"),
        ('count words in "rm -r x"', "printf %s 'rm -r x' | wc -w"),
    ],
)
def test_only_a_quoted_report_is_run(words, command):
    assert answer(words).command == command


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_that_is_named_twice_is_edited_once(link, work):
    link(work / "a.txt", work / "l.txt")
    changed = changes("replace g with gg in a.txt and l.txt", work)
    assert changed == dict.fromkeys(("a.txt", "l.txt"), "Pear\nfigg\n")


def test_an_edit_of_a_set_names_a_link_that_it_leaves_out(work):
    (work / "inner.txt").symlink_to("a.txt")
    assert not answer("replace x with y in *.txt").warnings
    (work / "outer.txt").symlink_to("c.ini")
    assert "outer.txt" in answer("replace x with y in *.txt").warnings[0]


@pytest.mark.parametrize("words", ["save the list of files to b.txt", "sort a.txt into b.txt"])
def test_a_save_says_that_it_replaces_text(words):
    proposal = answer(words)
    assert "replaces the text of b.txt" in proposal.explanation
    assert any("is replaced" in warning for warning in proposal.warnings)


def test_an_unknown_operation_is_not_blamed_on_its_file():
    assert "remove widgets" in answer("remove widgets from s.py").reason
