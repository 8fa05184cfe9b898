"""Loads the SDK and a local model while the user is still typing."""

import threading
from contextlib import suppress

from ai_cli.core.errors import AiCliError
from ai_cli.core.records import Backend
from ai_cli.pipeline.session import Session


class Preloader:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._warmed: Backend | None = None

    def preload(self) -> None:
        """Starts loading in the background, once for each choice of model."""
        settings = self._session.settings
        if settings.mode == "llm" and settings.backend not in (None, self._warmed):
            self._warmed = settings.backend
            threading.Thread(target=_warm, args=(self._warmed,), daemon=True).start()


def _warm(backend: Backend) -> None:
    from ai_cli.providers import warm

    with suppress(AiCliError):  # the first request will meet the same fault, and tell of it
        warm(backend)
