"""Runs git queries that take no lock, fetch nothing and start no file system monitor."""

import os
import subprocess
from collections.abc import Mapping

from ai_cli.core.records import Place

_SECONDS = 3
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "protocol.allow=never")


def answer(folder: str, env: Mapping[str, str], *words: str, seconds: float = _SECONDS) -> str | None:
    """Git's output, or `None` on failure.

    A `git` program inside `folder` is the project's, and is not used.
    """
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
    """The lines of git's output; none on failure."""
    return (answer(place.cwd, place.env, *words) or "").splitlines()
