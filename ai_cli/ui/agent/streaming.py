"""Shows a model's reply as it streams in: as Markdown on a terminal, otherwise as plain text."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ai_cli.providers.messages import OnText
from ai_cli.ui.console import Console
from ai_cli.ui.screen import Screen, visible


@contextmanager
def showing_reply(console: Console, who: str, shows_words: bool) -> Iterator[OnText]:
    with ExitStack() as waiting, ExitStack() as speaking:
        waiting.enter_context(console.working(f"Asking {who}"))
        show: OnText | None = None

        def on_text(text: str) -> None:
            nonlocal show
            if shows_words and not show and text.strip():
                waiting.close()
                show = speaking.enter_context(
                    _as_markdown(console) if console.out.is_live else _as_lines(console.out)
                )
            if show:
                show(text)

        yield on_text


@contextmanager
def _as_lines(screen: Screen) -> Iterator[OnText]:
    unfinished = ""

    def show(text: str) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + text).split("\n")
        for line in lines:
            screen.line(_safe(line))

    try:
        yield show
    finally:
        if unfinished:
            screen.line(_safe(unfinished))


@contextmanager
def _as_markdown(console: Console) -> Iterator[OnText]:
    """A finished block is printed for good, so only the last one is ever drawn again."""
    from markdown_it import MarkdownIt
    from rich.console import Console as RichConsole
    from rich.live import Live
    from rich.markdown import Markdown

    theme = console.out.theme
    terminal = RichConsole(file=sys.stderr if console.as_json else sys.stdout, no_color=theme == "plain")
    # Rich's own parser leaves out whatever looks like HTML, and `List<int>` does.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    unfinished = ""

    def rendered(text: str) -> Markdown:
        colours = "ansi_light" if theme == "light" else "ansi_dark"
        markdown = Markdown(_safe(text), code_theme=colours, hyperlinks=False)
        markdown.parsed = parser.parse(markdown.markup)
        return markdown

    def show(text: str) -> None:
        nonlocal unfinished
        finished, unfinished = _split_off_blocks(unfinished + text)
        if finished.strip():
            terminal.print(rendered(finished))
            terminal.print()

    live = Live(
        console=terminal,
        get_renderable=lambda: rendered(unfinished),
        refresh_per_second=10,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    try:
        with live:
            yield show
    finally:
        if unfinished.strip():
            terminal.print(rendered(unfinished))


def _split_off_blocks(text: str) -> tuple[str, str]:
    """At the last empty line that is outside a fence and before a line that isn't indented."""
    end = len(text)
    while (end := text.rfind("\n\n", 0, end)) > 0:
        if text[end + 2 : end + 3].strip() and not text.count("```", 0, end) % 2:
            return text[:end], text[end + 2 :]
    return "", text


def _safe(text: str) -> str:
    return "\n".join(visible(line.rstrip("\r").expandtabs(4)) for line in text.split("\n"))
