"""Asks git about a repository's files, such as which uncommitted work a command would throw away."""

import os
from typing import TYPE_CHECKING

from ai_cli.core.formatting import some_of
from ai_cli.core.paths import relative
from ai_cli.core.records import Risk
from ai_cli.safety.effects.values import is_known
from ai_cli.shell import git

if TYPE_CHECKING:
    from ai_cli.safety.effects.invocation import Invocation

_KINDS = {"??": "untracked", "!!": "ignored"}
_WORDING = {"changes": "discards uncommitted changes to", "untracked": "deletes the untracked"}
_WORDING |= {"ignored": "deletes the ignored"}


def repository_folder(call: "Invocation", words: list[str]) -> str | None:
    """Where git can be asked about these words of the call. `None` if it can't."""
    redirected = call.arguments.has("--git-dir", "--work-tree", "--pathspec-from-file")
    if call.disk.blind or redirected or call.shell.over_budget or not all(map(is_known, words)):
        return None
    call.shell.steps += 1000
    return call.ledger.path(".", call.scope)


def note_discarded(call: "Invocation", kinds: list[str]) -> None:
    ledger = call.ledger
    limits = [operand.value for operand in call.arguments.operands if operand.spec["role"] == "pathspec"]
    folder = repository_folder(call, limits)
    found = _status(folder, limits, "ignored" in kinds) if folder else None
    if found is None or ledger.steps:
        ledger.concern(Risk.HIGH, f"{call.name} may discard uncommitted work")
    for kind in kinds:
        if names := [relative(path, ledger.cwd) for each, path in found or () if each == kind]:
            ledger.concern(Risk.HIGH, f"{call.name} {_WORDING[kind]} {some_of(names, 5)}")


def _status(folder: str, limits: list[str], ignored: bool) -> list[tuple[str, str]] | None:
    options = ["--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=normal"]
    found = listing(folder, "status", *options, *(["--ignored"] * ignored), "--", *limits)
    if found is None:
        return None
    top, lines = found
    return [(_KINDS.get(line[:2], "changes"), os.path.join(top, line[3:])) for line in lines]


def listing(folder: str, *words: str) -> tuple[str, list[str]] | None:
    """The repository's top folder, and the entries that git prints for these words, which include `-z`."""
    top = git.answer(folder, os.environ, "rev-parse", "--show-toplevel")
    settings = top and git.answer(folder, os.environ, "config", "--list", "--name-only", "-z")
    if not top or settings is None:
        return None
    # Comparing a file's content would run the repository's own filter programs.
    filters = [name for name in settings.split("\0") if name.startswith("filter.")]
    if any("=" in name for name in filters):
        return None
    overrides = [word for name in filters for word in ("-c", f"{name}=")]
    output = git.answer(folder, os.environ, *overrides, *words)
    return None if output is None else (top.rstrip("\n"), output.split("\0")[:-1])
