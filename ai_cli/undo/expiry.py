"""Drops what is older than `AI_CLI_BACKUP_DAYS`. It runs for every line, so it loads little."""

import os
import time
from contextlib import suppress

_DAY = 24 * 60 * 60


def expire(folder: str, keep_days: int) -> None:
    """Deletes expired entries. Going by names alone also removes those that a kill left incomplete."""
    try:
        names = sorted(name for name in os.listdir(folder) if name[:20].isdigit())
    except OSError:
        return
    for name in names:
        if int(name[:20]) / 1e9 >= time.time() - keep_days * _DAY:
            return
        from ai_cli.undo.entry import Entry, Label

        with suppress(OSError):  # a backup directory that can't be written is reported when it is needed
            Entry(os.path.join(folder, name), Label("", "", "", "")).purge()
