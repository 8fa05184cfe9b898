"""The Ollama and OpenAI back ends against a real server. The model is tiny, so this tests the plumbing."""

import os

import pytest
from driving import cli_json

from ai_cli.core.records import Backend
from ai_cli.providers import Connection, Message, MissingModelError, Prompt, ProviderError, warm
from ai_cli.translation.generator import prompt
from ai_cli.translation.generator.prompt import Question

URL, MODEL = os.environ.get("AI_CLI_TEST_OLLAMA_URL"), os.environ.get("AI_CLI_TEST_OLLAMA_MODEL")
SECONDS = 300
YES_OR_NO = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["word"],
    "additionalProperties": False,
}

pytestmark = pytest.mark.skipif(not URL, reason="needs the real Ollama server that .ci/start-ollama starts")
both_routes = pytest.mark.parametrize("name", ["ollama", "openai"])


def backend(name, model=MODEL):
    return Backend(name, model, f"{URL}/v1" if name == "openai" else URL, timeout=SECONDS)


@both_routes
def test_the_installed_model_is_chosen_and_held_to_the_schema(name):
    with Connection(backend(name, model=None)) as model:
        assert model.models() == [MODEL]
        reply = model.ask(Prompt("Reply in JSON.", (Message("user", "Is ice cold?"),), YES_OR_NO))
        assert model.model == MODEL
    assert "".join(reply.text.split()) in ('{"word":"yes"}', '{"word":"no"}')
    assert min(reply.tokens) > 0
    assert "".join(token for token, _ in reply.logprobs).strip() == reply.text.strip()
    assert not reply.cut_off


@both_routes
def test_a_missing_model_is_named(name):
    with (
        Connection(backend(name, "absent")) as model,
        pytest.raises(ProviderError, match="there is no model absent") as caught,
    ):
        model.ask(Prompt("", (Message("user", "hello"),)))
    assert isinstance(caught.value, MissingModelError) == (name == "ollama")


def test_a_reply_at_the_token_limit_is_marked(monkeypatch):
    monkeypatch.setattr("ai_cli.providers.windows.SHORT_REPLY", 2)
    with Connection(backend("ollama")) as model:
        assert model.ask(Prompt("", (Message("user", "Tell a long story."),))).cut_off


def test_the_fullest_prompt_fits_its_room_by_the_real_tokenizer(place, monkeypatch):
    monkeypatch.setattr("ai_cli.providers.windows.SHORT_REPLY", 1)
    room = prompt.TOKENS_OF_OPENING + 500
    warm(backend("ollama"))
    with Connection(backend("ollama")) as model:
        opening = model.ask(prompt.opening()._replace(messages=(Message("user", "hi"),))).tokens.prompt
        digits = Question("why", piped="0123456789" * 5000)  # a token each
        fullest = model.ask(prompt.build(digits, place, room).prompt).tokens.prompt
    assert opening <= prompt.TOKENS_OF_OPENING
    assert opening + 300 < fullest <= room


@both_routes
def test_a_request_goes_all_the_way(name):
    address = {"OLLAMA_API_URL": URL} if name == "ollama" else {"OPENAI_BASE_URL": f"{URL}/v1"}
    settings = address | {"AI_CLI_TIMEOUT": str(SECONDS)}
    found = cli_json("--print", "kindly divulge the release of this kernel", env=settings)
    # A model of this size may write nonsense. What counts is that it answered, and that was judged.
    assert found["source"] == name or found["error"].startswith((f"{name} gave no command", f"{name} asks"))
    assert bool(found["command"]) == bool(found["risk"])


def test_the_window_is_the_one_that_the_model_runs_with():
    hello = Prompt("", (Message("user", "Is ice cold?"),), YES_OR_NO)
    warm(backend("ollama")._replace(window=6000))  # as another program would
    for name, window in (("ollama", 6000), ("ollama", 6000), ("openai", 4096), ("ollama", 4096)):
        with Connection(backend(name)) as model:
            assert (model.room, model.is_local) == (window - 512, True)
            model.ask(hello)
