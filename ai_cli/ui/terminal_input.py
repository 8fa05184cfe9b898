"""Reads answers from the terminal, never from a pipe. Keys typed before a question are discarded."""

import os
import sys
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Protocol

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.ui.screen import columns_of, folded, visible

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import Completer

KEYS, DISPLAY = ("CONIN$", "CONOUT$") if IS_WINDOWS else ("/dev/tty", "/dev/tty")
_QUIET_SECONDS = 0.05  # longer than the gaps within a paste, or between the repeats of a held key
_LONGEST_PASTE_SECONDS = 10
_ENTER_SECONDS = 0.4  # an Enter that follows a key out of habit must not answer the next question
_BACKING_OUT = ("", "n", "no", "q", "\x1b", "\x03", "\x04")  # the first is Enter


class Asker(Protocol):
    def ask(self, question: str) -> str | None:
        """Returns the answer, or `None` after Ctrl-C or at the end of input."""

    def ask_key(self, question: str, keys: Container[str]) -> str | None:
        """Waits for one of these keys. Returns `None` after Enter, Esc, n, q, Ctrl-C or Ctrl-D."""

    def edit(self, label: str, text: str) -> str | None: ...

    def ask_value(self, label: str, completer: "Completer") -> str | None: ...


def terminal_asker() -> "LineAsker | None":
    with suppress(OSError):
        os.close(os.open(KEYS, os.O_RDWR))
        return LineAsker()
    return None


def folded_question(question: str, terminal: int) -> str:
    """Escaped, and broken between words so that a short answer fits on its last line."""
    return "\n".join(folded(visible(question), columns_of(terminal) - len("yes"), hanging=2))


class LineAsker:
    """Leaves editing to the terminal's driver, so that a one-shot call needs no library to ask."""

    def ask(self, question: str) -> str | None:
        with open(KEYS, "rb", buffering=0) as keys, open(DISPLAY, "wb", buffering=0) as display:
            try:
                drop_pending_input()
                display.write(os.fsencode(folded_question(question, display.fileno())))
                line = keys.readline()
            except (KeyboardInterrupt, EOFError):
                line = b""
            if line.endswith(b"\n"):
                return os.fsdecode(line).strip()
            display.write(b"\n")
        return None

    def ask_key(self, question: str, keys: Container[str]) -> str | None:
        with open(DISPLAY, "wb", buffering=0) as display, _key_reader() as read:
            key = ""
            with suppress(KeyboardInterrupt, EOFError):
                drop_pending_input()
                display.write(os.fsencode(folded_question(question, display.fileno())))
                while True:
                    # Read as a whole, so that a digit in an arrow key's sequence or in a paste is no key.
                    typed, enter, _ = read(None).lower().replace("\r", "\n").partition("\n")
                    if typed in keys or typed in _BACKING_OUT:
                        break
                key = typed if typed in keys else ""
                display.write(key.encode())
                if key.isdecimal() and not enter and "\x03" in read(_ENTER_SECONDS):
                    key = ""
            display.write(b"\r\n")
        return key or None

    def edit(self, label: str, text: str) -> str | None:
        return self._read(label, text, None)

    def ask_value(self, label: str, completer: "Completer") -> str | None:
        return self._read(visible(label), "", completer)

    def _read(self, label: str, text: str, completer: "Completer | None") -> str | None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input import create_input
        from prompt_toolkit.output import create_output

        with open(KEYS) as keys, open(DISPLAY, "w") as display, suppress(KeyboardInterrupt, EOFError):
            editor = PromptSession[str](
                input=create_input(keys),
                output=create_output(display),
                completer=completer,
                complete_while_typing=False,
                complete_in_thread=True,
                reserve_space_for_menu=4,
            )
            return read_reply(editor, label, text)
        return None


def read_reply(reader: "PromptSession[str]", label: str, text: str) -> str:
    """Prompts after dropping pending input, with the keys that prompt_toolkit has read ahead."""

    def drop() -> None:
        drop_pending_input()
        drop_read_ahead(reader)

    return reader.prompt(label, default=text, pre_run=drop)


def drop_read_ahead(reader: "PromptSession[str]") -> None:
    from prompt_toolkit.input.typeahead import clear_typeahead

    reader.input.flush_keys()  # half an escape sequence
    clear_typeahead(reader.input)


def drop_pending_input() -> None:
    """Discards the terminal's input until it pauses. Raises `EOFError` if it never does.

    One flush is not enough: the rest of a long paste arrives only once there is room for it.
    """
    deadline = time.monotonic() + _LONGEST_PASTE_SECONDS
    while _drop_next_keys():
        if time.monotonic() > deadline:
            raise EOFError


if sys.platform == "win32":

    def _drop_next_keys() -> bool:
        import msvcrt

        time.sleep(_QUIET_SECONDS)
        has_dropped = False
        while msvcrt.kbhit():
            has_dropped = bool(msvcrt.getwch())
        return has_dropped

    @contextmanager
    def _key_reader() -> Iterator[Callable[[float | None], str]]:
        import msvcrt

        def read(seconds: float | None) -> str:
            time.sleep(seconds or 0)
            keys = "" if seconds else msvcrt.getwch()
            while msvcrt.kbhit():
                keys += msvcrt.getwch()
            return keys

        yield read

else:

    def _drop_next_keys() -> bool:
        import termios

        with suppress(OSError, termios.error), open(KEYS, "rb", buffering=0) as keys:
            usual = termios.tcgetattr(keys)
            # Read by lines, a half-typed one would go unnoticed. A read then gives what there is, at once.
            by_key = termios.tcgetattr(keys)
            by_key[3] &= ~(termios.ICANON | termios.ECHO)
            by_key[6][termios.VMIN] = by_key[6][termios.VTIME] = 0
            try:
                termios.tcsetattr(keys, termios.TCSANOW, by_key)
                if not (dropped := keys.read(1 << 16)):
                    time.sleep(_QUIET_SECONDS)
                    dropped = keys.read(1 << 16)
                return bool(dropped)
            finally:
                termios.tcsetattr(keys, termios.TCSANOW, usual)
        return False

    @contextmanager
    def _key_reader() -> Iterator[Callable[[float | None], str]]:
        """Gives a function that reads the keys that come within so many seconds.

        Ctrl-C is a key meanwhile, since as a signal it would also reach a shell that called from a key.
        """
        import termios

        with open(KEYS, "rb", buffering=0) as keys:
            usual, by_key = termios.tcgetattr(keys), termios.tcgetattr(keys)
            by_key[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)

            def read(seconds: float | None) -> str:
                by_key[6][termios.VMIN], by_key[6][termios.VTIME] = int(not seconds), int(10 * (seconds or 0))
                with suppress(OSError, termios.error):  # the terminal is gone
                    termios.tcsetattr(keys, termios.TCSANOW, by_key)
                    return os.fsdecode(keys.read(1 << 16))
                return ""

            try:
                termios.tcsetattr(keys, termios.TCSANOW, by_key)
                yield read
            finally:
                with suppress(termios.error):
                    termios.tcsetattr(keys, termios.TCSANOW, usual)
