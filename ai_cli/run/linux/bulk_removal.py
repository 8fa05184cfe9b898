"""Saves and removes the ordinary files that `rm` is given, in one pass as it starts.

Stopping `rm` for each file costs more than saving the file does. `rm` still runs, and meets all else:
folders, links, and any file that is shared, in use, protected or new since the pass.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count, groupby

from ai_cli.core.paths import is_within
from ai_cli.run.linux import kernel
from ai_cli.run.linux.start_arguments import StartArguments
from ai_cli.run.linux.tracee import OpaqueError, Tracee
from ai_cli.run.report import is_watched
from ai_cli.undo.authorship import Authorship
from ai_cli.undo.leases import is_lease_refused
from ai_cli.undo.recorder import Recorder
from ai_cli.undo.state import Inode, observe, read_xattrs, state_of

# These put no limits on what they start, so `rm` may remove whatever the watcher may.
_PLAIN_PROGRAMS = ("rm", "bash", "sh", "dash", "zsh", "make", "xargs", "find", "env")
_PLAIN_REMOVERS = ("rm", "gnurm", "coreutils", "busybox")  # `/bin/rm` may link to one that spares files
_KNOWN_OPTION = r"-[rRf]+"  # BusyBox refuses the long ones
_LONGEST_FOLDER = 4095 - 256  # so that each file in it can be restored by its path
_MANY_OPERANDS = 32
_FILES_BETWEEN_CHECKS = 256  # for a signal to `rm`


class BulkRemoval:
    """Turn `is_possible` off once the command does anything to a file but remove it."""

    def __init__(self, recorder: Recorder, authorship: Authorship, store_folder: str) -> None:
        self.is_possible = True
        self._recorder = recorder
        self._authorship = authorship
        self._store_folder = store_folder

    def on_exec(self, tracee: Tracee) -> list[str]:
        """Returns the files that it has removed for the process, which is stopped at its start."""
        program = _system_program(tracee.pid) if self.is_possible else ""
        self.is_possible = bool(program)
        if program != "rm" or self._recorder.is_mid_change:
            return []
        removal = _Removal(tracee, self._recorder, self._authorship, self._store_folder)
        with suppress(OSError, OpaqueError):  # `rm` goes on from there, and reports whatever is wrong
            removal.run()
        return removal.removed


class _Removal:
    """The pass for one `rm`."""

    def __init__(self, rm: Tracee, recorder: Recorder, authorship: Authorship, store_folder: str) -> None:
        self.removed: list[str] = []
        self._rm = rm
        self._recorder = recorder
        self._authorship = authorship
        self._store_folder = store_folder
        self._is_forced = False
        self._named: set[Inode] = set()  # by earlier operands, so `rm` would miss them in a later tree
        self._tries = count()

    def run(self) -> None:
        pid = self._rm.pid
        if os.path.basename(os.readlink(f"/proc/{pid}/exe")) not in _PLAIN_REMOVERS:
            return
        argv, variables = _fields_of(pid, "cmdline"), _fields_of(pid, "environ")
        letters, paths = _read_command(argv, os.readlink(f"/proc/{pid}/cwd"))
        has_many = len(paths) >= _MANY_OPERANDS
        if not ("r" in letters or has_many) or not _acts_as_we_do(pid, variables):
            return
        self._is_forced = "f" in letters
        for position, word in enumerate(argv) if "r" in letters else ():
            if position in paths:
                self._empty_tree(paths[position])
            if position and (state := observe(os.path.join(f"/proc/{pid}/cwd", word))):
                self._named.add(state.inode)
        self._named.clear()
        if has_many:
            # `rm` would miss a file that has gone, and needs one operand.
            named = {n: path for n, path in paths.items() if n < len(argv) - 1 and argv[n][-1] != "/"}
            self._remove_operands(named, StartArguments(self._rm, len(argv), len(variables)))

    def _empty_tree(self, top: str) -> None:
        pending = [top]
        while pending:
            with self._opened(path := pending.pop()) as folder:
                if folder is None:
                    continue
                with os.scandir(folder) as listing:
                    found = list(listing)
                pending += [f"{path}/{each.name}" for each in found if each.is_dir(follow_symlinks=False)]
                for name in [each.name for each in found if each.is_file(follow_symlinks=False)]:
                    self._remove_file(folder, path, name)

    def _remove_operands(self, paths: dict[int, str], arguments: StartArguments) -> None:
        done: set[int] = set()
        try:
            for path, positions in groupby(paths, lambda n: paths[n].rpartition("/")[0]):
                with self._opened(path) as folder:
                    if folder is None:
                        continue
                    for position in positions:
                        name = paths[position][len(path) + 1 :]
                        if _is_file(folder, name) and self._remove_file(folder, path, name):
                            done.add(position)
        finally:
            arguments.drop(done)

    @contextmanager
    def _opened(self, path: str) -> Iterator[int | None]:
        """Opens a writable folder on the backups' disk, to which no symlink leads. Else gives `None`."""
        try:
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            yield None
            return
        try:
            suits = (
                is_watched(f"{path}/")
                and not is_within(path, self._store_folder)
                and len(os.fsencode(path)) <= _LONGEST_FOLDER
                and os.readlink(f"/proc/self/fd/{folder}") == path
                and os.fstat(folder).st_dev == os.stat(self._store_folder).st_dev
                and os.access(path, os.W_OK | os.X_OK)
            )
            yield folder if suits else None
        finally:
            os.close(folder)

    def _remove_file(self, folder: int, folder_path: str, name: str) -> bool:
        path, recorder = f"{folder_path}/{name}", self._recorder
        if not next(self._tries) % _FILES_BETWEEN_CHECKS:
            _check_for_signal(self._rm.pid)
        if self._authorship.has_used(path):  # it was removed before, so this one is another program's
            return False
        try:
            file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        except OSError:
            return False
        try:
            state = state_of(os.fstat(file))
            is_plain = state.is_file and state.links == 1 and (self._is_forced or state.mode & stat.S_IWUSR)
            if (
                not is_plain
                or state.inode in self._named
                or is_lease_refused(file, will_close=True) is not False
            ):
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
        self.removed.append(path)
        return True


