"""Scores answers to the InterCode-ALFA benchmark. Needs root, on Debian.

    python -m benchmarks.exam setup     # once; about 5 minutes
    python -m benchmarks.exam run --split practice -- ai-cli --mode fallback --batch --print --json

An answer is right when, run on a fresh overlay, it changes the same files and prints the same thing as a
reference; a reference that shows nothing is compared as a command instead. `practice` shows its misses and is
there to learn from. `exam` is the test set, and gives totals only. EXAM_CACHE moves the cache folder.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from .answering import Answer, answers_from_inside, answers_of, parse
from .building import build
from .scoring import score
from .tasks import CACHE, TASK_COUNT, load_tasks


def main() -> None:
    args = _parser().parse_args()
    if args.action != "tasks" and os.geteuid():
        raise ValueError("needs root, for namespaces and overlay mounts")
    if args.action == "setup":
        build()
        print(f"ready: {CACHE}")
        return
    if not (CACHE / "layers").exists():
        raise ValueError("run `python -m benchmarks.exam setup` first")
    tasks = load_tasks(args.split)[0]
    if args.action == "tasks":
        for task in tasks:
            shown = {"references": task.references} if args.split == "practice" else {}
            print(json.dumps({"id": task.id, "request": task.request, **shown}))
    elif args.action == "score":
        score(args.split, _answers_in(args.answers))
    elif args.inside:
        score(args.split, answers_from_inside(args.command, tasks, args.inside, args.jobs))
    else:
        score(args.split, answers_of(args.command, tasks))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("setup", help="download the tasks and build the file systems")
    listing = actions.add_parser("tasks", help="print the tasks as JSON Lines")
    scoring = actions.add_parser("score", help='score JSON Lines of {"id", "command"}')
    running = actions.add_parser("run", help="score a translate-only program, which runs on the host")
    scoring.add_argument("answers", type=Path)
    running.add_argument("command", nargs="+", help='reads a request a line; prints {"command": ...} a line')
    running.add_argument(
        "--inside",
        type=Path,
        action="append",
        metavar="FOLDER",
        help="run it in each task's file system instead, with this folder of the host's; may be repeated",
    )
    running.add_argument("--jobs", type=int, default=1, help="with --inside, how many run at once")
    for action in (listing, scoring, running):
        action.add_argument("--split", choices=("practice", "exam", "all"), required=True)
    return parser


def _answers_in(file: Path) -> dict[int, Answer]:
    pairs = parse(file.read_text())
    answers = {
        number: command for number, command in pairs if isinstance(number, int) and 0 <= number < TASK_COUNT
    }
    if len(answers) != len(pairs):
        raise ValueError('each "id" must be the number of a task, given once')
    return answers


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"exam: {error}")
