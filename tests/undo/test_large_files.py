"""Of a large file that is changed in place, only the parts that change are kept."""

import os
import platform
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from commands import PYTHON
from driving import Journalled
from scratch import picture, shell

from ai_cli.core.records import Coverage
from ai_cli.undo.patches import Patch
from ai_cli.undo.restore_plan import ConflictError, OnConflict

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="writes are stopped only on x86-64")

SIZE = 3 << 20
LITTLE = 40 << 10
OPEN = "import ctypes, mmap, os, socket, threading; f = os.open('large', os.O_RDWR); "


@pytest.fixture(autouse=True)
def large(work):
    Path("large").write_bytes(random.Random(1).randbytes(SIZE))
    shell("echo small > small; touch -d @1600000000 large small .")


def python(code):
    Path("../script.py").write_text(OPEN + code)
    return f"{PYTHON} ../script.py"


WAYS = {
    "pwrite": "os.pwrite(f, b'x' * 5000, 1_000_000); os.pwrite(f, b'y', 1_000_001)",
    "write": "os.lseek(f, 2_000_000, 0); os.write(f, b'x'); os.write(os.dup(f), b'y' * 5000)",
    "vectors": "os.lseek(f, 4000, 0); os.writev(f, [b'x', b'y' * 99]); os.pwritev(f, [b'z' * 9000], 10**6)",
    "past the end": f"os.pwrite(f, b'x' * 9000, {SIZE - 10})",
    "append": "open('large', 'a+').write('x')",
    "regrown": f"os.write(f, b'x'); os.ftruncate(f, n := {SIZE - 5000}); os.pwrite(f, b'y' * 9000, n - 9)",
    "thread": "t = threading.Thread(target=os.pwrite, args=(f, b'x', 10**6)); t.start(); t.join()",
    "child": "os.dup2(f, 1); os.lseek(f, 10**6, 0); os.system('/bin/echo x')",
    "copy_file_range": "os.copy_file_range(os.open('small', 0), f, 6, 0, 10**6)",
    "sendfile": "os.lseek(f, 10**6, 0); os.sendfile(f, os.open('small', 0), 0, 6)",
    "splice": "r, w = os.pipe(); os.write(w, b'abc'); os.splice(r, f, 3, offset_dst=10**6)",
    "mmap": "m = mmap.mmap(f, 0); os.close(f); m[10**6] ^= 1",
    "mprotect": (
        "c = ctypes.CDLL(None); c.mmap.restype = ctypes.c_void_p;"
        " a = c.mmap(None, 8192, 1, 1, f, ctypes.c_long(0));"
        " c.mprotect(ctypes.c_void_p(a), 8192, 3); ctypes.memset(a + 5000, 7, 9)"
    ),
    "hole": "ctypes.CDLL(None).fallocate(f, 3, ctypes.c_long(4096), ctypes.c_long(8192))",
    "moved": "os.pwrite(f, b'x', 5); os.rename('large', 'other'); os.pwrite(f, b'y', 10**6)",
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_writing_in_place(work, way):
    command, journalled = python(WAYS[way]), Journalled()
    before = picture(work)
    assert journalled.run(command).status == 0
    after = picture(work)
    assert after != before
    for act, expected in ((journalled.undo, before), (journalled.redo, after), (journalled.undo, before)):
        assert journalled.store.size() < LITTLE
        act()
        assert picture(work) == expected


def test_a_descriptor_that_is_passed_to_a_process_whose_writes_are_not_stopped(work):
    Path("../script.py").write_text(
        "import os, socket\na, b = socket.socketpair()\nif not os.fork():\n"
        "    os.pwrite(socket.recv_fds(b, 1, 1)[1][0], b'x' * 9, 10**6); os._exit(0)\n"
        "socket.send_fds(a, [b'.'], [os.open('large', os.O_RDWR)]); os.wait()"
    )
    before, journalled = picture(work), Journalled()
    assert journalled.run(f"{PYTHON} ../script.py").changes
    journalled.undo()
    assert picture(work) == before


def test_a_writable_mapping_that_is_only_read_costs_no_entry():
    journalled = Journalled(quota=1 << 20)
    journalled.run("rm small")
    assert journalled.run(python("mmap.mmap(f, 0)[5]")).status == 0
    assert [entry.label.command for entry in journalled.entries()] == ["rm small"]


def test_dd_in_place_is_foreseen_to_keep_little():
    assert Journalled(quota=1 << 20).plan("dd if=small of=large conv=notrunc").files is Coverage.FULL


def test_reading_copies_nothing_even_for_a_moment():
    journalled = Journalled(quota=1000)
    report = journalled.run(python("os.read(f, 10**7); mmap.mmap(f, 0, prot=mmap.PROT_READ)[5]"))
    assert (report.status, report.refused, journalled.entries()) == (0, (), [])


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_one_row_of_a_database_that_is_larger_than_the_quota(work, mode):
    with closing(sqlite3.connect("app.db")) as database, database:
        database.execute(f"pragma journal_mode={mode}")
        database.execute("create table t(x)")
        database.executemany("insert into t values (randomblob(3000))", [()] * 1000)
    before, journalled = picture(work), Journalled(quota=1 << 20)
    assert journalled.plan("sqlite3 app.db 'insert into t values (1)'").files is Coverage.FULL
    insert = "import sqlite3; d = sqlite3.connect('app.db'); d.execute('insert into t values (1)')"
    insert += "; d.commit(); d.close()"
    for _ in range(2):
        assert journalled.run(python(insert)).status == 0
    assert (len(journalled.entries()), journalled.store.size() < LITTLE) == (2, True)
    journalled.undo()
    journalled.undo()
    assert picture(work) == before


def test_old_parts_are_never_laid_over_a_file_that_has_changed_since():
    journalled = Journalled()
    journalled.run(python(WAYS["pwrite"]))
    shell("echo theirs | dd of=large bs=1 seek=1500000 conv=notrunc status=none")
    theirs = Path("large").read_bytes()
    assert [conflict.forceable for conflict in journalled.undo(OnConflict.FORCE).skipped] == [False]
    assert Path("large").read_bytes() == theirs


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-1] + bytes([data[-1] ^ 1])])
def test_a_damaged_patch_is_found_before_anything_is_touched(damage):
    journalled = Journalled()
    journalled.run(python(WAYS["pwrite"]))
    (backup,) = Path(journalled.entries()[0].path_of("files")).iterdir()
    backup.write_bytes(damage(backup.read_bytes()))
    with pytest.raises(ConflictError) as raised:
        journalled.undo()
    assert [conflict.reason for conflict in raised.value.conflicts] == ["its backup is damaged or gone"]


def test_each_block_is_saved_once():
    chance, saved = random.Random(2), []
    Path("../patch").touch()
    patch, written, source = Patch("../patch", 100 * 4096 - 7), set(), os.open("large", os.O_RDONLY)
    for _ in range(60):
        start = chance.randrange(105 * 4096)
        end = start + chance.randrange(1, 5 * 4096)
        written |= set(range(start // 4096, min(100, (end + 4095) // 4096)))
        for first, last in patch.unsaved(start, end):
            patch.save(source, first, last)
            saved += range(first // 4096, (last + 4095) // 4096)
    os.close(source)
    assert sorted(saved) == sorted(written)
