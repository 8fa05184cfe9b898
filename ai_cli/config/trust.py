"""The trusted folders, whose `.env` and `.ai-cli` are used."""

import os
from typing import Any

from ai_cli.config.files import read_state, write_state
from ai_cli.core import locations

FORMAT = 1


def decision(folder: str) -> bool | None:
    """Whether the folder is trusted, or `None` if the user has not been asked yet."""
    return _read().get(os.path.realpath(folder))


def decide(folder: str, trusted: bool) -> None:
    write_state(_path(), FORMAT, {"folders": _read() | {os.path.realpath(folder): trusted}}, "the answer")


def _path() -> str:
    return os.path.join(locations.config_dir(), "trust.json")


def _read() -> dict[str, bool]:
    return read_state(_path(), FORMAT, _folders, "remove it to be asked again") or {}


def _folders(document: dict[str, Any]) -> dict[str, bool]:
    return {folder: trusted is True for folder, trusted in document["folders"].items()}
