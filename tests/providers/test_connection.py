"""What holds for every back end, through its real SDK."""

import os
import signal
import subprocess
import sys
import threading
import traceback

import pytest
from model_server import BACKENDS, KEY, MODEL, ModelServer, Raw, Refuse, Say, Stall, stopped_server

from ai_cli import config
from ai_cli.core.records import Backend
from ai_cli.providers import Connection, Message, Prompt, ProviderError

SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}}
PROMPT = Prompt(
    "Be brief.", (Message("user", "one"), Message("assistant", "two"), Message("user", "drei ü")), SCHEMA
)
PROXY_VARIABLES = ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY")

every_backend = pytest.mark.parametrize("name", BACKENDS)


def ask(backend):
    with Connection(backend) as model:
        return model.ask(PROMPT)


def failure(backend):
    with pytest.raises(ProviderError) as caught:
        ask(backend)
    line = str(caught.value)
    assert line.startswith(f"{backend.name}: ")
    assert line.isprintable()
    assert KEY not in "".join(traceback.format_exception(caught.value))
    return line


def test_the_test_server_knows_every_back_end():
    assert config.BACKENDS == BACKENDS


@every_backend
def test_a_conversation_goes_out_and_the_reply_comes_back(name):
    with ModelServer("héllo") as server:
        reply = ask(server.backend(name))
    (request,) = server.requests
    assert (reply.text, reply.cut_off) == ("héllo", False)
    assert request.body["model"] == MODEL
    assert request.messages == [
        ("system", "Be brief."),
        ("user", "one"),
        ("assistant", "two"),
        ("user", "drei ü"),
    ]


@every_backend
def test_tokens_are_added_up(name):
    with ModelServer("hello") as server, Connection(server.backend(name)) as model:
        assert model.ask(PROMPT).tokens == model.ask(PROMPT._replace(schema=None)).tokens == (100, 7)
    assert (model.replies, model.spent) == (2, (200, 14))
    assert not any(server.requests[1].body.get(field) for field in ("format", "response_format"))


@every_backend
def test_the_models_that_can_chat_are_listed(name):
    names = ("gemini-a", "gemini-embedding", "gemma-b")
    with ModelServer(models=names) as server, Connection(server.backend(name)) as model:
        assert model.models() == ["gemini-a", "gemma-b"]


@every_backend
def test_a_reply_at_the_token_limit_is_marked(name):
    with ModelServer(Say("rm -r build", cut_off=True)) as server:
        assert ask(server.backend(name)).cut_off


@every_backend
@pytest.mark.parametrize("trickle", [False, True])
def test_the_time_limit_bounds_the_whole_answer_and_hangs_up(name, trickle):
    with ModelServer(Stall(trickle)) as server:
        assert "no answer within 0.3 s" in failure(server.backend(name, timeout=0.3))
        assert not server.requests or server.hung_up.wait(10)


@every_backend
def test_ctrl_c_cancels_the_wait_and_hangs_up(name):
    def interrupt():
        if server.stalling.wait(20):
            os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        with ModelServer(Stall(), "next") as server:
            threading.Thread(target=interrupt).start()
            with pytest.raises(KeyboardInterrupt):
                ask(server.backend(name))
            assert server.hung_up.wait(10)
            assert ask(server.backend(name)).text == "next"
    finally:
        signal.signal(signal.SIGINT, before)


@every_backend
@pytest.mark.parametrize(
    "busy",
    [
        Refuse(429, headers={"Retry-After": "0.01"}),
        Refuse(429, "You exceeded your current quota. Please retry in 10.5ms."),
        Refuse(503, headers={"Retry-After": "0"}),
    ],
)
def test_a_short_hint_gets_one_retry(name, busy):
    with ModelServer(busy, "hello", busy) as server:
        assert ask(server.backend(name)).text == "hello"
        assert "try again" in failure(server.backend(name))
    assert len(server.requests) == 4


def test_geminis_hint_is_obeyed():
    hint = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0.01s"}
    with ModelServer(Refuse(429, extra={"details": [hint]}), "hello") as server:
        assert ask(server.backend("gemini")).text == "hello"


