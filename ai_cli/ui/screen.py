"""Writes styled text to a stream, with control characters escaped."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple, TextIO

from ai_cli.core.formatting import ARROW
from ai_cli.core.records import Shell
from ai_cli.ui.themes import painted

if TYPE_CHECKING:
    from threading import Event

_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_CUT = "..."
_USUAL_COLUMNS = 80
_SPINNER_DELAY_SECONDS = 0.4
_PROGRESS_SECONDS = 0.2
_VT_PROCESSING = 0x1 | 0x4  # with the processed output that it needs


class Span(NamedTuple):
    text: str
    style: str = ""


def visible(text: str) -> str:
    """Escapes control and bidirectional characters, and the bytes of a name that isn't UTF-8."""
    return text if text.isprintable() else "".join(map(_visible, text))


def from_visible(text: str) -> str:
    """The name that is shown as this text."""
    import re

    def character(escape: re.Match[str]) -> str:
        if not escape[1]:
            return next(plain for plain, escaped in _ESCAPES.items() if escaped == escape[0])
        code = int(escape[1][1:], 16)
        return chr(code + 0xDC00 if escape[1][0] == "x" and code >= 0x80 else code)

    return re.sub(r"\\(?:[nrt]|(x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4}))", character, text)


def _visible(character: str) -> str:
    code = ord(character)
    if character.isprintable():
        return character
    if code < 0x80 or 0xDC80 <= code <= 0xDCFF:
        return _ESCAPES.get(character, f"\\x{code & 0xFF:02x}")
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def width_of(text: str) -> int:
    """The columns that printable text takes."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(each) else 1 + (east_asian_width(each) in "WF") for each in text)


def columns_of(terminal: int) -> int:
    try:
        return os.get_terminal_size(terminal).columns or _USUAL_COLUMNS
    except OSError:
        return _USUAL_COLUMNS


def fitted(pieces: Iterable[tuple[str, str]], columns: int) -> list[Span]:
    """Cuts styled text to `columns`, ending in dots so that a part isn't taken for all of it."""
    spans = list(map(Span._make, pieces))
    text = "".join(span.text for span in spans)
    if width_of(text) <= columns:
        return spans
    length = sum(
        1 for _ in takewhile(lambda width: width <= columns - len(_CUT), accumulate(map(width_of, text)))
    )
    return [*_between(spans, 0, length), Span(_CUT, "dim")]


def folded(text: str, columns: int, hanging: int) -> list[str]:
    """The text's lines, of which all but the first are indented by `hanging`."""
    starts = _line_starts(text, columns, hanging)
    lines = [text[start:end].rstrip(" ") for start, end in pairwise(starts)]
    return [" " * hanging * bool(number) + line for number, line in enumerate((*lines, text[starts[-1] :]))]


def _line_starts(text: str, columns: int, hanging: int) -> list[int]:
    """Where each line begins. A word is never broken, nor is a command in backticks."""
    starts = [0]
    if width_of(text) > columns:
        import re

        for word in re.finditer(r"(?:`[^`]*`|[^ ])+", text):
            indent = hanging if starts[-1] else 0
            if word.start() > hanging and indent + width_of(text[starts[-1] : word.end()]) > columns:
                starts.append(word.start())
    return starts


