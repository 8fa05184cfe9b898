"""What is particular to each back end."""

import json

import pytest
from model_server import KEY, SIGNATURE, ModelServer, Raw, Refuse, stopped_server

from ai_cli.core.records import Backend
from ai_cli.providers import Connection, Message, Prompt, ProviderError, gemini, ollama, openai, warm
from ai_cli.providers.servers import checked_url, is_loopback

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
PROMPT = Prompt("Be brief.", (Message("user", "hello"),), SCHEMA)


def ask(backend, prompt=PROMPT):
    with Connection(backend) as model:
        return model.ask(prompt)


def sent(name, models=(), **changes):
    with ModelServer("hello", models=models) as server:
        ask(server.backend(name, **changes))
    return server.requests[0]


def test_gemini_is_asked_for_json_and_to_store_nothing():
    request = sent("gemini", model=None)
    assert request.path == "/v1/interactions"
    assert request.body["model"] == gemini.DEFAULT_MODEL
    assert request.body["store"] is False
    assert request.body["response_format"] == {
        "type": "text",
        "mime_type": "application/json",
        "schema": SCHEMA,
    }
    assert not {"generation_config", "tools"} & request.body.keys()


def test_geminis_aliases_go_to_the_version_that_has_them():
    assert sent("gemini", model="gemini-flash-latest").path == "/v1beta/interactions"


def test_geminis_own_address_variable_works(monkeypatch):
    with ModelServer("hello") as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        assert ask(server.backend("gemini", url=None)).text == "hello"


def test_gemini_is_not_turned_into_vertex_by_another_programs_variable(monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    assert sent("gemini").path == "/v1/interactions"


def test_gemini_gets_its_signed_thoughts_back():
    with ModelServer("first") as server:
        reply = ask(server.backend("gemini"))
        messages = (*PROMPT.messages, reply.message, Message("user", "again"))
        ask(server.backend("gemini"), PROMPT._replace(messages=messages))
    steps = server.requests[1].body["input"]
    assert [step["type"] for step in steps] == ["user_input", "thought", "model_output", "user_input"]
    assert steps[1]["signature"] == SIGNATURE


def test_a_blocked_interaction_is_a_fault():
    blocked = Raw(json.dumps({"id": "1", "status": "failed", "errors": [{"message": "Blocked for safety"}]}))
    with (
        ModelServer(blocked) as server,
        pytest.raises(ProviderError, match=r"blocked \(Blocked for safety\)"),
    ):
        ask(server.backend("gemini"))


@pytest.mark.parametrize("name", ["gemini", "openai"])
def test_a_hosted_back_end_without_a_key_says_which_to_set(name, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "another-key")
    with pytest.raises(ProviderError, match=f"there is no key; set {name.upper()}_API_KEY"):
        Connection(Backend(name))


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_local_server_needs_no_key_and_is_not_sent_the_environments(name, monkeypatch):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "another-key")
    assert "another-key" not in str(sent(name, key=None).headers)


def test_ollama_is_given_the_schema_and_a_cap_on_the_reply():
    body = sent("ollama").body
    assert (body["format"], body["think"], body["stream"]) == (SCHEMA, False, False)
    assert body["options"] == {"temperature": 0, "repeat_penalty": 1, "num_predict": 512, "num_ctx": 4096}


@pytest.mark.parametrize(
    ("model", "shown", "think"),
    [
        ("gpt-oss:20b", None, "low"),
        ("mine", {"details": {"family": "gptoss"}, "capabilities": ["thinking"]}, "low"),
        ("mine", {"thinking": {"values": ["high", "low"]}}, "low"),
        ("mine", {"thinking": {"values": [True]}}, True),
        ("mine", {"thinking": {"values": [True, False]}}, False),
        ("gpt-oss-import", {"capabilities": ["completion"]}, False),
    ],
)
def test_a_model_that_must_think_does_so_little_and_has_room_for_it(model, shown, think):
    with ModelServer("hello") as server, Connection(server.backend("ollama", model=model)) as connection:
        server.routes["/api/show"] = shown
        connection.ask(PROMPT)
        body = server.requests[0].body
        assert (body["think"], body["options"]["num_predict"]) == (think, 2048 if think else 512)
        assert connection.room == (3072 if think else 3584)


def test_a_pull_reports_its_progress_and_its_failure():
    seen = []
    with ModelServer() as server, Connection(server.backend("ollama")) as host:
        host.pull("tiny", lambda *progress: seen.append(progress))
        server.pull_error = "file does not exist"
        with pytest.raises(ProviderError, match=r"tinny was not pulled \(file does not exist\); check"):
            host.pull("tinny", lambda *_: None)
    assert (seen, server.pulled) == ([(0, 2000), (1000, 2000), (2000, 2000)], ["tiny"])


def test_warming_loads_a_local_model_and_sends_a_hosted_one_nothing():
    with ModelServer("hello") as server:
        for name in ("gemini", "openai"):
            warm(server.backend(name))
        warm(server.backend("ollama", model="big:cloud"))
        assert server.connections == 0
        warm(server.backend("ollama", model=None))
        warm(server.backend("ollama", url=f"{server.url}/no-such-route"))
    assert (server.loaded, server.requests) == (["test-model"], [])


