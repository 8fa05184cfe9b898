"""Follow-ups, context, masking and the fault chain, through the pipeline. Each `Call` is one session."""

import os
import time
from pathlib import Path

import pytest
from driving import Bystander, cli, cli_json
from model_server import KEY, ModelServer, Refuse, answer, stopped_server

from ai_cli.config import from_environment
from ai_cli.core.records import Place, Proposal, Risk
from ai_cli.pipeline.follow_ups import Relation, relation
from ai_cli.pipeline.frontend import Answer, Choice
from ai_cli.pipeline.proposer import Proposer
from ai_cli.pipeline.runner import Pipeline
from ai_cli.pipeline.session import Options, Session
from ai_cli.providers import chain
from ai_cli.run.report import Streams
from ai_cli.translation import intent

TOKEN = "ghp_" + "a1" * 18
FOR_A_MODEL = "frobnicate the wibbles"


class Call(Bystander):
    """Answers each question with the next of `replies`, and declines to run."""

    can_ask, can_pick = True, False
    streams = Streams

    def __init__(self, settings=None, *replies, goal="run", piped=""):
        super().__init__()
        self.replies, self.piped, self.told = list(replies), piped, []
        place = Place(os.getcwd(), os.environ | {"AI_CLI_REHEARSE": "off"} | (settings or {}))
        self.session = Session(from_environment(place), place, Options(goal))
        self.notice = self.told.append

    def line(self, text):
        return Pipeline(self.session, self).handle(intent.parse(text))

    def command(self, text):
        outcome = self.line(text)
        return outcome.assessment and outcome.assessment.proposal.command

    def piped_input(self):
        return self.piped

    def ask(self, question):
        self.told.append(question)
        return self.replies.pop(0)

    def approve(self, *_):
        return self.replies.pop(0) if self.replies else Answer(Choice.DECLINE)

    def show(self, *_):
        pass

    trace = show_command = show


def stored(home):
    """The history, the context, the usage and the log."""
    return b"".join(map(Path.read_bytes, (home / "ai-cli").glob("*.*"))).decode(errors="replace")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Another.", Relation.ANOTHER),
        ("try a different way", Relation.ANOTHER),
        ("only the pdfs", Relation.AMENDS),
        ("but not a.log", Relation.AMENDS),
        ("only delete the pdfs", Relation.AMENDS),
        ("only show the pdfs", Relation.REFERS),
        ("sort them by size", Relation.REFERS),
        ("why did that fail?", Relation.REFERS),
        ("just show notes.txt", Relation.NONE),
        ("in /tmp list all files", Relation.NONE),
        ("just the pdfs", Relation.AMENDS),
        ("in docs", Relation.AMENDS),
        ("just grep a in b.txt", Relation.NONE),
        ("recursively chmod it all", Relation.REFERS),
        ("make another folder", Relation.NONE),
        ("find files that are big and delete them", Relation.NONE),
    ],
)
def test_what_continues_a_request(line, expected):
    assert relation(line, "delete big files") is expected


@pytest.mark.parametrize(
    ("lines", "whole"),
    [
        (["find files larger than 10MB", "only the pdfs"], "find pdfs larger than 10MB"),
        (["delete log files", "except a.log"], "delete log files except a.log"),
        (["list files", "only the pdfs", "only those older than 3 days"], "list pdfs older than 3 days"),
        (["list pdf files", "ok, delete them"], "delete pdf files"),
        (["list pdf files", "delete them", "except a.pdf"], "delete pdf files except a.pdf"),
        (["list pdf files", "only those over 1MB", "delete those"], "delete pdf files over 1MB"),
        (["list pdf files", "only the empty ones", "move them to x"], "move empty pdf files to x"),
        (["delete the pdfs", "only the empty ones"], "delete the empty pdfs"),
        (["list pdf files", "only the frobs", "sorted by size"], "list pdf files sorted by size"),
    ],
)
def test_offline_a_follow_up_in_a_later_call_amends_the_last_proposal(lines, whole):
    *_, last = [Call().line(line) for line in lines]
    assert last.assessment.proposal.command == Call().command(whole)
    assert f'follows "{lines[0]}"' in last.assessment.proposal.warnings


@pytest.mark.parametrize("first", ["delete log files", "!rm *.log", FOR_A_MODEL])
def test_offline_a_follow_up_that_does_not_fit_is_never_read_alone_or_as_a_further_step(first):
    Call().line(first)
    assert "Say the whole request" in Call().line("only the pdfs").error


