"""Stand-ins for what other systems do, built on Linux's own calls after those systems' manuals."""

import builtins
import ctypes
import errno
import os
import stat
import sys
import unicodedata
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_void_p
from types import SimpleNamespace

from ai_cli.undo import darwin, xattrs

_TAKING_A_PATH = "access chmod chown listdir lstat mkdir open readlink rmdir stat truncate unlink utime"
_FORK = b"com.apple.ResourceFork"


class Mac:
    """Makes this process a Mac's: its name, its `mknod`, its files' flags and a part of its C library.

    The library's functions are called as C functions, so wrong types and arguments show. They keep an
    extended attribute under Linux's `user.`.
    """

    def __init__(self, monkeypatch):
        self.flags, self.clones = {}, []  # by inode number; the paths that were made by cloning
        text, buffer = c_char_p, (c_void_p, c_size_t)
        self._functions = {
            "listxattr": _in_c(self._list, c_ssize_t, text, *buffer, c_int),
            "getxattr": _in_c(self._get, c_ssize_t, text, text, *buffer, c_uint32, c_int),
            "setxattr": _in_c(self._set, c_int, text, text, *buffer, c_uint32, c_int),
            "removexattr": _in_c(self._remove, c_int, text, text, c_int),
            "fclonefileat": _in_c(self._clone, c_int, c_int, c_int, text, c_uint32),
        }
        untyped = ctypes.CDLL(None, use_errno=True)._FuncPtr
        library = SimpleNamespace(**{n: ctypes.cast(f, untyped) for n, f in self._functions.items()})
        fstat, load = os.fstat, ctypes.CDLL

        def with_flags(descriptor):
            found = fstat(descriptor)
            fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
            return SimpleNamespace(**fields, st_flags=self.flags.get(found.st_ino, 0))

        monkeypatch.setattr(ctypes, "CDLL", lambda n, **o: library if "libSystem" in n else load(n, **o))
        monkeypatch.setattr(darwin, "_libc", darwin.cache(darwin._libc.__wrapped__))
        monkeypatch.setattr(xattrs, "_calls", darwin.cache(xattrs._calls.__wrapped__))
        monkeypatch.setattr(sys, "platform", "darwin")
        monkeypatch.setattr(os, "fstat", with_flags)
        monkeypatch.setattr(os, "mknod", _mknod_of_a_mac)

    def _list(self, path, buffer, size, options):
        names = os.listxattr(path, follow_symlinks=not options & 1)
        return _give(b"".join(os.fsencode(name[5:]) + b"\0" for name in names), buffer, size)

    def _get(self, path, name, buffer, size, position, options):
        return _give(
            os.getxattr(path, b"user." + name, follow_symlinks=not options & 1)[position:], buffer, size
        )

    def _set(self, path, name, buffer, size, position, options):
        value = bytes(position) + ctypes.string_at(buffer, size)
        if name == _FORK and f"user.{_FORK.decode()}" in os.listxattr(path):
            value += os.getxattr(path, b"user." + name)[len(value) :]
        os.setxattr(path, b"user." + name, value, follow_symlinks=not options & 1)

    def _remove(self, path, name, options):
        os.removexattr(path, b"user." + name, follow_symlinks=not options & 1)

    def _clone(self, source, folder, path, options):
        if folder != -2 or options & ~7:
            raise OSError(errno.EINVAL, "")
        found = os.fstat(source)
        with open(path, "xb") as clone:
            clone.write(os.pread(source, found.st_size, 0))
        os.chmod(path, stat.S_IMODE(found.st_mode) & 0o777)
        self.flags[os.stat(path).st_ino] = found.st_flags
        self.clones.append(os.fsdecode(path))


def _in_c(function, *types):
    def call(*arguments):
        try:
            return function(*arguments) or 0
        except OSError as error:
            ctypes.set_errno(error.errno)
            return -1

    return CFUNCTYPE(*types, use_errno=True)(call)


def _give(data, buffer, size):
    if buffer and size < len(data):
        raise OSError(errno.ERANGE, "")
    if buffer:
        ctypes.memmove(buffer, data, len(data))
    return len(data)


def _mknod_of_a_mac(path, mode, device=0):
    if not stat.S_ISFIFO(mode):
        raise OSError(errno.EPERM if stat.S_ISCHR(mode) else errno.EINVAL, "", path)
    os.mkfifo(path, stat.S_IMODE(mode))


def fold_names(monkeypatch, top):
    """Below `top`, this process finds a name in any case and normal form, as on a Mac's usual disk."""
    top, listdir, rename = str(top), os.listdir, os.rename

    def key(name):
        return unicodedata.normalize("NFD", name).casefold()

    def stored(path):
        if not isinstance(path, str | os.PathLike):
            return path
        whole, done = os.path.join(os.getcwd(), path), top
        if not whole.startswith(top + "/"):
            return path
        for name in whole[len(top) + 1 :].split("/"):
            try:
                names = listdir(done)
            except OSError:
                names = []
            done += "/" + next((each for each in names if key(each) == key(name)), name)
        return done

    def folding(function, count):
        def call(*arguments, **options):
            if options.get("dir_fd") is not None:
                return function(*arguments, **options)
            return function(*map(stored, arguments[:count]), *arguments[count:], **options)

        return call

    def renaming(old, new):
        respelt = os.path.join(os.path.dirname(stored(new)), os.path.basename(new))
        rename(stored(old), respelt if stored(old) == stored(new) else stored(new))

    for name in _TAKING_A_PATH.split():
        monkeypatch.setattr(os, name, folding(getattr(os, name), 1))
    monkeypatch.setattr(os, "link", folding(os.link, 2))
    monkeypatch.setattr(os, "rename", renaming)
    monkeypatch.setattr(builtins, "open", folding(builtins.open, 1))
