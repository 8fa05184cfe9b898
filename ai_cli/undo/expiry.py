"""Drops what is older than `AI_CLI_BACKUP_DAYS`. It runs for every line, so it loads little."""

import os
import time
from contextlib import suppress

DAY = 24 * 60 * 60
CHECKPOINTS = "checkpoints"  # their folder, beside the entries

# By backup directory: no entry is older, so a batch lists it only once.
_oldest_entries: dict[str, float] = {}


def expire(folder: str, keep_days: int) -> None:
    """Deletes expired entries, and checkpoints that have been unused as long."""
    oldest = time.time() - keep_days * DAY
    with suppress(OSError):  # a backup directory that can't be written is reported when it is needed
        _expire_entries(folder, oldest)
    with suppress(OSError):
        _expire_checkpoints(f"{folder}/{CHECKPOINTS}", oldest)


def _expire_entries(folder: str, oldest: float) -> None:
    """Going by names alone also removes those that a kill left incomplete."""
    if _oldest_entries.get(folder, 0) >= oldest:
        return
    now, names = time.time(), sorted(name for name in os.listdir(folder) if name[:20].isdigit())
    _oldest_entries[folder] = min(now, int(names[0][:20]) / 1e9) if names else now
    for name in names:
        if int(name[:20]) / 1e9 >= oldest:
            return
        from ai_cli.undo.entry import Entry, Label

        with suppress(OSError):
            Entry(os.path.join(folder, name), Label("", "", "", "")).purge()


def _expire_checkpoints(folder: str, oldest: float) -> None:
    for path in (f"{folder}/{name}" for name in os.listdir(folder)):
        if os.stat(path).st_mtime < oldest:
            from ai_cli.undo.checkpoints.folder import CheckpointFolder

            CheckpointFolder(path).purge()
