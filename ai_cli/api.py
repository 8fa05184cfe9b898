"""The public Python API. It works offline, runs nothing and reads no settings but the environment's."""

import os
from typing import NamedTuple

from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Change, Coverage, NoAnswer, Place, Proposal, Risk, Shell


class Judgement(NamedTuple):
    risk: Risk
    reasons: tuple[str, ...]
    undo: Coverage
    undo_limits: tuple[str, ...]
    changes: tuple[Change, ...]  # predicted, with absolute paths


def translate(request: str, cwd: str | os.PathLike[str] = ".", shell: Shell = "bash") -> Proposal | NoAnswer:
    """The command that the offline patterns give for `request`, or why they give none."""
    from ai_cli.translation import mapper

    return mapper.translate(request, _place(cwd, shell))


def assess(command: str, cwd: str | os.PathLike[str] = ".", shell: Shell = "bash") -> Judgement:
    """How ai-cli would judge `command`, were `shell` to run it in `cwd` now."""
    from ai_cli.config import from_environment
    from ai_cli.pipeline import assessment
    from ai_cli.pipeline.session import Options, Session

    place = _place(cwd, shell)
    found = assessment.assess(
        Proposal(command, "literal"), Session(from_environment(place), place, Options())
    )
    return Judgement(*found.verdict[:2], found.undo.coverage, found.undo.limits, found.predicted.changes)


def _place(cwd: str | os.PathLike[str], shell: Shell) -> Place:
    return Place(with_slashes(os.path.realpath(cwd)), dict(os.environ), shell)
