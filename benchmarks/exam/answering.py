"""Gets a program's answers to the tasks: on the host, or from within each task's file system."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from .sandbox import ENVIRONMENT, enter_cache, fresh_world, overlay
from .tasks import FILE_SYSTEMS, Task

_TASKS_A_PROCESS = 5
# Arguments: the root, the folders to bring along, "--", and the program. It keeps the host's network.
_ENTER = r"""set -e; cd "$1"; shift
while [ "$1" != -- ]; do mkdir -p ".$1"; mount -n --bind "$1" ".$1"; shift; done; shift
mount -n -t proc proc proc; mount -n -t sysfs -o ro sysfs sys
pivot_root . mnt; cd /; umount -nl /mnt; exec "$@"
"""


class Answer(NamedTuple):
    command: str | None
    is_sound: bool = True  # the program marked no failed check on it


def parse(text: str) -> list[tuple[object, Answer]]:
    items = [json.loads(line) for line in text.split("\n") if line.strip()]
    if not all(isinstance(item, dict) and isinstance(item.get("command", 0), str | None) for item in items):
        raise ValueError('each line must be a JSON object whose "command" is a string or null')
    return [(item.get("id"), Answer(item["command"], not item.get("failed_checks"))) for item in items]


def answers_of(program: list[str], tasks: list[Task], env: dict[str, str] | None = None) -> dict[int, Answer]:
    requests = "".join(f"{task.request}\n" for task in tasks)
    # The program's messages quote the requests, and a test set must stay unread.
    done = subprocess.run(program, input=requests, text=True, capture_output=True, env=env)
    if len(pairs := parse(done.stdout)) != len(tasks):
        raise ValueError(f"{len(tasks)} requests got {len(pairs)} answers, and status {done.returncode}")
    return {task.id: answer for task, (_, answer) in zip(tasks, pairs, strict=True)}


def answers_from_inside(
    program: list[str], tasks: list[Task], folders: list[Path], jobs: int
) -> dict[int, Answer]:
    """The program sees a throwaway copy of the files that its answers are judged on, and `folders`."""
    brought = [os.path.abspath(folder) for folder in folders]
    enter_cache()

    def answer(group: list[Task]) -> dict[int, Answer]:
        with overlay(f"{world}/fs{group[0].fs}:base") as box:
            enter = ["unshare", "--mount", "sh", "-c", _ENTER, "sh", str(box / "root"), *brought, "--"]
            return answers_of([*enter, *program], group, ENVIRONMENT)

    by_system = [[task for task in tasks if task.fs == fs] for fs in FILE_SYSTEMS]
    step = _TASKS_A_PROCESS
    groups = [each[at : at + step] for each in by_system for at in range(0, len(each), step)]
    with fresh_world() as world, ThreadPoolExecutor(jobs) as pool:
        return {number: given for part in pool.map(answer, groups) for number, given in part.items()}
