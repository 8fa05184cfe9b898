"""Operations that differ on Windows. On other systems each is the plain call."""

import errno
import os
import sys

IS_WINDOWS = sys.platform == "win32"
_LOCKED_BYTE = 1 << 30  # Windows keeps readers from a locked byte, so it lies past any content


def with_slashes(path: str) -> str:
    """The path with forward slashes, which Windows accepts too: `C:/Users/me`."""
    return path.replace(os.sep, "/")


def drive_of(path: str) -> str:
    """`C:` of `c:/Users` or of `c:` alone, on any system; else nothing."""
    is_on_drive = path[1:2] == ":" and path[2:3] in ("", "/") and path[0].isascii() and path[0].isalpha()
    return path[:2].upper() if is_on_drive else ""


def is_absolute(path: str) -> bool:
    return bool(drive_of(path)) if IS_WINDOWS else path.startswith("/")


def true_case(path: str) -> str:
    """The path as Windows stores it, given any spelling: other letter case, `PROGRA~1`, a last dot."""
    if not IS_WINDOWS or not drive_of(path) or "\0" in path:
        return path
    folder, _, name = path.rpartition("/")
    if not folder:
        return path.upper()
    spelt = with_slashes(os.path.realpath(folder + "/")).rstrip("/") + "/" + (name.rstrip(". ") or name)
    real = with_slashes(os.path.realpath(spelt))
    is_same_entry = real.rpartition("/")[0] == spelt.rpartition("/")[0] and not os.path.islink(spelt)
    return real if is_same_entry else spelt


def lock(descriptor: int, wait: bool = False) -> None:
    """Locks a file until it is closed. Unless it is to `wait`, raises `BlockingIOError` if it is locked."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        return None
    import msvcrt

    os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
    while True:
        try:
            return msvcrt.locking(descriptor, msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        except OSError as error:
            if not wait or error.errno != errno.EDEADLOCK:  # which is how it gives up after ten seconds
                raise BlockingIOError from error


if sys.platform == "win32":
    BINARY = os.O_BINARY
    ONLY_A_FILE = os.O_BINARY

    def user_id() -> int:
        """Every file has this owner there."""
        return 0

    def pread(descriptor: int, length: int, offset: int) -> bytes:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.read(descriptor, length)

    def pwrite(descriptor: int, data: bytes, offset: int) -> int:
        os.lseek(descriptor, offset, os.SEEK_SET)
        return os.write(descriptor, data)

else:
    BINARY = 0
    ONLY_A_FILE = os.O_NOFOLLOW | os.O_NONBLOCK  # follows no link, and waits on no pipe
    pread, pwrite = os.pread, os.pwrite

    def user_id() -> int:
        return os.geteuid()
