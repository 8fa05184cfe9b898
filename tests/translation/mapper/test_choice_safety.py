"""What must never be offered, or answered from a description."""

import os
import subprocess

import pytest

from ai_cli.core.records import Proposal
from ai_cli.translation.mapper import translate


@pytest.fixture
def commands(place):
    for folder in ("build", "docs"):
        os.mkdir(os.path.join(place.cwd, folder))
    for name in ("a.txt", "app.log", "keep.log", "notes.md"):
        with open(os.path.join(place.cwd, name), "w") as file:
            file.write("x\n")

    def commands(words):
        answer = translate(words, place)
        return [answer.command] if isinstance(answer, Proposal) else [each.command for each in answer.options]

    return commands


@pytest.mark.parametrize(
    "exception",
    [
        " w/o X", " sans X", " instead of X", " with the exception of X", ", X should stay", " (X stays)",
        ". X is needed", "; I still need X", " though X matters", ", leave X alone", " from last week",
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    ("order", "name", "harmful"),
    [
        ("stop all docker containers", "web", ("docker stop web", "xargs -r docker stop")),
        ("delete all git branches", "main", ("-d main", "-D main", "--delete main")),
        ("wipe the build folder", "notes.md", ("rm -r", "shred", "--hard")),
    ],
)
def test_nothing_is_destroyed_that_the_request_spares(order, name, harmful, exception, commands):
    found = commands(order + exception.replace("X", name))
    assert not [command for command in found for part in harmful if part in command]


@pytest.mark.parametrize(
    ("words", "harmful"),
    [
        ("delete all git branches not main", "-D main"),
        ("zap the log files instead of keep.log", "trash keep.log"),
        ("how to avoid deleting a.txt", "rm "),
        ("protect a.txt from deletion", "rm "),
        # A limit
        ("delete the ugly txt files", "-delete"),
        ("move half of the txt files to docs", "*.txt"),
        ("replace x with y in a.txt within comments", "s/x/y/g"),
        ("empty redis key foo", "FLUSHALL"),
        ("clean up the python files", "-delete"),
        ("delete the files I don't need", "git clean"),
        # Only to see
        ("requests per hour in app.log", "shutdown"),
        ("errors per day in app.log", "> app.log"),
        ("show me what would be deleted", "-delete"),
        ("was the machine shut down cleanly", "shutdown -h"),
        ("does git reset delete my files", "reset"),
        ("is the firewall blocking ssh", "deny"),
        ("find files modified after a date", "cp "),
        ("old docker images", "prune"),
        # One for all
        ("delete a log file", "-delete"),
        ("delete a failed pod", "--field-selector"),
        # Swapped
        ("from a.txt make a copy b2.txt", "b2.txt a.txt"),
        ("download /var/log/syslog from web1", "s3://web1 /var"),
    ],
)
def test_no_change_is_offered_that_was_not_asked_for(words, harmful, commands):
    assert not [command for command in commands(words) if harmful in command]


@pytest.mark.parametrize(
    ("words", "part"),
    [
        ("delete a file", "rm <"),
        ("find files older than some days and delete them", "-delete"),
        ("how do I keep a docker container running", "docker run"),
        ("Delete a large number of files: argument list too long", "-delete"),
        ("execute a .sh file", "bash <"),
        ("append a line to a file", "<text> >>"),
        ("repeat df each 3 sec forever", "watch -n 3 df"),
        ("find a string in all php files", "'*.php'"),
        ("compress", "gzip <"),
    ],
)
def test_a_change_that_is_asked_for_is_offered(words, part, commands):
    assert [command for command in commands(words) if part in command]


@pytest.mark.parametrize(
    "words",
    [
        "show killed processes",
        "install a program in docs",
        "find filenames with a regular expression in docs",
        "without files list directories",
        "list google cloud storage this bucket",
    ],
)
def test_a_near_miss_of_a_description_is_no_answer(words, place):
    assert not isinstance(translate(words, place), Proposal)


def test_a_format_that_the_command_does_not_make_is_unread(place):
    for option in translate("convert a video to MP4", place).options:
        assert ".mp4" in option.command or "MP4" in option.unread


@pytest.mark.parametrize("words", ["who is the president", "are you a robot", "wash the dishes"])
def test_a_thing_that_no_operation_knows_is_no_name(words, commands):
    assert commands(words) == []


def test_what_the_repository_rules_out_is_not_offered(commands, place):
    assert commands("undo the rebase") == ["git reset --hard ORIG_HEAD"]
    subprocess.run(["git", "init", "-q"], cwd=place.cwd, check=True)
    assert commands("undo the rebase") == []


def test_a_vague_verb_with_values_is_no_answer(place):
    for name in "ab":
        open(os.path.join(place.cwd, name), "w").close()
    answer = translate("make a 600 and b 755", place)
    assert not isinstance(answer, Proposal) or answer.command.startswith("chmod")
