"""Keeps the start and the end of what a command prints, while all of it passes through.

On a terminal the copy goes through a pseudo-terminal, so colours, columns and progress bars stay. That is not
the controlling terminal, so programs that are meant for the keyboard are never put behind one.
"""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress

from ai_cli.core.records import Call, Effects, Place
from ai_cli.run.executor import Launch
from ai_cli.shell.dialects import dialect_of

# These never start a pager or a shell.
_PLAIN = """: [ awk base64 basename bunzip2 bzip2 cat cc cd chgrp chmod chown clang cmp comm cp curl cut
    date df diff dirname du echo exit export false file find g++ gcc grep gunzip gzip head id install jq
    kill ln ls md5sum mkdir mv nl paste printf ps pwd readlink realpath rg rm rmdir rsync scp sed seq
    sha256sum sleep sort stat tac tail tar tee test touch tr true uniq unzip wc wget which xargs xz zip
    ai-cli column dig fd free hostname ip lsblk lsof netstat numfmt pgrep ping ss tree uname uptime who yq"""
_PLAIN_GIT = "add checkout clone fetch init mv push restore rm switch"
_ONLY_REPORT = "cc cd clang g++ gcc git"  # of the plain ones: all that they print is a message
# These seldom do, and the relay can then pass the keys on.
_BATCH = """cargo cmake env go gradle javac make mvn mypy npm npx pip pip3 pnpm pytest ruff rustc timeout tsc
    uv yarn"""
_BATCH_SUBCOMMANDS = {
    "git": "blame branch diff grep log ls-files merge pull remote show stash status",
    "docker": "build images inspect logs ps pull push",
    "kubectl": "apply describe get logs",
    "systemctl": "list-units status",
}
_INTERPRETERS = r"bash|sh|zsh|node|perl|php|ruby|java|python[\d.]*"
_NO_PROMPT = {"-c", "-e", "-m", "-r", "-jar", "--version"}  # `bash -l` and `python -q` still give one
_CONTROLS = (
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(?:\a|\x1b\\)|\x1b[(-+]?[0-~]|[\x00-\x08\x0b\x0c\x0e-\x1f]"
)


class Captured:
    """Filled in once the command has ended."""

    errors = ""  # for a repair, which sends them unasked
    output: str | None = None  # of both streams; `None` if standard output was not captured


@contextmanager
def capture(effects: Effects, launch: Launch, with_output: bool) -> Iterator[Captured]:
    """Points this process's streams at relays, which whatever is started meanwhile inherits."""
    captured, out = Captured(), launch.streams.stdout
    if sys.platform == "win32":
        yield captured
        return
    may_relay = dialect_of(launch.place.shell).allows_terminal_relay and bool(effects.calls)
    is_plain = may_relay and not effects.unknown_programs and all(map(_is_plain, effects.calls))
    is_batch = is_plain or (with_output and may_relay and _is_batch(effects, launch.place))
    is_shared = _is_same(2, out)
    kept: dict[int, bytes] = {}
    capturing = None
    if with_output and (_is_a(stat.S_ISFIFO, out) or (is_batch and os.isatty(out))):
        capturing = _relayed({out, 2} if is_shared else {out}, kept, is_linked=True)
    elif with_output and _is_a(stat.S_ISREG, out):
        capturing = _read_back(out, kept)  # behind a pipe, `grep -r x . > found` would read what it writes
    # In one file, the two streams must stay in their order.
    is_apart = not is_shared or (not capturing and os.isatty(2))
    captures_errors = is_apart and (is_batch or not os.isatty(2))
    with capturing or nullcontext(), _relayed({2}, kept, not is_plain) if captures_errors else nullcontext():
        yield captured
    captured.errors = _as_read(kept.get(2, b"")) if captures_errors else ""
    if capturing and out in kept:
        captured.output = "\n".join(filter(None, (_as_read(kept[out]), captured.errors)))
        if is_shared and is_plain:
            captured.errors = _messages(captured.output, effects)


@contextmanager
def _relayed(streams: set[int], kept: dict[int, bytes], is_linked: bool) -> Iterator[None]:
    """The streams go to one place, and share one relay, which keeps their order."""
    from ai_cli.run.posix.relay import start_relay

    with ExitStack() as restoring:
        with suppress(OSError):  # a closed stream, or no pseudo-terminal left
            sink, finish = start_relay(min(streams), is_linked)
            restoring.callback(lambda: kept.update(dict.fromkeys(streams, finish())))
            for stream in streams:
                restoring.callback(os.close, original := os.dup(stream))
                restoring.callback(os.dup2, original, stream)
                os.dup2(sink, stream)
            os.close(sink)
        yield


@contextmanager
def _read_back(stream: int, kept: dict[int, bytes]) -> Iterator[None]:
    from ai_cli.run.posix.relay import written_to

    start = os.fstat(stream).st_size
    yield
    with suppress(OSError):
        kept[stream] = written_to(stream, start)


def _is_same(one: int, other: int) -> bool:
    with suppress(OSError):
        return os.path.sameopenfile(one, other)
    return False


def _is_a(is_kind: Callable[[int], bool], stream: int) -> bool:
    with suppress(OSError):
        return is_kind(os.fstat(stream).st_mode)
    return False


def _is_plain(call: Call) -> bool:
    if call.program == "git":
        is_plain = not call.flags & {"-p", "--paginate", "-e", "--edit", "--help"}
        return is_plain and bool(call.words) and call.words[0] in _PLAIN_GIT.split()
    if call.program == "ai-cli":
        return call.words[:1] == ("query",)
    return not call.program or call.program in _PLAIN.split()


def _is_batch(effects: Effects, place: Place) -> bool:
    """Whether each call is plain, a build tool, a script, or a program that isn't installed."""
    from shutil import which

    def is_batch(call: Call) -> bool:
        name = os.path.basename(call.program)
        if re.fullmatch(_INTERPRETERS, name):
            return bool(call.words or call.flags & _NO_PROMPT) and "-i" not in call.flags
        if name in _BATCH.split() or "".join(call.words[:1]) in _BATCH_SUBCOMMANDS.get(name, "").split():
            return True
        if call.described:
            return _is_plain(call._replace(program=name))
        return "/" in call.program or not which(name, path=place.env.get("PATH"))

    return sys.platform == "linux" and all(map(is_batch, effects.calls))


def _messages(text: str, effects: Effects) -> str:
    """The errors among the output of plain programs, which sign each with their name."""
    programs = {call.program for call in effects.calls if call.program}
    prints_source = any("-E" in call.flags for call in effects.calls)
    if programs and programs <= set(_ONLY_REPORT.split()) and not prints_source:
        return text
    # Not a bare `error:`, with which a line of a log that was printed may begin too.
    names = "|".join(map(re.escape, {*programs, "bash", "zsh"}))
    return "\n".join(re.findall(rf"(?m)^(?:/\S*/)?(?:{names})(?: error)?:.*", text))


def _as_read(data: bytes) -> str:
    """The text without colours, and with only the last state of each line that was redrawn."""
    if not data:
        return ""
    lines = re.sub(_CONTROLS, "", data.decode(errors="replace")).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip()
