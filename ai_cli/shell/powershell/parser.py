"""Asks PowerShell itself how it reads a text and a command's name. One process serves a whole session."""

import atexit
import base64
import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ai_cli.core.errors import AiCliError, LimitError
from ai_cli.shell.dialects import POWERSHELL
from ai_cli.shell.powershell import starting
from ai_cli.shell.syntax import ParseError

MAX_LENGTH = 10_000
_ANSWER_SECONDS = 60
# The parser imports what these name while it reads them, so they are kept from it.
_LOADS_CODE = r"(?is)(?<![\w$:./\\'\"-])(using[\s`<].*\b(module|assembly)|configuration[\s`<].*\{)"


class Node:
    """`kind` is the name of PowerShell's class without `Ast`, and `node["Left"]` one of its properties."""

    def __init__(self, kind: str, start: int, end: int, values: dict[str, Any], whole: bytes) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.properties = values
        self._whole = whole

    @property
    def text(self) -> str:
        return self.source(self.start, self.end)

    def source(self, start: int, end: int) -> str:
        """The text between two offsets, which count UTF-16 units."""
        return self._whole[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")

    def __getitem__(self, name: str) -> Any:
        return self.properties.get(name)

    def children(self) -> Iterator["Node"]:
        """The child nodes, in the order written."""
        parts = (
            each
            for value in self.properties.values()
            for each in (value if isinstance(value, list) else [value])
        )
        return iter(sorted({part for part in parts if isinstance(part, Node)}, key=lambda part: part.start))

    def walk(self) -> Iterator["Node"]:
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += node.children()


class Parameter(NamedTuple):
    name: str
    aliases: list[str]
    is_switch: bool
    is_dynamic: bool  # the file system adds it to the cmdlet's own


class Command(NamedTuple):
    """What a name stands for, with aliases resolved. Only PowerShell's own cmdlets have `parameters`."""

    name: str
    parameters: tuple[Parameter, ...]


@lru_cache(maxsize=64)
def parse(text: str) -> Node:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a PowerShell command may have {MAX_LENGTH:,} characters; put it in a script")
    if re.search(_LOADS_CODE, text):
        raise ParseError("reading it would load a module")
    answer = _ask("tree", text)
    if "fault" in answer:
        raise ParseError(answer["fault"].splitlines()[0].rstrip("."))
    whole = _utf16(text)
    nodes = [
        Node(kind.removesuffix("Ast"), start, end, values, whole)
        for kind, start, end, values, _ in answer["nodes"]
    ]
    # Some nodes, such as a class's own parts, aren't listed, and have no number.
    numbered: dict[int | None, Node] = {None: Node("Unlisted", 0, 0, {}, whole), **dict(enumerate(nodes))}
    for node, (*_, parts) in zip(nodes, answer["nodes"], strict=True):
        for name, part in parts.items():
            node.properties[name] = (
                [numbered[each] for each in part] if isinstance(part, list) else numbered[part]
            )
    nodes[0].properties["Requires"] = answer["requires"]
    return nodes[0]


@cache
def command(name: str) -> Command:
    answer = _ask("command", name)
    return Command(answer.get("name", name), tuple(Parameter(*each) for each in answer.get("parameters", ())))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def _ask(kind: str, text: str) -> dict[str, Any]:
    if _reader().poll() is not None:  # on Windows, Ctrl-C at a command reaches it too
        _reader.cache_clear()
    process = _reader()
    assert process.stdin
    assert process.stdout
    question = json.dumps({"kind": kind, "text": base64.b64encode(_utf16(text)).decode()})
    watchdog = threading.Timer(_ANSWER_SECONDS, process.kill)
    watchdog.start()
    try:
        process.stdin.write(question.encode() + b"\n")
        process.stdin.flush()
        answer: dict[str, Any] = json.loads(process.stdout.readline())
    except BaseException as error:
        _stop(process)  # a late answer would be taken for the next question's
        _reader.cache_clear()
        if isinstance(error, OSError | ValueError):
            raise AiCliError("PowerShell's parser gave no answer; see whether pwsh starts") from error
        raise
    finally:
        watchdog.cancel()
        watchdog.join()
    return answer


@cache
def _reader() -> subprocess.Popen[bytes]:
    folder = os.path.dirname(__file__)
    with open(os.path.join(folder, "reader.ps1"), encoding="utf-8") as file:
        script = file.read()  # as text, since Windows' execution policy may forbid script files
    process = subprocess.Popen(
        [POWERSHELL.program(), *starting.OPTIONS, "-NonInteractive", "-Command", script],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=os.environ | starting.QUIET | starting.UNOPTIMISED,
        start_new_session=True,  # out of Ctrl-C's reach
    )
    atexit.register(_stop, process)
    return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError, ValueError):
        process.communicate()
