"""Compares and shortens absolute paths, by their text alone."""


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def relative(path: str, cwd: str) -> str:
    """Relative where `path` lies under `cwd`, and else as it is."""
    return (path[len(cwd) :].lstrip("/") or ".") if is_within(path, cwd) else path
