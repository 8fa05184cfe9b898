import pytest
from fixing import fixed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cd..", "cd .."),
        ("ls-la src", "ls -la src"),
        ("gitstatus -s", "git status -s"),
        ("git-frobnicate", None),
    ],
)
def test_fix(typed, meant):
    assert fixed(typed, 127) == meant
