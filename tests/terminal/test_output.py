"""With a model set up, a command's output is kept, and neither it nor its user can tell."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driving import APPROVING, PROGRAM
from terminal_driver import Terminal

from ai_cli.storage import failures, last_run

MODEL = {"OLLAMA_MODEL": "never-asked", "AI_CLI_REHEARSE": "off"}
SCRIPT = """test -t 1 && test -t 2 && stty size <&1
for n in 1 2 3; do echo out $n; printf '\\033[31merror %s\\033[0m\\n' $n >&2; done
seq 1000 | less; until stty -a | grep -q ' icanon'; do :; done; echo restored; exit 3
"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("less"), reason="needs Linux and less")
def test_a_script_keeps_its_terminal_its_colours_its_order_and_its_pager(work):
    Path("a.sh").write_text(SCRIPT)
    with Terminal(*APPROVING, "--no-undo", "--command", "sh a.sh", env=MODEL | {"LESS": "-X"}) as user:
        user.expect("\n299").type("q")
        assert user.status() == 3
        assert b"out 1\r\n\x1b[31merror 1\x1b[0m\r\nout 2" in user.raw
    output = last_run.kept(str(work), "").output
    assert output.startswith("300 200\nout 1\nerror 1\nout 2\nerror 2\nout 3\nerror 3\n")
    assert output.endswith("restored")
    assert failures.kept(str(work)).error_text == ""  # which `fix` would send unasked


def test_a_printed_log_is_no_error_text(work):
    Path("a.log").write_text("error: Ann's card was declined\nfatal: so was Bob's\n")
    with Terminal(*APPROVING, "--command", "cat a.log nope", env=MODEL) as user:
        assert user.status() == 1
    assert failures.kept(str(work)).error_text == "cat: nope: No such file or directory"


def test_a_shell_with_flags_keeps_its_job_control(work):
    with Terminal(*APPROVING, "--no-undo", "--command", "bash --norc", env=MODEL) as user:
        assert user.enter("[[ $- = *m* && /dev/fd/0 -ef /dev/fd/1 ]]; exit").status() == 0


def test_a_reader_that_leaves_ends_the_writer(work, monkeypatch):
    for name, value in MODEL.items():
        monkeypatch.setenv(name, value)
    argv = [*PROGRAM, *APPROVING, "--command", "seq 99999999999"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as call:
        assert call.stdout.readline() == b"1\n"
        call.stdout.close()
        assert call.wait(30) == 141
    assert last_run.kept(str(work), "").output.startswith("1\n2\n")
