"""Undo on any system: the commands are Python's, and no shell is needed. `.ci/test-on-wine` runs this too."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from driving import PROGRAM, Bystander, Journalled

from ai_cli.core.records import Act, Effects, Place, Target
from ai_cli.run.executor import Launch
from ai_cli.run.protected_run import run_protected
from ai_cli.run.protection import plan_undo
from ai_cli.undo.restore import restore
from ai_cli.undo.restore_plan import ConflictError, OnConflict

FILES = {
    "a.txt": b"one\r\ntwo\n\x1athree\0",  # which text mode would spoil
    "b.txt": b"b",
    "locked.txt": b"read-only",
    "日本 é.txt": b"far",
    "docs/guide.md": b"guide",
    "docs/deep/locked.md": b"read-only too",
    "big.bin": bytes(range(256)) * 5000,
}
_PRELUDE = """
import os, shutil
from pathlib import Path as P

def respell(old, new):  # in two steps, since Wine 8 ignores a rename that changes only the case
    os.rename(old, old + "~")
    os.rename(old + "~", new)

"""
_UNLOCK = "os.chmod('locked.txt', 0o644); "
# Each script, and the paths that it is foreseen to change.
COMMANDS = {
    "delete": ("os.unlink('a.txt')", "a.txt"),
    "delete a large file": ("os.unlink('big.bin')", "big.bin"),
    "overwrite": ("P('a.txt').write_bytes(b'new')", "a.txt"),
    "patch a large file": (
        "f = open('big.bin', 'r+b'); f.seek(600_000); f.write(b'x'); f.close()",
        "big.bin",
    ),
    "create": ("os.makedirs('new/er'); P('new/er/f').touch()", "new"),
    "rename": ("os.rename('a.txt', 'c.txt')", "a.txt|c.txt"),
    "rename over": ("os.replace('a.txt', 'b.txt')", "a.txt|b.txt"),
    "rename a folder": ("os.rename('docs', 'papers')", "docs|papers"),
    "delete a folder": ("os.chmod('docs/deep/locked.md', 0o644); shutil.rmtree('docs')", "docs"),
    "a folder for a file": ("os.unlink('b.txt'); os.mkdir('b.txt'); P('b.txt/f').touch()", "b.txt"),
    "delete read-only": (_UNLOCK + "os.unlink('locked.txt')", "locked.txt"),
    "write read-only": (
        _UNLOCK + "P('locked.txt').write_text('x'); os.chmod('locked.txt', 0o444)",
        "locked.txt",
    ),
    "make read-only": ("os.chmod('b.txt', 0o444)", "b.txt"),
    "create read-only": ("P('c').write_text('c'); os.chmod('c', 0o444)", "c"),
    "respell": ("respell('a.txt', 'A.TXT')", "a.txt|A.TXT"),
    "respell a folder": ("respell('docs', 'Docs')", "docs|Docs"),
    "respell inside a folder": ("respell('docs/guide.md', 'docs/Guide.md')", "docs"),
    "replace in another spelling": ("os.unlink('b.txt'); P('B.txt').write_text('new')", "b.txt|B.txt"),
    "names outside ASCII": ("os.rename('日本 é.txt', 'ü🙂.txt')", "日本 é.txt|ü🙂.txt"),
}


class InPython(Launch):
    def argv(self):
        return [sys.executable, "-S", "-c", _PRELUDE + self.command]


class Project(Journalled):
    def __init__(self, foresees):
        super().__init__(watch=False)
        self._foresees = foresees

    def run(self, script, names):
        place = Place.here()
        targets = tuple(Target(f"{place.cwd}/{name}", Act.WRITE, True) for name in names.split("|"))
        effects = Effects(targets) if self._foresees else Effects(unforeseen=("it is a script",))
        plan = plan_undo(effects, place, self.store, False)
        report = run_protected(InPython(script, place), effects, plan, self.transaction(script), Bystander())
        assert report.status == 0
        return report


@pytest.fixture(params=["foreseen", "checkpoint"])
def project(request):
    for name, content in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
        os.utime(name, (1_600_000_000, 1_600_000_000))
        os.chmod(name, 0o444 if "locked" in name else 0o644)
    return Project(request.param == "foreseen")


def picture():
    return {
        path.as_posix(): path.is_dir() or (path.read_bytes(), stat.S_IMODE(found.st_mode), found.st_mtime_ns)
        for path in Path().rglob("*")
        if (found := path.stat())
    }


@pytest.mark.parametrize("name", COMMANDS)
def test_undo_and_redo_are_exact(project, name):
    before = picture()
    project.run(*COMMANDS[name])
    after = picture()
    assert after != before
    project.undo()
    assert picture() == before
    project.redo()
    assert picture() == after
    project.undo()
    assert picture() == before
    for entry in project.store.entries():
        assert entry.purge()
    assert not [name for name in os.listdir(project.store.folder) if name[0].isdigit()]


def test_a_later_edit_stops_undo_and_survives_a_forced_one(project):
    project.run("P('a.txt').write_text('new'); os.unlink('b.txt')", "a.txt|b.txt")
    Path("a.txt").write_text("mine")
    edited = picture()
    with pytest.raises(ConflictError):
        project.undo()
    assert picture() == edited
    project.undo(OnConflict.FORCE)
    assert Path("a.txt").read_bytes() == FILES["a.txt"]
    project.redo()
    assert picture() == edited


def test_a_conflict_can_be_skipped(project):
    project.run("os.unlink('a.txt'); os.unlink('b.txt')", "a.txt|b.txt")
    Path("a.txt").write_text("mine")
    assert len(project.undo(OnConflict.SKIP).skipped) == 1
    assert (Path("a.txt").read_text(), Path("b.txt").read_text()) == ("mine", "b")


@pytest.mark.parametrize(("command", "edited"), [("respell", "A.TXT"), ("respell a folder", "Docs/guide.md")])
def test_skipping_keeps_an_edit_that_was_made_under_a_new_spelling(project, command, edited):
    project.run(*COMMANDS[command])
    Path(edited).write_text("mine")
    project.undo(OnConflict.SKIP)
    assert picture()[edited][0] == b"mine"


def test_a_new_spelling_is_taken_back_path_by_path(project):
    before = picture()
    project.run(*COMMANDS["respell"])
    restore(project.store, project.entries()[0], "test", paths=[f"{Place.here().cwd}/a.txt"])
    if project.entries():
        project.undo()
    assert picture() == before


def test_the_program_lists_and_undoes_into_a_pipe_of_any_code_page(project):
    def piped(*arguments):
        env = os.environ | {"PYTHONIOENCODING": "cp1252"}
        done = subprocess.run([*PROGRAM, *arguments], input=b"", capture_output=True, env=env, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    before = picture()
    project.run("os.unlink('日本 é.txt')", "日本 é.txt")
    shown = "日本 é.txt".encode(*["utf-8"] if sys.platform == "win32" else ["cp1252", "backslashreplace"])
    assert shown in piped("undo", "list")
    assert shown in piped("undo", "--yes")
    assert picture() == before
