"""What folders hold against what they are called, branches against folders, and places for a deletion."""

import subprocess
import sys

import pytest

import ai_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs GNU commands")

REPOSITORY = (
    "git init -qb main; touch a.txt; git add .; git -c user.name=a -c user.email=a@example.com commit -qm x"
)


@pytest.fixture
def shell(work):

    def run(command):
        done = subprocess.run(["bash", "-ec", command], cwd=work, capture_output=True, text=True, check=True)
        return done.stdout.split()

    return run


def read(request):
    return ai_cli.translate(request)


@pytest.mark.parametrize(
    "clause",
    [
        "without a file named keep.txt",
        "without keep.txt",
        "with no keep.txt",
        "that don't contain keep.txt",
        "that don't have a keep.txt",
        "lacking keep.txt",
        "except those with keep.txt",
        "except those containing keep.txt",
    ],
)
def test_folders_are_chosen_by_what_they_hold(shell, clause):
    shell("mkdir d e; touch d/keep.txt keep.txt")
    assert isinstance(read(f"delete folders {clause}"), ai_cli.NoAnswer)
    assert shell(read(f"find folders {clause}").command) == ["./e"]
    shell(read(f"delete top-level folders {clause}").command)
    assert shell("ls") == ["d", "keep.txt"]


@pytest.mark.parametrize("held", ["README", "images", "*.txt", "files named keep.txt", "subfolders"])
def test_what_folders_lack_is_no_exception(shell, held):
    shell("mkdir -p d/sub; touch d/keep.txt d/README d/a.jpg README.md")
    assert isinstance(read(f"delete folders without {held}"), ai_cli.NoAnswer)


@pytest.mark.parametrize("then", ["true", "git pack-refs --all"])
def test_a_branch_is_not_taken_for_a_folder(shell, then):
    shell(f"{REPOSITORY}; git branch login; git branch docs; mkdir docs; {then}")
    assert read("switch to login").command == "git switch login"
    assert read("go to main and pull").command == "git switch main && git pull"
    assert read("go to docs").command == "cd docs"
    assert read("go to nowhere and discard my changes").code == "no-folder"


def test_uncommitted_work_makes_the_changes_ambiguous(shell):
    shell(REPOSITORY)
    request = "undo the last commit and throw away the changes"
    assert read(request).command == "git reset --keep HEAD~1"
    shell("echo more > a.txt")
    assert [option.command.split()[2] for option in read(request).options] == ["--keep", "--hard"]
    assert read(request.replace("the changes", "its changes")).command == "git reset --keep HEAD~1"


@pytest.mark.parametrize(
    ("before", "request_", "after"),
    [
        (
            "d/keep.log d/keep/a.log",
            "delete the log files in d except those in the keep folder",
            "d/keep/a.log",
        ),
        ("a~ s/b~ s/c", "remove files ending in ~ here and in all subdirectories", "s/c"),
        ("m/a/1.jpg", "copy all jpgs under m into g, flat, no subfolders", "g/1.jpg m/a/1.jpg"),
        ("r/sub/a r/b", "delete the folders named sub", "r/b"),
        ("d/a.zip d/b.txt", "delete all files in d except archives", "d/a.zip"),
        ("d/music/a d/b", "delete everything in d except music", "d/music/a"),
        ("d/receipts.pdf d/b", "delete everything in d except receipts", "d/receipts.pdf"),
        ("p.jpg d/p.jpg", "add the suffix _v2 to p.jpg", "d/p.jpg p_v2.jpg"),
        ("p.jpg d/q.jpg r.jpg", "add the prefix x_ to p.jpg and d/q.jpg", "d/x_q.jpg r.jpg x_p.jpg"),
    ],
)
def test_only_the_files_meant_are_changed(shell, before, request_, after):
    shell(f"for f in {before}; do install -D /dev/null $f; done")
    shell(read(request_).command)
    assert sorted(shell("find * -type f")) == after.split()


@pytest.mark.parametrize(
    "request_",
    [
        "delete everything in the temp folder",
        "delete duplicate files",
        "replace the word old with new in file names",
        "delete files named $wanted",
        'delete files whose name matches the regex "a+b"',
    ],
)
def test_the_user_is_asked_and_no_model(shell, request_):
    assert read(request_).needs_user


def test_a_folder_without_the_file_is_left_out_of_the_option(shell):
    shell("mkdir api d; touch api/u.py")
    assert read("delete u.py from api and d").options[0].command == "rm api/u.py"


@pytest.mark.parametrize(
    ("request_", "part"),
    [
        ("make a logs folder in both a and b", "mkdir -p a/logs b/logs"),
        ("make the scripts in bin executable", "find bin -type f -name '*.sh'"),
        ('commit all my changes including new files with message "x"', "git add -A && git commit -m x"),
        ("find files containing config.yaml", "grep -qF -- config.yaml"),
        ("put node_modules in .gitignore", "node_modules >> .gitignore"),
    ],
)
def test_wordings(shell, request_, part):
    shell("mkdir a b bin; touch bin/x.sh bin/notes.txt")
    assert part in read(request_).command


def test_files_are_ordered_by_birth_and_not_by_change(shell):
    if shell("touch z; sleep 0.05; touch a; sleep 0.05; touch z; stat -c %W a") == ["0"]:
        pytest.skip("this file system has no birth times")
    assert shell(read("sort files by creation date").command) == ["./a", "./z"]
    assert shell(read("show the most recently created file").command) == ["./a"]
