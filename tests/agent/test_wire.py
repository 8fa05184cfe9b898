"""Each SDK's tool calls, streams and attachments, as a server sees them."""

import base64
import json
import threading
from contextlib import contextmanager

import pytest
from agent.replaying import CALCULATOR, Sitting, call, make_calculator, set_settings
from agent.tool_server import SIGNATURE, ToolServer
from model_server import BACKENDS, KEY, MODEL, TOKENS, ModelServer, Raw, Refuse, Stall, stream

from ai_cli.agent import prompt_data
from ai_cli.agent.conversation import Conversation
from ai_cli.providers import Connection
from ai_cli.providers.messages import Attachment, Message, Prompt, Tool

READING = call("read_file", path="calc.py")
PICTURE = b"\x89PNG\r\n\x1a\n-a-picture"
every_back_end = pytest.mark.parametrize("name", BACKENDS)


@pytest.fixture
def serving(work, monkeypatch):
    make_calculator(work)

    @contextmanager
    def serve(name, *script, **options):
        with ToolServer(*script, **options) as server:
            for variable, value in server.settings(name).items():
                monkeypatch.setenv(variable, value)
            yield server

    return serve


def test_gemini_gets_its_signed_thought_back_with_the_result(serving):
    with serving("gemini", READING | {"text": "I will read it."}, "Done.") as server:
        assert Sitting().enter("/agent look").status == 0
    first, second = (request.body for request in server.requests)
    declared = next(tool for tool in first["tools"] if tool["name"] == "edit_file")
    assert (declared["type"], declared["parameters"]["required"]) == ("function", ["path", "old", "new"])
    assert first["store"] is False
    assert second["input"] == [
        {"type": "user_input", "content": [{"type": "text", "text": "look"}]},
        {"type": "thought", "signature": SIGNATURE},
        {"type": "model_output", "content": [{"type": "text", "text": "I will read it."}]},
        {"type": "function_call", "id": "call-1-0", "name": "read_file", "arguments": {"path": "calc.py"}},
        {"type": "function_result", "call_id": "call-1-0", "name": "read_file"}
        | {"result": CALCULATOR.rstrip(), "is_error": False},
    ]


def test_a_signature_outlasts_the_program(serving):
    with serving("gemini", READING, "Done.") as server:
        Sitting().enter("/agent look", "/reset")
        Sitting().enter("/load 1", "and again")
    assert server.requests[-1].body["input"][:4] == server.requests[1].body["input"]
    assert server.requests[-1].body["input"][1]["signature"] == SIGNATURE


