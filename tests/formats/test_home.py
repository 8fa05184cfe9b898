"""What a released ai-cli wrote keeps opening. The samples never change; a new version gets a new folder."""

import os
import shutil
import time
from pathlib import Path

import pytest
from driving import Journalled, cli
from scratch import shell

from ai_cli import config
from ai_cli.config import keys, trust
from ai_cli.safety.risk.policy import Policy, load_policy
from ai_cli.storage.context import Context
from ai_cli.storage.history import History
from ai_cli.storage.usage import Usage
from ai_cli.translation.mapper import loading
from ai_cli.undo.authorship import Authorship
from ai_cli.undo.journal import JournalWriter, read_journal
from ai_cli.undo.state import CHANGED_BY_OTHERS
from ai_cli.undo.unsaved import latest_unsaved

PROJECT = "/srv/project"  # where the sample's commands ran
WRITTEN = 1798209800
PLAN = "mkdir -p archive && mv -n notes.txt archive/"


@pytest.fixture(autouse=True)
def sample(home):
    return shutil.copytree(Path(__file__).with_name("home-1"), home / "ai-cli")


def test_settings(place):
    settings = config.load(place, pytest.fail, pytest.fail)
    assert (settings.safety_level, settings.history_size) == ("high", 50)
    assert (trust.decision(PROJECT), keys.kept()) == (True, {"gemini"})
    assert load_policy() == Policy(("make test",), ("kubectl",), ("git push --force",))


@pytest.mark.usefixtures("few_patterns")
def test_saved_patterns():
    loading.load()  # compiles them for the call
    assert cli("--mode", "fallback", "--print", "file the notes").stdout == f"{PLAN}\n"


def test_history_context_and_usage(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: WRITTEN)
    assert [item[1:] for item in History(50, pytest.fail).items()][1:] == [
        (PROJECT, "create a folder named archive and move notes.txt into it", PLAN, "pattern", 0)
    ]
    assert Context("another", lasts=False).recent(PROJECT, pytest.fail)[-1].command == PLAN
    assert Usage(lasts=False).lately(pytest.fail) == {"tiny": (1, 300, 20)}


def test_undo_entries_of_a_command_and_of_a_plan(sample, work):
    for journal in sample.rglob("journal"):
        move_to(work, journal)
    shell("umask 022; mkdir manual archive; echo new > b.txt; echo run > run.sh; chmod 700 run.sh")
    shell("umask 022; echo guide > manual/guide.md; echo notes > archive/notes.txt")
    journalled = Journalled()
    assert journalled.entries()[0].label.command == PLAN
    journalled.undo()
    journalled.undo()
    files = {str(path.relative_to(work)): path.read_text() for path in work.rglob("*") if path.is_file()}
    assert files == {
        "a.txt": "alpha\n",
        "b.txt": "beta\n",
        "docs/guide.md": "guide\n",
        "notes.txt": "notes\n",
        "run.sh": "run\n",
    }
    assert not os.access("run.sh", os.X_OK)


def test_undo_entries_of_version_2(sample, work):
    """A patch, a run that was cut off, and a later command that wasn't saved."""
    shutil.rmtree(sample / "backups")
    shutil.copytree(Path(__file__).with_name("backups-2"), sample / "backups")
    for journal in sample.rglob("journal"):
        move_to(work, journal)
    journalled = Journalled()
    assert latest_unsaved(journalled.store, PROJECT, "").command == "touch late"
    cut_off = Authorship.read([journalled.entries()[0].folder])
    assert cut_off.mark_of(f"{PROJECT}/log", None) == CHANGED_BY_OTHERS
    shell(
        "umask 022; head -c 2M /dev/zero > large; printf new | dd of=large seek=2000 conv=notrunc status=none"
    )
    left = journalled.entries()[1].read().left[str(work / "large")]
    os.utime("large", ns=(0, left.mtime))
    journalled.undo(number=2)
    assert Path("large").read_bytes() == bytes(2 << 20)


def move_to(folder, journal):
    """A journal names absolute paths and an owner, so the sample's are changed to this test's."""
    records, _ = read_journal(journal)
    with open(journal, "wb") as file:
        writer = JournalWriter(file.fileno(), [], 0)
        for record in records:
            path, other = (name.replace(PROJECT, str(folder)) for name in (record.path, record.other))
            state = record.state and record.state._replace(uid=os.geteuid(), gid=os.getegid())
            writer.append(record._replace(path=path, other=other, state=state))
