"""Whether a standard tool, as this system has it, takes the flags that it is given.

GNU's and BusyBox's tools list their flags under `--help`. BSD's don't, so what they lack is listed.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache

from ai_cli.core.records import Place
from ai_cli.shell.tools import bsd_lacks, tools
from ai_cli.translation.generator.calls import Call
from ai_cli.translation.generator.programs import location

_SYSTEM_FOLDERS = ("/bin", "/usr/bin")
_CORE = """base64 basename cat chown comm cp cut date df dirname du head id join ln ls mkdir mv nl od paste
    readlink realpath rm rmdir sed split stat tail tee touch tr uname uniq wc who xargs"""
# For these, `--help` only prints.
_HELPFUL = f"{_CORE} diff find free grep gzip md5sum nproc sha1sum sha256sum sort tac uptime"
_UNDOCUMENTED = {
    "find": "-d -ipath -samefile",
    "diff": "--new-line-format --old-line-format --unchanged-line-format",
}


def misfits(call: Call, place: Place) -> Iterator[str]:
    """Each ends the sentence "The command …"."""
    path = location(call.program, place)
    if path is None or os.path.dirname(path) not in _SYSTEM_FOLDERS:
        return  # the user's own, such as GNU's tools on a Mac
    make = tools({"PATH": os.pathsep.join(_SYSTEM_FOLDERS)})
    for flag in _flags(call):
        if bsd_lacks(call.program, flag) if make == "BSD" else _is_unlisted(path, flag):
            yield f"gives {call.program} the flag {flag}, which {make} {call.program} does not have"
    after = dict(zip(call.words, call.words[1:], strict=False))
    if call.program == "sed" and "-i" in after:
        has_suffix = after["-i"] == "" or re.fullmatch(r"\.\w+", after["-i"]) is not None
        if make == "BSD" and not has_suffix:
            yield "writes sed -i, where BSD sed needs -i ''"
        elif make != "BSD" and has_suffix:
            yield f"gives sed -i a separate suffix, which {make} sed takes for its script"
    if call.program == "stat" and make != "BSD" and "%" in after.get("-f", ""):
        yield f"writes stat -f for a format, where {make} stat needs -c"
    if call.program == "find" and make == "BSD" and re.fullmatch(r"(-[a-z]{2,})?", "".join(call.words[:1])):
        yield "gives find no folder, which BSD find needs"


def _flags(call: Call) -> Iterator[str]:
    """The flags of a call.

    In a bundle, none after a letter that isn't described: the rest may be its value.
    """
    if call.program == "find":
        valued = ("name", "path", "regex", "perm", "printf")
        pairs = zip(["", *call.words], call.words, strict=False)
        yield from (
            w
            for before, w in pairs
            if re.fullmatch(r"--?[A-Za-z][a-z_-]*", w) and not before.endswith(valued)
        )
        return
    passed = set()
    for flag in arguments.flags if (arguments := call.arguments) else ():
        if flag.position not in passed and re.fullmatch(r"-[A-Za-z]|--[a-z][a-z0-9-]*", flag.written):
            yield flag.written
        if flag.spec is None:
            passed.add(flag.position)


def _is_unlisted(path: str, flag: str) -> bool:
    listed = _listed_flags(path) if os.path.basename(path) in _HELPFUL.split() else ()
    if flag.startswith("--"):  # it may be shortened
        return bool(listed) and not any(known.startswith(flag) for known in listed)
    return bool(listed) and flag not in listed and not re.fullmatch(r"-newer[aBcm][aBcmt]", flag)


@cache
def _listed_flags(path: str) -> frozenset[str]:
    try:
        done = subprocess.run(
            [path, "--help"], stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return frozenset()
    text = (done.stdout + done.stderr).decode(errors="replace")
    listed = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", text))
    return frozenset(listed and listed.union(_UNDOCUMENTED.get(os.path.basename(path), "").split()))
