"""What a short call must not spend its time on."""

import subprocess
import sys

from driving import cli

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
