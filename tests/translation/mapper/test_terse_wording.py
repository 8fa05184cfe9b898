"""Model-written requests in a hurry: no small words, a program for a verb, short forms, typos and padding."""

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer


@pytest.fixture(autouse=True)
def project(work):
    (work / "docs").mkdir()
    for name in ("a.txt", "b.txt", "report.pdf"):
        (work / name).write_text("1\n")


def read(request):
    programs = ["systemctl", "journalctl", "docker", "dpkg", "apt", "lsof", "ss"]
    return answer(request, loading.load(), Environment(Place.here(), "gnu", False, programs))[0]


@pytest.mark.parametrize(
    ("plain", "terse"),
    [
        ("show the size of docs", "size docs"),
        ("show the current branch", "branch current"),
        ("list ssh keys", "list keys for ssh"),
        ("stop the web container", "web container stop"),
        ("restart nginx", "nginx restart"),
        ("convert report.pdf to text", "report.pdf to text"),
        ("move a.txt to docs", "move a.txt docs"),
        ("find files bigger than 100mb", "files bigger 100mb"),
        ("kill the process on port 8080", "kill process port 8080"),
        ("create the tag v1.1", "tag this v1.1"),
        ("list docker containers", "list docker container"),
        ("list files by size", "ls by size"),
        ("stop all containers", "docker stop all"),
        ("show the headers of example.org", "curl example.org but only headers"),
        ("fetch all branches", "How to fetch all Git branches"),
        ("show the kernel version", "fetch the kernel version"),
        ("show the last commit message", "last commit msg"),
        ("delete all img files", "nuke all img files"),
        ("diff a.txt b.txt", "diff b/w a.txt & b.txt"),
        ("check memory usage", "chekc memory usage"),
        ("delete empty folders", "delte emtpy flders"),
        ("show the file system types", "show file ssytem tpyes"),
        ("create folder reprots", "craete folder reprots"),
        ("kill port 3000", "kill :3000"),
        ("ping example.org", "ping the website example.org"),
        ("kill chrome", "kill the chrome browser"),
        ('create c.txt containing "good day"', "create c.txt with the text good day"),
        ("search for foo in a.txt", "do a search for foo in a.txt"),
        ("zip the docs folder", "zip the entire docs folder"),
        ("list the network interfaces", "list the various network interfaces"),
        ("abort the merge", "I ran into a merge conflict. How can I abort the merge?"),
        ("show the kernel version", "show the kernel version and the kernel release"),
    ],
)
def test_these_say_the_same(plain, terse):
    assert read(terse)[0] == read(plain).command


@pytest.mark.parametrize(
    "request_",
    [
        "delete old a.txt",  # not "from a.txt"
        "delete the various files in docs",
        "delete logs last week",
        "pip install",
        "print chmod commands that change the permissions of a.txt to 644",
        "check and delete a.txt",
        "delete the website example.org",
        "awk list the containers",  # the command doesn't run it
        "I want to keep docs. How do I delete all folders?",
        "commit with message fix the build on ubuntu",  # the tail may be part of the message
    ],
)
def test_a_word_that_may_matter_is_not_passed_over(request_):
    assert isinstance(read(request_), NoAnswer)


def test_only_the_words_that_were_read_as_keywords_are_said_to_be_corrected():
    assert read("craete folder fiels").warnings == ('read "craete" as "create"',)


@pytest.mark.parametrize("name", ["actual", "cfg", "local"])
def test_a_harmless_word_or_a_short_form_is_a_name_if_it_exists(work, name):
    (work / name).mkdir()
    assert read(f"gimme the size of the {name} folder").command == f"du -sh {name}"
