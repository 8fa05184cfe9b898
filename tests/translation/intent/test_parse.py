import pytest

from ai_cli.core.errors import LimitError
from ai_cli.core.records import Intent
from ai_cli.translation.intent import MAX_REQUEST_LENGTH, parse


@pytest.mark.parametrize("line", ["", "  \r\n", "!", "! "])
def test_empty(line):
    assert parse(line).kind == "empty"


def test_shell_text_only_after_a_bang():
    assert parse("! ls -l  'A b'") == Intent("shell", "ls -l  'A b'")
    assert parse("ls -l").kind == "request"


@pytest.mark.parametrize(
    ("line", "name", "arguments"),
    [
        ("?", "help", ()),
        ("BYE", "exit", ()),
        ("Show AI-CLI history", "history", ()),
        ("/Mode LLM", "mode", ("LLM",)),
        ("/nonsense", "nonsense", ()),
        ("redo --skip", "redo", ("--skip",)),
        ("undo", "undo", ()),
        ("Undo LAST 3 --force", "undo", ("last", "3", "--force")),
        ("undo that", "undo", ("last",)),
        ("Oops, take it back! --skip", "undo", ("last", "--skip")),
        ("Sorry, that was a mistake, put them back", "undo", ("last",)),
        ("come back like before", "undo", ("last",)),
        ("hmm, move them back to where they were", "undo", ("last",)),
        ("actually, undo the last thing", "undo", ("last",)),
        ("What did you just change?", "undo", ("diff",)),
        ("redo the last command", "redo", ()),
        ("undo diff", "undo", ("diff",)),
        ("undo purge 2", "undo", ("purge", "2")),
    ],
)
def test_builtins(line, name, arguments):
    assert parse(line) == Intent("builtin", name, arguments=arguments)


@pytest.mark.parametrize(
    "line",
    [
        "undo my last git commit",
        "undo last commit",
        "undo that merge",
        "undo N",
        "redo the build",
        "/etc/hosts size",
        "help me sort",
        "/",
    ],
)
def test_near_builtins_are_requests(line):
    assert parse(line)[:2] == ("request", line)


@pytest.mark.parametrize(
    ("line", "category"),
    [
        ("undo my last git commit", "git"),
        ("kill process on port 80", "process"),
        ("delete 'git'", "files"),
        ("delete process_list.txt", "files"),
        ("count the words in a.txt", "text"),
    ],
)
def test_category_comes_from_keywords_and_not_from_names(line, category):
    assert parse(line).category == category


def test_length_limit():
    assert parse("x" * MAX_REQUEST_LENGTH).kind == "request"
    with pytest.raises(LimitError, match="4,000"):
        parse("x" * (MAX_REQUEST_LENGTH + 1))
