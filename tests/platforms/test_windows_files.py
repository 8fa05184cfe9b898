"""Junctions and sockets as Windows reports them, which Wine 8 doesn't."""

import os
import stat
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ai_cli.undo.checkpoints.survey import survey
from ai_cli.undo.snapshot import walk
from ai_cli.undo.special_files import make_special
from ai_cli.undo.state import JUNCTION, read_state

_TAGS = {"junction": (stat.S_IFDIR, JUNCTION), "socket": (stat.S_IFREG, 0x80000023)}


@pytest.fixture
def made(tmp_path, monkeypatch):
    """The junctions that were made."""
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/precious").touch()
    os.symlink(tmp_path / "outside", "junction")
    Path("socket").touch()
    lstat, junctions = os.lstat, []

    def with_tags(path):
        found = lstat(path)
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
        kind, tag = _TAGS.get(os.path.basename(path), (stat.S_IFMT(found.st_mode), 0))
        return SimpleNamespace(**fields | {"st_mode": kind | 0o666, "st_reparse_tag": tag})

    monkeypatch.setattr(os, "lstat", with_tags)
    monkeypatch.setattr("ai_cli.undo.checkpoints.survey._ONLY_TO_LOOK_IN", 0)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setitem(
        sys.modules, "_winapi", SimpleNamespace(CreateJunction=lambda *a: junctions.append(a))
    )
    return junctions


def test_nothing_is_saved_through_a_junction_or_read_from_a_socket(work, made):
    assert {os.path.basename(path): state.is_file for path, state in walk(str(work))} == dict.fromkeys(
        ("work", "junction", "socket"), False
    )
    assert f"{work}/junction" not in survey(str(work), "", "/none", 1 << 20).signatures


def test_a_junction_is_made_again_and_a_socket_is_passed_over(tmp_path, made):
    assert make_special("again", read_state("junction"))
    assert made == [(str(tmp_path / "outside"), "again")]
    assert not make_special("other", read_state("socket"))
