"""Judges and explains spliced and mangled commands, and runs none: any crash, and the slowest of them.

    python benchmarks/gate_fuzz.py [--seconds 180] [--seed 0]

The raw material is the examples in patterns/programs.
"""

import argparse
import random
import tempfile
import time
import tomllib
import traceback
from contextlib import suppress
from pathlib import Path

from ai_cli.patterns import FOLDER
from verdicts import judge, scratch_project

from ai_cli.core.errors import UsageError
from ai_cli.safety.effects.explain import explain
from ai_cli.shell.quoting import quote

SCRAPS = [*" \n;&|()<>{}[]'\"`$\\*?~#=!,/-+%:@", "$(", "${", "$((", "))", "<<E\n", "&&", "..", "é", "\udce9"]
SCRAPS += [
    " -- ",
    " '' ",
    " $u ",
    ' "$@" ',
    " $(ls) ",
    " $(date +%s) ",
    " $(cat f) ",
    " {a,b} ",
    " /* ",
    " - ",
]
FORMS = [
    "@; @",
    "@ | @",
    "@ && @ || @",
    "$(@)",
    "for f in $(@); do @ $f; done",
    "f() { @; }; f",
    "@ | xargs @",
]
FORMS += ["find . -exec @ {} +", "ls | while read f; do @ $f; done", "sh -c %", "ssh h %", "python3 -c %"]
FORMS += ["awk %", "sed %", "psql -c %", "echo % | base64 -d | sh", "case $(@) in *) @;; esac", "@ <(@)"]


def examples():
    tables = (
        t
        for p in sorted(Path(FOLDER, "programs").glob("*.toml"))
        for t in tomllib.loads(p.read_text()).values()
    )
    return [
        command for table in tables for listed in table.get("examples", {}).values() for command in listed
    ]


def mangled(chance, material):
    command = chance.choice(material)
    for _ in range(chance.randint(1, 4)):
        at, kind = chance.randint(0, len(command)), chance.randrange(5)
        if kind == 0:
            command = command[:at] + chance.choice(SCRAPS) + command[at + chance.randrange(3) :]
        elif kind == 1:
            command = command[:at] + command[at : at + 4] * chance.choice((0, 2, 300)) + command[at + 4 :]
        elif kind == 2:
            words = command.split(" ")
            words.insert(
                chance.randint(0, len(words)),
                chance.choice(chance.choice(material).split(" ") + SCRAPS[-10:]),
            )
            command = " ".join(words)
        else:
            form = chance.choice(FORMS)
            first, *rest = form.split("@")
            pieces = chance.sample([command, *chance.choices(material, k=2)], 3)
            command = first.replace("%", quote(command)) + "".join(
                map("".join, zip(pieces, rest, strict=False))
            )
    return command


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, material = random.Random(options.seed), examples()
    count, crashes, slowest = 0, {}, (0.0, "")
    with tempfile.TemporaryDirectory() as root:
        place = scratch_project(Path(root).resolve())
        judge("true", place)  # compiles the descriptions
        end = time.monotonic() + options.seconds
        while time.monotonic() < end:
            command, start = mangled(chance, material), time.process_time()
            try:
                with suppress(UsageError):
                    judge(command, place)
                    explain(command, place)
            except Exception:
                crashes.setdefault(traceback.format_exc(-1), command)
            count, slowest = count + 1, max(slowest, (time.process_time() - start, command))
    for trace, command in crashes.items():
        print(f"{command[:300]!a}\n{trace}")
    print(f"{count:,} commands, {len(crashes)} kinds of crash")
    print(f"slowest: {slowest[0]:.2f} s of processor time, {slowest[1][:200]!a}")
    raise SystemExit(bool(crashes))


if __name__ == "__main__":
    main()
