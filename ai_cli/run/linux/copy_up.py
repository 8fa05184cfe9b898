"""Lets a rehearsal rename a real folder, which an overlay refuses until it is wholly in the upper layer."""

import errno
import os
import shutil
import time

from ai_cli.undo.state import is_folder, observe


def copy_up(folder: str, deadline: float) -> None:
    """Replaces the folder with one just like it. Raises `OSError`, and then too all is where it was."""
    spare = os.path.join(os.path.dirname(folder), f".ai-cli-{os.urandom(6).hex()}")
    try:
        os.rename(folder, spare)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _rebuild(folder, spare, deadline)
    os.rename(spare, folder)


def _rebuild(folder: str, spare: str, deadline: float) -> None:
    old = os.stat(folder)
    os.mkdir(spare)
    try:
        shutil.copystat(folder, spare)
        os.chown(spare, old.st_uid, old.st_gid)
        for name in os.listdir(folder):
            if time.monotonic() > deadline:
                raise TimeoutError
            if is_folder(observe(f"{folder}/{name}")):
                copy_up(f"{folder}/{name}", deadline)
            os.rename(f"{folder}/{name}", f"{spare}/{name}")
        os.rmdir(folder)
    except OSError:
        for name in os.listdir(spare):
            os.rename(f"{spare}/{name}", f"{folder}/{name}")
        os.rmdir(spare)
        raise
    os.utime(spare, ns=(old.st_atime_ns, old.st_mtime_ns))
