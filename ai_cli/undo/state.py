"""What is known of a file at one moment, and how to read it and put it back."""

import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ai_cli.core.portable import ONLY_A_FILE, pread, user_id
from ai_cli.undo.xattrs import Xattrs, change_xattrs
from ai_cli.undo.xattrs import read_xattrs as read_xattrs

NO_DIGEST = -1
WHOLE = 1 << 32
WHOLE_DIGEST_LIMIT = 1 << 20

Inode = tuple[int, int]

# A snapshot must not make `find -atime` match other files. Only a file's owner may ask for this.
_NO_ATIME = getattr(os, "O_NOATIME", 0)

# Windows shows these as folders and files, and only their tag tells them apart.
JUNCTION = 0xA0000003
# Sockets; WSL's pipes, devices and links; and the aliases of the Store's programs.
_WITHOUT_CONTENT = {0x80000023, 0x80000024, 0x80000025, 0x80000026, 0xA000001D, 0x8000001B}
_IS_TO_A_FOLDER = stat.FILE_ATTRIBUTE_DIRECTORY


class FileState(NamedTuple):
    mode: int  # with the file's type
    size: int = 0
    mtime: int = 0
    ctime: int = 0
    uid: int = 0
    gid: int = 0
    device: int = 0
    number: int = 0
    links: int = 1
    rdev: int = 0  # on Windows, the kind of link
    digest: int = NO_DIGEST
    target: str = ""  # of a symlink
    xattrs: Xattrs = ()

    @property
    def inode(self) -> Inode:
        return self.device, self.number

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_shared(self) -> bool:
        return self.links > 1 and not stat.S_ISDIR(self.mode)


# Something behind a folder that may not be entered.
HIDDEN = FileState(mode=0)
# As the state in which a file was left: someone else changed it meanwhile. No file is ever found so.
CHANGED_BY_OTHERS = FileState(mode=0, size=1)
# Likewise, where it was changed by a session or a server that outlived the command.
CHANGED_BY_SERVER = FileState(mode=0, size=2)
# Likewise, where it may hold what another program wrote to a file that the command then destroyed.
MAY_HOLD_OTHERS_DATA = FileState(mode=0, size=3)

LOOKING_IN = stat.S_IRUSR | stat.S_IXUSR
_opened: list[dict[str, FileState]] = []  # during `seeing_into_closed_folders`, the folders as they were


def is_disputed(left: FileState | None) -> bool:
    return left in (CHANGED_BY_OTHERS, CHANGED_BY_SERVER, MAY_HOLD_OTHERS_DATA)


def is_folder(state: FileState | None) -> bool:
    return state is not None and stat.S_ISDIR(state.mode)


def read_state(path: str) -> FileState | None:
    """The state of `path` itself, not of what it links to; `None` where there is nothing."""
    try:
        found = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    is_link = stat.S_ISLNK(found.st_mode) or (sys.platform == "win32" and found.st_reparse_tag == JUNCTION)
    return state_of(found, os.readlink(path) if is_link else "")


def state_of(s: os.stat_result, target: str = "") -> FileState:
    if sys.platform == "win32":
        # Its ctime is the file's birth. A moment that never recurs makes every comparison look closer.
        now, inode = time.time_ns() + time.perf_counter_ns() % 10**7, (s.st_dev, s.st_ino & (1 << 64) - 1)
        if s.st_reparse_tag == JUNCTION or stat.S_ISLNK(s.st_mode):  # whose own time can't be set
            kind = JUNCTION if s.st_reparse_tag == JUNCTION else s.st_file_attributes & _IS_TO_A_FOLDER
            return FileState(stat.S_IFLNK | 0o777, 0, 0, now, 0, 0, *inode, rdev=kind, target=target)
        mode = stat.S_IFSOCK if s.st_reparse_tag in _WITHOUT_CONTENT else s.st_mode
        return FileState(mode, s.st_size, s.st_mtime_ns, now, 0, 0, *inode, s.st_nlink)
    return FileState(
        s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_uid, s.st_gid,
        s.st_dev, s.st_ino, s.st_nlink, s.st_rdev, NO_DIGEST, target,
    )  # fmt: skip


def observe(path: str) -> FileState | None:
    """As `read_state`, for a reader that must go on past what it may not see."""
    if _opened and path in _opened[-1]:
        return _opened[-1][path]
    try:
        return read_state(path)
    except OSError:
        return observe(path) if _open_down_to(os.path.dirname(path)) else HIDDEN


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except PermissionError:
        return names_in(folder) if _open_down_to(folder) else []
    except OSError:
        return []


