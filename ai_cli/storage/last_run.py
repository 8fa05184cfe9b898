"""The last command that ai-cli ran in a folder or a hooked shell, and what it printed, kept for an hour."""

import json
import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core import locations
from ai_cli.core.formatting import OUTPUT_GAP
from ai_cli.safety.masking import mask, mask_file, secrets_in

FORMAT = 1
SECONDS = 3600


class LastRun(NamedTuple):
    command: str
    status: int
    output: str = ""
    is_whole: bool = True  # both streams were captured, and neither is held back
    folder: str = ""  # in which it began
    shell: str = ""  # the id of a hooked one
    time: float = 0

    @property
    def is_cut(self) -> bool:
        return OUTPUT_GAP in self.output

    def masked(self, secrets: Sequence[str]) -> "LastRun":
        known = [*secrets, *secrets_in(self.command)]
        # As a table, and without the gap, so that a column of passwords is masked to its last row.
        head, *tails = self.output.split(OUTPUT_GAP)
        lines = mask_file("\n".join([head, *tails]), "output.csv", known).split("\n")
        if tails:
            lines.insert(head.count("\n") + 1, OUTPUT_GAP.strip())
        return self._replace(command=mask(self.command, known), output="\n".join(lines))


def keep(run: LastRun) -> None:
    """Stores a run that is masked. A write error is ignored: a later question then only knows less."""
    _stored()  # to delete what has expired
    name = f"{zlib.crc32(os.fsencode(run.shell or run.folder)):08x}.json"
    with suppress(OSError):
        locations.make_private(locations.data_dir())
        path = os.path.join(locations.make_private(locations.output_dir()), name)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            file.write(json.dumps({"version": FORMAT, **run._asdict()}))


def kept(folder: str, shell: str) -> LastRun | None:
    """This shell's, or else this folder's latest."""
    runs = [run for run in _stored().values() if (shell and run.shell == shell) or run.folder == folder]
    return max(runs, key=lambda run: (bool(shell) and run.shell == shell, run.time), default=None)


def forget(folder: str | None, shell: str = "") -> None:
    """Removes this shell's and this folder's. With no folder, it removes all."""
    for path, run in _stored().items():
        if folder in (None, run.folder) or (shell and run.shell == shell):
            with suppress(OSError):
                os.unlink(path)
    with suppress(OSError):
        os.rmdir(locations.output_dir())  # if it is empty, so that later calls need not look


def _stored() -> dict[str, LastRun]:
    """By their paths. Deletes those that have expired or can't be read."""
    folder, runs = locations.output_dir(), {}
    for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
        if run := _read(path := os.path.join(folder, name)):
            runs[path] = run
        else:
            with suppress(OSError):
                os.unlink(path)
    return runs


def _read(path: str) -> LastRun | None:
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        fields = dict(json.load(file))
        if fields.pop("version", None) == FORMAT and time.time() - (run := LastRun(**fields)).time < SECONDS:
            return run
    return None
