"""The second reading, with spaCy's real model."""

import os
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.parse import second_reading
from ai_cli.translation.mapper.translator import answer

needs_model = pytest.mark.skipif(
    not (find_spec("spacy") and find_spec("en_core_web_sm")),
    reason="needs the extra `nlp` and en_core_web_sm: see .ci/install-spacy-model",
)


@pytest.fixture(scope="module", autouse=True)
def fresh_model():
    """An earlier test may have hidden the model, and a failure to load it is remembered."""
    second_reading._load.cache_clear()


@pytest.fixture
def translate(tmp_path):
    for name in ("notes.txt", "My Log.txt"):
        (tmp_path / name).touch()
    env = Environment(Place(str(tmp_path), {}), "gnu", is_root=False, programs=["systemctl", "docker"])
    return lambda request: answer(request, loading.load(), env)[0]


def readings(request):
    return list(second_reading.sentences(request, split(request)))


@needs_model
@pytest.mark.parametrize(
    ("request_", "command"),
    [
        ("I was hoping to restart the nginx service", "sudo systemctl restart nginx"),
        ("I would appreciate you stopping the web container", "docker stop web"),
        ("I am going to need you to unmount /mnt/usb", "sudo umount /mnt/usb"),
        ("we are planning to list the git tags", "git tag"),
        ('I am hoping to view "My Log.txt"', "cat 'My Log.txt'"),
    ],
)
def test_it_answers_what_the_grammar_alone_declines(translate, monkeypatch, request_, command):
    proposal = translate(request_)
    assert proposal.command == command
    assert proposal.warnings[0].startswith("read as ")
    monkeypatch.setattr(second_reading, "_load", lambda: None)
    assert isinstance(translate(request_), NoAnswer)


@needs_model
@pytest.mark.parametrize(
    ("request_", "sentence"),
    [
        ("tear the compose stack down", "tear down the compose stack"),
        ("list the jobs which are being run by bob", "list the jobs run by bob"),
        ("would you mind stopping nginx and starting apache", "stop nginx and start apache"),
        ("we are planning to delete ./Build/*.O", "delete ./Build/*.O"),
        ("we are planning to delete the folder Reports", "delete the folder Reports"),
        ("we are planning to delete 'it is $(mine)'", "delete 'it is $(mine)'"),
        ("we are planning to delete The", "delete The"),
    ],
)
def test_words_move_and_names_stay_as_typed(request_, sentence):
    assert sentence in readings(request_)


@needs_model
@pytest.mark.parametrize(
    "request_",
    [
        "I am not planning to delete notes.txt",
        "I would prefer you never deleting notes.txt",
        "notes.txt should not be deleted",
        "nothing should be deleted",
        "I am hoping to avoid deleting notes.txt",
        "I am hoping to stop deleting notes.txt",
        "I would hate to delete notes.txt",
        "I forgot to delete notes.txt",
        "I deleted notes.txt",
        "I am deleting notes.txt",
        "I tried to delete notes.txt",
        "I was going to delete notes.txt",
        "he is planning to delete notes.txt",
        "notes.txt was deleted",
        "should notes.txt be deleted?",
        "do I need to delete notes.txt?",
        "are you going to delete notes.txt?",
        "which files should be deleted",
        "I am hoping to delete the files I don't need",
        "I am hoping to delete some files",
        "I am hoping to delete it",
        "I am hoping to delete notes.txt tomorrow",
        "I am hoping to delete notes.txt once it is backed up",
    ],
)
def test_it_makes_no_order_of_a_negation_a_statement_a_question_or_a_vague_target(translate, request_):
    assert isinstance(translate(request_), NoAnswer)


@needs_model
def test_it_can_be_warmed_while_a_request_is_read():
    second_reading._load.cache_clear()
    thread = threading.Thread(target=second_reading.warm)
    thread.start()
    assert readings("I am hoping to list the branches") == ["list the branches"]
    thread.join()
    assert second_reading._load.cache_info().misses == 1


def in_new_process(request, setup=""):
    script = f"""
import os, sys
{setup}
from ai_cli.translation.mapper import translate
from ai_cli.core.records import Place
result = translate(sys.argv[1], Place(os.getcwd(), {{}}))
print(type(result).__name__, sys.modules.get("spacy") is not None)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, request], capture_output=True, text=True, env=os.environ
    )
    return done.stdout + done.stderr


def test_a_request_that_the_grammar_answers_loads_no_spacy():
    assert in_new_process("show the kernel version") == "Proposal False\n"


@pytest.mark.parametrize("missing", ["spacy", "en_core_web_sm"])
def test_without_spacy_or_its_model_a_request_is_just_declined(missing):
    setup = f"sys.modules[{missing!r}] = None"
    assert in_new_process("I was hoping to restart the nginx service", setup) == "NoAnswer False\n"
