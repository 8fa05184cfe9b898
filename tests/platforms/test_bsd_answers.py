"""Answers on a Mac and on FreeBSD, as text: no such system runs them here."""

import sys
from pathlib import Path

import pytest

from ai_cli.core.records import NoAnswer
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.render import commands
from ai_cli.translation.mapper.translator import answer

PROGRAMS = {"darwin": ("brew", "launchctl", "shasum"), "freebsd14": ("service",)}


@pytest.fixture
def ask(place, monkeypatch):
    library = loading.load()
    Path("a.py").write_text("# x = 1\n")

    def command(request, platform="darwin"):
        monkeypatch.setattr(sys, "platform", platform)
        result = answer(request, library, Environment(place, "bsd", False, PROGRAMS[platform]))[0]
        return None if isinstance(result, NoAnswer) else result.command

    return command


@pytest.mark.parametrize(
    ("request_", "part"),
    [
        ("how many days ago was 2020-03-01", """-f %FT%T "$(date +%F)"T00:00:00 +%s"""),
        ("rename variable x to y in a.py", "'s/[[:<:]]x[[:>:]]/y/g'"),
        ("uncomment line 1 in a.py", r"'1s/^# \{0,1\}//'"),
        ("convert a.py to unix line endings", r"$'s/\x0d$//'"),
        (r"replace 'a\<b\w' with c in a.py", r"'s/a\\<b\\w/c/g'"),
        ("insert 'y = 2' after line 1 in a.py", r"$'1s/$/\\\x0ay = 2/'"),
        ("sha256 of a.py", "shasum -a 256 a.py"),
        ("print the integers from 1 to 5 separated by commas", "seq 1 5 | awk -v s=, "),
        ("restart nginx", "brew services restart nginx"),
        ("is apache running", "brew services info httpd"),
        ("restart ssh", "sudo launchctl kickstart -k system/com.openssh.sshd"),
    ],
)
def test_a_mac_gets_its_own_form(ask, request_, part):
    assert part in ask(request_)


@pytest.mark.parametrize(
    "request_",
    [
        "capitalize each word in a.py",
        "replace the first x with y in a.py",
        "reload redis",
        "restart containerd",
        "clear the apt cache",
    ],
)
def test_what_a_mac_cannot_run_gets_no_answer(ask, request_):
    assert ask(request_) is None


def test_freebsd_keeps_its_service_command(ask):
    assert ask("restart cron", "freebsd14") == "sudo service cron restart"
    assert ask("start nginx at boot", "freebsd14") == "sudo service nginx enable"


def test_no_default_that_the_shell_must_expand_stands_in_single_quotes():
    quoted = [
        (pattern.id, piece.slot)
        for pattern in loading.load().patterns()
        if (expanding := {slot for slot, text in pattern.defaults.items() if "$(" in str(text)})
        for way in pattern.ways
        for form in way.commands.keys() - {"pwsh"}
        for state, piece in commands._pieces(way.commands[form], expanding)
        if state == "'" and isinstance(piece, commands.Hole)
    ]
    assert not quoted
