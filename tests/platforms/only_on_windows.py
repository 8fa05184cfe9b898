"""The whole program with PowerShell and a console of Windows. Only `.ci/test-on-wine` names this file."""

import os
import subprocess
import sys
from pathlib import Path

from driving import APPROVING, PROGRAM

_MODE_OF_THE_CONSOLE = """
import ctypes, msvcrt
from ai_cli.ui.screen import Screen

def mode():
    found = ctypes.c_uint32()
    assert ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(found))
    return found.value

console = open("CONOUT$", "w")
handle = ctypes.c_void_p(msvcrt.get_osfhandle(console.fileno()))
ctypes.windll.kernel32.SetConsoleMode(handle, 3)
print(mode(), Screen(console).is_live, mode(), Screen(open("NUL", "w")).is_live)
"""


def output(*argv):
    """In a console of its own, without which PowerShell doesn't start under Wine."""
    done = subprocess.run(
        argv, input=b"", capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode()


def test_the_console_is_told_to_take_colours():
    assert output(sys.executable, "-c", _MODE_OF_THE_CONSOLE).split() == ["3", "True", "7", "False"]


def test_a_request_is_run_listed_and_undone():
    Path("日本.txt").write_text("kept")
    output(*PROGRAM, *APPROVING, "delete 日本.txt")
    assert not os.listdir()
    assert "日本.txt" in output(*PROGRAM, "--history")
    output(*PROGRAM, "undo", "--yes")
    assert Path("日本.txt").read_text() == "kept"


def test_a_file_that_is_named_in_another_case_comes_back_in_its_own():
    Path("Notes.txt").write_text("kept")
    output(*PROGRAM, *APPROVING, "--command", "Remove-Item NOTES.TXT")
    assert not os.listdir()
    output(*PROGRAM, "undo", "--yes")
    assert os.listdir() == ["Notes.txt"]


def test_a_rename_to_another_case_is_undone():
    Path("notes.txt").write_text("kept")
    output(*PROGRAM, *APPROVING, "--command", "Rename-Item notes.txt n; Rename-Item n NOTES.txt")
    assert os.listdir() == ["NOTES.txt"]
    output(*PROGRAM, "undo", "--yes")
    assert os.listdir() == ["notes.txt"]
