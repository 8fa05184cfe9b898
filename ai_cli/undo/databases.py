"""A SQLite database and the files beside it hold one state, so undo treats them as one."""

import os

from ai_cli.core.portable import ONLY_A_FILE, pread

_MAGIC = b"SQLite format 3\0"
_LOGS = ("-wal", "-journal")
_INDEX = "-shm"  # rebuilt from the log whenever it is needed
SUFFIXES = (*_LOGS, _INDEX)


def is_database(path: str) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY | ONLY_A_FILE)
    except OSError:
        return False
    try:
        return pread(descriptor, len(_MAGIC), 0) == _MAGIC
    except OSError:
        return False
    finally:
        os.close(descriptor)


def logs_of(database: str) -> list[str]:
    return [database + suffix for suffix in _LOGS]


def files_with(path: str) -> list[str]:
    """All the files of the database that `path` belongs to, or else `path` alone."""
    database = next((path.removesuffix(end) for end in SUFFIXES if path.endswith(end)), path)
    return [database, *logs_of(database), database + _INDEX] if is_database(database) else [path]


def is_index(path: str) -> bool:
    return path.endswith(_INDEX) and is_database(path.removesuffix(_INDEX))
