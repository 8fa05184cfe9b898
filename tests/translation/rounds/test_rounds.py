"""Rounds of model-written requests keep the answers that were judged right.

After a change that alters one, judge and store it with `benchmarks/rounds.py`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("rounds")
    project = scratch / "project"
    project.mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
    subprocess.run(["bash", HERE / "project.sh"], cwd=project, env=env, check=True)
    place = Place(str(project), {"HOME": str(scratch / "home")})
    programs = (HERE / "programs.txt").read_text().split()
    return Environment(place, "gnu", is_root=False, programs=programs, today="2026-01-15")


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("*.jsonl")))
def test_each_request_keeps_its_accepted_answer(name, env, monkeypatch):
    monkeypatch.setitem(sys.modules, "en_core_web_sm", None)
    tasks = [json.loads(line) for line in (HERE / name).read_text().splitlines()]
    answers = {task["request"]: answer(task["request"], loading.load(), env)[0] for task in tasks}
    commands = {request: getattr(result, "command", None) for request, result in answers.items()}
    assert commands == {task["request"]: task["accepted"] for task in tasks}


def test_no_added_word_is_dropped(env, monkeypatch):
    monkeypatch.setitem(sys.modules, "en_core_web_sm", None)
    tasks = [
        json.loads(line) for path in sorted(HERE.glob("r*.jsonl")) for line in path.read_text().splitlines()
    ]
    dropped = []
    for number, task in enumerate(tasks[::3]):
        words = task["request"].split()
        added = ("zorbly", "not", "except")[number % 3]
        words.insert(number % (len(words) + 1), added)
        command = getattr(answer(" ".join(words), loading.load(), env)[0], "command", None)
        if command and command == task["accepted"]:
            dropped.append(" ".join(words))
    assert dropped == []
