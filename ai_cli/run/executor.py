"""Starts a command in bash on the user's own terminal."""

import os
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, NoReturn

from ai_cli.errors import AiCliError
from ai_cli.records import Place
from ai_cli.run.report import Streams

# The trap uses only builtins, so it works whatever the command has done to PATH.
_REPORTING_SCRIPT = (
    "__ai_cli_report() { set +eux; local IFS=$'\\n' __ai_cli_name; builtin printf '%s\\0' \"$PWD\";"
    " for __ai_cli_name in $(builtin compgen -e);"
    ' do builtin printf "%s=%s\\0" "$__ai_cli_name" "${!__ai_cli_name}"; done; };'
    " trap '{ __ai_cli_report >&DESCRIPTOR; } 2>/dev/null' EXIT;"
    ' __ai_cli_command=$1; shift; eval -- "$__ai_cli_command"'
)
_SHELLS_OWN = ("_", "SHLVL")


class Launch(NamedTuple):
    command: str
    place: Place
    streams: Streams = Streams()
    report_to: int | None = None  # a descriptor on which the shell leaves its folder and exports

    def argv(self) -> list[str]:
        bash = shutil.which("bash")
        if not bash:
            raise AiCliError("bash is not installed, or not on PATH")
        if self.report_to is None:
            return [bash, "-c", "--", self.command, "bash"]
        return [
            bash,
            "-c",
            _REPORTING_SCRIPT.replace("DESCRIPTOR", str(self.report_to)),
            "bash",
            self.command,
        ]


def run_plainly(launch: Launch) -> int:
    import subprocess

    with leaving_interrupts_to_the_command():
        finished = subprocess.run(
            launch.argv(),
            cwd=launch.place.cwd,
            env=launch.place.env,
            stdin=launch.streams.stdin,
            stdout=launch.streams.stdout,
            close_fds=False,
            check=False,
        )
    return shell_status(finished.returncode)


def become(launch: Launch, argv: list[str]) -> NoReturn:
    """Replaces a forked process with the command."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.dup2(launch.streams.stdin, 0)
    os.dup2(launch.streams.stdout, 1)
    os.chdir(launch.place.cwd)
    os.execve(argv[0], argv, launch.place.env)


def shell_status(returncode: int) -> int:
    return returncode if returncode >= 0 else 128 - returncode


@contextmanager
def leaving_interrupts_to_the_command() -> Iterator[None]:
    """A handler, unlike SIG_IGN, does not pass on to the command."""
    earlier = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGQUIT)}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class CarryOver:
    """Brings a command's `cd` and `export` back to the session."""

    def __init__(self) -> None:
        import fcntl
        import tempfile

        with tempfile.TemporaryFile() as file:
            # Far above the descriptors that scripts pick for themselves.
            self.descriptor: int = fcntl.fcntl(file, fcntl.F_DUPFD, 200)

    def finish(self, before: Place) -> Place:
        with open(self.descriptor, "rb") as file:
            file.seek(0)
            fields = [os.fsdecode(field) for field in file.read().split(b"\0")[:-1]]
        if not fields:
            return before
        # Bash can't name the others, such as exported functions, so they stay as they were.
        env = {
            name: value
            for name, value in before.env.items()
            if name in _SHELLS_OWN or not name.isidentifier()
        }
        for name, _, value in (field.partition("=") for field in fields[1:]):
            if name not in _SHELLS_OWN:
                env[name] = value
        with suppress(OSError):
            return Place(os.path.realpath(fields[0], strict=True), env)
        return Place(before.cwd, env)
