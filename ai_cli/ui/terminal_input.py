"""Reads answers from the terminal, never from a pipe. Keys typed before a question are discarded."""

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol

from ai_cli.core.portable import IS_WINDOWS
from ai_cli.ui.screen import visible

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession

KEYS, _DISPLAY = ("CONIN$", "CONOUT$") if IS_WINDOWS else ("/dev/tty", "/dev/tty")
_QUIET_SECONDS = 0.05  # longer than the gaps within a paste, or between the repeats of a held key
_LONGEST_PASTE_SECONDS = 10


class Asker(Protocol):
    def ask(self, question: str) -> str | None:
        """Returns the answer, or `None` after Ctrl-C or at the end of input."""

    def edit(self, label: str, text: str) -> str | None: ...


def terminal_asker() -> "LineAsker | None":
    with suppress(OSError):
        os.close(os.open(KEYS, os.O_RDWR))
        return LineAsker()
    return None


class LineAsker:
    """Leaves editing to the terminal's driver, so that a one-shot call needs no library to ask."""

    def ask(self, question: str) -> str | None:
        with open(KEYS, "rb", buffering=0) as keys, open(_DISPLAY, "wb", buffering=0) as display:
            try:
                drop_pending_input()
                display.write(os.fsencode(visible(question)))
                line = keys.readline()
            except (KeyboardInterrupt, EOFError):
                line = b""
            if line.endswith(b"\n"):
                return os.fsdecode(line).strip()
            display.write(b"\n")
        return None

    def edit(self, label: str, text: str) -> str | None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.input import create_input
        from prompt_toolkit.output import create_output

        with open(KEYS) as keys, open(_DISPLAY, "w") as display, suppress(KeyboardInterrupt, EOFError):
            editor = PromptSession[str](input=create_input(keys), output=create_output(display))
            return read_reply(editor, label, text)
        return None


def read_reply(reader: "PromptSession[str]", label: str, text: str) -> str:
    """Prompts after dropping pending input, with the keys that prompt_toolkit has read ahead."""
    from prompt_toolkit.input.typeahead import clear_typeahead

    def drop() -> None:
        drop_pending_input()
        reader.input.flush_keys()  # half an escape sequence
        clear_typeahead(reader.input)

    return reader.prompt(label, default=text, pre_run=drop)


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
