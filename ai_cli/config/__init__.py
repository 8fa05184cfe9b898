"""Settings. Flags beat the environment, which beats `./.env`, which beats the config file."""

from ai_cli.config.settings import BACKENDS, THIS_SESSION, Settings
from ai_cli.config.sources import config_path, from_environment, load

__all__ = ["BACKENDS", "THIS_SESSION", "Settings", "config_path", "from_environment", "load"]
