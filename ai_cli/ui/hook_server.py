"""`ai-cli --serve-hook`: the helper that stays beside one shell, so that a line needn't wait for Python.

It reads `N VERB` lines, with a report in the hook's folder, and answers with `N WORD TEXT` lines.
docs/undo-internals.md lists them.
"""

import _thread
import os
import signal
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread

from ai_cli.core.errors import AiCliError, UsageError, describe
from ai_cli.pipeline.enter_protection import ProtectedLine
from ai_cli.pipeline.entered_line import EnteredLine
from ai_cli.run.protected_run import NotSavedError
from ai_cli.shell.hooks import take_report
from ai_cli.ui.screen import visible
from ai_cli.undo.entry import HEARTBEAT_SECONDS
from ai_cli.undo.unwatched import LONG_SECONDS

_IDLE_SECONDS = 15 * 60
_POLL_SECONDS = 2  # for the shell's exit
_EXEC_SECONDS = 0.02  # for a line to replace the shell
_KEEPALIVE_SECONDS = 0.3
_PATIENCE_SECONDS = 90  # after which it sends no keepalive, so that the shell goes on without it
_REPORT = "report"
_HOOKS_FILES = (_REPORT, "jobs", "asked")


def serve(arguments: Sequence[str]) -> int:
    if len(arguments) != 2 or not arguments[1].isdecimal() or not os.path.isdir(arguments[0]):
        raise UsageError("--serve-hook is for the shell's hook; see `ai-cli init`")
    folder = os.path.abspath(arguments[0])
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a line that closes the terminal still gets its entry
        os.closerange(3, 1024)  # a pipe that the user has open in the shell must not wait for us
        with suppress(PermissionError):
            os.setsid()
    os.chdir(os.path.abspath(os.sep))
    try:
        _Server(folder, int(arguments[1])).serve()
    finally:
        with suppress(OSError):
            _remove(folder)
    return 0


def _remove(folder: str) -> None:
    """Only what a hook keeps there, so that a wrong argument costs nothing."""
    for entry in list(os.scandir(folder)):
        if entry.name in _HOOKS_FILES or stat.S_ISFIFO(entry.stat(follow_symlinks=False).st_mode):
            os.unlink(entry)
    os.rmdir(folder)


def _is_alive(pid: int) -> bool:
    """On Windows the shell's end shows as the end of input."""
    try:
        if sys.platform != "win32":
            os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _program_of(pid: int) -> bytes:
    """It changes when the process starts another program. Empty where the system doesn't tell."""
    with suppress(OSError), open(f"/proc/{pid}/auxv", "rb") as file:
        return file.read()
    return b""


class _DroppedError(BaseException):
    pass


class _Answers:
    """Writes to the hook. While a request takes long, a thread says that it is still at work."""

    def __init__(self) -> None:
        self._number = ""
        self._asked = 0.0
        self._progress: Callable[[], str] = str
        self._lock = Lock()
        self._requests: SimpleQueue[None] = SimpleQueue()
        Thread(target=self._send_keepalives, daemon=True).start()

    def open(self, number: str) -> None:
        self._number, self._asked = number, time.monotonic()
        self._requests.put(None)

    def send(self, word: str, text: str = "", is_last: bool = False) -> None:
        with self._lock, suppress(OSError):
            number, self._number = self._number, "" if is_last else self._number
            if number:
                os.write(1, f"{number} {word} {visible(text)[:500]}\n".encode(errors="replace"))

    def say(self, text: str) -> None:
        self.send("say", f"ai-cli: {text}")

    @contextmanager
    def working(self, what: str, progress: Callable[[], float | None] | None = None) -> Iterator[None]:
        self._progress = lambda: f"ai-cli: {what}" + (f" {progress() or 0:.0%}" if progress else "")
        try:
            yield
        finally:
            self._progress = str

    def may_exceed_quota(self) -> bool:
        return False

    def _send_keepalives(self) -> None:
        while True:
            self._requests.get()
            while self._number and (waited := time.monotonic() - self._asked) < _PATIENCE_SECONDS:
                if waited >= _KEEPALIVE_SECONDS:
                    self.send("wait", self._progress())
                time.sleep(_KEEPALIVE_SECONDS)


