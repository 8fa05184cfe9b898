"""Drives the agent with model-written turns: in this process, or as a recording for the program."""

import json
import os
import shlex
import sys
from pathlib import Path

from ai_cli import config
from ai_cli.core.records import Place, Risk
from ai_cli.pipeline.session import AgentOptions, Options, Session
from ai_cli.ui.agent.controller import controller_of
from ai_cli.ui.console import Console
from ai_cli.ui.dispatcher import Dispatcher

PYTHON = shlex.quote(sys.executable)
CALCULATOR = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return add(a, a)\n"
CALCULATOR_TESTS = """import unittest

from calc import double


class Doubling(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(4), 8)
"""


def call(tool, /, **arguments):
    return {"calls": [{"name": tool, "arguments": arguments}]}


def run(command, **more):
    return call("run_shell", command=command, **more)


def script(text):
    """The gate can't read a script, so only the sandbox stands in its way."""
    Path("script.sh").write_text(text)
    return run("bash script.sh")


def recording(*turns, task="the task"):
    """A string is a reply in words. Returns the file, which is outside the working folder."""
    path = Path(os.environ["HOME"], f"recording-{os.urandom(4).hex()}.jsonl")
    lines = [{"format": 1, "task": task}, *({"text": t} if isinstance(t, str) else t for t in turns)]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return str(path)


def make_calculator(folder):
    (folder / "calc.py").write_text(CALCULATOR)
    (folder / "test_calc.py").write_text(CALCULATOR_TESTS)


def set_settings(text):
    folder = Path(os.environ["AI_CLI_HOME"], "agent")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "settings.toml").write_text(text)


class User:
    def __init__(self, replies):
        self.replies, self.questions = list(replies), []

    def ask(self, question):
        self.questions.append(question)
        reply = self.replies.pop(0)
        return reply() if callable(reply) else reply

    def edit(self, label, text):
        return self.ask(label)


class Sitting:
    """One session of ai-cli. With `replies` it has a terminal; with `approves`, `--yes`."""

    def __init__(self, *turns, approves=Risk.HIGH, replies=None, goal="run", undo=True, **flags):
        self.user = None if replies is None else User(replies)
        place = Place.here()
        agent = AgentOptions(approves or Risk.MEDIUM, replay=recording(*turns) if turns else None, **flags)
        options = Options(goal, approves=approves, undo=undo, lasting=True, agent=agent)
        self.session = Session(config.load(place, lambda _: False, print), place, options)
        self.console = Console(self.user)
        self.lines = Dispatcher(self.console, self.session, owns_input=True)
        self.status = None

    def enter(self, *lines):
        for line in lines:
            self.status = self.lines.handle(line)
        return self

    @property
    def agent(self):
        return controller_of(self.console, self.session, True).agent

    @property
    def results(self):
        return [turn for turn in self.agent.conversation.turns if turn.role == "tool"]

    @property
    def texts(self):
        return [result.text for result in self.results]


def task(*turns, **options):
    return Sitting(*turns, "Done.", **options).enter("/agent the task")


def result_of(turn, **options):
    (result,) = task(turn, **options).results
    return result
