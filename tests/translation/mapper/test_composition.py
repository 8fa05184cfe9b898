"""Model-written requests that join a set of files with work on it. Their answers are run on scratch files."""

import gzip
import subprocess

import pytest

from ai_cli.core.records import NoAnswer, Place, Proposal
from ai_cli.translation.mapper import loading
from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.translator import answer

FILES = {
    "a.txt": "one two\none\n",
    "docs/b c.txt": "two\nthree\ntwo\n",
    "docs/n1.dat": "10\n",
    "docs/n22.dat": "9\n",
    "my dir/in side/x.md": "TODO it's\n",
    "bin/tool.bin": "x\n",
    "list.lst": "a.txt\r\ndocs/b c.txt\r\n",
}
OUTPUTS = {
    "count the unique words in all .txt files": ["3"],
    "count the unique words in each .txt file": ["./a.txt: 2", "./docs/b c.txt: 2"],
    "count the occurrences of two in each .txt file": ["./a.txt: 1", "./docs/b c.txt: 2"],
    "count the lines in every .dat file": ["1 ./docs/n1.dat", "1 ./docs/n22.dat", "2 total"],
    "find the .txt files and print line 2 of each of them": ["one", "three"],
    "sum the numbers in all .dat files": ["19"],
    "count the lines in all files matching '*2*.dat'": ["1"],
    "find files in docs that are not named n* or which are 2 bytes long": ["docs/b c.txt", "docs/n22.dat"],
    "calculate the sum of the line counts of all .dat files": ["2"],
    "list all files in docs, except n1.dat and those ending in .txt": ["docs/n22.dat"],
    "print the distinct lines of a.txt and docs/n1.dat": ["10", "one", "one two"],
    "show the duplicate lines in 'docs/b c.txt' with their counts": ["2 two"],
    "print the link count, size and path of all .dat files": ["1 2 ./docs/n22.dat", "1 3 ./docs/n1.dat"],
    "list the largest .dat file, showing only its name": ["./docs/n1.dat"],
    "find all .dat files and print only the file names": ["n1.dat", "n22.dat"],
    "search docs for .txt files and count them": ["1"],
    "find files whose names match the regex '^n[0-9]\\.'": ["./docs/n1.dat"],
    "find files whose names match the regex 'd.r'": [],
    "find files whose path matches the regex 'd.r'": ["./my dir/in side/x.md"],
    "find files whose names are 7 characters long": ["./docs/b c.txt", "./docs/n22.dat"],
    "find folders that don't contain a file named x.md, in 'my dir'": ["my dir"],
    "find all .bin files, except the bin folder": [],
    "find .md files containing TODO and print the matching lines": ["./my dir/in side/x.md:1:TODO it's"],
    "search all .gz files for packed": ["./z.gz:1:packed text"],
    "unzip z.gz and count the words": ["2"],
    'convert "hello" to uppercase': ["HELLO"],
    "list all .md files, handling spaces in names": ["./my dir/in side/x.md"],
}
CHANGES = {
    "create files day{1..2}.log": {"day1.log": "", "day2.log": ""},
    "rename all files starting with n2 to start with m": {"docs/n22.dat": None, "docs/m2.dat": "9\n"},
    "copy all files and folders with 'side' in their paths to bin": {"bin/in side/x.md": "TODO it's\n"},
    "remove the last line and replace one with 1 in a.txt": {"a.txt": "1 two\n"},
    "create files d09 to d10": {"d09": "", "d10": ""},
    "search docs for .txt files and move them to bin": {
        "docs/b c.txt": None,
        "bin/b c.txt": FILES["docs/b c.txt"],
    },
    "rename all folders by replacing spaces with underscores": {
        "my dir/in side/x.md": None,
        "my_dir/in_side/x.md": "TODO it's\n",
    },
    "delete the files listed in list.lst": {"a.txt": None, "docs/b c.txt": None},
    "replace ONE with 1 in all .txt files, ignoring case": {"a.txt": "1 two\n1\n"},
    "reverse the lines of each .md file and save it to z.md": {"z.md": "TODO it's\n"},
}
DECLINED = [
    "compress all .txt files and move them to docs",
    "make the folders in docs readable by everyone and delete all .dat files",
    "delete all files whose names match the regex 'n1'",
    "delete files whose path matches '/tmp/*'",
    "delete a{1,2}.txt",
    "list the .md files and those ending in .txt",
    "move all .txt files to docs, keeping the originals",
    "list all .txt files with line numbers in bytes",
    "sum the second column of all .csv files",
    "unzip z.gz and delete it",
    "show the unique lines of a.txt and count each",
    "find files that contain a consonant in their names",
]


@pytest.fixture(autouse=True)
def project(work):
    for name, text in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_bytes(text.encode())
    (work / "z.gz").write_bytes(gzip.compress(b"packed text\n"))


def read(words):
    return answer(words, loading.load(), Environment.of(Place.here()))[0]


def run(words):
    proposal = read(words)
    assert isinstance(proposal, Proposal), proposal
    done = subprocess.run(["bash", "-c", proposal.command], text=True, capture_output=True)
    assert done.stderr == "", proposal.command
    return sorted(line.strip() for line in done.stdout.splitlines())


@pytest.mark.parametrize(("words", "lines"), OUTPUTS.items())
def test_prints_this(words, lines):
    assert run(words) == lines


@pytest.mark.parametrize(("words", "changed"), CHANGES.items())
def test_changes_just_this(words, changed, work):
    run(words)
    files = (path for path in work.rglob("*") if path.is_file() and path.name != "z.gz")
    now = {str(path.relative_to(work)): path.read_bytes().decode() for path in files}
    assert {name: now.get(name) for name in now.keys() | FILES if now.get(name) != FILES.get(name)} == changed


@pytest.mark.parametrize("words", DECLINED)
def test_gets_no_command(words):
    assert isinstance(read(words), NoAnswer)
