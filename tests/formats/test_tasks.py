"""Picks that were kept as phrases. One test has it all, since a user's patterns take seconds to compile."""

import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from driving import cli

from ai_cli.config import from_environment
from ai_cli.core.records import NoAnswer, Option, Origin, Proposal
from ai_cli.pipeline.session import Options, Session
from ai_cli.translation.mapper import translate
from ai_cli.ui.choices.picking import pick
from ai_cli.ui.console import Console


class Keys(list):
    def ask_key(self, question, keys):
        assert self[0] in keys
        return self.pop(0)


@pytest.mark.usefixtures("few_patterns")
def test_a_released_task_keeps_working_beside_one_that_is_kept_now(home, place):
    shutil.copytree(Path(__file__).with_name("tasks-1"), home / "ai-cli/patterns")
    (home / "ai-cli/patterns/own.toml").write_text(
        'format = 1\n[[pattern]]\nid = "own"\nsay = "frobnicate widget {name:name}"\n'
        'explain = "Runs the tool"\nposix = "frob {name}"\n'
        '[[task]]\nabout = "peep at , my.cnf style"\nrequest = "count the lines of {file:file}"\n'
    )
    origin = Origin(("unzip a.zip",), "", "unzip {archive:file}", "crack")
    question = NoAnswer("Unknown.", options=(Option(Proposal("unzip -n a.zip", "pattern"), origin=origin),))
    assert pick(question, Console(Keys("k1")), Session(from_environment(place), place, Options()))
    assert cli("patterns", "check").returncode == 0
    Path("b.txt").write_text("b\n")
    ZipFile("b.zip", "w").close()
    lines = cli("--batch", "--print", stdin="size up b.txt\ncrack b.zip\n").stdout
    assert lines == "wc -l < b.txt\nunzip -n b.zip\n"
    assert translate("peep at b.txt, my.cnf style", place).command == "wc -l < b.txt"
    assert translate("widget foo frobnicate", place).options[0].command == "frob foo"
