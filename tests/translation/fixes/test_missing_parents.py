import pytest
from fixing import fixed, make


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("mkdir a/b/c", "mkdir -p a/b/c"),
        ("touch 'new one/x'", "mkdir -p 'new one' && touch 'new one/x'"),
        ("cp a.txt backup/", "mkdir -p backup && cp a.txt backup/"),
        ("ls | sort > out/list", "mkdir -p out && ls | sort > out/list"),
        ("mv a.txt dcos/", "mv a.txt docs/"),
        ("mkdir docs/new/", None),
        ("mkdir -p a/b", None),
        ("ls > $OUT/list 2>&1", None),
    ],
)
def test_fix(typed, meant):
    make("a.txt", "docs/")
    assert fixed(typed, 1) == meant
