"""What Windows lacks or spells otherwise. Elsewhere each of these is the plain call."""

import os
import sys

IS_WINDOWS = sys.platform == "win32"


def with_slashes(path: str) -> str:
    """Paths are held with forward slashes, which Windows takes too: `C:/Users/me`."""
    return path.replace(os.sep, "/")


def drive_of(path: str) -> str:
    """`C:` of `c:/Users` or of `c:` alone, on any system; else nothing."""
    is_on_drive = path[1:2] == ":" and path[2:3] in ("", "/") and path[0].isascii() and path[0].isalpha()
    return path[:2].upper() if is_on_drive else ""


def is_absolute(path: str) -> bool:
    return bool(drive_of(path)) if IS_WINDOWS else path.startswith("/")


def true_case(path: str) -> str:
    """Windows has many spellings of one path: any letter case, `PROGRA~1`, a last dot or space."""
    if not IS_WINDOWS or not drive_of(path) or "\0" in path:
        return path
    folder, _, name = path.rpartition("/")
    if not folder:
        return path.upper()
    spelt = with_slashes(os.path.realpath(folder + "/")).rstrip("/") + "/" + (name.rstrip(". ") or name)
    real = with_slashes(os.path.realpath(spelt))
    is_same_entry = real.rpartition("/")[0] == spelt.rpartition("/")[0] and not os.path.islink(spelt)
    return real if is_same_entry else spelt
