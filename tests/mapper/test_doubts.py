"""Model-written requests to change files, whose plain reading the files at hand put in doubt."""

import sys

import pytest

from ai_cli.mapper import library
from ai_cli.mapper.surroundings import Surroundings
from ai_cli.mapper.translator import answer
from ai_cli.records import NoAnswer, Place

FILES = ("a.txt", "b.txt", "Makefile", "docs/guide.md", "docs/old/plan.md", "scripts/run.sh", "out/x.log")
QUESTIONS = {
    "move all files from docs to out and delete the folder": "would delete out",
    "zip docs into d.zip and delete it": "would delete d.zip",
    "move all files from docs to out and delete docs": "subfolders of docs would be lost",
    "copy a.txt to b.txt and delete a.txt": "b.txt is there already",
    "move everything in docs to out except the .md files": "not inside subfolders",
    "delete all .md files except old/plan.md": "there is docs/old/plan.md",
    "zip docs and delete it": 'What does "it" refer to',
    "back up a.txt and move it to out": 'What does "it" refer to',
    "move docs/old/plan.md to the parent folder": "or that of docs/old",
    "move docs/guide.md to the old folder": "there is docs/old",
    "move scripts/run.sh to scripts/run": "a new name or a folder",
    "rename a.txt to .md": "would hide the file",
    "move a.txt into notes.zip": "in that archive",
    "copy a.txt to example.com": "a server",
    "make the scripts executable": "The folder, or its files",
    "create a symlink to guide.md in docs": "What should the link be called",
    "archive everything in docs": "What should the archive be called",
}
COMMANDS = {
    "copy Makefile to Makefile2": "cp -n Makefile Makefile2",
    "rename a.txt to .env": "mv -nT a.txt .env",
    "move a.txt to a.org": "mv -n a.txt a.org",
    "move docs/guide.md to a new folder called old": "mkdir -p old && mv -n docs/guide.md old/",
    "rename docs/old/ to final/": "mv -nT docs/old/ docs/final/",
    "make the scripts folder read-only": "chmod a-w scripts",
    "make a.txt executable for the owner only": "chmod u+x,go-x a.txt",
    "symlink a.txt to c.txt": "ln -sT a.txt c.txt",
    "zip docs and move it to out": "zip -r docs.zip docs && mv -n docs.zip out/",
    "gzip a.txt and move it to out": "gzip a.txt && mv -n a.txt.gz out/",
    "back up a.txt and empty it": "cp -p a.txt a.txt.bak && truncate -s 0 a.txt",
    "create a folder called bin, copy scripts/run.sh into it and make it executable": (
        "mkdir -p bin && cp -n scripts/run.sh bin/ && chmod +x bin/run.sh"
    ),
    "delete the out and docs folders": "rm -r out docs",
    "delete all folders in docs except old": (
        "find docs -mindepth 1 -maxdepth 1 -type d ! -name old ! -name .git -exec rm -r -- {} +"
    ),
    "chmod 600 everything in out": (
        "find out -mindepth 1 ! -type l ! -name .git ! -path '*/.git/*' -exec chmod 600 {} +"
    ),
}


@pytest.fixture
def read(work, monkeypatch):
    monkeypatch.setitem(sys.modules, "en_core_web_sm", None)
    for name in FILES:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("1\n")
    return lambda words: answer(words, library.load(), Surroundings(Place.here(), "gnu", False, ()))[0]


@pytest.mark.parametrize(("words", "question"), QUESTIONS.items())
def test_gets_a_question(read, words, question):
    result = read(words)
    assert isinstance(result, NoAnswer)
    assert question in result.reason


@pytest.mark.parametrize(("words", "command"), COMMANDS.items())
def test_leaves_no_doubt(read, words, command):
    assert read(words)[0] == command
