"""Starts a command in its shell, on the user's own terminal."""

import os
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from ai_cli.core.portable import with_slashes
from ai_cli.core.records import Place
from ai_cli.run.report import Streams
from ai_cli.shell.dialects import dialect_of

if TYPE_CHECKING:
    from ai_cli.run.bounds import Bounds

# A shell that isn't interactive drops the prompts, which is no wish of the command's.
_SHELLS_OWN = ("_", "SHLVL", "PSModulePath", "PS1", "PS2")
if sys.platform == "win32":
    _INTERRUPTS = (signal.SIGINT, signal.SIGBREAK)
else:
    _INTERRUPTS = (signal.SIGINT, signal.SIGQUIT)


class Launch(NamedTuple):
    command: str
    place: Place
    streams: Streams = Streams()
    report_to: int | str | None = (
        None  # a descriptor or a file in which the shell leaves its folder and exports
    )
    bounds: "Bounds | None" = None  # for a command that gets no terminal

    def argv(self) -> list[str]:
        return dialect_of(self.place.shell).argv(self.command, self.place.env, self.report_to)

    def environment(self) -> Mapping[str, str]:
        return dialect_of(self.place.shell).environment(self.place.env)


def run_plainly(launch: Launch) -> int:
    if launch.bounds:
        return launch.bounds.run(launch)
    import subprocess

    with leaving_interrupts_to_the_command():
        finished = subprocess.run(
            launch.argv(),
            cwd=launch.place.cwd,
            env=launch.environment(),
            stdin=launch.streams.stdin,
            stdout=launch.streams.stdout,
            close_fds=False,
            check=False,
        )
    return shell_status(finished.returncode)


def exec_command(launch: Launch, argv: list[str]) -> NoReturn:
    """Replaces a forked process with the command."""
    if sys.platform != "win32":
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
    os.dup2(launch.streams.stdin, 0)
    os.dup2(launch.streams.stdout, 1)
    os.chdir(launch.place.cwd)
    os.execve(argv[0], argv, launch.environment())


KILLED = 128 + 9  # as a shell reports SIGKILL


def shell_status(returncode: int) -> int:
    return returncode if returncode >= 0 else 128 - returncode


@contextmanager
def leaving_interrupts_to_the_command() -> Iterator[None]:
    """Ignores Ctrl-C here, by a handler, since the command would inherit SIG_IGN."""
    earlier = {number: signal.signal(number, lambda *_: None) for number in _INTERRUPTS}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class CarryOver:
    """Brings a command's `cd` and `export` back to the session."""

    def __init__(self) -> None:
        import tempfile

        self.channel: int | str
        if sys.platform == "win32":  # where a child can't be handed a descriptor
            descriptor, self.channel = tempfile.mkstemp(prefix="ai-cli-")
            os.close(descriptor)
        else:
            import fcntl

            with tempfile.TemporaryFile() as file:
                # Far above the descriptors that scripts pick for themselves.
                self.channel = fcntl.fcntl(file, fcntl.F_DUPFD, 200)

    def finish(self, before: Place) -> Place:
        with open(self.channel, "rb") as file:
            file.seek(0)
            fields = [os.fsdecode(field) for field in file.read().split(b"\0")[:-1]]
        if isinstance(self.channel, str):
            os.unlink(self.channel)
        if not fields:
            return before
        # Bash can't name the others, such as exported functions, so they stay as they were.
        env = {
            name: value
            for name, value in before.env.items()
            if name in _SHELLS_OWN or not name.isidentifier()
        }
        for name, _, value in (field.partition("=") for field in fields[1:]):
            if name and name not in _SHELLS_OWN:
                env[name.upper() if sys.platform == "win32" else name] = value
        with suppress(OSError):
            return before._replace(cwd=with_slashes(os.path.realpath(fields[0], strict=True)), env=env)
        return before._replace(env=env)
