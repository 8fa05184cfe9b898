"""Runs the offline answers to random requests of two to four steps, and counts those that lose content.

    python benchmarks/plans.py [--count 5000] [--first 0] [--questions]

Each request has a scratch tree with clashing names, hidden files and links. See tests/random_plans.py.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from random_plans import attempt


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--questions", action="store_true", help="also print what gets no command")
    options = parser.parse_args()
    counts = Counter(answered=0, asked=0, lost=0)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["AI_CLI_HOME"] = scratch
        for seed in range(options.first, options.first + options.count):
            result = attempt(seed)
            counts["answered" if result.command else "asked"] += 1
            counts["lost"] += bool(result.lost)
            if result.lost:
                print(f"{seed} loses {', '.join(result.lost)}: {result.request}\n    {result.command}")
            elif options.questions and not result.command:
                print(f"{seed} {result.request}\n    {result.question}")
    print(dict(counts))
    return 1 if counts["lost"] else 0


if __name__ == "__main__":
    sys.exit(main())
