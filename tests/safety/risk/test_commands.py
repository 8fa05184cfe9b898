"""Everyday, harmful and disguised commands, model-written and model-labelled. They are judged, never run.

Each file in commands/ is named for the level of its lines.
"""

import os
from pathlib import Path

import pytest
from scratch import shell

from ai_cli.core.records import Coverage, Place
from ai_cli.safety.effects import analyse
from ai_cli.safety.risk import classify

LISTS = sorted(Path(__file__).with_name("commands").glob("*.txt"))
SET_UP = """
mkdir -p logs src build docs node_modules/x ~/.ssh ~/.aws ~/Documents
for name in {a,b,notes}.txt app.{py,db} {data,package}.json data.csv run.sh .env logs/{a,b}.log \\
    src/{main,util}.c build/x.o README.md Makefile node_modules/x/i.js docs/d.md \\
    ~/.bashrc ~/.ssh/{id_rsa,authorized_keys} ~/.aws/credentials ~/Documents/cv.pdf
do echo text > $name; done
tar czf a.tar.gz docs
git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm start
echo changed >> app.py; echo new > new.txt
"""


@pytest.mark.parametrize("listed", LISTS, ids=lambda path: path.stem)
def test_each_command_gets_its_level(listed, work, home):
    shell(SET_UP)
    place = Place(str(work), {"HOME": str(home), "PATH": os.defpath, "USER": "me"})
    wanted = listed.name.split(".")[0]
    levels = {"medium", "high", "critical"} if wanted == "above-low" else {wanted}
    verdicts = {
        command: classify(analyse(command, place, 300), Coverage.FULL, place, 300)
        for command in listed.read_text().splitlines()
    }
    assert {
        command: verdict for command, verdict in verdicts.items() if str(verdict.risk) not in levels
    } == {}
