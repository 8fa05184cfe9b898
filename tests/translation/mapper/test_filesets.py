"""Sets of files on real trees: what is spared, what is a word, ages, .git, binary files and modes."""

import os
import subprocess
import sys
import time

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs GNU commands")


@pytest.fixture
def tree(work):
    """Makes files, each named alone or as `name=content`."""

    def make(names):
        for entry in names.split():
            name, _, content = entry.partition("=")
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_text(content.replace("+", " "))
        return work

    return make


def read(request, today=""):
    return answer(request, loading.load(), Environment(Place.here(), "gnu", False, today=today))[0]


def run(request):
    done = subprocess.run(["bash", "-c", read(request).command], capture_output=True, text=True, check=True)
    return done.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("request_", "kept", "gone"),
    [
        ("delete all files in o except the README", "README.md o/README.txt", "o/x"),
        ("delete all files in o except the jpgs and the README file", "README.md o/readme o/a.jpg", "o/x"),
        ("delete all files except those with invoice in the name", "Invoice.pdf", "x.zip"),
        ("delete all files that don't end in .pdf", "a.pdf B.PDF", "x.zip"),
        ("delete all non-jpg files", "a.jpg b.jpeg é.JPG", "x.png"),
        ("delete all files except the .jpg files", "é.JPG", "x.png"),
        ("delete all files except the spreadsheets", "a.csv b.xlsx", "x.zip"),
        ("delete all files except the xlsx files", "a.xls b.xlsx", "x.csv"),
        ("delete all files other than notes", "notes.txt Notes.md", "footnotes.txt"),
        ("delete all txt files except Notes.txt", "notes.txt", "a.txt"),
        ("delete everything in d but the photos folder", "d/Photos/a.png", "d/sub/a.png"),
        ("delete all files in d and keep the yml files", "d/a.yaml", "d/a.json"),
        ("keep the pdfs in d and delete the rest", "d/a.PDF x", "d/a.json"),
        ("delete all files except *.tar", "a.tar b.tar.gz", "c.gz"),
        ("delete all .jpeg files except *.jpg", "a.jpg", "b.jpeg"),
        ("delete all files except non-jpg files", "b.jpeg", "a.jpg"),
        ("delete all jpg files", "b.jpeg", "a.jpg"),
        ("delete all files that contain the word cat", "b.txt=category", "a.txt=a+cat"),
        ("delete the files with the word test in the name", "latest.py tests.py", "test_a.py a-test test"),
        ("delete the files starting with the word test", "tester.py a_test.py", "test_a.py"),
        ("delete all txt files including notes.md", "b.md=notes.md sub/notes.md", "a.txt notes.md"),
        ("delete all txt files, notes.md included", "b.md", "a.txt notes.md"),
        ("delete all txt files including the pdfs", "b.md", "a.txt c.pdf"),
        ("delete all files in d including hidden files", "a", "d/.h d/a"),
        ("delete the txt files in d including the ones in sub", "a.txt", "d/a.txt d/sub/b.txt"),
        ("delete *.txt including those in old", "new/a.txt", "a.txt old/b.txt"),
        ("delete all files that are not images or videos", "a.CR2 b.MOV c.png", "d.tmp"),
        ("delete all files in d but don't delete the jpgs", "d/a.jpeg", "d/b.tmp"),
        ("delete everything in d except keep.txt", "d/keep.txt d/x/keep.txt", "d/a d/x/b"),
        ("delete the log files in d, in e as well", "a.log", "d/a.log e/b.log"),
        ("delete the files that don't contain cat", "a=cat b.pdf=%PDF-1.4 c=\0 d.png", "e=dog f"),
        ("delete the txt files that don't contain cat", "wide.txt=c\0a\0t\0", "e.txt=dog"),
        ("delete all files except those containing draft", "a=Draft b.pdf=x draft.txt", "e=dog"),
        ("delete everything in d but not the subfolders", "d/sub/b", "d/a"),
        ("delete everything in d, not in subfolders", "d/sub/b", "d/a"),
        ("delete everything in d without touching subdirectories", "d/sub/b", "d/a"),
        ("delete everything in d except the subfolders", "d/sub/b", "d/a"),
        ("delete everything in d non-recursively", "d/sub/b", "d/a"),
        ("delete the files that contain the word cat but not dog", "a=cat+Dog b=category", "c=cat"),
        ("delete everything in d that isn't hidden", "d/.a d/.cache/b", "d/c"),
        ("delete the txt files in d, not those in d/sub", "d/sub/a.txt", "d/b.txt"),
        ("delete all .log in d", "a.log d/log", "d/b.log"),
        ("wipe dl except for makefile", "dl/Makefile x", "dl/a dl/sub/b"),
        ("empty the d folder, including hidden files", "x", "d/.h d/sub/b"),
        ("delete the contents of d except a.txt", "d/a.txt x", "d/b.txt"),
        ("delete the pdfs in d and the txt files in e", "d/a.txt e/b.pdf c.txt", "d/a.pdf e/b.txt"),
        ("delete the .js files but leave the .min.js ones", "a.min.js", "a.js"),
        ("in d, keep the jpgs and pngs and throw away everything else", "d/a.jpg d/b.PNG c", "d/c.txt"),
        ("delete all files except folders starting with keep", "keep1/a sub/keeper/b", "keep.txt sub/c"),
        ("delete the files whose name contains 'tmp' but not 'old'", "old.tmp a", "b.tmp"),
        ("delete the files whose names contain tmp and do not contain 'old'", "old.tmp", "b.tmp=old"),
        ("delete the files in this folder that are in d", "a", "d/b"),
        ("delete the files named shot followed by two digits", "shot1 shot123 shotab", "shot12"),
        ("delete the txt files in folders ending with _old", "a_old.txt new/a.txt", "d/x_old/b.txt"),
        ("delete the files matching the regex '.*tmp.*'", "tmp/a", "b.tmp"),
        ("delete all 3b+ files", "a=12", "b=123 c=1234"),
        ("delete the largest pdf in d", "d/a.pdf=1 d/c.txt=123", "d/b.pdf=12"),
    ],
)
def test_a_deletion_takes_just_these(request_, kept, gone, tree):
    spared = files_in(tree(kept))
    work = tree(gone)
    run(request_)
    assert files_in(work) == spared


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ("delete all txt files except important_notes.txt", "nothing-to-spare"),
        ("delete everything except the pictures folder", "nothing-to-spare"),
        ("delete all txt files in docs including a.tmp", "not-among"),
        ("delete the tmp files and archive files older than 30 days", "kind-or-verb"),
        ("delete the logs and zip files in docs", "kind-or-verb"),
        ("delete the images that don't contain cat", "not-text"),
        ("delete the largest zip file in docs", "no-files"),
        ("delete files older than 45/45/2026", "no-date"),
        ("chmod 644 all files and folders in docs", "locks-folders"),
    ],
)
def test_a_doubt_gets_a_question(request_, code, tree):
    tree("a.tmp important.txt docs/a.txt")
    assert read(request_).code == code


