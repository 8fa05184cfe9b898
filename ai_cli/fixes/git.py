"""Questions to git that read no file of the work tree."""

import os
import subprocess

from ai_cli.records import Place

_SECONDS = 3


def ask(place: Place, *words: str) -> list[str]:
    """The lines of its answer, and none if it fails."""
    command = ["git", "-c", "core.fsmonitor=false", *words]
    folders = [folder for folder in os.get_exec_path(dict(place.env)) if os.path.isabs(folder)]
    env = {**place.env, "GIT_OPTIONAL_LOCKS": "0", "PATH": os.pathsep.join(folders)}
    try:
        done = subprocess.run(
            command, cwd=place.cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [] if done.returncode else os.fsdecode(done.stdout).splitlines()
