"""What undo costs: a whole `ai-cli --yes --command` call, beside the bare command and `cp -a` first."""

import os
import random
import shutil
import sqlite3
import stat
import statistics
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from measuring import AI_CLI, PYTHON_PASS, cost, medians, scratch, shell

RUN = [AI_CLI, "--yes", "--max-risk", "high", "--command"]
TEXT = "a line of ordinary text, about as long as one of code\n"
GIGABYTES_2 = "head -c 2147483648 /dev/zero > tree/big"


def files(count: int, lines: int = 10) -> Callable[[], None]:
    def make() -> None:
        for number in range(count):
            if number % 100 == 0:
                os.makedirs(folder := f"tree/{number // 100}")
            Path(f"{folder}/{number}.txt").write_text(TEXT * lines)

    return make


def branches() -> None:
    files(1000)()
    shell(
        "cd tree; git init -qb one; git config user.name b; git config user.email b@example.invalid;"
        " git add .; git commit -qm 1; git checkout -qb two; sed -i s/line/row/ */*; git commit -qam 2"
    )


def database() -> None:
    os.mkdir("tree")
    with closing(sqlite3.connect("tree/app.db")) as connection, connection:
        connection.execute("create table t(x)")
        connection.executemany("insert into t values (randomblob(4000))", [()] * (1 << 18))


def sql(statement: str) -> str:
    code = (
        f"import sqlite3; d = sqlite3.connect('tree/app.db'); d.execute('{statement}').fetchall(); d.commit()"
    )
    return f'{sys.executable} -c "{code}"'


WORKLOADS = {
    "read 5,000 files 40 times, by a script": (files(5000, 100), "bash ../read.sh"),
    "copy 10,000 files": (files(10_000), "cp -r tree copy"),
    "sed -i on 2,000 files": (files(2000), "sed -i s/line/row/ tree/*/*"),
    "git checkout of 1,000 files": (branches, "git -C tree checkout -q one"),
    "remove a 2 GB file": (lambda: shell(f"mkdir tree; {GIGABYTES_2}"), "rm tree/big"),
    "append to a 2 GB file": (lambda: shell(f"mkdir tree; {GIGABYTES_2}"), "echo more >> tree/big"),
    "insert a row into a 1 GB SQLite file": (database, sql("insert into t values (1)")),
    "read all of a 1 GB SQLite file": (database, sql("select sum(length(hex(x))) from t")),
    "rewrite a tenth of a 1 GB SQLite file": (
        database,
        sql("update t set x = zeroblob(4000) where rowid % 10 = 0"),
    ),
}


def afresh(make: Callable[[], None]) -> None:
    for folder in ("tree", "copy", "../safe", backups()):
        shutil.rmtree(folder, ignore_errors=True)
    make()


def backups() -> Path:
    return Path.home() / ".local/share/ai-cli/backups"


def fixed_cost() -> None:
    command = "echo x >> note"
    bare, without, watched = medians([PYTHON_PASS, [*RUN, "--no-undo", command], [*RUN, command]], rounds=31)
    print(f"fixed cost of undo: {(watched.seconds - without.seconds) / bare.seconds:.1f}x python -c pass")


def workloads() -> None:
    Path("../read.sh").write_text("for n in {1..40}; do grep -rc absent tree; done | wc -l > count")
    print(f"{'':42}{'bare':>8}{'ai-cli':>9}{'cp -a':>9}{'copied':>11}")
    for name, (make, command) in WORKLOADS.items():
        rounds = 1 if "GB" in name else 3
        rows = [one_round(make, command) for _ in range(rounds)]
        bare, ours, copying, copied = map(statistics.median, zip(*rows, strict=True))
        print(f"{name:42}{bare:7.3f}s{ours / bare:8.1f}x{copying / bare:8.1f}x{copied:8.2f} MB", flush=True)


def one_round(make: Callable[[], None], command: str) -> tuple[float, ...]:
    """The seconds of each rival, and the megabytes of backups that aren't the very files which were there."""
    seconds = []
    for argv in (["bash", "-c", f"cp -a tree ../safe; {command}"], ["bash", "-c", command], [*RUN, command]):
        afresh(make)
        before = {(status.st_ino, status.st_mtime_ns) for status in map(os.stat, Path("tree").rglob("*"))}
        seconds.append(cost(argv).seconds)
    kept = map(os.stat, backups().glob("*/files/*"))
    copied = sum(status.st_size for status in kept if (status.st_ino, status.st_mtime_ns) not in before)
    copying, bare, ours = seconds
    return bare, ours, copying, copied / (1 << 20)


