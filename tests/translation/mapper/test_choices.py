"""What is offered for a request that the grammar can't read."""

import os
import random
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Proposal
from ai_cli.translation.mapper import examples, filling, loading, phrasings, translate


def options(words, place):
    answer = translate(words, place)
    assert isinstance(answer, NoAnswer), answer
    assert not answer.needs_user
    return answer.options


def offered(words, start, place):
    return next(option for option in options(words, place) if option.command.startswith(start))


@pytest.mark.slow
def test_some_pattern_reads_each_task():
    assert list(examples.task_problems(loading.load(), of_user=False)) == []


@pytest.mark.parametrize(
    ("words", "command", "missing"),
    [
        ("unzip a file", "unzip -n <archive>", ["archive"]),
        ("how can a user be taken out of a group", "gpasswd -d <user> <group>", ["user", "group"]),
        ("get rid of a git tag", "git tag -d <tag>", ["tag"]),
        ("look for files above some size", "-size +<size>", ["size"]),
    ],
)
def test_a_missing_value_stands_in_the_command_by_name(words, command, missing, place):
    [option] = [option for option in options(words, place) if command in option.command][:1]
    assert [blank.name for blank in option.missing] == missing
    assert f"<{missing[0]}>" in option.explanation


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("delete a pdf", "rm <file>"),
        ("how do I remove a video", "rm <file>"),
        ("rename a photo", "mv -nT <file> "),
        ("compress a pdf", "gs "),
        ("skip some lines of a file", "tail -n +<count>+1 <file>"),
    ],
)
def test_the_first_choice_is_the_plain_one(words, command, place):
    first = options(words, place)[0]
    assert (first.command[: len(command)], first.unread) == (command, ())


def test_the_values_of_the_request_are_bound_and_other_words_are_listed(place):
    option = offered("wibble, first 7 lines of notes.txt", "head", place)
    assert (option.command, option.missing, option.unread) == ("head -n 7 notes.txt", (), ("wibble",))


def test_a_filled_choice_is_written_for_the_real_files(place):
    with open(os.path.join(place.cwd, "it's $(true).txt"), "w") as file:
        file.write("a\nb\n")
    option = offered("count the lines in a file", "wc", place)
    done = filling.so_far(option.origin, {option.missing[0].name: ["it's $(true).txt"]}, place)
    assert subprocess.check_output(["bash", "-c", done.command], cwd=place.cwd).split()[0] == b"2"


def test_a_later_clause_stays_with_the_choice(place):
    first = options("wibbly sort a.txt and save it to b.txt", place)[0]
    assert first.command == "sort a.txt > b.txt"


@pytest.mark.parametrize("words", ["asdf qwer zxcv", "tell me a joke", "make me a sandwich", "?!", "42"])
def test_nonsense_gets_no_choice(words, place):
    assert options(words, place) == ()


def test_any_damaged_request_gets_an_answer_or_up_to_three_true_choices(place):
    chance = random.Random(14)
    for request in chance.sample(phrasings(), 60):
        words = request.split()
        words[chance.randrange(len(words))] = chance.choice(("a", "something", "''", "wibble", "the"))
        answer = translate(" ".join(words), place)
        found = () if isinstance(answer, Proposal) or answer.needs_user else answer.options
        assert len(found) <= 3
        for option in found:
            assert all(f"<{blank.name}>" in option.command for blank in option.missing)
            assert all(word in " ".join(words) for word in option.unread)
            assert "zq" not in (option.command + option.explanation).lower()
