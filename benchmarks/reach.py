"""Counts the requests that get a right answer offline, or a right choice among three. Runs no command.

A file has JSON Lines with `set`, `request`, `accept` (a regex for a right command; none for nonsense) and
optionally `given`, the files that the request takes to exist.
"""

import argparse
import json
import math
import os
import re
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import ai_cli
from ai_cli.core.records import Place
from ai_cli.translation.intent.words import split
from ai_cli.translation.mapper import loading, translator
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.meaning.values import Declined
from ai_cli.translation.mapper.parse import readings
from ai_cli.translation.mapper.search import choices, scoring
from ai_cli.translation.mapper.search.query import Query

VERDICTS = ("right", "wrong", "first choice", "later choice", "wrong choices", "nothing")


def staged(paths):
    """Each row, with a scratch folder that has its files."""
    for row in (json.loads(line) for path in paths for line in path.read_text().splitlines()):
        with tempfile.TemporaryDirectory() as folder:
            for name in (name for name in row.get("given", ()) if name[0] not in "/~" and ".." not in name):
                os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
                if not name.endswith("/"):
                    Path(folder, name).write_text("x\n")
            yield row, folder


def is_right(row, command):
    return bool(row.get("accept") and re.search(row["accept"], command))


def verdict_of(row, answer):
    if isinstance(answer, ai_cli.Proposal):
        return "right" if is_right(row, answer.command) else "wrong"
    hits = [is_right(row, option.command) for option in answer.options[: choices.MOST_CHOICES]]
    return (
        "nothing"
        if not hits
        else "first choice"
        if hits[0]
        else "later choice"
        if any(hits)
        else "wrong choices"
    )


def count(paths, shown):
    totals = defaultdict(Counter)
    for row, folder in staged(paths):
        answer = ai_cli.translate(row["request"], folder)
        totals[row["set"]][verdict := verdict_of(row, answer)] += 1
        if verdict in shown:
            print(f"{verdict}: {row['request']}")
            for each in getattr(answer, "options", [answer]):
                print("    ", each.command, *getattr(each, "unread", ()), sep="  ")
    for name, counts in totals.items():
        within = counts["right"] + counts["first choice"] + counts["later choice"]
        shares = f"{counts['right'] / counts.total():.0%} right, {within / counts.total():.0%} within three"
        print(
            f"{name}, {counts.total()}: {shares};", ", ".join(f"{counts[each]} {each}" for each in VERDICTS)
        )


def contests(paths):
    """For each request, the signs of each match that has a command, and whether that is right."""
    library = loading.load()
    for row, folder in staged(paths):
        request, env = row["request"], Environment.of(Place(folder, dict(os.environ)))
        try:
            stop = readings.read(request, split(request), library, env).stop
        except Declined:
            continue
        write = partial(translator.written, library)
        found = [
            (each.signs, is_right(row, choice.option.command))
            for each in choices.ranked(Query(request, library, env), stop)
            for choice in list(choices.choices_of(each, write))[:1]
        ]
        if any(right for _, right in found):
            yield found


def fit(paths):
    """By softmax regression."""
    rows = list(contests(paths))
    weights, squares = [0.0] * len(scoring.WEIGHTS), [1e-9] * len(scoring.WEIGHTS)
    for _ in range(400):
        slopes = [-0.05 * weight for weight in weights]
        for row in rows:
            odds = [
                math.exp(sum(w * sign for w, sign in zip(weights, signs, strict=True))) for signs, _ in row
            ]
            whole, good = sum(odds), sum(each for each, (_, right) in zip(odds, row, strict=True) if right)
            for each, (signs, right) in zip(odds, row, strict=True):
                step = each * right / good - each / whole
                slopes = [slope + step * sign for slope, sign in zip(slopes, signs, strict=True)]
        squares = [square + slope**2 for square, slope in zip(squares, slopes, strict=True)]
        weights = [
            w + 2 * slope / square**0.5 for w, slope, square in zip(weights, slopes, squares, strict=True)
        ]
    print(scoring.Signs(*(round(weight, 1) for weight in weights)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--show", action="append", default=[], choices=VERDICTS, help="list these requests")
    parser.add_argument("--fit", action="store_true", help="print the weights that rank these requests best")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["AI_CLI_HOME"] = home
        fit(options.files) if options.fit else count(options.files, options.show)


if __name__ == "__main__":
    main()
