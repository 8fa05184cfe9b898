"""Model-written requests, whose answers are really run on scratch files."""

import os
import subprocess
import tempfile
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import translate

DAY = 86400
FILES = {
    ".git/stale.log": "", ".git/x.pyc": "", "a.tmp": "t", "keep.tmp": "t", "sub/b.tmp": "t", "sub/m.pyc": "",
    "notes.txt": "a draft, drafted\n", "Notes.TXT": "upper\n", "old notes.txt": "old\n",
    "shopping_list.txt": "egg\n",
    "names.txt": "bo\nal\nbo\n", "README.md": "# r\n", "docs/guide.md": "TODO x\n", "config.yaml": "a: 1\n",
    "logs/six.log": "6\n", "logs/seven.log": "7\n", "ages.csv": "name,age\nal,30\nbo,4\ncy,30\n",
    "sub/__pycache__/c.bin": "c", "big.bin": "x" * 2048, "edge.bin": "x" * 1024,
}  # fmt: skip
AGES = {"logs/six.log": 6.9, "logs/seven.log": 7.1, ".git/stale.log": 30}


@pytest.fixture(autouse=True)
def project(work):
    for name, text in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    for name, days in AGES.items():
        os.utime(work / name, (time.time() - days * DAY,) * 2)


def run(request, place=None):
    place = place or Place.here()
    proposal = translate(request, place)
    assert isinstance(proposal, Proposal), proposal
    done = subprocess.run(["bash", "-c", proposal.command], cwd=place.cwd, text=True, capture_output=True)
    assert (done.returncode, done.stderr) == (0, ""), proposal.command
    return done.stdout


def changes(work):
    """The new text of each file that differs from the start; None if it is gone."""
    now = {str(p.relative_to(work)): p.read_text() for p in work.rglob("*") if p.is_file()}
    return {name: now.get(name) for name in now.keys() | FILES if now.get(name) != FILES.get(name)}


def gone(*names):
    return dict.fromkeys(names)


def copied(**targets):
    return {target: FILES[source] for target, source in targets.items()}


