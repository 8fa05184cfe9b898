"""Scores the offline translator on requests about tables and logs, by running its answers on copies."""

import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from rounds import options_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from table_outcomes import judge, tasks_of


def score(folder, options):
    tasks, verdicts = tasks_of(folder), Counter()
    for number, task in enumerate(tasks, 1):
        verdict, command, difference = judge(task, folder / "files")
        verdicts[verdict] += 1
        if command and options.accept and (verdict == "right" or number in options.read):
            task["accepted"] = command
        elif verdict != "right" and not options.quiet:
            print(f"{number} {verdict}: {task['request']}\n    {command or ''} {difference}")
    if options.accept:
        lines = (json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)
        (folder / "requests.jsonl").write_text("".join(lines))
    return verdicts


def main():
    options = options_of(__doc__, "folders, as in tests/translation/table_rounds")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AI_CLI_HOME"] = scratch
        for folder in options.rounds:
            print(folder.name, dict(score(folder, options).most_common()))


if __name__ == "__main__":
    main()
