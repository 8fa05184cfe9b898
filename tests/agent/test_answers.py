"""What the user can answer at the agent's question: "always", and words for the model."""

import os

import pytest
from agent.replaying import Sitting, call, run, set_settings, task
from scratch import shell

from ai_cli.pipeline import actions
from ai_cli.run.report import Report
from ai_cli.ui.agent.instructions import as_instruction


def asked(*turns, replies, **options):
    return task(*turns, **{"approves": None, "replies": replies} | options)


def said(sitting):
    return [turn.text for turn in sitting.agent.conversation.turns if turn.role == "user"][1:]


@pytest.fixture(autouse=True)
def _unrehearsed(monkeypatch):
    monkeypatch.setenv("AI_CLI_REHEARSE", "off")


def test_always_holds_for_that_command_until_the_task_ends(work):
    shell("echo 'echo ran >> $TMPDIR/runs; cat code $TMPDIR/runs' > test.sh; echo old > code")
    testing, editing = run("sh test.sh"), call("edit_file", path="code", old="old", new="new")
    turns = testing, editing, testing, run("sh test.sh -v"), "Done.", testing, "Done."
    sitting = Sitting(*turns, approves=None, replies=["a", "y", "s", "s"]).enter("/agent one", "/agent two")
    assert ["[a]lways" in question for question in sitting.user.questions] == [True, False, True, True]
    assert sitting.texts[2] == "new\nran\nran\n[exit status 0]"


@pytest.mark.parametrize(
    ("before", "command", "change"),
    [
        ("echo 1 > steps", "./build < steps", "echo 2 > steps"),
        ("echo pass > t.py", "python3 t.py", "echo 'import os' > t.py"),
        ("printf 'all:\\n\\ttrue' > Makefile", "make", "printf 'all:\\n\\trm a' > Makefile"),
        ("printf 'all:\\n\\tsh t.sh' > Makefile; echo true > t.sh", "make", "echo 'rm a' > t.sh"),
        ("echo true > t.sh", "chmod +x t.sh && ./t.sh", "echo 'true; true' > t.sh"),
        ("echo true > t.sh", "sh t.sh", r"printf 'true\n#\0\nrm a' > t.sh"),
        ("touch a.txt", "touch *.txt", "touch b.txt"),
        ("mkdir d; touch d/a", "cp -r d/. e", "touch d/b"),
        ("mkdir d e; ln -s d here", "cd here && touch a", "ln -sfn e here"),
    ],
)
def test_a_command_that_has_grown_is_asked_about_again(before, command, change, capsys, monkeypatch):
    monkeypatch.setattr(actions, "run_protected", lambda *_: Report(0))
    shell(before)

    def change_and_skip():
        shell(change)
        return "s"

    replies = ["a", change_and_skip, "s"]
    sitting = asked(run(command), run("true"), run(command), replies=replies)
    assert sitting.texts[2] == "Error: the user skipped this step"
    assert "asking again" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["rm a b", "mkdir d", "cat .env", "touch .ai-cli", "cp a c; mv b c"])
def test_always_is_not_offered_where_each_run_needs_a_person(work, home, command):
    shell("echo 1 | tee a b .env")
    (home / "ai-cli").mkdir()
    (home / "ai-cli/policy.toml").write_text('ask = ["mkdir"]')
    sitting = asked(run(command), replies=["a", "n"])
    assert ("lways" in sitting.user.questions[0], sitting.status) == (False, 126)


@pytest.mark.usefixtures("no_sandbox")
def test_without_a_sandbox_always_takes_manual_mode_and_no_policy(home):
    (home / "ai-cli").mkdir()
    (home / "ai-cli/policy.toml").write_text('ask = ["mkdir"]')
    manual = asked(run("touch a"), run("mkdir d"), replies=["s", "s"])
    auto = task(run("touch a"), replies=["s"])
    assert ["lways" in each for each in manual.user.questions + auto.user.questions] == [True, False, False]


@pytest.mark.parametrize("first", [run("touch Gadget"), call("write_file", path="Gadget", content="")])
def test_words_decline_the_whole_reply_and_reach_the_model_masked(first):
    set_settings("max_failures = 1")
    both = {"calls": first["calls"] + run("touch later")["calls"]}
    words = "yes, but call it Widget and use password=hunter2hunter2"
    sitting = asked(both, run("touch Widget"), replies=["yy", words, "y"])
    assert (sitting.status, os.listdir()) == (0, ["Widget"])
    assert sitting.texts[1].startswith("Not done")
    assert said(sitting)[0].endswith("yes, but call it Widget and use password=__MASKED__")


def test_words_at_a_helpers_question_go_to_the_agent():
    sitting = asked(call("verify", claim="it works"), run("touch a"), replies=["don't run anything"])
    assert (sitting.status, os.listdir()) == (0, [])
    assert said(sitting)[0].endswith("don't run anything")


def test_words_and_the_task_outlast_shortening():
    filler = [call("update_tasks", tasks=["x" * 900])] * 3
    sitting = asked(run("touch a"), *filler, replies=["use the name Widget"]).enter("/compact")
    request, digest, _ = sitting.agent.conversation.turns
    assert (request.text, "use the name Widget" in digest.text) == ("the task", True)


def test_a_mistyped_key_is_no_instruction():
    for reply in ("t", "yse", "y y", "ye s", "yes please", "always allow", "\x1b[A\x1b[1;5Dy", "?", "нуы"):
        assert as_instruction(reply) is None, reply
    for reply in ("no, B", "use Widget", "y but quietly", "no,Widget", "名前を変えて"):
        assert as_instruction(reply) == reply
