"""OpenAI's Responses API, and how a server comes to be asked on it."""

import json

import pytest
from model_server import KEY, MODEL, TOKENS, ModelServer, Raw, Refuse, Say, stream

from ai_cli.providers import Connection, Message, Prompt, ProviderError, openai
from ai_cli.providers.messages import Attachment, Tool, ToolCall

PROMPT = Prompt("Be brief.", (Message("user", "hello"),))
TOOL = Tool("read", "Reads.", {"type": "object"})
THOUGHT = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAAA"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "read", "arguments": '{"path": "a"}'}
NEEDS_RESPONSES = "Function tools with reasoning_effort are not supported. Use /v1/responses instead."


def words(text, **more):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
        **more,
    }


def events(*items, status="completed", **more):
    usage = {"input_tokens": TOKENS[0], "output_tokens": TOKENS[1]}
    yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
    for item in items:
        for part in item.get("content", ()):
            yield from ({"type": "response.output_text.delta", "delta": letter} for letter in part["text"])
        yield {"type": "response.output_item.done", "item": item}
    yield {"type": f"response.{status}", "response": {"status": status, "usage": usage, **more}}


def connect(server):
    return Connection(server.backend("openai", url=f"{server.url}/v1/responses"))


def test_openai_itself_is_asked_there_for_the_schema_and_to_store_nothing(monkeypatch):
    schema = {"type": "object", "properties": {"a": {"type": "string"}}}
    with ModelServer("hello", Say("hel", cut_off=True)) as server:
        monkeypatch.setattr(openai, "is_openai", lambda url: url.startswith(server.url))
        with Connection(server.backend("openai")) as model:
            assert (model.room, server.connections) == (None, 0)
            assert model.ask(PROMPT._replace(schema=schema))[:3] == ("hello", False, TOKENS)
            assert model.ask(PROMPT).cut_off
    assert server.requests[0].path == "/v1/responses"
    assert server.requests[0].body == {
        "model": MODEL,
        "instructions": "Be brief.",
        "input": [{"role": "user", "content": "hello"}],
        "text": {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": schema}},
        "include": ["reasoning.encrypted_content"],
        "store": False,
        "stream": False,
    }


@pytest.mark.parametrize("is_sealed", [True, False])
def test_a_call_is_streamed_and_goes_back_with_its_thought(is_sealed):
    items = [
        THOUGHT if is_sealed else THOUGHT | {"encrypted_content": None},
        words("So", phase="commentary"),
        CALL,
    ]
    heard = []
    with ModelServer(stream(*events(*items)), "Done.") as server, connect(server) as model:
        reply = model.ask(PROMPT._replace(tools=[TOOL]), heard.append)
        model.ask(Prompt("", (reply.message, Message("tool", "its text", reply.calls))))
    assert (heard, reply[:4]) == (["S", "o"], ("So", False, TOKENS, (ToolCall("c1", "read", {"path": "a"}),)))
    assert server.requests[0].body["tools"] == [{"type": "function", **TOOL._asdict(), "strict": False}]
    plain = [{"role": "assistant", "content": "So"}, {name: CALL[name] for name in CALL if name != "id"}]
    result = {"type": "function_call_output", "call_id": "c1", "output": "its text"}
    assert server.requests[1].body["input"] == [*(items if is_sealed else plain), result]


def test_a_remark_before_the_answer_is_left_out_and_a_refusal_is_not():
    refusal = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}
    outputs = [words("Let me see.", phase="commentary"), words("{}", phase="final_answer")], [refusal]
    script = (Raw(json.dumps({"status": "completed", "output": output})) for output in outputs)
    with ModelServer(*script) as server, connect(server) as model:
        assert (model.ask(PROMPT).text, model.ask(PROMPT).text) == ("{}", "No.")


@pytest.mark.parametrize("sent", [list(events(CALL, status="incomplete")), list(events(CALL))[:-1]])
def test_a_stream_that_is_incomplete_or_breaks_off_is_cut_off(sent):
    with ModelServer(stream(*sent)) as server, connect(server) as model:
        assert model.ask(PROMPT, print).cut_off


@pytest.mark.parametrize(
    "failure",
    [
        stream(*events(words("So"), status="failed", error={"message": f"no room for {KEY}"})),
        stream({"type": "error", "code": "server_error", "message": f"no room for {KEY}"}),
        Raw(json.dumps({"status": "failed", "output": [], "error": {"message": f"no room for {KEY}"}})),
    ],
)
def test_a_failure_keeps_its_message(failure):
    with (
        ModelServer(failure) as server,
        connect(server) as model,
        pytest.raises(ProviderError, match=r"\(no room for \[key\]\)"),
    ):
        model.ask(PROMPT, lambda _: None)


def test_an_image_goes_there_and_audio_to_chat_completions():
    with ModelServer("hello") as server, connect(server) as model:
        for media_type in ("image/png", "audio/wav"):
            model.ask(Prompt("", (Message("user", "this", (), (Attachment("a", media_type, "AAAA"),)),)))
    image = {"type": "input_image", "image_url": "data:image/png;base64,AAAA", "detail": "auto"}
    assert server.requests[0].body["input"][0]["content"] == [{"type": "input_text", "text": "this"}, image]
    assert server.requests[1].path == "/v1/chat/completions"


def test_a_proxy_is_asked_there_once_it_says_so():
    with (
        ModelServer(Refuse(400, NEEDS_RESPONSES), "hello") as server,
        Connection(server.backend("openai")) as model,
    ):
        assert model.ask(PROMPT).text == model.ask(PROMPT).text == "hello"
    assert [request.path for request in server.requests] == ["/v1/chat/completions", *["/v1/responses"] * 2]


def test_the_route_is_changed_only_once():
    with (
        ModelServer(Refuse(400, "not supported with the Responses API")) as server,
        connect(server) as model,
        pytest.raises(ProviderError, match="not supported"),
    ):
        model.ask(PROMPT)
    assert [request.path for request in server.requests] == ["/v1/responses", "/v1/chat/completions"]
