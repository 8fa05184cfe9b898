import shutil
import subprocess

import pytest
from fixing import make

from ai_cli.shell.hooks.fish import as_fish

ALIKE = [
    "find . ! -type d -printf '%s\\t%p\\n'",
    "ls -a . | sort -r",
    "find . -name '*.txt' -exec echo {} \\;",
    "echo 'it'\\''s' \"$HOME/x\" ~ ./*.txt 2>&1",
]
OTHERWISE = [
    "echo 'a\\\\b' 'c\\'",
    'for f in *.txt; do echo "${f%.txt}"; done',
    "echo $(echo a b) `echo c` $'d\\te'",
    "X=1; echo $X ?.txt {a,b} %self",
    "printf '%q' 'a b'",
    "(cd / && pwd)\necho next",
]


@pytest.mark.parametrize("command", ALIKE + OTHERWISE)
def test_fish_does_what_bash_would(command):
    if not shutil.which("fish"):
        pytest.skip("fish is not installed; .ci/install-shells installs it")
    make("a.txt")
    line = as_fish(command)
    assert (line == command) == (command in ALIKE)
    by_fish = subprocess.check_output(["fish", "--no-config", "-c", line])
    assert by_fish == subprocess.check_output(["bash", "-c", command])
