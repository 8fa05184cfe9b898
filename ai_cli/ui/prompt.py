"""The interactive prompt."""

import os
import sys
from collections.abc import Callable, Container
from contextlib import suppress
from threading import Lock

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth, create_output
from prompt_toolkit.styles import DynamicStyle, Style

from ai_cli.core.errors import AiCliError
from ai_cli.core.version import VERSION
from ai_cli.pipeline.session import Session
from ai_cli.storage.history import History
from ai_cli.ui.builtins import describe_mode
from ai_cli.ui.completion import LineCompleter
from ai_cli.ui.console import Console
from ai_cli.ui.dispatcher import Dispatcher
from ai_cli.ui.fix_command import offer_fix
from ai_cli.ui.highlighting import highlighted
from ai_cli.ui.preloading import Preloader
from ai_cli.ui.screen import Screen, Span, fitted, visible
from ai_cli.ui.terminal_input import LineAsker, drop_read_ahead, folded_question, read_reply
from ai_cli.ui.themes import painted
from ai_cli.ui.toolbar import Toolbar

# How long a busy thread may keep a key waiting, each time it needs the interpreter. Python's is 5 ms.
_SWITCH_SECONDS = 0.0005
_COLOURED = {"bottom-toolbar": "noreverse"}
_PLAIN = _COLOURED | {"auto-suggestion": "italic", "completion-menu.completion.current": "reverse"}
_STYLES = {False: Style.from_dict(_COLOURED), True: Style.from_dict(_PLAIN)}


def run_prompt(console: Console, session: Session, with_agent: bool = False) -> int:
    sys.setswitchinterval(_SWITCH_SECONDS)
    screen, mapper_lock = console.err, Lock()
    history = InMemoryHistory(_earlier_lines(console, session))
    reader = PromptSession[str](
        history=history,
        auto_suggest=AutoSuggestFromHistory(),
        completer=LineCompleter(session, mapper_lock, history.get_strings),
        complete_while_typing=False,
        complete_in_thread=True,
        reserve_space_for_menu=4,
        enable_suspend=True,
        lexer=_CommandLexer(screen, "" if session.options.literal else "!"),
        style=DynamicStyle(lambda: _STYLES[screen.theme == "plain"]),
        output=create_output(sys.stderr),
    )
    toolbar = Toolbar(session, screen, mapper_lock, reader.app.invalidate)
    reader.bottom_toolbar = lambda: toolbar.text(reader.output.get_size().columns)
    # A task goes to the agent, so no offline command is shown for it.
    reader.default_buffer.on_text_changed += lambda typed: toolbar.follow(
        "" if session.talks_to_agent else typed.text
    )
    console.asker = _PromptAsker(PromptSession(output=reader.output, input=reader.input), screen)
    lines = Dispatcher(console, session)
    if not with_agent:
        _greet(console, session)
    elif status := lines.handle_builtin("agent", ""):
        return status
    preloader = Preloader(session)
    while not lines.has_left:
        preloader.preload()
        reader.color_depth = ColorDepth.MONOCHROME if screen.theme == "plain" else None
        try:
            line = reader.prompt(lambda: _prompt_for(session, screen, reader.output.get_size().columns))
            toolbar.stop()
            runs = len(session.ran)
            with mapper_lock:
                lines.handle(line)
                if len(session.ran) > runs:
                    offer_fix(console, session, "fix")
        except KeyboardInterrupt:
            toolbar.stop()
        except EOFError:
            break
    return 0


class _CommandLexer(Lexer):
    """Highlights a line that begins with `mark`."""

    def __init__(self, screen: Screen, mark: str) -> None:
        self._screen = screen
        self._mark = mark

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        if not document.text.startswith(self._mark):
            return lambda number: [("", document.lines[number])]
        lines = highlighted(document.text[len(self._mark) :])
        lines[0].insert(0, (self._mark, "operator"))
        return lambda number: [(self._style(style), text) for text, style in lines[number]]

    def _style(self, name: str) -> str:
        return to_formatted_text(ANSI(painted(" ", name, self._screen.theme)))[0][0]


class _PromptAsker(LineAsker):
    """Asks with the prompt's own line editor."""

    def __init__(self, reader: PromptSession[str], screen: Screen) -> None:
        self._reader = reader
        self._lexer = _CommandLexer(screen, "")

    def ask(self, question: str) -> str | None:
        reply = self._prompt(folded_question(question, sys.stdin.fileno()), "", None)
        return reply and reply.strip()

    def ask_key(self, question: str, keys: Container[str]) -> str | None:
        drop_read_ahead(self._reader)
        return super().ask_key(question, keys)

    def edit(self, label: str, text: str) -> str | None:
        return self._prompt(visible(label), text, self._lexer)

    def _prompt(self, label: str, text: str, lexer: Lexer | None) -> str | None:
        self._reader.lexer = lexer
        with suppress(KeyboardInterrupt, EOFError):
            return read_reply(self._reader, label, text)
        return None


def _greet(console: Console, session: Session) -> None:
    console.err.wrapped(Span(f"ai-cli {VERSION}", "bold"), f", mode {describe_mode(session)}")
    console.err.wrapped(Span("Say what you want in English. `help` lists the rest; Ctrl-D leaves.", "dim"))
    if session.options.goal != "run":
        console.err.line(Span(f"--{session.options.goal} is on: nothing will be run.", "yellow"))


def _prompt_for(session: Session, screen: Screen, columns: int) -> ANSI:
    folder = visible(os.path.basename(session.place.cwd) or os.sep)
    pieces = [
        *fitted([(folder, "cyan")], columns // 3),
        (" agent> " if session.talks_to_agent else " ai-cli> ", "bold"),
    ]
    return ANSI("".join(painted(text, style, screen.theme) for text, style in pieces))


def _earlier_lines(console: Console, session: Session) -> list[str]:
    try:
        return [item.line for item in History(session.settings.history_size, console.notice).items()]
    except AiCliError as error:
        console.notice(str(error))
        return []
