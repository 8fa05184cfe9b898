"""Model-written requests: other ways to say one thing get its command, and near misses get none."""

import os

import pytest

from ai_cli.core.records import NoAnswer, Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

FILES = {
    "notes.txt": "a\n", "docs/guide.md": "g\n", "logs/a.log": "", "logs/archive/b.log": "", "a.png": "",
    "a.jpg": "", "CHANGELOG.md": "", "docs/setup.log": "",
    "app.yaml": "port: 80\nname: 'x'\n", "t.csv": "city,amount\nOslo,3\n", "q.csv": 'a,b\n"x,y",1\n',
}  # fmt: skip


@pytest.fixture(autouse=True)
def project(work):
    for name, text in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)


def read(request):
    env = Environment(Place.here(), "gnu", False, ("magick",), today="2024-03-06")
    return answer(request, loading.load(), env)[0]


@pytest.mark.parametrize(
    ("plain", "others"),
    [
        (
            "delete notes.txt",
            ["Could you please delete notes.txt?", "Deletes notes.txt.", "notes.txt should be deleted",
             "I want notes.txt gone", "I'm done with notes.txt, remove it", "toss \u201cnotes.txt\u201d",
             "delte notes.txt", "delete notes.txt, I don't need it anymore", "use rm to delete notes.txt"],
        ),
        (
            "show the size of notes.txt",
            ["notes.txt's size", "tell me how big notes.txt is", "determine the size of notes.txt"],
        ),
        ("chmod 600 notes.txt", ["change notes.txt's permissions to 600", "set notes.txt to rw-------",
                                 "notes.txt: owner read/write, group nothing, others nothing"]),
        ("show the last 20 lines of notes.txt", ["from notes.txt, print the last twenty lines",
                                                 "take notes.txt and show its last 20 lines"]),
        ("page through the first 9 lines of notes.txt",
         ["show the first 9 lines of notes.txt, pausing after every page",
          "show the first 9 lines of notes.txt and let me scroll through them"]),
        ("sort notes.txt", ["(Linux only) sort notes.txt", "sort notes.txt in order to review it"]),
        ("replace a with b in the file 'memo'", ["rewrite 'memo', replacing a with b"]),
        ("find files between 1MB and 5MB", ["find files between 1 and 5 MB", "files from 5 to 1 megabytes"]),
        ("sum column 2 of t.csv", ["total amount in t.csv", "sum the amount column (the 2nd) of t.csv"]),
        ("move guide.md from docs to logs", ["into logs, move docs/guide.md",
                                             "docs/guide.md belongs in logs"]),
    ],
)  # fmt: skip
def test_these_say_the_same(plain, others):
    command = read(plain).command
    assert {other: read(other)[0] for other in others} == dict.fromkeys(others, command)


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ('md5 of "a.iso"', "md5sum a.iso"),
        ('md5 of the string "a.iso"', "printf %s a.iso | md5sum"),
        ("disk usage of docs", "du -sh docs"),
        ("delete the container folder", "rm -r container"),
        ("convert a.png to jpg", "magick a.png a-2.jpg"),
        ('echo "$HOME"', "printenv HOME"),
        ("calculate 2 * (3 + 4)", """awk 'BEGIN { printf "%.15g\\n", 2 * (3 + 4) }'"""),
        ("find files modified since 2:30 pm", "find . -type f -newermt 'today 14:30'"),
        ("files changed this week", r"find . -type f \( -newermt 2024-03-04 ! -newermt 2024-03-11 \)"),
        ("files modified in December", r"find . -type f \( -newermt 2023-12-01 ! -newermt 2024-01-01 \)"),
        ("find *.log", "find . -type f -name '*.log'"),
        ("tar up logs, leaving out the archive folder, as l.tgz", "tar -caf l.tgz --exclude=archive logs"),
        ("count the lines of t.csv without the header", "tail -n +2 t.csv | wc -l"),
        ("first 2 lines of notes.txt in reverse order", "head -n 2 notes.txt | tac"),
        ("search for x in a.log.gz", "gzip -dc a.log.gz | grep -F -- x"),
        ("change 80 to 81 in app.yaml", "sed -i 's/80/81/g' app.yaml"),
        ("replace a with b in notes.txt without changing the file", "sed 's/a/b/g' notes.txt"),
        ("remove the blank lines from notes.txt on screen", "sed '/^[[:space:]]*$/d' notes.txt"),
        ("unzip a.gz to stdout", "gzip -dc a.gz"),
        ("list all files in the project", "find . -type f"),
        ("replace newlines with commas in notes.txt", "paste -s -d , - < notes.txt"),
        ("sort notes.txt, just print it", "sort notes.txt"),
        ("zip docs as d.zip, then delete the original", "zip -r d.zip docs && rm -r docs"),
        ("create three folders named x, y and z", "mkdir -p x y z"),
        ("delete line 2 of notes.txt, just show it", "sed 2d notes.txt"),
        ("from docs, move guide.md to logs", "mv -n docs/guide.md logs/"),
        ("move guide.md to logs from docs", "mv -n docs/guide.md logs/"),
        ("lines containing Oslo in t.csv, without the header", "tail -n +2 t.csv | grep -F -- Oslo"),
        ("count the subdirectories", "find . -mindepth 1 -type d | wc -l"),
        ("show the warning lines of notes.txt", "grep -iF -- warn notes.txt"),
        ("show the WARNING lines of notes.txt", "grep -F -- WARNING notes.txt"),
        ("print the changelog", "cat CHANGELOG.md"),
        ("delete the setup log in docs", "rm docs/setup.log"),
        ("make a folder x and unpack a.tgz there", "mkdir -p x && tar -xkf a.tgz -C x"),
        ("check out dev, then merge main into it", "git switch dev && git merge main"),
        ("is Postman running, and show its pid", "pgrep -i Postman"),
        ("do any file names contain digits", "find . -type f -name '*[0-9]*'"),
        ("how notes.txt would look with x swapped for y", "sed 's/x/y/g' notes.txt"),
        ("find the compiled .class files", "find . -type f -name '*.class'"),
        ("files that can not be run", "find . -type f ! -executable"),
        ("save the md5 sums of all files to m.txt",
         "find . -type f ! -path ./m.txt -exec md5sum {} + > m.txt"),
        ("minify a.json into a.json",
         "jq -c . a.json > a.json.tmp && cat a.json.tmp > a.json; ok=$?; rm -f a.json.tmp; (exit $ok)"),
        ("clean out docs, but keep guide.md",
         "find docs -mindepth 1 -maxdepth 1 ! -name guide.md ! -name .git -exec rm -r -- {} +"),
        ("files modified since March 2nd", "find . -type f -newermt 2024-03-02"),
        ("files changed before 9 May", "find . -type f ! -newermt 2023-05-09"),
        ("files changed before May 9 of this year", "find . -type f ! -newermt 2024-05-09"),
        ("files edited yesterday or later", "find . -type f -newermt 'yesterday 00:00'"),
        ("files that belong to no group", "find . -type f -nogroup"),
        ("files that are setuid to kim", r"find . -type f \( -perm -4000 -user kim \)"),
        ("files readable by owner, group and others", "find . -type f -perm -a=r"),
        ("list docs, pausing for input after each page", "ls docs | less"),
        ("nuke notes.txt", "rm notes.txt"),
        ("rsync docs to me@web1:/srv/docs", "rsync -av docs/ me@web1:/srv/docs"),
        ("find files owned by the user with uid 1005", "find . -type f -user 1005"),
    ],
)  # fmt: skip
def test_gets_this_command(words, command):
    assert read(words)[0] == command


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("print the file", ""),
        ("notes.txt should not be deleted", ""),
        ("I don't want notes.txt deleted", ""),
        ("use rm to move notes.txt to docs", ""),
        ("append really good to notes.txt", ""),
        ("delete $FOO/notes.txt", "$FOO is not set"),
        ("create two folders named x, y and z", ""),
        ("sum the amount column (the 1st) of t.csv", ""),
        ("transpose q.csv", "has the columns a, b"),
        ("change name to y in app.yaml", "which text"),
        ("sort notes.txt and save it to a new file", "be called"),
        ("delete all .log files, following symlinks", "wherever the links lead"),
        ("delete all .log files except the 5 newest", "nothing to do"),
        ("search for a word in all files", ""),
        ("search the .log files for x and delete them", ""),
        ("find the .log files and delete the oldest file in docs", ""),
        ("column 2 of the comma separated file notes.txt", ""),
        ("move all .log files to me@web1:/tmp/new/", ""),
        ("column 2 of column 1 of notes.txt", "column of a column"),
        ("clear the logs", "keep them and empty each"),
        ("What is a kernel", "what a word means"),
        ("what's umask?", "what a word means"),
        ("tell me what inodes are", "what a word means"),
        ("clear logs except a.log", ""),
        ("tell me what a shell is", "what a word means"),
        ("delete notes.txt, sorry, t.csv", "correct itself"),
        ("delete notes.txt, actually t.csv", "correct itself"),
        ("delete all markdown files except gide.md", "there is guide.md"),
        ("delete notes.txt and t.csv in docs", ""),
        ("in logs, copy a.log to archive", ""),
        ("copy all folders recursively from logs to docs excluding all files", ""),
        ("tidy up the pictures", ""),
        ("what groups a given user has", "Which user"),
        ("search for line 1 in notes.txt with 2 lines of context", ""),
        ("find the swap files (files ending with ~) and delete them", ""),
        ("the png files should be cleaned up", ""),
        ("delete the empty folder", ""),
        ("notes.txt will be deleted", ""),
    ],
)
def test_gets_none(words, reason):
    result = read(words)
    assert isinstance(result, NoAnswer), result
    assert reason in result.reason


def test_all_but_the_newest_leaves_subfolders_alone(work):
    (work / "logs/c.log").write_text("")
    os.utime(work / "logs/a.log", (0, 0))
    assert read("delete all files in logs but the newest").command == "rm logs/a.log"


def test_a_unit_is_no_folder():
    assert "pixels" not in read("size of a.jpg in pixels")[0]


def test_a_variable_in_a_path_is_its_value(monkeypatch):
    monkeypatch.setenv("OUT", "my docs")
    assert (
        read("copy notes.txt to $OUT/n.txt").command
        == "mkdir -p 'my docs' && cp -n notes.txt 'my docs/n.txt'"
    )


def test_a_variable_in_a_text_stays_text_and_is_pointed_out():
    assert read('append "cd $HOME" to notes.txt').warnings == (
        "$HOME stays text, and is not replaced by its value",
    )