@every_backend
@pytest.mark.parametrize(
    ("turn", "words"),
    [
        (Refuse(429, "Quota GenerateRequestsPerDay exceeded", {"Retry-After": "1"}), "the quota is spent"),
        (Refuse(429, "insufficient_quota"), "the quota is spent"),
        (Refuse(429, headers={"Retry-After": "40"}), "too many requests; try again in 40 s"),
        (Refuse(401, f"Incorrect API key provided: {KEY}"), "the key was refused"),
        (Refuse(400, "API key not valid. Please pass a valid API key."), "the key was refused"),
        (Refuse(404, f"model '{MODEL}' not found"), f"there is no model {MODEL}"),
        (Refuse(400, f"The model `{MODEL}` has been decommissioned"), f"there is no model {MODEL}"),
        (Refuse(500, f"out of\nmemory \x1b[2J for {KEY}"), "answered 500 (out of memory [2J for [key])"),
        (Raw("<html>Bad gateway</html>", 502, "text/html"), "answered 502; try again later"),
        (Raw("404 page not found", 404, "text/plain"), "the server's address"),
        (Raw("<html>Sign in to the Wi-Fi</html>", 200, "text/html"), "is not a model's reply"),
        (Raw('{"unrelated": 1}'), "is not a model's reply"),
        (Raw('{"choices": ['), "is not a model's reply"),
    ],
)
def test_a_fault_is_one_line_after_one_request(name, turn, words):
    with ModelServer(turn) as server:
        assert words in failure(server.backend(name, key=KEY))
    assert len(server.requests) == 1


def test_a_pause_past_the_time_limit_is_not_waited_for():
    with ModelServer(Refuse(429, headers={"Retry-After": "5"})) as server:
        assert "too many requests" in failure(server.backend("ollama", timeout=4))


@every_backend
def test_a_stopped_server_is_named_without_its_password(name):
    server = stopped_server()
    line = failure(server.backend(name, url=server.url.replace("//", "//me:secret@")))
    assert f"no answer from 127.0.0.1:{server.server_port}; " in line
    assert "secret" not in line


@every_backend
@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "127.0.0.1:port", "http://[::1"])
def test_a_bad_address_is_named(name, url):
    with pytest.raises(ProviderError, match="is not a web address"):
        Connection(Backend(name, MODEL, url, KEY))


@every_backend
@pytest.mark.parametrize("key", [f"{KEY}\nmore", f"“{KEY}”"])
def test_a_mangled_key_is_neither_sent_nor_shown(name, key):
    with ModelServer("hello") as server:
        assert "paste it again" in failure(server.backend(name, key=key))
    assert server.connections == 0


@every_backend
def test_only_the_back_ends_key_and_address_count(name, monkeypatch):
    with ModelServer("hello") as server, ModelServer("wrong") as other:
        for variable in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "OLLAMA_API_KEY"):
            monkeypatch.setenv(variable, "another-key")
        for variable in (
            "GOOGLE_GEMINI_BASE_URL",
            "GOOGLE_VERTEX_BASE_URL",
            "OPENAI_BASE_URL",
            "OLLAMA_HOST",
        ):
            monkeypatch.setenv(variable, other.url)
        assert ask(server.backend(name, key=f" {KEY}\r")).text == "hello"
    headers = server.requests[0].headers
    assert headers.get("x-goog-api-key") == KEY or headers["authorization"] == f"Bearer {KEY}"
    assert "another-key" not in str(headers)


@every_backend
def test_loopback_skips_the_proxy(name, monkeypatch):
    with ModelServer("hello") as server, ModelServer("wrong") as proxy:
        for variable in PROXY_VARIABLES:
            monkeypatch.setenv(variable, proxy.url)
        assert ask(server.backend(name)).text == "hello"
    assert proxy.connections == 0


def test_an_unknown_back_end_is_named():
    assert "choose one of gemini, ollama, openai" in failure(Backend("clippy"))


def test_a_fresh_process_imports_only_the_sdk_asked_for_and_survives_a_socks_proxy():
    script = """
import os, sys
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.generation import generate
from ai_cli.providers import Connection
from ai_cli.core.records import Backend, Place
loaded = lambda: [name for name in ("google.genai", "ollama", "openai") if name in sys.modules]
place = Place.here()
before = loaded()
with Connection(Backend("ollama", url=sys.argv[1])) as model:
    print(before, generate(Question("list"), model, place).command, loaded())
assert place.env == os.environ
"""
    with ModelServer("ls") as server:
        env = {
            **os.environ,
            "ALL_PROXY": server.url.replace("http", "socks"),
            "OLLAMA_HOST": "127.0.0.1:port",
        }
        done = subprocess.run(
            [sys.executable, "-c", script, server.url], env=env, capture_output=True, text=True
        )
    assert (done.stdout, done.stderr) == ("[] ls ['ollama']\n", "")
