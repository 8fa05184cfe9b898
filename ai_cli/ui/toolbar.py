"""The bar under the prompt: the mode and the back end, and the offline command for the line as it stands."""

from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock, Thread

from prompt_toolkit.formatted_text import ANSI

from ai_cli.core.errors import AiCliError
from ai_cli.pipeline.session import Session
from ai_cli.translation import intent as intents
from ai_cli.translation.mapper.completion import so_far
from ai_cli.ui.highlighting import highlighted
from ai_cli.ui.screen import Screen, fitted, visible, width_of
from ai_cli.ui.themes import painted

_PAUSE_SECONDS = 0.03  # within a burst of keys, nothing is translated
_ARROW = " -> "


class Toolbar:
    """Translates in a thread, and only the newest line. A command is never shown beside another line."""

    def __init__(
        self, session: Session, screen: Screen, mapper_lock: Lock, redraw: Callable[[], None]
    ) -> None:
        self._session = session
        self._screen = screen
        self._mapper_lock = mapper_lock
        self._redraw = redraw
        self._line = ""
        self._answered = "", ""  # a line, and its command
        self._has_changed = Event()
        Thread(target=self._keep_translating, daemon=True).start()

    def follow(self, line: str) -> None:
        self._line = line.strip()
        self._has_changed.set()

    def stop(self) -> None:
        """Forgets the current line and its translation, since the next line may be in another folder."""
        self._line, self._answered = "", ("", "")

    def text(self, columns: int) -> ANSI:
        line, command = self._answered
        pieces = [(self._mode(), "dim")]
        if command and line == self._line:
            has_room = width_of(pieces[0][0] + _ARROW + command) < columns or columns >= 80
            pieces = [*pieces, (_ARROW, "dim")] if has_room else [(_ARROW.lstrip(), "dim")]
            pieces += highlighted(visible(command))[0]
        theme = self._screen.theme
        return ANSI("".join(painted(text, style, theme) for text, style in fitted(pieces, columns - 1)))

    def _mode(self) -> str:
        settings = self._session.settings
        if settings.mode == "fallback" and not self._session.talks_to_agent:
            return "[fallback: offline]"
        names = filter(None, settings.backend[:2] if settings.backend else ["no model"])
        return visible(f"[{'agent' if self._session.talks_to_agent else 'llm'}: {' '.join(names)}]")

    def _keep_translating(self) -> None:
        while self._has_changed.wait():
            self._has_changed.clear()
            if self._has_changed.wait(_PAUSE_SECONDS):
                continue
            with self._mapper_lock:
                line = self._line
                self._answered = line, self._command_for(line)
            self._redraw()

    def _command_for(self, line: str) -> str:
        with suppress(AiCliError, OSError):  # told when the line is sent
            is_translated = not (self._session.options.literal or self._session.talks_to_agent)
            if is_translated and intents.parse(line).kind == "request":
                proposal = so_far(line, self._session.place)
                return proposal.command if proposal else ""
        return ""
