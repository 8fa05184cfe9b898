import os

import pytest
from driving import cli_json
from model_server import BACKENDS, KEY, ModelServer, stopped_server

from ai_cli.config import sources
from ai_cli.core.records import Place
from ai_cli.pipeline.session import Options, Session
from ai_cli.ui import doctor


@pytest.fixture
def checkup():
    def findings(**env):
        place = Place(os.getcwd(), os.environ | env)
        session = Session(sources.from_environment(place), place, Options())
        return {finding.part: finding for finding in doctor.findings(session)}

    return findings


def test_each_part_is_told_and_what_is_missing_has_a_remedy():
    findings = {each["part"]: each for each in cli_json("doctor", env={"AI_CLI_HOOK": "1 zsh 0"})["findings"]}
    assert findings.keys() >= {*BACKENDS, "undo", "sandbox", "hook"}
    assert all(bool(each["remedy"]) == (each["state"] != "ok") for each in findings.values())
    assert [findings[part]["state"] for part in ("undo", "sandbox", "agent", "hook")] == [
        *["ok"] * 3,
        "broken",
    ]
    assert "run `ai-cli init zsh > ~/.ai-cli.zsh`" in findings["hook"]["remedy"]
    assert os.listdir() == []


@pytest.mark.parametrize("name", ["ollama", "openai"])
def test_a_back_end_is_tried_but_asked_nothing(name, checkup):
    with ModelServer() as server:
        assert checkup(**server.settings(name))[name].state == "ok"
        lacking = checkup(**server.settings(name) | {f"{name.upper()}_MODEL": "other"})[name]
        assert (lacking.state, "other" in lacking.detail, server.requests) == ("broken", True, [])
    stopped = checkup(**stopped_server().settings(name))[name]
    assert (stopped.state, bool(stopped.remedy), KEY in str(stopped)) == ("broken", True, False)


def test_fallback_mode_opens_no_connection(checkup):
    with ModelServer() as server:
        findings = checkup(**server.settings("ollama"), AI_CLI_MODE="fallback", AI_CLI_WATCH="off")
        assert (findings["ollama"].state, server.connections) == ("absent", 0)
    assert findings["undo"].remedy == "set AI_CLI_WATCH=on"
