"""Several commands in one entry."""

import random
from pathlib import Path

import pytest
from driving import Journalled, run_series, wait_until
from random_scripts import SET_UP, random_script
from scratch import fill, picture, shell

from ai_cli.undo.entry import BusyError
from ai_cli.undo.restore_plan import ConflictError, OnConflict
from ai_cli.undo.transaction import Series


@pytest.mark.parametrize("watch", [True, False])
def test_one_undo_takes_back_all_steps(work, watch):
    fill(work)
    before, journalled = picture(work), Journalled(watch)
    changes = run_series(
        journalled,
        "echo x > docs/new; rm docs/d.md",
        "ls",
        "mv docs manual",
        "echo y >> manual/new; rm twin1",
    )
    after = picture(work)
    assert {(Path(change.path).relative_to(work).as_posix(), change.kind) for change in changes} == {
        *((name, "deleted") for name in ("docs/d.md", "docs/guide.md", "twin1")),
        *((name, "created") for name in ("manual/new", "manual/guide.md")),
    }
    assert len(journalled.entries()) == 1
    journalled.undo()
    assert picture(work) == before
    journalled.redo()
    assert picture(work) == after


@pytest.mark.parametrize("seed", range(20))
def test_random_steps(seed, work):
    shell(SET_UP)
    # A step that only makes and removes a file leaves no part, and so its folder's time stays.
    before, journalled, chance = picture(work, folder_times=False), Journalled(), random.Random(seed)
    scripts = (random_script(chance) for _ in range(3))
    run_series(journalled, *scripts, "touch ran")
    journalled.undo()
    assert picture(work, folder_times=False) == before


@pytest.mark.parametrize("later", ["echo 2 >> a", "mv a b; echo 2 >> b", "touch other"])
def test_an_edit_between_two_steps_is_a_conflict(work, later):
    journalled = Journalled()
    run_series(journalled, "echo 1 > a", lambda: shell("echo mine >> a"), later)
    with pytest.raises(ConflictError):
        journalled.undo()
    journalled.undo(OnConflict.FORCE)
    assert list(work.iterdir()) == []


def test_steps_that_change_nothing_leave_no_entry():
    journalled = Journalled()
    assert run_series(journalled, "ls", "rm -f missing; ./missing") == ()
    assert journalled.entries() == []


def test_the_quota_counts_earlier_steps(work):
    fill(work)
    journalled = Journalled(quota=2_000_000)
    series = journalled.transaction("plan", Series)
    journalled.run("rm big.bin; head -c 1500000 /dev/zero > more", within=series)
    assert "quota" in journalled.plan("rm more").limits[0]


def test_a_steps_background_job_holds_the_whole(work):
    journalled = Journalled()
    run_series(journalled, "(until [ -e ../go ]; do sleep 0.05; done; touch late) &", "touch b")
    with pytest.raises(BusyError):
        journalled.undo()
    shell("touch ../go")
    wait_until(lambda: not journalled.entries()[0].is_running)
    journalled.undo()
    assert list(work.iterdir()) == []
