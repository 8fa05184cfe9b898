import pytest
from fixing import fixed, make


@pytest.fixture(autouse=True)
def files(home):
    make("notes.txt", "source/main.py", "My Letter.txt", "b.txt", "report2.txt", "draft.md", "craft.md")
    make(f"{home}/Documents/", "-$(touch x).log")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("cat ntoes.txt", "cat notes.txt"),
        ("cat Notes.TXT | wc -l", "cat notes.txt | wc -l"),
        ("wc -l < note.txt", "wc -l < notes.txt"),
        ("cd sorce", "cd source"),
        ("cd ~/documents", "cd ~/Documents"),
        ("grep ntoes.txt suorce/mian.py", "grep ntoes.txt source/main.py"),
        ("cp 'My Leter.txt' note.txt", "cp 'My Letter.txt' note.txt"),
        ("cat './-$(touch x).lgo'", "cat './-$(touch x).log'"),
    ],
)
def test_fix(typed, meant):
    assert fixed(typed, 1) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "rm a.txt",
        "rm report1.txt",
        "cat graft.md",
        "touch note.txt",
        "cat note*.txt",
        "cd source; cat note.txt",
    ],
)
def test_no_guess(typed):
    assert fixed(typed, 1) is None


def test_a_second_slip_is_not_looked_for_in_what_was_removed():
    assert fixed("rm note.txt; gti status", 127) == "rm note.txt; git status"
