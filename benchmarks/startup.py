"""A whole offline `--print` call, in multiples of `python -c pass`, and its peak memory."""

import statistics
import subprocess

from measuring import AI_CLI, PYTHON_PASS, medians, scratch, shell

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


def peak_megabytes(argv: list[str]) -> float:
    """A child's peak starts at its parent's size, so a small shell stands between."""
    script = '"$@" > /dev/null 2>&1; exec python3 -ISc "$0"'
    report = "import resource; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(subprocess.check_output(["bash", "-c", script, report, *argv])) / 1024


def main() -> None:
    with scratch():
        shell("touch test.txt config.yaml a.pyc app.log; printf 'all:\\ntest:\\n' > Makefile")
        calls = [[AI_CLI, "--print", request] for request in REQUESTS]
        bare, *costs = medians([PYTHON_PASS, *calls], rounds=21)
        ratios = [each.seconds / bare.seconds for each in costs]
        for call, ratio in zip(calls, ratios, strict=True):
            print(f"{ratio:4.1f}x  {peak_megabytes(call):3.0f} MB  {call[-1]}")
    print(
        f"median {statistics.median(ratios):.1f}x, worst {max(ratios):.1f}x of {bare.seconds * 1000:.0f} ms"
    )


if __name__ == "__main__":
    main()
