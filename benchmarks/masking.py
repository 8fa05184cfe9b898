"""Counts the lines that masking changes in real source, where nearly every mask is a false one.

python benchmarks/masking.py [--show] [--as-output] FOLDER...

It also times texts that are made to be slow, at two sizes, to show that the time is linear.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

from ai_cli.safety.masking import mask, mask_file

SUFFIXES = {".py", ".js", ".mjs", ".ts", ".c", ".h", ".pm", ".sh", ".json", ".yml", ".toml", ".cfg", ".md"}
TESTS = {"test", "tests", "idle_test"}  # full of made-up passwords, which are rightly masked
HOSTILE = [
    "password=", 'password="', "password = (", "password: {{", "password: |\n ", '<a name="password" ',
    "a -b\n", " " * 300 + "password: a", "kind: Secret\ndata:\n  a", "-----BEGIN PRIVATE KEY-----\na ",
    "a://a:", "eyJaaaaaaaaa-", "log in with ", "a",
]  # fmt: skip


def time_hostile_texts() -> None:
    costs = []
    for piece in HOSTILE:
        for masker in (mask, mask_file):
            start = time.process_time()
            masker(piece * (25_000 // len(piece)))
            middle = time.process_time()
            masker(piece * (100_000 // len(piece)))
            seconds = time.process_time() - middle
            costs.append((seconds / (middle - start), seconds * 10))
    growth, slowest = map(max, zip(*costs, strict=True))
    print(f"hostile: 4 times the text takes up to {growth:.1f} times as long; at worst {slowest:.0f} s/MB")


def sources(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        parts = path.relative_to(folder).parts
        if (
            path.suffix in SUFFIXES
            and path.is_file()
            and TESTS.isdisjoint(parts)
            and parts[0] != "site-packages"
        ):
            yield path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print each line that changes")
    parser.add_argument("--as-output", action="store_true", help="withhold the files' names")
    options = parser.parse_args()
    for folder in options.folders:
        lines = changed = size = 0
        start = time.process_time()
        for path in sources(folder):
            text = path.read_text(errors="replace")
            masked = mask_file(text, "" if options.as_output else path.name)
            size += len(text)
            for line, shown in zip(text.split("\n"), masked.split("\n"), strict=True):
                lines += 1
                changed += line != shown
                if options.show and line != shown:
                    at = max(0, shown.find("__MASKED__") - 60)
                    print(f"{path.name}: {line[at : at + 130].strip()}")
        speed = size / 1e6 / (time.process_time() - start)
        print(
            f"{folder}: {changed} of {lines:,} lines, {changed / lines * 1e4:.2f} in 10,000; {speed:.1f} MB/s"
        )
    time_hostile_texts()


if __name__ == "__main__":
    main()
