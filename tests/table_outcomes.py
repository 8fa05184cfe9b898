"""Judges the answer to a request about a table by running it on a copy of the files.

A task has `rows` that the output must show, a `file` and its `text`, or an `accepted` command that was read.
"""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ai_cli.core.records import Place, Proposal
from ai_cli.main import main
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

STORED_DAY = "2027-01-02"  # after all the dates in the files
PROGRAMS = ("ai-cli", "jq", "python3", "sqlite3")
RUNNABLE = ("ai-cli", "jq", "awk", "cat", "cut", "grep", "gzip", "head", "sed", "sort", "tail", "tr", "wc")


def tasks_of(folder):
    return [json.loads(line) for line in Path(folder, "requests.jsonl").read_text().splitlines()]


def judge(task, files):
    """One of right, wrong, to read, among choices and declined; the answer, if any; and what differs."""
    files = Path(files).resolve()
    place = Place(str(files), {"HOME": "/nonexistent"})
    env = Environment(place, "gnu", is_root=False, programs=PROGRAMS, today=STORED_DAY)
    result = answer(task["request"], loading.load(), env)[0]
    if isinstance(result, Proposal):
        verdict, difference = _verdict(task, result.command, files)
        return verdict, result.command, difference
    commands = [option.command for option in result.options[:3] if not option.missing]
    is_offered = any(_verdict(task, command, files)[0] == "right" for command in commands)
    return "among choices" if is_offered else "declined", None, f"{result.reason[:80]} {commands}"


def _verdict(task, command, files):
    if command == task.get("accepted"):
        return "right", ""
    if "expect" in task or command.split()[0] not in RUNNABLE or " -f " in command:
        return "to read", task.get("expect", "")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(files, folder, dirs_exist_ok=True)
        output = run(command)
        if "file" in task:
            output = Path(task["file"]).read_text() if os.path.exists(task["file"]) else ""
            is_right = output == task["text"].replace("\r\n", "\n")
        else:
            is_kept = all(path.read_bytes() == Path(path.name).read_bytes() for path in Path(files).iterdir())
            is_right = is_kept and _shows(output, task)
    return "right" if is_right else "wrong", f"{output[:90]!r} against {str(task.get('rows'))[:90]}"


def run(command):
    """Its output. A query runs in this process, which saves starting DuckDB."""
    words = shlex.split(command)
    if words[:2] != ["ai-cli", "query"] or not {"&&", "|", ">"}.isdisjoint(words):
        path = os.pathsep.join((os.path.dirname(sys.executable), os.environ["PATH"]))
        options = {"input": "", "capture_output": True, "text": True, "timeout": 20, "env": {"PATH": path}}
        return subprocess.run(["bash", "-c", command], **options).stdout
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(io.StringIO()) as errors:
        status = main(words[1:])
    stream.seek(0)
    return errors.getvalue() if status else stream.read()


def _shows(output, task):
    """Whether there is one line for each row, below any header."""
    lines, rows = output.splitlines(), task["rows"]
    for shown in (lines, lines[1:]):
        shown = shown[: len(rows)] if task.get("prefix") else shown
        if len(shown) == len(rows) and _pair_up(rows, list(shown), task):
            return True
    return len(rows) == 1 == len(lines) and _has(lines[0], rows[0], task)


def _pair_up(rows, lines, task):
    if task.get("ordered"):
        return all(_has(line, row, task) for line, row in zip(lines, rows, strict=True))
    for row in sorted(rows, key=lambda row: -len(str(row))):
        if (line := next((line for line in lines if _has(line, row, task)), None)) is None:
            return False
        lines.remove(line)
    return True


def _has(line, row, task):
    cells = [*next(csv.reader([line]), []), *line.split()]
    bare = (re.sub(r"[^-\d.,]", "", cell) for cell in cells)
    forms = (
        form for cell in bare for form in (cell.replace(",", ""), cell.replace(".", "").replace(",", "."))
    )
    numbers = [float(form) for form in forms if re.fullmatch(r"-?\d+(\.\d+)?", form)]

    def is_shown(value):
        if isinstance(value, bool) or not isinstance(value, int | float):
            return str(value or "").lower() in line.lower().replace('""', '"')
        scales = (1, 100) if task.get("rate") else (1,)
        return any(abs(number - value * scale) < 0.006 for number in numbers for scale in scales)

    return all(map(is_shown, row))
