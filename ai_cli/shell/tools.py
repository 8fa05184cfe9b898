"""Detects whether the sed, find or stat on the PATH is GNU's or BSD's. Each may differ."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Literal

Tools = Literal["GNU", "BSD", "BusyBox"]

_SYSTEMS_OWN: Tools = "BSD" if sys.platform == "darwin" or "bsd" in sys.platform else "GNU"
_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/")
_ANSWER_SECONDS = 2
_BSD_LACKS = {
    "base64": "-w", "cp": "-t -T -u", "cut": "-z", "date": "-d", "du": "-b", "grep": "-P", "head": "-z",
    "ln": "-r -t -T", "ls": "-X", "mv": "-t -T -u", "sed": "-z", "stat": "-c", "tail": "-z", "uniq": "-w",
    "xargs": "-a -d -i",
    "find": "-printf -fprintf -regextype -daystart -readable -writable -executable -xtype",
}  # fmt: skip
_SHORT_FLAGS_ONLY = """base64 basename cat chmod chown comm cp cut date df dirname du head id join ln ls mkdir
    mv nl od paste pgrep pkill ps readlink realpath rm rmdir sed split stat tail tee touch
    tr uname uniq wc who xargs"""
_BSD_TAKES_LONG = ("--color", "--decode", "--null", "--lines", "--bytes")


def tools(env: Mapping[str, str], program: str = "sed") -> Tools:
    return _flavour(program, env.get("PATH", os.defpath))


def is_added(env: Mapping[str, str], program: str) -> bool:
    """Whether another hides the system's own, as GNU's may on a Mac. Unlike `tools`, it runs nothing."""
    path = _first_on(env.get("PATH", os.defpath), program)
    return path is not None and not path.startswith(_SYSTEM_FOLDERS)


def _first_on(search_path: str, program: str) -> str | None:
    folders = filter(os.path.isabs, search_path.split(os.pathsep))
    return next((path for folder in folders if os.access(path := f"{folder}/{program}", os.X_OK)), None)


@cache
def _flavour(program: str, search_path: str) -> Tools:
    path = _first_on(search_path, program)
    if path is None:
        return _SYSTEMS_OWN
    if os.path.islink(path) and os.readlink(path).endswith("busybox"):
        return "BusyBox"
    if path.startswith(_SYSTEM_FOLDERS) and not os.path.exists("/etc/chimera-release"):
        return _SYSTEMS_OWN  # which spares the usual call a process; Chimera is the Linux with BSD's tools
    return _from_version_flag(path)


def _from_version_flag(path: str) -> Tools:
    """Identifies a tool by running it with `--version`, which BSD's tools don't know."""
    import subprocess

    with suppress(OSError, subprocess.TimeoutExpired):
        answer = subprocess.run(
            [path, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=False,
        )
        return "BSD" if answer.returncode or b"BSD" in answer.stdout else "GNU"
    return _SYSTEMS_OWN


def bsd_lacks(program: str, word: str) -> bool:
    """Whether this word is a flag, or a bundle with a flag, that only GNU's version of the program has."""
    if word.startswith("--") and word != "--":
        return program in _SHORT_FLAGS_ONLY.split() and word.partition("=")[0] not in _BSD_TAKES_LONG
    lacking = _BSD_LACKS.get(program, "").split()
    is_bundle = program != "find" and word.startswith("-") and word[1:].isalpha()
    return word in lacking or (is_bundle and any(f"-{letter}" in lacking for letter in word[1:]))
