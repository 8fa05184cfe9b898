import pytest
from fixing import fixed
from scratch import shell


@pytest.fixture(autouse=True)
def repository():
    shell(
        "git init -q --bare ../remote; git init -q -b 'fix;1'; git remote add home ../remote;"
        " git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first"
    )


def test_the_fix_works_and_is_then_not_offered():
    push = fixed("git push -q 2>&1", 128)
    assert push == "git push -q --set-upstream home 'fix;1' 2>&1"
    assert fixed("git pull", 1) == "git pull --set-upstream home 'fix;1'"
    shell(push)
    assert fixed("git push", 1) is None


def test_no_guess():
    assert fixed("git push home other", 1) is None
    shell("git remote add away ../remote")
    assert fixed("git push", 128) is None
