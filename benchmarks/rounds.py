"""Scores the offline translator on rounds of model-written requests about a scratch project.

    python benchmarks/rounds.py tests/translation/rounds/r01.jsonl [--accept [--except 7 12]]

A line is {"request", "reference", "check"}. Where `check` is `output` or `files`, the answer and the
reference are run on fresh copies of the project, with no network and all else read-only (Linux only).
Where it is `read`, nothing is run. A null reference must get no command.

What the runner can't call right is printed, to be judged by reading. `--accept` then stores each answer,
or null for a decline, as `accepted`: tests/translation/rounds holds the translator to those.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ai_cli.core.records import Place, Proposal
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

ROUNDS = Path(__file__).parent.parent / "tests/translation/rounds"
SECONDS = 20
STORED_DAY = "2026-01-15"  # what "this week" means in a stored answer
LARGEST_HASHED = 1 << 20
ASKS_ORDER = re.compile(r"(?i)\b(sort|order|revers|backwards|alphabet|first|rank|upside)")
# Arguments: the scratch folder, and the command.
SANDBOX = """set -e; mount --bind "$1" "$1"
findmnt -rno TARGET | grep -vxF "$1" | grep -v '^/\\(proc\\|sys\\|dev\\)' | xargs -n1 mount -o remount,bind,ro
cd "$1/project"; exec setpriv --bounding-set=-all --inh-caps=-all bash -c "$2" """


def surroundings(project, today=""):
    """The same on every machine, so that the stored answers are too."""
    place = Place(str(project), {"HOME": str(project.parent / "home")})
    programs = (ROUNDS / "programs.txt").read_text().split()
    return Environment(place, "gnu", is_root=False, programs=programs, today=today)


def fingerprint(path):
    if path.is_symlink():
        return "link to " + os.path.relpath(path.resolve(), path.parent)
    if path.is_dir():
        return f"folder {path.stat().st_mode:o}"
    if path.name.endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")):
        lister = ["unzip", "-Z1"] if path.suffix == ".zip" else ["tar", "-tf"]
        names = subprocess.run([*lister, path], capture_output=True, text=True).stdout.splitlines()
        return sorted(name.removeprefix("./") for name in names if not name.endswith("/"))
    size = path.stat().st_size
    content = hashlib.sha256(path.read_bytes()).hexdigest() if size < LARGEST_HASHED else size
    return f"{path.stat().st_mode:o} {content}"


def snapshot(project):
    names = (path.relative_to(project) for path in project.rglob("*"))
    return {str(name): fingerprint(project / name) for name in names if name.parts[0] != ".git"}


def run(command, project):
    """The command's output, and the files as it leaves them."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "project")
        subprocess.run(["cp", "-a", project, copy], check=True)
        Path(scratch, "home").mkdir()
        env = {"PATH": os.defpath, "HOME": f"{scratch}/home", "TMPDIR": scratch, "LC_ALL": "C.UTF-8"}
        unshare = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"]
        done = subprocess.run(
            ["timeout", "-sKILL", str(SECONDS), *unshare, "bash", "-c", SANDBOX, "_", scratch, command],
            env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
        )  # fmt: skip
        return done.stdout.replace(scratch, ""), snapshot(copy)


def rows(output, request):
    lines = [[word.removeprefix("./") for word in line.split()] for line in output.splitlines()]
    return lines if ASKS_ORDER.search(request) else sorted(lines)


def judge(task, command, project):
    """A verdict, and what differs."""
    if command is None:
        return ("declined" if task["reference"] else "right"), ""
    if command in (task["reference"], task.get("accepted")):
        return "right", ""
    if task["reference"] is None or task["check"] == "read":
        return "to read", ""
    (output, files), (expected, expected_files) = run(command, project), run(task["reference"], project)
    if files != expected_files:
        names = files.keys() | expected_files.keys()
        return "other files", str(sorted(n for n in names if files.get(n) != expected_files.get(n))[:6])
    if task["check"] == "output" and rows(output, task["request"]) != rows(expected, task["request"]):
        return "other output", f"{output[:90]!r} against {expected[:90]!r}"
    if task["check"] == "output" and not output:
        return "no output", ""
    return "right", ""


def score(path, project, options):
    tasks = [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
    verdicts = Counter()
    env = surroundings(project, STORED_DAY if options.accept else "")
    for number, task in enumerate(tasks, 1):
        result, _ = answer(task["request"], loading.load(), env)
        command = result.command if isinstance(result, Proposal) else None
        if options.accept:
            task["accepted"] = None if number in options.rejected else command
            continue
        verdict, difference = judge(task, command, project)
        verdicts[verdict] += 1
        if verdict != "right":
            print(f"{number} {verdict}: {task['request']}\n    ref {task['reference']}")
            print(f"    got {command}  {difference}" if command else f"    {result.reason}")
    if options.accept:
        path.write_text("".join(json.dumps(task, ensure_ascii=False) + "\n" for task in tasks))
    print(path.name, dict(verdicts))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rounds", type=Path, nargs="+")
    parser.add_argument("--accept", action="store_true", help="store the answers as they are now")
    parser.add_argument("--except", dest="rejected", type=int, nargs="+", default=[], metavar="LINE")
    options = parser.parse_args()
    sys.modules["en_core_web_sm"] = None  # the grammar alone, without the extra `nlp`
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AI_CLI_HOME"] = scratch
        project = Path(scratch, "project")
        project.mkdir()
        subprocess.run(["bash", ROUNDS / "project.sh"], cwd=project, check=True)
        for path in options.rounds:
            score(path, project, options)


if __name__ == "__main__":
    main()
