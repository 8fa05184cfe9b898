"""Keeps the start and the end of what a command writes to standard error, while all of it passes through.

On a terminal the copy goes through a pseudo-terminal, so colours and progress bars stay. A pager or a shell
would take that one for the keyboard, so there only programs that are known never to start one are overheard.
"""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ai_cli.core.records import Call, Effects
from ai_cli.run.executor import Launch
from ai_cli.shell.dialects import dialect_of

_PLAIN = """: [ awk base64 basename bunzip2 bzip2 cat cc cd chgrp chmod chown clang cmp comm cp curl cut
    date df diff dirname du echo exit export false file find g++ gcc grep gunzip gzip head id install jq
    kill ln ls md5sum mkdir mv nl paste printf ps pwd readlink realpath rg rm rmdir rsync scp sed seq
    sha256sum sleep sort stat tac tail tar tee test touch tr true uniq unzip wc wget which xargs xz zip"""
_PLAIN_GIT = "add checkout clone fetch init mv push restore rm switch"
_CONTROLS = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|[\x00-\x08\x0b\x0c\x0e-\x1f]"


class CapturedStderr:
    text = ""  # once the command has ended


@contextmanager
def capture_stderr(effects: Effects, launch: Launch) -> Iterator[CapturedStderr]:
    """Points this process's standard error at a relay, which whatever is started meanwhile inherits."""
    captured = CapturedStderr()
    if not (ends := _ends(effects, launch)):
        yield captured
        return
    from ai_cli.run.posix.helper import Helper
    from ai_cli.run.posix.relay import relay

    (source, sink), (asked, asking), (answered, answering) = ends, os.pipe(), os.pipe()
    Helper(lambda _: relay(source, asked, answering)).close()
    original = os.dup(2)
    os.dup2(sink, 2)
    for descriptor in (source, sink, answering):
        os.close(descriptor)
    try:
        yield captured
    finally:
        os.dup2(original, 2)
        os.write(asking, b"?")
        for descriptor in (original, asked, asking):
            os.close(descriptor)
        with open(answered, "rb") as answer:
            captured.text = _as_read(answer.read())


def _ends(effects: Effects, launch: Launch) -> tuple[int, int] | None:
    if sys.platform == "win32":
        return None
    with suppress(OSError):
        if not os.isatty(2):
            # In one file, the two streams must stay in their order.
            return None if os.path.sameopenfile(2, launch.streams.stdout) else os.pipe()
        is_plain = effects.calls and all(map(_leaves_the_keyboard_alone, effects.calls))
        if is_plain and not effects.unknown_programs and dialect_of(launch.place.shell).allows_stderr_relay:
            from ai_cli.run.posix.relay import terminal_like

            return terminal_like(2)
    return None


def _leaves_the_keyboard_alone(call: Call) -> bool:
    if call.program == "git":
        is_plain = not call.flags & {"-p", "--paginate", "-e", "--edit", "--help"}
        return is_plain and bool(call.words) and call.words[0] in _PLAIN_GIT.split()
    return not call.program or call.program in _PLAIN.split()


def _as_read(data: bytes) -> str:
    """The text without colours, and with only the last state of each line that was redrawn."""
    if not data:
        return ""
    lines = re.sub(_CONTROLS, "", data.decode(errors="replace")).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip()
