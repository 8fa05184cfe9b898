"""Model-written requests whose words also fit a reading that nobody means."""

import pytest

from ai_cli.core.records import Place
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

ANSWERED = {
    "list the contents of a.tar.gz and count the entries": "tar -tf a.tar.gz | wc -l",
    'show the lines of a.txt matching "^id"': "grep -E -- '^id' a.txt",
    'grep "cat|dog" in a.txt': "grep -E -- 'cat|dog' a.txt",
    'remove lines matching "^//" from a.txt': r"sed -i -E '/^\/\//d' a.txt",
    'show the lines of a.txt containing "^id"': "grep -F -- '^id' a.txt",
    r'replace ";" with "\t" in a.txt': r"sed -i 's/;/\t/g' a.txt",
    r'replace the literal text "\t" with x in a.txt': r"sed -i 's/\\t/x/g' a.txt",
    "search a.pdf for total": "pdftotext a.pdf - | grep -F -- total",
    "how many words are in a.pdf": "pdftotext a.pdf - | wc -w",
    "set the owner and group of a.txt to user kim": "sudo chown kim:kim a.txt",
    "list the logged in users in sorted order": "who | awk '{print $1}' | sort -u",
    'show the last line of all files matching "/srv/*.log"': (
        "find /srv -maxdepth 1 -type f -name '*.log' -exec tail -n 1 {} +"
    ),
    'find files with "tax" and "2024" in their names': r"find . -type f \( -name '*tax*' -name '*2024*' \)",
    "list the .c files, skipping the .cache folder": (
        "find . -type f -name '*.c' ! -name .cache ! -path '*/.cache/*'"
    ),
    "find the setgid files with permissions 750": "find . -type f -perm 2750",
    "find files that are readable or writable by their group": "find . -type f -perm /g=rw",
    "find files whose names start with the letters m-p": "find . -type f -name '[m-p]*'",
    "find all .DS_Store files": "find . -type f -name .DS_Store",
    "list the .c files in the curent folder": "find . -type f -name '*.c'",
    "find the .c files and show the last 2 lines of output": "find . -type f -name '*.c' | tail -n 2",
    "list all folders in docs/": "find docs/ -mindepth 1 -maxdepth 1 -type d",
    "delete a.txt without prompting": "rm -f a.txt",
    "add execute permission to a.txt": "chmod +x a.txt",
    "make run.sh executable, then run it": "chmod +x run.sh && bash run.sh",
    "create a file named cost$net.txt": "touch 'cost$net.txt'",
    r'search a.txt for "C:\new"': r"grep -F -- 'C:\new' a.txt",
    r'search a.txt for the literal text "a\nb"': r"grep -F -- 'a\nb' a.txt",
}
DECLINED = [
    "delete a.txt, that is, b.txt",
    "delete a.txt, i.e. b.txt",
    "a.txt is deleted",
    "remove all files except the ones listed in MANIFEST",
    "go into docs/ and delete it",
    "create the file x.txt and stop it",
    "send the contents of a.txt to ./report.py",
    "create the folders d1, d2, ..., d9",
    "find files named $wanted",
    "search a.txt' for total",
    r'replace x with "y\nz" in a.txt',
    r'search a.txt for the regex "cat\|dog"',
    'delete all files named "(a|b).txt"',
    "find files named old, excluding folders named old and files named old",
    "find the .c files except those in /no/such/place",
    "find the files newer than 'May 1 10:30:00'",
    "search the .py files for a function",
    "change the owner and group of a.txt to the current user",
    r'show the lines of a.txt matching "cat\|dog"',
    r'replace x with "\r\n" in a.txt',
    "search all pdf files for total",
    "replace x with y in a.pdf",
    "replace x with y in column 2 of a.txt",
    'sort a.txt and pipe it to "uniq -c"',
    "show the date and grep for Dec",
    "list the .c files, save the list to c.txt and search for main in those files",
    "list the pdf files in my home folder (/home/kim)",
    "show the cpu usage of the distinct processes",
    "find the $name* files",
    "find all the widgets in this folder",
    'list the files and folders including "."',
    "line 3 of the gzipped file a.z",
    "append all .txt files to a.log",
    "append *.log to a.txt",
]


@pytest.fixture
def command(work):
    (work / "a.txt").touch()
    env = Environment(Place.here(), "gnu", False, ())
    return lambda request: getattr(answer(request, loading.load(), env)[0], "command", None)


def test_these_get_the_reading_that_is_meant(command):
    assert {request: command(request) for request in ANSWERED} == ANSWERED


def test_these_get_no_command(command):
    assert {request: command(request) for request in DECLINED} == dict.fromkeys(DECLINED)