def moved(**targets):
    return copied(**targets) | gone(*targets.values())


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("delete *.tmp except keep.tmp", gone("a.tmp")),
        ("delete all .tmp files but keep keep.tmp", gone("a.tmp", "sub/b.tmp")),
        ("delete all .tmp files except sub/b.tmp", gone("a.tmp", "keep.tmp")),
        ("delete temp files, except those in sub", gone("a.tmp", "keep.tmp")),
        ("In sub, delete all temporary files", gone("sub/b.tmp")),
        ("remove the word draft from notes.txt", {"notes.txt": "a , drafted\n"}),
        ("remove duplicate lines from names.txt", {"names.txt": "bo\nal\n"}),
        ("delete Notes.TXT", gone("Notes.TXT")),
        ("copy README.md to docs", copied(**{"docs/README.md": "README.md"})),
        ("delete old notes.txt", gone("old notes.txt")),
        ("delete shopping_list.txt", gone("shopping_list.txt")),
        ("Clean up all .pyc files in the project", gone("sub/m.pyc")),
        ("delete log files older than 7 days", gone("logs/seven.log")),
        ("find the logs modified in the last week and delete them", gone("logs/six.log")),
        ("Could you please delte the oldest file in logs?", gone("logs/seven.log")),
        ("Removes all __pycache__ directories.", gone("sub/__pycache__/c.bin")),
        ("delete everything in sub except b.tmp", gone("sub/m.pyc", "sub/__pycache__/c.bin")),
        ("delete docs and logs", gone("docs/guide.md", "logs/six.log", "logs/seven.log")),
        ("delete all .bin files except the 2 largest", gone("sub/__pycache__/c.bin")),
        ("delete the .md files that contain TODO", gone("docs/guide.md")),
        ("recursively delete *.tmp except keep.tmp", gone("a.tmp", "sub/b.tmp")),
        ("move all files from sub to docs", moved(**{"docs/b.tmp": "sub/b.tmp", "docs/m.pyc": "sub/m.pyc"})),
        ("delete six.log and seven.log from logs", gone("logs/six.log", "logs/seven.log")),
        ("delete all .log files except six.log in logs", gone("logs/seven.log")),
        ("delete the logs except the newest", gone("logs/seven.log")),
        ("replace spaces with underscores in all file names", moved(**{"old_notes.txt": "old notes.txt"})),
        ("delete guide.md from docs", gone("docs/guide.md")),
        ("Create a backup of config.yaml", copied(**{"config.yaml.bak": "config.yaml"})),
        (
            "rename all .md files to .rst",
            moved(**{"README.rst": "README.md", "docs/guide.rst": "docs/guide.md"}),
        ),
        ("rename docs/guide.md to intro.md", moved(**{"docs/intro.md": "docs/guide.md"})),
        ("move all markdown files to docs", moved(**{"docs/README.md": "README.md"})),
        (
            "create a folder named archive and move notes.txt into it",
            moved(**{"archive/notes.txt": "notes.txt"}),
        ),
        ("replace TODO with 'a/b & c' in all .md files", {"docs/guide.md": "a/b & c x\n"}),
        ("remove duplicates from names.txt, sort it and save it to out.txt", {"out.txt": "al\nbo\n"}),
        ("sort names.txt and save it to names.txt", {"names.txt": "al\nbo\nbo\n"}),
        ("replace al with cy in names.txt and sort it in place", {"names.txt": "bo\nbo\ncy\n"}),
        ("replace the word draft with plan in notes.txt", {"notes.txt": "a plan, drafted\n"}),
        ("delete all .tmp files except ./a.tmp", gone("keep.tmp", "sub/b.tmp")),
        ("delete README.md and all .pyc files", gone("README.md", "sub/m.pyc")),
        ("delete all files in sub except tmp and pyc", gone("sub/__pycache__/c.bin")),
        ("keep only the 1 newest files in logs", gone("logs/seven.log")),
        ("in docs, rename guide.md to intro.md", moved(**{"docs/intro.md": "docs/guide.md"})),
        ("make a copy of names.txt and empty it", {"names.txt.bak": ""}),
        ("copy docs into a new folder called old", copied(**{"old/docs/guide.md": "docs/guide.md"})),
        ("move a.tmp to the __pycache__ folder in sub", moved(**{"sub/__pycache__/a.tmp": "a.tmp"})),
        (
            "copy everything in sub to docs except pyc files and __pycache__",
            copied(**{"docs/b.tmp": "sub/b.tmp"}),
        ),
        ("notes.txt should be moved to docs", moved(**{"docs/notes.txt": "notes.txt"})),
        ("go into sub and delete everything in it", gone("sub/b.tmp", "sub/m.pyc", "sub/__pycache__/c.bin")),
        ("copy names.txt to docs and delete the original", moved(**{"docs/names.txt": "names.txt"})),
        ("copy names.txt to b.txt, then empty the copy", {"b.txt": ""}),
        ("back up names.txt and rename the backup to old.txt", copied(**{"old.txt": "names.txt"})),
        ("append '$5 `x`' to names.txt", {"names.txt": "bo\nal\nbo\n$5 `x`\n"}),
        (
            "zip docs into d.zip, then unzip it into out and delete d.zip",
            copied(**{"out/docs/guide.md": "docs/guide.md"}),
        ),
    ],
)
def test_changes_exactly_these_files(words, expected, work):
    run(words)
    assert changes(work) == expected


def test_hidden_files_are_those_below_the_start_even_if_that_is_hidden(work):
    for name in ("a.conf", ".b.conf", ".old/c.conf", "app/.old/d.conf", "app/e.conf"):
        (work / ".config" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / ".config" / name).touch()

    def found(words):
        return sorted(os.path.basename(path) for path in run(words).split())

    assert found(f"find the non-hidden files in {work}/.config") == ["a.conf", "e.conf"]
    assert found("find the files in ./.config except hidden folders") == [".b.conf", "a.conf", "e.conf"]


