"""The state that is kept between lines: settings, options, folder and context."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from ai_cli.config import Settings
from ai_cli.core import locations
from ai_cli.core.records import Backend, Place, Risk
from ai_cli.safety.masking import secrets_in, secrets_in_answer, secrets_of
from ai_cli.storage.context import Context

if TYPE_CHECKING:
    from ai_cli.shell.hooks import Hook
    from ai_cli.storage.failures import Failure
    from ai_cli.storage.last_run import LastRun
    from ai_cli.storage.usage import Usage
    from ai_cli.undo.store import Store


class AgentOptions(NamedTuple):
    max_risk: Risk = Risk.MEDIUM  # for `/mode auto`
    workspace: str | None = None
    network: bool = False
    max_steps: int | None = None
    record: str | None = None
    replay: str | None = None
    continues: bool = False


class Options(NamedTuple):
    """The command-line options, which apply to every line."""

    goal: Literal["run", "dry-run", "print"] = "run"
    is_bare: bool = False  # only the command is printed, so a pattern's answer needs no verdict
    literal: bool = False  # the input is shell text
    approves: Risk | None = None  # up to this, nothing is asked
    undo: bool = True
    for_own_shell: bool = False  # the user's shell will run it, and its hook will save around that
    picks: bool = False  # a person is at the terminal, and may pick among choices
    lasting: bool = False  # more lines may follow, so `cd` and `export` are carried over
    as_json: bool = False  # a program reads the result
    agent: AgentOptions = AgentOptions()

    @property
    def may_ask(self) -> bool:
        """Whether questions are allowed. `--print`, `--dry-run` and `--yes` each rule them out."""
        return self.goal == "run" and self.approves is None


class Session:
    def __init__(
        self, settings: Settings, place: Place, options: Options, hook: "Hook | None" = None
    ) -> None:
        self.id = f"{time.time_ns():x}-{os.getpid()}"
        self.shell_id = hook.id if hook else ""
        self.undo_id = self.shell_id or self.id  # to `undo`, a hooked shell is one session
        self.settings = settings
        self.place = place
        self.options = options
        self.hook = hook  # if a shell's hook has called ai-cli
        # Leaves an approved command to that shell, if only it can run it, and returns whether it did.
        self.hand_over: Callable[[str], bool] = lambda _: False
        self.is_hidden = bool(hook and hook.is_hidden)
        self.keeps_records = options.goal == "run" and settings.history_size > 0 and not self.is_hidden
        self.context = Context(self.id, lasts=self.keeps_records)
        self.talks_to_agent = False  # a line in English is a task
        self.ran: list[tuple[str, int]] = []  # each command with its status
        self.failure: Failure | None = None  # of the last of those
        self.last_run: LastRun | None = None  # the last of those with its output, if a model is set up

    def note_typed(self, text: str, question: str = "") -> None:
        """Learns the secrets of a request, or of the answer to `question`, to mask them in commands too."""
        if question:
            self.context.learn(secrets_in_answer(question, text))
        elif self.options.goal == "run":  # otherwise nothing is stored, and a prompt finds them itself
            self.context.learn(secrets_in(text))

    def note_run(self, command: str, status: int, error_text: str) -> None:
        from ai_cli.storage import failures

        self.ran.append((command, status))
        self.failure = failures.Failure(command, status, error_text, self.place.cwd) if status else None
        if self.failure and self.keeps_records:
            failures.keep(self.failure, self.secrets)
        else:
            failures.forget()

    def forget_output(self, folder: str | None) -> None:
        """Forgets the last output of this session, its shell and the folder; with no folder, all."""
        self.last_run = None
        if self.options.goal == "run" and os.path.isdir(locations.output_dir()):
            from ai_cli.storage import last_run

            last_run.forget(folder, self.shell_id)

    @property
    def has_model(self) -> bool:
        return self.settings.mode == "llm" and self.settings.backend is not None

    @property
    def secrets(self) -> tuple[str, ...]:
        """Values to mask wherever they appear: our API keys, secret variables, and secrets typed earlier."""
        return (*self.settings.keys, *secrets_of(self.place.env), *self.context.secrets)

    @cached_property
    def usage(self) -> "Usage":
        from ai_cli.storage.usage import Usage

        return Usage(lasts=self.keeps_records)

    def metered(self, backend: Backend, warn: Callable[[str], None], trace: Callable[[str], None]) -> Backend:
        """The back end, with a meter that counts its tokens for `/usage`."""

        def meter(model: str, replies: int, tokens: tuple[int, int]) -> None:
            self.usage.add(model, replies, tokens, warn)
            trace(f"{model}: {tokens[0]} tokens in, {tokens[1]} out")

        return backend._replace(meter=meter)

    def leave_vanished_folder(self) -> bool:
        """Moves up to an existing folder if the working one was removed. Returns whether it did."""
        cwd = self.place.cwd
        if os.path.isdir(cwd):
            return False
        while not os.path.isdir(cwd):
            cwd = os.path.dirname(cwd)
        self.place = self.place._replace(cwd=cwd, env={**self.place.env, "PWD": cwd})
        return True

    @property
    def store(self) -> "Store":
        from ai_cli.undo.store import Store

        settings = self.settings
        return Store(locations.backup_dir(), settings.backup_quota, settings.backup_days)
