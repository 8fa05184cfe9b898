"""The agent's settings: the user's, and over them a trusted project's."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ai_cli.config.files import read_table
from ai_cli.core.errors import UsageError

VERSION = 1
MODES = ("manual", "auto")


class AgentSettings(NamedTuple):
    mode: str = "manual"
    max_steps: int = 50
    max_minutes: float = 30
    max_failures: int = 5  # in a row
    command_seconds: float = 120
    network: bool = False
    writable: tuple[str, ...] = ()


def load(folders: Sequence[str]) -> AgentSettings:
    """Reads `settings.toml` in each folder. Later folders override earlier ones."""
    settings = AgentSettings()
    for path in (os.path.join(folder, "settings.toml") for folder in folders):
        if os.path.isfile(path):
            table = read_table(path, VERSION)
            settings = settings._replace(**{key: _checked(path, key, value) for key, value in table.items()})
    return settings


def _checked(path: str, key: str, value: Any) -> Any:
    match key:
        case "mode":
            fits, expected = value in MODES, '"manual" or "auto"'
        case "max_steps" | "max_failures":
            fits, expected = type(value) is int and value > 0, "a whole number above 0"
        case "max_minutes" | "command_seconds":
            fits, expected = type(value) in (int, float) and 0 < value < 1e6, "a number above 0"
        case "network":
            fits, expected = isinstance(value, bool), "true or false"
        case "writable":
            fits = isinstance(value, list) and all(isinstance(folder, str) for folder in value)
            expected, value = "a list of folders", tuple(value) if fits else value
        case _:
            raise UsageError(f"{path} has an unknown key, {key}; it takes {', '.join(AgentSettings._fields)}")
    if not fits:
        raise UsageError(f"{path}: {key} takes {expected}")
    return value
