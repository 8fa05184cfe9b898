"""The last output and the files' shapes on their way to a model, and the consent that a hosted one needs."""

import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from model_server import MODEL, ModelServer, Refuse, answer
from stand_ins import fold_names

from ai_cli.config import from_environment
from ai_cli.core.records import Place, Risk
from ai_cli.pipeline.follow_ups import is_about_output
from ai_cli.pipeline.session import Options, Session
from ai_cli.shell.hooks import Hook
from ai_cli.storage import last_run
from ai_cli.ui.console import Console
from ai_cli.ui.dispatcher import Dispatcher

ABOUT_A_FILE, CELL = "frobnicate a.csv", "Bergen"
YES = Options(approves=Risk.HIGH)


class User:
    """One session, at a terminal if there are `replies`."""

    def __init__(self, settings, *replies, options=None, hook=None):
        self.replies, self.asked = list(replies), []
        place = Place(os.getcwd(), os.environ | {"AI_CLI_REHEARSE": "off"} | settings)
        self.session = Session(from_environment(place), place, options or Options(), hook)
        self.handle = Dispatcher(Console(self if replies else None), self.session, owns_input=True).handle

    def ask(self, question):
        self.asked.append(question)
        return self.replies.pop(0)


@pytest.fixture(scope="module")
def listening():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(listening, work, capfd):
    listening.script, listening.requests, listening.remote = [answer("", f"It is {CELL}.")], [], []
    (work / "a.csv").write_text(f"city,n\n{CELL},1\n")
    return listening


@pytest.fixture
def local(server):
    return server.settings("ollama")


@pytest.fixture
def hosted(server):
    server.remote = [MODEL]  # only the server can tell that it passes this one on
    return server.settings("ollama")


def sends(server, user, line=ABOUT_A_FILE, text=CELL):
    count = len(server.requests)
    user.handle(line)
    assert len(server.requests) > count
    return any(text in request.text for request in server.requests[count:])


def stored(home):
    files = filter(Path.is_file, (home / "ai-cli").rglob("*"))
    return b"".join(map(Path.read_bytes, files)).decode(errors="replace")


@pytest.mark.parametrize(
    ("lines", "is_about"),
    [
        (
            "Why did that fail?|what does that error mean|which of those is the largest|delete the second one"
            "|what went wrong|ok, explain the output|kill that process|why didn't it work|sum those|why"
            "|sort the results by size|what was the exit code|delete the biggest|how do I fix it",
            True,
        ),
        (
            "find the logs and delete those over 1MB|show the first line of a.txt|show the last commit"
            "|show the error log|save the output of ls to a.txt|what time is it|delete these files: a b"
            "|show the errors in a.log|list pdfs except those|which of these is bigger, a or b",
            False,
        ),
    ],
)
def test_which_requests_are_surely_about_output(lines, is_about):
    assert [line for line in lines.split("|") if is_about_output(line, surely=True) != is_about] == []


def test_a_later_call_shows_a_model_the_output_and_stores_no_words_about_it(server, local, home):
    User(local, options=YES).handle("!cat a.csv nope")
    assert sends(server, User(local), "which of those files is the newest", f"{CELL},1\ncat: nope: No such")
    assert "$ cat a.csv nope" in server.requests[-1].text
    assert "failed with status 1)\n</output>" in server.requests[-1].text
    assert sends(server, User(local), "and in other words")
    assert not sends(server, User(local), "frobnicate the wibbles")
    assert [path.stat().st_mode & 0o777 for path in (home / "ai-cli/output").iterdir()] == [0o600]
    User(local).handle("/clear")
    assert CELL not in stored(home)
    assert not (home / "ai-cli/failure.json").exists()


def test_a_command_may_act_on_a_file_that_only_the_output_names(server, local, work):
    (work / "b.txt").touch()
    User(local, options=YES).handle("!ls")
    server.script = [answer("rm b.txt")]
    assert User(local, options=YES).handle("delete the second one") == 0
    assert os.listdir(work) == ["a.csv"]


def test_offline_no_pattern_answers_for_the_output_and_the_older_output_is_gone(local, home, capfd):
    User(local, options=YES).handle("!cat a.csv")
    User({}, options=YES).handle("!ls")
    assert CELL not in stored(home)
    assert User({}, options=YES).handle("which of those files is the newest") == 125
    assert "Only a model can read" in capfd.readouterr().err


@pytest.mark.parametrize("way", ["history", "hidden"])
def test_without_records_the_output_lasts_for_the_session(way, server, local, home):
    hook = Hook("bash", "", "", None, None, "", is_hidden=True) if way == "hidden" else None
    user = User(
        local | ({} if hook else {"HISTORY_SIZE": "0"}), options=YES._replace(lasting=True), hook=hook
    )
    user.handle("!cat a.csv")
    assert sends(server, user, "explain that")
    assert CELL not in stored(home)


def test_output_is_kept_by_its_ends_masked_and_never_from_a_secret_file(local, work):
    (work / "users.csv").write_text("name,password\n" + "".join(f"u{n},swordfish\n" for n in range(9000)))
    (work / ".env").write_text("COLOUR=mauve\n")
    user = User(local, options=YES)
    user.handle("!cat users.csv")
    output = last_run.kept(str(work), "").output
    assert output.startswith("name,password\nu0,__MASKED__\n")
    assert output.endswith("\nu8999,__MASKED__")
    assert (output.count("\n[...]\n"), len(output) < 9000) == (1, True)
    user.handle("!cat .env")
    assert last_run.kept(str(work), "")[:4] == ("cat .env", 0, "", False)


