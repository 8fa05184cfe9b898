import io
import os
import select
import sys

from ai_cli.config import Settings
from ai_cli.pipeline.session import Options, Session
from ai_cli.ui.console import Console
from ai_cli.ui.frontend import TerminalFrontEnd


def test_piped_input_is_read_on_windows_where_select_takes_only_sockets(place, monkeypatch):
    def refuse(*_):
        raise OSError("not a socket")

    chunks = [b"some ", b"context", b""]
    front = TerminalFrontEnd(Console(None), Session(Settings({}), place, Options()))
    with monkeypatch.context() as windows:
        windows.setattr("ai_cli.ui.frontend.IS_WINDOWS", True)
        windows.setattr(select, "select", refuse)
        windows.setattr(sys, "stdin", io.StringIO())
        windows.setattr(os, "read", lambda *_: chunks.pop(0))
        assert front.piped_input() == "some context"
