"""The kept answers and the last output, as version 1 wrote them."""

import shutil
import time
from pathlib import Path

import pytest

from ai_cli.storage import consents, last_run

WRITTEN = 1798890000.5


@pytest.fixture(autouse=True)
def sample(home):
    return shutil.copytree(Path(__file__).with_name("content-1"), home / "ai-cli")


def test_kept_answers():
    assert consents.read() == ({"/srv/project": ["gemini"]}, ["/srv/project/private"])


def test_the_last_output_is_found_by_folder_or_shell_until_it_expires(sample, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: WRITTEN + 60)
    run = ("ls", 0, "a.txt\nb.txt", True, "/srv/project", "4242-17", WRITTEN)
    assert (last_run.kept("/srv/project", ""), last_run.kept("/srv", "4242-17")) == (run, run)
    assert last_run.kept("/srv", "") is None
    monkeypatch.setattr(time, "time", lambda: WRITTEN + last_run.SECONDS)
    assert (last_run.kept("/srv/project", ""), list((sample / "output").iterdir())) == (None, [])
