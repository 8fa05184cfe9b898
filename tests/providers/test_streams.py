"""What servers add to a reply or leave out of it: reasoning, parts, empty chunks and errors."""

import json

import pytest
from model_server import KEY, ModelServer, Raw, Refuse, stream

from ai_cli.providers import Connection, Message, Prompt, ProviderError

PROMPT = Prompt("", (Message("user", "hello"),))
CALL = {"index": 0, "id": "c1", "function": {"name": "read", "arguments": "{}"}}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
SEALED = {"type": "reasoning.encrypted", "data": "c2ln", "index": 0}
FAULT = {"message": f"out of memory for {KEY}"}


def chunks(*deltas):
    return [{"choices": [{"delta": delta}]} for delta in deltas]


def lines(*parts):
    return Raw("".join(json.dumps(part) + "\n" for part in parts), content_type="application/x-ndjson")


def detail(**fields):
    return {"type": "reasoning.text", "index": 0, **fields}


def ask(backend, *messages, streams=True):
    with Connection(backend) as model:
        return model.ask(Prompt("", (*PROMPT.messages, *messages)), (lambda _: None) if streams else None)


@pytest.mark.parametrize(
    ("deltas", "sent_back"),
    [
        ([{"reasoning_content": "I "}, {"reasoning_content": "see"}], {"reasoning_content": "I see"}),
        ([{"reasoning_content": ""}, {"reasoning_content": None}], {"reasoning_content": ""}),
        ([{"reasoning": "I see"}], {"reasoning": "I see"}),
        ([SIGNED], SIGNED),
        (
            [
                {"reasoning": "I ", "reasoning_details": [detail(text="I ", signature="")]},
                {"reasoning": "see", "reasoning_details": [detail(text="see")]},
                {"reasoning_details": [detail(signature="c2ln"), SEALED, SEALED]},
            ],
            {"reasoning_details": [detail(text="I see", signature="c2ln"), SEALED, SEALED]},
        ),
    ],
)
def test_reasoning_goes_back_to_its_own_model_alone(deltas, sent_back):
    calls = {"tool_calls": [CALL | SIGNED, CALL | {"index": 1, "id": "c2"}]}
    with ModelServer(stream(*chunks(*deltas, calls)), "hello") as server, ModelServer("hello") as other:
        said = ask(server.backend("openai")).message
        ask(server.backend("openai"), said)
        strangers = server.backend("openai", model="other"), other.backend("openai"), other.backend("ollama")
        for backend in (*strangers, other.backend("gemini")):
            ask(backend, said, streams=False)
    message = server.requests[1].body["messages"][-1]
    assert [call.get("extra_content") for call in message.pop("tool_calls")] == [
        SIGNED["extra_content"],
        None,
    ]
    assert message == {"role": "assistant", "content": "", **sent_back}
    assert not any(
        word in str([server.requests[2:], other.requests]) for word in ("reasoning", "c2ln", "I see")
    )


def test_ollama_gets_its_thinking_back():
    thinking = lines({"message": {"thinking": "I "}}, {"message": {"thinking": "see", "content": "So."}})
    with ModelServer(thinking) as server:
        reply = ask(server.backend("ollama"))
        ask(server.backend("ollama"), reply.message)
    assert server.requests[1].body["messages"][-1] == {
        "role": "assistant",
        "content": "So.",
        "thinking": "I see",
    }


def test_deepseek_gets_empty_reasoning_for_another_models_message():
    refusal = Refuse(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")
    with ModelServer(refusal, "hello") as server:
        assert ask(server.backend("openai"), Message("assistant", "So.")).text == "hello"
    assert [each.get("reasoning_content") for each in server.requests[1].body["messages"]] == [None, None, ""]


def test_reasoning_that_its_server_refuses_is_left_out():
    signed = stream(*chunks({"content": "So.", "reasoning_details": [SEALED]}))
    with (
        ModelServer(signed, Refuse(400, "Invalid `signature` in `thinking` block")) as server,
        pytest.raises(ProviderError, match="Invalid"),
    ):
        ask(server.backend("openai"), ask(server.backend("openai")).message)
    assert ["c2ln" in str(request.body) for request in server.requests] == [False, True, False]


@pytest.mark.parametrize("streams", [False, True])
def test_only_the_text_of_a_list_of_parts_is_the_reply(streams):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "rm?"}]}
    message = {"content": [thinking, {"type": "text", "text": "l"}, {"type": "text", "text": "s"}]}
    sent = stream(*chunks(message)) if streams else Raw(json.dumps({"choices": [{"message": message}]}))
    with ModelServer(sent) as server:
        assert ask(server.backend("openai"), streams=streams).text == "ls"


def test_chunks_without_a_delta_or_choices_are_passed_over():
    empty = [
        {"choices": []},
        {"choices": None},
        {},
        {"choices": [{"content_filter_results": {}}]},
        *chunks(None),
    ]
    with ModelServer(stream(*empty, *chunks({"content": "ls"}), *empty)) as server:
        assert ask(server.backend("openai"))[:2] == ("ls", False)


@pytest.mark.parametrize(
    ("name", "streams", "sent"),
    [
        *(
            (name, streams, Raw(json.dumps({"error": FAULT["message"] if name == "ollama" else FAULT})))
            for name in ("gemini", "ollama", "openai")
            for streams in (False, True)
        ),
        ("gemini", True, stream({"event_type": "error", "error": FAULT})),
        ("gemini", True, stream({"error": FAULT})),
        ("ollama", True, lines({"message": {"content": "So"}, "done": False}, {"error": FAULT["message"]})),
        ("openai", True, stream(*chunks({"content": "So"}), {"error": FAULT})),
        ("openai", True, stream({"error": FAULT["message"]})),
        ("openai", True, stream({"object": "error", **FAULT})),
        ("openai", False, Raw(json.dumps({"choices": [{"message": {"content": "rm"}, "error": FAULT}]}))),
    ],
)
def test_an_error_under_a_status_of_success_keeps_its_message(name, streams, sent):
    with ModelServer(sent) as server, pytest.raises(ProviderError, match=r"\(out of memory for \[key\]\)"):
        ask(server.backend(name, key=KEY), streams=streams)
    assert len(server.requests) == 1


def test_a_reply_that_ends_in_an_unexplained_error_is_not_used():
    sent = stream(*chunks({"content": "rm -r "}), {"choices": [{"finish_reason": "error"}]})
    with ModelServer(sent) as server, pytest.raises(ProviderError, match="the request failed"):
        ask(server.backend("openai"))