def _takes_escapes(terminal: TextIO) -> bool:
    """Windows' console must be told to. There, `NUL` passes for a terminal too."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(terminal.fileno())), ctypes.c_uint32()
        kernel = ctypes.windll.kernel32
        is_console = kernel.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(is_console and kernel.SetConsoleMode(handle, mode.value | _VT_PROCESSING))
    return True


class Screen:
    """An output stream. Lines are fitted to a terminal only, and never framed, so that they can be copied."""

    def __init__(self, stream: TextIO, colour: bool = True) -> None:
        self._stream = stream
        self.is_live = stream.isatty() and os.environ.get("TERM") != "dumb" and _takes_escapes(stream)
        self.colour = colour
        self.chosen_theme = "dark"

    @property
    def theme(self) -> str:
        return self.chosen_theme if self.colour and self.is_live else "plain"

    @property
    def columns(self) -> int:
        """0 where it is no terminal."""
        return columns_of(self._stream.fileno()) if self.is_live else 0

    @property
    def arrow(self) -> str:
        import locale

        # Python writes UTF-8 in the C locale too, which the terminal then may not read.
        encodings = [self._stream.encoding or "utf-8", *[locale.getencoding()] * (sys.platform != "win32")]
        return ARROW if all(ARROW.encode(encoding, "ignore") for encoding in encodings) else "->"

    def line(self, *parts: str | Span) -> None:
        self._write(self._spans(parts))

    def wrapped(self, *parts: str | Span, hanging: int = 4) -> None:
        """Writes prose, broken between words. Its further lines are indented by `hanging`."""
        spans = self._spans(parts)
        text = "".join(span.text for span in spans)
        starts = _line_starts(text, self.columns, hanging) if self.is_live else [0]
        for start, following in zip(starts, (*starts[1:], None), strict=True):
            end = len(text[:following].rstrip(" "))
            self._write([Span(" " * hanging * bool(start)), *_between(spans, start, end)])

    def clipped(self, *parts: str | Span) -> None:
        """Writes one line, cut short if the terminal is too narrow."""
        spans = self._spans(parts)
        self._write(fitted(spans, self.columns) if self.is_live else spans)

    def line_with_tabs(self, text: str) -> None:
        self._stream.write("\t".join(map(self.writable, text.split("\t"))) + "\n")

    def writable(self, text: str) -> str:
        """As `visible`, and with escapes for what the locale has no character for."""
        encoding = self._stream.encoding or "utf-8"
        return visible(text).encode(encoding, "backslashreplace").decode(encoding)

    def lines(self, text: str, style: str = "", indent: str = "") -> None:
        for line in text.split("\n"):
            self.line(indent, Span(line, style))

    def command(self, command: str, shell: Shell, label: str = "") -> None:
        """On a terminal, a long one is broken so that it still pastes as the same command."""
        room, is_broken = self.columns - len(label), False
        if self.is_live and len(command) > room and self.writable(command) == command:
            from ai_cli.shell.dialects import dialect_of
            from ai_cli.shell.line_breaks import broken

            command, is_broken = broken(command, dialect_of(shell), room - 1), True
        lines = [[(line, "")] for line in command.split("\n")]
        if self.theme != "plain":
            from ai_cli.ui.highlighting import highlighted

            lines = highlighted(command)
        for number, (text, pieces) in enumerate(zip(command.split("\n"), lines, strict=True)):
            # Only a line that is indented already can be indented further without changing a word.
            start = " " * len(label) * (is_broken and text.startswith("  ")) if number else label
            self.line(start, *map(Span._make, pieces))

    def verbatim(self, text: str) -> None:
        """Writes the exact bytes for a program to read. On a terminal, control characters are escaped."""
        if self._stream.isatty():
            self.lines(text)
        else:
            self._stream.buffer.write(os.fsencode(text) + b"\n")
            self._stream.flush()

    @contextmanager
    def working(self, what: str, progress: Callable[[], float | None] | None = None) -> Iterator[None]:
        """Shows a spinner if the block takes long enough to notice, and the share that is done if known."""
        if not self.is_live:
            yield
            return
        from threading import Event, Thread

        done = Event()
        spinner = Thread(target=self._spin, args=(what, done, progress), daemon=True)
        spinner.start()
        try:
            yield
        finally:
            done.set()
            spinner.join()

    def _spin(self, what: str, done: "Event", progress: Callable[[], float | None] | None) -> None:
        if done.wait(_SPINNER_DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        console = Console(file=self._stream, no_color=self.theme == "plain")
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
        with Progress(
            *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
        ) as shown:
            task = shown.add_task(what)
            while not done.wait(_PROGRESS_SECONDS if progress else None):
                share = progress() if progress else None
                shown.update(task, description=what if share is None else f"{what} {share:4.0%}")

    def _spans(self, parts: Iterable[str | Span]) -> list[Span]:
        spans = (Span(part) if isinstance(part, str) else part for part in parts)
        return [Span(self.writable(text), style) for text, style in spans]

    def _write(self, spans: Iterable[Span]) -> None:
        self._stream.write("".join(painted(text, style, self.theme) for text, style in spans if text) + "\n")
        self._stream.flush()


def _between(spans: list[Span], start: int, end: int) -> Iterator[Span]:
    for text, style in spans:
        yield Span(text[max(0, start) : max(0, end)], style)
        start, end = start - len(text), end - len(text)
