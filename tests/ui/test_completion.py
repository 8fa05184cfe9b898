import socket
from threading import Lock

import pytest
from fixing import make
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from scratch import shell

from ai_cli.config import Settings
from ai_cli.core.records import Place
from ai_cli.pipeline.session import Options, Session
from ai_cli.ui.completion import LineCompleter


def offers(line, earlier=()):
    completer = LineCompleter(Session(Settings({}), Place.here(), Options()), Lock(), lambda: earlier)
    return [each.text for each in completer.get_completions(Document(line), CompleteEvent())]


@pytest.fixture(autouse=True)
def files():
    make("logs/", "late.txt", "my file.txt")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("find files larger than ", ["100KB", "1MB", "10MB", "100MB", "1GB"]),
        ("delete videos bigger than 10", ["100KB", "10MB", "100MB"]),
        ("delete logs older than 7", ["7 days"]),
        ("set the permissions of late.txt to 7", ["755", "700"]),
        ("find files owned by roo", ["root"]),
        ("find files larg", ["larger"]),
        ("go to l", ["logs/"]),
        ("delete l", ["late.txt", "logs/"]),
        ("frobnicate the widgets in my", ['"my file.txt"']),
        ("!cat my", ["'my file.txt'"]),
        ("!ls | mkfif", ["mkfifo"]),
        ("/theme l", ["light"]),
    ],
)
def test_what_comes_next(line, wanted):
    assert offers(line)[: len(wanted) + ("larg" not in line)] == wanted


def test_ports_are_those_that_listen():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
        assert port in offers("kill process on port ")
    assert port not in offers("kill process on port ")


def test_branches_are_the_repositorys():
    shell("git init -qb trunk; git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m 1")
    assert offers("switch to branch ") == ["trunk"]


def test_earlier_lines_come_first_and_the_newest_before_the_rest():
    assert offers("fro", ["frobnicate one", "other", "frobnicate two"]) == [
        "frobnicate two",
        "frobnicate one",
    ]


def test_a_list_that_is_cut_short_fills_nothing_in():
    make(*(f"x1-{number}" for number in range(120)), "x2")
    found = offers("delete x")
    assert (len(found), found[-1]) == (100, "x")
