import os

import pytest
from fixing import fixed, install_only

from ai_cli.core.records import Place
from ai_cli.storage.failures import Failure
from ai_cli.translation.fixes import why_no_fix


@pytest.fixture(autouse=True)
def programs(monkeypatch, home):
    install_only(monkeypatch, home, "apt ls")


def test_it_is_installed_before_its_pipeline():
    sudo = "sudo " if os.geteuid() else ""
    assert fixed("ls | rg x", 127) == f"{sudo}apt install ripgrep && ls | rg x"


def test_an_unknown_name_is_never_installed():
    assert fixed("frobnicate", 127) is None
    assert "apt search frobnicate" in why_no_fix(Failure("frobnicate", 127), Place.here())
