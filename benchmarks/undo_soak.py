"""Random parallel scripts through the real program, with kills at random moments. Counts bad restores."""

import argparse
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from measuring import AI_CLI, scratch, shell

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from driving import Journalled, wait_until, watcher_of
from random_scripts import SET_UP, random_script
from scratch import picture

VICTIMS = ["nothing", "nothing", "ai-cli and the command", "the watcher", "the undo"]


def start(*arguments: str) -> subprocess.Popen[bytes]:
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen([AI_CLI, *arguments], start_new_session=True, **quiet)


def kill_soon_after(sign: str, process: subprocess.Popen[bytes], is_watcher: bool, delay: float) -> bool:
    """`sign` is a file of an entry that shows that work has begun. Returns whether the kill hit."""
    store = Journalled().store
    while process.poll() is None and not any(os.path.getsize(p) for p in Path(store.folder).glob(sign)):
        time.sleep(0.0005)
    watcher = next(map(watcher_of, store.entries()), None) if is_watcher else None
    time.sleep(delay)
    with suppress(ProcessLookupError):
        if watcher:
            os.kill(watcher, signal.SIGKILL)
        elif process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    return process.wait() in (-signal.SIGKILL, 128 + signal.SIGKILL)


def trial(seed: int, tally: Counter[str]) -> bool:
    chance, journalled = random.Random(seed), Journalled()
    script, victim, delay = random_script(chance), chance.choice(VICTIMS), chance.uniform(0, 0.015)
    shell(SET_UP)
    # A folder's time is put back only where the run is known to have set it last.
    before = picture(".", folder_times=victim == "nothing")

    run = start("--yes", "--max-risk", "high", "--command", f"{script}; touch ran")
    if victim in VICTIMS[2:4]:
        with suppress(FileNotFoundError):
            tally[f"killed {victim}"] += kill_soon_after("*/journal", run, victim == "the watcher", delay)
    run.wait()
    wait_until(lambda: not any(entry.is_running for entry in journalled.entries()))
    if victim == "the undo":
        undo = start("undo", "--yes")
        with suppress(FileNotFoundError):
            tally["killed the undo"] += kill_soon_after("*/progress", undo, False, delay / 5)
        undo.wait()
    status = start("undo", "--yes").wait() if journalled.entries() else 0
    return status == 0 and picture(".", folder_times=victim == "nothing") == before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    tally: Counter[str] = Counter()
    bad = []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        with scratch():
            if not trial(seed, tally):
                bad.append(seed)
    print(f"{arguments.count} scripts; {dict(tally)}; bad restores: {len(bad)} {bad or ''}")
    sys.exit(bool(bad))


if __name__ == "__main__":
    main()
