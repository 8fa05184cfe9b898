"""A command that changes "the 3 oldest" names them, and they are the ones that find and sort would give."""

import os
import subprocess

import pytest

from ai_cli.safety.effects import analyse
from ai_cli.translation.mapper import translate

NAMES = ["a.log", "-b.log", "c d.LOG", "e.txt", "sub/f.log", "sub/deep/g.log", "keep/h.log", ".git/i.log"]


@pytest.fixture(autouse=True)
def project(work):
    for number, name in enumerate(NAMES, 1):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("x" * (number * 5 % 9))
        os.utime(work / name, (0, 1e9 - number * 86400))


@pytest.mark.parametrize(
    "files",
    [
        "the 3 oldest files",
        "the two largest log files",
        "the newest file in sub",
        "all .log files except the 2 newest",
        "the 4 smallest files directly in this folder",
        "the 3 oldest files except those in keep",
        "the 2 largest files smaller than 6 bytes",
        "the 2 oldest files except sub/deep/g.log",
    ],
)
def test_the_named_files_are_those_that_the_pipeline_takes(files, place, work):
    named = translate(f"delete {files}", place).command
    effects = analyse(named, place)
    assert named.startswith("rm ")
    assert not effects.unforeseen

    # After another clause, the files are not known beforehand.
    piped = translate(f"create a folder named new, then delete {files}", place).command
    assert "xargs" in piped
    subprocess.run(["bash", "-c", piped], check=True)
    gone = {str(work / name) for name in NAMES if not (work / name).exists()}
    assert gone == {target.path for target in effects.targets}
