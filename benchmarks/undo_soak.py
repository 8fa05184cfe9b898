"""Random parallel scripts through the real program, with kills, a small quota and a second writer.

Counts bad restores, and the lines of that writer's which an undo has lost. With `--unwatched`, where
undo can't tell those lines from the command's work, one counts as lost if `redo` doesn't bring it back.
"""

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
from other_writer import OtherWriter, lines_in
from random_scripts import PATHS, SET_UP, random_script
from scratch import picture

VICTIMS = ["nothing", "nothing", "ai-cli and the command", "the watcher", "the undo"]
APART = "log"  # no script touches it
QUOTA = "1500KB"  # the large file fits once, and only if the older entry goes
UNWATCHED_VICTIMS = [victim for victim in VICTIMS if victim != "the watcher"]
UNWATCHED_QUOTA = "2500KB"  # likewise, beside the checkpoint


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


def trial(seed: int, tally: Counter[str]) -> str | None:
    """Returns what went wrong."""
    chance, journalled = random.Random(seed), Journalled()
    script, victim, delay = random_script(chance), chance.choice(VICTIMS), chance.uniform(0, 0.015)
    shell(f"{SET_UP}\ntouch {APART}; head -c 1000000 /dev/zero > ../older")
    journalled.run("rm ../older")
    os.environ["AI_CLI_BACKUP_QUOTA"] = QUOTA
    (older,) = journalled.entries()
    collides = chance.random() < 0.7
    # A folder's time is put back only where the run is known to have set it last.
    before = picture(".", folder_times=victim == "nothing")

    run = start("--yes", "--max-risk", "high", "--command", f"{script}; touch ran")
    store = Path(journalled.store.folder)
    writer = OtherWriter(chance, PATHS if collides else [APART], lambda: bool(list(store.glob("*/claims"))))
    if victim in VICTIMS[2:4]:
        with suppress(FileNotFoundError):
            tally[f"killed {victim}"] += kill_soon_after("*/claims", run, victim == "the watcher", delay)
    run.wait()
    writer.finish()
    wait_until(lambda: not any(entry.is_running for entry in journalled.entries()))
    tally["lines written"] += len(writer.inodes)
    tally["older entries dropped"] += not os.path.exists(older.folder)
    watched = "." if collides else APART  # a look into a closed folder would count as a change
    written = lines_in(watched)

    if victim == "the undo":
        undo = start("undo", "--yes")
        with suppress(FileNotFoundError):
            tally["killed the undo"] += kill_soon_after("*/progress", undo, False, delay / 5)
        undo.wait()
    is_left = any(entry.name != older.name for entry in journalled.entries())
    status = start("undo", "--yes").wait() if is_left else 0
    if lost := written.keys() - lines_in(watched).keys():
        return f"undo lost {lost}"
    if not collides:
        after = picture(".", folder_times=victim == "nothing") | {APART: before[APART]}
        return None if status == 0 and after == before else "bad restore"
    tally["conflicts" if status else "undone beside the writer"] += 1
    # A copy that the command made of such a line is the command's work.
    in_place = {line for line, inodes in written.items() if writer.inodes.get(line) in inodes}
    if status and start("undo", "--yes", "--skip").wait():
        return "--skip failed"
    lost = in_place - lines_in(".").keys()
    return f"--skip lost {lost}" if lost else None


def unwatched_trial(seed: int, tally: Counter[str]) -> str | None:
    chance, journalled = random.Random(seed), Journalled(watch=False)
    command, victim = f"{random_script(chance)}; touch ran", chance.choice(UNWATCHED_VICTIMS)
    shell(f"{SET_UP}\ntouch {APART}; head -c 1000000 /dev/zero > ../older")
    journalled.run("rm ../older")
    (older,) = journalled.entries()
    if chance.random() < 0.8:  # so that nothing of it is foreseen
        os.environ["SCRIPT"], command = command, "printenv SCRIPT | rev | rev | bash"
    os.environ.update(AI_CLI_WATCH="off", AI_CLI_BACKUP_QUOTA=UNWATCHED_QUOTA)
    has_writer = victim == "nothing" and chance.random() < 0.5
    before = picture(".", folder_times=victim == "nothing")

    run = start("--yes", "--max-risk", "high", "--command", command)
    if has_writer:
        store = Path(journalled.store.folder)
        writer = OtherWriter(chance, PATHS, lambda: bool(list(store.glob("checkpoints/*/runs/*"))))
    elif victim == "ai-cli and the command":
        with suppress(FileNotFoundError):
            tally[f"killed {victim}"] += kill_soon_after(
                "*/pending.json", run, False, chance.uniform(0, 0.04)
            )
    run.wait()
    tally["older entries dropped"] += not os.path.exists(older.folder)
    if has_writer:
        writer.finish()
        written = lines_in(".")
    if victim == "the undo":
        undo = start("undo", "--yes")
        with suppress(FileNotFoundError):
            tally["killed the undo"] += kill_soon_after("*/progress", undo, False, chance.uniform(0, 0.003))
        undo.wait()
    start("undo", "list").wait()  # which completes an entry that was cut off, or finds it empty
    is_left = any(entry.name != older.name for entry in journalled.entries())
    status = start("undo", "--yes").wait() if is_left else 0
    if not has_writer:
        return None if status == 0 and picture(".", victim == "nothing") == before else "bad restore"
    tally["lines written"] += len(written)
    tally["lines taken back"] += len(written.keys() - lines_in(".").keys())
    if status == 0 and start("redo", "--yes").wait():
        return "redo failed"
    lost = written.keys() - lines_in(".").keys()
    return f"lost {lost}" if lost else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--unwatched", action="store_true", help="with AI_CLI_WATCH=off")
    arguments = parser.parse_args()
    tally: Counter[str] = Counter()
    bad = {}
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.count):
        with scratch():
            if fault := (unwatched_trial if arguments.unwatched else trial)(seed, tally):
                bad[seed] = fault
    print(f"{arguments.count} scripts; {dict(tally)}; faults: {len(bad)} {bad or ''}")
    sys.exit(bool(bad))


if __name__ == "__main__":
    main()
