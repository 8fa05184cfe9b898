"""A shell script's own text raises the level of a call. The scripts here are judged, never run."""

import os

import pytest

from ai_cli.core.records import Coverage, Place, Risk
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify

SCRIPTS = {
    "x.sh": "#!/bin/sh\nset -e\nrm -rf build\npsql -c 'drop table t'",
    "night": "#!/usr/bin/env bash\ncd tools && ./dev b",
    "install": "dropdb shop",  # named like a described program
    "tools/dev": 'cd "$(dirname "$0")"\n. ./lib.sh\ncase "${1:-}" in a) make;;\nb \\\n | c) again;;\nesac',
    "tools/lib.sh": "again() {\n  psql <<SQL\nDROP TABLE t;\nSQL\n}",
    "tools/beside": 'HERE="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"\nsource "$HERE/lib.sh"\nagain',
    "wrap": 'exec "$@"',
    "trapped": "trap 'docker compose down -v' EXIT\npytest",
    "tidy": 'tmp=\ntrap \'rm -rf "$tmp"/*\' EXIT\ntmp=$(mktemp -d)\nrm -rf build; date "$WHEN"',
    "itself": "./itself; . ./itself",
    "broken": "if (",
    "python": "#!/usr/bin/python3\ndropdb shop",
    "binary": "\0\ndropdb shop",
    "long": "true\n" * 20_000 + "dropdb shop",
    "node_modules/tool": "kill 123",
    "package.json": '{"scripts": {"go": "./x.sh"}}',
}


@pytest.fixture
def judge(work, home):
    for name, text in SCRIPTS.items():
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(text + "\n")
    (home / ".profile").write_text("kill 123\n")
    os.mkfifo(work / "pipe")
    place = Place(str(work), {"HOME": str(home), "PATH": os.defpath})
    return lambda command: classify(analyse(command, place), Coverage.FULL, place)


@pytest.mark.parametrize(
    "command",
    [
        *("./x.sh", "bash x.sh", "sh -e ./x.sh", "source x.sh", "chmod +x x.sh && nohup ./x.sh &"),
        *("./night", "./install", "tools/dev c", 'tools/dev "$(cat wrap)"', "tools/beside"),
        *("./wrap dropdb shop", "./trapped", "npm run go"),
    ],
)
def test_a_script_that_goes_beyond_files_is_high(command, judge):
    verdict = judge(command)
    assert verdict.risk is Risk.HIGH
    assert any(reason.startswith("in the script ") for reason in verdict.reasons)


@pytest.mark.parametrize(
    "command",
    [
        *("tools/dev a", "tools/dev", "source tools/lib.sh", "./wrap pytest", "./tidy", "./itself"),
        *("./broken", "./python", "./binary", "./long", "./pipe", "node_modules/tool", ". ~/.profile"),
    ],
)
def test_any_other_script_stays_medium(command, judge):
    assert judge(command).risk is Risk.MEDIUM


def test_only_what_goes_beyond_files_is_a_reason(judge):
    reasons = judge("./x.sh").reasons
    assert "in the script x.sh, psql drops the table t" in reasons
    assert not any("build" in reason for reason in reasons)


def test_a_scripts_work_on_another_machine_counts(judge, work):
    (work / "there").write_text("ssh web frobnicate\n")
    assert any(reason.startswith("there, frobnicate") for reason in judge("./there").reasons)
