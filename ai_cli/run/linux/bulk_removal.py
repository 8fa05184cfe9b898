"""Saves and removes the ordinary files of a tree in one pass, just as `rm -r` starts on it.

Stopping `rm` for each file costs more than saving the file does. `rm` still runs, and meets all else:
folders, links, and any file that is shared, in use, protected or new since the pass.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.core.paths import is_within
from ai_cli.run.linux import kernel
from ai_cli.run.report import is_watched
from ai_cli.undo.authorship import Authorship
from ai_cli.undo.leases import is_lease_refused
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.state import Inode, read_xattrs, state_of

# These put no limits on what they start, so `rm` may remove whatever the watcher may.
_PLAIN_PROGRAMS = ("rm", "bash", "sh", "dash", "zsh", "make", "xargs", "find", "env")
_KNOWN_OPTION = r"-[rRf]+|--recursive|--force"
_LONGEST_FOLDER = 4095 - 256  # so that each file in it can be restored by its path
_FILES_BETWEEN_CHECKS = 256  # for a signal to `rm`


class BulkRemoval:
    """Turn `is_possible` off once the command does anything to a file but remove it."""

    def __init__(self, recorder: Recorder, authorship: Authorship, store_folder: str) -> None:
        self.is_possible = True
        self._recorder = recorder
        self._authorship = authorship
        self._store_folder = store_folder

    def on_exec(self, pid: int) -> Iterator[str]:
        """Yields each file that it has removed for the process, which is stopped at its start."""
        with suppress(OSError):  # `rm` goes on from there, and reports whatever is wrong
            was_possible, self.is_possible = self.is_possible, False
            if not (was_possible and (program := _system_program(pid))):
                return
            self.is_possible = True
            if program == "rm" and not self._recorder.is_mid_change and _acts_as_we_do(pid):
                trees, is_forced = _trees_of(_fields_of(pid, "cmdline"))
                for tree in trees:
                    top = os.path.normpath(os.path.join(os.readlink(f"/proc/{pid}/cwd"), tree))
                    if not (is_within(self._store_folder, top) or is_within(top, self._store_folder)):
                        yield from self._empty_tree(pid, top, is_forced)

    def _empty_tree(self, pid: int, top: str, is_forced: bool) -> Iterator[str]:
        pending, device = [top], os.stat(self._store_folder).st_dev
        while pending:
            if (folder := _open_folder(path := pending.pop(), device)) is None:
                continue
            try:
                with os.scandir(folder) as listing:
                    found = list(listing)
                pending += [f"{path}/{each.name}" for each in found if each.is_dir(follow_symlinks=False)]
                names = [each.name for each in found if each.is_file(follow_symlinks=False)]
                for count, name in enumerate(names):
                    if not count % _FILES_BETWEEN_CHECKS:
                        _check_for_signal(pid)
                    if self._remove_file(folder, path, name, is_forced):
                        yield f"{path}/{name}"
            finally:
                os.close(folder)

    def _remove_file(self, folder: int, folder_path: str, name: str, is_forced: bool) -> bool:
        path, recorder = f"{folder_path}/{name}", self._recorder
        if self._authorship.has_used(path):  # it was removed before, so this one is another program's
            return False
        try:
            file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        except OSError:
            return False
        try:
            state = state_of(os.fstat(file))
            is_plain = state.is_file and state.links == 1 and (is_forced or state.mode & stat.S_IWUSR)
            if not is_plain or is_lease_refused(file, will_close=True) is not False:
                return False
            if os.listxattr(file):
                state = state._replace(xattrs=read_xattrs(path))
        finally:
            os.close(file)
        try:
            recorder.before_unlink_in(folder, folder_path, name, state)
            os.unlink(name, dir_fd=folder)
        except OSError:
            recorder.cancel()
            raise
        recorder.commit()
        self._authorship.removed(path, state)
        return True


def _trees_of(argv: list[str]) -> tuple[list[str], bool]:
    """What an `rm` removes recursively, and whether it has -f. Nothing, if an option is not known."""
    count = next((n for n, word in enumerate(argv[1:], 1) if not re.fullmatch(_KNOWN_OPTION, word)), 1)
    letters, operands = "".join(w[2] if w[1] == "-" else w for w in argv[1:count]).lower(), argv[count:]
    if operands[:1] == ["--"]:
        del operands[0]
    elif any(operand.startswith("-") for operand in operands):
        return [], False
    if "r" not in letters or os.path.basename(argv[0]) != "rm":
        return [], False
    # `rm` refuses a last `.`, and where `..` leads depends on links and on what has been removed.
    trees = [
        each
        for each in operands
        if ".." not in each.split("/") and each.rstrip("/").split("/")[-1].strip(".")
    ]
    return trees, "f" in letters


def _open_folder(path: str, device: int) -> int | None:
    """`None` unless it may be emptied unasked, is on the backups' disk, and no symlink leads to it."""
    if not is_watched(f"{path}/") or len(os.fsencode(path)) > _LONGEST_FOLDER:
        return None
    try:
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    is_in_place = os.readlink(f"/proc/self/fd/{folder}") == path and os.fstat(folder).st_dev == device
    if is_in_place and os.access(path, os.W_OK | os.X_OK):
        return folder
    os.close(folder)
    return None


def _system_program(pid: int) -> str:
    """Which of the plain programs it runs, as the system has them installed. Empty for any other."""
    running = _inode_of(f"/proc/{pid}/exe")
    return next((name for name in _PLAIN_PROGRAMS if running and _inode_of(f"/bin/{name}") == running), "")


def _inode_of(path: str) -> Inode | None:
    with suppress(OSError):
        return state_of(os.stat(path)).inode
    return None


def _acts_as_we_do(pid: int) -> bool:
    """Whether it has our rights, and no preloaded library, which may send files to a trash instead."""
    its, ours = kernel.status_of(pid), kernel.status_of("self")
    is_preloaded = any(field.startswith("LD_PRELOAD=") for field in _fields_of(pid, "environ"))
    return not is_preloaded and all(its[key] == ours[key] for key in ("Uid", "Gid", "Groups", "CapEff"))


def _fields_of(pid: int, name: str) -> list[str]:
    with open(f"/proc/{pid}/{name}", "rb") as file:
        return os.fsdecode(file.read()).split("\0")[:-1]


def _check_for_signal(pid: int) -> None:
    """A stopped process gets its signals later, but Ctrl-C must end the removal now."""
    status = kernel.status_of(pid)
    if not status["State"].startswith("t") or int(status["SigPnd"], 16) or int(status["ShdPnd"], 16):
        raise InterruptedError
