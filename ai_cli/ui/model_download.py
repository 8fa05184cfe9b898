"""Offers to download a model that Ollama lacks, and shows the progress."""

import sys

from ai_cli.core.records import Backend
from ai_cli.providers import Connection
from ai_cli.ui.console import Console


def offer_to_pull(console: Console, backend: Backend, model: str) -> bool:
    """Whether the model is there now. Raises `ProviderError` where the download fails."""
    if not console.confirm(f"Ollama does not have {model}. Download it? A model takes gigabytes."):
        return False
    from rich import progress
    from rich.console import Console as Display

    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn()
    display = Display(file=sys.stderr, no_color=not console.err.colour)
    with (
        Connection(backend) as server,
        progress.Progress(*columns, console=display, redirect_stdout=False, redirect_stderr=False) as bar,
    ):
        task = bar.add_task("", total=None)
        server.pull(model, lambda done, total: bar.update(task, completed=done, total=total))
    return True
