"""Asks git so that it takes no lock, fetches nothing and runs no monitor of the repository's."""

import os
import subprocess
from collections.abc import Mapping

from ai_cli.core.records import Place

_SECONDS = 3
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")


def answer(folder: str, env: Mapping[str, str], *words: str, seconds: float = _SECONDS) -> str | None:
    """`None` where it fails. A `git` that lies in `folder` is the project's, and is passed over."""
    searched = [p for p in os.get_exec_path(env) if os.path.isabs(p) and not p.startswith(folder + "/")]
    env = {**env, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "PATH": os.pathsep.join(searched)}
    command = ["git", *_SETTINGS, *words]
    try:
        done = subprocess.run(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def lines(place: Place, *words: str) -> list[str]:
    """Empty where it fails."""
    return (answer(place.cwd, place.env, *words) or "").splitlines()
