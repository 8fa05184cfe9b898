import errno
import os
from pathlib import Path

import pytest

from ai_cli.undo.copying import copy_file, copy_rest

MB, SEEK_HOLE = 1 << 20, os.SEEK_HOLE


def refuse(monkeypatch, name, after=0):
    call, calls = getattr(os, name), []

    def refusing(*arguments):
        if len(calls) >= after:
            raise OSError(errno.EXDEV, "")
        calls.append(name)
        return call(*arguments)

    monkeypatch.setattr(os, name, refusing)


@pytest.mark.parametrize("refused", ["nothing", "copy_file_range", "lseek"])
@pytest.mark.parametrize(
    ("islands", "size"), [([], 4 * MB), ([0], 4 * MB), ([0, 2 * MB + 5], 4 * MB), ([4 * MB - 9000], 4 * MB)]
)
@pytest.mark.parametrize("start", [0, 4097])
def test_a_sparse_file_is_copied_exactly_and_stays_sparse(monkeypatch, islands, size, start, refused):
    with open("f", "wb") as file:
        for offset in islands:
            file.seek(offset)
            file.write(os.urandom(9000))
        file.truncate(size)
    if refused == "copy_file_range":
        refuse(monkeypatch, refused, after=1)
    elif refused == "lseek":
        monkeypatch.setattr(os, "SEEK_HOLE", 99)
    with open("f", "rb") as source:
        source.read(5)  # so that its buffer is ahead
        copy_file(source, "copy", size, start)
    assert Path("copy").read_bytes() == Path("f").read_bytes()[start:]
    with open("copy", "rb") as copy:
        assert os.lseek(copy.fileno(), 0, SEEK_HOLE) <= MB


def test_the_rest_follows_what_is_already_there():
    Path("rest").write_bytes(rest := os.urandom(MB + 3))
    with open("rest", "rb") as source, open("f", "wb") as copy:
        copy.write(b"head")
        copy_rest(source, copy)
    assert Path("f").read_bytes() == b"head" + rest


def test_a_full_disk_is_an_error_and_leaves_nothing():
    Path("f").write_bytes(os.urandom(MB))
    os.symlink("/dev/full", "copy")
    with open("f", "rb") as source, pytest.raises(OSError, match="No space"):
        copy_file(source, "copy", MB)
    assert os.listdir() == ["f"]
