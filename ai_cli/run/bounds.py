"""Runs an unattended command: no input, no terminal, a time limit, and bounded output."""

from __future__ import annotations

import os
import sys
import tempfile
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

from ai_cli.core.errors import AiCliError
from ai_cli.run.executor import Launch, exec_command, leaving_interrupts_to_the_command, shell_status
from ai_cli.run.fence import Fence

if TYPE_CHECKING:
    from ai_cli.run.linux.listener import Listener


LINK_MET = "link:"  # begins a note, before the path
OBSTACLE = "obstacle:"  # likewise, before a sentence
_NOT_STARTED = 126


class Captured(NamedTuple):
    output: str  # standard output and error, in the order written
    ended_by: Literal["", "time", "interrupt"] = ""
    guards_met: tuple[str, ...] = ()
    links_met: tuple[str, ...] = ()  # files that it could not write, as they have a name outside the fence
    obstacles: tuple[str, ...] = ()  # what else the sandbox kept from it, each with the remedy


def has_sandbox() -> bool:
    if sys.platform != "linux":
        return False
    from ai_cli.run.linux.confinement import can_confine

    return can_confine()


class Bounds:
    """The limits of one run. Unless it `may_write`, a sandbox lets it write only the temporary folder."""

    def __init__(self, fence: Fence, seconds: float, may_write: bool = True) -> None:
        self._fence = fence if may_write else fence.read_only()
        self._seconds = seconds
        self._output, self._notes = _scratch_file(), _scratch_file()
        if sys.platform != "win32":
            # No fork inherits this lock, and it goes when its owner dies, reaped or not.
            os.lockf(self._notes, os.F_LOCK, 0)

    def run(self, launch: Launch) -> int:
        """Runs the command within the limits, without the undo journal."""
        if sys.platform == "win32":
            raise AiCliError("the agent can't run commands on Windows; it can in WSL")
        argv = launch.argv()
        with leaving_interrupts_to_the_command():
            if sys.platform == "linux" and self._fence.has_sandbox:
                from ai_cli.run.linux.confinement import run_guarded

                return run_guarded(self.enter, lambda: exec_command(launch, argv), self.guard(None))
            if not (child := os.fork()):
                try:
                    self.enter()
                    exec_command(launch, argv)
                finally:
                    os._exit(_NOT_STARTED)
            return shell_status(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

    def enter(self) -> None:
        """Makes a forked process the supervisor. Returns in a descendant, which is to become the command."""
        from ai_cli.run.posix import supervisor

        supervisor.fork_supervised(self._seconds, self._output, self._notes)
        if sys.platform == "linux" and self._fence.has_sandbox:
            from ai_cli.run.linux.confinement import confine

            confine(self._fence)
        supervisor.keep_only_output()

    def guard(self, saver: Listener | None) -> Listener:
        from ai_cli.run.linux.connections import Connections
        from ai_cli.run.linux.guard import Guard
        from ai_cli.run.posix import supervisor

        guard = Guard(self._fence, saver, partial(supervisor.note, self._notes))
        return Connections(guard, self._fence.has_network, guard.note_unreached)

    def collect(self) -> Captured:
        """Reads the captured output. Call it once, after the run."""
        output, notes = _drain(self._output), os.fsdecode(_drain(self._notes)).split("\0")
        guards = tuple(dict.fromkeys(note for note in notes if os.path.isabs(note)))
        links, obstacles = (
            tuple(dict.fromkeys(note.removeprefix(kind) for note in notes if note.startswith(kind)))
            for kind in (LINK_MET, OBSTACLE)
        )
        return Captured(
            output.decode(errors="replace"),
            "time" if "time" in notes else "interrupt" if "interrupt" in notes else "",
            guards,
            links,
            obstacles,
        )


def _scratch_file() -> int:
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _drain(descriptor: int) -> bytes:
    with open(descriptor, "rb") as file:
        file.seek(0)
        return file.read()