def test_a_hooked_shell_has_its_own_last_command(server, local, monkeypatch):
    def in_shell(last, status, **more):
        return User(local, hook=Hook("bash", "", last, status, None, "", id="1"), **more)

    in_shell("", None, options=YES).handle("!cat a.csv")
    monkeypatch.chdir("..")
    assert sends(server, in_shell("cd ..", 0), "explain that", f"{CELL},1\n(succeeded; it ran in")
    own = "$ make\n(failed with status 2; its output is not known)"
    assert sends(server, in_shell("make", 2), "why did that fail", own)


@pytest.mark.parametrize(("reply", "is_sent"), [("y", True), ("", False)])
def test_a_hosted_model_gets_content_only_after_a_yes_which_is_not_kept(reply, is_sent, server, hosted):
    User(hosted, options=YES).handle("!cat a.csv")
    user = User(hosted, "what?", reply, "n")
    assert sends(server, user, "which of those rows match a.csv") == is_sent
    whom = f"ollama at 127.0.0.1:{server.server_port}"
    assert f"Send {whom} the first lines of a.csv and 2 lines that `cat a.csv` printed" in user.asked[0]
    assert not sends(server, user, text="city")


@pytest.mark.parametrize("options", [None, YES, Options("print"), Options("dry-run"), Options(as_json=True)])
def test_where_nothing_may_be_asked_only_the_setting_lets_content_go(options, server, hosted, capfd):
    user = User(hosted, *["y"] * bool(options), options=options)
    assert (sends(server, user, text="city"), user.asked) == (False, [])
    assert "the first lines of a.csv; to allow that" in capfd.readouterr().err
    assert sends(server, User(hosted | {"AI_CLI_SEND_CONTENT": "always"}, options=options))


def test_a_faulty_address_is_reported_as_one(server, capfd):
    assert User({"OPENAI_BASE_URL": "http://[box"}).handle(ABOUT_A_FILE) == 125
    assert "OPENAI_BASE_URL is not a web address" in capfd.readouterr().err


def test_always_holds_for_one_server_and_for_the_files_in_one_folder(server, hosted, work, monkeypatch):
    assert sends(server, User(hosted, "a"))
    assert sends(server, User(hosted, options=YES))
    assert sorted(os.listdir(work)) == ["a.csv"]
    other = hosted | {"OLLAMA_API_URL": server.url.replace("127.0.0.1", "localhost")}
    assert not sends(server, User(other))
    (work.parent / "b.csv").write_text(f"city\n{CELL}\n")
    (work / "link.csv").symlink_to("../b.csv")
    assert not sends(server, User(hosted), "frobnicate link.csv")
    User(hosted).handle("/consent forget")
    assert not sends(server, User(hosted))


def test_never_holds_for_all_below_the_folder_from_anywhere(server, hosted, work, monkeypatch, capfd):
    assert not sends(server, User(hosted, "never"))
    monkeypatch.chdir("..")
    user = User(hosted | {"AI_CLI_SEND_CONTENT": "always"}, "y")
    assert (sends(server, user, "frobnicate work/a.csv"), user.asked) == (False, [])
    user.handle("/consent")
    assert f"{work}: never" in capfd.readouterr().out


def test_never_holds_under_any_spelling_of_the_folder(server, hosted, work, monkeypatch):
    assert not sends(server, User(hosted, "never"))
    monkeypatch.chdir("..")
    fold_names(monkeypatch, work.parent)
    always = hosted | {"AI_CLI_SEND_CONTENT": "always"}
    assert not sends(server, User(always), "frobnicate WORK/a.csv")
    User(hosted).handle("/consent forget Work")
    assert sends(server, User(always), "frobnicate WORK/a.csv")


def test_the_time_at_the_question_does_not_count_against_the_model(server, hosted, monkeypatch):
    user, clock, late = User(hosted, "y"), time.monotonic, SimpleNamespace(by=0)
    monkeypatch.setattr(
        "ai_cli.providers.connection.time", SimpleNamespace(monotonic=lambda: clock() + late.by)
    )
    user.ask = lambda _: setattr(late, "by", 3600) or "y"
    assert sends(server, user)


def test_a_fall_back_to_a_hosted_model_asks_and_passes_on_no_quotation(server, local, home):
    server.script = [answer("", f"Is it {CELL}?"), Refuse(500), answer("", "No idea.")]
    user = User(local | server.settings("openai") | {"AI_CLI_FALLBACK": "openai"}, "surely", "n")
    user.handle(ABOUT_A_FILE)
    assert [CELL in request.text for request in server.requests] == [True, True, False]
    assert user.asked[1].startswith("Send openai")
    assert CELL not in stored(home)


def test_context_shows_the_content_and_what_would_wait(server, capfd):
    User(server.settings("gemini")).handle(f"/context {ABOUT_A_FILE}")
    shown = capfd.readouterr()
    assert CELL in shown.out
    assert "sent to gemini only if you agree: the first lines of a.csv" in shown.err
    assert not server.requests
