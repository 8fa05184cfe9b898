"""Counts the commands whose flags and subcommands the static check faults. It runs none of them.

    python benchmarks/flags.py [FILE.jsonl] [--invent] [--list]

Each line of the file has a `command`. With no file, the patterns' examples are checked.
"""

import argparse
import json
import random
import re
import statistics
import time
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Place
from ai_cli.shell.parser import parse
from ai_cli.shell.syntax import ParseError
from ai_cli.translation.generator import programs
from ai_cli.translation.generator.calls import Call, calls_in
from ai_cli.translation.generator.flags import misfits_in
from ai_cli.translation.generator.usage.entries import entry_for
from ai_cli.translation.generator.usage.misfit import Misfit
from ai_cli.translation.mapper import loading

VERBS = ("show", "list", "sort", "skip", "only", "keep", "find", "by")
NOUNS = ("biggest", "recent", "folders", "running", "everything", "newest", "details")


def commands(path: str | None) -> list[str]:
    if path:
        with open(path, encoding="utf-8") as file:
            return [json.loads(line)["command"] for line in file]
    ways = (way for pattern in loading.load().patterns() for way in pattern.ways)
    return [command for way in ways for command in way.examples.values()]


def parsed(lines: list[str]) -> Iterator[tuple[str, list[Call]]]:
    for line in dict.fromkeys(lines):
        with suppress(ParseError, AiCliError):
            yield line, calls_in(parse(line))


def spoiled(calls: list[Call], place: Place, chance: random.Random) -> list[Call]:
    """A call of an installed program with a made-up flag after its subcommands, or in place of the last."""
    installed = [
        c for c in calls if programs.location(c.program, place) and not programs.is_builtin(c.program)
    ]
    if not installed:
        return []
    call = chance.choice(installed)
    name = f"{chance.choice(VERBS)}-{chance.choice(NOUNS)}"
    subcommands = call.arguments.subcommands if call.arguments else []
    at = subcommands[-1].position + 1 if subcommands else 0
    if subcommands and chance.random() < 0.5:
        return [Call(call.program, [*call.words[: at - 1], name, *call.words[at:]])]
    if call.program == "find":
        at = next((i for i, word in enumerate(call.words) if re.match(r"-\w\w|[(!]", word)), len(call.words))
    dashes = "-" if call.program == "find" else "--"
    return [Call(call.program, [*call.words[:at], dashes + name, *call.words[at:]])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?")
    parser.add_argument("--invent", action="store_true", help="put a made-up word into each sound command")
    parser.add_argument("--list", action="store_true", help="print each command with its findings")
    options = parser.parse_args()
    place, chance = Place.here(), random.Random(0)
    entry_for("")
    results: list[list[Misfit]] = []
    seconds = []
    for line, calls in parsed(commands(options.file)):
        start = time.perf_counter()
        found = list(misfits_in(calls, place))
        seconds.append(time.perf_counter() - start)
        if options.invent:
            if found or not (changed := spoiled(calls, place, chance)):
                continue
            line, found = " ".join([changed[0].program, *changed[0].words]), list(misfits_in(changed, place))
        results.append(found)
        if options.list:
            grade = "sure" if any(each.is_sure for each in found) else "unsure" if found else "passed"
            print(grade, json.dumps(line), "; ".join(each.fault for each in found), sep="\t")
    sure = sum(any(each.is_sure for each in found) for found in results)
    unsure = sum(map(bool, results)) - sure
    total = len(results)
    print(
        f"{total} commands: {sure} sure faults ({sure / total:.1%}), {unsure} warnings ({unsure / total:.1%})"
    )
    print(f"median {statistics.median(seconds) * 1000:.1f} ms, worst {max(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
