import os
import shutil

import pytest
from fixing import fixed, install_only

PATH = os.environ["PATH"]


@pytest.fixture(autouse=True)
def programs(monkeypatch, home):
    install_only(
        monkeypatch, home, "git ls rm mv grep sudo mkdir python3 docker xargs alpha1 mytoola mytoolb"
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("gti status", "git status"),
        ("sl -l", "ls -l"),
        ("GIT status", "git status"),
        ("gitt status", "git status"),
        ("mkdri 'a  b'  # mine", "mkdir 'a  b'  # mine"),
        ("ls | gerp gti", "ls | grep gti"),
        ("sudo -u me dokcer ps", "sudo -u me docker ps"),
        ("ehco $HOME", "echo $HOME"),
        ("python -V", "python3 -V"),
        ("gti stauts", "git status"),
    ],
)
def test_fix(typed, meant):
    assert fixed(typed, 127) == meant


@pytest.mark.parametrize(
    "typed", ["rn a b", "rg x", "alpha2", "mytoolc", "frobnicate", "$gti status", "git status"]
)
def test_no_guess(typed):
    assert fixed(typed, 127) is None


def test_what_failed_otherwise_was_found_as_an_alias():
    assert fixed("gti status", 1) is None


@pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not installed; .ci/install-shells installs it")
def test_powershells_own_names_are_no_slips(monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    assert fixed("sls x; gti status", 127, shell="pwsh") == "sls x; git status"
