"""How a question of the mapper's reaches the user. The mapper is a stand-in here: it has tests of its own."""

import json
import os

import pytest
from model_server import ModelServer

from ai_cli.config import from_environment
from ai_cli.core.records import NoAnswer, Option, Place, Proposal
from ai_cli.pipeline.session import Options, Session
from ai_cli.translation import mapper
from ai_cli.ui.console import Console
from ai_cli.ui.dispatcher import Dispatcher

QUESTION = NoAnswer(
    "Minutes or months?",
    suggestions=("list files",),
    code="ambiguous",
    options=(
        Option(Proposal("echo minutes", "pattern", explanation="By minutes.")),
        Option(Proposal("echo months", "pattern", explanation="In a\x1b[2J\nb.", warnings=("beware",))),
    ),
)
SHOWN = (
    "ai-cli: Minutes or months?\n  1. echo minutes\n     By minutes.\n"
    "  2. echo months\n     In a\\x1b[2J\\nb.\n     note: beware\n"
)


class Replies(list):
    def ask(self, question):
        return self.pop(0) if self else "n"


@pytest.fixture
def answers(monkeypatch):
    answers = {
        "list files older than 6m": QUESTION,
        "list pdf files older than 6m": QUESTION,
        "list files": Proposal("ls", "pattern"),
    }
    monkeypatch.setattr(mapper, "translate", lambda request, *_: answers.get(request, NoAnswer("Unknown.")))
    return answers


def handle(*lines, replies=None, settings=(), as_json=False, **options):
    place = Place(os.getcwd(), {**os.environ, "AI_CLI_REHEARSE": "off", **dict(settings)})
    console = Console(replies)
    console.as_json = as_json
    taker = Dispatcher(console, Session(from_environment(place), place, Options(**options)), owns_input=True)
    return [taker.handle(line) for line in lines][-1]


@pytest.mark.parametrize("options", [{}, {"goal": "dry-run"}, {"goal": "print", "is_bare": True}])
def test_the_options_replace_the_suggestions_on_stderr(answers, capsys, options):
    assert handle("list files older than 6m", **options) == 125
    out, err = capsys.readouterr()
    assert (out, err[: len(SHOWN)]) == ("", SHOWN)
    (hint,) = err[len(SHOWN) :].splitlines()
    assert "--command" in hint


def test_json_has_up_to_three_candidates(answers, capsys):
    answers["list files"] = QUESTION._replace(options=QUESTION.options * 2)
    assert handle("list files", as_json=True, goal="print") == 125
    found = json.loads(capsys.readouterr().out)
    assert (found["command"], found["error"], len(found["candidates"])) == (None, QUESTION.reason, 3)
    first = {"command": "echo minutes", "explanation": "By minutes.", "missing": [], "unread": []}
    assert found["candidates"][0] == first


@pytest.mark.parametrize("with_model", [False, True])
@pytest.mark.parametrize(
    ("lines", "replies"),
    [
        (["list files older than 6m"], []),
        (["list files", "older than 6m"], []),
        (["list files older than 6m", "only the pdf files"], []),
        (["list files"], ["r", "older than 6m"]),
    ],
)
def test_a_question_goes_to_the_user_and_never_to_a_model(answers, capsys, lines, replies, with_model):
    with ModelServer() as server:
        handle(*lines[:-1] or [""], replies=Replies())
        capsys.readouterr()
        handle(lines[-1], replies=Replies(replies), settings=server.settings("ollama") if with_model else ())
        assert not server.requests
    assert SHOWN in capsys.readouterr().err
