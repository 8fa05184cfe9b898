"""Picks and their values. The options are given here, since the search has tests of its own."""

import os
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from model_server import stopped_server
from prompt_toolkit.document import Document

from ai_cli.config import from_environment
from ai_cli.core.records import Blank, NoAnswer, Option, Origin, Place, Proposal
from ai_cli.pipeline.session import Options, Session
from ai_cli.storage.history import History
from ai_cli.translation import mapper
from ai_cli.ui.completion import ValueCompleter
from ai_cli.ui.console import Console
from ai_cli.ui.dispatcher import Dispatcher

REQUEST = "do the usual"
FILE = Blank("file", "file", "", "file", "zq1x.txt")
PATH = Blank("path", "path", "", "paths", "zq2x.txt")
FOLDER = Blank("folder", "folder", "", "folder", "zq3x")
SIZE = Blank("size", "size", "", "size", "43MB")
TEXT = Blank("text", "text", "", "text", "zq5x")
ARCHIVE = Blank("archive", "new file", "", "newfile", "zq6x.zip")


class User:
    """Gives these replies in turn, and then declines."""

    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def ask(self, question, *_):
        self.asked.append(question)
        return self.replies.pop(0) if self.replies else None

    ask_key = ask_value = ask


@pytest.fixture
def offer(monkeypatch):
    """Makes the request's only option stand for these words and blanks."""

    def offer(*parts, command="shown", unread=(), phrase=REQUEST):
        missing = tuple(part for part in parts if isinstance(part, Blank))
        option = Option(Proposal(command, "pattern"), missing, unread, Origin(parts, "", "", phrase))
        declined = NoAnswer("Unknown.", ("list files",), code="not-understood", options=(option,))
        translate = mapper.translate
        monkeypatch.setattr(
            mapper, "translate", lambda line, *rest: declined if line == REQUEST else translate(line, *rest)
        )

    return offer


def handle(user, line=REQUEST, settings=(), **options):
    place = Place(os.getcwd(), {**os.environ, "AI_CLI_REHEARSE": "off", **dict(settings)})
    session = Session(from_environment(place), place, Options(**{"picks": True} | options))
    return Dispatcher(Console(user), session).handle(line)


def printed(capsys, *replies):
    handle(User("1", *replies), goal="print", is_bare=True)
    return capsys.readouterr()


def test_unless_someone_can_pick_the_choices_are_only_shown(offer, capsys):
    offer("delete", PATH, command="rm <path>", unread=("\x1b[2J", "usual"))
    assert handle(user := User("1"), picks=False) == 125
    assert not user.asked
    shown = "ai-cli: Unknown.\nThe nearest command is:\n  1. rm <path>\n"
    shown += '     missing: path   unread: "\\x1b[2J", "usual"\n'
    out, err = capsys.readouterr()
    assert (out, err[: len(shown)], "list files" in err) == ("", shown, False)


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("my file", "rm 'my file'"),
        ('"my file"', "rm 'my file'"),
        ("my\\ file ", "rm 'my file'"),
        ("it's", "rm 'it'\\''s'"),
        ("-rf", "rm ./-rf"),
        ("$(id)", "rm '$(id)'"),
        ("a\\nb", "rm $'a\\x0ab'"),
        ("*.txt", "rm ./*.txt"),
        ("a.txt 'my file'", "rm a.txt 'my file'"),
        ("~/a b", "rm ~/'a b'"),
        ("a.txt and delete my file", "rm 'a.txt and delete my file'"),
    ],
)
def test_a_path_arrives_as_it_was_meant(offer, capsys, typed, command):
    for name in ("a.txt", "my file", "it's", "-rf", "$(id)", "a\nb"):
        Path(name).touch()
    offer("delete", PATH)
    assert printed(capsys, typed).out == f"{command}\n"


def test_a_value_that_does_not_fit_is_asked_again_before_the_next(offer, capsys):
    offer("find files larger than", SIZE, "containing", TEXT)
    out, err = printed(capsys, "big", "1MB and delete a.txt", "5MB", "' \" \u00bb x", "$(id)")
    assert (err.count("That is not a size. Try 100MB."), err.count("That can't be the text")) == (2, 1)
    assert {"+5M", "'$(id)'"} <= set(out.split())


@pytest.mark.parametrize(("typed", "command"), [("5", "sleep 5"), ("9 seconds", "sleep 9")])
def test_a_bare_number_has_the_unit_that_was_asked_for(offer, capsys, typed, command):
    offer("sleep for", Blank("seconds", "duration", "", "duration", "10 minutes"))
    assert printed(capsys, typed).out == f"{command}\n"


