"""Cmdlets that change the folder, run more PowerShell, or speak to the network."""

import re

from ai_cli.core.portable import is_absolute
from ai_cli.core.records import Risk
from ai_cli.safety.effects.powershell.cmdlets import PATH_PARAMETERS, Cmdlet
from ai_cli.safety.effects.powershell.expressions import judge_blocks
from ai_cli.safety.effects.powershell.handlers.listing import sources
from ai_cli.safety.effects.powershell.values import (
    Block,
    Maybe,
    Opaque,
    Value,
    bare,
    marks_of,
    text_of,
    unrolled,
)
from ai_cli.safety.effects.values import DOWNLOADED, LOCAL_DATA, UNKNOWN, is_known

_SENT = ("Body", "Form", "InFile")


def enter(call: Cmdlet) -> list[Value]:
    """`Set-Location` and `Push-Location`. Where it fails, what follows a `;` runs in the old folder."""
    shell = call.shell
    if call.name == "Push-Location":
        shell.locations.append(UNKNOWN if "StackName" in call.given else shell.scope.cwd)
    if call.piped is None and not call.given.keys() & PATH_PARAMETERS:
        found = [shell.scope.cwd if call.name == "Push-Location" else shell.home]
    else:
        found = [UNKNOWN] if call.text("Path") in ("-", "+") else sources(call)
    path = found[0] if len(found) == 1 and isinstance(found[0], str) else UNKNOWN
    if is_known(path) and is_absolute(path) and not call.paths.is_folder(path):
        if not (call.ledger.unforeseen or call.ledger.disk.relied_on_doubt):
            call.succeeds = False
            return []
        path = UNKNOWN
    _move_to(call, path)
    return []


def leave(call: Cmdlet) -> list[Value]:
    stack = call.shell.locations
    _move_to(call, stack.pop() if stack and "StackName" not in call.given else UNKNOWN)
    return []


def _move_to(call: Cmdlet, path: str) -> None:
    shell = call.shell
    shell.scope = shell.scope._replace(cwd=path if is_known(path) else UNKNOWN)
    shell.variables.assigned.append("location:")
    call.succeeds = is_known(path) or None


def evaluate(call: Cmdlet) -> list[Value]:
    """`Invoke-Expression`."""
    texts = unrolled(call.given.get("Command")) + (call.piped or [])
    return [each for text in texts for each in _run(call, text_of(bare(text)))]


def another_shell(call: Cmdlet) -> list[Value]:
    """`pwsh -Command …` reads its start-up files first, and may do anything; its text is judged too."""
    judge_blocks(call.shell, call.unbound, call.piped)
    words = [text_of(value) for value in call.unbound if not isinstance(value, bool | Block)]
    with call.shell.branch(None):
        if re.search(r"(?i)(^| )-c", call.written):
            _run(call, " ".join(words))
    return [Maybe(Opaque(marks_of(words)))]


def _run(call: Cmdlet, text: str) -> list[Value]:
    call.succeeds = None
    if is_known(text):
        with call.shell.nested():
            return call.shell.run_text(text)
    what = "downloaded code" if DOWNLOADED in text else "commands that can't be read beforehand"
    call.ledger.concern(Risk.HIGH, f"{call.name} runs {what}")
    call.shell.unknown("")
    return [Maybe(Opaque(marks_of(text)))]


def request(call: Cmdlet) -> list[Value]:
    ledger, method = call.ledger, (call.text("Method") or call.text("CustomMethod") or "get").lower()
    sends = call.piped is not None or call.given.keys() & _SENT or LOCAL_DATA in marks_of(call.given)
    if sends or method not in ("get", "head", "options", "default"):
        ledger.beyond("data sent over the network")
        what = "sends data to another machine" if sends else "asks a server to change something"
        ledger.concern(Risk.HIGH, f"{call.name} {what}")
    if "OutFile" in call.given and call.paths.is_folder(call.paths.full(call.text("OutFile"))):
        call.given["OutFile"] = f"{call.text('OutFile')}/{UNKNOWN}"  # the server names the file
    output = call.by_roles()
    call.succeeds = None
    return output


def look_up(call: Cmdlet) -> list[Value]:
    if LOCAL_DATA in marks_of(call.given, call.unbound, call.piped):
        call.ledger.beyond("data sent over the network")
        call.ledger.concern(Risk.HIGH, f"{call.name} sends local data out in its request")
    return call.by_roles()
