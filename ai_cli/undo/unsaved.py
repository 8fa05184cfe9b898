"""Records each folder's latest command that changed files unsaved, so that `undo` doesn't skip it."""

import json
import os
import zlib
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ai_cli.core.locations import write_atomically
from ai_cli.core.paths import is_within
from ai_cli.undo.state import names_in
from ai_cli.undo.store import Store

FORMAT = 1
_MOST_FOLDERS = 20


class Unsaved(NamedTuple):
    time: float
    command: str  # masked; empty for one that the shell hid
    cwd: str
    session: str


def note_unsaved(store: Store, unsaved: Unsaved, paths: Iterable[str] = ()) -> bool:
    """Notes it for its folder and those of `paths`. Returns whether that is done, or needless."""
    if (oldest := store.oldest_time()) is None:
        return True
    notes = _notes(store)
    folders = list(
        dict.fromkeys(
            (unsaved.cwd, *(p if os.path.isdir(p) else os.path.dirname(p) for p in islice(paths, 1000)))
        )
    )
    try:
        for stale in (name for name, note in notes.items() if note.time < oldest):
            os.unlink(stale)
        for folder in folders[:_MOST_FOLDERS]:
            path = os.path.join(_folder(store), f"{zlib.crc32(os.fsencode(folder)):08x}.json")
            if path not in notes or notes[path].time <= unsaved.time:
                fields = {"format": FORMAT, **unsaved._asdict(), "cwd": folder}
                write_atomically(path, json.dumps(fields).encode())
    except OSError:
        return False
    return True


def latest_unsaved(store: Store, cwd: str, session: str) -> Unsaved | None:
    """The latest unsaved command of this session, or of this folder and those below it."""
    notes = _notes(store).values()
    return max((note for note in notes if note.session == session or is_within(note.cwd, cwd)), default=None)


def _notes(store: Store) -> dict[str, Unsaved]:
    notes = {}
    for path in (os.path.join(_folder(store), name) for name in names_in(_folder(store))):
        with suppress(OSError, ValueError, TypeError, KeyError), open(path, "rb") as file:
            fields = json.load(file)
            if fields.pop("format") == FORMAT:
                notes[path] = Unsaved(**fields)
    return notes


def _folder(store: Store) -> str:
    return os.path.join(store.folder, "unsaved")