@pytest.mark.parametrize(
    "request_",
    [
        "delete the tmp files and archive the files older than 30 days",
        "delete the files larger than 1MB except pdfs older than a week",
        "delete all files excluding subfolders starting with a",
        "delete all files but not in subfolders starting with a",
        "delete all files except directories older than a week",
        "delete all files except folders starting with 'a' and ending with 'b'",
        "find the hidden files and txt files and delete them",
        "list the .md files in the home directory of user kim",
        "list the .md files in this folder except those in the subfolders of the test folder",
        "list all v[0-9]+ files",
        "delete everything that is not a regular file",
        "delete the txt files in /srv/a /srv/b",
        "delete the branch dev, on origin too",
        "remove foo from a.txt, in b.txt as well",
    ],
)
def test_no_part_is_dropped(request_, tree):
    tree("a.tmp a.txt b.txt")
    assert isinstance(read(request_), NoAnswer)


@pytest.mark.parametrize(
    ("request_", "first", "second"),
    [
        ("delete the files older than 6m", "-mmin +6", "-mtime +181"),
        ("delete the log files from last year", "-newermt 2025-01-01", "-newermt 2025-03-31"),
        ("delete files older than 01/02/2026", "2026-01-02", "2026-02-01"),
        ("delete the tmp files and log files older than 7 days", r"\) -mtime +6", r"-mtime +6 \)"),
        ("move a.tmp to the temp folder", " /tmp/", " tmp/"),
        ("copy a.tmp to the root folder", " /", " ./"),
        ("delete everything in . but not folders", "-maxdepth 1 -type f", "find . -type f"),
        ("make the docs read-only", "chmod a-w docs", "find docs -type f"),
    ],
)
def test_two_meanings_are_offered(request_, first, second, tree):
    work = tree("a.tmp a.log b.log docs/a.txt tmp/x")
    for name, moment in (("a.log", time.time() - 3600), ("b.log", 1768478400), ("tmp/x", 1739000000)):
        os.utime(work / name, (moment, moment))
    one, other = read(request_, today="2026-03-31").options
    assert first in one.command
    assert second in other.command


