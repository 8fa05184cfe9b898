"""Reads the config file, `./.env` and the environment."""

import io
import os
from collections.abc import Callable, Mapping

from ai_cli.config import keys
from ai_cli.config.files import read_table
from ai_cli.config.settings import SETTINGS, Settings, Value
from ai_cli.core import locations
from ai_cli.core.errors import UsageError, describe
from ai_cli.core.records import Place

CONFIG_FORMAT = 1
_DOTENV_LIMIT = 1 << 20

Source = dict[str, Value]


def load(place: Place, may_use: Callable[[list[str]], bool], warn: Callable[[str], None]) -> Settings:
    """Reads the settings from all sources.

    `may_use` is given the names that `./.env` would set, and says whether its folder is trusted.
    """
    environment = _ours(place.env, "the environment")
    dotenv = _read_dotenv(os.path.join(place.cwd, ".env"), warn)
    dotenv = {name: value for name, value in dotenv.items() if name not in environment}
    if dotenv and not may_use(list(dotenv)):
        dotenv = {}
    if home := dotenv.get("AI_CLI_HOME"):
        os.environ["AI_CLI_HOME"] = home.text  # commands get `place.env`, so they never see it
    settings = Settings(_read_config(config_path()) | dotenv | environment)
    settings.in_keyring = keys.kept()
    return settings


def from_environment(place: Place) -> Settings:
    return Settings(_ours(place.env, "the environment"))


def config_path() -> str:
    return os.path.join(locations.config_dir(), "config.toml")


def _ours(values: Mapping[str, str | None], origin: str) -> Source:
    return {name: Value(text, origin) for name in SETTINGS if (text := (values.get(name) or "").strip())}


def _read_config(path: str) -> Source:
    if not os.path.exists(path):
        return {}
    document = read_table(path, CONFIG_FORMAT)
    names = SETTINGS.keys() - {"AI_CLI_HOME"}
    for key, value in document.items():
        if key.upper() not in names:
            import difflib

            nearest = difflib.get_close_matches(key.upper(), names, n=1)
            hint = f"; did you mean {nearest[0]}?" if nearest else ""
            raise UsageError(f"{path}: {key} is not a setting of this file{hint}")
        if isinstance(value, dict | list):
            raise UsageError(f"{path}: {key} takes a single value")
    given = {key.upper(): str(value) for key, value in document.items() if key.upper() != "NO_COLOR" or value}
    return _ours(given, path)


def _read_dotenv(path: str, warn: Callable[[str], None]) -> Source:
    """Reads our settings from a `.env`. It may be another program's, so nothing in it is an error."""
    if not os.path.isfile(path):
        return {}
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(_DOTENV_LIMIT + 1)
    except OSError as error:
        warn(f"ignored {describe(error)}")
        return {}
    if "\0" in text or len(text) > _DOTENV_LIMIT:
        warn(f"ignored {path}: " + ("it is not UTF-8 text" if "\0" in text else "it is larger than 1 MB"))
        return {}
    if not any(name in text for name in SETTINGS):  # spares the import
        return {}
    from dotenv.main import resolve_variables
    from dotenv.parser import parse_stream

    bindings = list(parse_stream(io.StringIO(text)))
    for broken in (binding.original for binding in bindings if binding.error):
        if name := next((name for name in SETTINGS if name in broken.string), None):
            warn(f"ignored {name} in {path}: write it as {name}=value, and close its quotes")
    pairs = [(binding.key, binding.value) for binding in bindings if binding.key]
    return _ours(resolve_variables(pairs, override=False), path)
