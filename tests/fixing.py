"""Asks the offline rules for a fix."""

import os
from pathlib import Path

from ai_cli.core.records import Place
from ai_cli.storage.failures import Failure
from ai_cli.translation.fixes import repair


def fixed(command, status=None, error_text="", shell="bash"):
    proposal = repair(Failure(command, status, error_text), Place.here()._replace(shell=shell))
    return proposal and proposal.command


def make(*paths):
    """A folder's path ends in a slash."""
    for path in paths:
        Path(os.path.dirname(path) or ".").mkdir(parents=True, exist_ok=True)
        if not path.endswith("/"):
            Path(path).touch()


def install_only(monkeypatch, folder, programs):
    """Stand-ins that are never run, so that a test doesn't depend on what this machine has."""
    (folder / "bin").mkdir()
    for name in programs.split():
        (folder / "bin" / name).touch(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"))
