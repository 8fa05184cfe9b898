"""The benchmark's tasks, and their division into a practice split and an exam."""

import hashlib
import json
import os
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

CACHE = Path(os.environ.get("EXAM_CACHE") or "~/.cache/nl2sh-exam").expanduser().resolve()
WHEEL = CACHE / "icalfa-0.3.6-py3-none-any.whl"
FILE_SYSTEMS = range(1, 6)
TASK_COUNT = 300
OUTSIDE_HOST = re.compile(
    r"\b(https?|ftp)://|\w\.(com|org|net|io|me|edu|gov)\b|\b(?!127\.|0\.)\d+(\.\d+){3}\b"
    r"|\b(ssh|scp|sftp|rsync)\s[^|;]*\w[@:]"
)


class Task(NamedTuple):
    id: int  # the index that icalfa uses
    fs: int
    difficulty: int
    request: str
    references: tuple[str, ...]


def asset(name: str) -> str:
    with zipfile.ZipFile(WHEEL) as wheel:
        return wheel.read(f"icalfa/assets/{name}").decode()


def load_tasks(split: str) -> tuple[list[Task], list[Task]]:
    """The tasks to judge, and those left out because they name an outside host."""
    tasks: list[Task] = []
    for fs in FILE_SYSTEMS:
        for item in json.loads(asset(f"datasets/nl2bash_fs_{fs}.json")):
            tasks.append(
                Task(len(tasks), fs, item["difficulty"], item["query"], (item["gold"], item["gold2"]))
            )
    dealt = sorted(tasks, key=lambda t: (t.fs, t.difficulty, hashlib.sha256(t.request.encode()).digest()))
    practice = dealt[::3]
    tasks = [task for task in tasks if split in ("all", "practice" if task in practice else "exam")]
    outside = [task for task in tasks if OUTSIDE_HOST.search(" ".join((task.request, *task.references)))]
    return [task for task in tasks if task not in outside], outside
