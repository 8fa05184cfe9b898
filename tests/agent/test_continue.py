"""`ai-cli agent --continue`."""

import os
import shutil
from pathlib import Path

import pytest
from agent.replaying import Sitting, call, run, task
from agent.tool_server import ToolServer
from driving import cli_json
from scratch import picture

from ai_cli.agent import sessions
from ai_cli.ui import arguments

RELEASED = Path(__file__).parents[1] / "formats/agent-1/sessions"


def ended(sitting):
    sitting.agent.reset()


def continued(*turns, task="", **options):
    sitting = Sitting(*turns, continues=True, **options)
    sitting.status = sitting.lines.handle_builtin("agent", task)
    return sitting


def test_it_goes_on_in_its_workspace_and_knows_what_has_changed(work):
    (work / "sub").mkdir()
    for name in "ab":
        (work / "sub" / name).write_text("old\n")
    ended(task(call("read_file", path="a"), call("read_file", path="b"), workspace="sub"))
    ended(task())
    (work / "sub/b").write_text("the user's\n")
    writes = (call("write_file", path=name, content="new\n") for name in "ab")
    sitting = continued(*writes, "Done.", task="rewrite them", workspace="sub")
    assert [result.failed for result in sitting.results] == [False, False, False, True]
    assert sitting.agent.conversation.turns[6].text.endswith("have changed since you saw them: b")
    assert len(sessions.listed()) == 2


def test_without_a_task_it_finishes_the_last_or_says_why_not(work, home, capsys):
    assert continued("Done.").status == 1
    assert "there is no conversation to continue" in capsys.readouterr().err
    ended(task(run("true"), max_steps=1))
    before = picture(home / "ai-cli/sessions")
    ended(continued(run("touch a"), "Done.", goal="dry-run"))
    assert picture(home / "ai-cli/sessions") == before
    ended(continued(run("touch a"), "Done.").enter("undo list"))
    assert (os.listdir(), "agent: the task" in capsys.readouterr().out) == (["a"], True)
    assert continued("Done.").status == 2
    assert "is finished" in capsys.readouterr().err


def test_a_released_session_with_an_open_call_goes_on_with_another_back_end(work, home):
    shutil.copytree(RELEASED, home / "ai-cli/sessions")
    (turns,) = (home / "ai-cli/sessions").glob("*/turns.jsonl")
    lines = turns.read_text().replace("/srv/project", str(work)).splitlines(keepends=True)
    turns.write_text("".join(lines[:10]))  # up to the call of edit_file
    with ToolServer("Finished.") as server:
        answer = cli_json("agent", "--continue", "--yes", env=server.settings("ollama"))
    assert (answer["answer"], answer["session"]) == ("Finished.", turns.parent.name)
    *_, result, request = server.requests[0].body["messages"]
    assert ("was ended here" in result["content"], request["content"][:5]) == (True, "Go on")


@pytest.mark.parametrize(
    ("line", "words", "continues"),
    [
        ("agent --continue", "agent", True),
        ("--continue agent now the docs", "agent now the docs", True),
        ("agent --continue --yes and the docs", "agent and the docs", True),
        ("agent fix the test --continue", "agent fix the test", True),
        ("agent run git rebase --continue", "agent run git rebase --continue", False),
        ("explain git rebase --continue", "explain git rebase --continue", False),
        ("--command git am --continue", "git am --continue", False),
        ("what does wget --continue do", "what does wget --continue do", False),
    ],
)
def test_the_flag_is_told_from_another_programs(line, words, continues):
    found = arguments.parse(line.split())
    assert (" ".join(found.words), found.continues) == (words, continues)


def test_the_agent_has_help(capsys):
    with pytest.raises(SystemExit):
        arguments.parse(["agent", "-h"])
    assert "--continue" in capsys.readouterr().out
