"""The small files of the config folder. Each states its version, and one of another is never guessed at."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ai_cli.core import locations
from ai_cli.core.catalog import read_toml
from ai_cli.core.errors import AiCliError, UsageError, describe

Content = TypeVar("Content")


def read_table(path: str, version: int) -> dict[str, Any]:
    """A TOML file that the user writes, and in which `version` may be left out."""
    table = read_toml(path)
    if (stated := table.pop("version", version)) != version:
        raise UsageError(f"{path} has version {stated!r}, and this ai-cli reads version {version}")
    return table


def read_state(
    path: str, version: int, content_of: Callable[[dict[str, Any]], Content], remedy: str
) -> Content | None:
    """A JSON file that `write_state` has made, or `None` where there is none."""
    try:
        with open(path, "rb") as file:
            import json  # most calls find no file, and are spared this

            document = json.load(file)
        if document["format"] == version:
            return content_of(document)
    except OSError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise AiCliError(f"{path} is damaged or from a newer ai-cli; {remedy}")


def write_state(path: str, version: int, fields: Mapping[str, object], what: str) -> None:
    import json

    try:
        locations.write_atomically(path, json.dumps({"format": version, **fields}, indent=1).encode())
    except OSError as error:
        raise AiCliError(f"{what} could not be kept: {describe(error)}") from error
