"""A model's command is rehearsed before it is shown. Nothing runs outside the sandbox."""

import os
import sys
from pathlib import Path

import pytest
from driving import cli, cli_json
from model_server import ModelServer, answer

from ai_cli.config import from_environment
from ai_cli.core.records import Place
from ai_cli.pipeline.model_query import rehearse
from ai_cli.pipeline.session import Options, Session
from ai_cli.providers import Reply
from ai_cli.translation.generator.generation import generate
from ai_cli.translation.generator.prompt import Question
from ai_cli.translation.generator.run_errors import without_content

CONTENT = "Quarterly figures"


class Scripted:
    name, room = "model", None

    def __init__(self, *commands, is_local):
        self.commands, self.is_local, self.prompts = list(commands), is_local, []

    def ask(self, prompt):
        self.prompts.append(prompt)
        return Reply(answer(self.commands.pop(0) if self.commands[1:] else self.commands[0]))

    @property
    def correction(self):
        return self.prompts[1].messages[-1].text


@pytest.fixture(autouse=True)
def files(monkeypatch):
    monkeypatch.setattr("ai_cli.pipeline.model_query._REHEARSAL_SECONDS", 20)  # for a busy machine
    os.mkdir("d")
    Path("a.txt").write_text(f"{CONTENT}\n")
    Path("d/b.txt").write_text("one\ntwo\n")


def session(goal="run", **settings):
    place = Place(os.getcwd(), os.environ | settings)
    return Session(from_environment(place), place, Options(goal))


def ask(*commands, request="do the job", is_local=False):
    model, own = Scripted(*commands, is_local=is_local), session()
    return generate(Question(request), model, own.place, lambda command: rehearse(command, own)), model


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("sed 's/a/b' a.txt | sort", "unterminated"),
        ("awk '{print $1' a.txt", "awk:"),
        ("grep -E 'a(' a.txt", "Unmatched"),
        ("ulimit -Z", "invalid option"),
        ("du -s -a", "cannot both"),
        ("python3 -c 'print(1'", "SyntaxError"),
        ("echo $(date -d someday)", "invalid date"),
        ("ls nope; sed 's/a' a.txt", "unterminated"),
        ("md5sum d", "Is a directory"),
        ("cat made-up.txt | wc -l", "No such file"),
        ("mkdir e/f/g", "No such file"),
    ],
)
def test_an_error_goes_back_and_a_command_that_still_fails_is_marked(command, error):
    proposal, model = ask(command, is_local=True)
    assert error in model.correction
    assert (proposal.command, proposal.is_broken) == (command, True)
    assert error in proposal.failed_checks[0]


@pytest.mark.parametrize(
    "command",
    [
        "grep absent a.txt",
        "diff a.txt d/b.txt",
        "ls --help >&2",
        "echo 'usage: see the manual' >&2",
        "ps -p $(pgrep -o sshd)",
        "bash job.sh",
        "touch new && rm a.txt",
    ],
)
def test_a_sound_command_is_asked_for_once_and_changes_nothing(command):
    Path("job.sh").write_text("sort --wrong a.txt\n")
    proposal, model = ask(command)
    assert (proposal.command, proposal.failed_checks, len(model.prompts)) == (command, (), 1)
    assert sorted(os.listdir()) == ["a.txt", "d", "job.sh"]


@pytest.mark.parametrize(
    ("words", "command", "error"),
    [
        ("do the job on gone.txt", "wc -l gone.txt", "No such file"),
        ("do the job", "rm *.tmp", "No such file"),
        ("do the job", "rm *", "Is a directory"),
        ("do the job", "rmdir d", "not empty"),
        ("do the job", "find . -name '*.tmp' | xargs rm", "missing operand"),
        ("do the job", "git status", "not a git repository"),
    ],
)
def test_the_model_is_not_pressed_to_get_past_the_state_of_the_files(words, command, error):
    proposal, model = ask(command, "rm -rf d", request=words, is_local=True)
    assert (proposal.command, proposal.failed_checks, len(model.prompts)) == (command, (), 1)
    assert error in proposal.warnings[0]


@pytest.mark.parametrize(
    "command", ["date -f a.txt", 'head -n "$(cat a.txt)" a.txt', "xargs cat < a.txt", "sed -f a.txt a.txt"]
)
def test_a_hosted_model_gets_no_word_of_a_file_in_an_error(command):
    _, hosted = ask(command)
    assert "failed when it was tried" in hosted.correction
    assert not any(word in hosted.correction for word in CONTENT.split())


