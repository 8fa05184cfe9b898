import os

import pytest
from fixing import fixed, make


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("rm src", "rm -r src"),
        ("cp -v src copy", "cp -r -v src copy"),
        ("grep TODO src/", "grep -r TODO src/"),
        ("rm scr", None),
        ("cp a.txt src", None),
        ("grep src a.txt", None),
        ("rm -fR src", None),
        ("rm link/", None),
    ],
)
def test_fix(typed, meant):
    make("src/main.py", "a.txt")
    os.symlink("src", "link")
    assert fixed(typed, 1) == meant
