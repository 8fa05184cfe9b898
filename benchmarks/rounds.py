"""Scores the offline translator on rounds of model-written requests about a scratch project.

    python benchmarks/rounds.py tests/translation/rounds/r01.jsonl [--accept [--read 7 12]]

A line is {"request", "reference", "check"}. Where `check` is `output` or `files`, the answer and the
reference are run on fresh copies of the project, with no network and all else read-only (Linux only).
Where it is `read`, nothing is run. A null reference must get no command.

What the runner can't call right is printed, to be judged by reading. `--accept` stores each right answer
as `accepted`. The tests hold the translator to those, by their outcome where they can be run.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ai_cli.core.records import Proposal
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.translator import answer

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from outcomes import STORED_DAY, environment, judge, make_project, tasks_of


def score(path, project, options):
    tasks, verdicts = tasks_of(path), Counter()
    env = environment(project, STORED_DAY)
    for number, task in enumerate(tasks, 1):
        result, _ = answer(task["request"], loading.load(), env)
        command = result.command if isinstance(result, Proposal) else None
        verdict, difference = judge(task, command, project)
        verdicts[verdict] += 1
        if command and options.accept and (verdict == "right" or number in options.read):
            task["accepted"] = command
        elif verdict != "right" and not options.quiet and (command or task.get("accepted")):
            print(f"{path.name}:{number} {verdict}: {task['request']}\n    ref {task['reference']}")
            print(f"    was {task.get('accepted')}")
            print(f"    got {command}  {difference}" if command else f"    {result.reason}")
    if options.accept:
        path.write_text("".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks))
    return verdicts


def options_of(description, rounds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rounds", type=Path, nargs="+", help=rounds)
    parser.add_argument("--accept", action="store_true", help="store the answers that are right")
    parser.add_argument("--read", type=int, nargs="+", default=[], metavar="LINE", help="right by reading")
    parser.add_argument("--quiet", action="store_true", help="only the totals")
    return parser.parse_args()


def main():
    options = options_of(__doc__.splitlines()[0], "files, as in tests/translation/rounds")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AI_CLI_HOME"] = scratch
        project = make_project(scratch)
        print(dict(sum((score(path, project, options) for path in options.rounds), Counter())))


if __name__ == "__main__":
    main()
