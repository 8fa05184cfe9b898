"""Model-written requests in the style of a manual: each gets the command of its plain wording."""

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

PLAIN_WORDING = {
    "List regular .md files in maximum 2 levels down docs": "list .md files in docs at most 2 levels deep",
    "Locate *.md (case insensitive) files in the path docs": "find *.md files in docs ignoring case",
    "Show the latest modified file under docs": "show the newest file under docs",
    "Find files with more than 3MB in your home directory": "find files larger than 3MB in ~",
    "Find files that start with 'a' in their names": "find files starting with 'a'",
    "Find files in docs whose content was modified today": "find files in docs modified today",
    "Print a sorted list of all .md files": "list all .md files sorted by name",
    "Find the .md files in docs and display the count": "count the .md files in docs",
    "Find the .md files in docs and search for TODO": "search the .md files in docs for TODO",
    "Mathematically sum the numbers in a.txt": "sum the numbers in a.txt",
    "Output the lines from a.txt except those present in b.txt": "lines in a.txt but not in b.txt",
    "a.txt is to be sorted and saved to c.txt": "sort a.txt and save it to c.txt",
    "I want the .md files to be moved to logs": "move the .md files to logs",
    "The kernel module pcspkr has to be unloaded": "unload the kernel module pcspkr",
    "Counts the processes that are owned by the user 'kim'.": "count the processes owned by kim",
    "Enumerate the distinct lines contained within a.txt": "show the unique lines in a.txt",
    "The disk is full, which folders are biggest?": "which folders are biggest",
}
COMMANDS = {
    "Find files writable by both their owner and their group": "find . -type f -perm -ug=w",
    "Find files that have write permission to others": "find . -type f -perm -o=w",
    "List the setuid and setgid files in docs": "find docs -type f -perm /6000",
    "Find all files between level 2 and 4": "find . -mindepth 2 -maxdepth 4 -type f",
    "Find .md files, not descending into 'old' folders": "find . -type f -name '*.md' ! -path '*/old/*'",
    "Print the lines of a.txt that do not match the regex '^a'": "grep -vE -- '^a' a.txt",
    "Compare docs and logs, treating absent files as empty": "diff -r -N docs logs",
    "Count the non-empty lines in all .md files": (
        "find . -type f -name '*.md' -exec cat {} + | grep '[^[:space:]]' | wc -l"
    ),
}
DECLINED = [
    "list the files and pipe the output to ./report",
    "search a.txt for TODO and show the count",
    "delete everything in docs except the folders",
    "delete the regular folders in docs",
    "find all folders in maximum 1 level down docs and set their permissions to 700 recursively",
]


@pytest.fixture(autouse=True)
def project(work):
    for name in ("a.txt", "b.txt", "docs/guide.md", "logs/a.log"):
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text("1\n")


def read(request):
    return answer(request, loading.load(), Environment(Place.here(), "gnu", False, ()))[0]


@pytest.mark.parametrize(("formal", "plain"), PLAIN_WORDING.items())
def test_says_the_same_as_its_plain_wording(formal, plain):
    assert read(formal).command == read(plain).command


@pytest.mark.parametrize(("words", "command"), COMMANDS.items())
def test_gets_this_command(words, command):
    assert read(words)[0] == command


@pytest.mark.parametrize("words", DECLINED)
def test_gets_none(words):
    assert isinstance(read(words), NoAnswer)
