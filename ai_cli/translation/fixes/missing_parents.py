"""`mkdir a/b` without `-p`, and a file to be made in a folder that isn't there."""

import os
from collections.abc import Iterator

from ai_cli.shell.tokens import Token
from ai_cli.translation.fixes.failed_command import Call, FailedCommand, Fix, value_of
from ai_cli.translation.fixes.typos import nearest, only


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        for word in _new_paths(call):
            typed = value_of(word).rstrip("/") if call.program == "mkdir" else value_of(word)
            folder = os.path.dirname(typed)
            if not folder or os.path.lexists(case.path(folder)) or "mkdir" in case.command[: call.start]:
                continue
            if call.program == "mkdir":
                return Fix(case.inserting(call.name.end, " -p"), f"there is no {folder}; -p makes it too")
            if meant := _mistyped(folder, case):
                path = case.dialect.quote_path(os.path.join(meant, os.path.basename(typed)))
                return Fix(case.replacing(word, path), f"there is no {folder}, but there is {meant}")
            return Fix(
                case.preceding(call, f"mkdir -p {case.dialect.quote_path(folder)}"),
                f"there is no folder {folder}",
            )
    return None


def _new_paths(call: Call) -> Iterator[Token]:
    if call.program in ("mkdir", "touch", "tee") and not call.has("-p"):
        yield from call.operands()
    if call.program in ("cp", "mv", "ln"):
        yield from call.operands("write", "create")
    pairs = zip(call.redirects, call.redirects[1:], strict=False)
    yield from (target for operator, target in pairs if operator.text.endswith(">"))


def _mistyped(folder: str, case: FailedCommand) -> str | None:
    parent, name = os.path.split(folder)
    if not (os.path.isdir(case.path(parent)) and os.access(case.path(parent), os.R_OK)):
        return None
    meant = only(nearest(name, os.listdir(case.path(parent))))
    return (
        os.path.join(parent, meant)
        if meant and os.path.isdir(case.path(os.path.join(parent, meant)))
        else None
    )
