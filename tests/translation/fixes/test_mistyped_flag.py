import pytest
from fixing import fixed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("git commit --amned", "git commit --amend"),
        ("git commit -amend", "git commit --amend"),
        ("git commit --mesage='a b'", "git commit --message='a b'"),
        ("git commit --amen", None),
        ("git commit -m --amned", None),
        ("ls -alh", None),
    ],
)
def test_fix(typed, meant):
    assert fixed(typed, 129) == meant


def test_a_wrong_letter_needs_the_programs_word_for_it():
    assert fixed("git commit --amind", 129) is None
    assert fixed("git commit --amind", 129, "error: unknown option `amind'") == "git commit --amend"
