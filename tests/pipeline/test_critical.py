"""A bare `--print` warns of a critical command, and loads the gate only where it must."""

import os
from pathlib import Path

import pytest
from driving import cli

from ai_cli.core.paths import is_within
from ai_cli.core.records import Coverage, Proposal, Risk
from ai_cli.pipeline.critical import critical_warning, stays_in_own_folder
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify
from ai_cli.translation.mapper import loading, translate


@pytest.mark.parametrize("words", [["delete the folder /etc"], ["kill process 1"], ["fix", "rm /etc"]])
def test_a_critical_command_is_printed_with_a_warning(words):
    done = cli("--print", *words)
    assert (done.stdout.count("\n"), done.returncode) == (1, 0)
    assert "risk: critical" in done.stderr


def test_also_for_a_powershell_that_is_not_installed():
    done = cli("--print", "--shell", "pwsh", "delete the folder /etc", env={"PATH": "/nowhere"})
    assert ("Remove-Item" in done.stdout, "risk: critical" in done.stderr) == (True, True)


def test_each_example_that_skips_the_gate_stays_in_the_folder(place):
    examples = [
        Proposal(command, "pattern", pattern.category)
        for pattern in loading.load().patterns()
        for way in pattern.ways
        for request, command in way.examples.items()
        if stays_in_own_folder(Proposal(command, "pattern", pattern.category), request, place)
    ]
    assert len(examples) > 300
    for example in examples:
        effects = analyse(example.command, place)
        paths = [target.path for target in (*effects.targets, *effects.reaches)]
        assert all(is_within(path, place.cwd) for path in paths), example.command
        assert classify(effects, Coverage.FULL, place).risk < Risk.CRITICAL, example.command


def test_no_example_of_a_pattern_that_only_shows_is_critical(place):
    patterns = [pattern for pattern in loading.load().patterns() if pattern.does.action == "query"]
    commands = {command for it in patterns for way in it.ways for command in way.examples.values() if command}
    assert len(commands) > 500
    for command in commands:
        verdict = classify(analyse(command, place), Coverage.FULL, place, walk_limit=0)
        assert verdict.risk < Risk.CRITICAL, command


def warning(request, place):
    return critical_warning(translate(request, place), request, place)


@pytest.mark.parametrize(
    "request_",
    [
        "delete the folder root/etc",
        "delete the folder ../../../../../../../../etc",
        "delete my link/etc",
        "delete the folder ~",
        "move /usr to old",
        'run "killall5 -9" on each .txt file',
        "delete the folder /etc and list files",
        "build the project",
    ],
)
def test_a_value_that_leaves_the_folder_is_judged(request_, place):
    os.symlink("/", "root")
    os.symlink("/", "my link")
    Path("Makefile").write_text("all:\n\tkillall5\n")
    assert "critical" in warning(request_, place)


def test_the_working_folder_counts(place, home):
    assert not warning("delete all files", place)
    assert warning("delete passwd", place._replace(cwd="/etc"))
    assert warning(f"delete the folder {home.name}", place._replace(cwd=str(home.parent)))


def test_your_own_pattern_is_always_judged(place):
    os.makedirs(loading.user_folder())
    assert "critical" in critical_warning(Proposal("killall5", "pattern", "files"), "tidy up", place)


@pytest.mark.parametrize(
    "request_", ["show all files", "delete log files older than 7 days", "show disk usage"]
)
def test_the_usual_request_does_not_load_the_gate(request_, home):
    (home / "project").mkdir()
    done = cli("--print", request_, env={"PYTHONPROFILEIMPORTTIME": "1"}, cwd=home / "project")
    assert done.stdout
    assert "ai_cli.safety.risk" not in done.stderr
