"""What Windows lacks or spells otherwise. Elsewhere each of these is the plain call."""

import os


def with_slashes(path: str) -> str:
    """Paths are held with forward slashes, which Windows takes too: `C:/Users/me`."""
    return path.replace(os.sep, "/")
