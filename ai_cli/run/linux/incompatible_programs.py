"""Looks ahead for a program that would not behave under the watcher as it does bare.

The analysis has followed shell scripts and tasks. Other languages are only searched for the commands
that they plainly start. The watcher reports whatever is missed here.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.core.errors import LimitError
from ai_cli.core.files import start_of
from ai_cli.core.records import Effects, Place
from ai_cli.run.linux.privileges import loses_rights
from ai_cli.safety.effects import analyse
from ai_cli.shell.quoting import quote

# A process has one tracer, and these want to be it.
_DEBUGGERS = {
    "cgdb", "dlv", "gcore", "gdb", "gdb-multiarch", "gdbserver", "gstack", "kcov", "lldb", "lldb-server",
    "ltrace", "proot", "pstack", "rr", "rust-gdb", "rust-lldb", "strace",
}  # fmt: skip
# These get their rights from another program.
_HELPERS = {
    "buildah": "newuidmap", "podman": "newuidmap", "rootlesskit": "newuidmap",
    "bindfs": "fusermount3", "encfs": "fusermount3", "gocryptfs": "fusermount3", "sshfs": "fusermount3",
    "sendmail": "postdrop",
}  # fmt: skip
_INSTALLED = ("/usr/", "/bin/", "/sbin/", "/opt/", "/nix/")
_PACKAGES = ("/node_modules/", "/site-packages/")
_SHELLS = ("bash", "dash", "sh", "zsh")
_MOST_NAMES, _MOST_SOURCES, _MOST_PIPED = 300, 12, 3
_LAUNCHER_BYTES, _SOURCE_BYTES = 4096, 64 << 10
_SOURCES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")
_STARTING = (b"subprocess", b"system", b"popen", b"exec", b"spawn", b"child_process")
_STARTERS = r"run|call|output|[Pp]open|system|exec\w*|spawn\w*|which|cmd|command"
_COMMAND = rf"""(?:{_STARTERS}) ?[(= ][\s[(]*f?["'`](.*)"""
_WRAPPERS = {"", "bash", "env", "exec", "nice", "nohup", "setsid", "sh", "stdbuf", "time", "timeout", "xargs"}


def first_incompatible_program(effects: Effects, place: Place) -> str | None:
    """The name of such a program, among those that the command, its scripts and its tasks start."""
    folders = [os.path.join(place.cwd, folder) for folder in os.get_exec_path(place.env)]
    names = list(
        dict.fromkeys([*effects.started, *_given_to_unknown_code(effects, place), *_piped(effects, place)])
    )
    sources = 0
    for count, name in enumerate(names):  # which grows meanwhile
        base = os.path.basename(name)
        if base.rstrip("0123456789.-") in _DEBUGGERS:
            return base
        with suppress(OSError, ValueError):
            if count >= _MOST_NAMES or not (path := _located(name, place.cwd, folders)):
                continue
            helper = base in _HELPERS and _located(_HELPERS[base], place.cwd, folders)
            if loses_rights(path) or (helper and loses_rights(helper)) or _is_snap(path):
                return base
            if effects.unforeseen and sources < _MOST_SOURCES and _is_own(name, path, place.cwd):
                sources += 1
                content = start_of(path, _SOURCE_BYTES)
                if _calls_ptrace(content):
                    return base
                names += [each for each in dict.fromkeys(_named_in(content, path)) if each not in names]
    return None


def _given_to_unknown_code(effects: Effects, place: Place) -> Iterator[str]:
    """An unknown program may be a wrapper, and a test runner is given files of code."""
    runs_module = any("-m" in call.flags and "python" in call.program for call in effects.calls)
    for name in effects.unknown_programs:
        if "/" not in name and name.endswith(_SOURCES):  # as in `uv run x.py`
            yield os.path.join(place.cwd, name)
        elif runs_module:
            yield os.path.join(place.cwd, f"{name.replace('.', '/')}.py")
    for call in effects.calls if effects.unforeseen else ():
        for word in call.words[:8] if not call.quiet else ():
            if word.endswith(_SOURCES) and (not call.described or call.program.endswith("test")):
                yield os.path.join(place.cwd, word)
            elif not call.described and (first := word.partition(" ")[0]) in _DEBUGGERS:
                yield first


def _piped(effects: Effects, place: Place) -> Iterator[str]:
    """What an interpreter may get as its input, as in `sh < FILE` and `cat FILE | python`."""
    readers = {os.path.basename(call.program) for call in effects.calls if not (call.words or call.quiet)}
    paths = [path for call in effects.calls for path in call.reads] if effects.unforeseen else []
    for path in paths[:_MOST_PIPED] if readers - {""} else ():
        if path.endswith(_SOURCES):
            yield path
        elif not readers.isdisjoint(_SHELLS):
            with suppress(LimitError):
                yield from analyse(f"sh {quote(path)}", place._replace(shell="bash")).started


def _located(name: str, cwd: str, folders: list[str]) -> str | None:
    if "/" in name:
        return path if os.path.isfile(path := os.path.join(cwd, name)) else None
    paths = (f"{folder}/{name}" for folder in folders)
    return next((path for path in paths if os.access(path, os.X_OK) and os.path.isfile(path)), None)


def _is_snap(path: str) -> bool:
    """A snap's command is a link to `snap`, or a short script that starts one. Both need snap-confine."""
    if os.path.islink(path) and os.path.basename(os.readlink(path)) == "snap":
        return True
    if "/snap/bin/" in path or path.endswith("/bin/snap"):
        return True
    if os.path.getsize(path) > _LAUNCHER_BYTES:
        return False
    with open(path, "rb") as file:
        return b"exec /snap/bin/" in file.read(_LAUNCHER_BYTES)


def _is_own(name: str, path: str, cwd: str) -> bool:
    """Whether it is worth reading: a file that is named by its path, and no installed tool."""
    is_installed = path.startswith(_INSTALLED) and not path.startswith(f"{cwd}/")
    return "/" in name and not is_installed and not any(part in path for part in _PACKAGES)


def _calls_ptrace(content: bytes) -> bool:
    """A binary's imports come early in it. A sanitizer's are no sign, since the watcher serves its calls."""
    is_sanitized = b"__sanitizer_" in content or b"san_init" in content
    return content.startswith(b"\x7fELF") and b"\0ptrace\0" in content and not is_sanitized


def _named_in(content: bytes, path: str) -> Iterator[str]:
    """The programs that source code starts, and the modules beside it that it imports."""
    if b"\0" in content or (content.startswith(b"#!") and content.partition(b"\n")[0].endswith(b"sh")):
        return
    lines = [line.strip() for line in os.fsdecode(content).splitlines()]
    for line in lines:
        if line.startswith(("import ", "from ")):
            module = line.split()[1].strip(".,;").replace(".", "/")
            yield os.path.join(os.path.dirname(path), f"{module}.py")
    if any(word in content for word in _STARTING):
        code = "\n".join(line for line in lines if not line.startswith(("#", "//")))
        for command in re.findall(_COMMAND, code):
            yield from _programs_of(command)


def _programs_of(command: str) -> Iterator[str]:
    """`command` is a string or a list of them, with the rest of its line."""
    for step in command.partition(")")[0].replace("|", ";").replace("&", ";").split(";"):
        words = (word.strip("\"'`[]") for word in step.replace(",", " ").split())
        for word in words:
            if not (word in _WRAPPERS or word[0] in "-0123456789" or "=" in word):
                yield word
                break
