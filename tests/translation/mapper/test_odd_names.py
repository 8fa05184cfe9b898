"""A name that a shell or a program would take for something else is written so that it means the file."""

import os
from pathlib import Path

import pytest

from ai_cli.translation.mapper import translate


@pytest.mark.parametrize(
    ("folder", "request_", "command"),
    [
        ("~", 'delete the folder "~"', "rm -r ./~"),
        ("~", "delete the folder ~", "rm -r ./~"),
        ("~", "delete ~", "rm -r ./~"),
        ("~", 'list files in "~"', "ls ./~"),
        ("~", "list files in ~", "ls ~"),
        ("~", 'rename "~" to old', "mv -nT ./~ old"),
        ("~", "move a.txt into the folder named ~", "mv -n a.txt ./~/"),
        ("~/x", "delete the folder ~/x", "rm -r ./~/x"),
        ("docs/~", "delete ~ in docs", "rm -r 'docs/./~'"),
        ("docs", 'delete the folder "~"', "rm -r ./~"),
        ("docs", "create a folder named ~", "mkdir -p ./~"),
        ("docs", "create a folder named ~/x", "mkdir -p ~/x"),
        ("docs", 'move a.txt to "~"', "mv -n a.txt ~/"),
        ("~root", "delete ~root", "rm -r '~root'"),
        ("-rf", "delete -rf", "rm -r ./-rf"),
        ("=x", "delete =x", "rm -r '=x'"),
        ("+1", 'go to "+1"', "cd ./+1"),
        ("web:old", 'compress "web:old"', "tar -czf ./web:old.tar.gz ./web:old"),
        ("web:old", "sync docs to web:old", "rsync -av docs/ ./web:old"),
        ("docs", "sync docs to web:old", "rsync -av docs/ web:old"),
        ("web:old", "copy a.txt to web:old", "cp -n a.txt ./web:old/"),
        ("docs", "archive a.txt as x:y.tar", "tar -caf ./x:y.tar a.txt"),
    ],
)
def test_a_folder(folder, request_, command, place):
    os.makedirs(folder)
    os.makedirs("docs", exist_ok=True)
    Path("a.txt").touch()
    assert translate(request_, place).command == command


def test_awk_does_not_take_a_file_for_an_assignment(place):
    Path("year=2024.txt").touch()
    assert " ./year=2024.txt" in translate("sum column 2 of year=2024.txt", place).command
