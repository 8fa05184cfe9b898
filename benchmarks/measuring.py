"""Times whole processes. Each figure is a ratio between things measured in turn, in one run."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

AI_CLI = str(Path(sys.executable).with_name("ai-cli"))
PYTHON_PASS = [sys.executable, "-c", "pass"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the process and of those that it waited for


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty working folder, and beside it a home with no settings. Bytecode is cached, as for users."""
    with tempfile.TemporaryDirectory() as top:
        home, work = Path(top, "home"), Path(top, "work")
        home.mkdir()
        work.mkdir()
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=str(home), LC_ALL="C.UTF-8")
        os.chdir(work)
        yield work
        os.chdir("/")


def cost(argv: Sequence[str], statuses: Container[int] = (0,)) -> Cost:
    start = time.perf_counter()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(argv, start_new_session=True, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise SystemExit(f"status {process.returncode} from {argv}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def peak_megabytes(argv: Sequence[str]) -> float:
    """A child's peak starts at its parent's size, so a small shell stands between."""
    script = '"$@" > /dev/null 2>&1; exec python3 -ISc "$0"'
    report = "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output(["bash", "-c", script, report, *argv])) / 1024


def medians(
    rivals: Sequence[Sequence[str]],
    rounds: int,
    prepare: Callable[[], object] = lambda: None,
    statuses: Container[int] = (0,),
) -> list[Cost]:
    """The first round only warms the caches."""
    table = []
    for _ in range(rounds + 1):
        row = []
        for argv in rivals:
            prepare()
            row.append(cost(argv, statuses))
        table.append(row)
    return [
        Cost(statistics.median(c.seconds for c in column), max(c.megabytes for c in column))
        for column in zip(*table[1:], strict=True)
    ]


def shell(script: str) -> None:
    subprocess.run(["bash", "-ec", script], check=True, stdout=subprocess.DEVNULL)
