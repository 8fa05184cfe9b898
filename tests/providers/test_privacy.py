"""A prompt and an account's details go only where the user has sent them."""

import os

import pytest
from model_server import KEY, ModelServer, Raw, Refuse, stopped_server

from ai_cli.config import keys
from ai_cli.config.sources import config_path, from_environment, load
from ai_cli.core.records import Backend, Place
from ai_cli.providers import Connection, Message, Prompt, ProviderError, chain, is_local, ollama, openai

PROMPT = Prompt("Be brief.", (Message("user", "hello"),), None)
OPENAI_KEY = "sk-proj-" + "a1" * 10 + "T3Blbk" + "FJ" + "b2" * 10
ACCOUNT = {
    "OPENAI_ORG_ID": "org-private",
    "OPENAI_PROJECT_ID": "proj-private",
    "OPENAI_ADMIN_KEY": "admin-private",
    "OPENAI_CUSTOM_HEADERS": "X-Team: private\nAuthorization: Bearer private",
    "OLLAMA_API_KEY": "private",
    "GOOGLE_API_KEY": "private",
    "GOOGLE_CLOUD_PROJECT": "private",
    "GOOGLE_GENAI_USER_PROJECT": "private",
    "GOOGLE_GENAI_ACCESS_TOKEN": "private",
}


def ask(backend):
    with Connection(backend) as model:
        return model.ask(PROMPT)


@pytest.fixture
def account(monkeypatch):
    for name, value in ACCOUNT.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("name", ["gemini", "ollama", "openai"])
def test_another_providers_server_is_sent_nothing_of_the_account(name, account):
    with ModelServer("hello") as server:
        ask(server.backend(name))
    assert "private" not in str(server.requests)
    assert ACCOUNT.items() <= os.environ.items()


@pytest.mark.parametrize(
    ("url", "organisation"),
    [
        (None, "org-private"),
        ("https://eu.api.openai.com/v1", "org-private"),
        ("api.openai.com.example", None),
    ],
)
def test_only_openai_is_told_the_organisation(url, organisation, account):
    assert openai.OpenAI(Backend("openai", url=url, key="a-key")).client.organization == organisation


def test_a_key_from_openai_is_not_sent_to_another_server(monkeypatch):
    with ModelServer(Refuse(401)) as server:
        settings = from_environment(Place("/", {"OPENAI_API_KEY": OPENAI_KEY}))
        settings.set("OPENAI_BASE_URL", f"{server.url}/v1", "another file")
        with pytest.raises(ProviderError, match="only if both are set in one place"):
            ask(settings.backend)
        monkeypatch.setattr(keys, "fetch", lambda _: OPENAI_KEY)
        with pytest.raises(ProviderError, match="wants a key"):
            ask(server.backend("openai", key=None))
    assert (len(server.requests), OPENAI_KEY in str(server.requests)) == (2, False)
    assert from_environment(Place("/", {"OPENAI_API_KEY": OPENAI_KEY})).backend.key == OPENAI_KEY


def test_a_gateway_is_sent_openais_key_where_both_are_set_in_one_place(work):
    os.makedirs(os.path.dirname(config_path()), exist_ok=True)
    with ModelServer(*["hello"] * 3) as server, open(config_path(), "w") as file:
        print(f'OPENAI_API_KEY = "{OPENAI_KEY}"\nOPENAI_BASE_URL = "{server.url}/v1"', file=file, flush=True)
        url = {"OPENAI_BASE_URL": f"{server.url}/v1/"}
        for environment in ({}, url, url | {"OPENAI_API_KEY": OPENAI_KEY}):
            ask(load(Place(str(work), environment), bool, print).backend)
    assert [OPENAI_KEY in str(request.headers) for request in server.requests] == [True, False, True]


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_model_made_from_a_cloud_model_is_not_chosen(name):
    with ModelServer("hello", models=["my-coder:latest", "gemma3:1b"]) as server:
        server.remote = ["my-coder:latest"]
        ask(server.backend(name, model=None))
        ask(server.backend(name, model="my-coder"))
    assert [request.body["model"] for request in server.requests] == ["gemma3:1b", "my-coder"]


@pytest.mark.parametrize(("first", "second"), [("openai", "ollama"), ("ollama", "openai")])
def test_a_local_models_fault_does_not_pass_the_request_to_a_cloud_model(first, second):
    with ModelServer("hello", models=["test-model:latest"]) as server:
        settings = stopped_server().settings(first) | server.settings(second) | {"AI_CLI_BACKEND": first}
        del settings["OPENAI_API_KEY"]
        _, fallback = chain(from_environment(Place("/", settings)))
        ask(fallback)
        server.remote = server.models
        with pytest.raises(ProviderError, match="test-model is a cloud model"):
            ask(fallback)
        ask(chain(from_environment(Place("/", settings | {"AI_CLI_FALLBACK": second})))[1])
    assert len(server.requests) == 2


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_model_is_local_only_if_it_surely_runs_here(name, monkeypatch):
    def runs_here(**changes):
        with Connection(server.backend(name, **{"key": None} | changes)) as model:
            return model.is_local

    with ModelServer(models=["mine:latest", "copy:latest"]) as server:
        server.remote = ["copy:latest"]
        assert runs_here(model="mine")
        assert not any(runs_here(model=model) for model in ("copy", "Copy:latest", "big:cloud"))
        assert not runs_here(model="mine", key="a-key")
        assert not runs_here(model="mine", url="http://models.example")  # nothing is sent
        server.routes["/api/tags"] = Raw("{}", 500)
        assert not runs_here(model="mine")
        server.routes.clear()
        monkeypatch.setattr(keys, "kept", lambda: {name})
        monkeypatch.setattr(keys, "fetch", lambda _: "a-key")
        assert not runs_here(model="mine")


def test_ollamas_key_goes_to_a_named_server_and_leaves_the_local_one_local():
    def settings(**more):
        return from_environment(Place("/", {"OLLAMA_API_KEY": KEY, **more}))

    assert (settings().backend, settings().keys) == (None, (KEY,))
    for address in ({}, {"OLLAMA_HOST": "0.0.0.0"}, {"OLLAMA_API_URL": "http://localhost:11434/api"}):
        assert is_local(settings(OLLAMA_MODEL="small", **address).backend)
    assert ollama.Ollama.takes_key(settings(OLLAMA_HOST="https://ollama.com").backend)
    with ModelServer("hello") as server:
        ask(gateway := settings(**server.settings("ollama")).backend)
    assert (server.requests[0].headers["authorization"], is_local(gateway)) == (f"Bearer {KEY}", False)
