"""`undo N -- PATH`."""

import pytest
from driving import Journalled, cli
from scratch import fill, picture


@pytest.fixture(params=[True, False], ids=["watched", "unwatched"])
def journalled(request, work):
    fill(work)
    return Journalled(watch=request.param)


def test_paths_come_back_one_by_one_and_the_rest_stays_in_the_entry(journalled, work):
    before = picture(work, folder_times=False)
    journalled.run("rm -r src 'my file.txt' ./-dash logs; echo x > a.txt; mkdir -p new/er; touch new/er/f")
    after = picture(work, folder_times=False)

    assert cli("undo", "1", "--", "src/pkg/util.py", "my file.txt", "-dash", "logs/o*.log").returncode == 0
    now = picture(work, folder_times=False)
    back = ["src", "src/pkg", "src/pkg/util.py", "my file.txt", "-dash", "logs", "logs/old.log"]
    assert now == after | {name: before[name] for name in back}

    assert cli("undo", "--", "new/").returncode == 0
    assert not (work / "new").exists()
    assert cli("undo", "--yes").returncode == 0
    assert picture(work, folder_times=False) == before


def test_later_work_on_the_other_paths_is_still_a_conflict(journalled, work):
    journalled.run("echo x | tee a.txt b.txt notes.txt")
    (work / "b.txt").write_text("before the undo")
    assert cli("undo", "1", "--", "b.txt").returncode == 1
    assert cli("undo", "1", "--", "a.txt").returncode == 0
    (work / "notes.txt").write_text("after it")
    refused = cli("undo", "--yes").stderr
    assert ("b.txt: changed since" in refused, "notes.txt: changed since" in refused) == (True, True)


def test_a_move_is_taken_back_by_either_end_and_a_folders_whole(journalled, work):
    journalled.run("mv a.txt c.txt; mv src lib")
    assert "src/main.py moved with src; name that folder" in cli("undo", "1", "--", "src/main.py").stderr
    assert "has no change of b.txt" in cli("undo", "1", "--", "b.txt").stderr
    assert cli("undo", "1", "--", "c.txt").returncode == 0
    assert [(work / name).exists() for name in ("a.txt", "c.txt", "lib")] == [True, False, True]


def test_without_a_number_it_finds_the_entry_and_a_dry_run_shows_only_that_path(work):
    fill(work)
    Journalled().run("rm a.txt b.txt")
    Journalled().run("rm notes.txt")
    shown = cli("--dry-run", "undo", "--", "a.txt").stdout.partition("\n")[2]
    assert ("a.txt" in shown, "b.txt" in shown, (work / "a.txt").exists()) == (True, False, False)
    assert cli("--batch", "--yes", stdin="undo -- a.txt\n").returncode == 0
    assert [(work / name).exists() for name in ("a.txt", "b.txt", "notes.txt")] == [True, False, False]


def test_hard_links_are_joined_again_across_two_undos(work):
    fill(work)
    before = picture(work, folder_times=False)
    Journalled(watch=False).run("echo twin1 twin2 | rev | rev | xargs rm")
    assert [cli("undo", "--", name).returncode for name in ("twin1", "twin2")] == [0, 0]
    assert picture(work, folder_times=False) == before
