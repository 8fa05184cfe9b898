"""The interactive prompt."""

import os
import sys
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.output import ColorDepth, create_output

from ai_cli.errors import AiCliError
from ai_cli.history import History
from ai_cli.session import Session
from ai_cli.ui.builtins import describe_mode
from ai_cli.ui.completion import LineCompleter
from ai_cli.ui.console import Console
from ai_cli.ui.lines import Lines
from ai_cli.ui.screen import Span, visible
from ai_cli.ui.warming import Warmer
from ai_cli.version import VERSION


def run_prompt(console: Console, session: Session) -> int:
    depth = None if console.err.colour else ColorDepth.MONOCHROME
    reader = PromptSession[str](
        history=InMemoryHistory(_earlier_lines(console, session)),
        auto_suggest=AutoSuggestFromHistory(),
        completer=LineCompleter(session),
        complete_while_typing=False,
        complete_in_thread=True,
        reserve_space_for_menu=4,
        enable_suspend=True,
        color_depth=depth,
        output=create_output(sys.stderr),
    )
    console.asker = _PromptAsker(PromptSession(color_depth=depth, output=reader.output, input=reader.input))
    lines = Lines(console, session)
    _greet(console, session)
    warmer = Warmer(session)
    while not lines.has_left:
        warmer.keep_up()
        try:
            lines.take(reader.prompt(_prompt_for(session)))
        except KeyboardInterrupt:
            continue
        except EOFError:
            break
    return 0


class _PromptAsker:
    """Shares the prompt's input, so that keys typed ahead reach the question they were meant for."""

    def __init__(self, reader: PromptSession[str]) -> None:
        self._reader = reader

    def ask(self, question: str) -> str | None:
        reply = self.edit(question, "")
        return reply and reply.strip()

    def edit(self, label: str, text: str) -> str | None:
        with suppress(KeyboardInterrupt, EOFError):
            return self._reader.prompt(visible(label), default=text)
        return None


def _greet(console: Console, session: Session) -> None:
    console.err.line(Span(f"ai-cli {VERSION}", "bold"), f", mode {describe_mode(session)}")
    console.err.line(Span("Say what you want in English. `help` lists the rest; Ctrl-D leaves.", "dim"))
    if session.options.goal != "run":
        console.err.line(Span(f"--{session.options.goal} is on: nothing will be run.", "yellow"))


def _prompt_for(session: Session) -> FormattedText:
    folder = visible(os.path.basename(session.place.cwd) or os.sep)
    return FormattedText([("ansicyan", folder), ("bold", " ai-cli> ")])


def _earlier_lines(console: Console, session: Session) -> list[str]:
    try:
        return [item.line for item in History(session.settings["HISTORY_SIZE"], console.notice).items()]
    except AiCliError as error:
        console.notice(str(error))
        return []
