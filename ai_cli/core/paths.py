"""Compares and shortens absolute paths, by their text alone."""

import os
from collections.abc import Iterable

from ai_cli.core.portable import with_slashes


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, cwd: str) -> str:
    """Relative where `path` lies under `cwd`, and else as it is."""
    return (path[len(cwd) :].lstrip("/") or ".") if is_within(path, cwd) else path


def with_tilde(path: str) -> str:
    home = with_slashes(os.path.expanduser("~")).rstrip("/")
    return "~" + path[len(home) :] if home and is_within(path, home) else path


def shortened(path: str, cwd: str) -> str:
    """For the screen: relative to `cwd`, or else to `~`."""
    if not is_within(path, cwd):
        return with_tilde(path)
    name = relative(path, cwd)
    return f"./{name}" if is_within(name, "~") else name


def folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
