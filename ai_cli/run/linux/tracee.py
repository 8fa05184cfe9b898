"""Reads a stopped process: the strings in its memory, and the files that its paths mean."""

import ctypes
import errno
import os
import struct
from contextlib import suppress
from typing import NamedTuple

from ai_cli.run.linux import kernel
from ai_cli.run.linux.kernel import AT_FDCWD
from ai_cli.undo.state import Inode

_PATH_MAX = 4096
_MAX_SYMLINKS = 40


class Where(NamedTuple):
    path: str  # empty for a file that has no name any more
    opened: Inode | None = None  # set where the file is reached through a descriptor


class OpaqueError(Exception):
    """The process has shut others out of its memory, as ssh-agent does."""


class Tracee:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._proc = f"/proc/{pid}"
        self._its_proc = f"{self._proc}/root/proc"  # in a sandbox, processes have other numbers
        self._memory: int | None = None
        self.result: int | None = None  # of its latest call, where that was seen to succeed
        self.stops_at_writes: bool | None = None  # `None` until that has been asked for

    def close(self) -> None:
        if self._memory is not None:
            os.close(self._memory)
            self._memory = None

    @property
    def program(self) -> str:
        try:
            with open(f"{self._proc}/comm", "rb") as file:
                return os.fsdecode(file.read().rstrip(b"\n"))
        except OSError:
            return "a program"

    def executable(self) -> str:
        """A path to its program. One that may be run but not read shuts us out, so its name must do."""
        if os.access(link := f"{self._proc}/exe", os.F_OK):
            return link
        import shutil

        return shutil.which(self.program) or link

    def is_traced_by_us(self) -> bool:
        with suppress(OSError):
            return int(kernel.status_of(self.pid)["TracerPid"]) == os.getpid()
        return False

    def read(self, address: int, length: int) -> bytes:
        if self._memory is None:
            try:
                self._memory = os.open(f"{self._proc}/mem", os.O_RDONLY)
            except PermissionError:
                raise OpaqueError from None
        try:
            return os.pread(self._memory, length, address)
        except (OSError, OverflowError):
            raise OSError(errno.EFAULT, os.strerror(errno.EFAULT)) from None

    def write(self, address: int, data: bytes) -> None:
        """Not through /proc, which is read-only in a rehearsal."""
        source = ctypes.create_string_buffer(data)
        ours, its = (struct.pack("PN", start, len(data)) for start in (ctypes.addressof(source), address))
        kernel.call("process_vm_writev", self.pid, ours, 1, its, 1, 0)

    def string(self, address: int) -> str:
        text, end, _ = self.read(address, 256).partition(b"\0")
        if not end:
            text = self.read(address, _PATH_MAX).partition(b"\0")[0]
        return os.fsdecode(text)

    def open_flags(self, descriptor: int) -> int:
        return self.position_and_flags(descriptor)[1]

    def position_and_flags(self, descriptor: int) -> tuple[int, int]:
        file = os.open(f"{self._proc}/fdinfo/{_signed(descriptor)}", os.O_RDONLY)  # for every stopped write
        try:
            _, position, _, flags = os.read(file, 128).split()[:4]
        finally:
            os.close(file)
        return int(position), int(flags, 8)

    def files_for_writing(self) -> list[Where]:
        found = []
        for descriptor in map(int, os.listdir(f"{self._proc}/fd")):
            with suppress(OSError):
                if self.open_flags(descriptor) & os.O_ACCMODE:
                    found.append(self.descriptor(descriptor))
        return found

    def shared_mappings(self, start: int, length: int) -> list[Where]:
        """The files whose shared mappings lie in this part of its memory."""
        found = []
        with open(f"{self._proc}/maps", "rb") as maps:
            for line in maps:
                addresses, rights, *_, path = line.rstrip(b"\n").split(maxsplit=5)
                low, high = (int(address, 16) for address in addresses.split(b"-"))
                if rights.endswith(b"s") and low < start + max(length, 1) and start < high:
                    found.append(Where(os.fsdecode(path)))
        return found

    def descriptor(self, descriptor: int) -> Where:
        return _behind(self.link_of(descriptor))

    def at(self, folder: int, address: int, follow: bool) -> Where:
        """The path argument of a call. A null or empty one means the descriptor itself."""
        path = self.string(address) if address else ""
        return self.resolve(folder, path, follow) if path else self.descriptor(folder)

    def resolve(self, folder: int, path: str, follow: bool) -> Where:
        """Resolves a path as the kernel will for this process, whose /proc/self is not ours."""
        here = "" if path[0] == "/" else _read_proc_link(self.link_of(folder)).rstrip("/")
        if not follow and "/" not in path and path[0] != "." and here != "/proc":  # as a tree is walked
            return Where(f"{here}/{path}")
        pending = path.split("/")[::-1]
        links = 0
        while pending and links <= _MAX_SYMLINKS:
            name = pending.pop()
            if name == "..":
                above = here.rpartition("/")[0]
                here = "/proc" if above == self._its_proc else above
            elif here == "/proc" and name in ("self", "thread-self"):
                here = self._proc
            elif here == "/proc" and name.isdigit():
                here = f"{self._its_proc}/{name}"
            elif name not in ("", "."):
                target = _symlink_target(f"{here}/{name}") if pending or follow else None
                if target is None:
                    here = f"{here}/{name}"
                elif not pending and here.startswith("/proc/"):
                    return _behind(f"{here}/{name}")
                else:
                    links += 1
                    here = "" if target[0] == "/" else here
                    pending += target.split("/")[::-1]
        return Where(here or "/")

    def view_of(self, path: str) -> str:
        """Our name for what it sees at `path`, since it may have mounts of its own."""
        return f"{self._proc}/root{path}"

    def link_of(self, descriptor: int) -> str:
        descriptor = _signed(descriptor)
        return f"{self._proc}/cwd" if descriptor == AT_FDCWD else f"{self._proc}/fd/{descriptor}"


def _behind(link: str) -> Where:
    path = _read_proc_link(link)
    found = os.stat(link)
    is_named = path[0] == "/" and not (path.endswith(" (deleted)") and not os.path.lexists(path))
    return Where(path if is_named else "", (found.st_dev, found.st_ino))


def _read_proc_link(link: str) -> str:
    try:
        return os.readlink(link)
    except PermissionError:
        raise OpaqueError from None
    except FileNotFoundError:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF)) from None


def _symlink_target(path: str) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None


def _signed(register: int) -> int:
    return (register & 0x7FFFFFFF) - (register & 0x80000000)