def test_them_is_a_question_after_a_follow_up_that_was_not_read():
    for line in ("list pdf files", "which of them are frobbed"):
        Call().line(line)
    assert 'all those of "list pdf files"?' in Call().line("delete those").error


def test_them_is_forgotten_after_an_hour_or_another_request(monkeypatch):
    for line in ("list pdf files", "!ls"):
        Call().line(line)
    assert not Call().command("delete them")
    Call().line("list pdf files")
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert not Call().command("delete them")


def test_a_line_that_could_be_a_follow_up_says_that_it_was_read_alone():
    Call().line("find files larger than 10MB")
    warnings = Call().line("now list the pdf files").assessment.proposal.warnings
    assert warnings == ('read on its own, not as following "find files larger than 10MB"',)


def test_an_edit_is_not_lost_to_a_revision():
    call = Call({}, Answer(Choice.EDIT, "rm b.log"), Answer(Choice.REVISE, "except a.log"))
    assert call.command("delete log files") == "rm b.log"
    assert "can't be added" in call.told[0]


def test_a_model_amends_its_last_proposal_and_gives_others():
    with ModelServer("ls -S", "ls -S *.pdf", "du *.pdf", "wc *.pdf") as server:
        lines = (FOR_A_MODEL, "only the pdfs", "another", "another")
        commands = [Call(server.settings("ollama")).command(line) for line in lines]
    assert commands == ["ls -S", "ls -S *.pdf", "du *.pdf", "wc *.pdf"]
    assert "ls -S" in server.requests[1].messages[-2][1]
    last = server.requests[3].messages[-1][1]
    assert last.startswith("Request: only the pdfs")
    assert last.endswith("ls -S *.pdf\ndu *.pdf")


def test_another_after_a_patterns_answer():
    assert "no earlier command" in Call().line("another").error
    first = Call().command("show disk usage")
    assert "needs a model" in Call().line("another").error
    with ModelServer("df -k") as server:
        assert Call(server.settings("ollama")).command("another") == "df -k"
    assert server.requests[0].messages[-1][1].endswith(first)


def test_a_follow_up_amends_this_sessions_proposal_and_not_another_terminals():
    here = Call()
    here.line("list pdf files")
    Call().line("delete log files")
    assert here.command("older than 3 days") == Call().command("list pdf files older than 3 days")


def test_context_has_results_but_no_output_and_is_for_one_folder(work, monkeypatch):
    (work / "a").write_text("private words")
    Call({}, Answer(Choice.RUN)).line("!cat a; exit 3")
    with ModelServer("ls") as server:
        Call(server.settings("ollama")).line(FOR_A_MODEL)
        monkeypatch.chdir(work.parent)
        Call(server.settings("ollama")).line(FOR_A_MODEL)
    assert "cat a; exit 3 (failed with status 3)" in server.requests[0].text
    assert "private words" not in server.requests[0].text
    assert "cat a" not in server.requests[1].text


@pytest.mark.parametrize(
    ("settings", "goal"), [({}, "print"), ({}, "dry-run"), ({"HISTORY_SIZE": "0"}, "run")]
)
def test_what_records_nothing_still_follows_up_within_its_session(settings, goal, home):
    with ModelServer("ls -S") as server:
        call = Call(server.settings("ollama") | settings, goal=goal)
        call.line(FOR_A_MODEL)
        call.line("only the pdfs")
    assert "ls -S" in server.requests[1].text
    assert stored(home) == ""


def test_a_model_may_ask_one_question():
    with ModelServer(answer("", "Which one?"), "ls b") as server:
        call = Call(server.settings("ollama"), "the second")
        assert call.command(FOR_A_MODEL) == "ls b"
    assert call.told == ["ollama asks: Which one? "]
    assert "Which one?" in server.requests[1].messages[-2][1]
    with ModelServer(answer("", "Which one?")) as server:
        assert Call(server.settings("ollama"), "b").line(FOR_A_MODEL).error == "ollama asks: Which one?"
    assert len(server.requests) == 2


def test_a_question_that_nobody_could_answer_is_answered_by_the_next_call():
    with ModelServer(answer("", "Which one?"), "ls b") as server:
        assert Call(server.settings("ollama"), None).line(FOR_A_MODEL).status == 125
        assert Call(server.settings("ollama")).command("the second") == "ls b"
    assert "Which one?" in server.requests[1].messages[-2][1]


