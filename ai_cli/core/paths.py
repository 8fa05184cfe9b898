"""Compares and shortens absolute paths, by their text alone."""

import os


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, cwd: str) -> str:
    """Relative where `path` lies under `cwd`, and else as it is."""
    return (path[len(cwd) :].lstrip("/") or ".") if is_within(path, cwd) else path


def with_tilde(folder: str) -> str:
    below_home = relative(folder, os.path.expanduser("~"))
    return folder if os.path.isabs(below_home) else os.path.normpath(os.path.join("~", below_home))
