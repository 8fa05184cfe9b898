"""Run, undo, redo, undo: the tree is each time exactly what it was."""

import random

import pytest
from commands import FORESEEABLE, IN_A_REPOSITORY, UNFORESEEABLE
from driving import Journalled
from random_scripts import SET_UP, random_script
from scratch import GIT_SET_UP, changed_files, fill, picture, shell

from ai_cli.core.records import Coverage
from ai_cli.run.protection import Method


def round_trip(journalled, command, work):
    before = picture(work)
    report = journalled.run(command)
    after = picture(work)
    assert (report.gaps, report.refused, report.fault) == ((), (), "")
    assert after != before

    journalled.undo()
    assert picture(work) == before
    journalled.redo()
    assert picture(work) == after
    journalled.undo()
    assert picture(work) == before
    return report, changed_files(before, after)


def listed(report, work):
    return {c.path.removeprefix(f"{work}/"): c.kind for c in report.changes if not c.is_folder}


@pytest.mark.parametrize("command", FORESEEABLE)
def test_snapshot(command, work):
    fill(work)
    journalled = Journalled(watch=False)
    assert journalled.plan(command)[:3] == (Method.SNAPSHOT, Coverage.FULL, Coverage.FULL)
    report, changed = round_trip(journalled, command, work)
    assert listed(report, work) == changed


@pytest.mark.parametrize(
    ("command", "is_hidden"),
    [(c, False) for c in UNFORESEEABLE + IN_A_REPOSITORY] + [(c, True) for c in FORESEEABLE],
)
@pytest.mark.slow
def test_checkpoint(command, is_hidden, work, monkeypatch):
    fill(work)
    if command in IN_A_REPOSITORY:
        shell(GIT_SET_UP)
    journalled = Journalled(watch=False)
    if is_hidden:  # so that the checkpoint alone must bring it back
        monkeypatch.setenv("SCRIPT", command)
        command = "printenv SCRIPT | rev | rev | bash"
        assert journalled.plan(command)[:2] == (Method.CHECKPOINT, Coverage.PARTIAL)
    report, changed = round_trip(journalled, command, work)
    assert listed(report, work) == changed


@pytest.mark.parametrize("command", FORESEEABLE + UNFORESEEABLE + IN_A_REPOSITORY)
def test_watched(command, work):
    fill(work)
    if command in IN_A_REPOSITORY:
        shell(GIT_SET_UP)
    journalled = Journalled()
    assert journalled.plan(command)[:2] == (Method.WATCH, Coverage.FULL)
    report, changed = round_trip(journalled, command, work)
    if not ("twin1" in command and ">>" in command) and "rm hard" not in command and "mmap" not in command:
        assert listed(report, work) == changed  # a file changed under another name is listed by that name


@pytest.mark.parametrize(
    "change",
    [
        "chmod 600 src/pkg/util.py",
        "touch src/pkg/new",
        "rm src/pkg/util.py",
        "echo x > src/pkg/util.py",
        "chmod 755 a.txt; mv a.txt src/pkg/util.py",
        "mkdir -p src/pkg/a/b; touch src/pkg/a/b/c",
    ],
)
@pytest.mark.parametrize("watch", [True, False])
def test_changes_deep_in_a_folder_that_the_command_then_closes(change, watch, work):
    fill(work)
    round_trip(Journalled(watch=watch), f"{change}; chmod 644 src", work)


def test_a_hard_link_is_rejoined_with_a_name_in_a_closed_folder(work):
    shell(SET_UP)
    round_trip(Journalled(watch=False), "echo b | rev | xargs rm; chmod 600 d", work)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("watch", [True, False])
@pytest.mark.slow
def test_random_parallel_scripts(seed, watch, work):
    shell(SET_UP)
    before = picture(work)
    journalled = Journalled(watch)
    report = journalled.run(random_script(random.Random(seed)) + "; touch ran")
    journalled.undo()
    assert (report.gaps, picture(work)) == ((), before)