def test_an_answer_in_words_is_printed_but_never_as_a_command(home):
    with ModelServer(answer("", "The disk is full.")) as server:
        options = {"stdin": "E: no space", "env": server.settings("ollama")}
        told, printed = cli("why did it fail", **options), cli("--print", "why did it fail", **options)
    assert (told.returncode, told.stdout) == (0, "The disk is full.\n")
    assert (printed.returncode, printed.stdout) == (125, "")
    assert "disk is full" not in stored(home)


def test_a_placeholder_is_filled_in_by_the_user_or_there_is_no_command():
    with ModelServer("wc -l <file>") as server:
        settings = server.settings("ollama")
        assert Call(settings, "a b; rm c").command(FOR_A_MODEL) == "wc -l 'a b; rm c'"
        for call in (Call(settings, ""), Call(settings, goal="dry-run")):
            assert "left the placeholder <file> unfilled" in call.line(FOR_A_MODEL).error


@pytest.mark.parametrize(("command", "rating"), [("ls", "high"), ("kill 1234", "low")])
def test_a_model_may_raise_the_risk_and_never_lower_it(command, rating):
    with ModelServer(answer(command, risk=rating)) as server:
        verdict = Call(server.settings("ollama")).line(FOR_A_MODEL).assessment.verdict
    assert verdict.risk is Risk.HIGH
    assert ("ollama rates it high" in verdict.reasons) == (rating == "high")


def test_a_repair_shows_the_model_the_failure():
    def repaired(call):
        proposer = Proposer(intent.parse("build and test"), call.session, call)
        return proposer.repaired(Proposal("ls -z", "pattern"), 2, f"bad option {TOKEN}")

    assert repaired(Call()).reason.endswith("repair needs a model")
    with ModelServer("ls -z", "ls -a") as server:
        assert repaired(Call(server.settings("ollama"))).command == "ls -a"
    for part in ("build and test", "ls -z", "failed with status 2", "<piped-input>\nbad option __MASKED_1__"):
        assert part in server.requests[0].text


def test_a_secret_reaches_the_command_and_nothing_else(home):
    with ModelServer("echo __MASKED_1__ > t", "echo __MASKED__ > u") as server:
        settings = server.settings("openai") | {"DEBUG": "1"}
        cli("--yes", f"frobnicate with password hunter42 and {TOKEN} and {KEY}", env=settings)
        later = cli_json("--yes", "same again", env=settings)
    assert Path("t").read_text() == "hunter42\n"
    assert "masked secret __MASKED__ unfilled" in later["error"]
    assert not Path("u").exists()
    assert "frobnicate" in stored(home)
    for secret in ("hunter42", TOKEN, KEY):
        assert secret not in stored(home) + "".join(request.text for request in server.requests)


def test_a_requests_password_stays_out_of_the_kept_failure(home):
    with ModelServer("cat __MASKED_1__") as server:
        done = cli("--yes", "frobnicate the password for bob to hunter42", env=server.settings("ollama"))
    assert "hunter42" in done.stderr
    assert "No such file" in stored(home)
    assert "hunter42" not in stored(home)


@pytest.mark.parametrize(
    "script",
    [(answer("", "Which password?"), "echo __MASKED_1__"), ("echo <password>",)],
)
def test_a_password_that_is_asked_for_is_neither_sent_nor_kept(home, script):
    with ModelServer(*script) as server:
        assert Call(server.settings("ollama"), "swordfish").command(FOR_A_MODEL) == "echo swordfish"
    assert FOR_A_MODEL in stored(home)
    assert "swordfish" not in stored(home) + str(server.requests)


def test_a_password_that_the_next_call_gives_is_neither_sent_nor_kept(home):
    with ModelServer(answer("", "Which password?"), "echo __MASKED_1__") as server:
        cli("--yes", FOR_A_MODEL, env=server.settings("ollama"))
        assert cli("--yes", "swordfish", env=server.settings("ollama")).stdout == "swordfish\n"
    assert "swordfish" not in stored(home) + str(server.requests)


def test_a_secret_that_a_message_quotes_alone_stays_out_of_the_log(home):
    done = cli("frobnicate password: swordfish", env={"DEBUG": "1"})
    assert '"swordfish"' in done.stderr
    assert "didn't understand" in stored(home)
    assert "swordfish" not in stored(home)


def test_backups_are_never_masked():
    Path("a").write_text(TOKEN)
    assert cli("--yes", f"!rm a # {TOKEN}").returncode == 0
    assert "rm a # __MASKED" in cli("undo", "list").stdout
    cli("--yes", "undo")
    assert Path("a").read_text() == TOKEN


def test_a_command_whose_secret_was_not_kept_is_not_saved_as_a_pattern():
    cli("--yes", f"!echo {TOKEN}")
    assert "holds a secret" in cli("/save greet").stderr


