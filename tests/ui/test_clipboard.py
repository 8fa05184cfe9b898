"""`c` reaches the clipboard that the user is sitting at, and says only what is so."""

import base64
import os

import pytest

from ai_cli.ui import clipboard

COMMAND = "echo 'café' " + "x" * 100
OSC_52 = b"\x1b]52;c;" + base64.b64encode(COMMAND.encode()) + b"\a"


@pytest.fixture
def copy(work, monkeypatch):
    """Gives the message, what a clipboard program got, and what the terminal got."""
    monkeypatch.setattr(clipboard, "DISPLAY", str(work / "terminal"))
    monkeypatch.setattr(clipboard.sys, "platform", "linux")
    for name in ("xclip", "tmux"):
        (work / name).write_text(f'#!/bin/sh\n[ -z "$BROKEN" ] && cat > "{work}/got"\n')
        (work / name).chmod(0o755)

    def copied(text=COMMAND, **env):
        said = clipboard.copy(text, {"PATH": f"{work}:{os.defpath}", **env})
        return said, *(
            path.read_bytes() if path.exists() else b"" for path in (work / "got", work / "terminal")
        )

    return copied


def test_a_local_program_is_used(copy):
    assert copy(DISPLAY=":0") == ("Copied to the clipboard.", COMMAND.encode(), b"")


@pytest.mark.parametrize("env", [{"SSH_CONNECTION": "x"}, {"BROKEN": "1"}])
def test_the_terminal_is_used_over_ssh_or_if_the_program_fails(copy, env):
    said, *written = copy(DISPLAY=":0", **env)
    assert (said.startswith("Sent to your terminal"), written) == (True, [b"", OSC_52])


def test_tmux_is_given_it_too(copy):
    assert copy(TMUX="x")[1:] == (COMMAND.encode(), OSC_52 + b"\x1bPtmux;\x1b" + OSC_52 + b"\x1b\\")


def test_screen_gets_it_in_pieces(copy):
    pieces = copy(STY="x")[2].removeprefix(b"\x1bP").removesuffix(b"\x1b\\").split(b"\x1b\\\x1bP")
    assert (b"".join(pieces), len(pieces)) == (OSC_52, 3)


def test_what_would_act_as_keys_is_not_copied(copy):
    said, *written = copy("echo \x1b[201~\rdate", DISPLAY=":0")
    assert (said.startswith("Not copied"), written) == (True, [b"", b""])
