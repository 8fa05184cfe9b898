"""Copies text to the user's clipboard: by a local program, or else through the terminal."""

import base64
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping

from ai_cli.ui.terminal_input import DISPLAY

_SECONDS = 3
_SCREEN_CHUNK = 76  # GNU screen drops a longer sequence than its buffer holds


def copy(text: str, env: Mapping[str, str]) -> str:
    """Returns what to tell the user."""
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text):
        return "Not copied: it holds control characters, which would act as keys when pasted."
    is_remote = any(name in env for name in ("SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"))
    if not is_remote and any(_feed(argv, data, env) for argv, data in _programs(text, env)):
        return "Copied to the clipboard."
    data = os.fsencode(text)
    with open(DISPLAY, "wb", buffering=0) as terminal:
        terminal.write(_sequences(data, env))
    # By default tmux ignores a program's sequences, but sends its own.
    if "TMUX" in env and _feed(["tmux", "load-buffer", "-w", "-"], data, env):
        return "Copied to tmux's buffer, and sent to your terminal's clipboard if that allows it (OSC 52)."
    return "Sent to your terminal's clipboard, if the terminal allows that (OSC 52)."


def _programs(text: str, env: Mapping[str, str]) -> Iterator[tuple[list[str], bytes]]:
    """Each with the bytes that it takes."""
    data = os.fsencode(text)
    if sys.platform == "darwin":
        yield ["env", "LC_ALL=en_US.UTF-8", "pbcopy"], data
    if sys.platform == "win32" or "WSL_DISTRO_NAME" in env:
        yield ["clip.exe"], text.encode("utf-16-le", "surrogatepass")
    if env.get("WAYLAND_DISPLAY"):
        yield ["wl-copy"], data
    if env.get("DISPLAY"):
        yield ["xclip", "-selection", "clipboard"], data
        yield ["xsel", "--clipboard", "--input"], data


def _feed(argv: list[str], data: bytes, env: Mapping[str, str]) -> bool:
    """Some stay behind to serve the selection, so they get no pipe that we would wait on."""
    null = subprocess.DEVNULL
    try:
        done = subprocess.run(
            argv,
            input=data,
            stdout=null,
            stderr=null,
            env=env,
            cwd="/",
            timeout=_SECONDS,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return not done.returncode


def _sequences(data: bytes, env: Mapping[str, str]) -> bytes:
    """OSC 52, also wrapped so that tmux or screen passes it on. Over SSH only `TERM` tells of those."""
    plain, term = b"\x1b]52;c;" + base64.b64encode(data) + b"\a", env.get("TERM", "")
    if "TMUX" in env or term.startswith("tmux"):
        return plain + b"\x1bPtmux;\x1b" + plain + b"\x1b\\"
    if "STY" in env or term.startswith("screen"):
        chunks = (plain[at : at + _SCREEN_CHUNK] for at in range(0, len(plain), _SCREEN_CHUNK))
        # Screen would print the end of a long plain one; tmux, which may have this `TERM` too, needs it.
        return plain * ("STY" not in env) + b"".join(b"\x1bP" + chunk + b"\x1b\\" for chunk in chunks)
    return plain