@contextmanager
def seeing_into_closed_folders() -> Iterator[None]:
    """Lets `observe` and `names_in` open the user's own folders until it ends. They still look closed."""
    if _opened:
        yield
        return
    _opened.append({})
    try:
        yield
    finally:
        for path, state in sorted(_opened.pop().items(), reverse=True):
            with suppress(OSError):
                os.chmod(path, state.mode)


def _open_down_to(folder: str) -> bool:
    """Whether a folder was opened."""
    if not _opened or folder in _opened[-1] or not (parent := os.path.dirname(folder)) or parent == folder:
        return False
    with suppress(OSError):
        if not os.access(parent, os.X_OK):
            return _open_down_to(parent)
        state = read_state(folder)
        if state and is_folder(state) and state.uid == user_id() and ~state.mode & LOOKING_IN:
            os.chmod(folder, state.mode | LOOKING_IN)
            _opened[-1][folder] = state
            return True
    return False


def alike(one: FileState | None, other: FileState | None) -> bool:
    """Whether they agree in all that undo restores, content apart. A folder's time is not compared."""
    if one is None or other is None:
        return one is other
    if (one.mode, one.uid, one.gid) != (other.mode, other.uid, other.gid):
        return False
    return is_folder(one) or (one.size, one.mtime, one.target) == (other.size, other.mtime, other.target)


def reading_flags(state: FileState) -> int:
    """For opening a regular file without moving its atime, where this user may ask for that."""
    return os.O_RDONLY | ONLY_A_FILE | (_NO_ATIME if user_id() in (0, state.uid) else 0)


def open_quietly(path: str, state: FileState) -> int:
    """Opens a regular file for reading, also one whose owner has taken away their own right to."""
    flags = reading_flags(state)
    try:
        return os.open(path, flags)
    except PermissionError:
        if user_id() not in (0, state.uid) or state.mode & stat.S_IRUSR:
            raise
    os.chmod(path, state.mode | stat.S_IRUSR)
    try:
        return os.open(path, flags)
    finally:
        os.chmod(path, state.mode)


def digest_of(descriptor: int, length: int) -> int:
    """A checksum of the first `length` bytes: of all of them, or past a limit of their two ends."""
    if length <= WHOLE_DIGEST_LIMIT:
        return zlib.crc32(pread(descriptor, length, 0))
    half = WHOLE_DIGEST_LIMIT // 2
    return zlib.crc32(pread(descriptor, half, length - half), zlib.crc32(pread(descriptor, half, 0)))


def digest_at(path: str, length: int, whole: bool = False) -> int:
    """A file's checksum. With `whole`, it covers every byte however many, and has `WHOLE` set."""
    try:
        descriptor = os.open(path, os.O_RDONLY | ONLY_A_FILE)
    except OSError:
        return NO_DIGEST
    try:
        if not whole:
            return digest_of(descriptor, length)
        digest = 0
        while chunk := os.read(descriptor, WHOLE_DIGEST_LIMIT):
            digest = zlib.crc32(chunk, digest)
        return digest | WHOLE
    finally:
        os.close(descriptor)


def apply_attributes(path: str, wanted: FileState) -> None:
    """Sets the owner, extended attributes, mode and mtime, as far as this user may."""
    found = os.lstat(path)
    if sys.platform == "win32":
        if wanted.is_file or is_folder(wanted):
            os.chmod(path, stat.S_IWRITE)
            os.utime(path, ns=(found.st_atime_ns, wanted.mtime))
            os.chmod(path, stat.S_IMODE(wanted.mode))
        return
    has_its_owner = (found.st_uid, found.st_gid) == (wanted.uid, wanted.gid)
    is_alike = has_its_owner and (found.st_mode, found.st_mtime_ns) == (wanted.mode, wanted.mtime)
    if is_alike and read_xattrs(path) == wanted.xattrs:  # as is a deleted file that is linked back
        return
    if not has_its_owner:
        with suppress(PermissionError):
            os.chown(path, wanted.uid, wanted.gid, follow_symlinks=False)
    if user_id() not in (0, found.st_uid):
        return
    is_link = stat.S_ISLNK(found.st_mode)
    if (xattrs := read_xattrs(path)) != wanted.xattrs:
        if not is_link:
            os.chmod(path, stat.S_IMODE(found.st_mode) | stat.S_IWUSR)
        change_xattrs(path, xattrs, wanted.xattrs)
    if not is_link:
        os.chmod(path, stat.S_IMODE(wanted.mode))
    elif found.st_mode != wanted.mode and os.chmod in os.supports_follow_symlinks:  # as on macOS
        os.chmod(path, stat.S_IMODE(wanted.mode), follow_symlinks=False)
    os.utime(path, ns=(found.st_atime_ns, wanted.mtime), follow_symlinks=False)
