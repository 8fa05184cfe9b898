"""The five ways to use ai-cli. Each opens for a job, and gives a function that times one go at it."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measuring import AI_CLI, cost
from terminal import Terminal

Timer = Callable[[], float]
QUESTION = "Run it?"


class Job(NamedTuple):
    options: str
    line: str  # as at the prompt
    shows: str  # on a terminal, once it is done
    status: int = 0
    in_python: Callable[[], object] | None = None
    in_shell: str = ""  # what is typed at the hook, if not `ai` and the rest

    @property
    def words(self) -> str:
        return f"--command {shlex.quote(self.line[1:])}" if self.line[0] == "!" else self.line.lstrip("/")

    @property
    def asks(self) -> bool:
        return self.shows == QUESTION


@contextmanager
def one_shot(job: Job) -> Iterator[Timer]:
    argv = [AI_CLI, *job.options.split(), *shlex.split(job.words)]

    def on_terminal() -> float:
        with Terminal(argv) as terminal:
            return terminal.until(lambda text: job.shows in text) - terminal.started

    yield on_terminal if job.asks else lambda: cost(argv, (job.status,)).seconds


@contextmanager
def batch(job: Job) -> Iterator[Timer | None]:
    """From a line going in until its answer comes out."""
    if job.asks:
        yield None
        return
    argv = [AI_CLI, "--batch", *job.options.split(), *["--json"] * (job.options != "--print")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, start_new_session=True, **pipes) as process:

        def one_line() -> float:
            start = time.perf_counter()
            os.write(process.stdin.fileno(), f"{job.line}\n".encode())
            answer = process.stdout.readline()
            seconds = time.perf_counter() - start
            if not answer or (not job.status and b'"error": "' in answer):
                raise SystemExit(f"{job.line}: {answer[:500]!r}")
            return seconds

        yield one_line


@contextmanager
def prompt(job: Job) -> Iterator[Timer]:
    with Terminal([AI_CLI, *job.options.split()]) as terminal:
        yield lambda: _typed(terminal, "ai-cli>", job.line, job)


@contextmanager
def hook(job: Job) -> Iterator[Timer]:
    rc = Path(os.environ["HOME"], "hooked")
    rc.write_text(f"PS1='ready> '\n{subprocess.check_output([AI_CLI, 'init', 'bash'], text=True)}")
    with Terminal(["bash", "--rcfile", str(rc), "-i"]) as terminal:
        line = job.in_shell or f"ai {job.options} {job.words}"
        yield lambda: _typed(terminal, "ready>", line, job._replace(shows="") if job.in_shell else job)


@contextmanager
def python_api(job: Job) -> Iterator[Timer | None]:
    def call() -> float:
        start = time.perf_counter()
        job.in_python()
        return time.perf_counter() - start

    yield job.in_python and call


def _typed(terminal: Terminal, mark: str, line: str, job: Job) -> float:
    """From Enter until the question, or else until the next prompt."""

    def is_ready(text: str) -> bool:
        return terminal.line.endswith(mark)

    terminal.until(is_ready)
    terminal.until(lambda text: line in text.replace("\n", "").rpartition(mark)[2], line)
    time.sleep(0.05)  # for the completion and the toolbar
    terminal.screen.erase_in_display(2)
    start = time.perf_counter()
    end = terminal.until(lambda text: job.shows in text and (job.asks or is_ready(text)), "\r")
    terminal.until(is_ready, "\x03" * job.asks)
    return end - start


INTERFACES = {"one-shot": one_shot, "batch": batch, "prompt": prompt, "hook": hook, "Python": python_api}
