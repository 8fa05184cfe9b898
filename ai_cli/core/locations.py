"""Where ai-cli keeps its files: the platform's usual places, or all in `AI_CLI_HOME`."""

import os

_APP = "ai-cli"


def config_dir() -> str:
    return _locate("user_config_dir")


def data_dir() -> str:
    return _locate("user_data_dir")


def cache_dir() -> str:
    return _locate("user_cache_dir", "cache")


def backup_dir() -> str:
    return os.path.join(data_dir(), "backups")


def make_private(folder: str) -> str:
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder


def write_atomically(path: str, data: bytes) -> None:
    """Replaces a file so that a reader, or a kill halfway, finds either the old content or the new."""
    make_private(os.path.dirname(path))
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(data)
    except OSError:
        if os.path.lexists(draft):
            os.unlink(draft)
        raise
    os.replace(draft, path)


def _locate(kind: str, *below_home: str) -> str:
    if home := os.environ.get("AI_CLI_HOME"):
        return os.path.join(os.path.abspath(os.path.expanduser(home)), *below_home)
    import platformdirs

    folder: str = getattr(platformdirs, kind)(_APP, appauthor=False)
    return folder
