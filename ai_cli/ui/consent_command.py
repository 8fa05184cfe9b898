"""The `/consent` built-in: lists and forgets the kept answers on sending content to a hosted model."""

import os
from typing import TYPE_CHECKING

from ai_cli.core.errors import AiCliError, UsageError
from ai_cli.core.paths import with_tilde
from ai_cli.core.spelling import real_path
from ai_cli.pipeline.frontend import Outcome
from ai_cli.storage import consents

if TYPE_CHECKING:
    from ai_cli.ui.builtins import Call


def consent(call: "Call") -> Outcome | None:
    action, _, where = call.text.partition(" ")
    if action.lower() == "forget":
        _forget(call, where.strip())
        return None
    if action:
        raise UsageError("usage: /consent [forget [FOLDER|all]]")
    kept, screen = consents.read(), call.console.out
    for folder, servers in kept.always.items():
        screen.line(f"{with_tilde(folder)}: always, to {', '.join(servers)}")
    for folder in kept.never:
        screen.line(f"{with_tilde(folder)}: never, nor from any folder in it")
    if not (kept.always or kept.never):
        screen.line("No answer is kept.")
    if (setting := call.session.settings.send_content) != "ask":
        screen.line(f"AI_CLI_SEND_CONTENT is {setting}.")
    return Outcome("", details=(("consent", kept._asdict()),))


def _forget(call: "Call", where: str) -> None:
    if call.session.options.goal != "run":
        raise UsageError("no answer is forgotten under --print or --dry-run")
    folder = real_path(os.path.join(call.session.place.cwd, os.path.expanduser(where)))
    name = "any folder" if where == "all" else with_tilde(folder)
    if not consents.forget(None if where == "all" else folder):
        raise AiCliError(f"no answer is kept for {name}; /consent lists those that are")
    call.console.err.line(f"No answer is kept for {name} any more.")