@pytest.mark.parametrize(
    ("line", "command", "sent"),
    [
        ("fatal: --follow requires exactly one pathspec", "git log --follow", None),
        ("find: missing argument to `-exec'", "find . -exec ls {}", None),
        ("tar: invalid option -- 'Q'", "tar -cQf a.tar d", None),
        ("date: invalid date 'no such file'", "date -f a.txt", "date: invalid date …"),
        ("expr: syntax error: 4111 too long", "expr $(cat a.txt)", "expr: syntax error: …"),
        ("cat: Ann: No such file or directory", "xargs cat < a.txt", "cat: …"),
        ("seq: invalid argument: @#$%", "seq $(cat a.txt)", "seq: invalid argument: …"),
    ],
)
def test_an_error_is_cut_where_a_file_could_speak(line, command, sent):
    assert without_content(line, command) == (sent or line)


@pytest.mark.parametrize("command", ["bash -n bad", "gzip -t bad", "jq empty bad"])
def test_a_complaint_about_a_file_that_is_to_be_checked_is_the_answer(command):
    Path("bad").write_text("if then (\n")
    proposal, model = ask(command, request="check the file bad")
    assert (proposal.failed_checks, proposal.warnings, len(model.prompts)) == ((), (), 1)


def test_a_query_that_the_database_refuses_goes_back(monkeypatch):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}")
    Path("t.csv").write_text("shop,total\nNorth,1\n")
    proposal, model = ask("ai-cli query \"SELECT shop, max(total) FROM 't.csv'\"", is_local=True)
    assert "GROUP BY" in model.correction
    assert proposal.is_broken


def test_a_secret_in_an_error_is_masked_for_a_local_model_too():
    token = "ghp_" + "a1" * 18
    Path("a.txt").write_text(token)
    proposal, model = ask("date -f a.txt", is_local=True)
    assert "invalid date" in model.correction
    assert token not in model.correction + proposal.failed_checks[0]


def test_a_local_model_is_sampled_until_two_commands_have_one_effect():
    script = "wc -l d", "wc -c < d/b.txt", "grep -c '' d/b.txt", "cat ./d/b.txt | wc -l", "true"
    proposal, model = ask(*script, is_local=True)
    assert (proposal.command, proposal.failed_checks) == ("grep -c '' d/b.txt", ())
    assert [prompt.sample for prompt in model.prompts] == [0, 0, 1, 2]
    proposal, model = ask(*script)
    assert (proposal.command, len(model.prompts)) == ("wc -c < d/b.txt", 2)


def test_a_corrected_command_is_marked_only_if_a_sound_sample_does_something_else():
    assert ask("wc -l d", "wc -l d/b.txt", "wc -l d", is_local=True)[0].failed_checks == ()
    proposal, _ = ask("wc -l d", "wc -l d/b.txt", "wc -c d/b.txt", "wc -l d", is_local=True)
    assert (proposal.command, proposal.is_broken) == ("wc -l d/b.txt", False)
    assert "unsure" in proposal.failed_checks[0]


def test_what_may_not_run_is_not_rehearsed(home):
    assert rehearse("cat a.txt", session()).output == f"{CONTENT}\n".encode()
    assert rehearse("cat a.txt", session("print")) is None
    assert rehearse("cat a.txt", session(AI_CLI_REHEARSE="off")) is None
    assert rehearse("sudo cat a.txt", session()) is None
    assert rehearse("git push", session()) is None
    assert rehearse(f"rm -rf {home}", session()) is None


def test_a_failing_command_comes_after_the_offline_choices_and_is_never_run():
    with ModelServer(answer("sed 's/a/b' a.txt > out.txt")) as server:
        env = server.settings("ollama")
        ranked = cli_json("--yes", "replace a word in a file", env=env)
        alone = cli("--yes", "frobnicate the wibbles", env=env)
    *offline, last = ranked["candidates"]
    assert (ranked["command"], last["command"]) == (None, "sed 's/a/b' a.txt > out.txt")
    assert "unterminated" in last["failed_checks"][0]
    assert offline
    assert not any("failed_checks" in choice for choice in offline)
    assert (alone.returncode, os.path.exists("out.txt")) == (126, False)
    assert "failed check: it failed in a rehearsal: sed:" in alone.stderr
