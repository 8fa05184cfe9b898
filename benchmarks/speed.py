"""Times each feature through each interface, on small and large inputs, and prints one table.

A figure is a multiple of its row's yardstick, which is timed in turn with it. A one-shot call is a whole
process. The other interfaces are already open, so theirs is one line. Arguments pick rows by a word.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from interfaces import INTERFACES, QUESTION, Job
from measuring import AI_CLI, PYTHON_PASS, cost, peak_megabytes, scratch, shell

import ai_cli

YES = "--yes --max-risk high"
PYTHON = "python -c pass"
MANY, SOME, ENTRIES = 100_000, 10_000, 1000
DELETE_LOGS = "find . -type f -name '*.log' -delete"
FIND_LOGS = "find . -type f -name '*.log'"
SUM_BY_CITY = "awk -F, '{ sum[$2] += $3 } END { for (city in sum) print city, sum[city] }' sales.csv"


class Row(NamedTuple):
    name: str
    job: Job
    yardstick: str
    folder: Callable[[], object]  # makes it, and goes there
    before: Callable[[], object] = lambda: None  # each go, the yardstick's too
    rounds: int = 9


def enter(name: str, fill: Callable[[], object]) -> None:
    """Each folder has its own history and backups."""
    folder = Path(os.environ["HOME"], name)
    os.environ["AI_CLI_HOME"] = f"{folder}-data"
    is_new = not folder.exists()
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    if is_new:
        fill()


def tree(top: str, count: int, every: int = 1) -> None:
    """Fifty files to a folder. Each tenth is a log."""
    for number in range(0, count, every):
        if number % 50 == 0:
            os.makedirs(folder := f"{top}/part{number // 2000}/unit{number // 50}", exist_ok=True)
        Path(f"{folder}/f{number}.{'txt' if number % 10 else 'log'}").write_text("a line of text\n")


def sales(rows: int) -> None:
    chance = random.Random(1)
    lines = (f"{n},city{chance.randrange(40)},{chance.randrange(10_000) / 100}\n" for n in range(rows))
    Path("sales.csv").write_text("id,city,amount\n" + "".join(lines))


def touching(lines: int) -> str:
    return "".join(f"!touch made{number}\n" for number in range(lines))


def run(options: str, lines: str) -> None:
    argv = [AI_CLI, "--batch", *options.split()]
    subprocess.run(argv, input=lines.encode(), capture_output=True, check=True, start_new_session=True)


small = partial(enter, "small", lambda: (tree(".", 50), sales(100)))
large = partial(enter, "large", lambda: tree(".", MANY))
stored = partial(enter, "stored", lambda: run(YES, touching(ENTRIES)))
empty = partial(enter, "empty", lambda: None)
table = partial(enter, "table", lambda: sales(1_000_000))
removal = partial(enter, "removal", lambda: None)


def one_file() -> None:
    Path("notes.txt").write_text("text\n")


def one_file_and_no_entry() -> None:
    shutil.rmtree(Path(os.environ["AI_CLI_HOME"], "backups"), ignore_errors=True)
    one_file()


def removed(make: Callable[[], object], path: str) -> None:
    make()
    run(YES, f"!rm -r {path}\n")


def new_logs() -> None:
    """A file that has not reached the disk is far quicker to delete, which makes the harder yardstick."""
    shell(DELETE_LOGS)
    tree(".", MANY, 10)


def some_files() -> None:
    shell("rm -rf build")
    tree("build", SOME)


def some_files_removed() -> None:
    if not os.path.exists("../copy"):
        tree("../copy", SOME)
    shell("rm -rf restored")
    removed(some_files, "build")


def translating(request: str) -> Job:
    return Job("--print", request, "find", in_python=partial(ai_cli.translate, request))


LOGS = "delete all .log files"
VERDICT = Job("--print --json", LOGS, '"risk"', in_python=partial(ai_cli.assess, DELETE_LOGS))
SCREEN, DRY_RUN = Job("", LOGS, QUESTION), Job("--dry-run", LOGS, "deleted")
UNSURE = "squash these somehow into an archive"
REMOVE_ONE = Job(YES, "!rm notes.txt", "undo", in_shell="rm notes.txt")
UNDO, LIST = Job("--yes", "undo", "Undid"), Job("", "undo list", "touch")
TOTAL = Job("--yes", "total amount per city in sales.csv", "city39")
ROWS = [
    Row("Translate, 50 files", translating(LOGS), PYTHON, small),
    Row("Translate, 100,000 files", translating(LOGS), PYTHON, large),
    Row("Offer choices", Job("--yes", UNSURE, "1.", 125, partial(ai_cli.translate, UNSURE)), PYTHON, small),
    Row("Explain", Job("", "/explain 'tar -czf all.tgz part0'", "risk"), PYTHON, small),
    Row("Fix", Job("--print", "fix 'gti status'", "git status"), PYTHON, small),
    Row("Verdict, 50 files", VERDICT, PYTHON, small),
    Row("Verdict, 100,000 files", VERDICT, FIND_LOGS, large, rounds=5),
    Row("First screen, 50 files", SCREEN, PYTHON, small),
    Row("First screen, 100,000 files", SCREEN, FIND_LOGS, large, rounds=5),
    Row("Dry run, 50 files", DRY_RUN, PYTHON, small),
    Row("Dry run, 100,000 files", DRY_RUN, DELETE_LOGS, large, new_logs, 3),
    Row("Run a reader", Job("--yes", "!ls", "sales.csv", in_shell="ls"), PYTHON, small),
    Row("Remove a file, no entry stored", REMOVE_ONE, PYTHON, empty, one_file_and_no_entry),
    Row("Remove a file, 1,000 entries stored", REMOVE_ONE, PYTHON, stored, one_file),
    Row("Undo that, 1,000 entries stored", UNDO, PYTHON, stored, partial(removed, one_file, "notes.txt"), 5),
    Row("List undo entries, 1,000 stored", LIST, PYTHON, stored),
    Row(
        "Remove 10,000 files",
        Job(YES, "!rm -r build", "undo", in_shell="rm -r build"),
        "rm -r build",
        removal,
        some_files,
        3,
    ),
    Row("Undo that", UNDO, "cp -r ../copy restored", removal, some_files_removed, 3),
    Row("Sum a column, 100 rows", TOTAL, PYTHON, small),
    Row("Sum a column, 1,000,000 rows", TOTAL, SUM_BY_CITY, table, rounds=3),
]


def measure(row: Row) -> str:
    row.folder()
    yardstick = PYTHON_PASS if row.yardstick == PYTHON else ["bash", "-c", row.yardstick]
    with ExitStack() as opened:
        timers = [opened.enter_context(interface(row.job)) for interface in INTERFACES.values()]
        timers.insert(0, lambda: cost(yardstick).seconds)
        times = [[] for _ in timers]
        for _ in range(row.rounds + 1):  # the first only warms the caches
            for timer, column in zip(timers, times, strict=True):
                if timer:
                    os.sync()  # or writing earlier files back would be timed too
                    row.before()
                    column.append(timer())
    bare, *others = (statistics.median(column[1:]) if column else 0 for column in times)
    ratios = (f"{each / bare:.{1 if each > bare / 10 else 2}f}" if each else "" for each in others)
    name = row.yardstick if row.yardstick == PYTHON else row.yardstick.split()[0]
    return f"| {row.name} | `{name}`, {bare * 1000:.0f} ms | {' | '.join(ratios)} |"


def growth(lines: int) -> str:
    enter(f"batch{lines}", lambda: Path("../lines").write_text(touching(lines)))
    start = time.perf_counter()
    megabytes = peak_megabytes(["sh", "-c", f'exec "$0" --batch {YES} < ../lines', AI_CLI])
    each = (time.perf_counter() - start) / lines
    assert len(os.listdir()) == lines
    python = statistics.median(cost(PYTHON_PASS).seconds for _ in range(21))
    name = f"Each of {lines:,} `touch` lines, in {megabytes:.0f} MB"
    return f"| {name} | `{PYTHON}`, {python * 1000:.0f} ms |  | {each / python:.1f} |  |  |  |"


def main() -> None:
    def is_picked(name: str) -> bool:
        return not sys.argv[1:] or any(word.lower() in name.lower() for word in sys.argv[1:])

    with scratch():
        os.environ["PATH"] = f"{Path(AI_CLI).parent}:{os.environ['PATH']}"
        print(f"| Work | Yardstick | {' | '.join(INTERFACES)} |\n{'|---' * (2 + len(INTERFACES))}|")
        for row in ROWS:
            if is_picked(row.name):
                print(measure(row), flush=True)
        for lines in (100, 400, 4000) if is_picked("touch") else ():
            print(growth(lines), flush=True)


if __name__ == "__main__":
    main()
