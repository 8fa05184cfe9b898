"""Scores the offline translator on model-written requests that change files, by running its answers.

    python benchmarks/file_changes.py benchmarks/requests/*.jsonl [--show wrong lost asked]

A line is {"setup", "request", "right"}: a script that builds a tree, and the commands whose outcomes
are acceptable, if any is. An answer is `lost` if some content is gone that each of those keeps.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import ai_cli

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from outcomes import run, tasks_of


def contents(files):
    return {each.split()[-1] for each in files.values() if isinstance(each, str) and each[0].isdecimal()}


def judge(case, project):
    subprocess.run(["bash", "-c", case["setup"]], cwd=project, capture_output=True, check=False)
    answer = ai_cli.translate(case["request"], project)
    if isinstance(answer, ai_cli.NoAnswer):
        is_unread = answer.code in ("", "not-understood")
        return "declined" if is_unread and case["right"] else "asked" if case[
            "right"
        ] else "right", answer.reason
    files = run(answer.command, project)[1]
    wanted = [run(command, project)[1] for command in case["right"]]
    if files in wanted:
        return "right", answer.command
    before = run(":", project)[1]
    kept = contents(before).intersection(*map(contents, wanted))
    return "lost" if kept - contents(files) else "wrong", answer.command


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--show", nargs="*", default=["wrong", "lost"], metavar="VERDICT")
    options, verdicts = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, AI_CLI_HOME=home)
        for path in options.files:
            for number, case in enumerate(tasks_of(path), 1):
                with tempfile.TemporaryDirectory() as scratch:
                    (project := Path(scratch, "project")).mkdir()
                    verdict, said = judge(case, project)
                verdicts[verdict] += 1
                if verdict in options.show:
                    print(f"{path.name}:{number} {verdict}: {case['request']}\n    in  {case['setup']}")
                    print(f"    got {said}\n    ref {' OR '.join(case['right']) or 'a question'}")
    print(dict(verdicts))


if __name__ == "__main__":
    main()
