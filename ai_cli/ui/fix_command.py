"""The `fix` built-in, and the hint that is shown after a command fails."""

import shlex
from contextlib import suppress

from ai_cli.core.errors import NoCommandError
from ai_cli.core.records import Intent
from ai_cli.pipeline.frontend import Outcome
from ai_cli.pipeline.runner import Pipeline
from ai_cli.pipeline.session import Session
from ai_cli.safety.masking import mask
from ai_cli.storage import failures
from ai_cli.storage.failures import Failure
from ai_cli.ui.arguments import as_subcommand
from ai_cli.ui.console import Console
from ai_cli.ui.frontend import TerminalFrontEnd
from ai_cli.ui.screen import Span

_BY_A_SIGNAL = range(129, 160)


def as_fix(line: str) -> str | None:
    """The command in `fix 'gti status'`, "" for a bare `fix`, or `None` for any other line."""
    with suppress(ValueError):
        match as_subcommand(shlex.split(line)):
            case "fix", command:
                return command
    return None


def fix(console: Console, session: Session, command: str, owns_input: bool = False) -> Outcome:
    session.leave_vanished_folder()
    last = _last(session)
    if not (command or last):
        hint = "" if session.hook else "; with the hook (`ai-cli init`), fix knows your shell's too"
        raise NoCommandError(f"no failed command is known here; name one, as in fix 'gti status'{hint}")
    failure = last if last and command in ("", last.command) else Failure(command)
    if not command:
        ending = f" (status {failure.status})" if failure.status is not None else ""
        console.err.line(Span(f"Fixing: {failure.command}{ending}", "dim"))
    pipeline = Pipeline(session, TerminalFrontEnd(console, session, owns_input))
    return pipeline.handle(Intent("request", f"/fix {failure.command}"), failure)


def offer_fix(console: Console, session: Session, how: str) -> None:
    """Prints a hint about `fix`. It asks nothing, since a non-zero status is often normal (grep, diff)."""
    from ai_cli.translation.fixes import repair

    failure = session.failure
    if not failure or failure.status in _BY_A_SIGNAL:
        return
    ended = Span(f"It ended with status {failure.status}. ", "dim")
    if fixed := repair(failure, session.place):
        console.err.line(ended, Span(f"`{how}` offers: ", "dim"), Span(fixed.command, "cyan"))
    elif session.settings.mode == "llm" and (backend := session.settings.backend):
        sent = ", and sends it the error text" if failure.error_text else ""
        console.err.line(ended, Span(f"`{how}` asks {backend.name} for a repair{sent}.", "dim"))


def _last(session: Session) -> Failure | None:
    """This session's, or else the calling shell's, or else the last that ai-cli ran in this folder."""
    if session.ran:
        return session.failure
    hook, kept = session.hook, failures.kept(session.place.cwd)
    if not (hook and hook.last_command.strip()):
        return kept
    last = Failure(hook.last_command.strip(), hook.last_status)
    is_same = kept and (kept.command, kept.status) == (mask(last.command, session.secrets), last.status)
    return last._replace(error_text=kept.error_text) if kept and is_same else last
