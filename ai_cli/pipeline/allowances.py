"""The commands that the user has allowed for the rest of an agent's task, and what each did at that time."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ai_cli.core.files import start_of
from ai_cli.core.formatting import some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Act, Effects
from ai_cli.pipeline.assessment import Assessment

_LARGEST_SCRIPT = 8 << 20
_SNIFFED = 8192  # bytes


class Extent(NamedTuple):
    """All that a command was seen to do."""

    assessment: Assessment
    code: frozenset[tuple[str, bytes]]  # each script and task file, with a digest
    facts: frozenset[object]  # its calls with their expanded words, its folders, and the files that it hits

    @classmethod
    def of(cls, assessment: Assessment) -> "Extent":
        effects = assessment.effects
        facts = (
            *effects.calls,
            *effects.started,
            *effects.work_folders,
            *effects.reaches,
            *assessment.undo.limits,
            *(change.path for change in assessment.predicted.changes),
        )
        return cls(assessment, frozenset(_digests(effects)), frozenset(facts))


class Allowances:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._allowed: dict[str, Extent] = {}

    def __contains__(self, command: str) -> bool:
        return command.strip() in self._allowed

    def add(self, extent: Extent) -> None:
        self._allowed[extent.assessment.proposal.command.strip()] = extent

    def growth(self, assessment: Assessment) -> str | None:
        """How an allowed command now goes beyond what the user saw. `None` if it doesn't."""
        then, now = self._allowed[assessment.proposal.command.strip()], Extent.of(assessment)
        if changed := sorted({relative(path, self._cwd) for path, _ in now.code ^ then.code}):
            return f"{some_of(changed)} changed"
        if assessment.goes_further_than(then.assessment) or now.facts - then.facts:
            return "its files, its risk or what undo covers changed"
        return None


def _digests(effects: Effects) -> Iterator[tuple[str, bytes]]:
    """Leaves out compiled programs, which each build changes, and the command's own output."""
    paths = [*effects.scripts, *filter(os.path.isabs, effects.started)]
    if effects.unforeseen:  # unknown code may take what it reads for commands
        written = {target.path for target in effects.targets if target.act is Act.WRITE}
        paths += (path for call in effects.calls for path in call.reads if path not in written)
    for path in set(map(os.path.realpath, paths)):
        with suppress(OSError):
            if not os.path.isdir(path) and b"\0" not in start_of(path, _SNIFFED):
                yield path, hashlib.sha256(start_of(path, _LARGEST_SCRIPT)).digest()
