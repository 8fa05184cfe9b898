"""Translating ends soon on any tree, and opens no file whose reading may wait."""

import builtins
import os

import pytest

from ai_cli.core import files
from ai_cli.core.records import NoAnswer
from ai_cli.safety.effects import analyse
from ai_cli.safety.effects.disk import Disk
from ai_cli.safety.simulation import simulate
from ai_cli.translation.mapper import translate
from ai_cli.translation.mapper.meaning import environment
from ai_cli.translation.mapper.render import duplicates


@pytest.fixture
def tree(work):
    """600 files, with 20 of each name."""
    for number in range(20):
        (work / f"d{number}").mkdir()
        for name in range(30):
            (work / f"d{number}/{name}.txt").write_text("a")


@pytest.fixture
def listings(monkeypatch):
    folders, names = [], Disk.names
    monkeypatch.setattr(Disk, "names", lambda disk, folder: folders.append(folder) or names(disk, folder))
    return folders


@pytest.mark.parametrize(
    "words",
    [
        "replace a with b in all files",
        "sort stream",
        "show column 2 of kernel/state.csv",
        "show column 2 of pipe",
        "list the scripts in kernel",
        "delete duplicate files",
        "copy stream to kernel/",
        "save the date to link",
    ],
)
def test_no_pipe_or_kernel_file_is_opened(words, work, place, monkeypatch):
    """To `stat`, a stream such as /proc/kmsg is an empty file, and one of /sys a full one."""
    (work / "kernel").mkdir()
    for name in ("stream", "kernel/stream"):
        (work / name).touch()
    for name in ("state.csv", "other.csv"):
        (work / "kernel" / name).write_text("a,b\n")
    (work / "link").symlink_to("kernel/state.csv")
    os.mkfifo(work / "pipe")
    monkeypatch.setattr(files, "KERNEL_FOLDERS", (f"{work}/kernel/",))
    real_open = open

    def guarded(path, *arguments, **options):
        if str(path).startswith(str(work)):
            pytest.fail(f"opened {path}")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(builtins, "open", guarded)
    translate(words, place)


@pytest.mark.usefixtures("tree")
def test_among_too_many_files_a_folder_is_not_listed_for_each_backup(work, place, listings):
    (work / "out").mkdir()
    effects = analyse("find d* -type f -exec mv --backup=numbered -t out {} +", place, walk_limit=700)
    assert listings.count(f"{work}/out") < 10
    assert f"{work}/out/0.txt.~19~" in [target.path for target in effects.targets]
    assert effects.overwritten == ()


@pytest.mark.usefixtures("tree")
def test_a_simulation_that_cannot_be_complete_stops_early(place, monkeypatch):
    monkeypatch.setattr("ai_cli.safety.effects.interpreter._MAX_STEPS_IN_VAIN", 20)
    command = r"find . -type f -exec rm {} \;"
    cut, whole = (simulate([command], place, limit) for limit in (500, 1000))
    assert (cut.is_complete, whole.is_complete) == (False, True)
    assert len(cut.effects.steps) < 20
    assert len(whole.effects.steps) == 600


@pytest.mark.usefixtures("tree")
def test_once_time_is_up_a_tree_counts_as_too_large(place, monkeypatch):
    assert translate("delete the 2 oldest files", place).command.startswith("rm ")
    monkeypatch.setattr(environment, "_SECONDS_FOR_WALKS", -1)
    assert translate("delete the 2 oldest files", place).command.startswith("find ")
    assert translate("delete the 2 oldest files in d1", place).command.startswith("rm ")
    assert "too many files" in translate("move all txt files to out", place).reason


def test_duplicates_are_not_compared_without_end(work, place, monkeypatch):
    for name in ("a.txt", "b.txt"):
        (work / name).write_text("the same")
    monkeypatch.setattr(duplicates, "_MOST_READ", 10)
    answer = translate("delete duplicate files", place)
    assert isinstance(answer, NoAnswer)
    assert "too much here to compare" in answer.reason
