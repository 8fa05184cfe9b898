"""A checkpoint's bytes, kept once for each content: small ones in its database, large ones as files."""

import os
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress

from ai_cli.core.locations import make_private
from ai_cli.core.portable import pread
from ai_cli.undo.copying import copy_file
from ai_cli.undo.state import FileState, digest_of, names_in, reading_flags

SCHEMA = """
CREATE TABLE contents (id INTEGER PRIMARY KEY, size INTEGER, digest INTEGER, data BLOB);
CREATE INDEX contents_by_digest ON contents (digest, size);
"""
_OWN_FILE_FROM = 1 << 16  # creating a file costs more than copying less than this
_CHUNK = 1 << 18

Content = tuple[int, int, int]  # its id, size and digest


class Contents:
    """A digest only finds candidates. Two contents are the same if their bytes are."""

    def __init__(self, database: sqlite3.Connection, folder: str) -> None:
        self._database = database
        self._folder = f"{folder}/large"

    def add(self, path: str, state: FileState) -> Content | None:
        """`None` for a file that can't be read."""
        if (descriptor := _open(path, state)) is None:
            return None
        try:
            if state.size >= _OWN_FILE_FROM:
                return self._add_large(descriptor, state.size)
            data = os.read(descriptor, state.size)
        finally:
            os.close(descriptor)
        size, digest = len(data), zlib.crc32(data)
        query = "SELECT id FROM contents WHERE digest = ? AND size = ? AND data = ?"
        known = self._database.execute(query, (digest, size, data)).fetchone()
        return known[0] if known else self._insert(size, digest, data), size, digest

    def _add_large(self, descriptor: int, size: int) -> Content:
        digest = digest_of(descriptor, size)
        query = "SELECT id FROM contents WHERE digest = ? AND size = ? AND data IS NULL"
        for (number,) in self._database.execute(query, (digest, size)).fetchall():
            if self._is_in(number, descriptor):
                return number, size, digest
        make_private(self._folder)
        copy = self._path_of(number := self._insert(size, digest, None))
        with suppress(FileNotFoundError):  # left by an update that was cut off
            os.unlink(copy)
        with open(descriptor, "rb", buffering=0, closefd=False) as source:
            copy_file(source, copy, size)
        with open(copy, "rb", buffering=0) as file:  # the original may have been written meanwhile
            size = os.fstat(file.fileno()).st_size
            return number, size, digest_of(file.fileno(), size)

    def is_at(self, number: int, path: str, state: FileState) -> bool:
        """Whether the file at `path`, which has the content's size, holds it."""
        if (descriptor := _open(path, state)) is None:
            return False
        try:
            return self._is_in(number, descriptor)
        finally:
            os.close(descriptor)

    def _is_in(self, number: int, descriptor: int) -> bool:
        if (data := self._data(number)) is not None:
            return data == pread(descriptor, len(data), 0)
        if not self.has(number):
            return False
        with open(self._path_of(number), "rb") as kept:
            while chunk := kept.read(_CHUNK):
                if chunk != pread(descriptor, len(chunk), kept.tell() - len(chunk)):
                    return False
        return True

    def has(self, number: int) -> bool:
        query = "SELECT data IS NULL FROM contents WHERE id = ?"
        row = self._database.execute(query, (number,)).fetchone()
        return bool(row) and (not row[0] or os.path.exists(self._path_of(number)))

    def missing(self) -> set[int]:
        """Those whose file someone has deleted."""
        return set(map(int, self._large().keys() - names_in(self._folder)))

    def copy_to(self, path: str, number: int, size: int) -> None:
        """Never by a link, since an undo makes the copy the user's file."""
        if (data := self._data(number)) is not None:
            with open(path, "wb") as file:
                file.write(data)
        else:
            with open(self._path_of(number), "rb", buffering=0) as source:
                copy_file(source, path, size)

    def paths_of(self, numbers: Iterable[int]) -> list[str]:
        return [path for path in map(self._path_of, numbers) if os.path.exists(path)]

    def sweep(self) -> int:
        """Deletes the files of contents that have gone, and returns the size of the others."""
        sizes = self._large()
        for name in set(names_in(self._folder)) - sizes.keys():
            os.unlink(f"{self._folder}/{name}")
        return sum(sizes.values())

    def _large(self) -> dict[str, int]:
        query = f"SELECT id, size FROM contents INDEXED BY contents_by_digest WHERE size >= {_OWN_FILE_FROM}"
        return {str(number): size for number, size in self._database.execute(query)}

    def _insert(self, size: int, digest: int, data: bytes | None) -> int:
        added = self._database.execute("INSERT INTO contents VALUES (NULL, ?, ?, ?)", (size, digest, data))
        return added.lastrowid or 0

    def _data(self, number: int) -> bytes | None:
        row = self._database.execute("SELECT data FROM contents WHERE id = ?", (number,)).fetchone()
        return row[0] if row else None

    def _path_of(self, number: int) -> str:
        return f"{self._folder}/{number}"


def _open(path: str, state: FileState) -> int | None:
    """Unlike a backup, a checkpoint doesn't change a file's mode to read it."""
    try:
        return os.open(path, reading_flags(state))
    except OSError:
        return None
