"""The folders whose `.env` may set ai-cli's settings."""

import json
import os

from ai_cli import locations
from ai_cli.errors import AiCliError, describe

FORMAT = 1


def decision(folder: str) -> bool | None:
    """`None` where the user has not been asked yet."""
    return _read().get(os.path.realpath(folder))


def decide(folder: str, trusted: bool) -> None:
    document = {"format": FORMAT, "folders": _read() | {os.path.realpath(folder): trusted}}
    try:
        locations.write_atomically(_path(), json.dumps(document, indent=1).encode())
    except OSError as error:
        raise AiCliError(f"the answer could not be kept: {describe(error)}") from error


def _path() -> str:
    return os.path.join(locations.config_dir(), "trust.json")


def _read() -> dict[str, bool]:
    try:
        with open(_path(), "rb") as file:
            document = json.load(file)
        if document["format"] == FORMAT:
            return {folder: trusted is True for folder, trusted in document["folders"].items()}
    except OSError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise AiCliError(f"{_path()} is damaged or from a newer ai-cli; remove it to be asked again")
