"""A checkpoint, and the entry of a run that was cut off before it had been compared."""

import shutil
from pathlib import Path

from ai_cli.undo.checkpoints.checkpoint import opened
from ai_cli.undo.store import Store
from ai_cli.undo.unwatched import finish_if_cut_off

PROJECT = "/srv/project"  # where the sample's command ran


def test_version_1(home):
    store = Store(shutil.copytree(Path(__file__).with_name("checkpoint-1"), home / "backups"), 1 << 30, 30)
    (folder,), (entry,) = store.checkpoints(), store.entries()
    assert (folder.root, list(folder.runs())) == (PROJECT, [entry.name])
    with opened(folder) as checkpoint:
        assert checkpoint.before(entry.name, PROJECT)["link"].state.target == "a.txt"

    Path(entry.path_of("files")).mkdir(exist_ok=True)  # git keeps no empty folder
    finish_if_cut_off(store, entry)  # the project has gone, so all of it counts as deleted
    steps = entry.read().steps.values()
    assert {step.path: Path(entry.path_of(step.backup)).read_text() for step in steps if step.backup} == {
        f"{PROJECT}/a.txt": "alpha\n",
        f"{PROJECT}/docs/guide.md": "guide\n",
        f"{PROJECT}/large": "x" * 66000,
    }