@pytest.mark.parametrize(
    ("installed", "chosen"),
    [
        (["llama3.2:latest", "gemma3:1b"], "llama3.2:latest"),
        (["llama3.2:latest", "qwen2.5-coder:3b"], "qwen2.5-coder:3b"),
        (["nomic-embed-text:latest", "qwen3-coder:480b-cloud", "gemma3:1b"], "gemma3:1b"),
    ],
)
def test_ollama_uses_an_installed_model(installed, chosen):
    assert sent("ollama", installed, model=None).body["model"] == chosen


def test_ollamas_faults_name_the_command_that_mends_them():
    with pytest.raises(ProviderError, match=r"no chat model is installed; run `ollama pull \S+`"):
        sent("ollama", ["all-minilm:latest"], model=None)
    with pytest.raises(ProviderError, match="`ollama serve`"):
        ask(stopped_server().backend("ollama", model=None))
    with ModelServer(Refuse(404, "model 'tiny' not found")) as server:
        backend = server.backend("ollama", model="tiny")
        with pytest.raises(ProviderError, match="`ollama pull tiny`"):
            ask(backend)


@pytest.mark.parametrize(
    ("address", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://0.0.0.0:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("box", "http://box:11434"),
        ("box:8080/models/", "http://box:8080/models"),
        ("[::1]", "http://[::1]:11434"),
        ("[::1]:8080", "http://[::1]:8080"),
        ("box/api?team=a/", "http://box:11434?team=a/"),
        ("https://box/", "https://box"),
        ("http://localhost:11434/api/generate", "http://localhost:11434"),
    ],
)
def test_ollamas_address_is_read_as_ollama_reads_it(address, url):
    assert ollama.server_url(address) == url


@pytest.mark.parametrize(("name", "path"), [("ollama", ""), ("openai", "/v1")])
def test_an_address_without_a_scheme_is_reached(name, path):
    with ModelServer("hello") as server:
        assert ask(server.backend(name, url=f"127.0.0.1:{server.server_port}{path}")).text == "hello"


def test_a_key_does_not_leave_the_machine_unencrypted_for_want_of_a_scheme():
    assert checked_url("openai", "OPENAI_BASE_URL", "models.example/v1") == "https://models.example/v1"


def test_only_this_machine_counts_as_loopback():
    assert all(is_loopback(f"http://{host}:1") for host in ("localhost", "127.0.0.2", "[::1]", "0.0.0.0"))
    assert not any(is_loopback(f"http://{host}:1") for host in ("localhost.example", "192.0.2.1", "box"))


def test_openai_is_asked_for_the_schema():
    assert sent("openai").body["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_server_that_refuses_schemas_is_asked_without():
    with ModelServer(Refuse(400, "response_format is not supported"), "hello") as server:
        assert ask(server.backend("openai")).text == "hello"
    assert ["response_format" in request.body for request in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("served", "chosen"), [(["text-embedding", "phi"], "phi"), ([], openai.DEFAULT_MODEL)]
)
def test_a_local_openai_server_is_asked_for_its_model(served, chosen):
    assert sent("openai", served, model=None).body["model"] == chosen


def test_only_a_local_servers_schema_keeps_its_optional_fields():
    schema = {"properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "required": ["a"]}
    with ModelServer("hello") as server:
        backend = server.backend("openai")
        ask(backend, PROMPT._replace(schema=schema))
        ask(backend._replace(url=f"{backend.url}/responses"), PROMPT._replace(schema=schema))
    local, strict = (request.body for request in server.requests)
    assert local["response_format"]["json_schema"] == {"name": "reply", "strict": False, "schema": schema}
    assert strict["text"]["format"]["schema"] == {
        "properties": {"a": {"type": "string"}, "b": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
        "required": ["a", "b"],
    }


def test_a_gateway_that_refuses_a_temperature_is_asked_without():
    with ModelServer(Refuse(400, "Unsupported value: 'temperature'"), "hello") as server:
        assert ask(server.backend("openai")).text == "hello"
    assert [request.body.get("temperature") for request in server.requests] == [0, None]
    assert "response_format" in server.requests[1].body


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_local_model_is_greedy_unless_another_sample_is_asked_for(name):
    with ModelServer("hello") as server:
        for sample in (0, 2):
            ask(server.backend(name), PROMPT._replace(sample=sample))
    options = [request.body.get("options", request.body) for request in server.requests]
    assert [(each["temperature"], each.get("seed")) for each in options] == [(0, None), (0.7, 2)]


@pytest.mark.parametrize(
    ("name", "address", "path"),
    [
        ("gemini", "/", "/v1/interactions"),
        ("ollama", "", "/api/chat"),
        ("openai", "/v1", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/v1/responses/", "/v1/responses"),
    ],
)
def test_an_address_keeps_its_query(name, address, path):
    with (
        ModelServer("hello") as server,
        Connection(server.backend(name, url=f"{server.url}{address}?api-version=2025-01-01&a=b")) as model,
    ):
        assert model.ask(PROMPT).text == "hello"
    assert server.requests[0].path == f"{path}?api-version=2025-01-01&a=b"
    assert server.requests[0].headers.get("api-key") == (KEY if name == "openai" else None)
