import subprocess

import pytest
from fixing import fixed, install_only


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("git stauts", "git status"),
        ("git -C . comit -m 'stauts'", "git -C . commit -m 'stauts'"),
        ("git psuh origin main", "git push origin main"),
        ("git stash lsit", "git stash list"),
        ("git status", None),
        ("git frobnicate", None),
    ],
)
def test_git(typed, meant):
    assert fixed(typed, 1) == meant


def test_other_programs(monkeypatch, home):
    install_only(monkeypatch, home, "npm docker")
    assert fixed("npm isntall left-pad", 1) == "npm install left-pad"
    assert fixed("docker biuld .", 1) == "docker build ."


def test_the_users_alias_is_no_slip_and_can_be_aimed_at():
    for alias in ("stats", "unstage"):
        subprocess.run(["git", "config", "--global", f"alias.{alias}", "status"], check=True)
    assert fixed("git stats", 1) is None
    assert fixed("git unstgae", 1) == "git unstage"