@pytest.mark.parametrize(
    ("today", "age", "days"),
    [("2027-03-31", "a month", 31), ("2027-03-01", "1 month", 28), ("2027-01-01", "12 months", 365),
     ("2028-02-29", "a year", 366), ("2027-03-01", "30 days", 30)],
)  # fmt: skip
def test_months_go_by_the_calendar(today, age, days, tree):
    assert read(f"find files older than {age}", today).command == f"find . -type f -mtime +{days - 1}"


def test_a_date_is_a_name_only_if_that_file_exists(tree):
    assert "-newermt 2026-12-25" in read("find files older than 25/12/2026").command
    tree("25/12/2026")
    assert "-newer 25/12/2026" in read("find files older than 25/12/2026").command


def test_created_is_the_birth_time(tree):
    work = tree("x.txt")
    os.utime(work / "x.txt", (1e9, 1e9))
    if subprocess.check_output(["stat", "-c", "%W", "."], text=True).strip() in ("0", "?"):
        assert read("list the files created today").code == "no-birth-time"
        return
    run("delete files created more than 30 days ago")
    assert run("list the files created in the last hour") == "./x.txt\n"


def test_a_file_system_without_birth_times_is_named(tree):
    assert read("list the files in /proc created today").code == "no-birth-time"


@pytest.mark.parametrize("git", [".git", "sub/.git"])
@pytest.mark.parametrize(
    ("request_", "output"),
    [
        ("how many files are in this project", "1"),
        ("which file has the most lines", "1 ./sub/a.txt"),
        ("count files by extension", "1 txt"),
        ("find the largest file", "1 ./sub/a.txt"),
        ("count all folders recursively", "1"),
    ],
)
def test_reports_leave_out_git(request_, output, git, tree):
    (tree(f"sub/a.txt=x {git}/b.sample") / git / "HEAD").write_text("1\n2\n3\n")
    assert run(request_).split() == output.split()


def test_git_is_counted_when_asked_for(tree):
    tree(".git/a .git/b/c")
    assert run("count the files under .git").strip() == "2"


def test_text_tools_pass_over_binary_files(tree):
    work = tree("a.txt=cat b.pdf=%PDF+cat c=cat\0")
    assert run("show the contents of all files") == "cat\n"
    assert run("search for cat in all files") == "./a.txt:1:cat\n"
    run("replace cat with dog in all files")
    assert [(work / name).read_text() for name in ("a.txt", "b.pdf")] == ["dog", "%PDF cat"]


@pytest.mark.parametrize("request_", ["make scripts executable", "make the scripts executable"])
def test_a_folder_stands_for_its_scripts(request_, tree):
    work = tree("scripts/a.sh scripts/run=#!/bin/sh scripts/README.md b.sh")
    run(request_)
    assert {name for name in files_in(work) if os.access(work / name, os.X_OK)} == {
        "scripts/a.sh",
        "scripts/run",
    }


@pytest.mark.parametrize(
    "request_",
    [
        "chmod 600 everything in src",
        "chmod 600 the contents of src",
        "chmod 600 src recursively",
        "remove execute permission from everything in src",
    ],
)
def test_a_mode_locks_no_folder(request_, tree):
    work = tree("src/a src/sub/b")
    (work / "src/sub/b").chmod(0o700)
    run(request_)
    assert [(work / name).stat().st_mode & 0o700 for name in ("src", "src/sub", "src/sub/b")] == [
        0o700,
        0o700,
        0o600,
    ]


def test_the_largest_folders_under_one_lie_at_any_depth(tree):
    tree("a/x/big/f=1 a/y/g")
    assert "a/x/big" in run("largest directories under a")


@pytest.mark.parametrize(
    ("request_", "before", "after"),
    [
        ("strip the IMG_ prefix from the file names", "IMG_1.png a_IMG_2", "1.png a_IMG_2"),
        ("add _small before the extension on each png", "a.png b.txt", "a_small.png b.txt"),
        ("take the .bak off the end of the filenames", "a.txt.bak b.bak.txt", "a.txt b.bak.txt"),
        ("remove _final from all the file names", "d_final/a_final.txt _final", "d_final/a.txt _final"),
        ("change all .txt extensions to .md except for b.txt", "a.txt b.txt", "a.md b.txt"),
        ("move everything in d except img to e", "d/img/a d/sub/b e/c", "d/img/a e/sub/b e/c"),
        ("move everything in d to e, skipping subfolders", "d/a d/sub/b e/c", "e/a d/sub/b e/c"),
        ("gzip all logs in d but the largest", "d/a.log=1 d/b.log=12", "d/a.log.gz d/b.log"),
        ("add an empty __init__.py to each subdirectory of m", "m/a/x", "m/a/x m/a/__init__.py"),
    ],
)
def test_the_files_end_up_so(request_, before, after, tree):
    work = tree(before)
    run(request_)
    assert files_in(work) == set(after.split())