class _Server:
    def __init__(self, folder: str, shell: int) -> None:
        self._report = os.path.join(folder, _REPORT)
        self._shell = shell
        self._answers = _Answers()
        self._requests: SimpleQueue[str] = SimpleQueue()
        self._held: ProtectedLine | None = None
        self._open: ProtectedLine | None = None
        self._with_jobs: dict[ProtectedLine, list[int]] = {}
        self._last_asked = time.monotonic()
        self._program = b""
        self._calls_made = 0  # of ai-cli, by the running line
        self._may_drop = False
        signal.signal(signal.SIGINT, self._on_interrupt)
        Thread(target=self._read_requests, daemon=True).start()

    def serve(self) -> None:
        while self._is_wanted() and (request := self._next_request()) != "":
            self._end_finished_jobs()
            if request:
                # Interrupted as it prints, zsh may put the rest of that text before its `drop`.
                self._answer(*request.strip().rpartition(" ")[::2])
                self._last_asked = time.monotonic()
        for line in filter(None, (self._open, *self._with_jobs)):
            with suppress(AiCliError, OSError):
                line.end()

    def _next_request(self) -> str | None:
        """`None` if none has come for a while, and empty at the end of input."""
        line = self._open
        is_recent = line and time.monotonic() < self._last_asked + 2 * LONG_SECONDS
        seconds = HEARTBEAT_SECONDS if is_recent or self._with_jobs else _POLL_SECONDS
        if line and line.may_replace_the_shell:
            seconds = _EXEC_SECONDS
            if _program_of(self._shell) != self._program or not (self._program or is_recent):
                return "0 end"  # which the shell that has gone can't send
        try:
            return self._requests.get(timeout=seconds)
        except Empty:
            if line and is_recent:
                line.beat()
            return None

    def _is_wanted(self) -> bool:
        is_recent = time.monotonic() < self._last_asked + _IDLE_SECONDS
        return bool(self._with_jobs or (_is_alive(self._shell) and (self._open or self._held or is_recent)))

    def _read_requests(self) -> None:
        with open(0, "rb", buffering=0, closefd=False) as requests:
            for request in requests:
                if request.split()[-1:] == [b"drop"]:
                    _thread.interrupt_main()
                self._requests.put(request.decode(errors="replace"))
        self._requests.put("")

    def _on_interrupt(self, *_: object) -> None:
        if self._may_drop:
            self._may_drop = False
            raise _DroppedError

    def _answer(self, number: str, verb: str) -> None:
        self._answers.open(number)
        try:
            word, text = self._act(verb)
        except _DroppedError:
            word, text = "failed", "it was interrupted"
        except NotSavedError as error:
            word, text = "failed", error.cause
        except AiCliError as error:
            word, text = "failed", str(error)
        except OSError as error:
            word, text = "failed", describe(error)
        if word:
            self._answers.send(word, text, is_last=True)

    def _act(self, verb: str) -> tuple[str, str]:
        held, line, self._held, self._open = self._held, self._open, None, None
        if verb == "end":
            jobs = " ".join(pids for _, pids in take_report(self._report).get("jobs", ())).split()
            if line and (pids := [int(pid) for pid in jobs if pid.isdecimal() and _is_alive(int(pid))]):
                self._with_jobs[line] = pids
            elif line:
                line.end()
            return "done", ""
        if verb == "drop":
            self._answers.open("")
            if line:
                line.drop()
            return "", ""
        if line:  # it grew by a row, or the hook missed its end
            line.end()
        if verb == "go" and held:
            return self._begin(held)
        report = take_report(self._report)
        if verb not in ("begin", "resume") or not {"shell", "line", "cwd"} <= report.keys():
            return "failed", "the hook's report is incomplete; is the temporary folder full?"
        self._calls_made = self._calls_made + 1 if verb == "resume" else 0
        line = ProtectedLine(EnteredLine(report, self._calls_made), self._answers.say)
        if not line.is_on:
            return "off", ""
        if reason := line.why_critical():
            self._held = line
            self._answers.say(f"risk: critical - {reason}")
            return "hold", "Type yes in full to run it:"
        return self._begin(line)

    def _begin(self, line: ProtectedLine) -> tuple[str, str]:
        self._may_drop = True
        self._program = _program_of(self._shell) if line.may_replace_the_shell else b""
        try:
            self._open = line if line.begin(self._answers, f"/proc/{self._shell}/fd/0") else None
        finally:
            self._may_drop = False
        return "done" if self._open else "idle", ""

    def _end_finished_jobs(self) -> None:
        for line, pids in list(self._with_jobs.items()):
            line.beat()
            if not any(map(_is_alive, pids)):
                del self._with_jobs[line]
                with suppress(AiCliError, OSError):
                    line.end()
