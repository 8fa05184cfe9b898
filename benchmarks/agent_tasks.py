"""Gives five small, model-written tasks to the agent with a real model, and checks each result and its undo.

    OPENAI_BASE_URL=localhost:8080/v1 python benchmarks/agent_tasks.py [--transcripts FOLDER]

The model is the one that the environment sets up. It works unasked, in a scratch folder, in the sandbox.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from measuring import AI_CLI

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scratch import picture

MOST_STEPS = "12"


class Task(NamedTuple):
    words: str
    files: dict[str, str]
    is_done: Callable[[dict[str, str], str], bool]  # is given the files and the model's last words


TASKS = {
    "write": Task(
        "create a .gitignore that ignores the build folder and all .log files",
        {"main.py": "print('hi')\n"},
        lambda files, _: "build" in (text := files.get(".gitignore", "")) and "*.log" in text,
    ),
    "setting": Task(
        "change the port in config.ini to 9090",
        {"config.ini": "[server]\nhost = localhost\nport = 8080\n"},
        lambda files, _: files.get("config.ini", "").strip() == "[server]\nhost = localhost\nport = 9090",
    ),
    "question": Task(
        "which file defines the function load_prices?",
        {"app.py": "from stock import load_prices\n", "stock.py": "def load_prices():\n    return {}\n"},
        lambda _, words: "stock.py" in words and len(words) < 400,
    ),
    "bug": Task(
        "the test in test_calc.py fails; fix the bug in calc.py",
        {
            "calc.py": "def add(a, b):\n    return a - b\n",
            "test_calc.py": "from calc import add\n\nassert add(2, 3) == 5\n",
        },
        lambda files, _: "return a + b" in files.get("calc.py", ""),
    ),
    "rename": Task(
        "rename the function greet to welcome in all the Python files",
        {
            "lib.py": "def greet(name):\n    return 'Hi ' + name\n",
            "main.py": "import lib\n\nlib.greet('A')\n",
        },
        lambda files, _: (
            "def welcome(" in files.get("lib.py", "") and "lib.welcome(" in files.get("main.py", "")
        ),
    ),
}


def attempt(task: Task, scratch: Path) -> tuple[str, str]:
    """A line on how it went, and what the agent printed."""
    work = scratch / "work"
    work.mkdir()
    for name, text in task.files.items():
        (work / name).write_text(text)
    before, start = picture(work), time.perf_counter()

    def call(*arguments: str) -> subprocess.CompletedProcess[str]:
        env = os.environ | {"HOME": str(scratch), "AI_CLI_HOME": str(scratch / "ai-cli")}
        return subprocess.run(
            [AI_CLI, *arguments], cwd=work, env=env, input="", capture_output=True, text=True
        )

    done = call("agent", "--yes", "--json", "--max-steps", MOST_STEPS, task.words)
    seconds, result = time.perf_counter() - start, json.loads(done.stdout)
    files = {path.name: path.read_text() for path in work.iterdir() if path.is_file()}
    verdict = "done" if task.is_done(files, result.get("answer") or "") else "not done"
    call("undo", "--yes")
    undo = "exact" if picture(work) == before else "NOT exact"
    return f"{verdict}; status {done.returncode}; {seconds:.0f} s; undo {undo}", done.stderr + done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--transcripts", type=Path)
    parser.add_argument("names", nargs="*", default=list(TASKS))
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            line, transcript = attempt(TASKS[name], Path(scratch))
        print(f"{name}: {line}", flush=True)
        if options.transcripts:
            (options.transcripts / f"{name}.txt").write_text(transcript)


if __name__ == "__main__":
    main()
