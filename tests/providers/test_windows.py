"""A server is asked for its model's window, and Ollama's is left as it is."""

import pytest
from model_server import MODEL, ModelServer, Refuse, stopped_server

from ai_cli.core.records import Backend
from ai_cli.providers import Connection, Message, Prompt, ProviderError, room_of
from ai_cli.providers.messages import Tool

PROMPT = Prompt("", (Message("user", "hello"),))
NOT_OLLAMA = {"/api/ps": None}
INSTANCE = {"id": MODEL, "config": {"context_length": 16384}}


def listed(**fields):
    return {"data": [{"id": "other", **dict.fromkeys(fields, 999)}, {"id": MODEL, **fields}]}


def in_lm_studio(*instances):
    return {"models": [{"key": MODEL, "max_context_length": 131072, "loaded_instances": instances}]}


def trained(window):
    return {"model_info": {"llama.context_length": window}}


@pytest.mark.parametrize(
    ("routes", "window"),
    [
        ({"/v1/models": listed(max_model_len=32768)}, 32768),
        ({"/v1/models": listed(context_length=1_000_000)}, 128_000),
        ({"/v1/models": listed(meta={"n_ctx": 8192, "n_ctx_train": 65536})}, 8192),
        (
            {
                "/v1/models": listed(meta={"n_ctx_train": 65536}),
                "/props": {"default_generation_settings": {"n_ctx": 2048}},
            },
            2048,
        ),
        ({"/api/v1/models": in_lm_studio(INSTANCE), "/props": {"error": "Unexpected endpoint"}}, 16384),
        ({"/api/v1/models": in_lm_studio(INSTANCE | {"id": "mine"})}, 16384),
        ({"/api/v1/models": in_lm_studio()}, 4096),
        ({"/api/v0/models": listed(max_context_length=131072, loaded_context_length=8192)}, 8192),
        ({"/v1/models": listed(context_length="long"), "/props": [1]}, None),
        ({"/v1/models": listed(meta="x"), "/props": {"default_generation_settings": None}}, None),
    ],
)
def test_a_compatible_server_is_asked(routes, window):
    with ModelServer() as server, Connection(server.backend("openai")) as model:
        server.routes = NOT_OLLAMA | routes
        assert model.room == (window and window - 512)


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_ollamas_own_default_is_used_unless_the_setting_names_a_window(name):
    with ModelServer("hello") as server:
        server.window = 32768
        assert room_of(server.backend(name, window=200_000)) == 200_000 - 512
        assert server.loaded == []
        assert room_of(server.backend(name)) == 32768 - 512


@pytest.mark.parametrize(
    ("running", "shown", "for_agent", "setting", "asked_for"),
    [
        (65536, {}, False, None, 65536),
        (2048, {}, False, None, 2048),
        (65536, {}, True, None, 65536),
        (4096, trained(32768), True, None, 8192),
        (4096, trained(4096), True, None, 4096),
        (65536, {}, False, 3000, 3000),
        (None, {"parameters": "stop  x\nnum_ctx   12000"}, False, None, 12000),
        (None, trained(32768), False, None, None),
    ],
)
def test_a_running_model_keeps_its_window(running, shown, for_agent, setting, asked_for):
    with ModelServer("hello") as server:
        server.running[f"{MODEL}:latest"], server.routes["/api/show"] = running, shown
        with Connection(server.backend("ollama", window=setting), for_agent) as model:
            model.ask(PROMPT._replace(tools=[Tool("t", "", {})] * for_agent))
            options = server.requests[0].body["options"]
            assert model.room + options["num_predict"] == (asked_for or 4096)
    assert (options.get("num_ctx"), server.loaded) == (asked_for, [])


def test_the_compatible_route_cannot_keep_another_programs_window():
    with ModelServer() as server:
        server.running[MODEL] = 65536
        assert room_of(server.backend("openai")) == 4096 - 512


@pytest.mark.parametrize(
    ("model", "shown"), [("big:cloud", {}), ("copy", {"remote_host": "https://x.example"})]
)
def test_a_cloud_model_has_its_whole_window_and_is_not_loaded(model, shown):
    with ModelServer() as server:
        server.routes["/api/show"] = trained(65536) | shown
        assert (room_of(server.backend("ollama", model=model)), server.loaded) == (65536 - 512, [])


def test_a_prompt_can_be_shown_without_a_server():
    assert room_of(Backend("openai")) is room_of(stopped_server().backend("ollama")) is None
    assert room_of(Backend("gemini", window=8192)) == 8192 - 512


def test_a_prompt_that_is_too_long_is_tried_without_a_cap_and_names_the_setting():
    with (
        ModelServer(Refuse(400, "This model's maximum context length is 2048 tokens")) as server,
        Connection(server.backend("openai")) as model,
        pytest.raises(ProviderError, match="set AI_CLI_WINDOW"),
    ):
        model.ask(PROMPT)
    assert ["max_tokens" in request.body for request in server.requests] == [True, False]