def growth() -> None:
    for count in (10_000, 100_000):
        afresh(files(count))
        for name, argv in (("remove", [*RUN, "rm -r tree"]), ("undo", [AI_CLI, "undo", "--yes"])):
            seconds, megabytes = with_peak_of_all_processes(argv)
            print(f"{name:6} {count:7,} files: {seconds / count * 1e6:4.0f} µs a file, {megabytes:3.0f} MB")


def project(count: int) -> None:
    """Files of 2 KB in the median and a few of 100 KB, twenty to a folder, in a packed repository."""
    chance = random.Random(1)
    for number in range(count):
        if number % 20 == 0:
            os.makedirs(folder := f"tree/{number // 500}/{number // 20}")
        Path(f"{folder}/{number}.txt").write_bytes(chance.randbytes(int(chance.lognormvariate(7.5, 1.2))))
    shell(
        "cd tree; git init -q; git config user.name b; git config user.email b@example.invalid;"
        " git config gc.auto 0; git add .; git commit -qm 1; git gc -q; sync"
    )


def checkpoints() -> None:
    """With the watcher off. benchmarks/hooks.py has what a checkpoint adds to a line in a hooked shell."""
    script = Path("../change").resolve()
    script.write_text('#!/bin/sh\n[ -z "$1" ] || echo more >> "$1"\n')
    script.chmod(0o755)
    run = ["env", "-C", "tree", "AI_CLI_WATCH=off", *RUN]
    for count in (10_000, 100_000):
        afresh(lambda: project(count))  # noqa: B023 (it is called at once)

        def forget() -> None:
            shell(f"rm -rf ../safe {backups()}; sync")

        unsaved, first, copying = medians(
            [[*run, "--no-undo", str(script)], [*run, str(script)], ["cp", "-a", "tree", "../safe"]],
            3,
            forget,
        )
        again, status = medians([[*run, str(script)], ["git", "-C", "tree", "status"]], 9)
        print(
            f"{count:,} files: the first takes {(first.seconds - unsaved.seconds) / copying.seconds:.2f}x"
            f" cp -a ({copying.seconds:.2f} s; {first.megabytes:.0f} MB); a later one adds"
            f" {(again.seconds - unsaved.seconds) / status.seconds:.1f}x git status ({status.seconds:.3f} s)"
        )
        before, changed = disk_use(backups()), 0
        for number in range(0, 10_000, 100):
            changed += os.path.getsize(f"tree/{(name := f'{number // 500}/{number // 20}/{number}.txt')}")
            cost([*run, f"{script} {name}"])
        size, blocks = (now - then for now, then in zip(disk_use(backups()), before, strict=True))
        print(
            f"    100 commands change files of {changed >> 10} KB in all; the store,"
            f" of {before[0] >> 20} MB, grows by {size >> 10} KB ({blocks >> 10} KB in blocks)"
        )


def disk_use(folder: Path) -> tuple[int, int]:
    found = [path.stat() for path in folder.rglob("*")]
    return sum(s.st_size for s in found if stat.S_ISREG(s.st_mode)), sum(s.st_blocks * 512 for s in found)


def with_peak_of_all_processes(argv: list[str]) -> tuple[float, float]:
    """The watcher is detached, so the proportional sizes of all ai-cli processes are sampled and summed."""
    peak, done = 0, threading.Event()

    def sample() -> None:
        nonlocal peak
        while not done.wait(0.1):
            pids = subprocess.run(["pgrep", "-f", AI_CLI], capture_output=True, text=True).stdout.split()
            paths = [f"/proc/{pid}/smaps_rollup" for pid in pids]
            found = subprocess.run(["grep", "-hs", "^Pss:", os.devnull, *paths], capture_output=True).stdout
            peak = max(peak, sum(map(int, found.split()[1::3])))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        return cost(argv).seconds, peak / 1024
    finally:
        done.set()
        sampler.join()


if __name__ == "__main__":
    with scratch():
        for part in (fixed_cost, workloads, growth, checkpoints):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