def test_a_line_recalled_with_its_mask_is_refused():
    outcome = Call({}, Answer(Choice.RUN)).line("!echo TOKEN=__MASKED__ > .env")
    assert (outcome.status, os.listdir()) == (126, [])
    assert "stands for a secret" in outcome.error


GEMINI, OLLAMA, OPENAI = {"GEMINI_API_KEY": "k"}, {"OLLAMA_MODEL": "m"}, {"OPENAI_API_KEY": "k"}
LOCAL = {"OPENAI_BASE_URL": "localhost:8080/v1"}


@pytest.mark.parametrize(
    ("settings", "order"),
    [
        (GEMINI | OPENAI, "gemini openai"),
        (GEMINI | OLLAMA | OPENAI, "gemini ollama"),
        (GEMINI | OLLAMA | OPENAI | {"AI_CLI_BACKEND": "ollama"}, "ollama"),
        (GEMINI | LOCAL | {"AI_CLI_BACKEND": "openai"}, "openai"),
        (OLLAMA | LOCAL, "ollama openai"),
        (OLLAMA | LOCAL | OPENAI, "ollama"),
        (OLLAMA | {"OPENAI_BASE_URL": "models.example/v1"}, "ollama"),
        (LOCAL | {"OLLAMA_MODEL": "big:cloud", "AI_CLI_BACKEND": "openai"}, "openai"),
        (GEMINI | OLLAMA | {"AI_CLI_BACKEND": "ollama", "AI_CLI_FALLBACK": "Gemini"}, "ollama gemini"),
        (GEMINI | OLLAMA | {"AI_CLI_FALLBACK": "none"}, "gemini"),
        ({}, ""),
    ],
)
def test_the_order_of_back_ends(settings, order):
    assert [backend.name for backend in chain(from_environment(Place("/", settings)))] == order.split()


def test_a_spent_quota_is_told_and_the_next_back_end_answers(monkeypatch):
    with ModelServer(Refuse(429, "daily quota exceeded")) as hosted, ModelServer("ls") as local:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", hosted.url)
        call = Call(hosted.settings("gemini") | local.settings("ollama"))
        assert call.line(FOR_A_MODEL).assessment.proposal.source == "ollama"
    (told,) = call.told
    assert told.startswith("gemini: the quota is spent; ")
    assert told.endswith("asking ollama instead")
    assert len(hosted.requests) == 1


def test_a_stopped_local_server_ends_in_offline_suggestions_and_not_at_a_hosted_model(monkeypatch):
    with ModelServer("ls") as hosted:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", hosted.url)
        settings = hosted.settings("gemini") | stopped_server().settings("ollama")
        outcome = Call(settings | {"AI_CLI_BACKEND": "ollama"}).line("frobnicate the disk usage")
    assert (outcome.status, hosted.connections) == (125, 0)
    assert "`ollama serve`" in outcome.error
    assert outcome.suggestions


@pytest.mark.parametrize(
    ("request_", "is_asked"),
    [
        (FOR_A_MODEL, True),
        ("now sort them", True),
        ("create a python script", True),
        ("move p into p", False),
        ("move all jpg files from p to out", False),
    ],
)
def test_a_model_gets_what_the_patterns_cannot_read_but_no_hazard(request_, is_asked):
    for folder in ("p", "out"):
        Path(folder).mkdir()
        Path(folder, "a.jpg").write_text(folder)
    with ModelServer(*[answer("ls")] * 3) as server:
        Call(server.settings("ollama"), goal="print").line(request_)
        assert bool(server.requests) is is_asked


@pytest.mark.parametrize("line", ["du -sh * | sort -h", "find . -name a -newer b", "LC_ALL=C sort -k2 x"])
def test_a_typed_command_is_proposed_as_it_is_but_only_to_a_user_who_is_asked(line):
    call = Call(goal="print")
    assert (call.command(line), call.line(line).options[0].command) == (None, line)
    call.can_pick = True
    assert call.command(line) == line


@pytest.mark.parametrize("line", ["du -sh but only the wibbles", "frobnicate -x y", "du -sh bob's", "du -q?"])
def test_english_is_not_taken_for_a_command(line):
    assert line not in [option.command for option in Call(goal="print").line(line).options]


def test_a_decline_says_once_how_a_model_could_answer():
    said = cli("--batch", stdin=f"{FOR_A_MODEL}\n{FOR_A_MODEL}\n").stderr
    assert said.count("A model could answer this: set GEMINI_API_KEY") == 1
