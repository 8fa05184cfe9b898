"""Caches the sizes of finished entries in one file, so that a command needn't read every entry's label.

The file may lack any entry, or be gone. It is written only under `Store.restore_lock`, as is every change
to a finished entry's size.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from ai_cli.core.locations import write_atomically

FORMAT = 1
_NAME = "sizes.json"


def read_sizes(store: str) -> Mapping[str, int]:
    """By the entries' names."""
    try:
        with open(f"{store}/{_NAME}", "rb") as file:
            return _parse(file.read())
    except (OSError, ValueError):
        return {}


def write_sizes(store: str, sizes: Mapping[str, int]) -> None:
    """Where that fails, as on a full disk, the old sizes are deleted."""
    try:
        write_atomically(f"{store}/{_NAME}", json.dumps({"format": FORMAT, "sizes": sizes}).encode())
    except OSError:
        with suppress(OSError):
            os.unlink(f"{store}/{_NAME}")


@lru_cache(maxsize=1)  # a batch reads the same text for line after line
def _parse(text: bytes) -> Mapping[str, int]:
    match json.loads(text):
        case {"format": version, "sizes": dict(sizes)} if version == FORMAT:
            return {name: size for name, size in sizes.items() if isinstance(size, int)}
    return {}
