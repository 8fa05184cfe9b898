"""A whole offline `--print` call, in multiples of `python -c pass`, and its peak memory.

With a file of `reach.py`, it times every eighth request, and groups them by how they end.
"""

import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from measuring import AI_CLI, PYTHON_PASS, medians, peak_megabytes, scratch, shell

REQUESTS = [
    "create folder named projects",
    "show all files",
    "delete test.txt",
    "Clean up all .pyc files in the project",
    "Create a backup of config.yaml",
    "Find files larger than 100MB",
    "Rename all .txt files to .bak",
    "Show disk usage",
    "Kill process on port 8080",
    "Build and test the project",
    "delete log files older than 7 days",
]


def ending(request: str) -> str:
    reply = json.loads(subprocess.run([AI_CLI, "--print", "--json", request], capture_output=True).stdout)
    return "an answer" if reply["command"] else "choices" if reply["candidates"] else "nothing"


def main() -> None:
    lines = [line for path in sys.argv[1:] for line in Path(path).read_text().splitlines()]
    requests = [json.loads(line)["request"] for line in lines[::8]] or REQUESTS
    with scratch():
        shell("touch test.txt config.yaml a.pyc app.log; printf 'all:\\ntest:\\n' > Makefile")
        calls = [[AI_CLI, "--print", request] for request in requests]
        bare, *costs = medians([PYTHON_PASS, *calls], rounds=7 if lines else 21, statuses=(0, 125))
        groups = defaultdict(list)
        for call, each in zip(calls, costs, strict=True):
            ratio, megabytes = each.seconds / bare.seconds, peak_megabytes(call)
            groups[ending(call[-1])].append((ratio, megabytes))
            print(f"{ratio:4.1f}x  {megabytes:3.0f} MB  {call[-1]}")
    for name, rows in groups.items():
        ratios = sorted(ratio for ratio, _ in rows)
        print(
            f"{len(rows)} end in {name}: median {statistics.median(ratios):.1f}x,"
            f" 90th percentile {ratios[len(rows) * 9 // 10]:.1f}x, worst {ratios[-1]:.1f}x"
            f" of {bare.seconds * 1000:.0f} ms; at most {max(size for _, size in rows):.0f} MB"
        )


if __name__ == "__main__":
    main()