def _read_command(argv: list[str], cwd: str) -> tuple[str, dict[int, str]]:
    """The letters of rm's options, and its operands' paths by position. Nothing, for an unknown option."""
    first = next((n for n, word in enumerate(argv[1:], 1) if not re.fullmatch(_KNOWN_OPTION, word)), 0)
    letters = "".join(argv[1:first]).lower()
    if not first or os.path.basename(argv[0]) != "rm":
        return "", {}
    if argv[first] == "--":
        first += 1
    elif any(word.startswith("-") for word in argv[first:]):
        return "", {}
    paths = {}
    for position, word in enumerate(argv[first:], first):
        names = word.rstrip("/").split("/")
        # `rm` refuses a last `.`, and where `..` leads depends on links and on what has been removed.
        if names[-1] not in ("", ".") and ".." not in names:
            paths[position] = os.path.normpath(f"{cwd.rstrip('/')}/{word}" if names[0] else word)
    return letters, paths


def _is_file(folder: int, name: str) -> bool:
    """Asked first, since merely opening a FIFO or a device has effects."""
    with suppress(OSError):
        return stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode)
    return False


def _system_program(pid: int) -> str:
    """Which of the plain programs it runs, as the system has them installed. Empty for any other."""
    running = _inode_of(f"/proc/{pid}/exe")
    return next((name for name in _PLAIN_PROGRAMS if running and _inode_of(f"/bin/{name}") == running), "")


def _inode_of(path: str) -> Inode | None:
    with suppress(OSError):
        return state_of(os.stat(path)).inode
    return None


def _acts_as_we_do(pid: int, variables: list[str]) -> bool:
    """Whether it has our rights, and no preloaded library, which may send files to a trash instead."""
    its, ours = kernel.status_of(pid), kernel.status_of("self")
    is_preloaded = any(field.startswith("LD_PRELOAD=") for field in variables)
    return not is_preloaded and all(its[key] == ours[key] for key in ("Uid", "Gid", "Groups", "CapEff"))


def _fields_of(pid: int, name: str) -> list[str]:
    with open(f"/proc/{pid}/{name}", "rb") as file:
        return os.fsdecode(file.read()).split("\0")[:-1]


def _check_for_signal(pid: int) -> None:
    """A stopped process gets its signals later, but Ctrl-C must end the removal now."""
    status = kernel.status_of(pid)
    if not status["State"].startswith("t") or int(status["SigPnd"], 16) or int(status["ShdPnd"], 16):
        raise InterruptedError
