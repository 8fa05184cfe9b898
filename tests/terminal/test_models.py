"""/model, /auth, /usage, /context and /clear, and what the prompt does for a model."""

import json

import file_keyring
import pytest
from driving import cli, cli_json, wait_until
from model_server import KEY, MODEL, ModelServer, Refuse, Stall, answer
from terminal_driver import PROMPT, Terminal

FOR_A_MODEL = "frobnicate the disk usage"


def test_context_shows_exactly_what_is_then_sent_and_clear_forgets_it(work):
    (work / "notes.txt").touch()
    cli("--yes", "!echo remembered")
    with ModelServer("ls") as server:
        env = server.settings("ollama")
        shown = cli_json(f"/context {FOR_A_MODEL}", env=env)["messages"]
        assert server.connections == 0
        cli(FOR_A_MODEL, env=env)
    assert [(message["role"], message["text"]) for message in shown] == server.requests[0].messages
    before, after = cli("--batch", stdin="/context\n/clear\n/context\n").stdout.split("[system]")[1:]
    assert "remembered" in before
    assert "remembered" not in after + cli("/context").stdout


def test_usage_has_tokens_and_a_cost_where_there_is_a_price():
    with ModelServer("Sure!", "ls") as server:
        shown = cli("--batch", stdin=f"{FOR_A_MODEL}\n/usage\n", env=server.settings("ollama")).stdout
    assert shown.count(f"{MODEL}: 2 requests, 200 tokens in, 14 out\n") == 2
    found = cli_json("/usage", env={"AI_CLI_PRICES": f"other=1/1, {MODEL}=1000/10000"})["usage"]
    assert (found["session"], found["lately"][0]["cost"]) == ([], pytest.approx(0.34))
    assert "MODEL=IN/OUT" in cli("/usage", env={"AI_CLI_PRICES": "cheap"}).stderr


def test_the_prompt_warms_lists_and_switches_the_model():
    with (
        ModelServer("ls", models=(MODEL, "other")) as server,
        Terminal(env=server.settings("ollama")) as terminal,
    ):
        terminal.expect(PROMPT)
        wait_until(lambda: server.loaded == [MODEL])
        terminal.enter("/model", then=f"* {MODEL}").expect("other").expect(PROMPT)
        terminal.enter("/model other", then="ollama, other").expect(PROMPT)
        wait_until(lambda: server.loaded == [MODEL, "other"])
        terminal.enter(FOR_A_MODEL, then="Run it?")
    assert [request.body["model"] for request in server.requests] == ["other"]


def test_offline_nothing_is_warmed_or_listed():
    with ModelServer() as server, Terminal("--mode", "fallback", env=server.settings("ollama")) as terminal:
        terminal.expect(PROMPT).enter("/model", then="not asked until").expect(PROMPT).enter("exit").status()
    assert server.connections == 0


def test_a_recommended_model_is_pulled_on_a_yes_and_then_asked():
    with ModelServer("ls -a", models=()) as server, Terminal(env={"OLLAMA_HOST": server.url}) as terminal:
        terminal.expect(PROMPT).enter("frobnicate wibbles", then="Download it?").enter(
            "n", then="`ollama pull"
        )
        assert server.pulled == []
        terminal.expect(PROMPT).enter(FOR_A_MODEL, then="Download it?").enter("y", then="2.0/2.0 kB")
        terminal.expect("ls -a")
    assert server.pulled == [server.requests[0].body["model"]] == ["qwen2.5-coder:7b"]


def test_nothing_is_pulled_unasked():
    with ModelServer(Refuse(404, "model not found")) as server:
        with Terminal("--yes", FOR_A_MODEL, env=server.settings("ollama")) as terminal:
            assert terminal.expect(f"`ollama pull {MODEL}`").status() == 125
        assert server.pulled == []


def test_a_spinner_shows_the_wait_and_ctrl_c_cancels_it():
    script = Stall(), answer("", "Which one?"), "wc -l <file>"
    with ModelServer(*script) as server, Terminal(env=server.settings("ollama")) as terminal:
        terminal.expect(PROMPT).enter(FOR_A_MODEL)
        assert server.stalling.wait(30)
        terminal.expect("Asking").type("\x03")
        assert server.hung_up.wait(10)
        terminal.expect("cli>").enter(FOR_A_MODEL, then="asks: Which one?").enter(
            "mine", then="placeholder <file>:"
        )
        terminal.enter("My Notes", then="wc -l 'My Notes'")


def test_mode_llm_offers_auth_whose_key_lasts_in_the_keyring_alone(home):
    with ModelServer("ls") as server:
        env = file_keyring.SETTINGS | {"OPENAI_BASE_URL": f"{server.url}/v1"}
        with Terminal(env=file_keyring.SETTINGS | {"GOOGLE_GEMINI_BASE_URL": server.url}) as terminal:
            terminal.expect(PROMPT).enter("/mode llm", then="Set one up now?").enter(
                "y", then="Which back end"
            )
            terminal.enter("openai", then="Paste the key").enter(KEY, then="keyring").expect("then openai")
        assert KEY not in terminal.text
        assert [path for path in home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()] == [
            file_keyring.entry("openai")
        ]
        assert cli("--print", FOR_A_MODEL, env=env).stdout == "ls\n"
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"

    imports = cli("--print", "show disk usage", env=env | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "ai_cli.config.keys" in imports
    assert not any(name in imports for name in ("keyring", "openai", "asyncio"))
    cli("/auth openai forget", env=env)
    assert not file_keyring.entry("openai").exists()
    assert "none is set up" in cli("/model").stdout


@pytest.mark.parametrize("keyring", ["fail", "null"])
def test_without_a_keyring_the_key_holds_for_the_session(keyring, home):
    with ModelServer("ls -a") as server:
        env = {"PYTHON_KEYRING_BACKEND": f"keyring.backends.{keyring}.Keyring", "AI_CLI_MODE": "fallback"}
        with Terminal(env=env | {"GOOGLE_GEMINI_BASE_URL": server.url}) as terminal:
            terminal.expect(PROMPT).enter("/auth gemini", then="Paste the key")
            terminal.enter(KEY, then="set GEMINI_API_KEY instead. The key is used for this session only")
            terminal.expect(PROMPT).enter("/config", then="GEMINI_API_KEY = (set)")
    assert not (home / "ai-cli/keys.json").exists()


def test_a_key_on_the_line_is_refused_and_a_list_of_another_version_is_named(home):
    done = cli(f"/auth gemini {KEY}")
    assert (done.returncode, KEY in done.stderr) == (2, False)
    (home / "ai-cli").mkdir()
    (home / "ai-cli/keys.json").write_text(json.dumps({"format": 1, "in_keyring": ["gemini"]}))
    assert "then gemini" in cli("/mode").stdout
    (home / "ai-cli/keys.json").write_text(json.dumps({"format": 2}))
    assert "keys.json is damaged or from a newer ai-cli" in cli("/mode").stderr
