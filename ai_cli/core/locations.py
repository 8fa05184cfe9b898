"""Where ai-cli keeps its files: the platform's usual places, or all in `AI_CLI_HOME`."""

import os
import sys

PROGRAM = "ai-cli"
_XDG_DEFAULTS = {"config": "~/.config", "data": "~/.local/share", "cache": "~/.cache"}
_STARTED_AS = os.path.abspath(sys.argv[0]) if os.path.basename(sys.argv[0]) == PROGRAM else ""


def own_program() -> str:
    """The absolute path of this installation's script."""
    if not (path := _STARTED_AS):
        import sysconfig

        path = os.path.join(sysconfig.get_path("scripts"), PROGRAM)
    return path + ".exe" * (os.name == "nt")


def is_own_program(path: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(own_program())


def own_command(search_path: str) -> str:
    """How a command calls this installation: by its name if that leads here, and else by its path."""
    name = os.path.basename(own_program())
    paths = (os.path.join(folder, name) for folder in search_path.split(os.pathsep))
    found = next(filter(os.path.isfile, paths), "")
    return PROGRAM if os.path.isabs(found) and is_own_program(found) else own_program()


def config_dir() -> str:
    return _locate("config")


def data_dir() -> str:
    return _locate("data")


def cache_dir() -> str:
    return _locate("cache", "cache")


def backup_dir() -> str:
    return os.path.join(data_dir(), "backups")


def output_dir() -> str:
    return os.path.join(data_dir(), "output")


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
    if sys.platform == "linux":  # importing platformdirs would take a tenth of a short call
        base = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
        return os.path.join(base if base.strip() else os.path.expanduser(_XDG_DEFAULTS[kind]), PROGRAM)
    import platformdirs

    folder: str = getattr(platformdirs, f"user_{kind}_dir")(PROGRAM, appauthor=False)
    return folder
