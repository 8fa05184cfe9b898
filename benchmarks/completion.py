"""How long a key takes to appear at the prompt while completion and the toolbar are at work."""

import os
import statistics
import subprocess
import time
from pathlib import Path

from measuring import AI_CLI, scratch
from terminal import Terminal

FILES = 100_000
ROUNDS = 20
LINE = "delete file"
HEAD_STARTS = (0.005, 0.02, 0.04, 0.06)  # seconds from Tab to the key, to meet each stage of the work


def seconds_until(terminal: Terminal, keys: str, shown: str) -> float:
    start = time.perf_counter()
    return terminal.until(lambda text: shown in text, keys) - start


def one_round(terminal: Terminal, head_start: float) -> tuple[float, float, float]:
    """A key at rest, a key after Tab, and the menu."""
    terminal.until(lambda text: LINE not in text, "\x15")
    seconds_until(terminal, LINE[:-1], LINE[:-1])
    time.sleep(0.5)
    at_rest = seconds_until(terminal, LINE[-1], LINE)
    os.utime(".")  # so that the folder is listed anew
    terminal.until(lambda text: True, "\t")
    time.sleep(head_start)
    busy = seconds_until(terminal, "Q", "Q")
    time.sleep(1.5)
    terminal.until(lambda text: LINE not in text, "\x15")
    os.utime(".")
    return at_rest, busy, seconds_until(terminal, f"{LINE}\t", "file1")


def measure(folder: Path, files: int) -> None:
    for number in range(files):
        (folder / f"file{number}.txt").touch()
    with Terminal([AI_CLI]) as terminal:
        terminal.until(lambda text: "ai-cli>" in text)
        rounds = [one_round(terminal, HEAD_STARTS[n % len(HEAD_STARTS)]) for n in range(ROUNDS)]
    at_rest, busy, menu = ([seconds * 1000 for seconds in column] for column in zip(*rounds, strict=True))
    rest, after_tab = statistics.median(at_rest), statistics.median(busy)
    print(
        f"{files:7,} files: a key after Tab takes {after_tab / rest:.1f}x of one at rest ({after_tab:.0f} ms"
        f" and {rest:.0f} ms; worst {max(busy):.0f} ms); the menu takes {statistics.median(menu):.0f} ms"
    )


def main() -> None:
    for files in (10, FILES):
        with scratch() as folder:
            subprocess.run([AI_CLI, "--print", "show all files"], check=True, capture_output=True)
            measure(folder, files)


if __name__ == "__main__":
    main()
