import re
import subprocess

import pytest

from ai_cli.safety.effects import analyse
from ai_cli.shell.hooks import readers

READS = ["ls", " ls -la *.txt 2>/dev/null", "git status -s", "git log --oneline -- a", "cd ..", "ai undo"]
MAY_WRITE = [
    *("ls > a", "ls >/dev/null/../../a", "cat $(rm a)", "cat `rm a`", "echo ${a:=b}", "echo !!", "lsof"),
    *("git diff --output=a", "git diff --ou a", "git branch -D x", "git stash", "git -c a=b status"),
    *(
        "sort -o a a",
        'sort a "-o" b',
        "sort $o a b",
        "git diff '--output=a'",
        "uniq a b",
        "tree -o a",
        "history -w a",
        "ai query 'x'",
        "A=1 ls",
        "./ls",
    ),
]


@pytest.mark.parametrize("line", READS + MAY_WRITE)
def test_a_shell_reads_the_pattern_as_python_does(line):
    in_bash = subprocess.run(["bash", "-c", "[[ $1 =~ $0 ]]", readers.READER, line]).returncode == 0
    assert in_bash == bool(re.search(readers.READER, line)) == (line in READS)


def test_the_gate_agrees_that_they_change_no_file(place):
    programs = f"{readers.PROGRAMS} {readers.WITHOUT_FLAGS}".split()
    lines = [*programs, *(f"git {name}" for name in readers.GIT.split()), *readers.ALONE]
    assert [line for line in lines if analyse(line, place).changes_files] == []
