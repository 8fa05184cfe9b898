"""Undo with a stand-in for macOS's C library."""

import errno
import os
import socket
import stat
from contextlib import chdir
from pathlib import Path

import pytest
from driving import Journalled
from scratch import picture
from stand_ins import Mac

from ai_cli.undo.copying import copy_file
from ai_cli.undo.state import apply_attributes, read_state, read_xattrs

TAGS, FORK = "user.com.apple.metadata:_kMDItemUserTags", "user.com.apple.ResourceFork"
LARGE = bytes(range(256)) * 300


@pytest.fixture
def mac(monkeypatch):
    return Mac(monkeypatch)


def test_sockets_and_pipes_come_back_however_long_their_paths(work, mac):
    deep = work / "repo" / ("d" * 120)
    deep.mkdir(parents=True)
    (deep / "kept").write_text("kept")
    os.mkfifo(deep / "pipe", 0o640)
    for name in ("fsmonitor--daemon.ipc", "s" * 150):
        with chdir(deep), socket.socket(socket.AF_UNIX) as server:
            server.bind("short")
            os.rename("short", name)
    before, undo = picture(work), Journalled(watch=False)
    undo.run("rm -rf repo")
    assert not undo.undo().not_restored
    assert picture(work) == before
    assert os.getcwd() == str(work)
    undo.redo()
    assert not os.listdir()


@pytest.mark.parametrize("command", ["rm -r d", "mv d e", "rm -f d/f; echo b > d/f", "gzip d/f"])
def test_extended_attributes_come_back(work, mac, command):
    os.mkdir("d")
    Path("d/f").write_text("a")
    marks = {TAGS: b"bplist00\0Red\n6", FORK: b"fork", "user.empty": b"", "user.größe": b"x" * 2000}
    for name, value in marks.items():
        os.setxattr("d/f", name, value)
    os.setxattr("d", TAGS, b"Blue")
    os.chmod("d/f", 0o444)
    before, undo = picture(work), Journalled(watch=False)
    undo.run(command)
    undo.undo()
    assert picture(work) == before
    assert os.getxattr("d", TAGS) == b"Blue"


def test_changed_extended_attributes_are_set_back(work, mac):
    Path("f").touch()
    os.setxattr("f", FORK, b"old")
    old = read_state("f")._replace(xattrs=read_xattrs("f"))
    os.setxattr("f", FORK, b"a longer one")
    os.setxattr("f", TAGS, b"Red")
    apply_attributes("f", old)
    assert {name: os.getxattr("f", name) for name in os.listxattr("f")} == {FORK: b"old"}


@pytest.mark.parametrize(
    ("mode", "flags", "is_cloned"),
    [
        (0o644, 0, True),
        (0o000, 0, True),
        (0o444, stat.UF_COMPRESSED, True),
        (0o644, stat.UF_IMMUTABLE, False),
        (0o644, stat.UF_APPEND, False),
        (0o644, stat.SF_IMMUTABLE, False),
    ],
)
def test_a_backup_is_a_clone_that_can_be_read_and_deleted(mac, mode, flags, is_cloned):
    Path("f").write_bytes(LARGE)
    mac.flags[os.stat("f").st_ino] = flags
    with open("f", "rb") as source:
        os.chmod("f", mode)
        copy_file(source, "backup", len(LARGE))
    assert mac.clones == ["backup"] * is_cloned
    assert os.stat("backup").st_mode & 0o600 == 0o600
    assert mac.flags.get(os.stat("backup").st_ino, 0) == flags * is_cloned
    assert Path("backup").read_bytes() == LARGE


def test_a_clone_that_is_refused_becomes_a_copy(mac):
    Path("f").write_bytes(LARGE)
    Path("backup").write_text("left by a kill")
    with open("f", "rb") as source:
        copy_file(source, "backup", len(LARGE))
    assert (mac.clones, Path("backup").read_bytes()) == ([], LARGE)


def test_a_change_to_an_access_list_is_not_promised_back():
    Path("f").touch()
    assert "a file's access list" in Journalled(watch=False).plan("chmod +a 'staff deny delete' f").limits


def test_a_special_file_that_cannot_be_made_is_named_and_holds_nothing_up(work, mac, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "")

    os.mkdir("d")
    for name in ("a", "z"):
        Path("d", name).write_text(name)
    os.mkfifo("d/pipe")
    undo = Journalled(watch=False)
    undo.run("rm -r d")
    monkeypatch.setattr(os, "mkfifo", refuse)
    assert undo.undo().not_restored == (f"{work}/d/pipe, of a kind that you can't create here",)
    assert (sorted(os.listdir("d")), undo.entries()) == (["a", "z"], [])
