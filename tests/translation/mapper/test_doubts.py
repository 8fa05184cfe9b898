"""Model-written requests to change files, whose plain reading the files at hand put in doubt."""

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

FILES = (
    "a.txt",
    "b.txt",
    "Makefile",
    "docs/guide.md",
    "docs/old/plan.md",
    "scripts/run.sh",
    "out/x.log",
    "out/é.JPG",
    "out/café.md",
    "tmp/plan.md",
)
QUESTIONS = {
    "move everything in docs to out except the .md files": "not inside subfolders",
    "delete all .md files except old/plan.md": "there is docs/old/plan.md",
    "move docs/old/plan.md to the parent folder": "or that of docs/old",
    "move docs/guide.md to the old folder": "there is docs/old",
    "move scripts/run.sh to scripts/run": "a new name or a folder",
    "rename a.txt to .md": "the whole name",
    "move a.txt into notes.zip": "in that archive",
    "copy a.txt to example.com": "a server",
    "create a symlink to guide.md in docs": "What should the link be called",
    "archive everything in docs": "What should the archive be called",
    "merge all txt files into a.txt": "its text would be lost",
    "record the uptime in out/x.log": "already has text",
    "show the date and the uptime and save them to s.txt": "Which text should go",
    "delete line 2 of a.txt and delete line 4 of a.txt": "numbers of that file's lines",
    "remove duplicates from a.txt and sort it": "only show it sorted",
    "list the files in out and remove the empty ones": "or from the disk",
    "comment out line 1 of docs/guide.md": "starts no comment",
    "rename a.txt to csv": "the whole name",
    "rename a.txt to the current date": "write out the date",
    "delete all files in out except cafe.md": "there is café.md",
}
UNCLEAR = [
    "delete all txt files except those in docs and a.txt",
    "delete all txt files except the newest and a.txt",
    "delete all files in out except log files modified today",
    "delete everything in docs except non-empty folders",
    "delete the files older than a year and files named core",
    "delete pyc files and folders named __pycache__",
    "delete the .md files and empty folders in docs",
    "move a.txt and the .md files in docs to out",
    "delete the largest folder",
    "remove a.txt from the index",
    "move a.txt, and the .md files in docs, to out",
    "create a relative symlink to a.txt",
    "create a zip of docs in out",
    "delete the files between 500 and 1GB",
    "find folders without python files",
]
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
    "find files more than 2 levels deep": "find . -mindepth 3 -type f",
    "find files not writable by anyone": "find . -type f ! -perm /a=w",
    "find files not modified in 30 days or empty": r"find . -type f \( ! -mtime -30 -o -empty \)",
    "copy all files in docs recursively to out": "cp -Rn docs/. out/",
    "delete .pyc files and __pycache__ folders": (
        "find . -type f -name '*.pyc' ! -path '*/.git/*' -delete && "
        "find . -mindepth 1 -type d -name __pycache__ ! -path '*/.git/*' -prune -exec rm -r -- {} +"
    ),
    "move a.txt to docs and delete the log files in out": (
        "mv -n a.txt docs/ && find out -type f -name '*.log' ! -path '*/.git/*' -delete"
    ),
    "create a folder called w, copy a.txt into it and list it, then delete w": (
        "mkdir -p w && cp -n a.txt w/ && ls w && rm -r w"
    ),
    "git pull and then delete all .log files": (
        "git pull && find . -type f -name '*.log' ! -path '*/.git/*' -delete"
    ),
    "save the date to a.txt": "date > a.txt",
    "delete the out and docs folders": "rm -r out docs",
    "delete all folders in docs except old": (
        "find docs -mindepth 1 -maxdepth 1 -type d ! -name old ! -name .git -exec rm -r -- {} +"
    ),
    "chmod 600 everything in out": ("find out -type f ! -name .git ! -path '*/.git/*' -exec chmod 600 {} +"),
}


@pytest.fixture
def read(work):
    for name in FILES:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("1\n")
    return lambda words: answer(words, loading.load(), Environment(Place.here(), "gnu", False, ()))[0]


@pytest.mark.parametrize(("words", "question"), QUESTIONS.items())
def test_gets_a_question(read, words, question):
    result = read(words)
    assert isinstance(result, NoAnswer)
    assert question in result.reason


@pytest.mark.parametrize(("words", "command"), COMMANDS.items())
def test_leaves_no_doubt(read, words, command):
    assert read(words)[0] == command


@pytest.mark.parametrize("words", UNCLEAR)
def test_gets_no_command(read, words):
    assert isinstance(read(words), NoAnswer)
