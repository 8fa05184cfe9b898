"""What undo costs: a whole `ai-cli --yes --command` call, beside the bare command and `cp -a` first."""

import os
import shutil
import sqlite3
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
    "remove 10,000 files": (files(10_000), "rm -r tree"),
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
        for part in (fixed_cost, workloads, growth):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
