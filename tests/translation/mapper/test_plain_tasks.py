"""Model-written tasks in full sentences: what their commands print and change, and the near misses."""

import subprocess

import pytest

import ai_cli

FILES = {
    "lab/b.txt": "import os\nimport re\n", "lab/a.txt": "import os\n", "lab/one/c.txt": "x\n\n\n\ny\n",
    "lab/one/deep/d.md": "d\n", "lab/two/e.md": "e\n",
}  # fmt: skip


@pytest.fixture(autouse=True)
def lab(work):
    for name, text in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)


def run(request, work):
    command = ai_cli.translate(request, work).command
    return subprocess.check_output(["bash", "-c", command], cwd=work, text=True).splitlines()


@pytest.mark.parametrize(
    ("request_", "lines"),
    [
        ("output the contents of all .md files under lab in alphabetical order of file name", ["d", "e"]),
        ("find the .md files in lab/two and display the contents", ["e"]),
        ("list all .md files under under lab/two", ["lab/two/e.md"]),
        ("list all .md files in the lab/two directory .", ["lab/two/e.md"]),
        ("list the .txt files in lab/one and count the entries", ["1"]),
        (
            "print a sorted list of the unique file extensions in lab with their counts",
            ["      3 txt", "      2 md"],
        ),
        ("list the level 2 subdirectories of lab", ["lab/one/deep"]),
        ("find the directories in lab/one that have no subdirectories", ["lab/one/deep"]),
        ("print the number of characters in the longest line of lab/a.txt", ["9"]),
        ("print the contents of lab/one/c.txt squeezing repeated blank lines", ["x", "", "y"]),
        (
            'search all .txt files in lab for "import" and remove duplicates',
            ["import os", "import re"],
        ),
        (
            'count the lines containing "import" in each .txt file in lab, sorted descending',
            ["lab/b.txt:2", "lab/a.txt:1", "lab/one/c.txt:0"],
        ),
    ],
)
def test_it_prints_this_and_changes_nothing(work, request_, lines):
    assert run(request_, work) == lines
    assert {name: (work / name).read_text() for name in FILES} == FILES


def test_a_copy_with_subfolders_keeps_them(work):
    run("copy all files from lab to spare including subdirectories", work)
    assert (work / "spare/one/deep/d.md").read_text() == "d\n"


def test_a_move_into_the_folder_itself_takes_the_files_below(work):
    run("move all files from the subdirectories of lab into lab itself", work)
    assert (work / "lab/d.md").exists()


def test_spaces_go_from_the_names_of_folders_too(work):
    (work / "lab/a b").mkdir()
    (work / "lab/a b/c d").touch()
    run("replace spaces with underscores in the names of all files and directories under lab", work)
    assert (work / "lab/a_b/c_d").exists()


def test_an_option_is_explained(work):
    assert ai_cli.translate("list files in a single column", work).explanation.endswith("one a line")


def test_a_new_file_can_hold_a_report(work):
    run("create a file named n.log containing the number of .md files under lab", work)
    assert (work / "n.log").read_text().strip() == "2"


@pytest.mark.parametrize(
    "request_",
    [
        "count the words in a text file",
        "find text within all files",
        "find text in the whole directory tree",
        "print a text message",
        'ssh complains that the key is "too open"',
        "ping hangs",
        "show the owner and group of lab and everything in it",
        "merge the sorted files in lab into all.txt",
    ],
)
def test_a_description_is_taken_for_no_value(work, request_):
    assert isinstance(ai_cli.translate(request_, work), ai_cli.NoAnswer)
