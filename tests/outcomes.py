"""Runs commands on copies of a scratch project, without network, and compares what they leave."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ai_cli.core.records import Place
from ai_cli.translation.mapper.meaning.environment import Environment

ROUNDS = Path(__file__).parent / "translation/rounds"
SECONDS = 20
STORED_DAY = "2026-01-15"  # what "this week" means in a stored answer
LARGEST_HASHED = 1 << 20
ASKS_ORDER = re.compile(r"(?i)\b(sort|order|revers|backwards|alphabet|first|rank|upside)")
# Arguments: the scratch folder, and the command.
SANDBOX = """set -e; mount --bind "$1" "$1"
findmnt -rno TARGET | grep -vxF "$1" | grep -v '^/\\(proc\\|sys\\|dev\\)' | xargs -n1 mount -o remount,bind,ro
cd "$1/project"; exec setpriv --bounding-set=-all --inh-caps=-all bash -c "$2" """


def environment(project, today=""):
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
    if path.suffix == ".gz":  # its header has a time
        return (
            "gzip of "
            + hashlib.sha256(subprocess.run(["zcat", path], capture_output=True).stdout).hexdigest()
        )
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
        path = os.pathsep.join((os.defpath, os.path.dirname(sys.executable)))  # the last has ai-cli
        env = {"PATH": path, "HOME": f"{scratch}/home", "TMPDIR": scratch, "LC_ALL": "C.UTF-8"}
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
    outcome = run(command, project)
    if task.get("accepted") and compare(task, outcome, run(task["accepted"], project))[0] == "right":
        return "right", ""
    return compare(task, outcome, run(task["reference"], project))


def compare(task, outcome, wanted):
    (output, files), (expected, expected_files) = outcome, wanted
    if files != expected_files:
        names = files.keys() | expected_files.keys()
        return "other files", str(sorted(n for n in names if files.get(n) != expected_files.get(n))[:6])
    if task["check"] == "output" and rows(output, task["request"]) != rows(expected, task["request"]):
        return "other output", f"{output[:90]!r} against {expected[:90]!r}"
    if task["check"] == "output" and not output:
        return "no output", ""
    return "right", ""


def make_project(scratch):
    project = Path(scratch, "project")
    project.mkdir()
    variables = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
    subprocess.run(["bash", ROUNDS / "project.sh"], cwd=project, env=variables, check=True)
    return project


def tasks_of(path):
    return [json.loads(line) for line in path.read_text().splitlines() if line.strip()]