@pytest.mark.parametrize("table", ["selection.clause", "selection_formal.clause"])
def test_a_released_table_of_clauses_can_still_be_named(table):
    assert loading.load().rule(f"terms:{table}")


@pytest.mark.parametrize("request_", ["delete files containing ''", 'delete files named ""'])
def test_an_empty_text_chooses_no_files_to_change(request_, tree):
    tree("a.txt=x")
    assert read(request_).code == "empty-text"


def test_anyone_can_write_to_a_file_that_others_can(tree):
    folder = tree("open shut")
    (folder / "open").chmod(0o606)
    (folder / "shut").chmod(0o664)
    assert run("find files that anyone can write to") == "./open\n"


@pytest.mark.parametrize(
    ("request_", "found", "others"),
    [
        ("find the hidden files and txt files in d", "d/.a d/b.txt", "d/c .e f.txt"),
        ("find the txt files or files larger than 2 bytes", "a.txt b=123", "c=1"),
        ("find files whose name starts with 'a' and contains 'z'", "az1", "a=z z"),
        ("find files whose names end in .c and contain main", "a.c=main", "main.c"),
        ("find files whose names don't contain digits", "a", "b1"),
        ("find files with more than one dot in their name", "a.b.c", "a.b"),
        ("find files whose path contains 'src' but not 'test'", "src/a", "src/test/b c"),
        ("find files whose names are all lowercase", "ab.c", "Ab 12"),
        ("find the img[0-9].png files", "img1.png", "imgx.png"),
        (r"find files matching the regex '.*/\(a\|b\)[0-9]\{2\}'", "a12 d/b34", "a123 c12"),
        ("find the files excluding folders ending with old", "a bold", "x_old/b"),
        ("find the .mov video files", "a.mov", "b.mp4"),
        ("find the files ending in 'gz', 'xz' and 'zst'", "a.gz b.xz c.zst", "d.tar"),
        ("find the txt files (those ending in .txt)", "a.txt", "b.md"),
        ("find files with any extension except txt", "a.md", "b.txt c"),
    ],
)
def test_a_search_finds_just_these(request_, found, others, tree):
    tree(f"{others} {found}")
    listed = {line.removeprefix("./") for line in run(request_).splitlines()}
    assert listed == {entry.partition("=")[0] for entry in found.split()}


@pytest.mark.parametrize(
    ("clause", "tests"),
    [
        ("writable by 'group' or 'other'", "-perm /go=w"),
        ("with read and write access for the owner and the group", "-perm -ug=rw"),
        ("with only read permission for others", r"\( -perm -o=r ! -perm /o=wx \)"),
        ("with mode 600 or 640", r"\( -perm 600 -o -perm 640 \)"),
        ("without the sticky bit", "! -perm -1000"),
        ("with no owner or group", r"\( -nouser -o -nogroup \)"),
        ("with a uid above 999", "-uid +999"),
        ("with gid=50", "-group 50"),
        ("accessed after a.txt was modified", "-anewer a.txt"),
        ("newer than the file foo", "-newer foo"),
        ("whose ctime is less than 3 days", "-ctime -3"),
        ("modified less than 3 days ago from today", "-mtime -3"),
        ("newer than 2024-03-01 by modification time", "-newermt '2024-03-01 23:59:59'"),
        ("over 1 MB (1024 KB)", "-size +1M"),
        ("with a size of 1k-2k", r"\( ! -size -1024c ! -size +2048c \)"),
        ("owned by someone else", '! -user "$(id -un)"'),
        ("with write permission for group staff", r"\( -perm -g=w -group staff \)"),
        ("that are 3k", "-size 3072c"),
        ("on xfs file systems", "-fstype xfs"),
    ],
)
def test_a_clause_gives_these_tests(clause, tests, tree):
    assert read(f"find the files in /srv {clause}").command == f"find /srv -type f {tests}"


def test_an_age_is_no_size(tree):
    tree("old/a.txt")
    found = read("delete the files that are 3m old")
    assert isinstance(found, NoAnswer) or "-size" not in found.command


def test_links_are_found_by_where_they_lead(tree):
    work = tree("d/a.txt b.txt")
    for name, target in (("d/near", "a.txt"), ("far", "d"), ("other", "b.txt")):
        (work / name).symlink_to(target)
    assert run("find the symlinks to d/a.txt") == "./d/near\n"
    assert run("find the symlinks that point to folders") == "./far\n"