@pytest.mark.parametrize("reply", ["", None])
def test_backing_out_of_a_value_picks_nothing(offer, capsys, reply):
    offer("delete", PATH)
    assert handle(User("1", reply)) == 125
    assert "nothing was picked\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("parts", "labels"),
    [
        (("count the lines of", FILE), ["file [a.txt]: "]),
        (("unzip", FILE._replace(sample="zq1x.zip")), ["file [b.zip]: "]),
        (("list the files in", FOLDER), ["folder [.]: "]),
        (("create the archive", ARCHIVE, "of", PATH), ["path: ", "archive [b-2.zip]: "]),
        (("delete", FILE), ["file: "]),
        (("empty the file", FILE), ["file: "]),
        (("move", FILE, "to b"), ["file: "]),
        (("delete the txt files in", FOLDER), ["folder: "]),
    ],
)
def test_a_default_is_never_what_would_be_lost(offer, parts, labels):
    Path("a.txt").write_text("a\n")
    Path("b").mkdir()
    if "zip" in str(parts):
        ZipFile("b.zip", "w").close()
    offer(*parts)
    handle(user := User("1", *["b"] * (len(labels) - 1)))
    assert user.asked[1:] == labels


def test_a_pick_takes_a_further_question_the_gate_the_history_and_undo(offer, capsys):
    for name in ("a.txt", "b.txt"):
        Path(name).write_text(name)
    offer("copy", FILE, "to b.txt", unread=("usual",))
    assert handle(User("1", "a.txt", "2", "y")) == 0
    assert 'note: it leaves words of your request unread: "usual"' in capsys.readouterr().err
    assert Path("b.txt").read_text() == "a.txt"
    assert History(9, pytest.fail).items()[-1][2:4] == (REQUEST, "cp -f a.txt b.txt")
    handle(User("1", "y"), "undo")
    assert Path("b.txt").read_text() == "b.txt"


def test_a_pick_can_be_revised_and_followed_up(offer, capsys):
    offer("find files larger than", SIZE, unread=("usual",))
    handle(User("1", "5MB", "r", "older than 6m", "2"))
    revised = capsys.readouterr().err.partition("2. ")[2].split("\n", 2)[2]
    assert revised.startswith("find . -type f -size +5M -mtime +183\n")
    assert 'unread: "usual"' in revised
    handle(User("1"), "only the pdfs", goal="print", is_bare=True)
    assert {"'*.pdf'", "+5M"} <= set(capsys.readouterr().out.split())


def test_a_critical_value_is_warned_of_although_the_request_does_not_show_it(offer, capsys):
    offer("run", Blank("command", "text", "", "command", "zq1x"), "on all txt files")
    Path("a.txt").touch()
    out, err = printed(capsys, "shred /dev/sda")
    assert ("shred" in out, "risk: critical" in err) == (True, True)


def test_the_choices_remain_when_the_model_fails(offer, capsys):
    offer("list files", command="ls")
    handle(User("1"), settings=stopped_server().settings("ollama"), goal="print", is_bare=True)
    out, err = capsys.readouterr()
    assert (out, "offline: Unknown.\nThe nearest" in err) == ("ls\n", True)


def test_a_phrase_with_a_secret_is_not_kept(offer, capsys, home):
    offer("list files", command="ls", phrase="list with token ghp_" + "a1" * 18)
    handle(User("k", "1"))
    assert "not kept: the request holds a secret" in capsys.readouterr().err
    assert not list(home.rglob("saved.toml"))


def test_tab_goes_by_name_and_kind(home, monkeypatch):
    subprocess.run(
        "git init -qb main; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty; git tag v1;"
        "git remote add up ../x; mkdir docs ~/.ssh ~/bin; touch a.zip b.txt;"
        "echo 'Host db1 *' > ~/.ssh/config;"
        "printf '#!/bin/sh\\necho web' > ~/bin/docker;"
        "printf '#!/bin/sh\\necho cron.service on' > ~/bin/systemctl;"
        "chmod +x ~/bin/*",
        shell=True,
        check=True,
    )
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")

    def offered(name, kind="name", slot_type="", ending="", typed=""):
        completer = ValueCompleter(Blank(name, kind, "", slot_type), ending, Place.here())
        return [each.text for each in completer.get_completions(Document(typed), None)]

    assert offered("archive", "file", ending=".zip") == ["a.zip", "docs/"]
    assert offered("archive", "file", ending=".zip", typed="b") == ["b.txt"]
    assert offered("to", "folder") == ["docs/"]
    assert offered("name", slot_type="types:git.ref") == ["main", "v1"]
    named = {"branch": ["main"], "tag": ["v1"], "remote": ["up"], "container": ["web"], "service": ["cron"]}
    assert {name: offered(name) for name in named} == named
    assert (offered("host", typed="db"), offered("user", typed="roo")) == (["db1"], ["root"])
