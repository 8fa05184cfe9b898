"""Questions are asked on the terminal, never read from a pipe."""

import os
from contextlib import suppress
from typing import Protocol

from ai_cli.portable import IS_WINDOWS
from ai_cli.ui.screen import visible

KEYS, _DISPLAY = ("CONIN$", "CONOUT$") if IS_WINDOWS else ("/dev/tty", "/dev/tty")


class Asker(Protocol):
    def ask(self, question: str) -> str | None:
        """`None` after Ctrl-C or at the end of input."""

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
                display.write(os.fsencode(visible(question)))
                line = keys.readline()
            except KeyboardInterrupt:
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
            return editor.prompt(label, default=text)
        return None
