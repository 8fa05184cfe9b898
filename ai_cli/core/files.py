"""Tells the files that can be looked into from those whose reading may wait, or act."""

import os
import stat

KERNEL_FOLDERS = ("/proc/", "/sys/")


def has_content(path: str) -> bool:
    """Whether it is a stored file that isn't empty.

    A kernel's stream such as /proc/kmsg passes for a regular file, but has no size wherever it is mounted.
    """
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return False
    is_filled = stat.S_ISREG(status.st_mode) and status.st_size > 0
    return is_filled and not os.path.realpath(path).startswith(KERNEL_FOLDERS)


def start_of(path: str, limit: int) -> bytes:
    """Up to `limit` bytes; none of a pipe, a device or a kernel's file. Raises `OSError`."""
    if not has_content(path):
        return b""
    with open(path, "rb") as file:
        return file.read(limit)


def text_of(path: str, limit: int) -> str:
    """As `start_of`, in characters, with each line ending as a newline."""
    if not has_content(path):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(limit)


def are_equal(one: str, other: str, shallow: bool = False) -> bool:
    """As `filecmp.cmp`, but it opens only files that have content. Raises `OSError`."""
    import filecmp

    if has_content(one) and has_content(other):
        return filecmp.cmp(one, other, shallow)
    return all(os.path.isfile(path) and not os.path.getsize(path) for path in (one, other))
