"""What keeping a command's output costs: the same calls without a model set up, and with one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 7
LINE = "the quick brown fox jumps over the lazy dog, 0123456789 times in each of these lines\n"


def seconds(command: str, environment: dict[str, str], on_terminal: bool) -> float:
    reading, writing = os.openpty() if on_terminal else os.pipe()
    argv = [sys.executable, "-m", "ai_cli.main", "--yes", "--command", command]
    start = time.perf_counter()
    with subprocess.Popen(["cat"], stdin=reading, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        os.close(reading)
        with open(writing, "wb") as sink:
            subprocess.run(
                argv, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, env=environment, check=True
            )
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, size in (("10MB", 10**7), ("1GB", 10**9)):
            with open(name, "w") as file:
                file.writelines([LINE * 1000] * (size // len(LINE) // 1000))
        offline = {"PATH": os.environ["PATH"], "AI_CLI_HOME": f"{folder}/home"}
        with_model = offline | {"OLLAMA_MODEL": "never-asked"}
        for command, on_terminal in (("ls", True), ("cat 1GB", False), ("cat 10MB", True)):
            rounds = [
                [seconds(command, it, on_terminal) for it in (offline, with_model)] for _ in range(ROUNDS)
            ]
            plain, kept = map(statistics.median, zip(*rounds, strict=True))
            where = "a terminal" if on_terminal else "a pipe"
            print(f"{command} to {where}: {plain:.3f} s, kept {kept:.3f} s, {kept / plain:.2f} times")


if __name__ == "__main__":
    main()
