"""Model-written tasks of one plain sentence, judged by what their commands print and leave."""

import os
import subprocess

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import translate

FILES = {"d/a.txt": "one two\n", "d/b.txt": "x\n", "d/c.txt": "three four five\nsix\n", "n.txt": "one\n"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "d/sub").mkdir(parents=True)
    for age, (name, text) in enumerate(FILES.items()):
        (tmp_path / name).write_text(text)
        os.utime(tmp_path / name, (1e9 + age, 1e9 + age))
    return tmp_path


def run(request, folder):
    command = translate(request, Place(str(folder), {"HOME": str(folder), "PATH": "/usr/bin:/bin"})).command
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    ("wording", "printed"),
    [
        ("list the second largest file in d", "8 d/a.txt"),
        ("list the .txt files in d sorted by size in reverse order", "2 d/b.txt 8 d/a.txt 20 d/c.txt"),
        ("count the files and the number of folders in d", "3 1"),
        ("is n.txt newer than d/a.txt", "yes"),
        ("check if n.txt is larger than 1KB", "no"),
        ("which of d/a.txt and d/c.txt is smaller", "d/a.txt"),
        ("print 1 if gone.txt exists and 0 otherwise", "0"),
        ("print the last word of d/c.txt", "six"),
        ("search for one in the files n.txt and d/b.txt", "n.txt:1:one"),
        ("list the directory names in d", "d/sub"),
    ],
)
def test_prints(folder, wording, printed):
    assert run(wording, folder).split() == printed.split()


@pytest.mark.parametrize(
    ("wording", "made", "gone"),
    [
        ("create a folder p with the subfolders src, bin and doc", "p p/src p/bin p/doc", ""),
        ("create a folder p containing a file named README", "p p/README", ""),
        ("write 'hi' to the file h.txt in the folder d", "d/h.txt", ""),
        ("copy n.txt to file2", "file2", ""),
        ("remove the two files a.txt and b.txt in d", "", "d/a.txt d/b.txt"),
        ("delete the subfolder sub of d", "", "d/sub"),
        ("delete the second newest file in d", "", "d/b.txt"),
        ("if n.txt exists, delete it", "", "n.txt"),
        ("if gone.txt exists, delete n.txt", "", ""),
        ("delete n.txt if it is executable", "", ""),
    ],
)
def test_changes(folder, wording, made, gone):
    def paths():
        return {str(path.relative_to(folder)) for path in folder.rglob("*")}

    before = paths()
    run(wording, folder)
    assert (paths() - before, before - paths()) == ({*made.split()}, {*gone.split()})