@pytest.mark.parametrize("route", ["chat/completions", "responses"])
def test_sealed_reasoning_outlasts_the_program_and_a_secret_beside_it_does_not(
    serving, home, monkeypatch, route
):
    sealed = "gAAAAABp" + "Zk3x9Qw1Lm7Tt2Vb8Nc4" * 6 + "-sk-" + "a1B2c3D4" * 6
    asked = {"name": "write_file", "arguments": json.dumps({"path": "a.txt", "content": KEY})}
    kept = [{"type": "reasoning.encrypted", "id": "rs_" + "0a9f3c1e" * 6, "data": sealed}]
    signed = {"function": asked, "extra_content": {"google": {"thought_signature": sealed}}}
    event = {"choices": [{"delta": {"reasoning_details": kept, "tool_calls": [signed]}}]}
    if route == "responses":
        kept = {"type": "reasoning", "id": kept[0]["id"], "summary": [], "encrypted_content": sealed}
        output = [kept, {"type": "function_call", "call_id": "call_Zk3x9Qw1Lm7Tt2Vb8Nc4Hs5J", **asked}]
        event = {"type": "response.completed", "response": {"status": "completed", "output": output}}
    with serving("openai", stream(event), Refuse(500)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1/{route}")
        Sitting().enter("/agent write", "/reset")
        Sitting().enter("/load 1", "and again")
    before, after = (json.dumps(request.body) for request in server.requests[1:])
    assert (json.dumps(kept) in after, after.count(sealed)) == (True, before.count(sealed))
    assert not any(KEY in path.read_text() for path in home.rglob("turns.jsonl"))


def test_openai_gets_each_result_under_its_calls_id(serving):
    both = {"calls": READING["calls"] + call("read_file", path="gone.py")["calls"]}
    with serving("openai", both, "Done.") as server:
        assert Sitting().enter("/agent look").status == 0
    *_, asked, read, missing = server.requests[1].body["messages"]
    assert [(c["id"], json.loads(c["function"]["arguments"])) for c in asked["tool_calls"]] == [
        ("call-1-0", {"path": "calc.py"}),
        ("call-1-1", {"path": "gone.py"}),
    ]
    assert read == {"role": "tool", "tool_call_id": "call-1-0", "content": CALCULATOR.rstrip()}
    assert (missing["tool_call_id"], missing["content"]) == (
        "call-1-1",
        "Error: gone.py: No such file or directory; list_directory shows what there is, and write_file makes"
        " a new file",
    )


def test_ollama_is_shown_an_example_call_and_given_a_window(serving):
    with serving("ollama", READING, "Done.") as server:
        assert Sitting().enter("/agent look").status == 0
    body = server.requests[1].body
    assert body["options"]["num_ctx"] == 8192
    calls = [message["tool_calls"][0]["function"] for message in body["messages"] if "tool_calls" in message]
    assert [each["name"] for each in calls] == ["list_directory", "read_file"]
    assert body["messages"][-1] == {"role": "tool", "tool_name": "read_file", "content": CALCULATOR.rstrip()}


@every_back_end
def test_an_edit_goes_through_and_its_tokens_are_counted(serving, work, name):
    with serving(name, call("edit_file", path="calc.py", old="a - b", new="a + b"), "Done."):
        sitting = Sitting().enter("/agent mend it")
    assert "a + b" in (work / "calc.py").read_text()
    assert sitting.session.usage.this_session[MODEL] == (2, 2 * TOKENS[0], 2 * TOKENS[1])


@every_back_end
def test_words_are_heard_before_the_reply_has_ended(name):
    on_chunk, waits = threading.Event(), []
    with ToolServer("first...LAST") as server, Connection(server.backend(name), for_agent=True) as chat:
        server.before_piece = lambda piece: "LAST" in piece and waits.append(on_chunk.wait(5))
        reply = chat.ask(
            Prompt("", (Message("user", "hi"),), tools=[Tool("t", "", {})]), lambda _: on_chunk.set(), 20
        )
    assert (waits, reply.text) == ([True], "first...LAST")


@every_back_end
def test_a_call_that_was_cut_off_is_not_made(serving, work, name):
    with serving(
        name, call("write_file", path="calc.py", content="def a") | {"cut_off": True}, "Done."
    ) as server:
        assert Sitting().enter("/agent mend it").status == 0
    assert (work / "calc.py").read_text() == CALCULATOR
    assert "was cut off" in json.dumps(server.requests[1].body)


@pytest.mark.parametrize("name", ["gemini", "openai"])
def test_broken_arguments_are_an_error_for_the_model(serving, name):
    with serving(name, {"calls": [{"name": "read_file", "arguments": '{"path": "ca'}]}, "Done."):
        (text,) = Sitting().enter("/agent look").texts
    assert text.startswith("Error: the arguments are not a JSON object; call read_file with")


def test_a_reminder_to_make_a_call_is_not_taken_for_the_task():
    turns = [Message("user", "fix it"), Message("user", prompt_data.prompts()["not_a_call"])]
    assert Conversation(turns=turns).unfinished_task == "fix it"


def test_a_call_written_as_the_whole_reply_is_made_and_one_in_prose_is_not(serving):
    written = '```json\n{"name": "read_file", "arguments": {"path": "calc.py"}}\n```'
    with serving("ollama", written, f"You could use {written}") as server:
        assert Sitting().enter("/agent look").texts == [CALCULATOR.rstrip()]
    told = [message["content"] for message in server.requests[-1].body["messages"]]
    assert (len(server.requests), sum("That was text" in text for text in told)) == (4, 2)


@every_back_end
@pytest.mark.parametrize(
    ("fault", "said"),
    [(Refuse(401), "key"), (Refuse(500, f"bad {KEY}"), "500"), (Raw("<html>"), "not a model")],
)
def test_a_fault_is_one_line_and_what_was_done_can_be_undone(serving, work, capsys, name, fault, said):
    with serving(name, call("write_file", path="new", content="x"), fault):
        sitting = Sitting().enter("/agent go")
    last = capsys.readouterr().err.splitlines()[-1]
    assert (sitting.status, said in last) == (125, True), last
    assert name == "ollama" or KEY not in last
    assert sitting.enter("undo").status == 0
    assert not (work / "new").exists()


@every_back_end
def test_a_busy_server_is_asked_once_more(serving, name):
    with serving(name, Refuse(429, headers={"retry-after": "0"}), "Done."):
        assert Sitting().enter("/agent go").status == 0


def test_the_time_limit_is_for_silence_and_not_for_a_long_reply(serving, monkeypatch, capsys):
    monkeypatch.setenv("AI_CLI_TIMEOUT", "1")
    with serving("openai", {"text": "x" * 30, "pause": 0.2}, Stall()):
        sitting = Sitting()
        assert (sitting.enter("/agent go").status, sitting.enter("/agent go").status) == (0, 125)
    assert "no answer within 1 s" in capsys.readouterr().err


def test_the_tasks_time_limit_hangs_up_on_the_model(serving, capsys):
    set_settings("max_minutes = 0.05")
    with serving("openai", Stall()) as server:
        assert Sitting().enter("/agent go").status == 1
        assert server.hung_up.wait(5)
    assert "limit of 0.05 minutes" in capsys.readouterr().err


def test_a_model_without_tools_is_named(serving, capsys):
    with serving("ollama", Refuse(400, f"{MODEL} does not support tools")):
        assert Sitting().enter("/agent go").status == 125
    assert f"{MODEL} can't call tools" in capsys.readouterr().err


def test_a_server_that_refuses_to_count_tokens_is_asked_without(serving):
    with serving("openai", Refuse(400, "unknown field stream_options"), "Done.") as server:
        assert Sitting().enter("/agent go").status == 0
    assert ["stream_options" in request.body for request in server.requests] == [True, False]


@pytest.mark.parametrize(
    ("name", "file", "field"),
    [
        ("gemini", "my shot.png", '"mime_type": "image/png"'),
        ("gemini", "a.mp3", '"type": "audio"'),
        ("gemini", "a.mp4", '"type": "video"'),
        ("openai", "a.JPG", '"url": "data:image/jpeg;base64,'),
        ("openai", "a.wav", '"format": "wav"'),
        ("ollama", "a.png", '"images": ["'),
    ],
)
def test_an_attachment_is_sent(serving, work, name, file, field):
    (work / file).write_bytes(PICTURE)
    with serving(name, "Done.") as server:
        assert Sitting().enter(f'/agent is @"{file}" like @calc.py? ask me@home.png').status == 0
    sent = json.dumps(server.requests[0].body)
    assert field in sent
    assert sent.count(base64.b64encode(PICTURE).decode()) == 1


@pytest.mark.parametrize(
    ("name", "file", "said"),
    [
        ("openai", "a.mp4", "doesn't take a.mp4"),
        ("ollama", "a.wav", "doesn't take a.wav"),
        ("ollama", "a.png", f"{MODEL} doesn't take a.png"),
        ("gemini", "gone.png", "there is no file gone.png"),
        ("gemini", "huge.mp4", "larger than 15.0 MB"),
    ],
)
def test_an_attachment_that_cannot_be_sent_is_not_dropped(serving, work, capsys, name, file, said):
    for made, size in (("a.mp4", 9), ("a.wav", 9), ("a.png", 9), ("huge.mp4", 16 << 20)):
        with open(work / made, "wb") as media:
            media.truncate(size)
    with serving(name, "Done.", sees=False) as server:
        assert Sitting().enter(f"/agent what is in @{file}?").status == 2
    assert (server.requests, said in capsys.readouterr().err) == ([], True)


def test_a_long_task_stays_within_a_small_window_with_each_call_beside_its_result(serving, work, monkeypatch):
    monkeypatch.setenv("AI_CLI_WINDOW", "4096")
    (work / "long.txt").write_text("a line of some length\n" * 2000)
    listing = call("update_tasks", tasks=["count the lines"])
    with serving("openai", listing, *[call("read_file", path="long.txt")] * 12, "Done.") as server:
        sitting = Sitting().enter("/agent read all of long.txt")
    assert (sitting.status, sitting.agent.tally["compactions"] > 1) == (0, True)
    for request in server.requests:
        messages = request.body["messages"]
        asked = [call["id"] for message in messages for call in message.get("tool_calls", ())]
        assert asked == [message["tool_call_id"] for message in messages if message["role"] == "tool"]
        assert messages[1]["content"] == "read all of long.txt"
        assert len(json.dumps(request.body)) < 3.6 * 3584
    assert "count the lines" in messages[2]["content"]
    assert messages[-1]["content"].startswith("a line")


def test_offline_it_says_that_it_needs_a_model_and_opens_no_connection(serving, capsys):
    assert Sitting().enter("/agent go").status == 125
    with serving("openai", "Done.") as server:
        assert Sitting().enter("/mode fallback", "/agent go").status == 125
    assert (server.connections, capsys.readouterr().err.count("needs a model")) == (0, 2)


def test_a_recording_replays_to_the_same_files(serving, work, home):
    script = call("write_file", path="a/b.txt", content="é\n"), "Done."
    with serving("gemini", *script):
        Sitting(record=str(home / "turns")).enter("/agent make it", "undo")
    assert [json.loads(line) for line in (home / "turns").read_text().splitlines()] == [
        {"format": 1, "task": "make it"},
        script[0],
        {"text": "Done."},
    ]
    assert Sitting(record=str(home / "turns")).enter("/agent again").status == 2
    assert Sitting(*script).enter("/agent make it").status == 0
    assert (work / "a/b.txt").read_text() == "é\n"


def test_what_the_model_knows_at_the_start(serving, work, home):
    (work / "AGENTS.md").write_bytes(b"\xef\xbb\xbfUse tabs.\r\nKey: " + KEY.encode())
    (work / ".ai-cli/notes").mkdir(parents=True)
    (work / ".ai-cli/identity.md").write_text("You are the project's.")
    (work / ".ai-cli/notes/release.md").write_text("# Making a release\nTag it.")
    (home / "private.md").write_text("a diary")
    (work / ".ai-cli/memory.md").symlink_to(home / "private.md")
    (home / "ai-cli/agent").mkdir(parents=True)
    (home / "ai-cli/agent/identity.md").write_text("You are the user's.")
    with serving("gemini", "Done.") as server:
        Sitting().enter("/agent go")
        Sitting(approves=None, replies=["y"]).enter("/agent go")
    untrusted, trusted = (request.body["system_instruction"] for request in server.requests)
    assert untrusted.startswith("You are the user's.")
    assert trusted.startswith("You are the project's.")
    assert ("release: Making a release" in untrusted, "release: Making a release" in trusted) == (False, True)
    assert "Use tabs.\nKey: __MASKED__" in trusted
    assert "calc.py" in trusted
    assert not any(text in trusted for text in ("Tag it.", "a diary"))


def spoken_by(name, *script):
    with ToolServer(*script) as server, Connection(server.backend(name), for_agent=True) as chat:
        return chat.ask(Prompt("", (Message("user", "hi"),), tools=[Tool("t", "", {})]), lambda _: None, 20)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_server_that_never_streams_is_understood(name, indent):
    function = {"name": "t", "arguments": {"a": 1} if name == "ollama" else '{"a": 1}'}
    body = {"message": {"role": "assistant", "content": "So.", "tool_calls": [{"function": function}]}}
    reply = spoken_by(name, Raw(json.dumps(body if name == "ollama" else {"choices": [body]}, indent=indent)))
    assert (reply.text, reply.calls[0][1:], reply.cut_off) == ("So.", ("t", {"a": 1}), False)


@pytest.mark.parametrize("label", ["text/event-stream", "application/json"])
@pytest.mark.parametrize(("arguments", "cut_off"), [('{"a": 1}', False), ('{"a', True)])
def test_a_stream_with_no_finish_reason_is_whole_unless_its_call_is_not(label, arguments, cut_off):
    delta = {"tool_calls": [{"index": 0, "function": {"name": "t", "arguments": arguments}}]}
    body = f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\ndata: [DONE]\n\n"
    assert spoken_by("openai", Raw(body, content_type=label)).cut_off == cut_off


def test_a_server_that_cannot_show_a_models_abilities_is_sent_the_image():
    with ModelServer() as server, Connection(server.backend("ollama"), for_agent=True) as chat:
        assert chat.accepts(Attachment("a.png", "image/png", ""))
