"""Reads each file-changing call of a confined command, and fails those that would pass its fence."""

import errno
import os
from collections.abc import Callable
from contextlib import suppress

from ai_cli.core.paths import is_within
from ai_cli.run.bounds import LINK_MET, OBSTACLE
from ai_cli.run.fence import HOW_TO_TRUST, Fence
from ai_cli.run.hard_links import HardLinks
from ai_cli.run.linux import seccomp
from ai_cli.run.linux.calls import CALLS, READERS, WRITING, Do, Request
from ai_cli.run.linux.listener import GO, Listener
from ai_cli.run.linux.privileges import asks_for_rights
from ai_cli.run.linux.tracee import OpaqueError, Tracee

_MAKING_FOLDERS = {seccomp.native(CALLS[name].numbers) for name in ("mkdir", "mkdirat")}
_ONLY_NEW = os.O_CREAT | os.O_EXCL
_OUTSIDE = "the user can run that outside the agent"
_NO_NETWORK = (
    "the sandbox has no network but its own loopback; the user can grant it with `/network on` or --network"
)


class Guard:
    """Fails each call that would pass the fence, and hands the others to `saver`."""

    def __init__(self, fence: Fence, saver: Listener | None, tell: Callable[[str], None]) -> None:
        self._fence = fence
        self._saver = saver
        self._tell = tell
        self._told: set[str] = set()
        self._links = HardLinks(fence)
        self._obstacles: set[str] = set()
        self._left_work_tree = False

    def note_unreached(self, path: str) -> None:
        if path:
            self._note("socket", f"the sandbox keeps it from the socket {path}; {_OUTSIDE}")
        else:
            self._note("network", _NO_NETWORK)

    def before_call(self, tracee: Tracee, number: int | None, arguments: tuple[int, ...]) -> int:
        if number is None:
            return errno.ENOSYS
        try:
            request = READERS[number](tracee, arguments) if number in READERS else None
        except OpaqueError:
            return errno.EACCES
        except OSError as error:
            return error.errno or errno.EIO
        if not request or (request.do is Do.OPEN and not request.number & WRITING):
            return GO
        if request.do is Do.EVADE:
            self._note("mount", f"the sandbox doesn't let {tracee.program} mount or isolate; {_OUTSIDE}")
            return errno.EPERM
        if request.do is Do.DEBUG:
            self._note("debug", f"the sandbox doesn't let {tracee.program} trace a process; {_OUTSIDE}")
            return errno.EPERM
        paths = [end.path for end in (request.where, request.other) if end.path]
        if self._fence.has_sandbox and paths and all(path.startswith("/dev/shm/") for path in paths):
            return GO  # the sandbox's own, and not the one that the journal would look at
        temporary = [is_within(path, self._fence.temporary) for path in paths]
        if any(temporary):
            if all(temporary):
                return GO
            self._note("move", "the sandbox keeps $TMPDIR on a file system of its own; copy instead")
            return errno.EXDEV
        if refusal := self._refusal(tracee, request, paths, makes_folder=number in _MAKING_FOLDERS):
            return refusal
        return self._saver.before_call(tracee, number, arguments) if self._saver else GO

    def after_call(self, error: int | None) -> None:
        if self._saver:
            self._saver.after_call(error)

    def on_exec(self, tracee: Tracee) -> None:
        if self._saver:
            self._saver.on_exec(tracee)
        with suppress(OSError):
            if asks_for_rights(tracee.executable(), tracee.pid):
                self._note("rights", f"the sandbox gives {tracee.program} no privileges; {_OUTSIDE}")

    def _note(self, kind: str, obstacle: str) -> None:
        """Tells the first obstacle of each kind."""
        if self._fence.has_sandbox and kind not in self._obstacles:
            self._obstacles.add(kind)
            self._tell(OBSTACLE + obstacle)

    def _leaves_fence(self, tracee: Tracee, request: Request, paths: list[str]) -> bool:
        fence = self._fence
        if outside := [path for path in paths if not (fence.holds(path) or path.startswith("/dev/"))]:
            if fence.repository and is_within(outside[0], fence.repository):
                self._left_work_tree |= tracee.program == "git"
            self._note("write", f"the sandbox keeps it from changing {outside[0]}; {HOW_TO_TRUST}")
            return True
        # git would record a checkout as done, though the files outside the workspace stayed as they were.
        return self._left_work_tree and request.do is Do.RENAME and fence.is_in_git(request.other.path)

    def _refusal(self, tracee: Tracee, request: Request, paths: list[str], makes_folder: bool) -> int:
        if request.do is Do.CREATE and os.path.lexists(request.where.path):
            return errno.EEXIST  # which `mkdir -p` counts on
        if self._leaves_fence(tracee, request, paths):
            return errno.EROFS
        if _changes_content(request) and self._links.lead_outside(request.where.path):
            self._tell(LINK_MET + request.where.path)
            return errno.EROFS
        is_move = request.do in (Do.RENAME, Do.EXCHANGE)
        if is_move and any(is_within(hidden, path) for hidden in self._fence.hidden for path in paths):
            return errno.EACCES
        # Nothing is planted by one of git's folders while it is empty, or by a removal.
        if makes_folder and request.where.path.endswith(("/.git", "/.git/hooks")):
            return 0
        guards = {self._fence.guard_over(path, by_name=request.do is not Do.REMOVE) for path in paths}
        if is_move or (request.do is Do.CREATE and not makes_folder):
            guards.update(self._guards_brought(paths))
        met = {guard for guard in guards if guard}
        for guard in sorted(met - self._told):
            self._tell(guard)
        self._told |= met
        return errno.EACCES if met else 0

    def _guards_brought(self, ends: list[str]) -> list[str]:
        """A moved folder, or a link to one, brings along whatever was put there under a harmless name."""
        guards = [guard for path in ends for guard in self._fence.guards_below(path)]
        if len(ends) == 1 or any(map(os.path.isdir, ends)):
            in_git = [path for path in ends if "/.git/" in f"{path}/"]
            guards += [path for path in in_git if _may_hold_hooks(path) or in_git != ends]
        return [guard for guard in guards if not self._fence.is_granted(guard)]


def _changes_content(request: Request) -> bool:
    if request.do is Do.OPEN:
        return bool(request.number & (os.O_ACCMODE | os.O_TRUNC)) and request.number & _ONLY_NEW != _ONLY_NEW
    return request.do is Do.OVERWRITE


def _may_hold_hooks(path: str) -> bool:
    return f"{path}/".rpartition("/.git/")[2].partition("/")[0] in ("", "modules", "worktrees")
