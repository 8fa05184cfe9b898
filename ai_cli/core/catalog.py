"""Compiles a folder of TOML once, so that a call unpacks only the entries it looks up.

The result is cached like Python's bytecode: beside the shipped patterns or, where those can't be
written, in the user's cache folder. It is rebuilt when a source or the compiling package changes.
"""

import marshal
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

from ai_cli.core import locations
from ai_cli.core.errors import UsageError, describe
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.core.version import VERSION
from ai_cli.patterns import FOLDER

Documents = dict[str, dict[str, Any]]  # by file path
Compiler = Callable[[Documents], Mapping[str, Any]]
_Stamp = tuple[str, int, int]  # a file's path, mtime and size

# An installer writes all files anew, so one of them dates the rest. In a checkout, each may be edited.
_IS_INSTALLED = os.path.dirname(FOLDER) == os.path.dirname(os.path.dirname(__file__))
_BUCKETS = 2048
_MOST_UNPACKED = 256  # or the new names in a long batch would unpack them all
_LENGTH_BYTES = 4


class _FileBytes:
    """Slices of a file. A map would bring in megabytes around each, and forks would share a seek."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = os.dup(descriptor)

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        close(self._descriptor)

    def __len__(self) -> int:
        return os.fstat(self._descriptor).st_size

    def __getitem__(self, part: slice) -> bytes:
        if sys.platform == "win32":
            raise OSError("Windows has no pread")
        return os.pread(self._descriptor, part.stop - (part.start or 0), part.start or 0)


class Catalog(Mapping[str, Any]):
    """Entries of plain data (what `marshal` takes), spread over buckets that are read when asked for."""

    def __init__(self, data: bytes | _FileBytes) -> None:
        start = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
        self.stamp, ends = marshal.loads(data[_LENGTH_BYTES:start])
        if start + ends[-1] != len(data):
            raise ValueError("cut short")
        self._part = lru_cache(_MOST_UNPACKED)(partial(_unpack, data, start, ends))

    def __getitem__(self, key: str) -> Any:
        return marshal.loads(self._part(_bucket_of(key))[key])

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and key in self._part(_bucket_of(key))

    def __iter__(self) -> Iterator[str]:
        yield from self._part(_BUCKETS)

    def __len__(self) -> int:
        return len(self._part(_BUCKETS))


def _unpack(data: bytes | _FileBytes, start: int, ends: Sequence[int], number: int) -> Any:
    return marshal.loads(data[start + ends[number] : start + ends[number + 1]])


def _pack(stamp: list[_Stamp], entries: Mapping[str, Any]) -> bytes:
    """The stamp and a table of where each part ends; the buckets; and last the keys in their order."""
    buckets: list[dict[str, bytes]] = [{} for _ in range(_BUCKETS)]
    for key, entry in entries.items():
        buckets[_bucket_of(key)][key] = marshal.dumps(entry)
    parts = [*map(marshal.dumps, buckets), marshal.dumps(list(entries))]
    head = marshal.dumps((stamp, (0, *accumulate(map(len, parts)))))
    return b"".join((len(head).to_bytes(_LENGTH_BYTES), head, *parts))


def _bucket_of(key: str) -> int:
    return zlib.crc32(key.encode(errors="surrogatepass")) % _BUCKETS


def load(
    topic: str, compile_documents: Compiler, user_folder: str | None = None, inputs: Sequence[str] = ()
) -> Catalog:
    """The catalog of the TOML files below `patterns/<topic>`, followed by those of `user_folder`.

    `inputs` are other shipped folders whose files the compiler depends on.
    """
    own = _stamps(user_folder, ".toml") if user_folder else []
    shipped = partial(_stamps, os.path.join(FOLDER, topic), ".toml", is_deep=True)
    if _IS_INSTALLED:
        stamp = [*_stamps(FOLDER, "__init__.py"), (VERSION, 0, 0), *own]
    else:
        compiler_file = sys.modules[compile_documents.__module__].__file__ or ""
        stamp = shipped() + own + _stamps(os.path.dirname(compiler_file), ".py", is_deep=True)
        stamp += (each for folder in inputs for each in _stamps(folder, "", is_deep=True))

    for path in _cache_paths(topic, shared=not own):
        with suppress(OSError, EOFError, ValueError, TypeError), open(path, "rb") as file:
            cached = Catalog(file.read() if IS_WINDOWS else _FileBytes(file.fileno()))
            if cached.stamp == stamp:
                return cached

    entries = compile_documents({path: read_toml(path) for path, _, _ in shipped() + own})
    packed = _pack(stamp, entries)
    for path in _cache_paths(topic, shared=not own):
        with suppress(OSError):
            locations.write_atomically(path, packed)
            break
    return Catalog(packed)


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except OSError as error:
        raise UsageError(describe(error)) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error


def _stamps(folder: str, suffix: str, is_deep: bool = False) -> list[_Stamp]:
    try:
        with os.scandir(folder) as entries:
            found = [entry for entry in entries if not entry.name.startswith((".", "__pycache__"))]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    files = (entry for entry in found if entry.name.endswith(suffix) and entry.is_file())
    stamps = [(file.path, file.stat().st_mtime_ns, file.stat().st_size) for file in files]
    below = (entry.path for entry in found if is_deep and entry.is_dir())
    return sorted(stamps + [stamp for inner in below for stamp in _stamps(inner, suffix, is_deep)])


def _cache_paths(topic: str, shared: bool) -> Iterator[str]:
    name = f"{topic}.{sys.implementation.cache_tag}.index"
    if shared:
        yield os.path.join(FOLDER, "__pycache__", name)
    yield os.path.join(locations.cache_dir(), name)
