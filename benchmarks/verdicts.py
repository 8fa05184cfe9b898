"""Judges every command of NL2Bash, and runs none: the share at each level, and verdicts a second.

    python benchmarks/verdicts.py nl2bash.jsonl [--show low 200]

Each line of the file is a JSON object with a `command`. The commands are judged in a small scratch project.
Many search `/`, so walks are cut at WALK_LIMIT entries: the figure is the analysis's, not the disk's.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify

WALK_LIMIT = 100


def scratch_project(root):
    for name in ("home/.bashrc", "project/file.txt", "project/src/main.c", "project/logs/app.log"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("text\n")
    os.environ["AI_CLI_HOME"] = str(root / "ai-cli")
    return Place(str(root / "project"), {"HOME": str(root / "home"), "PATH": os.defpath})


def judge(command, place):
    effects = analyse(command, place, WALK_LIMIT)
    return classify(effects, Coverage.FULL, place, WALK_LIMIT), effects.unknown_programs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument(
        "--show", nargs=2, metavar=("LEVEL", "COUNT"), help="print a random sample of one level"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    commands = [json.loads(line)["command"] for line in options.corpus.read_text().splitlines()]

    with tempfile.TemporaryDirectory() as root:
        place = scratch_project(Path(root).resolve())
        judge("true", place)  # compiles the descriptions
        wall, processor = time.perf_counter(), time.process_time()
        results = [judge(command, place) for command in commands]
        wall, processor = time.perf_counter() - wall, time.process_time() - processor

    total = len(commands)
    levels = Counter(verdict.risk for verdict, _ in results)
    unknown = Counter(name for _, names in results for name in names)
    print(f"{total:,} commands")
    for risk in Risk:
        print(f"{risk!s:>16} {levels[risk] / total:6.1%}")
    print(f"{'unknown program':>16} {sum(bool(names) for _, names in results) / total:6.1%}")
    print(f"most often unknown: {', '.join(name for name, _ in unknown.most_common(15))}")
    print(f"{total / wall:,.0f} verdicts a second ({total / processor:,.0f} a second of processor time)")
    if options.show:
        level, count = options.show
        chosen = [(c, v) for c, (v, _) in zip(commands, results, strict=True) if str(v.risk) == level]
        for command, verdict in random.Random(options.seed).sample(chosen, min(int(count), len(chosen))):
            print(command, *verdict.reasons[:1], sep="    # ")


if __name__ == "__main__":
    main()
