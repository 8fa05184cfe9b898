"""What a short call must not spend its time on."""

import subprocess
import sys

import platformdirs
import pytest
from driving import cli

from ai_cli.core import locations

_REPORTING_QUOTED_ANNOTATIONS = """
import typing
typing.ForwardRef.__init__ = lambda self, text, *_, **__: exit(f"quoted: {text}")
from ai_cli.main import main
main(["--print", "delete a.txt"])
"""


def test_no_record_has_a_quoted_annotation_which_would_start_the_compiler(work):
    (work / "a.txt").touch()
    cli("--print", "delete a.txt")  # compiles the patterns
    done = subprocess.run(
        [sys.executable, "-c", _REPORTING_QUOTED_ANNOTATIONS], capture_output=True, text=True
    )
    assert (done.stderr, done.stdout) == ("", "rm a.txt\n")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere platformdirs is asked")
@pytest.mark.parametrize("base", [None, "", " ", "/some/where"])
@pytest.mark.parametrize("kind", ["config", "data", "cache"])
def test_our_folders_are_where_platformdirs_has_them(monkeypatch, kind, base):
    monkeypatch.delenv("AI_CLI_HOME", raising=False)
    monkeypatch.delenv(f"XDG_{kind.upper()}_HOME", raising=False)
    if base is not None:
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", base)
    assert getattr(locations, f"{kind}_dir")() == getattr(platformdirs, f"user_{kind}_dir")("ai-cli")
