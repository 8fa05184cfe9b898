"""`cat ntoes.txt` for `cat notes.txt`, in any part of a path."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ai_cli.shell.quoting import as_relative
from ai_cli.shell.tokens import Token, tokens
from ai_cli.translation.fixes.failed_command import Call, FailedCommand, Fix, value_of
from ai_cli.translation.fixes.typos import nearest, only

_MUST_EXIST = ("path", "read", "edit", "attributes", "script", "chdir", "send", "pathspec")


def fix(case: FailedCommand) -> Fix | None:
    for call in case.calls_here:
        for word in _needed_paths(call, case):
            path, typed = case.path_of(word), value_of(word)
            comes_or_goes = [token.text for token in tokens(case.command)].count(word.text) > 1
            if (
                path
                and not os.path.lexists(path)
                and not comes_or_goes
                and (meant := meant_path(typed, case))
            ):
                return Fix(
                    case.replacing(word, case.dialect.quote_path(meant)),
                    f"there is no {typed}, but there is {meant}",
                )
    return None


def _needed_paths(call: Call, case: FailedCommand) -> Iterator[Token]:
    if "/" in call.program:
        yield call.name
    pairs = zip(call.redirects, call.redirects[1:], strict=False)
    yield from (target for operator, target in pairs if operator.text == "<")
    yield from call.operands(*_MUST_EXIST) if call.program != "touch" else ()


def meant_path(typed: str, case: FailedCommand) -> str | None:
    parts = typed.split("/")
    for at, part in enumerate(parts):
        folder = case.path("/".join([*parts[:at], ""]))
        if part and not os.path.lexists(case.path("/".join(parts[: at + 1]))):
            names: list[str] = []
            with suppress(OSError):
                names = os.listdir(folder)
            if not (name := only(nearest(part, names) or _with_whole_extension(part, names))):
                return None
            parts[at] = name
    return "/".join(parts) if typed.startswith("~/") else as_relative("/".join(parts))


def _with_whole_extension(typed: str, names: list[str]) -> list[str]:
    """`a.txt` for `a.tx`, though the name is too short for other slips to be told."""
    is_telling = len(os.path.splitext(typed)[1]) > 2
    return [name for name in names if is_telling and name[:-1] == typed and name[-1].isalpha()]
