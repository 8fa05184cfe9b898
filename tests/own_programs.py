"""Program descriptions of the user's own."""

from contextlib import contextmanager
from pathlib import Path

from ai_cli.core import locations
from ai_cli.safety.effects import descriptions


@contextmanager
def described(text):
    folder = Path(locations.config_dir(), "programs")
    folder.mkdir(parents=True)
    (folder / "own.toml").write_text(text)
    _forget()
    try:
        yield
    finally:
        _forget()


def _forget():
    """The product reads descriptions once a process."""
    descriptions._catalog.cache_clear()
    descriptions.describe.cache_clear()
