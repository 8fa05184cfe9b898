"""`--clear-history` and `--import-history`."""

from ai_cli.core.errors import UsageError
from ai_cli.core.formatting import counted
from ai_cli.pipeline.session import Session
from ai_cli.storage.history import History
from ai_cli.ui.console import Console


def change_history(console: Console, session: Session, clear: bool, source: str | None) -> int:
    if session.options.goal != "run":
        raise UsageError(f"--{session.options.goal} changes nothing, so it can't go with that option")
    history = History(session.settings.history_size, console.notice)
    if clear:
        history.clear()
        session.context.clear(None, console.notice)
        session.forget_output(None)
        console.err.line("The history is cleared.")
    if source:
        found, kept = history.import_text(source)
        short = f" of {found:,}; HISTORY_SIZE leaves no room for the rest" if kept < found else ""
        console.err.line(f"Imported {counted(kept, 'command')}{short}.")
    return 0
