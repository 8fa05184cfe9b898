"""The two output streams, the terminal to ask on, and the log."""

import io
import os
import sys
import time
from contextlib import AbstractContextManager, suppress

from ai_cli.core import locations
from ai_cli.core.errors import describe
from ai_cli.core.portable import IS_WINDOWS
from ai_cli.safety.masking import mask
from ai_cli.ui.screen import Screen, Span, visible
from ai_cli.ui.terminal_input import Asker


class Console:
    """Writes results to `out`, and all other messages to `err`."""

    def __init__(self, asker: Asker | None) -> None:
        self.asker = asker
        self.as_json = self.verbose = self.logs = self.has_mentioned_models = False
        self.secrets: list[str] = []  # of the line in hand, for the log: a message may quote one alone
        for stream in (sys.stdout, sys.stderr):
            # A pipe there gets the system's code page, which lacks most of the letters in names.
            if IS_WINDOWS and isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        self.err = Screen(sys.stderr)
        self.data = Screen(sys.stdout)

    @property
    def out(self) -> Screen:
        return self.err if self.as_json else self.data

    def set_colour(self, colour: bool) -> None:
        self.err.colour = self.data.colour = colour

    def set_theme(self, name: str) -> None:
        self.err.chosen_theme = self.data.chosen_theme = name

    def notice(self, text: str) -> None:
        for line in text.split("\n"):
            self.err.wrapped(Span("ai-cli:", "dim"), f" {line}", hanging=2)
        self._log(text)

    def trace(self, text: str) -> None:
        if self.verbose:
            self.err.line(Span(text, "dim"))
        self._log(text)

    def working(self, what: str) -> AbstractContextManager[object]:
        return self.err.working(what)

    def ask(self, question: str) -> str | None:
        return self.asker.ask(question) if self.asker else None

    def confirm(self, question: str) -> bool:
        return (self.ask(f"{question} [y/N] ") or "").lower() in ("y", "yes")

    def report_closed_pipe(self) -> None:
        null = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null, 1)  # or Python complains as it flushes at exit
        with suppress(BrokenPipeError):
            self.notice("stopped, because the pipe for its output was closed")
        os.dup2(null, 2)

    def _log(self, text: str) -> None:
        if not self.logs:
            return
        try:
            path = os.path.join(locations.make_private(locations.data_dir()), "debug.log")
            descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with open(descriptor, "w", encoding="utf-8") as log:
                log.write(f"{time.strftime('%F %T')} [{os.getpid()}] {visible(mask(text, self.secrets))}\n")
        except OSError as error:
            self.logs = False
            self.notice(f"no debug log is kept: {describe(error)}")
