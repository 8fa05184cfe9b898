"""Ways to drive ai-cli: its parts in this process, or the program in another."""

import json
import os
import subprocess
import sys
import time
from contextlib import nullcontext, suppress

from ai_cli.core import locations
from ai_cli.core.records import Place
from ai_cli.run.executor import Launch
from ai_cli.run.protected_run import run_protected
from ai_cli.run.protection import plan_undo
from ai_cli.safety.effects import analyse
from ai_cli.undo.entry import Label
from ai_cli.undo.restore import restore
from ai_cli.undo.restore_plan import OnConflict
from ai_cli.undo.store import Store
from ai_cli.undo.transaction import Series, Transaction

PROGRAM = [sys.executable, "-m", "ai_cli.main"]
APPROVING = ["--yes", "--max-risk", "high"]


class Bystander:
    def __init__(self, exceeds=False):
        self.exceeds, self.asked = exceeds, 0

    def working(self, what, progress=None):
        return nullcontext()

    def may_exceed_quota(self):
        self.asked += 1
        return self.exceeds


class Journalled:
    """Runs commands under the journal, without the gate."""

    def __init__(self, watch=True, quota=5 << 30):
        self.watch = watch
        self.store = Store(locations.backup_dir(), quota, 30)

    def plan(self, command):
        return plan_undo(analyse(command, Place.here()), Place.here(), self.store, self.watch)

    def transaction(self, command, kind=Transaction):
        return kind(self.store, Label(command, command, os.getcwd(), "test"))

    def run(self, command, observer=None, within=None):
        place = Place.here()
        launch, effects = Launch(command, place), analyse(command, place)
        transaction = within or self.transaction(command)
        return run_protected(launch, effects, self.plan(command), transaction, observer or Bystander())

    def entries(self, undone=False):
        return [entry for entry in self.store.entries() if entry.label.undone == undone]

    def undo(self, on_conflict=OnConflict.STOP, number=1):
        return restore(self.store, self.entries()[number - 1], "test", on_conflict)

    def redo(self):
        return restore(self.store, self.entries(undone=True)[0], "test")


def cli(*arguments, stdin=b"", env=None, **options):
    """With no terminal."""
    done = subprocess.run(
        [*PROGRAM, *arguments],
        input=os.fsencode(stdin),
        capture_output=True,
        env=os.environ | (env or {}),
        start_new_session=True,
        timeout=60,
        **options,
    )
    done.stdout, done.stderr = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli("--json", *arguments, **options).stdout)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def watcher_of(entry):
    """The recorded backups and locks don't name it, but the kernel's table of open files does."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            targets = []
            for fd in os.listdir(f"/proc/{pid}/fd"):
                with suppress(FileNotFoundError):  # it was closed meanwhile
                    targets.append(os.readlink(f"/proc/{pid}/fd/{fd}"))
            if (
                entry.path_of("journal") in targets
                and os.getsid(int(pid)) == int(pid)
                and os.readlink(f"/proc/{pid}/cwd") == "/"
            ):
                return int(pid)
        except OSError:
            continue
    return None


def with_small_disk(mount_point, size, script):
    """In a mount namespace of its own. `ai` is ai-cli."""
    os.makedirs(mount_point, exist_ok=True)
    prelude = f'mount -t tmpfs -o size={size} small "$0"; ai() {{ {" ".join(PROGRAM)} "$@"; }}\n'
    arguments = ["unshare", "-Urm", "bash", "-c", prelude + script, mount_point]
    return subprocess.run(arguments, capture_output=True, text=True, start_new_session=True)


def run_series(journalled, *steps):
    """A step that is a function is the user's own work."""
    series = journalled.transaction("plan", Series)
    for step in steps:
        step() if callable(step) else journalled.run(step, within=series)
    return series.close()