def test_a_repeated_line_is_not_missing_from_a_file_that_has_it_once(work):
    (work / "once.txt").write_text("bo\n")
    assert run("show the lines of names.txt that are not in once.txt") == "al\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("find .bin files larger than 1KB", "./big.bin"),
        ("find .bin files of at least 1 kb, sorted by name", "./big.bin ./edge.bin"),
        ("find .bin files smaller than 1k", "./sub/__pycache__/c.bin"),
        ("show the two largest files", "2.0K ./big.bin 1.0K ./edge.bin"),
        ("which files contain TODO?", "./docs/guide.md"),
        ("how many log files are there in logs", "2"),
        ("find files in logs that weren't modified in the past 7 days", "logs/seven.log"),
        ("count the .md files that don't mention TODO", "1"),
        ("sort ages.csv by column 2 in descending order and show the last two lines", "name,age cy,30 bo,4"),
        ("where is guide.md", "./docs/guide.md"),
        ("sum the second column of ages.csv", "64"),
        ("count the unique values in the second column of ages.csv", "2"),
        ("most common value in column 2 of ages.csv", "age,count 30,2"),
        ("show lines containing 30 in ages.csv and count them", "2"),
        ("print the last line of names.txt in uppercase", "BO"),
    ],
)
def test_prints_this_and_changes_nothing(words, expected, work):
    assert run(words).split() == expected.split()
    assert changes(work) == {}


@pytest.mark.parametrize(
    "words", ["copy notes.txt to names.txt", "rename notes.txt to names.txt", "move notes.txt to names.txt"]
)
def test_nothing_is_overwritten(words, work, place):
    assert translate(words, place).code == "clash"
    subprocess.run(["bash", "-c", translate(f"{words} without overwriting", place).command], check=False)
    assert changes(work) == {}


def test_files_and_folders_means_both(work):
    (work / "sub/void").mkdir()
    run("remove all empty files and folders")
    assert changes(work) == gone("sub/m.pyc")
    assert not (work / "sub/void").exists()


def test_a_folder_that_is_only_implied_is_never_emptied(place):
    assert isinstance(translate("clear the temp directory", place), NoAnswer)


def test_several_words_make_one_folder(work):
    before = set(os.listdir(work))
    run("create folder Tax Returns 2024")
    assert set(os.listdir(work)) - before == {"Tax Returns 2024"}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("don't delete notes.txt, just show it", "what not to do"),
        ("delete new notes.txt", 'no "new notes.txt" here. Which file'),
        ("delete the files I don't need", "need"),
        ("delete all .tmp files unless they matter", "matter"),
        ("delete all .tmp files except the important ones", "important"),
        ("delete it", '"it"'),
        ("copy notes.txt to b.txt and delete it", '"it"'),
        ("find the largest files and delete them", ""),
        ("delete files containing hello world", 'Is "hello world" one text?'),
        ("replace old text with new in notes.txt", ""),
        ("delete all folders except docs/guide.md", "spared"),
        ("delete folders older than 7 days", "all that they hold"),
        ("remove everything", "Which ones?"),
        ("delete all files that are not in /some/dir", "to spare"),
        ("find the logs in sub and delete the files older than 7 days", ""),
        ("delete all files and folders older than 7 days", "not to folders"),
        ("delete bob's files", ""),
        ("create a folder quickly", ""),
        ("delete this folder", "Name the folder"),
        ("remove draft from notes.txt", ""),
        ("Create a backup of my config file", "Which file?"),
        ("build the project", "no Makefile"),
    ],
)
def test_declines(words, reason, place):
    result = translate(words, place)
    assert isinstance(result, NoAnswer), result
    assert reason in result.reason


@settings(max_examples=40)
@given(st.text("ab -$*?[]()&;|<>#~!\\\u00e9\t", min_size=1, max_size=6))
def test_a_quoted_name_means_just_that_file(stem):
    name = stem.lstrip("~") + ".x"
    with tempfile.TemporaryDirectory() as folder:
        for each in (name, "bystander.x"):
            open(os.path.join(folder, each), "w").close()
        place = Place(folder, {})
        run(f'copy "{name}" to "copy.y"', place)
        run(f'delete all files except "{name}"', place)
        assert os.listdir(folder) == [name]
        run(f'delete "{name}"', place)
        assert os.listdir(folder) == []


def test_an_exception_that_is_a_folder_and_a_kind_spares_both(work):
    (work / "logs/index.txt").write_text("")
    (work / "top.log").write_text("")
    run("delete all empty files except logs")
    assert changes(work) == gone("sub/m.pyc") | {"logs/index.txt": "", "top.log": ""}
