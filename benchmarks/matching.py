"""Times the offline translator against the start of Python itself, in one run.

    python benchmarks/matching.py

Warm: each request of the rounds, answered or declined, in a process that has read them all before.
Cold: a new process imports the mapper and translates one request. Both are processor time, the least
of several tries, so that a busy machine doesn't count.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ai_cli.core.records import Place
from ai_cli.translation.mapper import translate

ROUNDS = Path(__file__).parent.parent / "tests/translation/rounds"
TRIES = 3
COLD_REQUESTS = 25
# The command line has imported these before it comes to the mapper.
COLD = """
import sys, time
import ai_cli.core.catalog, ai_cli.translation.intent, ai_cli.shell.quoting, ai_cli.core.formatting
from ai_cli.core.records import Place
start = time.process_time()
from ai_cli.translation.mapper import translate
middle = time.process_time()
translate(sys.argv[1], Place.here())
print(middle - start, time.process_time() - middle)
"""


def python_start():
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def warm(request, place):
    start = time.process_time()
    translate(request, place)
    return time.process_time() - start


def cold(request, project):
    done = subprocess.run([sys.executable, "-c", COLD, request], cwd=project, capture_output=True, check=True)
    return tuple(map(float, done.stdout.split()))


def main():
    lines = [line for path in sorted(ROUNDS.glob("*.jsonl")) for line in path.read_text().splitlines()]
    requests = [json.loads(line)["request"] for line in lines]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as project:
        os.environ["AI_CLI_HOME"] = home
        subprocess.run(["bash", ROUNDS / "project.sh"], cwd=project, check=True)
        place = Place(project, dict(os.environ))
        passes = [[warm(request, place) for request in requests] for _ in range(TRIES)]
        sample = requests[:: len(requests) // COLD_REQUESTS]
        starts = [min((cold(request, project) for _ in range(TRIES)), key=sum) for request in sample]
        python = statistics.median(min(python_start() for _ in range(TRIES)) for _ in range(9))
    times = list(map(min, *passes))
    figures = {
        "python -c pass": python,
        "warm, median": statistics.median(times),
        "warm, 95th percentile": statistics.quantiles(times, n=20)[-1],
        "warm, slowest": max(times),
        "cold import, median": statistics.median(start for start, _ in starts),
        "cold import and match, median": statistics.median(map(sum, starts)),
    }
    print(f"{len(requests):,} requests")
    for name, seconds in figures.items():
        print(f"{name:>30} {seconds * 1000:6.1f} ms {seconds / python:6.2f}x")


if __name__ == "__main__":
    main()
