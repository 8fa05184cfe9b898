"""Sends each input line to a built-in's handler or to the pipeline."""

import os
from collections.abc import Callable, Iterator

from ai_cli.core import locations
from ai_cli.core.errors import FAILED, INTERRUPTED, AiCliError, LimitError, describe
from ai_cli.core.records import Intent
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.runner import Pipeline
from ai_cli.pipeline.session import Session
from ai_cli.safety.masking import secrets_in
from ai_cli.translation import intent as intents
from ai_cli.ui.console import Console
from ai_cli.ui.frontend import TerminalFrontEnd
from ai_cli.undo.expiry import expire

BATCH_LINE_LIMIT = 1 << 20


class Dispatcher:
    def __init__(self, console: Console, session: Session, owns_input: bool = False) -> None:
        self.has_left = False
        self._console = console
        self._session = session
        self._owns_input = owns_input
        self._front = TerminalFrontEnd(console, session, owns_input)
        self._pipeline = Pipeline(session, self._front)

    def handle(self, line: str) -> int:
        """Handles one line and returns its exit status."""
        if not line.strip():
            return 0
        return self._conclude(line.strip(), lambda: self._dispatch(line.strip()))

    def handle_builtin(self, name: str, text: str) -> int:
        return self._conclude(f"{name} {text}".strip(), lambda: self._run_builtin(name, text))

    def handle_batch(self) -> int:
        """Handles each line of stdin. Returns the first failing status, or 0 under `--print`."""
        first_failure = 0
        for line in _input_lines():
            status = (
                self.handle(line) if len(line) <= BATCH_LINE_LIMIT else self._conclude(line[:80], _too_long)
            )
            first_failure = first_failure or status
            if self.has_left or status == INTERRUPTED:
                break
        return 0 if self._session.options.goal == "print" else first_failure

    def _conclude(self, request: str, handle: Callable[[], Outcome]) -> int:
        cwd = self._session.place.cwd
        if self._console.logs:
            self._console.secrets = [*secrets_in(request), *self._session.settings.keys]
        try:
            expire(locations.backup_dir(), self._session.settings.backup_days)
            outcome = handle()
        except AiCliError as error:
            outcome = Outcome(request, error.status, error=str(error))
        except BrokenPipeError:
            raise
        except OSError as error:
            outcome = Outcome(request, FAILED, error=describe(error))
        self._front.conclude(outcome._replace(request=request), cwd)
        return outcome.status

    def _dispatch(self, line: str) -> Outcome:
        if query := self._as_query(line):
            return self._pipeline.handle(Intent("shell", query))
        intent = self._read_as_shell_text(line) if self._session.options.literal else intents.parse(line)
        if intent.kind == "empty":
            return Outcome(line)
        if intent.kind == "request" and self._session.talks_to_agent:
            return self._run_builtin("agent", line)
        if intent.kind == "request" and line.lower() == "doctor":
            return self._run_builtin("doctor", "")
        if intent.kind == "request" and line.lower().split()[0] == "fix":
            from ai_cli.ui.fix_command import as_fix

            if (command := as_fix(line)) is not None:
                return self._run_builtin("fix", command)
        if intent.kind == "request" and line.lower().split()[0] == "explain":
            from ai_cli.ui.arguments import as_explain

            if command := as_explain(line):
                return self._run_builtin("explain", command)
        if intent.kind != "builtin":
            return self._pipeline.handle(intent)
        from ai_cli.ui.builtins import BUILTINS

        if intent.text not in BUILTINS and os.path.exists(line.split()[0]):  # "/tmp is how big?"
            return self._pipeline.handle(Intent("request", line))
        return self._run_builtin(intent.text, intents.argument_text(line, intent))

    def _as_query(self, line: str) -> str:
        """A query among requests is proposed as a command, so it gets a verdict, a preview and undo."""
        session = self._session
        if "query " not in line[:20] or session.options.literal or session.talks_to_agent:
            return ""
        from ai_cli.translation.intent.queries import as_command

        return as_command(line, session.place)

    def _read_as_shell_text(self, line: str) -> Intent:
        """Reads a line under `--command`. In a session, built-ins such as `undo` and `exit` still work."""
        options = self._session.options
        if options.lasting and options.goal == "run" and len(line) <= intents.MAX_REQUEST_LENGTH:
            intent = intents.parse(line)
            is_ours = line.startswith("/") or intent.text in ("undo", "redo") or line == "exit"
            if intent.kind == "builtin" and is_ours:
                return intent
        return Intent("shell", line)

    def _run_builtin(self, name: str, text: str) -> Outcome:
        from ai_cli.ui import builtins

        try:
            return builtins.run(name, builtins.Call(self._console, self._session, text, self._owns_input))
        except builtins.Leave:
            self.has_left = True
            return Outcome("")


def _input_lines() -> Iterator[str]:
    """Yields the lines of stdin. One past the limit is cut off."""
    with open(0, encoding="utf-8-sig", errors="surrogateescape", closefd=False) as file:
        while line := file.readline(BATCH_LINE_LIMIT + 1):
            if line.startswith(("\udcff\udcfe", "\udcfe\udcff")):
                raise AiCliError("the input is UTF-16; save it as UTF-8")
            rest = line
            while rest and not rest.endswith("\n"):
                rest = file.readline(BATCH_LINE_LIMIT)
            yield os.fsdecode(line.encode(errors="surrogateescape"))  # as an argument's bytes are read


def _too_long() -> Outcome:
    raise LimitError(f"a line has more than {BATCH_LINE_LIMIT:,} characters")
