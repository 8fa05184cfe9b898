"""The agent's sessions, recordings and settings. The samples' turns are model-written."""

import shutil
from pathlib import Path

from agent.replaying import make_calculator
from driving import cli

from ai_cli.agent import sessions, settings
from ai_cli.providers.messages import Attachment

SAMPLE = Path(__file__).with_name("agent-1")


def test_a_session(home):
    shutil.copytree(SAMPLE / "sessions", home / "ai-cli/sessions")
    (listed,) = sessions.listed()
    assert (listed.workspace, listed.title) == ("/srv/project", "what is wrong? @shot.png")
    transcript = sessions.Transcript.open(listed.id)
    asked, digest, _, _, editing, edited, _, missing, last, thought = transcript.read()
    assert asked.attachments == (Attachment("shot.png", "image/png", "iVBORw=="),)
    assert "read_file calc.py: done (output 2)" in digest.text
    assert (editing.calls[0].arguments["new"], "signature" in editing.reasoning_for("gemini")[0]) == (
        "a + b",
        True,
    )
    assert (edited.calls[0].id, missing.failed, last.text) == (editing.calls[0].id, True, "Mended.")
    assert transcript.output(edited.output)[0] == "edit_file calc.py"
    assert thought.reasoning_for("ollama gpt-oss") == [{"thinking": "It adds."}]


def test_a_recording(work):
    make_calculator(work)
    done = cli("agent", "--replay", str(SAMPLE / "recording.jsonl"), "--yes")
    assert (done.returncode, done.stdout) == (0, "It subtracts.\nMended.\n")
    assert "a + b" in (work / "calc.py").read_text()


def test_a_projects_settings():
    assert settings.load([str(SAMPLE / "project")]) == ("auto", 20, 2.5, 3, 30, True, ("../shared",))
